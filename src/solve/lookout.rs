//! Watches the guards or the signals of all lanes at once, so that a lane hears only of the steps
//! in which one of them does something.

use super::clock::{larger, smaller};
use super::dense::Strided;
use super::polynomial::{Glance, MOST_POINTS, Points};
use super::probe::{FAR, Leeway, Probe};
use super::steps::Trial;
use crate::tape::{Choice, Row, Rows, Tape, each, mask};

pub struct Lookout<'a, const L: usize> {
    pub tape: &'a Tape,
    points: &'static Points,
    /// All outputs at the first point, then at the second, and so on.
    samples: Rows<L>,
    leeways: Vec<Leeway<Row<L>>>,
    /// For each output, the lanes in which it has just gone on in its direction, beyond its band.
    onward: Vec<u32>,
    /// Each output's mean over the step.
    means: Rows<L>,
    /// How far each sample of the output at hand lies above its first.
    rises: Rows<L>,
    longest: Row<L>,
    /// The lanes that follow this tape at present.
    pub following: u32,
}

impl<'a, const L: usize> Lookout<'a, L> {
    pub fn new(tape: &'a Tape, points: &'static Points) -> Self {
        Self {
            tape,
            points,
            samples: Rows::zeros(tape.outputs() * points.fractions.len()),
            leeways: vec![Leeway::zeros(); tape.outputs()],
            onward: vec![0; tape.outputs()],
            means: Rows::zeros(tape.outputs()),
            rises: Rows::zeros(points.fractions.len() - 1),
            longest: [0.0; L],
            following: 0,
        }
    }

    /// Takes a lane's orders from its probe, if it has one at work.
    #[inline(always)]
    pub fn load(&mut self, place: usize, probe: Option<&Probe>) {
        self.following = self.following & !(1 << place) | u32::from(probe.is_some()) << place;
        let Some(probe) = probe else { return };
        self.longest[place] = probe.longest_unseen;
        self.leeways.iter_mut().zip(&probe.leeways).for_each(|(all, own)| all.set(place, own));
    }

    /// Gives a lane's probe what has been gathered for it.
    pub fn store(&self, place: usize, probe: &mut Probe) {
        probe.leeways.iter_mut().zip(&self.leeways).for_each(|(own, all)| *own = all.get(place));
    }

    /// Where the outputs at one point go.
    #[inline(always)]
    pub fn room_at(&mut self, point: usize) -> &mut [Row<L>] {
        &mut self.samples[point * self.tape.outputs()..]
    }

