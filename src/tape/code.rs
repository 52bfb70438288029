//! What a compiled tape consists of.

use std::ops::Range;
use std::sync::Arc;

use super::foreign::Foreign;
use super::graph::{Graph, Node, NodeMap};
use super::op::{Bank, Binary, Fold, Op, Source, Unary};
use super::pattern::{Indices, Pattern};
use super::stencil::Stencil;

/// Straight-line code that computes some nodes of a graph into an array of outputs.
///
/// The tapes of one model share a file of registers, which begins with the banks of a [`Layout`].
#[derive(Debug, Default)]
pub struct Tape {
    pub(super) constants: Vec<(u32, f64)>,
    /// Computes, once for each solve, all that depends on parameters alone.
    pub(super) prelude: Code,
    /// Computes what the present states do not affect, which two stages at one time share.
    pub(super) timed: Code,
    /// The registers in which that leaves its results.
    pub(super) foreseen: Vec<usize>,
    pub(super) body: Code,
    pub(super) prepared: Range<usize>,
    pub(super) end: usize,
    pub(super) outputs: usize,
}

impl Tape {
    /// The registers that [`Self::prepare`] fills.
    pub fn prepared(&self) -> Range<usize> {
        self.prepared.clone()
    }

    /// One past the last register that this tape uses.
    pub fn end(&self) -> usize {
        self.end
    }

    /// The number of values that it computes.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    pub fn has_integrals(&self) -> bool {
        self.timed
            .calls
            .iter()
            .chain(&self.body.calls)
            .any(|call| matches!(call, Call::Integral(_)))
    }

    /// Whether some of its work needs no present states, and can run for many times at once.
    pub fn can_foresee(&self) -> bool {
        !self.timed.instructions.is_empty() && self.suits_lanes() && !self.has_integrals()
    }

    /// The registers that [`Self::foresee`] fills.
    #[inline(always)]
    pub fn foreseen(&self) -> &[usize] {
        &self.foreseen
    }

    /// Whether it has no arrays, and so can run for many solves at once.
    pub fn suits_lanes(&self) -> bool {
        self.timed.suits_lanes && self.body.suits_lanes
    }
}

/// Where the banks are among the registers, and where stored states are in the history.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub varied: usize,
    pub given: usize,
    pub held: usize,
    pub states: usize,
    /// The states that are read in the past, ascending. Their positions here are their channels.
    pub stored: Vec<u32>,
    /// For the anchor of each read, the first of its cursors into the history.
    pub(super) cursor_of: NodeMap<u32>,
    pub cursors: usize,
    pub(super) number_of: NodeMap<u32>,
}

impl Layout {
    pub const TIME: usize = 0;
    pub const NUDGE: usize = 1;

    /// Banks of these sizes, with nothing stored.
    pub fn new(varied: usize, held: usize, states: usize, given: usize) -> Self {
        Self { varied, held, states, given, ..Self::default() }
    }

    /// The registers of a bank.
    #[inline]
    pub fn bank(&self, bank: Bank) -> Range<usize> {
        let varied = Self::NUDGE + 1;
        let held = varied + self.varied;
        let states = held + self.held;
        let given = states + self.states;
        match bank {
            Bank::Time => Self::TIME..Self::TIME + 1,
            Bank::Nudge => Self::NUDGE..varied,
            Bank::Varied => varied..held,
            Bank::Held => held..states,
            Bank::State | Bank::Discrete => states..given,
            Bank::Given => given..given + self.given,
            Bank::Slope | Bank::Bound(_) => {
                unreachable!("{bank:?} is replaced before a tape is made")
            }
        }
    }

    /// The first register after the banks.
    pub fn end(&self) -> usize {
        self.bank(Bank::Given).end
    }

    /// Makes room in the history for every read under `roots`.
    pub fn store_reads(&mut self, graph: &Graph, roots: &[Node]) {
        let mut is_stored = vec![false; self.states];
        for node in graph.reachable(roots, |node| graph.follows_solution(node)) {
            if let Op::Past { states, .. } = graph.op(node) {
                graph
                    .pattern(states)
                    .indices
                    .iter()
                    .for_each(|&state| is_stored[state as usize] = true);
                self.number_of.insert(node, self.number_of.len() as u32);
                let anchor = graph.operands(node)[1];
                self.cursor_of.entry(anchor).or_insert_with(|| {
                    self.cursors += graph.len(anchor);
                    (self.cursors - graph.len(anchor)) as u32
                });
            }
        }
        self.stored = (0..self.states as u32).filter(|&state| is_stored[state as usize]).collect();
    }

    /// The number of reads.
    pub fn reads(&self) -> usize {
        self.number_of.len()
    }

    pub fn channel(&self, state: u32) -> u32 {
        if self.stored.len() == self.states {
            return state;
        }
        self.stored.partition_point(|&other| other < state) as u32
    }
}

/// Whose solve the values in an array belong to.
#[derive(Clone, Copy, Debug)]
pub enum Owner {
    /// One value for each lane.
    Each,
    /// All values are this lane's: the members of a family, or the points of a quadrature rule.
    Lane(usize),
}

/// A look at the past of some states.
#[derive(Debug)]
pub struct Read {
    /// Tells it from the model's other reads.
    pub number: usize,
    /// One channel for each value, or one for all.
    pub channels: Indices,
    pub derivative: u8,
    /// The first of the cursors that remember where the last read was: one for each channel.
    pub cursor: usize,
}

/// Where the polynomials of consecutive channels are in the stored past, and where to evaluate them.
#[derive(Clone, Copy, Default)]
pub struct Stored {
    /// The position of the first constant term. Those of each further power are `width` further on.
    pub first: usize,
    pub width: usize,
    pub degree: usize,
    pub theta: f64,
}

