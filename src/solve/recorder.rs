//! Writes the rows of a solve. Output times never change its steps.

use super::dense::Dense;
use super::explain::not_finite;
use super::failure::Solved;
use super::machine::{Machine, Side};
use crate::compile::Rows;
use crate::table::Steps;

/// Without output times, a run has this many intervals, unless that would pass so many cells.
const SMOOTH: usize = 1000;
const MOST_CELLS: usize = 2_000_000;

enum Times<'a> {
    List(&'a [f64]),
    Even { steps: Steps, last: usize, end: f64 },
}

pub struct Recorder<'a> {
    times: Times<'a>,
    written: usize,
    /// The next output time, or infinity.
    pub next: f64,
    /// For each row, its time and then its columns.
    pub rows: Vec<f64>,
}

impl<'a> Recorder<'a> {
    pub fn new(machine: &Machine<'a>) -> Self {
        let program = machine.program;
        let (from, end) = (machine.get(program.from), machine.get(program.end));
        let even = |first: f64, step: f64| {
            let last = if step > 0.0 { ((end - first) / step * (1.0 + 1e-12)) as usize } else { 0 };
            Times::Even { steps: Steps::new(first, step), last, end }
        };
        let times = match &program.rows {
            Rows::Never | Rows::Event(_) => Times::List(&[]),
            Rows::At(times) => Times::List(&times[times.partition_point(|&time| time < from)..]),
            Rows::AtEnd => even(end, 0.0),
            Rows::Every(step) => even(from, *step),
            Rows::Throughout => {
                let mut intervals = SMOOTH;
                while intervals > 10 && intervals * program.column_names.len() > MOST_CELLS {
                    intervals /= 10;
                }
                even(from, (end - from) / intervals as f64)
            }
        };
        let mut recorder = Self { times, written: 0, next: 0.0, rows: Vec::new() };
        recorder.next = recorder.time(0);
        recorder.rows.reserve((recorder.planned() * (1 + program.column_names.len())).min(1 << 12));
        recorder
    }

    fn time(&self, row: usize) -> f64 {
        match self.times {
            Times::List(times) => times.get(row).copied().unwrap_or(f64::INFINITY),
            Times::Even { last, .. } if row > last => f64::INFINITY,
            Times::Even { ref steps, last, end } => match steps.get(row) {
                time if row == last && (end - time).abs() <= 1e-12 * end.abs() => end,
                time => time.min(end),
            },
        }
    }

    fn move_on(&mut self) {
        self.written += 1;
        self.next = self.time(self.written);
    }

    /// How many rows it will write, if that is known.
    pub fn planned(&self) -> usize {
        match self.times {
            Times::List(times) => times.len(),
            Times::Even { last, .. } => last + 1,
        }
    }

    /// Writes the rows that come before `until`. One at that time waits for the events there.
    #[inline]
    pub fn cover(&mut self, machine: &mut Machine, step: &Dense, until: f64) -> Solved<()> {
        while self.next < until - machine.resolution(until) {
            let is_start = self.next <= step.start + machine.resolution(step.start);
            machine.visit(step, if is_start { step.start } else { self.next }, Side::Right);
            machine.project();
            self.write(machine, self.next)?;
            self.move_on();
        }
        Ok(())
    }

    /// Writes the rows that come before `until`, while the states rest.
    pub fn rest(&mut self, machine: &mut Machine, until: f64) -> Solved<()> {
        while self.next < until - machine.resolution(until) {
            machine.set_time(self.next, Side::Right);
            self.write(machine, self.next)?;
            self.move_on();
        }
        Ok(())
    }

    /// Writes the machine's present values at each output time up to `until`. Gives whether there was any.
    pub fn repeat_until(&mut self, machine: &mut Machine, until: f64) -> Solved<bool> {
        let before = self.written;
        while self.next <= until + machine.resolution(until) {
            self.write(machine, self.next)?;
            self.move_on();
        }
        Ok(self.written > before)
    }

    /// Writes the machine's present values.
    pub fn write(&mut self, machine: &mut Machine, time: f64) -> Solved<()> {
        let program = machine.program;
        let values = machine.run(&program.columns);
        if let Some(bad) = values.iter().position(|value| !value.is_finite()) {
            let subject = format!("the column `{}`", program.column_names[bad]);
            return Err(not_finite(machine, subject, &program.column_nodes, bad));
        }
        self.rows.push(time);
        self.rows.extend_from_slice(values);
        Ok(())
    }

    /// Writes the remaining rows with no values, and at least one.
    pub fn pad(&mut self, columns: usize) {
        loop {
            self.rows.push(if self.next.is_finite() { self.next } else { f64::NAN });
            self.rows.extend(std::iter::repeat_n(f64::NAN, columns));
            self.move_on();
            if self.next.is_infinite() {
                break;
            }
        }
    }
}
