//! The time of a solve, and the length of its steps.
//!
//! Most steps are routine: accepted, and passing nothing but output times. All that such a step needs is here, free
//! of branches, so that a batch can do it for all its lanes as vectors.

use crate::tape::per_lane;

/// No step is longer than this share of the model's time span, or of the time so far.
const LONGEST_STEP: f64 = 0.05;

/// Times closer than this many ulps are one time.
const ULPS: f64 = 16.0;

/// The most that a step grows, and shrinks, at once.
const GROWTH: f64 = 10.0;
const SHRINKAGE: f64 = 0.1;

/// A step may grow by this, whatever the error of the last but one.
const CREEP: f64 = 1.1;

/// Steps aim at this share of the longest. At equal error, that takes the fewest evaluations.
pub const SAFETY: f64 = 0.8;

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

per_lane! {
    /// The clock of one lane or, with rows for numbers, of a batch.
    Clock:
    time,
    /// Where the planned step ends.
    target,
    /// The length that the next step would have if nothing stood in its way.
    proposal,
    /// What the last accepted error contributes to the next change of length.
    memory,
    /// The most that the next step may grow.
    growth,
    steps,
    evaluations,
    jacobians,
    start,
    end,
    span,
    /// The size of the numbers that times are added to, and so rounded with.
    time_scale,
    /// The next time at which something is known to happen.
    stop,
    next_row,
    shortest_lag,
    /// A step that is longer than the shortest delay pays only from this length on.
    worthwhile,
    /// A step is routine while its end, its largest state and the count of steps are below these.
    calm_until,
    calm_magnitude,
    calm_steps,
}

/// The distance within which other times count as `time`.
#[inline(always)]
pub fn resolution(time: f64, time_scale: f64) -> f64 {
    ULPS * f64::EPSILON * larger(time.abs(), time_scale)
}

/// Unlike `f64::max`, one instruction. It gives `b` if either is NaN.
#[inline(always)]
pub fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
pub fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

impl Clock {
    pub fn new(start: f64, first_step: f64) -> Self {
        Self {
            time: start,
            start,
            stop: start,
            proposal: first_step,
            memory: 0.95,
            growth: GROWTH,
            evaluations: 1.0,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn length(&self) -> f64 {
        self.target - self.time
    }

    #[inline(always)]
    pub fn is_routine(&self, error: f64, magnitude: f64) -> bool {
        (error <= 1.0)
            & (self.target < self.calm_until)
            & (magnitude <= self.calm_magnitude)
            & (self.steps < self.calm_steps)
    }

    /// Counts the planned step, and proposes the next by proportional-integral control (Gustafsson, 1991).
    #[inline(always)]
    pub fn accept(&mut self, powers: Powers) {
        let factor = SAFETY * powers.now * self.memory;
        // A step that a breakpoint cut short says nothing against the length that was proposed.
        let least = if factor < 1.0 { 0.0 } else { self.proposal };
        self.proposal = larger(self.length() * smaller(factor, self.growth), least);
        // An error that is small only as it changes sign would invite a step that fails.
        self.growth = smaller(larger(SAFETY * powers.now, CREEP), GROWTH);
        (self.memory, self.steps) = (powers.later, self.steps + 1.0);
    }

    /// After a step whose error is above 1, or is NaN.
    pub fn reject(&mut self, error: f64, error_order: f64) {
        let factor = if error.is_finite() {
            SAFETY * rough_exp2(-rough_log2(error) / error_order)
        } else {
            0.25
        };
        self.limit(self.length() * factor.max(SHRINKAGE));
    }

    pub fn limit(&mut self, length: f64) {
        (self.proposal, self.growth) = (length, 1.0);
    }

    /// Sets the target of the next step. It arrives exactly at a stop, and leaves no sliver before it.
    #[inline(always)]
    pub fn plan(&mut self) {
        let wanted =
            smaller(self.proposal, LONGEST_STEP * larger(self.time - self.start, self.span));
        let length =
            if wanted < self.worthwhile { smaller(wanted, self.shortest_lag) } else { wanted };
        let (distance, stretch) =
            (self.stop - self.time, if length == wanted { 1.05 } else { 1.0 });
        let short_of_stop = self.time + smaller(0.5 * distance, length);
        let target = if distance <= stretch * length { self.stop } else { short_of_stop };
        // The end only cuts the last step short, so the steps before it do not depend on it.
        self.target = if target < self.end - resolution(self.end, self.time_scale) {
            target
        } else {
            self.end
        };
    }
}

/// Adding a whole number below this puts it in the low bits, with no conversion to slow vectors down.
pub const SHIFT: f64 = (1u64 << 52) as f64;

/// Within 0.01 of the logarithm, which is ample here, at a tenth of the cost of `powf`.
#[inline(always)]
pub fn rough_log2(x: f64) -> f64 {
    let bits = x.to_bits();
    let fraction = f64::from_bits(bits & ((1 << 52) - 1) | 1.0f64.to_bits()) - 1.0;
    let exponent = f64::from_bits(bits >> 52 | SHIFT.to_bits()) - (SHIFT + 1023.0);
    exponent + fraction * (1.346 - 0.346 * fraction)
}

#[inline(always)]
pub fn rough_exp2(x: f64) -> f64 {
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
