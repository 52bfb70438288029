//! Steps that are longer than a delay, and so read their own result.
//!
//! Such a step is tried on a guess, and again on its own dense output, until the two agree.

use super::clock::{larger, smaller};
use super::dense::Dense;
use super::machine::Machine;

/// The disagreement that is accepted, as a share of the tolerance.
const AGREEMENT: f64 = 0.3;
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
    /// Compares a step with the guess that it read. If it is to be tried again, it is the next guess.
    #[inline(always)]
    pub fn judge(
        &mut self,
        machine: &mut Machine,
        step: &Dense,
        furthest: f64,
        magnitude: f64,
    ) -> Agreement {
        let gap = disagreement(machine, step, furthest, magnitude, self.passes > 0);
        self.contraction = match self.passes {
            0 => smaller(larger(1.3 * self.contraction, 0.01), 0.5),
            _ => gap / self.last_gap,
        };
        (self.passes, self.last_gap) = (self.passes + 1, gap);
        // The passes still to come would add up to this share of the gap.
        let is_near = gap * self.contraction <= AGREEMENT * (1.0 - smaller(self.contraction, 0.5));
        let verdict = if gap <= AGREEMENT || is_near {
            Agreement::Reached
        } else if gap.is_finite()
            && self.passes < MOST_PASSES
            && (self.passes < 3 || self.contraction < 0.7)
        {
            machine.past.history.guess(step);
            return Agreement::Closer;
        } else {
            (self.contraction, self.has_failed) = (0.5, true);
            Agreement::Hopeless
        };
        self.cost += 0.25 * (0.25 + f64::from(std::mem::take(&mut self.passes)) - self.cost);
        verdict
    }
}

/// The largest difference between a step and what was read of it, in units of the tolerance.
#[inline(always)]
fn disagreement(
    machine: &mut Machine,
    step: &Dense,
    furthest: f64,
    magnitude: f64,
    is_repeat: bool,
) -> f64 {
    let (program, furthest) = (machine.program, smaller(furthest, step.end));
    let mut worst = 0.0;
    // A first guess continues the last step, and so is worst where it is furthest from that.
    for &time in &[furthest, 0.5 * (step.start + furthest)][..=usize::from(is_repeat)] {
        let theta = step.fraction(time);
        for &channel in &program.fed_back {
            let state = program.layout.stored[channel as usize] as usize;
            let new = step.value(state, theta);
            let read = machine.past.history.latest(channel as usize, time);
            // A sum may be small only because its terms cancel, and then keeps their rounding.
            let rounding = if state < program.controlled() { 0.0 } else { 1e-13 * magnitude };
            let size = larger(new.abs(), step.before.get(state).abs());
            let gap = (new - read).abs() / (machine.floors[state] + machine.rtol * size + rounding);
            if gap > worst || gap.is_nan() {
                worst = gap;
            }
        }
    }
    worst
}
