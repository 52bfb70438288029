//! Finds how much of each signal is rounding, by shaking the last bits of the states.
//!
//! Balanced loads tie. Their gaps are then all rounding, which a signal can magnify without limit,
//! and which no polynomial follows however short its stretch.

use std::ops::Range;

use super::dense::Dense;
use super::machine::{Machine, Side};
use super::probe::instant;

/// The largest relative change of a state.
const SHAKE: f64 = 32.0 * f64::EPSILON;

/// One shake may break few of the ties, so the changes from several are added.
const SHAKES: usize = 4;

/// A tie may last a small part of a step. So a later sounding reaches only this many times as far
/// as the measures have come since the one before.
const LEAP: f64 = 100.0;

#[derive(Default)]
pub struct Noise {
    /// One for each output of the signals' tape, or none outside the times that were sounded.
    levels: Vec<f64>,
    sounded: Option<Range<f64>>,
    /// Goes round [0, 1) by the golden ratio, and so never favours a time or a state.
    phase: f64,
}

impl Noise {
    #[inline]
    pub fn of(&self, output: usize) -> f64 {
        self.levels.get(output).copied().unwrap_or(0.0)
    }

    #[inline]
    pub fn begin_step(&mut self) {
        self.sounded = None;
    }

    /// Moves on to `time`, and gives the time up to which the levels hold.
    #[inline]
    pub fn advance(&mut self, time: f64) -> f64 {
        match &self.sounded {
            Some(sounded) if time < sounded.end => sounded.end,
            _ => {
                self.levels.clear();
                f64::INFINITY
            }
        }
    }

    /// Finds the levels for some of the `rest` of a step, from its start on.
    #[cold]
    pub fn sound(&mut self, machine: &mut Machine, step: &Dense, rest: Range<f64>) {
        let progress = self.sounded.as_ref().map_or(f64::INFINITY, |last| rest.start - last.start);
        let end = rest.end.min(rest.start + LEAP * progress.max(instant(machine, step)));
        let tape = &machine.program.signals;
        (self.levels, self.sounded) = (vec![0.0; tape.outputs()], Some(rest.start..end));
        for _ in 0..SHAKES {
            machine.visit(step, rest.start + self.draw() * (end - rest.start), Side::Left);
            let still = machine.run(tape).to_vec();
            for (index, state) in machine.states_mut().iter_mut().enumerate() {
                // A state that stands still, such as a count or a full buffer, is exact.
                if *state != step.before.get(index) {
                    *state *= 1.0 + SHAKE * (2.0 * self.draw() - 1.0);
                }
            }
            let changes = machine.run(tape).iter().zip(still).map(|(a, b)| (a - b).abs());
            for (level, change) in self.levels.iter_mut().zip(changes) {
                *level += if change.is_finite() { change } else { 0.0 };
            }
        }
    }

    fn draw(&mut self) -> f64 {
        self.phase = (self.phase + std::f64::consts::GOLDEN_RATIO).fract();
        self.phase
    }
}
