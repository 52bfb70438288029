//! Evaluates tapes.

use std::ops::Range;

use smallvec::SmallVec;

use super::code::{
    Call, Code, Instruction, Layout, Owner, Place, Read, Stretch, Surroundings, Tape, Term, Work,
};
use super::elementary;
use super::graph::{Graph, Node};
use super::lanes::{Row, each, mask, places, vectorized};
use super::op::{Binary, Op, Source, Unary, select};

impl Tape {
    /// Computes what depends on parameters alone. The varied ones must be in their registers.
    pub fn prepare(&self, registers: &mut [Row<1>]) {
        for &(register, value) in &self.constants {
            registers[register as usize] = [value];
        }
        self.prelude.run(registers, &mut [], &mut Nowhere, Owner::Each);
    }

    /// Computes the outputs in each lane, from the banks and the prepared registers.
    #[inline]
    pub fn run<const L: usize>(
        &self,
        registers: &mut [Row<L>],
        out: &mut [Row<L>],
        surroundings: &mut dyn Surroundings,
    ) {
        self.timed.run(registers, &mut [], surroundings, Owner::Each);
        self.body.run(registers, out, surroundings, Owner::Each);
    }

    /// Computes what the present states do not affect, for one solve at a time in each lane.
    #[inline]
    pub fn foresee<const L: usize>(
        &self,
        registers: &mut [Row<L>],
        surroundings: &mut dyn Surroundings,
    ) {
        self.timed.run(registers, &mut [], surroundings, Owner::Lane(0));
    }

    /// As [`Self::run`], for a caller that is [`vectorized`] already. `is_foreseen` says that
    /// what the present states do not affect is in the registers already.
    #[inline(always)]
    pub fn run_inline<const L: usize>(
        &self,
        registers: &mut [Row<L>],
        out: &mut [Row<L>],
        surroundings: &mut impl Surroundings,
        is_foreseen: bool,
    ) {
        for code in &[&self.timed, &self.body][usize::from(is_foreseen)..] {
            code.run_inline(registers, out, surroundings, Owner::Each);
        }
    }

    /// The outputs of a tape that depends on parameters alone.
    pub fn evaluate(&self, layout: &Layout, varied: &[f64]) -> Vec<f64> {
        let mut registers = vec![[0.0]; self.end];
        registers[layout.bank(super::Bank::Varied)].as_flattened_mut().copy_from_slice(varied);
        self.prepare(&mut registers);
        let mut out = vec![[0.0]; self.outputs];
        self.run(&mut registers, &mut out, &mut Nowhere);
        out.into_flattened()
    }
}

impl Graph {
    /// The values of nodes that depend on parameters alone, end to end.
    pub fn evaluate(&self, nodes: &[Node], varied: &[f64]) -> Vec<f64> {
        let mut budget = 64 * nodes.len();
        nodes
            .iter()
            .map(|&node| self.number(node, varied, &mut budget))
            .collect::<Option<_>>()
            .unwrap_or_else(|| {
                let layout = Layout::new(varied.len(), 0, 0, 0);
                Tape::knowing(self, &layout, nodes, layout.end(), Default::default(), false)
                    .evaluate(&layout, varied)
            })
    }

    /// The value of a short formula of single numbers, for which a tape is not worth making.
    fn number(&self, node: Node, varied: &[f64], budget: &mut usize) -> Option<f64> {
        *budget = budget.checked_sub(1).filter(|_| self.len(node) == 1)?;
        let mut operand = |position: usize| {
            super::deep(|| self.number(self.operands(node)[position], varied, budget))
        };
        Some(match self.op(node) {
            Op::Constant(bits) => f64::from_bits(bits),
            Op::Register(_, first) => varied[first as usize],
            Op::Parameter(_) => operand(0)?,
            Op::Unary(op) => op.apply(operand(0)?),
            Op::Binary(op) => op.apply(operand(0)?, operand(1)?),
            Op::Select => select(operand(0)?, operand(1)?, operand(2)?),
            _ => return None,
        })
    }
}

/// The surroundings of a tape that reads no past and no source.
pub struct Nowhere;

impl Surroundings for Nowhere {
    fn past(&mut self, _: Owner, _: &Read, _: &[f64], _: &[f64], out: &mut [f64]) {
        out.fill(f64::NAN);
    }

    fn lookup(&mut self, _: usize, _: Source, _: f64, _: f64) -> [f64; 2] {
        [f64::NAN; 2]
    }

    fn cuts(&mut self, _: usize, _: Option<Source>, _: Range<f64>, _: &mut Vec<f64>) {}

