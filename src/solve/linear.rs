//! The Jacobian in each lane, and the linear systems that an implicit step makes of it.

use faer::linalg::solvers::Solve;
use faer::sparse::linalg::solvers::{Lu, SymbolicLu};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMat};
use nalgebra::Complex;

use super::factors::{Factors, Pair};
use super::machine::Machine;
use super::steps::{Bench, prepare};
use crate::compile::Jacobian;
use crate::tape::{Bank, Row, Rows, each, on_lanes};

/// Up to this many states, dense factors are faster whatever the sparsity, and are made afresh for
/// each step. A larger system is for one lane only.
pub const SMALL: usize = 40;

/// Sparse factors serve a step whose length is within this share of theirs.
const SLACK: f64 = 0.1;

pub struct Linearization<'a, const L: usize> {
    jacobian: &'a Jacobian,
    registers: Rows<L>,
    /// The entries by column, the diagonal among them.
    structure: SymbolicSparseColMat<usize>,
    entries: Rows<L>,
    /// Groups of columns that share no row, each found by one run of the tangent's tape.
    groups: Vec<Vec<usize>>,
    changes: Rows<L>,
    /// Each system is one of these over the length of the step, less the Jacobian.
    shifts: Vec<Complex<f64>>,
    systems: Systems<L>,
    /// Whether the entries have ceased to serve.
    pub is_stale: bool,
}

enum Systems<const L: usize> {
    Dense(Vec<Factors<L>>),
    /// Without factors where they could not be made. They are for a step of this `length`.
    Sparse {
        ordering: Option<SymbolicLu<usize>>,
        factors: Vec<Lu<usize, Complex<f64>>>,
        length: f64,
    },
}

/// The row and the column of each entry.
fn positions(structure: &SymbolicSparseColMat<usize>) -> impl Iterator<Item = [usize; 2]> {
    let of_column = |column| structure.row_idx_of_col(column).map(move |row| [row, column]);
    (0..structure.ncols()).flat_map(of_column)
}

/// The entries of a Jacobian by column, and its groups of columns.
fn structure_of(jacobian: &Jacobian) -> (SymbolicSparseColMat<usize>, Vec<Vec<usize>>) {
    let (rows, states) = (&jacobian.sparsity, jacobian.layout.states);
    let mut columns: Vec<Vec<usize>> = vec![Vec::new(); states];
    for row in 0..states {
        let own =
            rows.row(row).iter().map(|&column| column as usize).filter(|&column| column != row);
        own.chain([row]).for_each(|column| columns[column].push(row));
    }
    let (mut groups, mut group_of, mut taken_by) =
        (Vec::<Vec<usize>>::new(), vec![0; states], Vec::new());
    for (column, own_rows) in columns.iter().enumerate() {
        for &row in own_rows {
            let others = rows.row(row).iter().map(|&other| other as usize).chain([row]);
            others
                .filter(|&other| other < column)
                .for_each(|other| taken_by[group_of[other]] = column);
        }
        group_of[column] =
            taken_by.iter().position(|&taker| taker != column).unwrap_or(groups.len());
        if group_of[column] == groups.len() {
            groups.push(Vec::new());
            taken_by.push(usize::MAX);
        }
        groups[group_of[column]].push(column);
    }
    let starts = crate::tape::Pieces::new(columns.iter().map(Vec::len))
        .starts()
        .iter()
        .map(|&at| at as usize)
        .collect();
    let structure =
        SymbolicSparseColMat::new_checked(states, states, starts, None, columns.concat());
    (structure, groups)
}

impl<'a, const L: usize> Linearization<'a, L> {
    pub fn new(jacobian: &'a Jacobian, shifts: impl Iterator<Item = Complex<f64>>) -> Self {
        let ((structure, groups), states) = (structure_of(jacobian), jacobian.layout.states);
        let shifts: Vec<_> = shifts.collect();
        let systems = if states <= SMALL {
            Systems::Dense(shifts.iter().map(|_| Factors::new(states)).collect())
        } else {
            let ordering = SymbolicLu::try_new(structure.as_ref()).ok();
            Systems::Sparse { ordering, factors: Vec::new(), length: 0.0 }
        };
        Self {
            jacobian,
            registers: Rows::zeros(jacobian.tangent.end()),
            entries: Rows::zeros(structure.row_idx().len()),
            structure,
            groups,
            changes: Rows::zeros(states),
            shifts,
            systems,
            is_stale: true,
        }
    }

    pub fn prepare(&mut self, machine: &Machine, place: usize) {
        prepare(&self.jacobian.tangent, machine, &mut self.registers, place);
    }

