//! The factors of a small complex matrix in each lane, by Gaussian elimination.

use crate::tape::{Row, each, mask, places};

/// A complex number in each lane: the real parts, then the imaginary ones.
pub type Pair<const L: usize> = [Row<L>; 2];

/// Rows change places only for a pivot that is this much better, since each lane does that alone.
const BETTER: f64 = 8.0;

pub struct Factors<const L: usize> {
    size: usize,
    /// Row by row. Once factored, the diagonal holds the pivots' inverses.
    entries: Vec<Pair<L>>,
    /// The lane and the two rows of each exchange, in order.
    exchanges: Vec<[usize; 3]>,
}

#[inline(always)]
fn product<const L: usize>([a, b]: &Pair<L>, [c, d]: &Pair<L>) -> Pair<L> {
    [each!(|i| a[i].mul_add(c[i], -b[i] * d[i])), each!(|i| a[i].mul_add(d[i], b[i] * c[i]))]
}

#[inline(always)]
fn subtract_product<const L: usize>([re, im]: &mut Pair<L>, [a, b]: &Pair<L>, [c, d]: &Pair<L>) {
    *re = each!(|i| (-a[i]).mul_add(c[i], b[i].mul_add(d[i], re[i])));
    *im = each!(|i| (-a[i]).mul_add(d[i], (-b[i]).mul_add(c[i], im[i])));
}

#[inline(always)]
fn size_of<const L: usize>([re, im]: &Pair<L>) -> Row<L> {
    each!(|i| re[i].abs() + im[i].abs())
}

fn exchange<const L: usize>(values: &mut [Pair<L>], lane: usize, [a, b]: [usize; 2]) {
    let numbers = values.as_flattened_mut().as_flattened_mut();
    (0..2).for_each(|part| numbers.swap((2 * a + part) * L + lane, (2 * b + part) * L + lane));
}

impl<const L: usize> Factors<L> {
    pub fn new(size: usize) -> Self {
        Self { size, entries: vec![[[0.0; L]; 2]; size * size], exchanges: Vec::new() }
    }

    /// Factors `shift` less the matrix that has these entries by row and column. A singular
    /// matrix leaves values that are not finite.
    #[inline(always)]
    pub fn factor<'a>(
        &mut self,
        shift: &Pair<L>,
        matrix: impl Iterator<Item = ([usize; 2], &'a Row<L>)>,
    ) {
        let size = self.size;
        self.exchanges.clear();
        self.entries.as_flattened_mut().as_flattened_mut().fill(0.0);
        self.entries.iter_mut().step_by(size + 1).for_each(|entry| *entry = *shift);
        for ([row, column], value) in matrix {
            let real = &mut self.entries[row * size + column][0];
            *real = each!(|i| real[i] - value[i]);
        }
        for column in 0..size {
            self.choose_pivot(column);
            let (above, below) = self.entries.split_at_mut((column + 1) * size);
            let (pivot, pivot_row) =
                above[column * (size + 1)..].split_first_mut().expect("the row has a diagonal");
            let [re, im] = &*pivot;
            let scale: Row<L> = each!(|i| 1.0 / re[i].mul_add(re[i], im[i] * im[i]));
            *pivot = [each!(|i| re[i] * scale[i]), each!(|i| -im[i] * scale[i])];
            for row in below.chunks_exact_mut(size) {
                let (factor, rest) = row[column..].split_first_mut().expect("it has the column");
                let sizes = size_of(factor);
                if mask!(L, |i| sizes[i] > 0.0) != 0 {
                    *factor = product(factor, pivot);
                    for (entry, above) in rest.iter_mut().zip(&*pivot_row) {
                        subtract_product(entry, factor, above);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn choose_pivot(&mut self, column: usize) {
        let size = self.size;
        for row in column + 1..size {
            let (own, other) =
                (&self.entries[column * (size + 1)], &self.entries[row * size + column]);
            let (own, other) = (size_of(own), size_of(other));
            for lane in places(mask!(L, |i| other[i] > BETTER * own[i])) {
                self.exchanges.push([lane, column, row]);
                for at in 0..size {
                    exchange(&mut self.entries, lane, [column * size + at, row * size + at]);
                }
            }
        }
    }

    /// Solves in place.
    #[inline(always)]
    pub fn solve(&self, values: &mut [Pair<L>]) {
        self.exchanges.iter().for_each(|&[lane, a, b]| exchange(values, lane, [a, b]));
        let rows = || self.entries.chunks_exact(self.size).enumerate();
        for (index, row) in rows() {
            let (known, rest) = values.split_at_mut(index);
            for (entry, value) in row.iter().zip(&*known) {
                subtract_product(&mut rest[0], entry, value);
            }
        }
        for (index, row) in rows().rev() {
            let (rest, known) = values.split_at_mut(index + 1);
            for (entry, value) in row[index + 1..].iter().zip(&*known) {
                subtract_product(&mut rest[index], entry, value);
            }
            rest[index] = product(&rest[index], &row[index]);
        }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{Complex, DMatrix, DVector};
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn each_lane_solves_its_own_system_whatever_its_pivots() {
        let (size, mut random) = (6, rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1));
        let mut draw = || -> Row<4> {
            each!(|_lane| (random.random::<f64>() - 0.5) * 10f64.powi(random.random_range(-6..3)))
        };
        let (shift, right) = ([draw(), draw()], (0..size).map(|_| [draw(), draw()]));
        let right: Vec<Pair<4>> = right.collect();
        let matrix: Vec<_> = (0..size * size).map(|_| draw()).collect();
        let (mut factors, mut solved) = (Factors::new(size), right.clone());
        factors.factor(&shift, (0..).map(|at| [at / size, at % size]).zip(&matrix));
        factors.solve(&mut solved);
        assert!(!factors.exchanges.is_empty());
        for lane in 0..4 {
            let number = |[re, im]: &Pair<4>| Complex::new(re[lane], im[lane]);
            let vector = |pairs: &[Pair<4>]| DVector::from_iterator(size, pairs.iter().map(number));
            let own = DMatrix::from_fn(size, size, |row, column| {
                number(&shift) * f64::from(row == column) - matrix[row * size + column][lane]
            });
            let residual = &own * vector(&solved) - vector(&right);
            assert!(residual.norm() < 1e-13 * own.norm() * vector(&solved).norm());
        }
    }
}
