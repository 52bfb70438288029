//! What a lane does about a step that fails: a shorter one, a hop, or a failure with its cause.

use super::{Attempt, Lane, Next};
use crate::solve::failure::{Cause, Failure, Solved};
use crate::solve::health::LARGEST;
use crate::solve::machine::Side;
use crate::solve::switches::Change;

impl Lane<'_> {
    #[inline(never)]
    pub(super) fn reject(&mut self, attempt: &Attempt, error: f64) -> Next {
        self.work.rejections += 1;
        self.clock.reject(error, attempt.error_order);
        let shortest = (4.0 * f64::EPSILON * self.clock.time.abs()).max(1e-60 * self.clock.span);
        let result = if self.clock.proposal > shortest {
            Ok(Next::Retry)
        } else {
            self.hop(attempt, shortest)
        };
        self.conclude(result)
    }

    /// No step succeeds. That is right if a held switch would take the equations out of their
    /// domain, as in `sqrt(max(x, 0))`, and then a few ulps along the slope get past it.
    #[cold]
    fn hop(&mut self, attempt: &Attempt, shortest: f64) -> Solved<Next> {
        let (program, origin) = (self.machine.program, self.clock.time);
        let magnitude = (0..program.controlled())
            .map(|state| attempt.step.before.get(state).abs())
            .fold(0.0, f64::max);
        if !attempt.error.is_finite() && !self.growth.has_soared(magnitude)
            || !program.watches.is_empty() && magnitude < 1e100
        {
            for length in [64.0, 4096.0, 262_144.0].map(|ulps| ulps * shortest) {
                self.machine.set_time(origin + length, Side::Right);
                for (state, value) in self.machine.states_mut().iter_mut().enumerate() {
                    *value = attempt.step.before.get(state) + length * attempt.slopes.get(state);
                }
                let mut change = Change::default();
                self.machine.project();
                self.switches.settle(&mut self.machine, &mut change)?;
                if change.is_held {
                    self.clock.time = origin + length;

                    self.clock.limit(1e-9 * self.clock.span);
                    self.switches.mark(&mut self.machine, &mut change);
                    return self.arrive(true);
                }
                self.evaluate_slopes()?;
            }
        }
        self.machine.set_time(origin, Side::Right);
        attempt.step.before.copy_to(0, self.machine.states_mut());
        let state = self.culprit(attempt);
        let (value, slope) = (attempt.step.before.get(state), attempt.slopes.get(state));
        let cause = match () {
            () if magnitude > LARGEST.sqrt() && !attempt.error.is_finite() => Cause::Overflow,
            () if self.growth.has_soared(magnitude) => Cause::Diverged,
            () if value * slope > 0.0 && slope.abs() * shortest > 1e-5 * value.abs() => {
                Cause::Diverged
            }
            () => Cause::StepCollapsed,
        };
        Err(self.blame(attempt, cause))
    }

    /// The state that changes fastest for its size.
    fn culprit(&self, attempt: &Attempt) -> usize {
        let size = |state: usize| attempt.step.before.get(state).abs();
        let largest = (0..self.machine.program.controlled()).map(size).fold(0.0, f64::max);
        let speed = |&state: &usize| {
            attempt.slopes.get(state).abs() / (size(state) + 1e-3 * largest + self.machine.atol)
        };
        (0..self.machine.program.controlled())
            .max_by(|a, b| speed(a).total_cmp(&speed(b)))
            .unwrap_or(0)
    }

    #[cold]
    pub(super) fn blame(&self, attempt: &Attempt, cause: Cause) -> Box<Failure> {
        let (program, states) = (self.machine.program, self.machine.states());
        let largest =
            (0..program.controlled()).max_by(|&a, &b| states[a].abs().total_cmp(&states[b].abs()));
        let has_soared = largest.filter(|&state| self.growth.has_soared(states[state].abs()));
        let subject = match has_soared.filter(|_| cause != Cause::Stalled) {
            _ if largest.is_none() => "the model".into(),
            Some(state) => format!("`{}`", program.state_name(state)),
            None => format!("`{}`", program.state_name(self.culprit(attempt))),
        };
        Failure::new(self.clock.time, subject, cause)
    }
}
