//! A model's equations on a past that stands still, and their response to a small disturbance of it.
//!
//! The disturbance is read through states of its own, numbered after the real ones. So the
//! derivative covers every kind of delay that the equations have, and delays are frozen by themselves.

use std::ops::Range;
use std::sync::Arc;

use nalgebra::{DMatrix, DVector};

use crate::compile::Program;
use crate::tape::{Bank, Layout, Op, Owner, Pattern, Read, Row, Source, Surroundings, Tape};

/// The tapes of a [`Field`], which serve every point of one structure.
pub struct Tapes {
    layout: Layout,
    rates: Tape,
    tangent: Tape,
}

impl Tapes {
    pub fn new(program: &Program) -> Self {
        let (mut graph, rates, states) =
            (program.graph.clone(), &program.written.rates, program.layout.states);
        let tangents = graph.tangents(rates, |graph, leaf| match graph.op(leaf) {
            Op::Register(Bank::State, first) => {
                Some(graph.register(Bank::Given, first as usize, graph.len(leaf)))
            }
            Op::Past { states: read, derivative } => {
                let twins =
                    graph.pattern(read).indices.iter().map(|state| state + states as u32).collect();
                let (twins, operands) =
                    (graph.intern(Pattern::picks(twins)), graph.operands(leaf).to_vec());
                Some(graph.insert(
                    Op::Past { states: twins, derivative },
                    &operands,
                    graph.len(leaf),
                ))
            }
            _ => None,
        });
        let tangents: Vec<_> = tangents
            .iter()
            .zip(rates)
            .map(|(&tangent, &rate)| graph.widen(tangent, graph.len(rate)))
            .collect();
        let mut layout = Layout::new(program.layout.varied, 0, 2 * states, states);
        layout.stored = (0..2 * states as u32).collect();
        let rates = Tape::new(&graph, &layout, rates, layout.end());
        Self { tangent: Tape::new(&graph, &layout, &tangents, rates.end()), rates, layout }
    }
}

/// A disturbance as a function of the time from now, or its derivative of some order.
pub type Shape<'a> = &'a dyn Fn(f64, u8) -> f64;

pub struct Field<'a> {
    pub program: &'a Program,
    tapes: Arc<Tapes>,
    registers: Vec<Row<1>>,
    /// The states that have equations.
    pub moving: Vec<usize>,
    pub fixed: Vec<f64>,
    pub start: DVector<f64>,
    /// The constant part of the history, for the states that have one.
    before: Vec<f64>,
    /// A time at which no read reaches the history.
    pub late: f64,
    /// The longest delay that has been read since this was reset.
    pub longest: f64,
    /// The delays that have been read, if they are being noted.
    pub delays: Option<Vec<f64>>,
}

struct Still<'a> {
    now: f64,
    start: f64,
    states: &'a [f64],
    before: &'a [f64],
    /// The state that is disturbed, and how.
    disturbance: Option<(usize, Shape<'a>)>,
    longest: &'a mut f64,
    delays: &'a mut Option<Vec<f64>>,
}

impl<'a> Field<'a> {
    pub fn new(program: &'a Program, tapes: Arc<Tapes>, varied: &[f64]) -> Self {
        let (fixed, states, past) = crate::solve::beginning(program, varied);
        let mut registers = vec![[0.0]; tapes.tangent.end()];
        registers[tapes.layout.bank(Bank::Varied)].as_flattened_mut().copy_from_slice(varied);
        [&tapes.rates, &tapes.tangent].into_iter().for_each(|tape| tape.prepare(&mut registers));
        let mut before = states.clone();
        program
            .layout
            .stored
            .iter()
            .zip(past)
            .for_each(|(&state, value)| before[state as usize] = value);
        Self {
            program,
            tapes,
            registers,
            moving: program.written.moving.clone(),
            late: fixed[program.end.0] + 2.0 * fixed[program.longest_lag.0],
            fixed,
            start: states.into(),
            before,
            longest: 0.0,
            delays: None,
        }
    }

