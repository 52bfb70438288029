//! Joins an instruction to the one before it, so that a value stays in the processor's registers.

use rustc_hash::FxHashMap;

use super::code::{Code, Place, Term, Work};
use super::op::Unary;

impl Code {
    /// Joins where that changes no rounding. The code must be plain arithmetic that writes each
    /// register once. Those in `kept` are read after it.
    pub(super) fn chain(&mut self, kept: &[u32]) {
        let mut uses: FxHashMap<u32, usize> = kept.iter().map(|&register| (register, 1)).collect();
        for instruction in &self.instructions {
            self.each_input(instruction, |register| *uses.entry(register).or_default() += 1);
        }
        let mut chained = Self::default();
        for mut instruction in self.instructions.iter().copied() {
            let own = match instruction.work {
                Work::Sum { first, end } => &self.terms[first as usize..end as usize],
                _ => &[],
            };
            let open =
                chained.instructions.last().and_then(|last| match (last.work, last.target) {
                    (Work::Sum { first, .. }, Place::Register(total))
                        if uses.get(&total) == Some(&1) =>
                    {
                        Some((first, sequel(instruction.work, own, total)?))
                    }
                    _ => None,
                });
            let (first, terms) = open
                .inspect(|_| _ = chained.instructions.pop())
                .unwrap_or((chained.terms.len() as u32, own.to_vec()));
            chained.terms.extend(terms);
            if chained.terms.len() as u32 > first {
                instruction.work = Work::Sum { first, end: chained.terms.len() as u32 };
            }
            chained.instructions.push(instruction);
        }
        *self = chained;
    }
}

/// The terms that do `work` on the running total, in the place of the register `total`.
fn sequel(work: Work, terms: &[Term], total: u32) -> Option<Vec<Term>> {
    let (factor, rest) = match (work, terms) {
        (Work::Unary(Unary::Sqrt, x), _) if x == total => return Some(vec![Term::Root]),
        (_, &[Term::Scaled(a, factor), ref rest @ ..]) if a == total => (factor, rest.to_vec()),
        // Two terms that are exact give the same sum in either order.
        (_, &[first, Term::Scaled(b, factor @ (1.0 | -1.0)), ref rest @ ..])
            if b == total && matches!(first, Term::Scaled(_, 1.0 | -1.0) | Term::Constant(_)) =>
        {
            (factor, [&[first], rest].concat())
        }
        _ => return None,
    };
    Some((factor != 1.0).then_some(Term::Rescale(factor)).into_iter().chain(rest).collect())
}
