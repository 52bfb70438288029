//! The look of each mark, shared by the data and the legend. Places are on the page.

use std::f64::consts::TAU;

use colorous::Color;

use super::canvas::Canvas;
use super::geometry::{clipped, distinct, point, same_pixel_column, thinned};
use super::style::{BLACK, GREY, PIXELS_PER_POINT, Pen, WHITE};
use crate::figure::Point;

pub const BAND_OPACITY: f64 = 0.22;
pub const DOT_RADIUS: f64 = 1.6;

/// A line with gaps. A point alone between two gaps becomes a dot, or it would be lost.
pub fn line(canvas: &mut Canvas, places: &[Point], pen: Pen) {
    let (mut pieces, mut lone) = (Vec::new(), Vec::new());
    for stretch in places.split(|place| !place.is_finite()) {
        match thinned(stretch).as_slice() {
            [place] => lone.push(*place),
            stretch => pieces.extend(clipped(stretch, canvas.frame)),
        }
    }
    canvas.lines(&pieces, pen);
    dots(canvas, lone, pen.width, pen);
}

/// The area between lower and upper ends, widened to its envelope in each column of pixels.
pub fn band(canvas: &mut Canvas, ends: &[[Point; 2]], colour: Color) {
    for stretch in ends.split(|ends| !ends.iter().all(Point::is_finite)) {
        let envelope = |column: &[[Point; 2]]| {
            let heights = column.iter().flatten().map(|end| end.y);
            let top = heights.clone().fold(f64::INFINITY, f64::min);
            let bottom = heights.fold(f64::NEG_INFINITY, f64::max);
            (point(column[0][0].x, top), point(column[0][0].x, bottom))
        };
        let columns = stretch.chunk_by(|a, b| same_pixel_column(a[0].x, b[0].x));
        let (mut outline, lower): (Vec<_>, Vec<_>) = columns.map(envelope).unzip();
        outline.extend(lower.into_iter().rev());
        match outline[..] {
            [] => {}
            // One interval has no area.
            [top, bottom] => error_bars(canvas, &[[top, bottom]], colour),
            _ => canvas.area(&[outline], colour, BAND_OPACITY),
        }
    }
}

/// Rectangles, each a little short so that those that touch can be told apart.
pub fn bars(canvas: &mut Canvas, corners: impl Iterator<Item = [Point; 2]>, colour: Color) {
    let outline = |[a, b]: [Point; 2]| {
        let end = b.x - ((b.x - a.x) / 4.0).min(0.4);
        vec![a, point(end, a.y), point(end, b.y), point(a.x, b.y)]
    };
    canvas.area(&corners.map(outline).collect::<Vec<_>>(), colour, 1.0);
}

/// A dot at each place in the frame.
pub fn dots(canvas: &mut Canvas, places: Vec<Point>, radius: f64, pen: Pen) {
    symbols(canvas, &distinct(places, canvas.frame, 1.0 / PIXELS_PER_POINT), radius, pen);
}

/// Dots in the pen's shape, or round ones if they are too small to have a shape.
pub fn symbols(canvas: &mut Canvas, places: &[Point], radius: f64, pen: Pen) {
    if pen.corners == 0 || radius < DOT_RADIUS {
        return canvas.dots(places, radius, pen.colour);
    }
    // A polygon must reach further than a circle to look as large.
    let reach = radius * (1.0 + 1.2 / pen.corners as f64);
    let polygon = |centre: &Point| {
        let angles = (0..pen.corners).map(|corner| TAU * corner as f64 / pen.corners as f64);
        angles.map(|at| point(centre.x + reach * at.sin(), centre.y - reach * at.cos())).collect()
    };
    canvas.polygons(&places.iter().map(polygon).collect::<Vec<_>>(), pen.colour);
}

/// A radius that shrinks as the dots crowd, down to a speck for a bifurcation diagram.
pub fn dot_radius(count: usize) -> f64 {
    (25.0 / (count as f64).sqrt()).clamp(0.25, DOT_RADIUS)
}

pub fn error_bars(canvas: &mut Canvas, ends: &[[Point; 2]], colour: Color) {
    let frame = canvas.frame;
    let whole = ends.iter().filter(|ends| ends.iter().all(Point::is_finite));
    let lines = whole.flat_map(|ends| error_bar(*ends)).flat_map(|line| clipped(&line, frame));
    canvas.lines(&lines.collect::<Vec<_>>(), thin(colour));
}

/// The stem and the two caps of an error bar.
pub fn error_bar(ends: [Point; 2]) -> [[Point; 2]; 3] {
    let cap = |end: Point| [-1.5, 1.5].map(|reach| point(end.x + reach, end.y));
    [ends, cap(ends[0]), cap(ends[1])]
}

pub fn thin(colour: Color) -> Pen {
    Pen::solid(colour, 0.7)
}

pub fn crosses(canvas: &mut Canvas, places: &[Point], radius: f64) {
    let strokes = |at: &Point| {
        [-radius, radius]
            .map(|rise| [point(at.x - radius, at.y - rise), point(at.x + radius, at.y + rise)])
    };
    let lines: Vec<_> = places.iter().flat_map(strokes).collect();
    canvas.lines(&lines, Pen::solid(BLACK, radius / 2.0));
}

pub fn rings(canvas: &mut Canvas, places: &[Point], radius: f64) {
    canvas.dots(places, radius, GREY);
    canvas.dots(places, 0.7 * radius, WHITE);
}
