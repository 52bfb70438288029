//! What a lane does between the firings of a model that has no equations to solve.

use super::Lane;
use crate::solve::dense::Strided;
use crate::solve::failure::Solved;
use crate::solve::firing::Firings;

impl<'a> Lane<'a> {
    pub fn firings(&mut self) -> &mut Firings<'a> {
        self.firings.as_mut().expect("the model has transitions")
    }

    /// The next time at which there is more to do than to fire.
    #[inline]
    pub fn next_appointment(&mut self) -> f64 {
        self.clock
            .stop
            .min(self.clock.end)
            .min(self.recorder.next)
            .min(self.firings().next_completion())
    }

    /// Whether a condition differs from when it was last settled. `values` has the signals first.
    #[inline]
    pub fn has_news(&self, values: Strided) -> bool {
        let first = self.machine.program.followed();
        (first..)
            .zip(self.switches.conditions(&self.machine))
            .any(|(index, &known)| values.get(index) != known)
    }

    /// Shows the measures that their signals have had these values. Gives whether they can take no more.
    #[inline]
    pub fn hold(&mut self, signals: Strided, times: std::ops::Range<f64>) -> bool {
        self.follows_signals && !self.statistics.hold(&self.machine, signals, times)
    }

    pub fn write_rows_before(&mut self, until: f64) -> Solved<()> {
        self.recorder.rest(&mut self.machine, until)
    }
}
