//! Heat maps, painted at the resolution of the page so that cells may be uneven and of any number.

use std::ops::Range;

use colorous::Color;

use super::canvas::{Canvas, pixels};
use super::geometry::Rect;
use super::ruler::{cell_edges, sort_distinct};
use super::style::{PIXELS_PER_POINT, WHITE, rgb};
use crate::figure::{Reading, Sample};

/// The reading at each pixel of the frame, row by row.
pub struct HeatMap {
    columns: usize,
    readings: Vec<Reading>,
}

impl HeatMap {
    /// Paints a cell around each sample, whose place is on the page.
    pub fn new(samples: &[Sample], frame: Rect) -> Self {
        let (columns, rows) = (pixels(frame.width), pixels(frame.height));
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
        canvas.image(canvas.frame, |column, row| match self.at(column, row) {
            Reading::Value(value) => colour(value),
            Reading::Missing => WHITE,
            Reading::Failed => hatching(column, row),
        });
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
        if to < 0.0 || from * PIXELS_PER_POINT > self.pixel_count as f64 {
            return 0..0;
        }
        let start = pixels(from).min(self.pixel_count - 1);
        start..pixels(to).clamp(start + 1, self.pixel_count)
    }
}
