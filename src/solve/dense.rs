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

    #[inline(always)]
    pub fn value(&self, state: usize, theta: f64) -> f64 {
        let Strided { values, stride } = self.coefficients;
        let (mut sum, gap) = (0.0, self.states * stride);
        let mut at = self.degree * gap + state * stride;
        while at >= gap {
            at -= gap;
            sum = (sum + values[at]) * theta;
        }
        sum + self.before.get(state)
    }

    /// Writes all states at `time`.
    pub fn at(&self, time: f64, out: &mut [f64]) {
        if time >= self.end {
            return self.after.copy_to(0, out);
        }
        let theta = self.fraction(time).max(0.0);
        out.iter_mut().enumerate().for_each(|(state, slot)| *slot = self.value(state, theta));
    }
}

/// The largest absolute value, or zero if there is none.
#[inline]
pub fn largest<'a>(values: impl IntoIterator<Item = &'a f64>) -> f64 {
    values.into_iter().fold(0.0, |largest, value| value.abs().max(largest))
}
