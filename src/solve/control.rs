//! Chooses the length of each step.

/// The most that a step grows, and shrinks, at once.
const GROWTH: f64 = 10.0;
const SHRINKAGE: f64 = 0.1;

/// A proportional-integral controller (Gustafsson, 1991).
pub struct Controller {
    /// The length that the next step would have if nothing stood in its way.
    pub proposal: f64,
    /// The reciprocal of the power of the step that the error shrinks with.
    exponent: f64,
    /// The logarithm of the last accepted error.
    memory: f64,
    was_rejected: bool,
}

impl Controller {
    pub fn new(first_step: f64, error_order: f64) -> Self {
        Self {
            proposal: first_step,
            exponent: 1.0 / error_order,
            memory: -2.0,
            was_rejected: false,
        }
    }

    /// After a step of `length` with an error of at most 1.
    #[inline]
    pub fn accept(&mut self, length: f64, error: f64) {
        let logarithm = rough_log2(error + 1e-300);
        let factor = 0.9 * rough_exp2(self.exponent * (0.2 * self.memory - 0.85 * logarithm));
        let most = if std::mem::take(&mut self.was_rejected) { 1.0 } else { GROWTH };
        let next = length * if factor < most { factor } else { most };
        // A step that a breakpoint cut short says nothing against the length that was proposed.
        if factor < 1.0 || next > self.proposal {
            self.proposal = next;
        }
        self.memory = if logarithm > -13.0 { logarithm } else { -13.0 };
    }

    /// After a step whose error is above 1, or is NaN.
    pub fn reject(&mut self, length: f64, error: f64) {
        let factor = if error.is_finite() {
            0.9 * rough_exp2(-self.exponent * rough_log2(error))
        } else {
            0.25
        };
        self.limit(length * factor.max(SHRINKAGE));
    }

    pub fn limit(&mut self, length: f64) {
        (self.proposal, self.was_rejected) = (length, true);
    }
}

/// Within 0.01 of the logarithm, which is ample here, at a tenth of the cost of `powf`.
#[inline]
fn rough_log2(x: f64) -> f64 {
    let bits = x.to_bits();
    let fraction = f64::from_bits(bits & ((1 << 52) - 1) | 1.0f64.to_bits()) - 1.0;
    ((bits >> 52) as i64 - 1023) as f64 + fraction * (1.346 - 0.346 * fraction)
}

#[inline]
fn rough_exp2(x: f64) -> f64 {
    let biased = x + 1023.0;
    let whole = biased as i64;
    let fraction = biased - whole as f64;
    f64::from_bits((whole as u64) << 52) * (1.0 + fraction * (0.657 + 0.343 * fraction))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rough_functions_are_close() {
        for x in (-900..900).map(|step| f64::from(step) * 0.137) {
            assert!((rough_exp2(x) / x.exp2() - 1.0).abs() < 0.004, "2^{x}");
            assert!((rough_log2(x.exp2()) - x).abs() < 0.008, "log2 of 2^{x}");
        }
    }
}