    fn run(
        &mut self,
        states: &[f64],
        now: f64,
        disturbance: Option<(usize, Shape)>,
    ) -> DVector<f64> {
        crate::interrupt::spend(self.registers.len());
        let Tapes { layout, rates, tangent } = &*self.tapes;
        self.registers[Layout::TIME] = [now];
        self.registers[layout.bank(Bank::State)][..states.len()]
            .as_flattened_mut()
            .copy_from_slice(states);
        let (start, mut out) = (self.fixed[self.program.start.0], DVector::zeros(states.len()));
        let mut still = Still {
            now,
            start,
            states,
            before: &self.before,
            disturbance,
            longest: &mut self.longest,
            delays: &mut self.delays,
        };
        if disturbance.is_some() { tangent } else { rates }.run(
            &mut self.registers,
            out.as_mut_slice().as_chunks_mut::<1>().0,
            &mut still,
        );
        out
    }

    /// The slopes of all states at `time`, if they have had these values since the start.
    pub fn slopes_at(&mut self, states: &[f64], time: f64) -> DVector<f64> {
        self.run(states, time, None)
    }

    /// The slopes of the moving states, long after the start.
    pub fn slopes(&mut self, states: &DVector<f64>) -> DVector<f64> {
        self.run(states.as_slice(), self.late, None).select_rows(&self.moving)
    }

    /// What a look at the equations gives at another late time.
    pub fn later<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let late = self.late;
        self.late += 0.618 * self.fixed[self.program.span.0];
        let seen = look(self);
        self.late = late;
        seen
    }

    /// Whether some delay differs between two late times, though the states stand still.
    pub fn has_changing_delay(&mut self) -> bool {
        let delays = |field: &mut Self| {
            field.delays = Some(Vec::new());
            field.run(field.start.clone().as_slice(), field.late, None);
            field.delays.take().unwrap_or_default()
        };
        let (first, second) = (delays(self), self.later(delays));
        let rounding = 1e-12 * self.late.abs();
        let differ = |a: f64, b: f64| (a - b).abs() > 1e-6 * a.abs() + rounding;
        let longest = |delays: &[f64]| delays.iter().copied().fold(0.0, f64::max);
        // A quadrature chooses its own points, of which only the furthest tells of the window.
        match self.tapes.rates.has_integrals() {
            true => differ(longest(&first), longest(&second)),
            false => first.iter().zip(&second).any(|(&a, &b)| differ(a, b)),
        }
    }

    /// How the slopes change when each moving state in turn is disturbed by `present` now, and by
    /// `shape` in the past.
    pub fn response(&mut self, states: &DVector<f64>, present: f64, shape: Shape) -> DMatrix<f64> {
        let (size, direction) = (self.moving.len(), self.tapes.layout.bank(Bank::Given).start);
        let mut matrix = DMatrix::zeros(size, size);
        for column in 0..size {
            let state = self.moving[column];
            if present != 0.0 || self.program.layout.stored.binary_search(&(state as u32)).is_ok() {
                self.registers[direction + state] = [present];
                let change = self.run(states.as_slice(), self.late, Some((state, shape)));
                self.registers[direction + state] = [0.0];
                self.moving
                    .iter()
                    .zip(matrix.column_mut(column).iter_mut())
                    .for_each(|(&row, slot)| *slot = change[row]);
            }
        }
        matrix
    }

    /// The response to a disturbance that has always been there.
    pub fn jacobian(&mut self, states: &DVector<f64>) -> DMatrix<f64> {
        self.response(states, 1.0, &|_, derivative| f64::from(derivative == 0))
    }
}

impl Surroundings for Still<'_> {
    fn past(&mut self, _: Owner, read: &Read, times: &[f64], _: &[f64], out: &mut [f64]) {
        for (index, slot) in out.iter_mut().enumerate() {
            let (channel, time) =
                (read.channels[index % read.channels.len()] as usize, times[index % times.len()]);
            *self.longest = self.longest.max(self.now - time);
            self.delays.iter_mut().for_each(|delays| delays.push(self.now - time));
            *slot = match (channel.checked_sub(self.states.len()), self.disturbance) {
                (Some(twin), Some((state, shape))) if twin == state => {
                    shape(time - self.now, read.derivative)
                }
                (None, _) if read.derivative == 0 => {
                    (if time < self.start { self.before } else { self.states })[channel]
                }
                _ => 0.0,
            };
        }
    }

    fn lookup(&mut self, _: usize, _: Source, _: f64, _: f64) -> [f64; 2] {
        [f64::NAN; 2]
    }

    fn cuts(&mut self, _: usize, _: Option<Source>, window: Range<f64>, cuts: &mut Vec<f64>) {
        cuts.extend(window.contains(&self.start).then_some(self.start));
    }

    fn tolerance(&self, _: usize) -> Option<[f64; 2]> {
        Some([1e-11, 1e-300])
    }
}