    #[inline(always)]
    pub fn samples_of(&self, place: usize) -> Option<Strided<'_>> {
        (self.following >> place & 1 != 0).then(|| Strided::new(&self.samples, place))
    }

    /// Those of some `lanes` in which every output has kept within its leeway.
    #[inline(always)]
    pub fn calm(&mut self, lanes: u32, trial: &Trial<L>) -> u32 {
        let is_short = mask!(L, |i| trial.ends[i] - trial.starts[i] <= self.longest[i]);
        let mut calm = lanes & self.following & is_short;
        for output in 0..self.leeways.len() {
            if calm == 0 {
                break;
            }
            let [lowest, highest, errors] = self.glance(output);
            let Leeway { low, high, floor, precision, shape, .. } = &self.leeways[output];
            let glance =
                |i: usize| Glance { lowest: lowest[i], highest: highest[i], error: errors[i] };
            let clearance: Row<L> = each!(|i| smaller(lowest[i] - low[i], high[i] - highest[i]));
            let allowed: Row<L> = each!(|i| floor[i]
                + precision[i] * glance(i).size()
                + shape[i] * glance(i).range());
            let shaped = mask!(L, |i| errors[i] <= allowed[i]);
            let far = mask!(L, |i| (clearance[i] > FAR * glance(i).range())
                & (shape[i] > 0.0)
                & (errors[i] < f64::INFINITY));
            let clear = far | shaped & mask!(L, |i| clearance[i] >= glance(i).overshoot());
            let near = calm & shaped & !clear;
            let [inside, onward] =
                if near == 0 { [0; 2] } else { self.look_closely(output, &errors) };
            self.onward[output] = near & onward & !inside;
            calm &= clear | near & (inside | onward);
        }
        calm | lanes & !self.following
    }

    /// The lowest and the highest sample, and the size of the highest term.
    #[inline(always)]
    fn glance(&mut self, output: usize) -> [Row<L>; 3] {
        let (first, outputs) = (&self.samples[output], self.leeways.len());
        let (mut lowest, mut highest) = (*first, *first);
        for (point, rise) in (1..).zip(self.rises.iter_mut()) {
            let sample = &self.samples[point * outputs + output];
            lowest = each!(|i| smaller(sample[i], lowest[i]));
            highest = each!(|i| larger(sample[i], highest[i]));
            *rise = each!(|i| sample[i] - first[i]);
        }
        let (mean, term) =
            (self.weighted_rise(&self.points.mean), self.weighted_rise(&self.points.highest));
        self.means[output] = each!(|i| first[i] + mean[i]);
        [lowest, highest, each!(|i| term[i].abs())]
    }

    /// The lanes whose polynomial lies in the band, and those in which it keeps to its direction.
    #[inline(always)]
    fn look_closely(&self, output: usize, errors: &Row<L>) -> [u32; 2] {
        let (Leeway { low, high, direction, floor, latest, .. }, first) =
            (&self.leeways[output], &self.samples[output]);
        let ([mut lowest, mut highest, mut last], mut slowest) =
            ([[0.0; L]; 3], [f64::INFINITY; L]);
        for weights in &self.points.fit[1..] {
            let rise = self.weighted_rise(weights);
            lowest = each!(|i| smaller(rise[i], lowest[i]));
            highest = each!(|i| larger(rise[i], highest[i]));
            slowest = each!(|i| smaller(direction[i] * (rise[i] - last[i]), slowest[i]));
            last = rise;
        }
        let turned = mask!(L, |i| direction[i] * (latest[i] - first[i]) > floor[i]);
        // By Markov's inequality, this bounds what a term of that size does to a slope.
        let steepness = 2.0 * self.points.fit.len() as f64;
        [
            mask!(L, |i| (first[i] + lowest[i] - 4.0 * errors[i] >= low[i])
                & (first[i] + highest[i] + 4.0 * errors[i] <= high[i])),
            !turned & mask!(L, |i| slowest[i] > steepness * errors[i]),
        ]
    }

    /// Takes in the steps of some lanes that were [calm](Self::calm).
    #[inline(always)]
    pub fn gather(&mut self, lanes: u32, trial: &Trial<L>) {
        if lanes & self.following == 0 {
            return;
        }
        let choice = Choice::of(lanes);
        for output in 0..self.leeways.len() {
            let (mean, last) = (
                &self.means[output],
                &self.samples[self.rises.len() * self.leeways.len() + output],
            );
            let Leeway { largest, total, latest, latest_time, .. } = &mut self.leeways[output];
            let area: Row<L> = each!(|i| mean[i] * (trial.ends[i] - trial.starts[i]));
            choice.update(total, &each!(|i| total[i] + area[i]));
            choice.update(largest, &each!(|i| larger(last[i].abs(), largest[i])));
            if lanes & self.onward[output] != 0 {
                let onward = Choice::of(lanes & self.onward[output]);
                onward.update(latest, last);
                onward.update(latest_time, &trial.ends);
            }
        }
    }

    #[inline(always)]
    fn weighted_rise(&self, weights: &[f64; MOST_POINTS]) -> Row<L> {
        let mut sum = [0.0; L];
        for (weight, rise) in weights[1..].iter().zip(self.rises.iter()) {
            sum = each!(|i| weight.mul_add(rise[i], sum[i]));
        }
        sum
    }
}
