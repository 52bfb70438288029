//! Steps that are longer than a delay, and so read their own result.
//!
//! Such a step is tried on a guess, and again on its own dense output, until the two agree.

use std::hint::select_unpredictable;

use super::clock::{larger, smaller};
use super::dense::Dense;
use super::machine::Machine;
use crate::tape::each;

/// The disagreement that is accepted, as a share of the tolerance.
const AGREEMENT: f64 = 0.2;
const MOST_PASSES: u8 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Agreement {
    Reached,
    /// The same step is to be tried again.
    Closer,
    /// The step is too long for its passes to converge.
    Hopeless,
}

pub struct Overlap {
    passes: u8,
    last_gap: f64,
    /// The factor by which a pass shrank the disagreement, when last seen.
    contraction: f64,
    /// What recent steps cost, with their passes and comparisons. A step of fewer delays than this is cheaper as that many steps.
    pub cost: f64,
    /// Whether passes have failed to agree since this was last asked, as a stiff delayed term makes them.
    pub has_failed: bool,
}

impl Default for Overlap {
    fn default() -> Self {
        Self { passes: 0, last_gap: 0.0, contraction: 0.5, cost: 1.5, has_failed: false }
    }
}

impl Overlap {
    /// The largest difference between a step and the guess that it read, in units of the tolerance.
    #[inline(always)]
    pub fn gap(&self, machine: &Machine, step: &Dense, furthest: f64, magnitude: f64) -> f64 {
        let (program, furthest) = (machine.program, smaller(furthest, step.end));
        // A first guess continues the last step, and so is worst where it is furthest from that.
        let other = select_unpredictable(self.passes > 0, 0.5 * (step.start + furthest), furthest);
        let (times, mut worst) = ([furthest, other], 0.0);
        let fractions = times.map(|time| step.fraction(time));
        for &channel in &program.fed_back {
            let state = program.layout.stored[channel as usize] as usize;
            let new = step.values_of(state, fractions);
            let read = machine.past.history.latest(channel as usize, times);
            // A sum may be small only because its terms cancel, and then keeps their rounding.
            let rounding = if state < program.controlled() { 0.0 } else { 1e-13 * magnitude };
            let (old, floor) = (step.before.get(state).abs(), machine.floors[state] + rounding);
            let [a, b]: [f64; 2] =
                each!(|i| (new[i] - read[i]).abs()
                    / (floor + machine.rtol * larger(new[i].abs(), old)));
            worst = larger(larger(a, b), worst) + 0.0 * (a + b);
        }
        worst
    }

    /// Decides on a step that has this gap. If it is to be tried again, it must be the next guess.
    #[inline(always)]
    pub fn judge(&mut self, gap: f64) -> Agreement {
        let supposed = smaller(larger(1.3 * self.contraction, 0.01), 0.5);
        self.contraction = select_unpredictable(self.passes == 0, supposed, gap / self.last_gap);
        let passes = self.passes + 1;
        // The passes still to come would add up to this share of the gap.
        let is_near = gap * self.contraction <= AGREEMENT * (1.0 - smaller(self.contraction, 0.5));
        let is_reached = (gap <= AGREEMENT) | is_near;
        let has_hope =
            gap.is_finite() & (passes < MOST_PASSES) & ((passes < 3) | (self.contraction < 0.7));
        let (is_over, cost) = (is_reached | !has_hope, 0.25 + f64::from(passes));
        (self.passes, self.last_gap) = (select_unpredictable(is_over, 0, passes), gap);
        self.cost += select_unpredictable(is_over, 0.25, 0.0) * (cost - self.cost);
        if !(is_reached | has_hope) {
            (self.contraction, self.has_failed) = (0.5, true);
            return Agreement::Hopeless;
        }
        select_unpredictable(is_reached, Agreement::Reached, Agreement::Closer)
    }
}
