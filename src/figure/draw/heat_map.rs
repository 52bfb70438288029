//! Heat maps, painted at the resolution of the page so that cells may be uneven and of any number.

use std::ops::Range;

use colorous::Color;

use super::canvas::{Canvas, pixels};
use super::geometry::{FRAME, point};
use super::ruler::{cell_edges, sort_distinct};
use super::style::{PIXELS_PER_POINT, Pen, WHITE, rgb};
use crate::figure::{Reading, Sample};

/// The reading at each pixel of the frame, row by row.
pub struct HeatMap {
    columns: usize,
    readings: Vec<Reading>,
}

impl HeatMap {
    /// Paints a cell around each sample, whose place is on the page.
    pub fn new(samples: &[Sample]) -> Self {
        let (columns, rows) = (pixels(FRAME.width), pixels(FRAME.height));
        let across = Cells::new(samples.iter().map(|sample| sample.at.x), columns);
        let down = Cells::new(samples.iter().map(|sample| sample.at.y), rows);
        let mut readings = vec![Reading::Missing; columns * rows];
        for sample in samples {
            let covered = across.pixels(sample.at.x);
            for row in down.pixels(sample.at.y) {
                for pixel in &mut readings[row * columns..][covered.clone()] {
                    if prominence(sample.reading) > prominence(*pixel) {
                        *pixel = sample.reading;
                    }
                }
            }
        }
        Self { columns, readings }
    }

    pub fn draw(&self, canvas: &mut Canvas, colour: impl Fn(f64) -> Color) {
        canvas.image(FRAME, |column, row| match self.at(column, row) {
            Reading::Value(value) => colour(value),
            Reading::Missing => WHITE,
            Reading::Failed => hatching(column, row),
        });
    }

    /// Draws the edges that have a negative value on just one side. Following the cells, and not
    /// interpolating between them, claims no more than the sweep found.
    pub fn draw_zero_boundary(&self, canvas: &mut Canvas) {
        let (columns, rows) = (self.columns, self.readings.len() / self.columns);
        let differ = |a: Reading, b: Reading| {
            a.value().zip(b.value()).is_some_and(|(a, b)| (a < 0.0) != (b < 0.0))
        };
        let mut lines = Vec::new();
        for column in 1..columns {
            let edge = runs(rows, |row| differ(self.at(column - 1, row), self.at(column, row)));
            lines.extend(edge.into_iter().map(|ends| ends.map(|y| point(points(column), y))));
        }
        for row in 1..rows {
            let edge =
                runs(columns, |column| differ(self.at(column, row - 1), self.at(column, row)));
            lines.extend(edge.into_iter().map(|ends| ends.map(|x| point(x, points(row)))));
        }
        canvas.lines(&lines, Pen::BOUNDARY);
    }

    fn at(&self, column: usize, row: usize) -> Reading {
        self.readings[row * self.columns + column]
    }
}

/// The striped grey of failed cells, which no colour bar contains.
pub fn hatching(column: usize, row: usize) -> Color {
    rgb(if (column + row) % 10 < 3 { 0x404040 } else { 0xb4b4b4 })
}

/// Which of the cells that share a pixel is shown: a failure, or else the value furthest from zero.
fn prominence(reading: Reading) -> f64 {
    match reading {
        Reading::Missing => -1.0,
        Reading::Value(value) => value.abs(),
        Reading::Failed => f64::INFINITY,
    }
}

/// The ends, in points, of each run of pixels that pass a test. A run reaches half a pen's width
/// further, to fill the corners where it meets others.
fn runs(count: usize, test: impl Fn(usize) -> bool) -> Vec<[f64; 2]> {
    let reach = Pen::BOUNDARY.width / 2.0;
    let passed: Vec<usize> = (0..count).filter(|pixel| test(*pixel)).collect();
    let ends = |run: &[usize]| [points(run[0]) - reach, points(run[0] + run.len()) + reach];
    passed.chunk_by(|a, b| a + 1 == *b).map(ends).collect()
}

fn points(pixels: usize) -> f64 {
    pixels as f64 / PIXELS_PER_POINT
}

/// The cells along one side of the frame.
struct Cells {
    centres: Vec<f64>,
    edges: Vec<f64>,
    pixel_count: usize,
}

impl Cells {
    fn new(places: impl Iterator<Item = f64>, pixel_count: usize) -> Self {
        let mut centres = places.collect();
        sort_distinct(&mut centres);
        Self { edges: cell_edges(&centres), centres, pixel_count }
    }

    /// The pixels of the cell around a centre: at least one, unless it is outside the frame.
    fn pixels(&self, centre: f64) -> Range<usize> {
        let cell = self.centres.partition_point(|other| *other < centre);
        let (from, to) = (self.edges[cell], self.edges[cell + 1]);
        if to < 0.0 || from > points(self.pixel_count) {
            return 0..0;
        }
        let start = pixels(from).min(self.pixel_count - 1);
        start..pixels(to).clamp(start + 1, self.pixel_count)
    }
}
