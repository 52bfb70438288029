//! The stored past: the dense output of each step, for the states that are read there.

use std::ops::Range;

use super::dense::Dense;
use crate::tape::{Read, contiguous, vectorized};

/// How many of its own lengths a step is continued beyond its ends, as a guess.
const EXTRAPOLATION: f64 = 3.0;

/// One step. It holds until the next one starts.
struct Segment {
    start: f64,
    inverse_length: f64,
    /// The constant terms of all channels, then those of θ, and so on.
    coefficients: Vec<f64>,
}

pub struct History<'a> {
    /// The state in each channel.
    stored: &'a [u32],
    is_contiguous: bool,
    segments: Vec<Segment>,
    /// The segments before this one are out of reach, and have given up their coefficients.
    oldest: usize,
    /// How many segments have been removed from the front.
    removed: usize,
    spare: Vec<Vec<f64>>,
    cursors: Vec<usize>,
    /// Whether the last segment is a guess at the step under way.
    has_trial: bool,
    /// The end of the accepted solution.
    pub known_until: f64,
    /// The latest anchor read since this was reset.
    pub furthest: f64,
}

impl<'a> History<'a> {
    /// A history with these values for all times before `start`.
    pub fn new(stored: &'a [u32], cursors: usize, start: f64, past: &[f64]) -> Self {
        Self {
            stored,
            is_contiguous: contiguous(stored).is_some(),
            segments: vec![Segment {
                start: f64::MIN,
                inverse_length: 0.0,
                coefficients: past.to_vec(),
            }],
            oldest: 0,
            removed: 0,
            spare: Vec::new(),
            cursors: vec![0; cursors.max(1)],
            has_trial: false,
            known_until: start,
            furthest: f64::MIN,
        }
    }

    /// Guesses that the states stay as they are, since the last step says nothing after a jump.
    pub fn guess_constant(&mut self, states: &[f64]) {
        let stored = self.stored;
        if let Some(coefficients) = self.new_trial(self.known_until, 0.0, 1) {
            coefficients
                .iter_mut()
                .zip(stored)
                .for_each(|(slot, &state)| *slot = states[state as usize]);
        }
    }

    /// Puts a step at the end, in the place of any earlier guess.
    #[inline]
    pub fn guess(&mut self, step: &Dense) {
        let (stored, is_long_run) = (self.stored, self.is_contiguous && self.stored.len() > 8);
        let inverse_length = 1.0 / (step.end - step.start);
        let Some(coefficients) = self.new_trial(step.start, inverse_length, step.degree + 1) else {
            return;
        };
        for (power, row) in coefficients.chunks_exact_mut(stored.len()).enumerate() {
            let (source, offset) = match power {
                0 => (step.before, 0),
                _ => (step.coefficients, (power - 1) * step.states),
            };
            if is_long_run {
                source.copy_to(offset + stored[0] as usize, row);
            } else {
                row.iter_mut()
                    .zip(stored)
                    .for_each(|(slot, &state)| *slot = source.get(offset + state as usize));
            }
        }
    }

    #[inline]
    fn new_trial(&mut self, start: f64, inverse_length: f64, powers: usize) -> Option<&mut [f64]> {
        if self.stored.is_empty() {
            return None;
        }
        if !std::mem::replace(&mut self.has_trial, true) {
            let coefficients = self.spare.pop().unwrap_or_default();
            self.segments.push(Segment { start, inverse_length, coefficients });
        }
        let last = self.segments.last_mut()?;
        (last.start, last.inverse_length) = (start, inverse_length);
        last.coefficients
            .reserve_exact((powers * self.stored.len()).saturating_sub(last.coefficients.len()));
        last.coefficients.resize(powers * self.stored.len(), 0.0);
        Some(&mut last.coefficients)
    }

    /// Keeps the guess as the solution up to `time`, and forgets what lies before `reach`.
    #[inline]
    pub fn accept(&mut self, time: f64, reach: f64) {
        (self.has_trial, self.known_until) = (false, time);
        while self.segments.get(self.oldest + 1).is_some_and(|next| next.start < reach) {
            self.spare.push(std::mem::take(&mut self.segments[self.oldest].coefficients));
            self.oldest += 1;
        }
        if self.oldest >= 16 && 2 * self.oldest >= self.segments.len() {
            self.segments.drain(..self.oldest);
            self.removed += std::mem::take(&mut self.oldest);
        }
    }

