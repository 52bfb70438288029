//! Scales chosen from the values that they must show.

use crate::figure::{Axis, Colouring, Label, Scale};

/// A linear scale is given up when a quarter of the values are this many times smaller than the
/// largest, since they would all look like zero.
const SWAMPED: f64 = 1e3;

/// A linear scale, or a logarithmic one if the largest values would swamp the rest.
pub fn suited_to(values: &[f64]) -> Scale {
    match reaching_zero(values.iter().copied()) {
        Scale::SymmetricLog { .. } if !values.iter().any(|value| *value <= 0.0) => Scale::Log,
        scale => scale,
    }
}

/// Colours that diverge about zero if both signs occur, and run from dark to light if not.
pub fn colouring(label: Label, values: &[f64]) -> Colouring {
    let side = |sign: f64| values.iter().copied().filter(move |value| sign * value > 0.0);
    if side(-1.0).next().is_some() && side(1.0).next().is_some() {
        let [negative, positive] = [-1.0, 1.0].map(|sign| reaching_zero(side(sign)));
        Colouring::Diverging { axis: Axis::new(label, Scale::Linear), negative, positive }
    } else {
        Colouring::Sequential(Axis::new(label, suited_to(values)))
    }
}

/// Whether some values are negative and some are not.
pub fn changes_sign(values: &[f64]) -> bool {
    values.iter().any(|value| *value < 0.0) && values.iter().any(|value| *value >= 0.0)
}

/// Like [`suited_to`], for an axis on which zero must have a place.
fn reaching_zero(values: impl Iterator<Item = f64>) -> Scale {
    let mut sizes: Vec<f64> = values.filter(|value| value.is_normal()).map(f64::abs).collect();
    sizes.sort_unstable_by(f64::total_cmp);
    match sizes.last() {
        Some(largest) if *largest > SWAMPED * sizes[sizes.len() / 4] => {
            // The smallest tenth may be rounding noise, which deserves no decades of its own.
            Scale::SymmetricLog { linear_decade: sizes[sizes.len() / 10].log10().floor() as i16 }
        }
        _ => Scale::Linear,
    }
}
