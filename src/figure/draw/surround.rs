//! What stands around a frame of a given size: axes, colour bar and legend.

use super::axis::{Facing, HorizontalAxis, VerticalAxis, parts};
use super::canvas::Canvas;
use super::geometry::Rect;
use super::legend::Legend;
use super::plot::Plot;
use super::style::{GAP, Pen};
use super::ticks::ticks;

const BAR_GAP: f64 = 2.0 * GAP;
const BAR_WIDTH: f64 = 7.2;

/// The room that a panel needs on each side of its frame.
pub struct Margins {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

pub struct Surround<'a> {
    plot: &'a Plot<'a>,
    x_axis: HorizontalAxis,
    y_axis: VerticalAxis,
    bar_axis: Option<VerticalAxis>,
    legend: Legend,
}

impl<'a> Surround<'a> {
    pub fn new(plot: &'a Plot, frame: Rect) -> Self {
        let Rect { width, height, .. } = frame;
        Self {
            plot,
            x_axis: HorizontalAxis::new(&plot.x, &plot.panel.x.label, width),
            y_axis: VerticalAxis::new(ticks(&plot.y, parts(height)), &plot.panel.y.label, height),
            bar_axis: plot.colour_bar.as_ref().map(|bar| bar.axis(height)),
            legend: Legend::new(&plot.panel.legend, width),
        }
    }

    pub fn margins(&self) -> Margins {
        let (left, right) = self.x_axis.overhang();
        let bar = self.bar_axis.as_ref().map_or(0.0, |axis| BAR_GAP + BAR_WIDTH + axis.depth());
        Margins {
            left: self.y_axis.depth().max(left),
            right: bar.max(right),
            top: self.legend.height(),
            bottom: self.x_axis.depth(),
        }
    }

    /// `left` is the room beside the whole column of panels, whose titles then line up.
    pub fn draw(&self, canvas: &mut Canvas, left: f64) {
        let frame = canvas.frame;
        canvas.outline(frame, Pen::FRAME);
        self.x_axis.draw(canvas);
        self.y_axis.draw(canvas, 0.0, Facing::Left, left);
        if let Some((bar, axis)) = self.plot.colour_bar.as_ref().zip(self.bar_axis.as_ref()) {
            let rect = Rect { left: frame.width + BAR_GAP, width: BAR_WIDTH, ..frame };
            bar.draw(canvas, rect);
            axis.draw(canvas, rect.left + rect.width, Facing::Right, axis.depth());
        }
        self.legend.draw(canvas, |ink| self.plot.pen(ink));
    }
}
