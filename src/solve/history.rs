//! The stored past: the dense output of each step, for the states that are read there.
//!
//! Steps lie in a ring. A new one takes the place of the oldest if no delay can reach that any
//! more, and otherwise the ring grows. A step with one channel fills one cache line.

use std::ops::Range;

use super::clock::{larger, smaller};
use super::dense::Dense;
use super::foresight::TIMES;
use crate::tape::{Choice, Read, Stored, contiguous, each, mask, places, vectorized};

/// How many of its own lengths a step is continued beyond its ends, as a guess.
const EXTRAPOLATION: f64 = 3.0;

/// The numbers in the record of a step. It holds the anchors from `FROM` up to `UNTIL`. After
/// these come the constant terms of all channels, then those of θ, and so on.
pub const FROM: usize = 0;
pub const UNTIL: usize = 1;
pub const INVERSE_LENGTH: usize = 2;
pub const COEFFICIENTS: usize = 3;

/// Numbers in the ring at first: enough for most solves of a small model.
const FIRST_RING: usize = 120;

pub struct History<'a> {
    ring: Vec<f64>,
    /// The length of a record.
    stride: usize,
    /// Where the last record starts.
    newest: usize,
    /// Whether the last record is a guess at the step under way.
    has_guess: bool,
    /// The state in each channel.
    stored: &'a [u32],
    /// Nothing before this will be read again.
    horizon: f64,
    /// The latest anchor read since this was reset.
    pub furthest: f64,
    /// Whether the channels are many consecutive states.
    pub is_long_run: bool,
    /// Where each read last found its step.
    cursors: Vec<usize>,
}

/// Where a time is in a step.
#[inline(always)]
pub fn fraction(time: f64, start: f64, inverse_length: f64) -> f64 {
    smaller(1.0 + EXTRAPOLATION, larger(-EXTRAPOLATION, (time - start) * inverse_length))
}

impl<'a> History<'a> {
    /// A history with these values at all times, and room for polynomials of this degree.
    pub fn new(stored: &'a [u32], cursors: usize, degree: usize, past: &[f64]) -> Self {
        let stride = COEFFICIENTS + (degree + 1) * stored.len();
        let mut history = Self {
            ring: Vec::new(),
            stride,
            newest: 0,
            has_guess: false,
            stored,
            horizon: f64::MIN,
            furthest: f64::MIN,
            is_long_run: stored.len() > 8 && contiguous(stored).is_some(),
            cursors: vec![0; cursors],
        };
        if !stored.is_empty() {
            history.insert_blanks(0, (FIRST_RING / stride).max(1));
            history.ring[..COEFFICIENTS].copy_from_slice(&[f64::MIN, f64::INFINITY, 0.0]);
            history.ring[COEFFICIENTS..][..past.len()].copy_from_slice(past);
        }
        history
    }

    fn insert_blanks(&mut self, at: usize, records: usize) {
        let (len, added) = (self.ring.len(), records * self.stride);
        self.ring.resize(len + added, 0.0);
        self.ring.copy_within(at..len, at + added);
        for record in self.ring[at..at + added].chunks_exact_mut(self.stride) {
            record[FROM..=UNTIL].fill(f64::NEG_INFINITY);
        }
    }

    /// The highest degree that it has room for.
    pub fn degree(&self) -> usize {
        ((self.stride - COEFFICIENTS) / self.stored.len().max(1)).saturating_sub(1)
    }

    /// Makes room for a method of a higher degree.
    pub fn widen(&mut self, degree: usize) {
        let (old, stride) = (self.stride, COEFFICIENTS + (degree + 1) * self.stored.len());
        if stride > old {
            let padded = |record: &[f64]| [record, &vec![0.0; stride - old]].concat();
            self.ring = self.ring.chunks_exact(old).flat_map(padded).collect();
            (self.stride, self.newest) = (stride, self.newest / old * stride);
            self.cursors.fill(0);
        }
    }

    #[inline(always)]
    fn after(&self, record: usize) -> usize {
        if record + self.stride == self.ring.len() { 0 } else { record + self.stride }
    }