    /// The segment that holds `anchor`. Reads mostly move on by at most one.
    #[inline(always)]
    fn find(&mut self, cursor: usize, anchor: f64) -> &Segment {
        if anchor > self.furthest {
            self.furthest = anchor;
        }
        let starts_by =
            |index: usize| self.segments.get(index).is_some_and(|segment| segment.start <= anchor);
        let mut index = self.cursors[cursor].saturating_sub(self.removed).max(self.oldest);
        index += usize::from(starts_by(index + 1));
        if starts_by(index + 1) || !starts_by(index) {
            index = self.search(anchor);
        }
        self.cursors[cursor] = index + self.removed;
        &self.segments[index]
    }

    #[inline(never)]
    fn search(&self, anchor: f64) -> usize {
        self.oldest
            + self.segments[self.oldest + 1..].partition_point(|segment| segment.start <= anchor)
    }

    #[inline(always)]
    pub fn value(
        &mut self,
        channel: usize,
        derivative: u8,
        cursor: usize,
        time: f64,
        anchor: f64,
    ) -> f64 {
        let width = self.stored.len();
        let segment = self.find(cursor, anchor);
        let theta = segment.fraction(time);
        if derivative > 0 {
            return segment.derivative(channel, width, derivative, theta);
        }
        let (mut sum, mut index) = (0.0, segment.coefficients.len() + channel);
        while index >= width {
            index -= width;
            sum = sum * theta + segment.coefficients[index];
        }
        sum
    }

    /// Fills `out` for one solve, with one time for all or one for each.
    pub fn read(&mut self, read: &Read, times: &[f64], anchors: &[f64], out: &mut [f64]) {
        if let ([time], [anchor], true, 0) = (times, anchors, read.contiguous, read.derivative) {
            let (width, first) = (self.stored.len(), read.channels[0] as usize);
            let segment = self.find(read.cursor, *anchor);
            return segment.values(first, width, segment.fraction(*time), out);
        }
        let own = |len: usize, index: usize| if len == 1 { 0 } else { index };
        for (index, slot) in out.iter_mut().enumerate() {
            let (member, anchor) = (own(read.channels.len(), index), own(anchors.len(), index));
            let (cursor, time) = (read.cursor + member.min(anchor), times[own(times.len(), index)]);
            *slot = self.value(
                read.channels[member] as usize,
                read.derivative,
                cursor,
                time,
                anchors[anchor],
            );
        }
    }

    /// The start of every eighth step in `window`. They lie thick where the solution is quick.
    pub fn landmarks(&self, window: Range<f64>) -> impl Iterator<Item = f64> {
        let indices = self.search(window.start) + 1..=self.search(window.end);
        indices
            .filter(|index| (index + self.removed).is_multiple_of(8))
            .map(|index| self.segments[index].start)
    }
}

impl Segment {
    #[inline(always)]
    fn fraction(&self, time: f64) -> f64 {
        ((time - self.start) * self.inverse_length).clamp(-EXTRAPOLATION, 1.0 + EXTRAPOLATION)
    }

    fn derivative(&self, channel: usize, width: usize, derivative: u8, theta: f64) -> f64 {
        let order = usize::from(derivative);
        let powers = (order..self.coefficients.len() / width).rev();
        let sum = powers.fold(0.0, |sum, power| {
            let factor: usize = (power + 1 - order..=power).product();
            sum * theta + factor as f64 * self.coefficients[power * width + channel]
        });
        sum * self.inverse_length.powi(i32::from(derivative))
    }

    fn values(&self, first: usize, width: usize, theta: f64, out: &mut [f64]) {
        vectorized(
            #[inline(always)]
            || {
                // Short turns keep the partial sums in the nearest cache.
                for (turn, out) in out.chunks_mut(256).enumerate() {
                    out.fill(0.0);
                    for row in self.coefficients.chunks_exact(width).rev() {
                        let terms = &row[first + 256 * turn..];
                        out.iter_mut()
                            .zip(terms)
                            .for_each(|(sum, term)| *sum = *sum * theta + term);
                    }
                }
            },
        );
    }
}
