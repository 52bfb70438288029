//! Samples the outputs of a tape across a step, in stretches short enough to be polynomials.

use std::ops::Range;

use super::dense::{Dense, Strided};
use super::machine::{Machine, Side};
use super::polynomial::{Glance, Points};
use crate::tape::{Tape, per_lane};

/// A value whose highest term is below this share of its range has the shape of its polynomial.
pub const SHAPE: f64 = 1e-3;

/// Whatever its shape, a value does not reach what is so many times its range away.
pub const FAR: f64 = 20.0;

per_lane! {
    /// What one output may do in steps that its lane does not see, and what is kept of those.
    Leeway:
    /// It may move within this band, or steadily on from its latest value in the direction 1 or -1.
    low,
    high,
    direction,
    /// Its polynomial may be off by the floor, and by these shares of its size and of its range.
    floor,
    precision,
    shape,
    /// Its largest size, and its integral.
    largest,
    total,
    /// Where it came to in its direction, and when, or NaN.
    latest,
    latest_time,
}

impl Leeway {
    /// For a value that matters only by leaving a band, and so needs no more than its shape.
    pub fn within(low: f64, high: f64, floor: f64) -> Self {
        let (latest, precision) = (f64::NAN, 1e-14);
        Self { low, high, floor, precision, shape: SHAPE, latest, ..Self::default() }
    }
}

pub struct Probe<'a> {
    tape: &'a Tape,
    pub points: &'static Points,
    /// All samples of the first output, then of the second, and so on.
    samples: Vec<f64>,
    /// The longest stretch that is trusted. It grows only gradually, so that a periodic value is
    /// never sampled so sparsely that it looks smooth by chance.
    pub reach: f64,
    pub leeways: Vec<Leeway>,
    /// The longest step in which those count.
    pub longest_unseen: f64,
}

impl<'a> Probe<'a> {
    pub fn new(tape: &'a Tape, first_step: f64) -> Self {
        Self {
            tape,
            points: Points::beyond(4),
            samples: Vec::new(),
            reach: 0.01 * first_step,
            leeways: Vec::new(),
            longest_unseen: 0.0,
        }
    }

    /// Samples from `from` on, as far toward `to` as is trusted, and gives the stretch. A batch may
    /// have sampled the `whole` step already, one point after another.
    #[inline]
    pub fn sample(
        &mut self,
        machine: &mut Machine,
        step: &Dense,
        whole: Option<Strided>,
        from: f64,
        to: f64,
    ) -> Range<f64> {
        self.points = Points::beyond(step.degree);
        let (count, outputs) = (self.points.fractions.len(), self.tape.outputs());
        self.samples.resize(count * outputs, 0.0);
        let reach = self.reach.max(machine.resolution(from));
        let to = if to - from <= 1.5 * reach { to } else { from + reach };
        if let Some(whole) = whole.filter(|_| from == step.start && to == step.end) {
            for (output, own) in self.samples.chunks_exact_mut(count).enumerate() {
                own.iter_mut()
                    .enumerate()
                    .for_each(|(point, slot)| *slot = whole.get(point * outputs + output));
            }
            return from..to;
        }
        for point in 0..count {
            let side = if point == 0 { Side::Right } else { Side::Left };
            machine.visit(step, self.points.time(point, from, to), side);
            let slots = self.samples[point..].iter_mut().step_by(count);
            slots.zip(machine.run(self.tape)).for_each(|(slot, &value)| *slot = value);
        }
        from..to
    }

    pub fn outputs(&self) -> usize {
        self.tape.outputs()
    }

    #[inline]
    pub fn of(&self, output: usize) -> (&[f64], Glance) {
        let count = self.points.fractions.len();
        let samples = &self.samples[output * count..][..count];
        (samples, Glance::of(samples, self.points))
    }

    /// The value of an output at the end of the last stretch, if there has been one.
    pub fn last(&self, output: usize) -> Option<f64> {
        self.samples.get((output + 1) * self.points.fractions.len() - 1).copied()
    }

    /// After a stretch in which the worst error was `share` of what is allowed.
    #[inline]
    pub fn trust(&mut self, stretch: &Range<f64>, share: f64) {
        let growth = if share < 1e-6 {
            10.0
        } else if share < 0.02 {
            2.0
        } else {
            1.0
        };
        self.reach = self.reach.max(growth * (stretch.end - stretch.start));
    }

    pub fn distrust(&mut self, stretch: &Range<f64>) {
        self.reach = 0.5 * (stretch.end - stretch.start);
    }
}

/// Whether a stretch is too short to be divided.
pub fn is_instant(machine: &Machine, step: &Dense, stretch: &Range<f64>) -> bool {
    stretch.end - stretch.start <= instant(machine, step)
}

pub fn instant(machine: &Machine, step: &Dense) -> f64 {
    (8.0 * machine.resolution(step.end)).max(1e-13 * (step.end - step.start))
}
