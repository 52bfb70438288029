//! The registers and the past of one solve, on which it runs any of its program's tapes.

use super::arrivals::Arrivals;
use super::clock::resolution;
use super::dense::Dense;
use super::history::History;
use super::job::Job;
use super::options::Options;
use super::past::Past;
use crate::compile::{Fixed, Program};
use crate::tape::{Bank, Layout, Row, Tape};

/// Which limit to take where the past jumps: that from before, or that from after.
#[derive(Clone, Copy)]
pub enum Side {
    Left = -1,
    Right = 1,
}

pub struct Machine<'a> {
    pub program: &'a Program,
    pub registers: Vec<Row<1>>,
    pub past: Past<'a>,
    pub fixed: Vec<f64>,
    pub rtol: f64,
    pub atol: f64,
    /// The absolute tolerance of each state.
    pub floors: Vec<f64>,
    /// How far back anything is read.
    pub reach: f64,
    pub time_scale: f64,
    out: Vec<Row<1>>,
}

impl<'a> Machine<'a> {
    /// A machine at the start of a job. Also gives whether a stored state jumps there.
    pub fn new(program: &'a Program, options: &Options, job: &Job) -> (Self, bool) {
        let mut registers = vec![[0.0]; program.registers];
        registers[program.layout.bank(Bank::Varied)].as_flattened_mut().copy_from_slice(job.varied);
        program.tapes().for_each(|tape| tape.prepare(&mut registers));
        let mut machine = Self {
            program,
            registers,
            past: Past::new(program),
            fixed: Vec::new(),
            rtol: options.rtol,
            atol: 0.0,
            floors: Vec::new(),
            reach: 0.0,
            time_scale: 0.0,
            out: Vec::new(),
        };
        let mut fixed = vec![0.0; program.fixed.outputs()];
        machine.run_into(&program.fixed, &mut fixed);
        machine.fixed = fixed;
        machine.reach = machine.get(program.reach);
        let longest = if machine.reach.is_finite() {
            machine.reach
        } else {
            machine.get(program.longest_lag)
        };
        machine.time_scale = longest.max(1e-100);
        let jumps = machine.start_states(options.explicit(program).1.degree());
        let start = machine.get(program.start);
        machine.set_tolerance(options, scale_of(&machine.states()[..program.controlled()]));
        // The slope of the dense output is an order less accurate than its value.
        if program.is_neutral {
            machine.rtol = (0.03 * machine.rtol).max(options.rtol.min(1e-13));
        }
        machine.past.tolerance[0] = machine.rtol;
        let path = |process| {
            Arrivals::new(process, &machine.fixed, start, job.seed.unwrap_or(options.seed), job.run)
        };
        machine.past.processes = program.processes.iter().map(path).collect();
        (machine, jumps)
    }

    /// Unless the absolute tolerance is given, it is three digits below the relative one on the
    /// model's `scale`, and next to nothing for a state that changes in proportion to itself.
    fn set_tolerance(&mut self, options: &Options, scale: f64) {
        self.atol = options.atol.unwrap_or(1e-3 * options.rtol * scale);
        self.past.tolerance[1] = self.atol;
        self.floors = vec![self.atol; self.program.layout.states];
        for states in self.program.proportional.iter().filter(|_| options.atol.is_none()) {
            self.floors[states.clone()].fill(self.atol * 1e-140);
        }
    }

    /// A model that starts from nothing shows its scale only by its slopes, at a few times.
    pub fn scale_by_slopes(&mut self, options: &Options, mut steepest: f64) {
        let (program, start) = (self.program, self.time());
        let span = self.get(program.span);
        for share in [0.137, 0.419, 0.733] {
            if steepest * span < 1.0 {
                self.set_time(start + share * span, Side::Right);
                steepest = self
                    .run(&program.rates)
                    .iter()
                    .fold(steepest, |steepest, slope| slope.abs().max(steepest));
            }
        }
        self.set_time(start, Side::Right);
        if steepest > 0.0 && steepest * span < 1.0 {
            self.set_tolerance(options, (steepest * span).max(1e-20));
        }
    }

    fn start_states(&mut self, degree: usize) -> bool {
        let (program, start) = (self.program, self.get(self.program.start));
        self.set_time(start, Side::Right);
        let mut out = vec![0.0; program.initial.outputs()];
        self.run_into(&program.initial, &mut out);
        let (states, past) = out.split_at(program.controlled());
        self.states_mut()[..states.len()].copy_from_slice(states);
        self.update_sums();
        let Layout { stored, cursors, .. } = &program.layout;
        self.past.history = History::new(stored, *cursors, degree, past);
        stored.iter().zip(past).any(|(&state, &before)| {
            let after = self.states()[state as usize];
            before.is_nan() || (after - before).abs() > 1e-14 * after.abs()
        })
    }

