//! The Jacobian of one solve, and the linear systems that an implicit step makes of it.

use faer::linalg::solvers::Solve;
use faer::sparse::linalg::solvers::{Lu, SymbolicLu};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMat};
use nalgebra::{Complex, DMatrix, DVectorViewMut, Dyn, LU};

use super::machine::Machine;
use crate::compile::Jacobian;
use crate::tape::{Bank, Row};

/// Up to this many states, dense factors are faster whatever the sparsity.
const SMALL: usize = 40;

pub struct Linearization<'a> {
    jacobian: &'a Jacobian,
    registers: Vec<Row<1>>,
    /// The entries by column, the diagonal among them.
    structure: SymbolicSparseColMat<usize>,
    entries: Vec<f64>,
    /// Groups of columns that share no row, each found by one run of the tangent's tape.
    groups: Vec<Vec<usize>>,
    ordering: Option<SymbolicLu<usize>>,
    /// The largest sum over a row, which no eigenvalue exceeds.
    pub norm: f64,
}

/// The factors of `shift - J`.
pub enum Factors {
    Dense(LU<Complex<f64>, Dyn, Dyn>),
    Sparse(Box<Lu<usize, Complex<f64>>>),
}

impl<'a> Linearization<'a> {
    pub fn new(machine: &Machine, jacobian: &'a Jacobian) -> Self {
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
        let is_sparse = states > SMALL
            && (states > 10 * SMALL || 4 * structure.row_idx().len() < states * states);
        let ordering = is_sparse.then(|| SymbolicLu::try_new(structure.as_ref()).ok()).flatten();

        let mut registers = vec![[0.0]; jacobian.tangent.end()];
        let varied = jacobian.layout.bank(Bank::Varied);
        registers[varied.clone()].copy_from_slice(&machine.registers[varied]);
        jacobian.tangent.prepare(&mut registers);
        Self {
            jacobian,
            registers,
            entries: vec![0.0; structure.row_idx().len()],
            structure,
            groups,
            ordering,
            norm: 0.0,
        }
    }

    /// Evaluates the Jacobian at the machine's time and states, for a step of `length`.
    pub fn update(&mut self, machine: &mut Machine, length: f64) {
        let Jacobian { layout, tangent, .. } = self.jacobian;
        let direction = layout.bank(Bank::Given).start;
        self.registers[..direction].copy_from_slice(&machine.registers[..direction]);
        self.registers[direction + layout.states] = [length];
        let (mut change, mut row_sums) = (vec![[0.0]; layout.states], vec![0.0; layout.states]);
        for group in &self.groups {
            group.iter().for_each(|&column| self.registers[direction + column] = [1.0]);
            tangent.run(&mut self.registers, &mut change, &mut machine.past);
            for &column in group {
                self.registers[direction + column] = [0.0];
                for entry in self.structure.col_range(column) {
                    let row = self.structure.row_idx()[entry];
                    // Newton's method needs only a rough matrix, and `sqrt` has no slope at 0.
                    self.entries[entry] =
                        if change[row][0].is_finite() { change[row][0] } else { 0.0 };
                    row_sums[row] += self.entries[entry].abs();
                }
            }
        }
        self.norm = row_sums.into_iter().fold(0.0, f64::max);
    }

    pub fn factor(&self, shift: Complex<f64>) -> Option<Factors> {
        let states = self.structure.nrows();
        let entries = (0..states).flat_map(|column| {
            self.structure.col_range(column).map(move |entry| {
                let row = self.structure.row_idx()[entry];
                (
                    row,
                    column,
                    if row == column { shift } else { Complex::default() } - self.entries[entry],
                )
            })
        });
        let Some(ordering) = &self.ordering else {
            let mut matrix = DMatrix::zeros(states, states);
            entries.for_each(|(row, column, value)| matrix[(row, column)] = value);
            return Some(Factors::Dense(matrix.lu()));
        };
        let values: Vec<_> = entries.map(|(_, _, value)| value).collect();
        let matrix = SparseColMatRef::new(self.structure.as_ref(), &values);
        Lu::try_new_with_symbolic(ordering.clone(), matrix)
            .ok()
            .map(|factors| Factors::Sparse(factors.into()))
    }
}

impl Factors {
    /// Solves in place. A singular matrix leaves values that are not finite.
    pub fn solve(&self, values: &mut [Complex<f64>]) {
        let len = values.len();
        match self {
            Self::Sparse(factors) => {
                factors.solve_in_place(faer::MatMut::from_column_major_slice_mut(values, len, 1))
            }
            Self::Dense(factors) => {
                if !factors.solve_mut(&mut DVectorViewMut::from_slice(values, len)) {
                    values.fill(f64::NAN.into());
                }
            }
        }
    }
}
