//! Finds the first time in a step at which a watched value leaves its piece.

use std::ops::Range;

use super::dense::{Dense, Strided};
use super::failure::{Cause, Failure, Solved};
use super::machine::{Machine, Side};
use super::polynomial::first_negative;
use super::probe::{FAR, Leeway, Probe, SHAPE, is_instant};
use super::switches::Interval;
use crate::compile::Watched;

/// Crossings of one value between looks at their pace, and the most that a solve may need.
const BURST: u32 = 50;
const MOST_CROSSINGS: f64 = 1e7;

/// A value's rounding is taken to follow its peak, up to so many times the states. A higher peak is
/// a spike, as of `1/x` or `exp`, and says nothing of the rounding once it is over.
const HIGHEST_PEAK: f64 = 1e6;

pub struct Crossings<'a> {
    pub probe: Probe<'a>,
    records: Vec<Record>,
    highest_peak: f64,
    /// The values that leave in the present stretch.
    leaving: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Record {
    peak: f64,
    crossings: u32,
    since: f64,
}

enum Finding {
    /// With the share of the allowed error that it used.
    Stays(f64),
    /// It reaches a bound at about the first fraction, and is clearly beyond at the second.
    Leaves(f64, f64),
    Unclear,
}

impl<'a> Crossings<'a> {
    pub fn new(machine: &Machine<'a>, first_step: f64) -> Self {
        let guards = &machine.program.guards;
        let records = vec![Record::default(); guards.outputs()];
        let probe = Probe::new(guards, first_step);
        Self { probe, records, highest_peak: HIGHEST_PEAK, leaving: Vec::new() }
    }

    /// Says what the values may do in steps that are not searched.
    pub fn grant(&mut self, intervals: &[Interval]) {
        let leeway = |(interval, record): (&Interval, &Record)| Leeway {
            largest: record.peak,
            ..Leeway::within(interval.lower, interval.upper.next_down(), 1e-14 * record.peak)
        };
        self.probe.leeways.clear();
        self.probe.leeways.extend(intervals.iter().zip(&self.records).map(leeway));
        self.probe.longest_unseen = 1.5 * self.probe.reach;
    }

    /// Takes in what was kept of those steps.
    pub fn catch_up(&mut self) {
        for (record, leeway) in self.records.iter_mut().zip(&self.probe.leeways) {
            record.peak = leeway.largest.min(self.highest_peak);
        }
    }