    #[inline]
    pub fn get(&self, value: Fixed) -> f64 {
        self.fixed[value.0]
    }

    /// The distance within which other times count as `time`.
    #[inline]
    pub fn resolution(&self, time: f64) -> f64 {
        resolution(time, self.time_scale)
    }

    /// The earliest time that is still read at `time`.
    #[inline]
    pub fn horizon(&self, time: f64) -> f64 {
        time - self.reach - 4.0 * self.resolution(time)
    }

    pub fn time(&self) -> f64 {
        self.registers[Layout::TIME][0]
    }

    #[inline]
    pub fn set_time(&mut self, time: f64, side: Side) {
        self.registers[Layout::TIME] = [time];
        self.registers[Layout::NUDGE] = [f64::from(side as i8) * self.resolution(time)];
    }

    /// Goes to a time within a step.
    pub fn visit(&mut self, step: &Dense, time: f64, side: Side) {
        self.set_time(time, side);
        step.at(time, self.states_mut());
    }

    #[inline]
    pub fn bank(&self, bank: Bank) -> &[f64] {
        self.registers[self.program.layout.bank(bank)].as_flattened()
    }

    #[inline]
    pub fn bank_mut(&mut self, bank: Bank) -> &mut [f64] {
        self.registers[self.program.layout.bank(bank)].as_flattened_mut()
    }

    #[inline]
    pub fn states(&self) -> &[f64] {
        self.bank(Bank::State)
    }

    #[inline]
    pub fn states_mut(&mut self) -> &mut [f64] {
        self.bank_mut(Bank::State)
    }

    /// Runs a tape, and gives its outputs.
    #[inline]
    pub fn run(&mut self, tape: &Tape) -> &[f64] {
        if self.out.len() < tape.outputs() {
            self.out.resize(tape.outputs(), [0.0]);
        }
        tape.run(&mut self.registers, &mut self.out, &mut self.past);
        self.out[..tape.outputs()].as_flattened()
    }

    #[inline]
    pub fn run_into(&mut self, tape: &Tape, out: &mut [f64]) {
        tape.run(&mut self.registers, out.as_chunks_mut().0, &mut self.past);
    }

    /// Has reads of the present find the present states.
    pub fn guess_constant(&mut self) {
        let (time, states) = (self.time(), &self.registers[self.program.layout.bank(Bank::State)]);
        self.past.history.guess_constant(time, states.as_flattened());
    }

    /// Makes the states that are sums agree with their terms.
    pub fn update_sums(&mut self) {
        let (program, first) = (self.program, self.program.controlled());
        for sum in 0..self.run(&program.sums).len() {
            self.states_mut()[first + sum] = self.out[sum][0];
        }
    }

    /// Puts bounded states back on the bounds that they have passed by rounding. Gives the first
    /// that was further out than that, with its value.
    pub fn project(&mut self) -> Option<(usize, f64)> {
        let mut outside = None;
        for bounds in &self.program.bounds {
            for (member, &state) in bounds.states.iter().enumerate() {
                let (lower, upper) =
                    (self.fixed[bounds.lower.0 + member], self.fixed[bounds.upper.0 + member]);
                let value = self.states()[state as usize];
                let inside = value.max(lower).min(upper);
                if (value - inside).abs() > self.atol + self.rtol * inside.abs() {
                    outside = outside.or(Some((state as usize, value)));
                }
                self.states_mut()[state as usize] = if value.is_nan() { value } else { inside };
            }
        }
        outside
    }
}

/// The fixed values at a point, its starting states, and the stored ones just before the start.
pub fn beginning(program: &Program, varied: &[f64]) -> (Vec<f64>, Vec<f64>, Vec<f64>) {
    let (mut machine, _) =
        Machine::new(program, &Options::default(), &Job { varied, ..Job::default() });
    let past = machine.run(&program.initial)[program.controlled()..].to_vec();
    (machine.fixed.clone(), machine.states().to_vec(), past)
}

/// The smallest starting value that is not mere rounding, or 1 if that is less. A model in very
/// small units then keeps its digits.
fn scale_of(states: &[f64]) -> f64 {
    let largest = super::dense::largest(states);
    states
        .iter()
        .map(|value| value.abs())
        .filter(|&size| size > 1e-15 * largest)
        .fold(1.0, f64::min)
}
