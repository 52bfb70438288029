//! Brings the outputs of a tape up to date after a few of its registers have changed.

use super::code::{Instruction, Place, Tape, Term, Work};
use super::lanes::{Row, each, vectorized};
use super::pattern::{Pattern, Pieces};
use super::run::compute;

/// A tape of plain arithmetic that keeps every intermediate value.
#[derive(Debug)]
pub struct Incremental {
    pub tape: Tape,
    /// For each register, the instructions that read it.
    readers: Pattern,
}

/// The instructions that a change reaches, in order, and the outputs that they write.
#[derive(Clone, Default)]
pub struct Update {
    instructions: Vec<u32>,
    pub outputs: Vec<u32>,
}

/// The same work in an order that adds up the first outputs without storing them.
pub struct Summing {
    /// For each of those outputs, its only term, unless it is stored after all.
    addends: Vec<Option<Term>>,
    rest: Vec<Instruction>,
}

impl Incremental {
    pub(super) fn of(tape: Tape) -> Self {
        let mut reads = Vec::new();
        for (instruction, index) in tape.body.instructions.iter().zip(0..) {
            tape.body.each_input(instruction, |register| reads.push((register, index)));
        }
        reads.sort_unstable();
        let mut counts = vec![0; tape.end];
        reads.iter().for_each(|&(register, _)| counts[register as usize] += 1);
        let starts = Some(Pieces::new(counts).starts().clone());
        Self {
            tape,
            readers: Pattern { indices: reads.iter().map(|&(_, index)| index).collect(), starts },
        }
    }

    /// For adding up the first `count` outputs, of which the ascending `kept` are wanted too.
    pub fn summing(&self, count: usize, kept: &[u32]) -> Summing {
        let mut summing = Summing { addends: vec![None; count], rest: Vec::new() };
        for &instruction in &self.tape.body.instructions {
            match (instruction.work, instruction.target, instruction.echo) {
                (Work::Sum { first, end }, Place::Output(output), None)
                    if (output as usize) < count
                        && kept.binary_search(&output).is_err()
                        && let [term @ (Term::Scaled(..) | Term::Product(..))] =
                            self.tape.body.terms[first as usize..end as usize] =>
                {
                    summing.addends[output as usize] = Some(term);
                }
                _ => summing.rest.push(instruction),
            }
        }
        summing
    }

    /// Runs the whole tape, and fills `sums` with the running sums of its first outputs.
    #[inline(always)]
    pub fn run_summing<const L: usize>(
        &self,
        summing: &Summing,
        registers: &mut [Row<L>],
        out: &mut [Row<L>],
        sums: &mut [Row<L>],
    ) {
        let terms = &self.tape.body.terms;
        for instruction in &summing.rest {
            compute::<L, false>(instruction, terms, registers, out);
        }
        let mut total = [0.0; L];
        for ((addend, stored), slot) in summing.addends.iter().zip(&*out).zip(sums) {
            // Each is rounded before it is added, as it is where it is stored.
            total = match *addend {
                Some(Term::Scaled(a, factor)) => {
                    let a = &registers[a as usize];
                    each!(|i| total[i] + a[i] * factor)
                }
                Some(Term::Product(a, b)) => {
                    let (a, b) = (&registers[a as usize], &registers[b as usize]);
                    each!(|i| total[i] + a[i] * b[i])
                }
                _ => each!(|i| total[i] + stored[i]),
            };
            *slot = total;
        }
    }

    /// What must be done again after these registers change.
    pub fn update_for(&self, changed: impl Iterator<Item = usize>) -> Update {
        let mut pending: std::collections::BTreeSet<u32> =
            changed.flat_map(|register| self.readers.row(register)).copied().collect();
        let mut update = Update::default();
        while let Some(index) = pending.pop_first() {
            let Instruction { target, echo, .. } = self.tape.body.instructions[index as usize];
            match target {
                Place::Register(register) => pending.extend(self.readers.row(register as usize)),
                Place::Output(offset) => update.outputs.push(offset),
            }
            update.outputs.extend(echo);
            update.instructions.push(index);
        }
        update
    }

    /// Leaves the same bits as a whole run of the tape would.
    #[inline]
    pub fn apply(&self, update: &Update, registers: &mut [Row<1>], out: &mut [Row<1>]) {
        let body = &self.tape.body;
        vectorized(
            #[inline(always)]
            || {
                for &index in &update.instructions {
                    compute::<1, false>(
                        &body.instructions[index as usize],
                        &body.terms,
                        registers,
                        out,
                    );
                }
            },
        );
    }
}

impl Update {
    pub fn size(&self) -> usize {
        self.instructions.len()
    }
}