    /// The coefficients of a new last step, which replaces any earlier guess.
    #[inline(always)]
    fn new_guess(&mut self, start: f64, inverse_length: f64) -> &mut [f64] {
        if !std::mem::replace(&mut self.has_guess, true) {
            self.ring[self.newest + UNTIL] = start;
            let next = self.after(self.newest);
            self.newest = if self.ring[next + UNTIL] < self.horizon { next } else { self.grow() };
        }
        let (heading, coefficients) =
            self.ring[self.newest..][..self.stride].split_at_mut(COEFFICIENTS);
        heading.copy_from_slice(&[start, f64::INFINITY, inverse_length]);
        coefficients
    }

    /// Gives the first of the new records.
    #[cold]
    fn grow(&mut self) -> usize {
        let records = self.ring.len() / self.stride;
        self.insert_blanks(
            self.newest + self.stride,
            (records / 8).max(FIRST_RING / self.stride).max(1),
        );
        self.newest + self.stride
    }

    /// Guesses that the states stay as they are, since the last step says nothing after a jump.
    pub fn guess_constant(&mut self, time: f64, states: &[f64]) {
        let stored = self.stored;
        if !stored.is_empty() {
            let (values, rest) = self.new_guess(time, 0.0).split_at_mut(stored.len());
            values.iter_mut().zip(stored).for_each(|(slot, &state)| *slot = states[state as usize]);
            rest.fill(0.0);
        }
    }

    /// The place for the coefficients of a step, at the end, as a guess until it is accepted.
    #[inline(always)]
    pub fn room_for(&mut self, step: &Dense) -> &mut [f64] {
        let needed = (step.degree + 1) * self.stored.len();
        let (own, unused) = self.new_guess(step.start, 1.0 / step.unit).split_at_mut(needed);
        if !unused.is_empty() {
            unused.fill(0.0);
        }
        own
    }

    /// Puts a step at the end, as a guess until it is accepted.
    #[inline(always)]
    pub fn guess(&mut self, step: &Dense) {
        let (stored, width, is_long_run) = (self.stored, self.stored.len(), self.is_long_run);
        if width == 0 {
            return;
        }
        let own = self.room_for(step);
        if is_long_run {
            let (first, (values, rest)) = (stored[0] as usize, own.split_at_mut(width));
            step.before.copy_to(first, values);
            let powers = rest.chunks_exact_mut(width).enumerate();
            return powers.for_each(|(power, row)| {
                step.coefficients.copy_to(power * step.width + first, row)
            });
        }
        for (channel, &state) in stored.iter().enumerate() {
            own[channel] = step.before.get(state as usize);
            let (mut to, mut from) = (channel + width, state as usize);
            while to < own.len() {
                own[to] = step.coefficients.get(from);
                (to, from) = (to + width, from + step.width);
            }
        }
    }

    /// Keeps the guess. Nothing before `horizon` will be read again.
    #[inline(always)]
    pub fn accept(&mut self, horizon: f64) {
        (self.has_guess, self.horizon) =
            (false, if horizon > f64::MIN { horizon } else { f64::MIN });
    }

    /// The record that holds `anchor`. A read has mostly moved on from its `cursor` by at most one.
    #[inline(always)]
    pub fn record(&self, cursor: &mut usize, anchor: f64) -> &[f64] {
        let moved = std::hint::select_unpredictable(
            self.ring[*cursor + UNTIL] <= anchor,
            self.after(*cursor),
            *cursor,
        );
        *cursor = if self.holds(moved, anchor) { moved } else { self.search(moved, anchor) };
        &self.ring[*cursor..][..self.stride]
    }

    #[inline(always)]
    fn holds(&self, record: usize, anchor: f64) -> bool {
        (self.ring[record + FROM] <= anchor) & (anchor < self.ring[record + UNTIL])
    }

    #[inline(never)]
    fn search(&self, near: usize, anchor: f64) -> usize {
        let before = near.checked_sub(self.stride).unwrap_or(self.ring.len() - self.stride);
        if let Some(close) =
            [self.after(near), before].into_iter().find(|&record| self.holds(record, anchor))
        {
            return close;
        }
        // The records up to the newest are later than those after it, and each part is in order.
        let is_late = self.ring[FROM] <= anchor || self.after(self.newest) == 0;
        let (mut first, end) = if is_late {
            (0, self.newest + self.stride)
        } else {
            (self.newest + self.stride, self.ring.len())
        };
        let mut records = (end - first) / self.stride;
        while records > 1 {
            let middle = first + records / 2 * self.stride;
            (first, records) = if self.ring[middle + FROM] <= anchor {
                (middle, records - records / 2)
            } else {
                (first, records / 2)
            };
        }
        first
    }

