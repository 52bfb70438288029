//! Takes the measures of a solve from its continuous solution.

use std::ops::Range;

use super::dense::{Dense, Strided};
use super::explain::not_finite;
use super::failure::{Cause, Failure, Solved};
use super::machine::{Machine, Side};
use super::noise::Noise;
use super::polynomial::{Glance, Polynomial, first_negative};
use super::probe::{FAR, Leeway, Probe, SHAPE, instant};
use super::tally::{Piece, Tally};
use crate::compile::Measure;
use crate::tape::Bank;

const MOST_STRETCHES: usize = 2_000_000;

/// A step that needs this many stretches may be chasing rounding, and has its noise sounded.
const SUSPECT_STRETCHES: usize = 32;

pub struct Statistics<'a> {
    measures: &'a [Measure],
    pub probe: Probe<'a>,
    tallies: Vec<Tally>,
    noise: Noise,
    from: f64,
    is_broken: bool,
}

impl<'a> Statistics<'a> {
    pub fn new(machine: &Machine<'a>, first_step: f64) -> Self {
        let program = machine.program;
        let (measures, probe) = (&program.measures, Probe::new(&program.signals, first_step));
        Self {
            measures,
            probe,
            tallies: measures.iter().map(Tally::new).collect(),
            noise: Noise::default(),
            from: machine.get(program.from),
            is_broken: false,
        }
    }

    /// Whether the rest of the solve can change no measure.
    #[inline]
    pub fn are_decided(&self) -> bool {
        self.is_broken
            || (!self.tallies.is_empty()
                && self.tallies.iter().all(|tally| matches!(tally, Tally::First(Some(_)))))
    }

    /// Says what the signals may do in steps that are not followed here.
    pub fn grant(&mut self, machine: &Machine) {
        let (floor, mut leeways) = (machine.atol, std::mem::take(&mut self.probe.leeways));
        let leeway = |output: usize| match self.tallies.get(output) {
            Some(tally) => tally.leeway(floor, machine.rtol),
            None => self.probe.last(output).map(|cut| match cut < 0.0 {
                true => Leeway::within(f64::NEG_INFINITY, 0.0, floor),
                false => Leeway::within(0.0, f64::INFINITY, floor),
            }),
        };
        leeways.clear();
        leeways.extend((0..self.probe.outputs()).map_while(leeway));
        // The reach is set by accuracy, and a shape shows over a longer stretch.
        let is_granted = leeways.len() == self.probe.outputs();
        self.probe.longest_unseen = if is_granted { 4.0 * self.probe.reach } else { 0.0 };
        self.probe.leeways = leeways;
    }

    /// Takes in what was kept of those steps.
    pub fn catch_up(&mut self) {
        self.tallies
            .iter_mut()
            .zip(&self.probe.leeways)
            .for_each(|(tally, kept)| tally.catch_up(kept));
    }

    /// Follows the signals through a step, up to `until`.
    pub fn cover(
        &mut self,
        machine: &mut Machine,
        step: &Dense,
        whole: Option<Strided>,
        until: f64,
        magnitude: f64,
    ) -> Solved<()> {
        let (mut from, mut to, instant) =
            (step.start.max(self.from), until, instant(machine, step));
        self.noise.begin_step();
        for round in 1..MOST_STRETCHES {
            if from >= until || self.are_decided() {
                return Ok(());
            }
            if round % SUSPECT_STRETCHES == 0 {
                self.noise.sound(machine, step, from..until);
            }
            to = to.min(self.noise.advance(from));
            let stretch = self.probe.sample(machine, step, whole, from, to);
            let length = stretch.end - stretch.start;
            if length > instant {
                if let Some(cut) = self.first_cut(machine, step, &stretch, magnitude) {
                    // Up to the cut, and next time across it in an instant.
                    to = (cut - 0.25 * instant)
                        .max(from + 0.75 * instant)
                        .min(stretch.end.next_down());
                    continue;
                }
                let share = self.worst_error(machine, magnitude);
                if share > 1.0 {
                    self.probe.distrust(&stretch);
                    continue;
                }
                self.probe.trust(&stretch, share);
            } else {
                self.probe.trust(&stretch, 0.0);
            }
            for index in 0..self.tallies.len() {
                if self.tallies[index].is_open() {
                    self.take(machine, step, index, &stretch, length <= instant)?;
                }
            }
            (from, to) = (stretch.end, until);
        }
        Err(Failure::new(from, self.measures[0].origin.cite(), Cause::Stalled))
    }