    /// The first time at which some value has just left its interval.
    pub fn first(
        &mut self,
        machine: &mut Machine,
        step: &Dense,
        whole: Option<Strided>,
        intervals: &[Interval],
        magnitude: f64,
    ) -> Solved<Option<f64>> {
        self.highest_peak = HIGHEST_PEAK * magnitude.max(1.0);
        let mut from = step.start;
        'stretches: while from < step.end {
            let stretch = self.probe.sample(machine, step, whole, from, step.end);
            let is_instant = is_instant(machine, step, &stretch);
            let (mut worst, mut earliest) = (0.0, None);
            self.leaving.clear();
            for (value, interval) in intervals.iter().enumerate() {
                match self.examine(machine, value, interval, is_instant) {
                    Finding::Stays(share) => worst = f64::max(worst, share),
                    Finding::Leaves(reaches, beyond) => {
                        self.leaving.push(value);
                        if earliest.is_none_or(|(first, _, _)| reaches < first) {
                            earliest = Some((reaches, beyond, value));
                        }
                    }
                    Finding::Unclear => {
                        self.probe.distrust(&stretch);
                        continue 'stretches;
                    }
                }
            }
            self.probe.trust(&stretch, worst);
            if let Some((reaches, beyond, value)) = earliest
                && let Some(time) =
                    self.locate(machine, step, intervals, &stretch, value, [reaches, beyond])
            {
                return self.count(machine, value, time).map(|()| Some(time));
            }
            from = stretch.end;
        }
        Ok(None)
    }

    #[inline]
    fn examine(
        &mut self,
        machine: &Machine,
        value: usize,
        interval: &Interval,
        is_instant: bool,
    ) -> Finding {
        let (samples, glance) = self.probe.of(value);
        if !glance.error.is_finite() || interval.lower.is_nan() || is_instant {
            return match samples.iter().position(|&sample| !interval.holds(sample)) {
                None if is_instant || samples.iter().all(|sample| !sample.is_finite()) => {
                    Finding::Stays(0.0)
                }
                Some(point) if is_instant => {
                    Finding::Leaves(0.0, self.probe.points.fractions[point])
                }
                _ => Finding::Unclear,
            };
        }
        let record = &mut self.records[value];
        record.peak = record.peak.max(glance.size()).min(self.highest_peak);
        let clearance = (glance.lowest - interval.lower).min(interval.upper - glance.highest);
        if clearance > FAR * glance.range() {
            return Finding::Stays(if glance.error <= 1e-13 * record.peak { 0.0 } else { 0.01 });
        }
        // Both sides of a kink agree near it, so rounding about one is not worth a stop.
        let is_kink = machine.program.watch_of(machine.program.foreseen + value).is_kink;
        let noise = 1e-14 * glance.size() + if is_kink { 1e-13 * record.peak } else { 0.0 };
        let rounding = noise + 1e-14 * record.peak;
        let share =
            (glance.error - rounding).max(0.0) / (SHAPE * glance.range() + f64::MIN_POSITIVE);
        if share > 1.0 {
            return Finding::Unclear;
        }
        if clearance > glance.overshoot() {
            return Finding::Stays(share);
        }
        let (polynomial, mut monotone_from) = (self.probe.points.fit(samples), 0.0);
        if polynomial.hull().into_iter().all(|end| interval.margin(end) > 4.0 * glance.error) {
            return Finding::Stays(share);
        }
        let is_exact = glance.error <= rounding + machine.rtol * glance.range();
        for turn in polynomial.turns() {
            let there = polynomial.value(turn);
            let margin = interval.margin(there);
            if turn < 1.0 && !is_exact && margin.abs() < 4.0 * glance.error {
                return Finding::Unclear;
            }
            if margin < -noise {
                let bound = if there < interval.lower { interval.lower } else { interval.upper };
                let width = (0.01 * glance.error / glance.range()).max(1e-16);
                return Finding::Leaves(
                    polynomial.nears(bound, [monotone_from, turn], width),
                    turn,
                );
            }
            monotone_from = turn;
        }
        Finding::Stays(share)
    }

    /// Finds the crossing on the values themselves, so that they are truly beyond at the result.
    fn locate(
        &self,
        machine: &mut Machine,
        step: &Dense,
        intervals: &[Interval],
        stretch: &Range<f64>,
        first: usize,
        fractions: [f64; 2],
    ) -> Option<f64> {
        let length = stretch.end - stretch.start;
        let [guess, beyond] =
            fractions.map(|fraction| (stretch.start + fraction * length).min(stretch.end));
        let width = (0.25 * machine.resolution(guess)).max(1e-16 * length);
        let mut margin = |time: f64| {
            machine.visit(step, time, Side::Left);
            let values = machine.run(&machine.program.guards);
            let margin = |&value: &usize| match intervals[value].holds(values[value]) {
                true => intervals[value].margin(values[value]).max(0.0),
                false => intervals[value].margin(values[value]).min(-f64::MIN_POSITIVE),
            };
            self.leaving.iter().map(margin).fold(f64::INFINITY, f64::min)
        };
        // Steps outward from the guess, ever further, until the crossing is bracketed.
        let earliest = stretch.start.max(step.start + width).min(step.end);
        let mut time = guess.max(earliest);
        let mut value = margin(time);
        let wait = value.abs() * length / self.probe.of(first).1.range();
        let mut stride = if wait < length { width.max(2.0 * wait) } else { width };
        let (is_inside, limit) =
            if value >= 0.0 { (true, beyond.max(earliest)) } else { (false, earliest) };
        while time != limit {
            let next =
                if is_inside { (time + stride).min(limit) } else { (time - stride).max(limit) };
            let found = margin(next);
            match (is_inside, found >= 0.0) {
                (true, false) => {
                    return Some(first_negative(margin, [time, next], [value, found], width));
                }
                (false, true) => {
                    return Some(first_negative(margin, [next, time], [found, value], width));
                }
                _ => (time, value, stride) = (next, found, 300.0 * stride),
            }
        }
        (!is_inside).then_some(time)
    }

    fn count(&mut self, machine: &Machine, value: usize, time: f64) -> Solved<()> {
        let (program, record) = (machine.program, &mut self.records[value]);
        if record.crossings == 0 {
            record.since = time;
        }
        record.crossings = (record.crossings + 1) % BURST;
        let pace = (time - record.since) / f64::from(BURST);
        let (elapsed, remaining) =
            (time - machine.get(program.start), machine.get(program.end) - time);
        let is_hopeless =
            pace * MOST_CROSSINGS < remaining.min(10.0 * elapsed) || pace < 1e-15 * remaining;
        let watch = program.watch_of(program.foreseen + value);
        if record.crossings == 0 && is_hopeless && watch.what != Watched::Hazard {
            let cause = if watch.order.is_some() { Cause::Sliding } else { Cause::Accumulating };
            return Err(Failure::new(time, watch.cite(), cause));
        }
        Ok(())
    }
}
