//! Notices, from the run of its steps, that a solve diverges, stalls or has turned stiff.

use super::failure::Cause;

/// Past this a product overflows.
pub const LARGEST: f64 = 1e290;

/// Steps between looks at the rate of progress, and the most steps that a solve may need.
const STINT: u64 = 200_000;
const MOST_STEPS: f64 = 1e9;

/// Steps in which a state that has soared can show, by the implicit method if need be, that it has
/// reached a plateau.
const PROBATION: u64 = 300;

/// Follows the largest state through the powers of ten.
pub struct Growth {
    scale: f64,
    /// The next power of ten to take note of.
    pub record: f64,
    since: (f64, u64),
    longest_pace: f64,
    last_pace: f64,
    /// For how many powers of ten in a row the steps have shrunk.
    shrinking: u8,
    stint: (f64, u64),
    /// Whether it has soared ever faster, and has yet to show that it comes to rest.
    is_suspect: bool,
}

impl Growth {
    pub fn new(start: f64, magnitude: f64) -> Self {
        let (scale, since) = (magnitude.max(1.0), (start, 0));
        Self {
            scale,
            record: 10.0 * scale,
            since,
            longest_pace: 0.0,
            last_pace: 0.0,
            shrinking: 0,
            stint: since,
            is_suspect: false,
        }
    }

    /// After each accepted step, with the largest state and the count of steps.
    #[inline]
    pub fn check(&mut self, time: f64, end: f64, magnitude: f64, steps: u64) -> Result<(), Cause> {
        if magnitude > self.record {
            self.new_record(time, magnitude, steps)?;
        }
        if self.is_suspect && steps >= self.since.1 + PROBATION {
            let pace = (time - self.since.0) / (steps - self.since.1) as f64;
            (self.is_suspect, self.since) = (self.longest_pace > 3.0 * pace, (time, steps));
            if self.longest_pace > 1000.0 * pace {
                return Err(Cause::Diverged);
            }
        }
        if steps >= self.stint.1 + STINT {
            let pace = (time - self.stint.0) / STINT as f64;
            self.stint = (time, steps);
            if end - time > MOST_STEPS * pace {
                return Err(if self.shrinking >= 2 { Cause::Diverged } else { Cause::Stalled });
            }
        }
        Ok(())
    }

    /// Exponential growth keeps its pace. A run-away is told by steps that shrink as it grows, once
    /// it is beyond any plausible size or has become costly to follow.
    #[cold]
    fn new_record(&mut self, time: f64, magnitude: f64, steps: u64) -> Result<(), Cause> {
        let taken = (steps - self.since.1).max(1);
        let pace = (time - self.since.0) / taken as f64;
        self.shrinking =
            if pace < 0.5 * self.last_pace { self.shrinking.saturating_add(1) } else { 0 };
        let collapse = self.longest_pace / pace;
        // The first power of ten may have been reached after a long rest.
        if self.since.1 > 0 {
            self.longest_pace = self.longest_pace.max(pace);
        }
        (self.last_pace, self.since, self.record) =
            (pace, (time, steps), LARGEST.min(10.0 * magnitude));
        let is_vast = magnitude > 1e30 * self.scale && collapse > 30.0;
        let is_costly = self.shrinking >= 3 && taken > 20_000 && collapse > 1000.0;
        self.is_suspect = magnitude > 1e10 * self.scale && collapse > 3.0;
        match () {
            () if is_vast || is_costly => Err(Cause::Diverged),
            () if magnitude > LARGEST => Err(Cause::Overflow),
            () => Ok(()),
        }
    }

    /// The steps of another method are shorter by nature, which is no collapse.
    pub fn forget_pace(&mut self) {
        (self.longest_pace, self.last_pace) = (0.0, 0.0);
    }

    pub fn has_soared(&self, magnitude: f64) -> bool {
        magnitude > 1e6 * self.scale
    }
}

/// Steps between looks at the health of a solve.
const CHECKUP_INTERVAL: u64 = 32;

/// The count of steps at the next look. A short solve is not worth one.
#[inline]
pub fn next_checkup(steps: u64) -> u64 {
    (steps + 1).next_multiple_of(CHECKUP_INTERVAL).max(2 * CHECKUP_INTERVAL)
}

/// Decides when the other kind of method would be cheaper. Each change doubles the evidence that
/// the next needs, so a model that suits neither does not change back and forth.
pub struct Stiffness {
    patience: u64,
    evidence: u64,
}

impl Stiffness {
    /// Factoring a large Jacobian costs as much as many explicit steps.
    pub fn new(states: usize) -> Self {
        Self { patience: 200 + states as u64, evidence: 0 }
    }

    /// After explicit steps of which the last used `share` of the method's stability. The model's
    /// time span would take `steps_in_span` such steps.
    pub fn wants_implicit(&mut self, share: f64, steps_in_span: f64) -> bool {
        let is_extreme = steps_in_span > 300.0 * self.patience as f64;
        let weight = if is_extreme { self.patience / 2 } else { CHECKUP_INTERVAL };
        // Steps that could never reach the end leave nothing to lose.
        self.weigh(share > 0.3 || steps_in_span > MOST_STEPS, weight)
    }

    /// After implicit steps, of which the last had this length times a bound on the fastest rate.
    pub fn wants_explicit(&mut self, reach: f64) -> bool {
        self.weigh(reach < 10.0, 4 * CHECKUP_INTERVAL)
    }

    fn weigh(&mut self, favours_change: bool, weight: u64) -> bool {
        self.evidence = if favours_change { self.evidence + weight } else { self.evidence / 2 };
        let changes = self.evidence >= self.patience;
        if changes {
            (self.evidence, self.patience) = (0, 2 * self.patience);
        }
        changes
    }
}