    /// Takes signals that stand still for some time. Gives whether the solve should go on: it ends
    /// once the measures are decided, or at a signal that is not finite, which [`Self::finish`] reports.
    #[inline]
    pub fn hold(&mut self, machine: &Machine, signals: Strided, times: Range<f64>) -> bool {
        if times.end <= self.from {
            return true;
        }
        for (index, measure) in self.measures.iter().enumerate() {
            let (value, size) = (signals.get(index), self.size_before(index, machine));
            let tally = &mut self.tallies[index];
            self.is_broken |= tally.is_open() && !value.is_finite();
            if tally.may_change(&Glance { lowest: value, highest: value, error: 0.0 }) {
                let piece = Piece {
                    times: times.start.max(self.from)..times.end,
                    polynomial: Polynomial::line(value, value),
                };
                tally.take(&piece, measure, machine, || size.unwrap_or(0.0));
            }
        }
        !self.are_decided()
    }

    /// The time in the stretch at which a signal first has a jump or a kink.
    #[inline]
    fn first_cut(
        &self,
        machine: &mut Machine,
        step: &Dense,
        stretch: &Range<f64>,
        magnitude: f64,
    ) -> Option<f64> {
        let width = 0.2 * instant(machine, step);
        let cut = |output: usize| {
            let (samples, glance) = self.probe.of(output);
            let noise = 1e-13 * glance.size() + 1e-15 * magnitude + self.noise.of(output);
            let may_cross = glance.lowest - glance.overshoot() < -noise
                && glance.highest + glance.overshoot() > noise;
            let has_shape = glance.error <= noise + SHAPE * glance.range();
            let polynomial = (may_cross && has_shape).then(|| self.probe.points.fit(samples))?;
            // The polynomial only says where to look. About a pole, or a kink in the value itself
            // as in `min(a, b) - c`, it has zeros of its own.
            let mut value_at = |time| {
                machine.visit(step, time, Side::Left);
                machine.run(&machine.program.signals)[output]
            };
            let (mut since, mut before) = (stretch.start, samples[0]);
            for turn in polynomial.turns() {
                let time = stretch.start + turn * (stretch.end - stretch.start);
                let value = if turn == 1.0 { polynomial.last() } else { value_at(time) };
                let sign = before.signum();
                if before.abs() > noise && sign * value < -noise {
                    let ends = [sign * before, sign * value];
                    return Some(first_negative(
                        |t| sign * value_at(t),
                        [since, time],
                        ends,
                        width,
                    ));
                } else if value.abs() > noise {
                    (since, before) = (time, value);
                }
            }
            None
        };
        (self.tallies.len()..self.probe.outputs()).filter_map(cut).reduce(f64::min)
    }

    /// The largest error of a fitted polynomial, as a share of what is allowed.
    #[inline]
    fn worst_error(&self, machine: &Machine, magnitude: f64) -> f64 {
        let floor = machine.atol + 1e-12 * magnitude;
        let share = |output: usize| {
            let (samples, glance) = self.probe.of(output);
            let allowed = match self.tallies.get(output) {
                Some(tally) if !tally.is_open() || matches!(tally, Tally::Size(_)) => return 0.0,
                Some(_) => floor + 10.0 * machine.rtol * glance.size(),
                // A cut needs only its shape, and not even that while it is far from zero.
                None if glance.size() > (FAR + 1.0) * glance.range()
                    || !glance.error.is_finite() =>
                {
                    return 0.0;
                }
                None => floor + SHAPE * glance.range(),
            };
            match glance.error.is_finite() {
                true => (glance.error - self.noise.of(output)).max(0.0) / allowed,
                false => {
                    if samples[0].is_finite() {
                        2.0
                    } else {
                        0.0
                    }
                }
            }
        };
        (0..self.probe.outputs()).map(share).fold(0.0, f64::max)
    }