    /// The largest sum over a row, which no eigenvalue exceeds.
    pub fn norm(&self, place: usize) -> f64 {
        let mut sums = vec![0.0; self.changes.len()];
        for (&row, entry) in self.structure.row_idx().iter().zip(self.entries.iter()) {
            sums[row] += entry[place].abs();
        }
        sums.into_iter().fold(0.0, f64::max)
    }

    /// Makes the systems for steps of these lengths, as far as those at hand do not serve.
    #[inline(always)]
    pub fn refresh(&mut self, bench: &mut Bench<L>, lengths: &Row<L>) {
        if self.is_stale || matches!(self.systems, Systems::Dense(_)) {
            self.evaluate(bench, lengths);
        }
        let Self { structure, entries, shifts, .. } = self;
        match &mut self.systems {
            Systems::Dense(all) => {
                for (factors, shift) in all.iter_mut().zip(shifts) {
                    let shift =
                        [each!(|i| shift.re / lengths[i]), each!(|i| shift.im / lengths[i])];
                    factors.factor(&shift, positions(structure).zip(entries.iter()));
                }
            }
            Systems::Sparse { ordering, factors, length } => {
                if self.is_stale || (lengths[0] / *length - 1.0).abs() > SLACK {
                    let factor = |shift: &Complex<f64>| {
                        let (ordering, shift) = (ordering.as_ref()?, shift / lengths[0]);
                        sparse_factors(ordering, structure, entries.as_flattened(), shift)
                    };
                    (*factors, *length) = (shifts.iter().map_while(factor).collect(), lengths[0]);
                }
            }
        }
    }

    /// Evaluates the Jacobian at the start of the steps.
    #[inline(always)]
    fn evaluate(&mut self, bench: &mut Bench<L>, lengths: &Row<L>) {
        let Jacobian { layout, tangent, .. } = self.jacobian;
        let direction = layout.bank(Bank::Given).start;
        bench.visit_start();
        bench.clocks.jacobians = each!(|i| bench.clocks.jacobians[i] + 1.0);
        self.registers[..direction].copy_from_slice(&bench.registers[..direction]);
        self.registers[direction + layout.states] = *lengths;
        for group in &self.groups {
            group.iter().for_each(|&column| self.registers[direction + column] = [1.0; L]);
            tangent.run(&mut self.registers, &mut self.changes, &mut bench.lanes);
            for &column in group {
                self.registers[direction + column] = [0.0; L];
                for entry in self.structure.col_range(column) {
                    let change = &self.changes[self.structure.row_idx()[entry]];
                    // Newton's method needs only a rough matrix, and `sqrt` has no slope at 0.
                    self.entries[entry] =
                        each!(|i| if change[i].is_finite() { change[i] } else { 0.0 });
                }
            }
        }
        bench.lanes.forget_guesses();
    }

    /// Solves one of the systems in place. A singular one leaves values that are not finite.
    #[inline(never)]
    pub fn solve(&self, system: usize, values: &mut [Pair<L>]) {
        match &self.systems {
            Systems::Dense(all) => on_lanes::<L, _>(
                #[inline(always)]
                || all[system].solve(values),
            ),
            Systems::Sparse { factors, .. } => {
                let pairs = values.as_flattened_mut().as_flattened_mut().as_chunks_mut().0;
                sparse_solve(factors.get(system), pairs);
            }
        }
    }
}

fn sparse_factors(
    ordering: &SymbolicLu<usize>,
    structure: &SymbolicSparseColMat<usize>,
    entries: &[f64],
    shift: Complex<f64>,
) -> Option<Lu<usize, Complex<f64>>> {
    let shifted = |([row, column], entry): ([usize; 2], &f64)| match row == column {
        true => shift - entry,
        false => (-entry).into(),
    };
    let values: Vec<_> = positions(structure).zip(entries).map(shifted).collect();
    Lu::try_new_with_symbolic(ordering.clone(), SparseColMatRef::new(structure.as_ref(), &values))
        .ok()
}

fn sparse_solve(factors: Option<&Lu<usize, Complex<f64>>>, pairs: &mut [[f64; 2]]) {
    let Some(factors) = factors else { return pairs.fill([f64::NAN; 2]) };
    let mut numbers: Vec<_> = pairs.iter().map(|&[re, im]| Complex::new(re, im)).collect();
    factors.solve_in_place(faer::MatMut::from_column_major_slice_mut(&mut numbers, pairs.len(), 1));
    pairs.iter_mut().zip(numbers).for_each(|(pair, z)| *pair = [z.re, z.im]);
}
