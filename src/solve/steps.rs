//! The steps that the lanes of a batch have under way, whichever method takes them.
//!
//! Every array is flat: all lanes of the first state, then of the second, and so on. The kernels go
//! through them [`WIDTH`](crate::tape::WIDTH) numbers at a time, whether those are lanes or the
//! states of one solve.

use std::ops::Range;

use super::clock::{Clock, Powers, resolution};
use super::dense::{Dense, Strided};
use super::lane::Attempt;
use super::lanes::Lanes;
use super::machine::{Machine, Side};
use crate::compile::Program;
use crate::tape::{Bank, Choice, Layout, Row, Rows, Tape, each};

pub struct Steps<const L: usize> {
    pub states: usize,
    /// That of the dense output.
    pub degree: usize,
    pub before: Rows<L>,
    pub after: Rows<L>,
    /// The absolute tolerance of each state, and that of the model.
    pub floors: Rows<L>,
    pub atol: Row<L>,
    pub rtol: Row<L>,
    /// The slopes of each stage in turn. The first is at the start.
    pub slopes: Rows<L>,
    /// The stage that is at the end.
    last: usize,
    /// From the row `first` on, `width` rows for each power of θ, of which the states' come first.
    pub coefficients: Rows<L>,
    first: usize,
    width: usize,
}

/// What a method works on.
pub struct Bench<'a, const L: usize> {
    pub program: &'a Program,
    pub lanes: Lanes<'a, L>,
    pub clocks: Box<Clock<Row<L>>>,
    pub registers: Rows<L>,
    pub steps: Steps<L>,
}

impl<const L: usize> Bench<'_, L> {
    /// Sets the time of each lane, and gives the registers of the states.
    #[inline(always)]
    pub fn visit(&mut self, times: &Row<L>, side: Side) -> (&mut [Row<L>], &Steps<L>) {
        let (side, scales) = (f64::from(side as i8), &self.clocks.time_scale);
        self.registers[Layout::TIME] = *times;
        self.registers[Layout::NUDGE] = each!(|i| side * resolution(times[i], scales[i]));
        (&mut self.registers[self.program.layout.bank(Bank::State)], &self.steps)
    }

    #[inline(always)]
    pub fn visit_start(&mut self) {
        let starts = self.clocks.time;
        let (states, steps) = self.visit(&starts, Side::Right);
        states.copy_from_slice(&steps.before);
    }

    #[inline(always)]
    pub fn visit_end(&mut self, ends: &Row<L>) {
        let (states, steps) = self.visit(ends, Side::Left);
        states.copy_from_slice(&steps.after);
    }

    /// Goes to times within steps whose dense output has these `units`.
    #[inline(always)]
    pub fn visit_within(&mut self, times: &Row<L>, units: &Row<L>) {
        let fractions = each!(|i| (times[i] - self.clocks.time[i]) / units[i]);
        let (states, steps) = self.visit(times, Side::Left);
        steps.states_at(&fractions, states);
    }
}

/// Puts the values of one lane into its place in some rows.
#[inline(always)]
pub fn scatter<const L: usize>(values: &[f64], rows: &mut [Row<L>], place: usize) {
    rows.iter_mut().zip(values).for_each(|(row, &value)| row[place] = value);
}

/// Prepares one lane of `registers` for a tape that the lane's machine does not run.
pub fn prepare<const L: usize>(
    tape: &Tape,
    machine: &Machine,
    registers: &mut [Row<L>],
    place: usize,
) {
    let (varied, prepared) = (machine.program.layout.bank(Bank::Varied), tape.prepared());
    let mut own = smallvec::SmallVec::<_, 64>::new();
    own.resize(prepared.end, [0.0]);
    own[varied.clone()].copy_from_slice(&machine.registers[varied]);
    tape.prepare(&mut own);
    scatter(own[prepared.clone()].as_flattened(), &mut registers[prepared], place);
}

/// What came of the steps that the lanes have tried.
#[repr(align(64))]
pub struct Trial<const L: usize> {
    pub starts: Row<L>,
    pub ends: Row<L>,
    /// The units of time of the dense output.
    pub units: Row<L>,
    pub errors: Row<L>,
    pub error_order: f64,
    pub magnitudes: Row<L>,
    pub furthest: Row<L>,
    pub powers: [Row<L>; 2],
}

impl<const L: usize> Trial<L> {
    /// Of the planned steps, with the next lengths left to the controller.
    #[inline(always)]
    pub fn judged(
        clocks: &Clock<Row<L>>,
        [errors, magnitudes, furthest]: [Row<L>; 3],
        error_order: f64,
    ) -> Self {
        let (starts, ends, mut powers) = (clocks.time, clocks.target, [[0.0; L]; 2]);
        for i in 0..L {
            Powers { now: powers[0][i], later: powers[1][i] } = Powers::of(errors[i], error_order);
        }
        let units = each!(|i| ends[i] - starts[i]);
        Self { starts, ends, units, errors, error_order, magnitudes, furthest, powers }
    }