    fn tolerance(&self, _: usize) -> Option<[f64; 2]> {
        Some([1e-13, 0.0])
    }
}

impl Code {
    #[inline]
    pub(super) fn run<const L: usize>(
        &self,
        registers: &mut [Row<L>],
        out: &mut [Row<L>],
        surroundings: &mut dyn Surroundings,
        owner: Owner,
    ) {
        if !self.instructions.is_empty() {
            self.dispatch(registers, out, surroundings, owner);
        }
    }

    #[inline(never)]
    fn dispatch<const L: usize>(
        &self,
        registers: &mut [Row<L>],
        out: &mut [Row<L>],
        surroundings: &mut dyn Surroundings,
        owner: Owner,
    ) {
        vectorized(
            #[inline(always)]
            || self.run_inline(registers, out, surroundings, owner),
        );
    }

    #[inline(always)]
    fn run_inline<const L: usize>(
        &self,
        registers: &mut [Row<L>],
        out: &mut [Row<L>],
        surroundings: &mut (impl Surroundings + ?Sized),
        owner: Owner,
    ) {
        for instruction in &self.instructions {
            let Work::Call(index) = instruction.work else {
                compute::<L, false>(instruction, &self.terms, registers, out);
                continue;
            };
            match &self.calls[index as usize] {
                Call::Past { read, time, anchor } if read.channels.len() == 1 => {
                    let mut value = [0.0; L];
                    surroundings.past(
                        owner,
                        read,
                        &registers[time.first],
                        &registers[anchor.first],
                        &mut value,
                    );
                    instruction.store(value, registers, out);
                }
                call => call.run(instruction, registers, out, surroundings.as_dyn(), owner),
            }
        }
    }
}

impl Instruction {
    #[inline(always)]
    fn store<const L: usize>(&self, value: Row<L>, registers: &mut [Row<L>], out: &mut [Row<L>]) {
        *match self.target {
            Place::Register(register) => &mut registers[register as usize],
            Place::Output(offset) => &mut out[offset as usize],
        } = value;
        if let Some(offset) = self.echo {
            out[offset as usize] = value;
        }
    }
}

/// Spells out each cheap operation, so that the compiler sees which it is and vectorizes it.
macro_rules! by_name {
    ($op:ident: $kind:ident [$($name:ident)*] => $work:expr) => {
        match $op {
            $($kind::$name => { let $op = $kind::$name; $work })*
            _ => $work,
        }
    };
}

#[inline(always)]
pub(super) fn compute<const L: usize, const IN_LOOP: bool>(
    instruction: &Instruction,
    terms: &[Term],
    registers: &mut [Row<L>],
    out: &mut [Row<L>],
) {
    macro_rules! store {
        ($value:expr) => {
            instruction.store($value, registers, out)
        };
    }
    // Most instructions are sums, and a test for them is foreseen better than a jump by table.
    if let Work::Sum { first, end } = instruction.work {
        return store!(sum::<L, IN_LOOP>(&terms[first as usize..end as usize], registers));
    }
    match instruction.work {
        Work::Copy(x) => store!(registers[x as usize]),
        Work::Unary(op, x) => {
            let x = &registers[x as usize];
            by_name!(op: Unary [Negate Abs Floor Sqrt] => store!(each!(|i| op.apply(x[i]))))
        }
        Work::QuickUnary(op, x) => store!(quick(op, &registers[x as usize])),
        Work::Binary(op, a, b) => {
            let (a, b) = (&registers[a as usize], &registers[b as usize]);
            by_name!(op: Binary [Multiply Divide Anchor Min Max Less Before AtMost Equal] => {
                store!(each!(|i| op.apply(a[i], b[i])))
            })
        }
        Work::Select(condition, a, b) => {
            let [condition, a, b] = [condition, a, b].map(|x| &registers[x as usize]);
            store!(each!(|i| select(condition[i], a[i], b[i])))
        }
        Work::Sum { .. } | Work::Call(_) => unreachable!("handled before"),
    }
}

/// These are long, so the evaluators share them.
#[inline(never)]
fn quick<const L: usize>(op: Unary, x: &Row<L>) -> Row<L> {
    vectorized(
        #[inline(always)]
        || match op {
            Unary::Exp => each!(|i| elementary::exp(x[i])),
            Unary::Log => each!(|i| elementary::log(x[i])),
            Unary::Tanh => each!(|i| elementary::tanh(x[i])),
            _ => {
                let shift = if op == Unary::Cos { 0.5 } else { 0.0 };
                let mut values = each!(|i| elementary::shifted_sine(x[i], shift));
                for place in places(mask!(L, |i| x[i].abs() > elementary::LARGEST_ANGLE)) {
                    values[place] = op.apply(x[place]);
                }
                values
            }
        },
    )
}