    #[inline]
    fn take(
        &mut self,
        machine: &mut Machine,
        step: &Dense,
        index: usize,
        stretch: &Range<f64>,
        is_instant: bool,
    ) -> Solved<()> {
        let (samples, glance) = self.probe.of(index);
        if let Some(point) = (!glance.error.is_finite())
            .then(|| samples.iter().position(|sample| !sample.is_finite()))
            .flatten()
        {
            let side = if point == 0 { Side::Right } else { Side::Left };
            machine.visit(step, self.probe.points.time(point, stretch.start, stretch.end), side);
            return Err(self.failure(machine, index));
        }
        if !self.tallies[index].may_change(&glance) {
            return Ok(());
        }
        let polynomial = match is_instant {
            true => Polynomial::line(samples[0], samples[samples.len() - 1]),
            false => self.probe.points.fit(samples),
        };
        let (measure, piece) =
            (&self.measures[index], Piece { times: stretch.clone(), polynomial });
        if let Tally::Extreme { sign, best, time } = &mut self.tallies[index] {
            // Where the polynomial turns, the signal itself is asked, so no overshoot is reported.
            for (turn, mut value) in piece.corners() {
                if *sign * value > *best && turn > 0.0 && turn < 1.0 {
                    machine.visit(step, piece.time(turn), Side::Left);
                    machine.project();
                    value = machine.run(&machine.program.signals)[index];
                }
                if *sign * value > *best {
                    (*best, *time) = (*sign * value, piece.time(turn));
                }
            }
            return Ok(());
        }
        let size = self.size_before(index, machine).unwrap_or(glance.size());
        let largest = || {
            let states = measure.states.iter().map(|&state| step.before.get(state as usize));
            states.map(f64::abs).fold(size, f64::max)
        };
        self.tallies[index].take(&piece, measure, machine, largest);
        Ok(())
    }

    /// For a depth, the size so far, but at least that of which the absolute tolerance is a share.
    #[inline]
    fn size_before(&self, index: usize, machine: &Machine) -> Option<f64> {
        match self.tallies[..=index] {
            [.., Tally::Size(size), Tally::Depth(_)] => {
                Some(size.max(1e3 * machine.atol / machine.rtol))
            }
            _ => None,
        }
    }

    fn failure(&self, machine: &mut Machine, index: usize) -> Box<Failure> {
        let Measure { origin, signal, .. } = &self.measures[index];
        not_finite(machine, format!("the measure `{}`", origin.one_line()), &[*signal], 0)
    }

    /// The measures as far as a solve has come that could not reach its end.
    pub fn so_far<'m>(&self, machine: &'m mut Machine, end: f64) -> &'m [f64] {
        for (index, (tally, measure)) in self.tallies.iter().zip(self.measures).enumerate() {
            machine.bank_mut(Bank::Given)[index] =
                tally.result(measure, machine, f64::NAN, self.from..end).unwrap_or(f64::NAN);
        }
        machine.run(&machine.program.columns)
    }

    /// The measures, once the machine is at the end of the solve. NaN is no value.
    pub fn finish<'m>(&mut self, machine: &'m mut Machine) -> Solved<&'m [f64]> {
        let (program, end) = (machine.program, machine.time());
        let last = machine.run(&program.signals)[..self.tallies.len()].to_vec();
        for (index, &value) in last.iter().enumerate() {
            let is_needed = (end >= self.from || self.is_broken)
                && !matches!(self.tallies[index], Tally::First(Some(_)));
            if is_needed && !value.is_finite() {
                return Err(self.failure(machine, index));
            }
            let (tally, measure) = (&mut self.tallies[index], &self.measures[index]);
            if is_needed && !matches!(tally, Tally::Cycles(..) | Tally::Depth(_)) {
                tally.take(
                    &Piece { times: end..end, polynomial: Polynomial::line(value, value) },
                    measure,
                    machine,
                    || 0.0,
                );
            }
            let result = tally
                .result(measure, machine, value, self.from..end)
                .filter(|_| end >= self.from || matches!(tally, Tally::First(_)));
            machine.bank_mut(Bank::Given)[index] = result.unwrap_or(f64::NAN);
        }
        Ok(machine.run(&program.columns))
    }
}
