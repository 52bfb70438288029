//! Brings the outputs of a tape up to date after a few of its registers have changed.

use super::code::{Instruction, Place, Tape};
use super::lanes::{Row, vectorized};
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
