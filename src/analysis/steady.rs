//! Steady states, by Newton's method on the level of each conserved total.

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::field::Field;

const MOST_ITERATIONS: usize = 120;

/// The 5-point Gauss rule on [0, 1]: each point and its weight.
const GAUSS: [[f64; 2]; 5] = [
    [0.046_910_077_030_668, 0.118_463_442_528_094_5],
    [0.230_765_344_947_158_5, 0.239_314_335_249_683_2],
    [0.5, 0.284_444_444_444_444_4],
    [0.769_234_655_052_841_5, 0.239_314_335_249_683_2],
    [0.953_089_922_969_332, 0.118_463_442_528_094_5],
];

/// Where the conserved totals get their values.
#[derive(Clone, Copy)]
pub enum Levels {
    /// From the start and the history, counting what the delays hold.
    Start,
    /// From the guess, as they must after events have changed them.
    Guess,
}

pub struct Search<'a, 'f> {
    pub field: &'f mut Field<'a>,
    /// In each row, the weights of a total that no slope changes.
    pub totals: DMatrix<f64>,
}

/// The size of each moving state, which is never far below that of the largest.
pub fn scales(field: &Field, states: &DVector<f64>) -> DVector<f64> {
    let sizes =
        states.select_rows(&field.moving).abs().sup(&field.start.select_rows(&field.moving).abs());
    let floor = if sizes.max() > 0.0 { 1e-3 * sizes.max() } else { 1.0 };
    sizes.map(|size| size.max(floor))
}

/// `states` with the moving ones changed.
pub fn moved(field: &Field, states: &DVector<f64>, change: &DVector<f64>) -> DVector<f64> {
    let mut states = states.clone();
    field.moving.iter().zip(change).for_each(|(&state, change)| states[state] += change);
    states
}

impl<'a, 'f> Search<'a, 'f> {
    /// A total is conserved if its slope vanishes at states of all kinds.
    pub fn new(field: &'f mut Field<'a>) -> Self {
        let (size, start) = (field.moving.len(), field.start.clone());
        let (mut random, scale) =
            (Xoshiro256PlusPlus::seed_from_u64(0), scales(field, &start).max());
        let mut samples = Vec::new();
        for _ in 0..2 * size + 8 {
            let spread = scale * 0.1f64.powi(random.random_range(0..4));
            let change = DVector::from_fn(size, |row, _| {
                spread * 2.0 * random.random::<f64>() - start[field.moving[row]]
            });
            samples.push(field.slopes(&moved(field, &start, &change)));
        }
        samples.retain(|slopes| slopes.iter().all(|slope| slope.is_finite()));
        if samples.len() <= size {
            return Self { field, totals: DMatrix::zeros(0, size) };
        }
        // Fast and slow equations count alike, but the rounding of terms that cancel does not.
        let mut slopes = DMatrix::from_columns(&samples);
        let floor = 1e-4 * slopes.amax() + f64::MIN_POSITIVE;
        let weights = DVector::from_fn(size, |row, _| 1.0 / slopes.row(row).amax().max(floor));
        for mut sample in slopes.column_iter_mut() {
            sample.component_mul_assign(&weights);
            sample /= sample.amax().max(1e-6);
        }
        let decomposition = slopes.svd(true, false);
        let (vectors, values) =
            (decomposition.u.expect("it was asked for"), decomposition.singular_values);
        let conserved: Vec<_> = (0..size).filter(|&index| values[index] < 1e-10).collect();
        let mut totals = vectors.select_columns(&conserved);
        for mut total in totals.column_iter_mut() {
            total.component_mul_assign(&weights);
            total /= total.amax();
        }
        Self { field, totals: totals.transpose() }
    }

    /// The steady state that Newton's method reaches from `guess`.
    pub fn newton(&mut self, guess: &DVector<f64>, levels: Levels) -> Option<DVector<f64>> {
        let (size, mut states) = (self.field.moving.len(), guess.clone());
        for _ in 0..MOST_ITERATIONS {
            let scales = scales(self.field, &states);
            let mut matrix =
                self.field.jacobian(&states).resize_vertically(size + self.totals.nrows(), 0.0);
            if self.totals.nrows() > 0 {
                let held = match levels {
                    Levels::Start => self.field.response(&states, 0.0, &|past, derivative| {
                        [past, 1.0, 0.0][usize::from(derivative.min(2))]
                    }),
                    Levels::Guess => DMatrix::zeros(size, size),
                };
                matrix
                    .rows_mut(size, self.totals.nrows())
                    .copy_from(&(&self.totals * (DMatrix::identity(size, size) - held)));
            }
            matrix.column_iter_mut().zip(&scales).for_each(|(mut column, scale)| column *= *scale);
            let floor = 1e-9 * matrix.rows(0, size).amax() + f64::MIN_POSITIVE;
            let weights =
                DVector::from_fn(matrix.nrows(), |row, _| 1.0 / matrix.row(row).amax().max(floor));
            matrix.column_iter_mut().for_each(|mut column| column.component_mul_assign(&weights));
            let residual = self.residual(&states, guess, levels).component_mul(&weights);
            if residual.amax() == 0.0 && residual.sum() == 0.0 {
                return Some(states);
            } else if !(matrix.sum() + residual.sum()).is_finite() {
                return None;
            }
            let decomposition = matrix.try_svd(true, true, f64::EPSILON, 1000)?;
            let step = -decomposition.solve(&residual, 1e-13).ok()?;
            let along = |field: &Field, share: f64| {
                moved(field, &states, &(step.component_mul(&scales) * share))
            };
            if step.amax() < 1e-11 {
                return (residual.amax() < 1e-9).then(|| along(self.field, 1.0));
            }
            let mut trials = (0..12).map(|halvings| 0.5f64.powi(halvings));
            let improved = trials.find_map(|share| {
                let trial = along(self.field, share);
                (self.residual(&trial, guess, levels).component_mul(&weights).norm()
                    < residual.norm())
                .then_some(trial)
            });
            match improved {
                Some(better) => states = better,
                None => return (residual.amax() < 1e-13).then_some(states),
            }
        }
        None
    }

    /// The slopes, and then how far each total is from its level.
    fn residual(
        &mut self,
        states: &DVector<f64>,
        guess: &DVector<f64>,
        levels: Levels,
    ) -> DVector<f64> {
        let mut residual = self.field.slopes(states);
        if self.totals.nrows() > 0 {
            let gained = match levels {
                Levels::Start => states - &self.field.start - self.released(states),
                Levels::Guess => states - guess,
            };
            residual
                .extend((&self.totals * gained.select_rows(&self.field.moving)).iter().copied());
        }
        residual
    }

    /// What the history hands over, beyond what a past at `states` would. A conserved total is at
    /// `states` what it was at the start, plus this.
    fn released(&mut self, states: &DVector<f64>) -> DVector<f64> {
        let (field, states) = (&mut *self.field, states.as_slice());
        field.delays = Some(vec![0.0]);
        let (steady, start) =
            (field.slopes_at(states, field.late), field.fixed[field.program.start.0]);
        let mut delays = field.delays.take().unwrap_or_default();
        delays.sort_by(f64::total_cmp);
        delays.dedup_by(|a, b| *a - *b < 1e-9 * *a || a == b);
        let mut total = DVector::zeros(states.len());
        for pair in delays.windows(2) {
            for [point, weight] in GAUSS {
                let slopes = field.slopes_at(states, start + pair[0] + point * (pair[1] - pair[0]));
                total += (slopes - &steady) * (weight * (pair[1] - pair[0]));
            }
        }
        total
    }
}
