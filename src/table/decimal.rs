//! Numbers that print as the decimals that they stand for.

/// `value` to so many significant digits.
pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value)
}

/// Evenly spaced numbers in which three steps of 0.1 are 0.3, and not 0.30000000000000004.
#[derive(Clone, Debug)]
pub(crate) struct Steps {
    first: f64,
    step: f64,
    /// The power of ten that made both whole, or 1 if there is none.
    scale: f64,
}

impl Steps {
    pub fn new(first: f64, step: f64) -> Self {
        let whole = |value: f64| {
            let nearest = value.round();
            (nearest.abs() < 1e12 && (value - nearest).abs() <= 1e-15 * nearest.abs())
                .then_some(nearest)
        };
        let scaled = |scale: f64| {
            Some(Self { first: whole(first * scale)?, step: whole(step * scale)?, scale })
        };
        let mut scales = std::iter::successors(Some(1.0), |scale| Some(scale * 10.0)).take(23);
        scales.find_map(scaled).unwrap_or(Self { first, step, scale: 1.0 })
    }

    pub fn get(&self, index: usize) -> f64 {
        (self.first + index as f64 * self.step) / self.scale
    }
}
