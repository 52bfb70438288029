//! One lane's view of a step that a method has tried.

use crate::tape::each;

/// Every `stride`th value of a slice: one lane of an array of rows.
#[derive(Clone, Copy)]
pub struct Strided<'a> {
    values: &'a [f64],
    stride: usize,
}

impl<'a> Strided<'a> {
    #[inline]
    pub fn new<const L: usize>(rows: &'a [[f64; L]], lane: usize) -> Self {
        Self { values: rows.as_flattened().get(lane..).unwrap_or_default(), stride: L }
    }

    #[inline]
    pub fn get(&self, index: usize) -> f64 {
        self.values[index * self.stride]
    }

    /// Copies the values from `first` on.
    #[inline]
    pub fn copy_to(&self, first: usize, out: &mut [f64]) {
        if self.stride == 1 && out.len() > 8 {
            out.copy_from_slice(&self.values[first..][..out.len()]);
        } else {
            out.iter_mut().zip(first..).for_each(|(slot, index)| *slot = self.get(index));
        }
    }
}

/// A step from `start` to `end`, with the solution in it as a polynomial in θ.
#[derive(Clone, Copy)]
pub struct Dense<'a> {
    pub start: f64,
    pub end: f64,
    /// The time in which θ grows from 0 to 1.
    pub unit: f64,
    pub degree: usize,
    pub before: Strided<'a>,
    pub after: Strided<'a>,
    /// `width` of them for θ, of which the states' come first, then as many for θ², and so on.
    pub coefficients: Strided<'a>,
    pub width: usize,
}

impl Dense<'_> {
    #[inline]
    pub fn fraction(&self, time: f64) -> f64 {
        (time - self.start) / self.unit
    }

    /// One state at several fractions.
    #[inline(always)]
    pub fn values_of<const N: usize>(&self, state: usize, fractions: [f64; N]) -> [f64; N] {
        self.values([state; N], fractions)
    }

    /// Several sums side by side take no longer than one.
    #[inline(always)]
    fn values<const N: usize>(&self, states: [usize; N], fractions: [f64; N]) -> [f64; N] {
        let Strided { values, stride } = self.coefficients;
        let mut sums = [0.0; N];
        for power in (0..self.degree).rev() {
            let terms = &values[power * self.width * stride..];
            sums = each!(|i| (sums[i] + terms[states[i] * stride]) * fractions[i]);
        }
        each!(|i| sums[i] + self.before.get(states[i]))
    }

    /// Writes all states at `time`.
    pub fn at(&self, time: f64, out: &mut [f64]) {
        if time >= self.end {
            return self.after.copy_to(0, out);
        }
        let (theta, count) = (self.fraction(time).max(0.0), out.len());
        for first in (0..count).step_by(4) {
            let states = [0, 1, 2, 3].map(|offset| (first + offset).min(count - 1));
            for (state, value) in states.into_iter().zip(self.values(states, [theta; 4])) {
                out[state] = value;
            }
        }
    }
}

/// The largest absolute value, or zero if there is none.
#[inline]
pub fn largest<'a>(values: impl IntoIterator<Item = &'a f64>) -> f64 {
    values.into_iter().fold(0.0, |largest, value| value.abs().max(largest))
}
