//! Finds how much of each signal is rounding, by shaking the last bits of the states.
//!
//! Balanced loads tie. Their gaps are then all rounding, which a signal can magnify without limit,
//! and which no polynomial follows however short its stretch.

use std::ops::Range;

use super::dense::Dense;
use super::machine::{Machine, Side};

/// The largest relative change of a state.
const SHAKE: f64 = 32.0 * f64::EPSILON;

#[derive(Default)]
pub struct Noise {
    /// One for each output of the signals' tape, or none before the first sounding.
    levels: Vec<f64>,
    /// Goes round [0, 1) by the golden ratio, and so never favours a time or a state.
    phase: f64,
}

impl Noise {
    #[inline]
    pub fn of(&self, output: usize) -> f64 {
        self.levels.get(output).copied().unwrap_or(0.0)
    }

    #[inline]
    pub fn forget(&mut self) {
        self.levels.clear();
    }

    /// Raises the levels by what a shake does at one of the `times`. They add up, since one shake
    /// may break few of the ties.
    #[cold]
    pub fn sound(&mut self, machine: &mut Machine, step: &Dense, times: Range<f64>) {
        let tape = &machine.program.signals;
        machine.visit(step, times.start + self.draw() * (times.end - times.start), Side::Left);
        let still = machine.run(tape).to_vec();
        for state in machine.states_mut() {
            *state *= 1.0 + SHAKE * (2.0 * self.draw() - 1.0);
        }
        self.levels.resize(still.len(), 0.0);
        for ((level, still), shaken) in self.levels.iter_mut().zip(still).zip(machine.run(tape)) {
            let change = (shaken - still).abs();
            *level += if change.is_finite() { change } else { 0.0 };
        }
    }

    fn draw(&mut self) -> f64 {
        self.phase = (self.phase + std::f64::consts::GOLDEN_RATIO).fract();
        self.phase
    }
}
