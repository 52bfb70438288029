//! Takes the measures of a solve from its continuous solution.

use std::collections::VecDeque;
use std::ops::Range;

use super::cycles::Cycles;
use super::dense::{Dense, Strided};
use super::explain::not_finite;
use super::failure::{Cause, Failure, Solved};
use super::machine::{Machine, Side};
use super::polynomial::{Glance, Polynomial};
use super::probe::{Probe, instant};
use crate::compile::{Measure, Statistic};
use crate::tape::Bank;

/// Swings are clear if they exceed the tolerance by the first factor or, failing any, the second.
const CLARITY: [f64; 2] = [3e4, 100.0];

/// A signal that needs more stretches in one step is rounding noise.
const MOST_STRETCHES: usize = 2_000_000;

/// A signal over a stretch of time.
#[derive(Clone)]
struct Piece {
    times: Range<f64>,
    polynomial: Polynomial,
}

enum Tally {
    Final,
    /// The greatest value of the signal times `sign`, and when it first has that.
    Extreme {
        time: f64,
        sign: f64,
        best: f64,
    },
    Size(f64),
    Total(f64),
    First(Option<f64>),
    Cycles(Box<[Cycles; 2]>),
    Settling(Box<[Envelope; 2]>),
}

pub struct Statistics<'a> {
    measures: &'a [Measure],
    probe: Probe<'a>,
    tallies: Vec<Tally>,
    from: f64,
    is_broken: bool,
}

