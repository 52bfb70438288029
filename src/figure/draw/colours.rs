//! From values to colours, and the bar that explains them.

use colorous::{Color, RED_BLUE, VIRIDIS};

use super::axis::{Facing, PARTS, VerticalAxis};
use super::canvas::{Canvas, pixels};
use super::geometry::Rect;
use super::ruler::{Fit, Ruler, SMALLEST_SPAN};
use super::style::{FRAME_HEIGHT, FRAME_WIDTH, GAP, Pen};
use super::ticks::{Tick, ticks};
use crate::figure::{Colouring, Label, Scale};

const BAR: Rect =
    Rect { left: FRAME_WIDTH + 2.0 * GAP, top: 0.0, width: 7.2, height: FRAME_HEIGHT };

/// Viridis ends in a yellow too faint for a line on white.
const VIRIDIS_END: f64 = 0.94;
/// The share of each half of the diverging colours that is skipped next to white, so that the
/// smallest value still shows its sign and cannot be taken for an empty cell.
const PALEST: f64 = 0.3;

/// A [`Colouring`] with its range settled.
pub struct ColourBar<'a> {
    rulers: Rulers<'a>,
    axis: VerticalAxis,
}

enum Rulers<'a> {
    Sequential(Ruler<'a>),
    Diverging { negative: Ruler<'a>, positive: Ruler<'a> },
}

impl<'a> ColourBar<'a> {
    pub fn new(colouring: &'a Colouring, values: &[f64]) -> Self {
        let values = values.iter().copied();
        match colouring {
            Colouring::Sequential(axis) => {
                let ruler = Ruler::of(axis, values, Fit::Tight);
                let axis = VerticalAxis::new(ticks(&ruler, PARTS), &axis.label);
                Self { rulers: Rulers::Sequential(ruler), axis }
            }
            Colouring::Diverging { label, negative, positive } => {
                let lowest = values.clone().fold(-SMALLEST_SPAN, f64::min);
                let highest = values.fold(SMALLEST_SPAN, f64::max);
                let negative = Ruler::between(negative, lowest, 0.0);
                Self::diverging(label, negative, Ruler::between(positive, 0.0, highest))
            }
        }
    }

    fn diverging(label: &Label, negative: Ruler<'a>, positive: Ruler<'a>) -> Self {
        let half = |ruler: &Ruler, start: f64| {
            // With five parts there is always a tick besides zero to give the side its scale.
            let ticks = ticks(ruler, 5).into_iter();
            let ticks =
                ticks.map(move |tick| Tick { fraction: start + tick.fraction / 2.0, ..tick });
            ticks.filter(|tick| tick.fraction != 0.5)
        };
        let zero = Tick { fraction: 0.5, label: Some(Label::text("0")) };
        let ticks = half(&negative, 0.0).chain([zero]).chain(half(&positive, 0.5)).collect();
        Self {
            axis: VerticalAxis::new(ticks, label),
            rulers: Rulers::Diverging { negative, positive },
        }
    }

    pub fn colour(&self, value: f64) -> Color {
        match &self.rulers {
            Rulers::Sequential(ruler) => sequential(ruler.fraction(value)),
            Rulers::Diverging { negative, .. } if value < 0.0 => red(negative.fraction(value)),
            Rulers::Diverging { positive, .. } => blue(positive.fraction(value)),
        }
    }

    /// The colour a fraction of the way up the bar.
    fn colour_at(&self, fraction: f64) -> Color {
        match &self.rulers {
            Rulers::Sequential(Ruler { scale: Scale::Categories(names), .. }) => {
                self.colour((fraction * names.len() as f64).floor())
            }
            Rulers::Sequential(_) => sequential(fraction),
            Rulers::Diverging { .. } if fraction < 0.5 => red(2.0 * fraction),
            Rulers::Diverging { .. } => blue(2.0 * fraction - 1.0),
        }
    }

    /// The room needed to the right of the frame.
    pub fn depth(&self) -> f64 {
        BAR.left + BAR.width - FRAME_WIDTH + self.axis.depth()
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let rows = pixels(BAR.height) as f64;
        canvas.image(BAR, |_, row| self.colour_at(1.0 - (row as f64 + 0.5) / rows));
        canvas.outline(BAR, Pen::FRAME);
        self.axis.draw(canvas, BAR.left + BAR.width, Facing::Right);
    }
}

fn sequential(fraction: f64) -> Color {
    VIRIDIS.eval_continuous(VIRIDIS_END * fraction.clamp(0.0, 1.0))
}

/// From dark at 0 to pale at 1.
fn red(fraction: f64) -> Color {
    RED_BLUE.eval_continuous(fraction * (1.0 - PALEST) / 2.0)
}

/// From pale at 0 to dark at 1.
fn blue(fraction: f64) -> Color {
    RED_BLUE.eval_continuous(1.0 - (1.0 - fraction) * (1.0 - PALEST) / 2.0)
}
