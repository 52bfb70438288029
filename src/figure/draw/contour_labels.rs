//! Labels set into gaps in their contours.

use super::canvas::{Anchor, Canvas, Setting};
use super::geometry::{Rect, between, distance, point};
use super::marks;
use super::style::{GAP, Pen, SMALL_TEXT};
use crate::figure::font::{self, DIGIT_HEIGHT};
use crate::figure::{Label, Point};

/// How many places along each line are tried for a label.
const TRIES: usize = 40;

/// Draws the contours of one panel, keeping their labels apart.
#[derive(Default)]
pub struct Labeller {
    /// The centre and half-width of each label so far.
    taken: Vec<(Point, f64)>,
}

/// A stretch of one line that could make way for a label.
struct Gap {
    line: usize,
    /// The first point of the line after each end.
    indices: [usize; 2],
    ends: [Point; 2],
}

impl Labeller {
    /// Draws the lines of one level, and their label if one of them has room for it.
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        mut lines: Vec<Vec<Point>>,
        label: &Label,
        pen: Pen,
    ) {
        let width = font::width(label, SMALL_TEXT) + GAP;
        let gaps = lines.iter().enumerate().flat_map(|(index, line)| gaps(index, line, width));
        let rated = gaps.map(|gap| (self.clearance(&gap, canvas.frame), gap));
        let best = rated.filter(|(room, _)| *room > 0.0).max_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((_, Gap { line, indices, ends })) = best.filter(|_| !label.is_empty()) {
            let after = [&ends[1..], &lines[line][indices[1]..]].concat();
            lines[line].splice(indices[0].., [ends[0]]);
            lines.push(after);
            write_between(canvas, label, ends, pen);
            self.taken.push((between(ends[0], ends[1], 0.5), width / 2.0));
        }
        for line in lines {
            marks::line(canvas, &line, pen);
        }
    }

    /// How far a label in this gap would be from the frame and from the other labels.
    fn clearance(&self, Gap { ends, .. }: &Gap, frame: Rect) -> f64 {
        let inset = |at: Point| at.x.min(at.y).min(frame.width - at.x).min(frame.height - at.y);
        let (centre, reach) = (between(ends[0], ends[1], 0.5), distance(ends[0], ends[1]) / 2.0);
        let others = self.taken.iter().map(|(at, half)| distance(*at, centre) - half - reach);
        others.fold(inset(ends[0]).min(inset(ends[1])) - SMALL_TEXT / 2.0, f64::min)
    }
}

/// Stretches of a line that are `width` long, and nearly straight.
fn gaps(index: usize, line: &[Point], width: f64) -> Vec<Gap> {
    let mut lengths = vec![0.0];
    for [a, b] in line.array_windows() {
        lengths.push(lengths[lengths.len() - 1] + distance(*a, *b));
    }
    let spare = lengths[lengths.len() - 1] - width;
    if spare < width / 2.0 {
        return Vec::new();
    }
    let gap = |start: f64| {
        let reach = [start, start + width];
        let indices = reach.map(|far| lengths.partition_point(|l| *l <= far).min(line.len() - 1));
        let ends = [0, 1].map(|end| {
            let (before, after) = (indices[end] - 1, indices[end]);
            let share = (reach[end] - lengths[before]) / (lengths[after] - lengths[before]);
            between(line[before], line[after], share)
        });
        Gap { line: index, indices, ends }
    };
    let gaps = (1..TRIES).map(|step| gap(spare * step as f64 / TRIES as f64));
    gaps.filter(|gap| distance(gap.ends[0], gap.ends[1]) > 0.95 * width).collect()
}

/// Writes the label the right way up, centred on the line between two places.
fn write_between(canvas: &mut Canvas, label: &Label, [a, b]: [Point; 2], pen: Pen) {
    let slope = ((a.y - b.y) / (b.x - a.x)).atan();
    let (centre, drop) = (between(a, b, 0.5), DIGIT_HEIGHT * SMALL_TEXT / 2.0);
    let at = point(centre.x + drop * slope.sin(), centre.y + drop * slope.cos());
    let setting = Setting { size: SMALL_TEXT, anchor: Anchor::Middle, angle: slope.to_degrees() };
    canvas.tinted(pen.colour, |canvas| canvas.text(label, at, setting));
}