    /// The coefficients of the step that a read finds, and where its time is in that step.
    #[inline(always)]
    fn find(&mut self, cursor: usize, time: f64, anchor: f64) -> (&[f64], f64) {
        self.furthest = if anchor > self.furthest { anchor } else { self.furthest };
        let mut at = self.cursors[cursor];
        self.record(&mut at, anchor);
        self.cursors[cursor] = at;
        let record = &self.ring[at..][..self.stride];
        (record, fraction(time, record[FROM], record[INVERSE_LENGTH]))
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
        let (record, theta) = self.find(cursor, time, anchor);
        match derivative {
            0 => horner(record, channel, width, &[time])[0],
            order => derivative_of(record, channel, width, theta, order.into()),
        }
    }

    /// A channel as the last step has it, or would have if it went on.
    #[inline(always)]
    pub fn latest<const N: usize>(&self, channel: usize, times: [f64; N]) -> [f64; N] {
        horner(&self.ring[self.newest..][..self.stride], channel, self.stored.len(), &times)
    }

    /// One channel at several times. They mostly lie in a step or two, so each of those is
    /// evaluated at all of them.
    #[inline(always)]
    fn values_at<const N: usize>(
        &mut self,
        read: &Read,
        times: &[f64; N],
        anchors: &[f64; N],
    ) -> [f64; N] {
        let (mut values, mut pending, width) = ([0.0; N], u32::MAX >> (32 - N), self.stored.len());
        self.furthest =
            anchors.iter().fold(self.furthest, |latest, &anchor| larger(anchor, latest));
        while let Some(first) = places(pending).next() {
            let (record, _) = self.find(read.cursor, times[first], anchors[first]);
            let sum = horner(record, read.channels[0] as usize, width, times);
            let holds = |i: usize| (record[FROM] <= anchors[i]) & (anchors[i] < record[UNTIL]);
            let served = mask!(N, |i| holds(i)) | 1 << first;
            Choice::of(served).update(&mut values, &sum);
            pending &= !served;
        }
        values
    }

    /// Where a read of consecutive channels finds its polynomials in the [ring](Self::ring).
    pub fn locate(&mut self, read: &Read, time: f64, anchor: f64) -> Stored {
        let (width, (_, theta)) = (self.stored.len(), self.find(read.cursor, time, anchor));
        let first = self.cursors[read.cursor] + COEFFICIENTS + read.channels[0] as usize;
        Stored { first, width, degree: self.degree(), theta }
    }

    pub fn ring(&self) -> &[f64] {
        &self.ring
    }

    /// Fills `out` for one solve, with one time for all or one for each.
    pub fn read(&mut self, read: &Read, times: &[f64], anchors: &[f64], out: &mut [f64]) {
        if let ([_], 0, Ok(times), Ok(anchors)) =
            (&*read.channels, read.derivative, times.try_into(), anchors.try_into())
        {
            return vectorized(
                #[inline(always)]
                || out.copy_from_slice(&self.values_at::<TIMES>(read, times, anchors)),
            );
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
        let first = self.search(self.newest, window.start);
        let later = |&record: &usize| (record != self.newest).then(|| self.after(record));
        let records = std::iter::successors(later(&first), later)
            .filter(|record| (record / self.stride).is_multiple_of(8));
        records.map(|record| self.ring[record + FROM]).take_while(move |&start| start < window.end)
    }
}

/// One of the `width` channels of a record, at several times.
#[inline(always)]
fn horner<const N: usize>(
    record: &[f64],
    channel: usize,
    width: usize,
    times: &[f64; N],
) -> [f64; N] {
    let theta: [f64; N] = each!(|i| fraction(times[i], record[FROM], record[INVERSE_LENGTH]));
    let (mut sum, mut index) = ([0.0; N], record.len() + channel);
    while index >= COEFFICIENTS + width {
        index -= width;
        sum = each!(|i| sum[i] * theta[i] + record[index]);
    }
    sum
}

fn derivative_of(record: &[f64], channel: usize, width: usize, theta: f64, order: usize) -> f64 {
    let powers = (order..(record.len() - COEFFICIENTS) / width).rev();
    let sum = powers.fold(0.0, |sum, power| {
        let factor: usize = (power + 1 - order..=power).product();
        sum * theta + factor as f64 * record[COEFFICIENTS + power * width + channel]
    });
    sum * record[INVERSE_LENGTH].powi(order as i32)
}
