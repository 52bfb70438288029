//! Polynomials on [0, 1] that pass through samples, in Bernstein form.
//!
//! The form has the end values as its end coefficients, and lies within the range of them all.

use std::sync::LazyLock;

use nalgebra::DMatrix;
use smallvec::SmallVec;

use super::clock::{larger, smaller};
use crate::tape::each;

pub const MOST_POINTS: usize = 9;

const LEAN: f64 = 0.0731;

/// How closely a turning point is found.
const TURN_WIDTH: f64 = 1e-12;

/// Pascal's triangle.
const BINOMIALS: [[f64; MOST_POINTS]; MOST_POINTS] = {
    let (mut rows, mut at) = ([[0.0; MOST_POINTS]; MOST_POINTS], 0);
    while at < MOST_POINTS * MOST_POINTS {
        let (n, k) = (at / MOST_POINTS, at % MOST_POINTS);
        rows[n][k] =
            if k == 0 { 1.0 } else { rows[n][k - 1] * (n as f64 + 1.0 - k as f64) / k as f64 };
        at += 1;
    }
    rows
};

pub type Fractions = SmallVec<f64, MOST_POINTS>;

/// Nearly the Chebyshev-Lobatto points of one degree, with the matrix that fits a polynomial to
/// them. They lean to one side: at symmetric points, a wave between two of its zeros would show no
/// error, however many periods lay between.
pub struct Points {
    pub fractions: Vec<f64>,
    /// The weights of the samples in each coefficient, in the highest Chebyshev term, and in the mean.
    pub fit: Vec<[f64; MOST_POINTS]>,
    pub highest: [f64; MOST_POINTS],
    pub mean: [f64; MOST_POINTS],
}

impl Points {
    /// Points for a degree one above that of a dense output. A linear function of the states then
    /// has no highest term, and for any other that term tells the error. A Taylor series is
    /// beyond the highest degree here, and is followed in parts like any other curve.
    pub fn beyond(degree: usize) -> &'static Self {
        static ALL: LazyLock<[Points; 4]> = LazyLock::new(|| [5, 6, 7, 8].map(Points::new));
        &ALL[degree.min(7) - 4]
    }

    fn new(degree: usize) -> Self {
        let angle = std::f64::consts::FRAC_PI_2 / degree as f64;
        let fractions: Vec<_> = (0..=degree)
            .map(|point| (angle * point as f64).sin().powi(2))
            .map(|x| x + LEAN * x * (1.0 - x))
            .collect();
        let basis = DMatrix::from_fn(degree + 1, degree + 1, |point, term| {
            let mut coefficients = [0.0; MOST_POINTS];
            coefficients[term] = 1.0;
            Polynomial { coefficients, degree }.value(fractions[point])
        });
        let inverse = basis.try_inverse().expect("distinct points determine a polynomial");
        let row = |term| {
            std::array::from_fn(|point| if point <= degree { inverse[(term, point)] } else { 0.0 })
        };
        let highest = std::array::from_fn(|point| {
            let others = (0..=degree).filter(|&other| other != point);
            fractions.get(point).map_or(0.0, |own| {
                2.0 / others.map(|other| 4.0 * (own - fractions[other])).product::<f64>()
            })
        });
        let fit: Vec<[f64; MOST_POINTS]> = (0..=degree).map(row).collect();
        let mean = std::array::from_fn(|point| {
            fit.iter().map(|row| row[point]).sum::<f64>() / fit.len() as f64
        });
        Self { fractions, fit, highest, mean }
    }

    /// The time of a point in a stretch. The ends are exact.
    #[inline]
    pub fn time(&self, point: usize, from: f64, to: f64) -> f64 {
        if point + 1 == self.fractions.len() {
            to
        } else {
            from + self.fractions[point] * (to - from)
        }
    }

    pub fn fit(&self, samples: &[f64]) -> Polynomial {
        let (mut coefficients, degree) = ([0.0; MOST_POINTS], samples.len() - 1);
        let rises: [f64; MOST_POINTS] = each!(|i| samples.get(i).map_or(0.0, |it| it - samples[0]));
        for (coefficient, row) in coefficients.iter_mut().zip(&self.fit) {
            *coefficient = samples[0] + row.iter().zip(rises).map(|(a, b)| a * b).sum::<f64>();
        }
        (coefficients[0], coefficients[degree]) = (samples[0], samples[degree]);
        Polynomial { coefficients, degree }
    }
}

