//! One lane's view of a step that a method has tried.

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

    #[inline]
    fn from(&self, first: usize) -> impl Iterator<Item = f64> {
        self.values
            .get(first * self.stride..)
            .unwrap_or_default()
            .iter()
            .step_by(self.stride)
            .copied()
    }

    /// Copies the values from `first` on.
    #[inline]
    pub fn copy_to(&self, first: usize, out: &mut [f64]) {
        if self.stride == 1 && out.len() > 8 {
            out.copy_from_slice(&self.values[first..][..out.len()]);
        } else {
            out.iter_mut().zip(self.from(first)).for_each(|(slot, value)| *slot = value);
        }
    }
}

/// A step from `start` to `end`, with the solution in it as a polynomial in θ, from 0 to 1.
#[derive(Clone, Copy)]
pub struct Dense<'a> {
    pub start: f64,
    pub end: f64,
    pub states: usize,
    pub degree: usize,
    pub before: Strided<'a>,
    pub after: Strided<'a>,
    /// Those of θ for all states, then those of θ², and so on.
    pub coefficients: Strided<'a>,
}

impl Dense<'_> {
    #[inline]
    pub fn fraction(&self, time: f64) -> f64 {
        (time - self.start) / (self.end - self.start)
    }

    #[inline]
    pub fn value(&self, state: usize, theta: f64) -> f64 {
        let term = |power: usize| self.coefficients.get((power - 1) * self.states + state);
        (1..=self.degree).rev().fold(0.0, |sum, power| (sum + term(power)) * theta)
            + self.before.get(state)
    }

    /// Writes all states at `time`.
    pub fn at(&self, time: f64, out: &mut [f64]) {
        if time >= self.end {
            return self.after.copy_to(0, out);
        }
        let theta = self.fraction(time).max(0.0);
        out.fill(0.0);
        for power in (0..self.degree).rev() {
            out.iter_mut()
                .zip(self.coefficients.from(power * self.states))
                .for_each(|(sum, term)| *sum = (*sum + term) * theta);
        }
        out.iter_mut().zip(self.before.from(0)).for_each(|(sum, start)| *sum += start);
    }
}