    #[inline(always)]
    pub fn powers(&self, place: usize) -> Powers {
        Powers { now: self.powers[0][place], later: self.powers[1][place] }
    }

    #[inline(always)]
    pub fn dense<'s>(&self, steps: &'s Steps<L>, place: usize) -> Dense<'s> {
        Dense {
            start: self.starts[place],
            end: self.ends[place],
            unit: self.units[place],
            degree: steps.degree,
            before: Strided::new(&steps.before, place),
            after: Strided::new(&steps.after, place),
            coefficients: Strided::new(&steps.coefficients[steps.first..], place),
            width: steps.width,
        }
    }

    #[inline(always)]
    pub fn attempt<'s>(&self, steps: &'s Steps<L>, place: usize) -> Attempt<'s> {
        Attempt {
            step: self.dense(steps, place),
            error: self.errors[place],
            error_order: self.error_order,
            powers: self.powers(place),
            magnitude: self.magnitudes[place],
            furthest: self.furthest[place],
            slopes: Strided::new(steps.slope(0), place),
        }
    }
}

/// Runs `$work` for each turn of `$range`, with `$at` its offset and `$n` its constant length.
macro_rules! in_turns {
    ($range:expr, |$at:ident, $n:ident| $work:expr) => {{
        let std::ops::Range { start: mut $at, end } = $range;
        while $at + crate::tape::WIDTH <= end {
            const $n: usize = crate::tape::WIDTH;
            $work;
            $at += $n;
        }
        while L == 1 && $at < end {
            const $n: usize = 1;
            $work;
            $at += 1;
        }
    }};
}
pub(super) use in_turns;

#[inline(always)]
pub fn turn<const N: usize>(values: &[f64], at: usize) -> &Row<N> {
    values[at..at + N].try_into().expect("the slice has that length")
}

#[inline(always)]
pub fn put<const N: usize>(values: &mut [f64], at: usize, row: Row<N>) {
    values[at..at + N].copy_from_slice(&row);
}

impl<const L: usize> Steps<L> {
    /// For a method with so many `stages`, of which the `last` is at the end of its step. The
    /// coefficients of θ take the given rows.
    pub fn new(
        states: usize,
        stages: usize,
        last: usize,
        degree: usize,
        Range { start: first, end }: Range<usize>,
    ) -> Self {
        let rows = |arrays: usize| Rows::zeros(arrays * states);
        Self {
            states,
            degree,
            before: rows(1),
            after: rows(1),
            floors: rows(1),
            atol: [1.0; L],
            rtol: [1.0; L],
            slopes: rows(stages),
            last,
            coefficients: Rows::zeros(first + degree * (end - first)),
            first,
            width: end - first,
        }
    }

    #[inline(always)]
    pub fn slope(&self, stage: usize) -> &[Row<L>] {
        &self.slopes[stage * self.states..][..self.states]
    }

    #[inline(always)]
    pub fn slope_mut(&mut self, stage: usize) -> &mut [Row<L>] {
        &mut self.slopes[stage * self.states..][..self.states]
    }

    /// Writes the states at the same fraction of each lane's step, rounded as [`Dense::at`] does.
    #[inline(always)]
    pub fn states_at(&self, fractions: &Row<L>, out: &mut [Row<L>]) {
        let (before, coefficients) =
            (self.before.as_flattened(), self.coefficients[self.first..].as_flattened());
        let (degree, size, out) = (self.degree, self.states * L, out.as_flattened_mut());
        in_turns!(0..size, |at, N| {
            let mut sum = [0.0; N];
            for power in (0..degree).rev() {
                let term = turn::<N>(coefficients, power * self.width * L + at);
                sum = each!(|i| (sum[i] + term[i]) * fractions[i % L]);
            }
            let start = turn::<N>(before, at);
            put::<N>(out, at, each!(|i| sum[i] + start[i]));
        });
    }

    /// Makes the end of the step its start, in the lanes whose bits are set.
    #[inline(always)]
    pub fn advance(&mut self, lanes: u32) {
        let (first, rest) = self.slopes.split_at_mut(self.states);
        let last = &rest[(self.last - 1) * self.states..][..self.states];
        if L == 1 {
            if lanes != 0 {
                std::mem::swap(&mut self.before, &mut self.after);
                first.copy_from_slice(last);
            }
            return;
        }
        let choice = Choice::of(lanes);
        for (old, new) in [(&mut *self.before, &*self.after), (first, last)] {
            for (old, new) in old.iter_mut().zip(new) {
                choice.update(old, new);
            }
        }
    }
}