/// What the samples of one value show at a glance.
#[derive(Clone, Copy)]
pub struct Glance {
    pub lowest: f64,
    pub highest: f64,
    /// The size of the highest Chebyshev term. It is not finite if any sample is not.
    pub error: f64,
}

impl Glance {
    #[inline]
    pub fn of(samples: &[f64], points: &Points) -> Self {
        let first = samples[0];
        let (mut lowest, mut highest, mut term) = (first, first, 0.0);
        for (&sample, weight) in samples.iter().zip(&points.highest) {
            lowest = if sample < lowest { sample } else { lowest };
            highest = if sample > highest { sample } else { highest };
            term += weight * (sample - first);
        }
        Self { lowest, highest, error: term.abs() }
    }

    #[inline(always)]
    pub fn range(&self) -> f64 {
        self.highest - self.lowest
    }

    #[inline(always)]
    pub fn size(&self) -> f64 {
        if self.highest > -self.lowest { self.highest } else { -self.lowest }
    }

    /// How far the polynomial can stray beyond its samples, by the points' Lebesgue constant.
    #[inline(always)]
    pub fn overshoot(&self) -> f64 {
        0.9 * self.range()
    }
}

#[derive(Clone, Copy)]
pub struct Polynomial {
    coefficients: [f64; MOST_POINTS],
    degree: usize,
}

impl Polynomial {
    pub fn line(from: f64, to: f64) -> Self {
        let mut coefficients = [0.0; MOST_POINTS];
        (coefficients[0], coefficients[1]) = (from, to);
        Self { coefficients, degree: 1 }
    }

    fn terms(&self) -> &[f64] {
        &self.coefficients[..=self.degree]
    }

    pub fn first(&self) -> f64 {
        self.coefficients[0]
    }

    pub fn last(&self) -> f64 {
        self.coefficients[self.degree]
    }

    /// Bounds on its values.
    pub fn hull(&self) -> [f64; 2] {
        let widen = |[low, high]: [f64; 2], &term| [smaller(term, low), larger(term, high)];
        self.terms().iter().fold([self.first(); 2], widen)
    }

    pub fn mean(&self) -> f64 {
        let rise: f64 = self.terms().iter().map(|term| term - self.first()).sum();
        self.first() + rise / (self.degree + 1) as f64
    }

    /// From 0 to `theta`.
    pub fn integral(&self, theta: f64) -> f64 {
        match theta {
            0.0 => 0.0,
            1.0 => self.mean(),
            _ => theta * self.split(theta).0.mean(),
        }
    }

    /// By Horner's rule in 1 - θ, on the rise from the start, which keeps a constant exact.
    #[inline]
    pub fn value(&self, theta: f64) -> f64 {
        let (mut rise, mut power) = (0.0, 1.0);
        for (term, binomial) in self.terms().iter().zip(&BINOMIALS[self.degree]).skip(1) {
            power *= theta;
            rise = rise * (1.0 - theta) + binomial * (term - self.first()) * power;
        }
        if theta == 1.0 { self.last() } else { self.first() + rise }
    }

    /// The parts before and after `theta`, each stretched to [0, 1], by de Casteljau's rule.
    #[inline]
    fn split(&self, theta: f64) -> (Self, Self) {
        let (mut before, mut after) = (*self, *self);
        for (level, own) in before.coefficients[1..=self.degree].iter_mut().enumerate() {
            for term in 0..self.degree - level {
                after.coefficients[term] +=
                    theta * (after.coefficients[term + 1] - after.coefficients[term]);
            }
            *own = after.coefficients[0];
        }
        (before, after)
    }

