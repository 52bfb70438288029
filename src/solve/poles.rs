//! Keeps steps from leaping over a pole.
//!
//! A weak pole, such as that of `q/(1 + q)` under a strong push, is too narrow for any stage to
//! feel, and yet no solution passes it. Its divisor changes sign, though.

use super::clock::{resolution, rough_exp2, rough_log2, smaller};
use super::steps::{Bench, Trial};
use crate::tape::{Row, Rows, Tape, each, mask, on_lanes, places};

/// A divisor may change sign by so many absolute tolerances, or in so many resolutions of time.
/// That lets a solution through where the numerator vanishes too, as in `sin(x)/x`.
const NARROW: f64 = 100.0;

pub struct Poles<'a, const L: usize> {
    divisors: &'a Tape,
    before: Rows<L>,
    after: Rows<L>,
}

impl<'a, const L: usize> Poles<'a, L> {
    pub fn new(divisors: &'a Tape) -> Self {
        let rows = || Rows::zeros(divisors.outputs());
        Self { divisors, before: rows(), after: rows() }
    }

    /// Gives each step that would pass a pole the error that makes the next try stop short of it.
    #[inline(never)]
    pub fn vet(&mut self, bench: &mut Bench<L>, trial: &mut Trial<L>) {
        let shares = on_lanes::<L, _>(
            #[inline(always)]
            || self.shares_to_a_pole(bench, trial),
        );
        for place in places(mask!(L, |i| (shares[i] < 1.0) & (trial.errors[i] <= 1.0))) {
            let (start, end) = (trial.starts[place], trial.ends[place]);
            if end - start > NARROW * resolution(end, bench.clocks.time_scale[place]) {
                let logarithm = -trial.error_order * rough_log2(shares[place].max(0.01));
                trial.errors[place] = rough_exp2(logarithm).max(1.01);
            }
        }
    }

    /// About how far into each step a divisor first vanishes, or 1.
    #[inline(always)]
    fn shares_to_a_pole(&mut self, bench: &mut Bench<L>, trial: &Trial<L>) -> Row<L> {
        bench.lanes.forget_guesses();
        bench.visit_start();
        self.divisors.run(&mut bench.registers, &mut self.before, &mut bench.lanes);
        bench.visit_end(&trial.ends);
        self.divisors.run(&mut bench.registers, &mut self.after, &mut bench.lanes);
        let mut shares = [1.0; L];
        for (old, new) in self.before.iter().zip(self.after.iter()) {
            if mask!(L, |i| old[i] * new[i] < 0.0) != 0 {
                shares = each!(|i| {
                    let gap = old[i] - new[i];
                    let is_wide = gap.abs() > NARROW * bench.steps.atol[i];
                    let passes = is_wide & (old[i] * new[i] < 0.0);
                    smaller(if passes { old[i] / gap } else { 1.0 }, shares[i])
                });
            }
        }
        shares
    }
}