#[inline(always)]
fn sum<const L: usize, const IN_LOOP: bool>(terms: &[Term], registers: &[Row<L>]) -> Row<L> {
    let mut total = [0.0; L];
    for term in terms {
        match *term {
            Term::Scaled(a, factor) => {
                let a = &registers[a as usize];
                total = each!(|i| a[i].mul_add(factor, total[i]));
            }
            Term::Product(a, b) => {
                let (a, b) = (&registers[a as usize], &registers[b as usize]);
                total = each!(|i| a[i].mul_add(b[i], total[i]));
            }
            Term::NegatedProduct(a, b) => {
                let (a, b) = (&registers[a as usize], &registers[b as usize]);
                total = each!(|i| (-a[i]).mul_add(b[i], total[i]));
            }
            // With three kinds of term, comparisons tell them apart faster than a jump by table.
            _ if !IN_LOOP => unreachable!("only loops have other terms"),
            Term::Constant(value) => total = each!(|i| total[i] + value),
            Term::Rescale(factor) => total = each!(|i| total[i] * factor),
            Term::Root => total = each!(|i| total[i].sqrt()),
        }
    }
    total
}

impl Place {
    /// The values from this place on.
    #[inline(always)]
    pub(super) fn onward<'a>(self, registers: &'a mut [f64], out: &'a mut [f64]) -> &'a mut [f64] {
        match self {
            Self::Register(register) => &mut registers[register as usize..],
            Self::Output(offset) => &mut out[offset as usize..],
        }
    }
}

impl Stretch {
    fn range(self) -> Range<usize> {
        self.first..self.first + self.len
    }
}

impl Call {
    #[inline(never)]
    fn run<const L: usize>(
        &self,
        instruction: &Instruction,
        registers: &mut [Row<L>],
        out: &mut [Row<L>],
        surroundings: &mut dyn Surroundings,
        owner: Owner,
    ) {
        let lane = |position: usize| match owner {
            Owner::Each => position,
            Owner::Lane(lane) => lane,
        };
        let value = match self {
            Self::Copy(run) => {
                let Place::Output(offset) = instruction.target else {
                    unreachable!("only outputs are copied")
                };
                return out[offset as usize..][..run.len].copy_from_slice(&registers[run.range()]);
            }
            &Self::Lookup { source, slope, time, anchor } => each!(|i| {
                surroundings.lookup(lane(i), source, registers[time][i], registers[anchor][i])
                    [usize::from(slope)]
            }),
            Self::Integral(integral) => each!(|i| {
                integral.evaluate(|register| registers[register][i], lane(i), surroundings)
            }),
            _ => {
                debug_assert_eq!(L, 1, "arrays do not run on lanes");
                let (registers, out) = (registers.as_flattened_mut(), out.as_flattened_mut());
                return self.run_on_arrays(instruction.target, registers, out, surroundings);
            }
        };
        instruction.store(value, registers, out);
    }

    fn run_on_arrays(
        &self,
        target: Place,
        registers: &mut [f64],
        out: &mut [f64],
        surroundings: &mut dyn Surroundings,
    ) {
        match self {
            Self::Loop(each) => return each.run(registers, out, surroundings),
            Self::Fold { source, pattern, fold } => {
                let value = pattern.fold_row(0, *fold, &registers[source.range()]);
                return target.onward(registers, out)[0] = value;
            }
            Self::Foreign { function, operands, len } => {
                let mut values = SmallVec::<f64, 32>::new();
                operands.iter().for_each(|part| values.extend(&registers[part.range()]));
                return function.call(&values, &mut target.onward(registers, out)[..*len]);
            }
            _ => {}
        }
        // An array always gets fresh registers, beyond those that it is computed from.
        let (known, result) = match target {
            Place::Register(register) => registers.split_at_mut(register as usize),
            Place::Output(offset) => (registers, &mut out[offset as usize..]),
        };
        match self {
            Self::Past { read, time, anchor } => {
                let (times, anchors) = (&known[time.range()], &known[anchor.range()]);
                let result = &mut result[..read.channels.len()];
                surroundings.past(Owner::Lane(0), read, times, anchors, result);
            }
            Self::Data(values) => result[..values.len()].copy_from_slice(values),
            Self::Repeat { source, len } => result[..*len].fill(known[*source]),
            Self::Concat(parts) => {
                let mut filled = 0;
                for part in parts {
                    result[filled..][..part.len].copy_from_slice(&known[part.range()]);
                    filled += part.len;
                }
            }
            _ => unreachable!("{self:?} gives a number"),
        }
    }
}