    /// Where it turns, in order, and then 1. It is monotone up to each from the one before.
    pub fn turns(&self) -> Fractions {
        let mut slope = Self { degree: self.degree - 1, ..*self };
        for term in 0..self.degree {
            slope.coefficients[term] = self.coefficients[term + 1] - self.coefficients[term];
        }
        let mut turns = Fractions::new();
        slope.sign_changes(0.0, 1.0, &mut turns);
        turns.push(1.0);
        turns
    }

    fn sign_changes(&self, from: f64, to: f64, found: &mut Fractions) {
        let signs = || self.terms().iter().filter(|&&term| term != 0.0).map(|&term| term > 0.0);
        let changes = signs().zip(signs().skip(1)).filter(|(a, b)| a != b).count();
        if changes == 1 && self.first() * self.last() < 0.0 {
            found.push(from + (to - from) * self.nears(0.0, [0.0, 1.0], TURN_WIDTH));
        } else if changes > 0 && to - from > 1e-6 {
            // Not the middle, where a symmetric polynomial has a root that neither part would see.
            const SHARE: f64 = 0.4937;
            let ((before, after), middle) = (self.split(SHARE), from + SHARE * (to - from));
            before.sign_changes(from, middle, found);
            after.sign_changes(middle, to, found);
        }
    }

    /// Where it has the value `level`, between two fractions that lie on either side of that.
    pub fn reaches(&self, level: f64, from: f64, to: f64) -> f64 {
        self.nears(level, [from, to], 1e-16)
    }

    /// The same, to within `width`.
    pub fn nears(&self, level: f64, [from, to]: [f64; 2], width: f64) -> f64 {
        let (before, after) = (self.value(from) - level, self.value(to) - level);
        if before * after > 0.0 || before == 0.0 {
            return from;
        }
        let sign = before.signum();
        first_negative(
            |theta| sign * (self.value(theta) - level),
            [from, to],
            [before.abs(), -after.abs()],
            width,
        )
    }
}

/// Narrows `[from, to]`, at whose ends `margin` is not negative and negative, until it is no wider
/// than `width`. Gives the end at which it is negative (Anderson and Björck, 1973).
pub fn first_negative(
    mut margin: impl FnMut(f64) -> f64,
    [mut from, mut to]: [f64; 2],
    [mut before, mut after]: [f64; 2],
    width: f64,
) -> f64 {
    for round in 0..200 {
        let least = 0.5 * width.max(2.0 * f64::EPSILON * to.abs().max(from.abs()));
        if to - from <= 2.0 * least {
            break;
        }
        let secant = from + (to - from) * before / (before - after);
        let is_slow = round > 8 && round % 2 == 0;
        let guess = if secant.is_finite() && !is_slow { secant } else { 0.5 * (from + to) };
        let guess = guess.max(from + least).min(to - least);
        let value = margin(guess);
        let damping =
            |old: f64| Some(1.0 - value / old).filter(|factor| *factor > 0.0).unwrap_or(0.5);
        if value >= 0.0 {
            (after, from, before) = (after * damping(before), guess, value);
        } else {
            (before, to, after) = (before * damping(after), guess, value);
        }
    }
    to
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fitted_cubic_has_its_turns_roots_and_mean() {
        let cubic = |x: f64| (x - 0.1) * (x - 0.5) * (x - 0.9);
        for degree in 4..=7 {
            let points = Points::beyond(degree);
            let samples: Vec<_> = points.fractions.iter().map(|&x| cubic(x)).collect();
            let (fitted, offset) = (points.fit(&samples), (0.16f64 / 3.0).sqrt());
            let turns = fitted.turns();
            assert_eq!(turns.len(), 3);
            assert!(
                (turns[0] - (0.5 - offset)).abs() < 1e-12
                    && (turns[1] - (0.5 + offset)).abs() < 1e-12
            );
            assert!((fitted.reaches(0.0, turns[1], 1.0) - 0.9).abs() < 1e-13);
            assert!(fitted.mean().abs() < 1e-15 && Glance::of(&samples, points).error < 1e-15);
        }
    }
}
