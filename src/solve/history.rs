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
    /// Its place in the store: the constant terms of all channels, then those of θ, and so on.
    slab: Slab,
    powers: u32,
}

#[derive(Clone, Copy)]
struct Slab {
    first: usize,
    /// The powers that it has room for.
    room: u32,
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
    store: Vec<f64>,
    spare: Vec<Slab>,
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
        // Room for a short solve of a small model, which then never allocates again.
        let room = if stored.is_empty() { 0 } else { 32 };
        let (mut segments, mut store) =
            (Vec::with_capacity(2 * room), Vec::with_capacity(5 * room));
        if room > 0 {
            segments.push(Segment {
                start: f64::MIN,
                inverse_length: 0.0,
                slab: Slab { first: 0, room: 1 },
                powers: 1,
            });
            store.extend_from_slice(past);
        }
        Self {
            stored,
            is_contiguous: contiguous(stored).is_some(),
            segments,
            store,
            oldest: 0,
            removed: 0,
            spare: Vec::with_capacity(room),
            cursors: vec![0; cursors],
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
    #[inline(always)]
    pub fn guess(&mut self, step: &Dense) {
        let (stored, is_long_run) = (self.stored, self.is_contiguous && self.stored.len() > 8);
        let inverse_length = 1.0 / (step.end - step.start);
        let Some(coefficients) = self.new_trial(step.start, inverse_length, step.degree + 1) else {
            return;
        };
        if is_long_run {
            let (first, mut rows) =
                (stored[0] as usize, coefficients.chunks_exact_mut(stored.len()));
            rows.next().into_iter().for_each(|row| step.before.copy_to(first, row));
            return rows.enumerate().for_each(|(power, row)| {
                step.coefficients.copy_to(power * step.states + first, row)
            });
        }
        for (channel, &state) in stored.iter().enumerate() {
            coefficients[channel] = step.before.get(state as usize);
            for power in 0..step.degree {
                coefficients[(power + 1) * stored.len() + channel] =
                    step.coefficients.get(power * step.states + state as usize);
            }
        }
    }

    #[inline(always)]
    fn new_trial(&mut self, start: f64, inverse_length: f64, powers: usize) -> Option<&mut [f64]> {
        if self.stored.is_empty() {
            return None;
        }
        let (width, powers) = (self.stored.len(), powers as u32);
        let replaced =
            if std::mem::replace(&mut self.has_trial, true) { self.segments.pop() } else { None };
        let slab = match replaced.map(|trial| trial.slab).or_else(|| self.spare.pop()) {
            Some(slab) if slab.room >= powers => slab,
            // Even a constant gets room for the step that will replace it.
            _ => {
                let slab = Slab { first: self.store.len(), room: powers.max(5) };
                self.store.resize(slab.first + slab.room as usize * width, 0.0);
                slab
            }
        };
        self.segments.push(Segment { start, inverse_length, slab, powers });
        Some(&mut self.store[slab.first..slab.first + powers as usize * width])
    }

    /// Keeps the guess as the solution up to `time`, and forgets what lies before `reach`.
    #[inline(always)]
    pub fn accept(&mut self, time: f64, reach: f64) {
        (self.has_trial, self.known_until) = (false, time);
        while self.segments.get(self.oldest + 1).is_some_and(|next| next.start < reach) {
            self.spare.push(self.segments[self.oldest].slab);
            self.oldest += 1;
        }
        if self.oldest >= 16 && 2 * self.oldest >= self.segments.len() {
            self.segments.drain(..self.oldest);
            self.removed += std::mem::take(&mut self.oldest);
        }
    }

    #[inline(always)]
    pub fn note_read(&mut self, anchor: f64) {
        self.furthest = if anchor > self.furthest { anchor } else { self.furthest };
    }

    /// The position of the segment that holds `anchor`. Reads mostly move on by at most two.
    #[inline(always)]
    fn position(&mut self, cursor: usize, anchor: f64) -> usize {
        let last = self.segments.len() - 1;
        let moves_on =
            |index: usize| (index < last) & (self.segments[last.min(index + 1)].start <= anchor);
        let mut index = self.cursors[cursor].saturating_sub(self.removed).max(self.oldest);
        index += usize::from(moves_on(index));
        index += usize::from(moves_on(index));
        if moves_on(index) | (self.segments[index].start > anchor) {
            index = self.search(anchor);
        }
        self.cursors[cursor] = index + self.removed;
        index
    }

    #[inline(always)]
    fn find(&mut self, cursor: usize, anchor: f64) -> Step<'_> {
        self.note_read(anchor);
        let index = self.position(cursor, anchor);
        self.step(index)
    }

    #[inline(always)]
    fn step(&self, index: usize) -> Step<'_> {
        let Segment { start, inverse_length, slab, powers } = self.segments[index];
        Step {
            start,
            inverse_length,
            coefficients: &self.store[slab.first..slab.first + powers as usize * self.stored.len()],
        }
    }

    /// The step that a read of one channel finds at `anchor`: the anchors that it holds, the
    /// reciprocal of its length, and its coefficients from the constant term up.
    #[inline(always)]
    pub fn polynomial(
        &mut self,
        read: &Read,
        anchor: f64,
    ) -> (Range<f64>, f64, impl Iterator<Item = f64>) {
        let index = self.position(read.cursor, anchor);
        let (segment, end) = (
            self.step(index),
            self.segments.get(index + 1).map_or(f64::INFINITY, |next| next.start),
        );
        let (mut next, width, coefficients) =
            (read.channels[0] as usize, self.stored.len(), segment.coefficients);
        let terms = std::iter::from_fn(move || {
            next += width;
            coefficients.get(next - width).copied()
        });
        (segment.start..end, segment.inverse_length, terms)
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

/// Where a time is in a step.
#[inline(always)]
pub fn fraction(time: f64, start: f64, inverse_length: f64) -> f64 {
    ((time - start) * inverse_length).clamp(-EXTRAPOLATION, 1.0 + EXTRAPOLATION)
}

/// A segment with its coefficients at hand.
struct Step<'a> {
    start: f64,
    inverse_length: f64,
    coefficients: &'a [f64],
}

impl Step<'_> {
    #[inline(always)]
    fn fraction(&self, time: f64) -> f64 {
        fraction(time, self.start, self.inverse_length)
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
