//! Shapes on the page: cutting lines to the frame, and dropping detail finer than a pixel.

use std::collections::HashSet;

use super::style::PIXELS_PER_POINT;
use crate::figure::Point;

#[derive(Clone, Copy)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    /// A rectangle at the origin, as a panel's frame is.
    pub fn sized(width: f64, height: f64) -> Self {
        Self { left: 0.0, top: 0.0, width, height }
    }

    pub fn contains(self, place: Point) -> bool {
        (0.0..=self.width).contains(&(place.x - self.left))
            && (0.0..=self.height).contains(&(place.y - self.top))
    }

    pub fn around(centre: Point, width: f64, height: f64) -> Self {
        Self { left: centre.x - width / 2.0, top: centre.y - height / 2.0, width, height }
    }
}

pub fn point(x: f64, y: f64) -> Point {
    Point { x, y }
}

/// The place a share of the way. It gives the ends back exactly, so that segments still join.
pub fn between(from: Point, to: Point, share: f64) -> Point {
    point(from.x * (1.0 - share) + to.x * share, from.y * (1.0 - share) + to.y * share)
}

pub fn distance(a: Point, b: Point) -> f64 {
    (a.x - b.x).hypot(a.y - b.y)
}

pub fn same_pixel_column(a: f64, b: f64) -> bool {
    (a * PIXELS_PER_POINT).floor() == (b * PIXELS_PER_POINT).floor()
}

/// The line with only its first, highest, lowest and last point in each column of pixels, which
/// covers the same pixels as the whole line, spikes included.
pub fn thinned(line: &[Point]) -> Vec<Point> {
    let mut kept = Vec::new();
    for column in line.chunk_by(|a, b| same_pixel_column(a.x, b.x)) {
        let by_height = |a: &usize, b: &usize| column[*a].y.total_cmp(&column[*b].y);
        let all = 0..column.len();
        let extremes = [all.clone().min_by(by_height), all.max_by(by_height)];
        let mut chosen = [0, extremes[0].unwrap_or(0), extremes[1].unwrap_or(0), column.len() - 1];
        chosen.sort_unstable();
        kept.extend(chosen.map(|index| column[index]));
    }
    kept.dedup();
    kept
}

/// The places inside the frame, with one kept from each square of side `spacing`.
pub fn distinct(places: impl IntoIterator<Item = Point>, frame: Rect, spacing: f64) -> Vec<Point> {
    let mut taken = HashSet::new();
    let square = |place: &Point| ((place.x / spacing) as u32, (place.y / spacing) as u32);
    places
        .into_iter()
        .filter(|place| frame.contains(*place) && taken.insert(square(place)))
        .collect()
}

/// The pieces of a line that lie inside the frame.
pub fn clipped(line: &[Point], frame: Rect) -> Vec<Vec<Point>> {
    let mut pieces: Vec<Vec<Point>> = Vec::new();
    for [from, to] in line.windows(2).filter_map(|ends| clipped_segment(ends[0], ends[1], frame)) {
        match pieces.last_mut() {
            Some(piece) if piece.last() == Some(&from) => piece.push(to),
            _ => pieces.push(vec![from, to]),
        }
    }
    pieces
}

/// The method of Liang and Barsky: narrow the stretch of the segment one direction at a time.
fn clipped_segment(from: Point, to: Point, frame: Rect) -> Option<[Point; 2]> {
    let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
    for (start, end, limit) in [(from.x, to.x, frame.width), (from.y, to.y, frame.height)] {
        if start != end {
            let [near, far] = [0.0, limit].map(|side| (side - start) / (end - start));
            enter = enter.max(near.min(far));
            leave = leave.min(near.max(far));
        } else if !(0.0..=limit).contains(&start) {
            return None;
        }
    }
    (enter <= leave).then(|| [enter, leave].map(|share| between(from, to, share)))
}
