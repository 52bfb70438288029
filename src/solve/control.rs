//! Chooses the length of each step.

/// The most that a step grows, and shrinks, at once.
const GROWTH: f64 = 10.0;
const SHRINKAGE: f64 = 0.1;

/// The powers of a step's error that the controller needs. They are worked out apart from it, so
/// that a batch can do so for all lanes at once.
#[derive(Clone, Copy)]
pub struct Powers {
    pub now: f64,
    pub later: f64,
}

impl Powers {
    /// `error_order` is the power of the step that the error shrinks with.
    #[inline(always)]
    pub fn of(error: f64, error_order: f64) -> Self {
        let logarithm = rough_log2(error + 1e-300) * (1.0 / error_order);
        let remembered = if logarithm > -2.6 { logarithm } else { -2.6 };
        Self { now: rough_exp2(-0.85 * logarithm), later: rough_exp2(0.2 * remembered) }
    }
}

/// A proportional-integral controller (Gustafsson, 1991).
pub struct Controller {
    /// The length that the next step would have if nothing stood in its way.
    pub proposal: f64,
    /// What the last accepted error contributes to the next factor.
    memory: f64,
    /// The most that the next step may grow.
    growth: f64,
}

impl Controller {
    pub fn new(first_step: f64) -> Self {
        Self { proposal: first_step, memory: 0.95, growth: GROWTH }
    }

    /// After a step of `length` with an error of at most 1.
    #[inline(always)]
    pub fn accept(&mut self, length: f64, powers: Powers) {
        let factor = 0.9 * powers.now * std::mem::replace(&mut self.memory, powers.later);
        let most = std::mem::replace(&mut self.growth, GROWTH);
        let next = length * if factor < most { factor } else { most };
        // A step that a breakpoint cut short says nothing against the length that was proposed.
        let least = std::hint::select_unpredictable(factor < 1.0, 0.0, self.proposal);
        self.proposal = if next > least { next } else { least };
    }

    /// After a step whose error is above 1, or is NaN.
    pub fn reject(&mut self, length: f64, error: f64, error_order: f64) {
        let factor = if error.is_finite() {
            0.9 * rough_exp2(-rough_log2(error) / error_order)
        } else {
            0.25
        };
        self.limit(length * factor.max(SHRINKAGE));
    }

    pub fn limit(&mut self, length: f64) {
        (self.proposal, self.growth) = (length, 1.0);
    }
}

/// Adding a whole number below this puts it in the low bits, with no conversion to slow vectors down.
const SHIFT: f64 = (1u64 << 52) as f64;

/// Within 0.01 of the logarithm, which is ample here, at a tenth of the cost of `powf`.
#[inline(always)]
fn rough_log2(x: f64) -> f64 {
    let bits = x.to_bits();
    let fraction = f64::from_bits(bits & ((1 << 52) - 1) | 1.0f64.to_bits()) - 1.0;
    let exponent = f64::from_bits(bits >> 52 | SHIFT.to_bits()) - (SHIFT + 1023.0);
    exponent + fraction * (1.346 - 0.346 * fraction)
}

#[inline(always)]
fn rough_exp2(x: f64) -> f64 {
    let shifted = (x + 1022.5) + SHIFT;
    let fraction = x - (shifted - (SHIFT + 1023.0));
    f64::from_bits(shifted.to_bits() << 52) * (1.0 + fraction * (0.657 + 0.343 * fraction))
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