/// What a tape cannot compute by itself. `times` and `anchors` have one entry for each of `out`,
/// or one for all.
pub trait Surroundings: AsSurroundings {
    fn past(&mut self, owner: Owner, read: &Read, times: &[f64], anchors: &[f64], out: &mut [f64]);

    /// Finds the polynomials for a read of consecutive channels in the only lane, if it has any.
    fn locate(&mut self, _: &Read, _time: f64, _anchor: f64) -> Option<Stored> {
        None
    }

    /// Where those polynomials are.
    fn stored(&self) -> &[f64] {
        &[]
    }

    /// The value and the slope of a source.
    fn lookup(&mut self, lane: usize, source: Source, time: f64, anchor: f64) -> [f64; 2];

    /// Adds the times in `window` at which a quadrature over the past should start a new panel.
    fn cuts(
        &mut self,
        lane: usize,
        source: Option<Source>,
        window: Range<f64>,
        cuts: &mut Vec<f64>,
    );

    /// The relative and the absolute tolerance, or nothing if the lane is idle.
    fn tolerance(&self, lane: usize) -> Option<[f64; 2]>;
}

/// Lets code that is generic over its surroundings share the rare paths with code that is not.
pub trait AsSurroundings {
    fn as_dyn(&mut self) -> &mut dyn Surroundings;
}

impl<T: Surroundings> AsSurroundings for T {
    fn as_dyn(&mut self) -> &mut dyn Surroundings {
        self
    }
}

#[derive(Debug, Default)]
pub(super) struct Code {
    pub instructions: Vec<Instruction>,
    pub terms: Vec<Term>,
    pub calls: Vec<Call>,
    pub suits_lanes: bool,
}

impl Code {
    /// Visits the registers that an instruction of plain arithmetic reads.
    pub fn each_input(&self, instruction: &Instruction, mut visit: impl FnMut(u32)) {
        let mut read = |registers: &[u32]| registers.iter().copied().for_each(&mut visit);
        match instruction.work {
            Work::Sum { first, end } => {
                for term in &self.terms[first as usize..end as usize] {
                    match *term {
                        Term::Scaled(a, _) => read(&[a]),
                        Term::Product(a, b) | Term::NegatedProduct(a, b) => read(&[a, b]),
                        Term::Constant(_) | Term::Rescale(_) | Term::Root => {}
                    }
                }
            }
            Work::Copy(x) | Work::Unary(_, x) | Work::QuickUnary(_, x) => read(&[x]),
            Work::Binary(_, a, b) => read(&[a, b]),
            Work::Select(condition, a, b) => read(&[condition, a, b]),
            Work::Call(_) => unreachable!("a call is not plain arithmetic"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Instruction {
    pub work: Work,
    pub target: Place,
    /// An output that gets the result as well, if it is also needed in a register.
    pub echo: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Place {
    Register(u32),
    Output(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Work {
    /// A run of terms, added from the left with fused multiply-adds.
    Sum {
        first: u32,
        end: u32,
    },
    Copy(u32),
    Unary(Unary, u32),
    /// The same, of a value that changes, where speed counts for more than the last bit.
    QuickUnary(Unary, u32),
    Binary(Binary, u32, u32),
    Select(u32, u32, u32),
    Call(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Term {
    /// A register times a number that is the same in every solve, which saves half the loads.
    Scaled(u32, f64),
    Product(u32, u32),
    NegatedProduct(u32, u32),
    /// This and the rest are only in loops.
    Constant(f64),
    /// These two add nothing but change the total, which then need not go through a register.
    Rescale(f64),
    Root,
}

/// Consecutive registers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    pub first: usize,
    pub len: usize,
}

/// Work that is too rare or too large to inline in the evaluator's loop.
#[derive(Debug)]
pub(super) enum Call {
    Past {
        read: Read,
        time: Stretch,
        anchor: Stretch,
    },
    Lookup {
        source: Source,
        slope: bool,
        time: usize,
        anchor: usize,
    },
    Integral(Box<Integral>),
    Data(Arc<[f64]>),
    /// Consecutive registers as consecutive outputs.
    Copy(Stretch),
    Concat(Vec<Stretch>),
    Repeat {
        source: usize,
        len: usize,
    },
    Fold {
        source: Stretch,
        pattern: Pattern,
        fold: Fold,
    },
    Loop(Box<Loop>),
    Foreign {
        function: Foreign,
        operands: Vec<Stretch>,
        len: usize,
    },
}

/// Elementwise work on arrays of one length. It goes through them in short turns, on registers of
/// its own, so that intermediate arrays never reach memory.
#[derive(Debug, Default)]
pub(super) struct Loop {
    pub len: usize,
    pub registers: usize,
    /// Numbers that fill a loop register once, as (loop register, register).
    pub numbers: Vec<(usize, usize)>,
    pub arrays: Vec<(usize, usize)>,
    pub gathers: Vec<(usize, Stretch, Stencil)>,
    /// Reads of consecutive channels, with the registers of their time and anchor.
    pub reads: Vec<(usize, Read, [usize; 2])>,
    pub body: Code,
    pub stores: Vec<(usize, Place)>,
}

#[derive(Debug)]
pub(super) struct Integral {
    pub limits: [usize; 2],
    /// The registers that the integrand's own, after its variable, are copies of.
    pub captured: Vec<usize>,
    /// Gives the integrand, the values that change sign at its breaks, and each time that it reads.
    pub integrand: Tape,
    /// What is read at each of those times. `None` is the solution.
    pub sources: Vec<Option<Source>>,
}

impl Integral {
    pub const VARIABLE: usize = 0;
}