impl<'a> Statistics<'a> {
    pub fn new(machine: &Machine<'a>, first_step: f64) -> Self {
        let program = machine.program;
        let tally = |measure: &Measure| match measure.statistic {
            Statistic::Final => Tally::Final,
            Statistic::Size => Tally::Size(0.0),
            Statistic::Min | Statistic::TimeOfMin => {
                Tally::Extreme { time: f64::NAN, sign: -1.0, best: f64::NEG_INFINITY }
            }
            Statistic::Max => Tally::Extreme { time: f64::NAN, sign: 1.0, best: f64::NEG_INFINITY },
            Statistic::Mean | Statistic::Integral => Tally::Total(0.0),
            Statistic::First => Tally::First(None),
            Statistic::Period | Statistic::Damping => Tally::Cycles(Box::default()),
            Statistic::Settling { .. } => Tally::Settling(
                [1.0, -1.0].map(|sign| Envelope { sign, peaks: VecDeque::new() }).into(),
            ),
        };
        let (measures, probe) = (&program.measures, Probe::new(&program.signals, first_step));
        Self {
            measures,
            probe,
            tallies: measures.iter().map(tally).collect(),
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
        for _ in 0..MOST_STRETCHES {
            if from >= until || self.are_decided() {
                return Ok(());
            }
            let stretch = self.probe.sample(machine, step, whole, from, to);
            let length = stretch.end - stretch.start;
            if length > instant {
                if let Some(cut) = self.first_cut(magnitude) {
                    // Up to the cut, and next time across it in an instant.
                    to = (from + (cut * length - 0.25 * instant).max(0.75 * instant))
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
        for (index, (tally, measure)) in self.tallies.iter_mut().zip(self.measures).enumerate() {
            let value = signals.get(index);
            self.is_broken |= tally.is_open() && !value.is_finite();
            if tally.may_change(&Glance { lowest: value, highest: value, error: 0.0 }) {
                let piece = Piece {
                    times: times.start.max(self.from)..times.end,
                    polynomial: Polynomial::line(value, value),
                };
                tally.take(&piece, measure, machine, || 0.0);
            }
        }
        !self.are_decided()
    }

    /// The fraction of the stretch at which a signal first has a jump or a kink.
    #[inline]
    fn first_cut(&self, magnitude: f64) -> Option<f64> {
        let cut = |output: usize| {
            let (samples, glance) = self.probe.of(output);
            let noise = 1e-13 * glance.size() + 1e-15 * magnitude;
            let may_cross = glance.lowest - glance.overshoot() < -noise
                && glance.highest + glance.overshoot() > noise;
            let polynomial =
                (may_cross && glance.error.is_finite()).then(|| self.probe.points.fit(samples))?;
            let (mut from, mut sign) = (0.0, 0.0);
            for turn in std::iter::once(0.0).chain(polynomial.turns()) {
                let value = polynomial.value(turn);
                if value * sign < -noise {
                    return Some(polynomial.reaches(0.0, from, turn));
                } else if value.abs() > noise {
                    (from, sign) = (turn, value.signum());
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
                None if glance.size() > 21.0 * glance.range() || !glance.error.is_finite() => {
                    return 0.0;
                }
                None => floor + 1e-3 * glance.range(),
            };
            match glance.error.is_finite() {
                true => glance.error / allowed,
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
        let largest = || {
            measure
                .states
                .iter()
                .map(|&state| step.before.get(state as usize).abs())
                .fold(glance.size(), f64::max)
        };
        self.tallies[index].take(&piece, measure, machine, largest);
        Ok(())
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
            if is_needed && !matches!(tally, Tally::Cycles(_)) {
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

impl Piece {
    fn time(&self, fraction: f64) -> f64 {
        self.times.start + fraction * (self.times.end - self.times.start)
    }

    /// The start, the turning points and the end, as fractions and values.
    fn corners(&self) -> impl DoubleEndedIterator<Item = (f64, f64)> {
        std::iter::once(0.0)
            .chain(self.polynomial.turns())
            .map(|turn| (turn, self.polynomial.value(turn)))
    }

    fn peak(&self, sign: f64) -> f64 {
        self.corners().map(|(_, value)| sign * value).fold(f64::NEG_INFINITY, f64::max)
    }
}

impl Tally {
    #[inline]
    fn is_open(&self) -> bool {
        !matches!(self, Self::Final | Self::First(Some(_)))
    }

    #[inline]
    fn may_change(&self, glance: &Glance) -> bool {
        match *self {
            Self::Size(largest) => glance.highest > largest,
            Self::Extreme { sign, best, .. } => {
                (sign * glance.lowest).max(sign * glance.highest) + glance.overshoot() > best
            }
            Self::First(_) => glance.highest != 0.0,
            _ => true,
        }
    }

    /// `largest` gives the size of what the signal is made of.
    fn take(
        &mut self,
        piece: &Piece,
        measure: &Measure,
        machine: &Machine,
        largest: impl Fn() -> f64,
    ) {
        match self {
            Self::Extreme { sign, best, time } if piece.peak(*sign) > *best => {
                (*best, *time) = (piece.peak(*sign), piece.times.start)
            }
            Self::Size(largest) => {
                *largest = largest.max(piece.polynomial.first()).max(piece.polynomial.last())
            }
            Self::Total(total) => {
                *total += piece.polynomial.mean() * (piece.times.end - piece.times.start)
            }
            Self::First(time @ None) if piece.polynomial.first() != 0.0 => {
                *time = Some(piece.times.start)
            }
            Self::First(time @ None) if piece.polynomial.last() != 0.0 => {
                *time = Some(piece.times.end)
            }
            Self::Final | Self::First(_) | Self::Extreme { .. } => {}
            Self::Cycles(trackers) => {
                for (turn, value) in piece.corners() {
                    for (cycles, clarity) in trackers.iter_mut().zip(CLARITY) {
                        cycles.follow(piece.time(turn), value, || {
                            clarity * (machine.atol + machine.rtol * largest())
                        });
                    }
                }
            }
            Self::Settling(envelopes) => {
                let Statistic::Settling { band } = measure.statistic else { return };
                envelopes.iter_mut().for_each(|envelope| envelope.add(piece));
                Envelope::forget_unsettled(envelopes, machine.get(band));
            }
        }
    }

    fn result(
        &self,
        measure: &Measure,
        machine: &Machine,
        last: f64,
        times: Range<f64>,
    ) -> Option<f64> {
        match (self, measure.statistic) {
            (Self::Extreme { time, .. }, Statistic::TimeOfMin) => Some(*time),
            (Self::Extreme { sign, best, .. }, _) => Some(sign * best),
            (Self::Size(largest), _) => Some(*largest),
            (Self::Total(total), Statistic::Integral) => Some(*total),
            (Self::Total(total), _) if times.end > times.start => {
                Some(total / (times.end - times.start))
            }
            (Self::First(time), _) => *time,
            (Self::Cycles(trackers), statistic) => {
                let [period, damping] = trackers.iter().find_map(Cycles::estimate)?;
                Some(if matches!(statistic, Statistic::Period) { period } else { damping })
            }
            (Self::Settling(envelopes), Statistic::Settling { band }) => {
                let last_beyond = |envelope: &Envelope| {
                    envelope.last_above(envelope.sign * last + machine.get(band))
                };
                Some(envelopes.iter().filter_map(last_beyond).fold(times.start, f64::max))
            }
            _ => Some(last),
        }
    }
}

/// The pieces in which the signal times `sign` is higher than ever after. The last time that it
/// is above any level lies in one of them, so the final value need not be known in advance.
struct Envelope {
    sign: f64,
    peaks: VecDeque<(f64, Piece)>,
}

impl Envelope {
    fn add(&mut self, piece: &Piece) {
        let peak = piece.peak(self.sign);
        while self.peaks.pop_back_if(|(earlier, _)| *earlier <= peak).is_some() {}
        self.peaks.push_back((peak, piece.clone()));
    }

    /// If the signal still spans two bands after a piece, it settles later than that piece.
    fn forget_unsettled(envelopes: &mut [Self; 2], band: f64) {
        loop {
            let [upper, lower] = [0, 1].map(|side| envelopes[side].peaks[0].1.times.start);
            let [older, other] = if upper <= lower { [0, 1] } else { [1, 0] };
            let since = envelopes[older].peaks[0].1.times.end;
            let later = envelopes[other].peaks.iter().find(|(_, piece)| piece.times.start >= since);
            match (envelopes[older].peaks.get(1), later) {
                (Some((a, _)), Some((b, _))) if a + b > 2.0 * band => {
                    _ = envelopes[older].peaks.pop_front()
                }
                _ => return,
            }
        }
    }

    fn last_above(&self, level: f64) -> Option<f64> {
        let (_, piece) = self.peaks.iter().rfind(|(peak, _)| *peak > level)?;
        let mut later = 1.0;
        for (turn, value) in piece.corners().rev() {
            if self.sign * value > level {
                return Some(piece.time(piece.polynomial.reaches(self.sign * level, turn, later)));
            }
            later = turn;
        }
        None
    }
}
