//! From values to colours, and the bar that explains them.

use colorous::{Color, RED_BLUE, VIRIDIS};

use super::axis::{VerticalAxis, parts};
use super::canvas::{Canvas, pixels};
use super::geometry::Rect;
use super::ruler::{Fit, Ruler, SMALLEST_SPAN};
use super::style::Pen;
use super::ticks::{Tick, ticks};
use crate::figure::{Axis, Colouring, Label, Scale};

/// Viridis ends in a yellow too faint for a line on white.
const VIRIDIS_END: f64 = 0.94;
/// The share of each half of the diverging colours that is skipped next to white, so that the
/// smallest value still shows its sign and cannot be taken for an empty cell.
const PALEST: f64 = 0.3;

/// A [`Colouring`] with its range settled.
pub struct ColourBar<'a> {
    rulers: Rulers<'a>,
    label: &'a Label,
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
                Self { rulers: Rulers::Sequential(ruler), label: &axis.label }
            }
            Colouring::Diverging { axis: Axis { label, limits, .. }, negative, positive } => {
                let range = (values.clone().fold(0.0, f64::min), values.fold(0.0, f64::max));
                let (lowest, highest) = limits.unwrap_or(range);
                let (lowest, highest) = (lowest.min(-SMALLEST_SPAN), highest.max(SMALLEST_SPAN));
                let negative = Ruler::between(negative, lowest, 0.0);
                let positive = Ruler::between(positive, 0.0, highest);
                Self { rulers: Rulers::Diverging { negative, positive }, label }
            }
        }
    }

    /// The ticks and title of a bar of this height.
    pub fn axis(&self, height: f64) -> VerticalAxis {
        let half = |ruler: &Ruler, start: f64| {
            // From three parts up, there is always a tick besides zero to give the side its scale.
            let ticks = ticks(ruler, parts(height / 2.0)).into_iter();
            let ticks =
                ticks.map(move |tick| Tick { fraction: start + tick.fraction / 2.0, ..tick });
            ticks.filter(|tick| tick.fraction != 0.5)
        };
        let ticks = match &self.rulers {
            Rulers::Sequential(ruler) => ticks(ruler, parts(height)),
            Rulers::Diverging { negative, positive } => {
                let zero = Tick { fraction: 0.5, label: Some(Label::text("0")) };
                half(negative, 0.0).chain([zero]).chain(half(positive, 0.5)).collect()
            }
        };
        VerticalAxis::new(ticks, self.label, height)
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

    pub fn draw(&self, canvas: &mut Canvas, bar: Rect) {
        let rows = pixels(bar.height) as f64;
        canvas.image(bar, |_, row| self.colour_at(1.0 - (row as f64 + 0.5) / rows));
        canvas.outline(bar, Pen::FRAME);
    }
}

fn sequential(fraction: f64) -> Color {
    VIRIDIS.eval_continuous(VIRIDIS_END * fraction.clamp(0.0, 1.0))
}

/// From dark at 0 to pale at 1.
fn red(fraction: f64) -> Color {
    RED_BLUE.eval_continuous(fraction.max(0.0) * (1.0 - PALEST) / 2.0)
}

/// From pale at 0 to dark at 1.
fn blue(fraction: f64) -> Color {
    RED_BLUE.eval_continuous(1.0 - (1.0 - fraction.min(1.0)) * (1.0 - PALEST) / 2.0)
}
