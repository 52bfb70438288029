//! Works out the Taylor series of the states, one order after another, on all lanes at once.

use super::code::Tape;
use super::lanes::{Row, each};
use super::op::select;

/// The highest order that can be worked out.
const HIGHEST_ORDER: usize = 31;

/// A division for each order would hold up all that follows it.
const RECIPROCALS: [f64; HIGHEST_ORDER + 1] = {
    let (mut all, mut order) = ([0.0; _], 1);
    while order < all.len() {
        (all[order], order) = (1.0 / order as f64, order + 1);
    }
    all
};

/// The recurrences of some ordinary equations.
///
/// They work on rows of terms: the values that stand still, then the constant term of every
/// series, then the linear term of every series, and so on. The states' series come first.
#[derive(Debug)]
pub struct Series {
    /// Gives the rows up to the last constant term.
    pub start: Tape,
    /// The series whose exponentials are taken, in `exp`, `tanh` or a power.
    pub exponents: Vec<usize>,
    pub(super) still: usize,
    pub(super) width: usize,
    /// The rules for all but the states, in an order that works.
    pub(super) rules: Vec<(usize, Rule)>,
    pub(super) slopes: Vec<Vec<Addend>>,
}

/// How a series gets its next term.
#[derive(Debug)]
pub(super) enum Rule {
    Time,
    Sum(Vec<Addend>),
    /// Of a condition that stands still, and two series.
    Select(usize, usize, usize),
    /// A quotient or a square root: the term is what makes the `residual` vanish. `inverse` stands
    /// still, and is one over the term's factor there.
    Root {
        residual: Vec<Addend>,
        inverse: usize,
    },
    /// A function of `inner`. Only earlier terms of its slope are needed.
    Chain {
        inner: usize,
        outer_slope: usize,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Addend {
    Scaled(usize, f64),
    /// A series times a value that stands still.
    Weighted(usize, usize),
    Product(usize, usize),
    NegatedProduct(usize, usize),
}

impl Series {
    /// The row of one term of a series.
    #[inline(always)]
    pub fn row(&self, series: usize, order: usize) -> usize {
        self.still + order * self.width + series
    }

    /// Fills in the terms up to `highest`, in powers of time over `scale`, from the constant ones
    /// and the states' `slopes`.
    #[inline(always)]
    pub fn expand<const L: usize>(
        &self,
        terms: &mut [Row<L>],
        slopes: &[Row<L>],
        scale: &Row<L>,
        highest: usize,
    ) {
        for (state, slope) in slopes.iter().enumerate() {
            terms[self.row(state, 1)] = each!(|i| scale[i] * slope[i]);
        }
        for order in 1..highest {
            for (series, rule) in &self.rules {
                let own = self.row(*series, order);
                terms[own] = match *rule {
                    Rule::Time if order == 1 => *scale,
                    Rule::Time => [0.0; L],
                    Rule::Sum(ref addends) => self.sum(addends, terms, order),
                    Rule::Select(condition, a, b) => {
                        let (a, b) = (&terms[self.row(a, order)], &terms[self.row(b, order)]);
                        let condition = &terms[condition];
                        each!(|i| select(condition[i], a[i], b[i]))
                    }
                    Rule::Root { ref residual, inverse } => {
                        terms[own] = [0.0; L];
                        let (residual, inverse) =
                            (self.sum(residual, terms, order), &terms[inverse]);
                        each!(|i| residual[i] * inverse[i])
                    }
                    Rule::Chain { inner, outer_slope } => {
                        self.chain(inner, outer_slope, terms, order)
                    }
                };
            }
            let share = RECIPROCALS[order + 1];
            let factor: Row<L> = each!(|i| scale[i] * share);
            for (state, addends) in self.slopes.iter().enumerate() {
                let slope = self.sum(addends, terms, order);
                terms[self.row(state, order + 1)] = each!(|i| factor[i] * slope[i]);
            }
        }
    }

    #[inline(always)]
    fn sum<const L: usize>(&self, addends: &[Addend], terms: &[Row<L>], order: usize) -> Row<L> {
        let mut total = [0.0; L];
        for addend in addends {
            match *addend {
                Addend::Scaled(series, factor) => {
                    let term = &terms[self.row(series, order)];
                    total = each!(|i| term[i].mul_add(factor, total[i]));
                }
                Addend::Weighted(series, weight) => {
                    let (term, weight) = (&terms[self.row(series, order)], &terms[weight]);
                    total = each!(|i| term[i].mul_add(weight[i], total[i]));
                }
                Addend::Product(a, b) => total = self.convolve(total, 1.0, [a, b], terms, order),
                Addend::NegatedProduct(a, b) => {
                    total = self.convolve(total, -1.0, [a, b], terms, order)
                }
            }
        }
        total
    }

    /// `total` plus a term of the product of two series. The `sign` is a constant, and costs nothing.
    #[inline(always)]
    fn convolve<const L: usize>(
        &self,
        mut total: Row<L>,
        sign: f64,
        [a, b]: [usize; 2],
        terms: &[Row<L>],
        order: usize,
    ) -> Row<L> {
        let pair = |early: usize| (&terms[self.row(a, early)], &terms[self.row(b, order - early)]);
        for (a, b) in (1..order).map(pair) {
            total = each!(|i| (sign * a[i]).mul_add(b[i], total[i]));
        }
        // The newest terms come last, so that the others need not wait for them.
        for (a, b) in [pair(0), pair(order)] {
            total = each!(|i| (sign * a[i]).mul_add(b[i], total[i]));
        }
        total
    }

    /// The slope of the whole is the outer slope times that of `inner`.
    #[inline(always)]
    fn chain<const L: usize>(
        &self,
        inner: usize,
        outer_slope: usize,
        terms: &[Row<L>],
        order: usize,
    ) -> Row<L> {
        let (mut total, share) = ([0.0; L], RECIPROCALS[order]);
        for power in 1..order + 1 {
            let (a, b) =
                (&terms[self.row(inner, power)], &terms[self.row(outer_slope, order - power)]);
            let weight = power as f64 * share;
            total = each!(|i| (weight * a[i]).mul_add(b[i], total[i]));
        }
        total
    }
}
