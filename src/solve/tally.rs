//! What each kind of statistic keeps of its signal.

use std::collections::VecDeque;
use std::ops::Range;

use super::cycles::{Cycles, Point};
use super::machine::Machine;
use super::polynomial::{Glance, Polynomial};
use super::probe::Leeway;
use crate::compile::{Measure, Statistic};

/// Swings are clear if they exceed the tolerance by the first factor or, failing any, the second.
const CLARITY: [f64; 2] = [3e4, 100.0];

/// A signal over a stretch of time.
#[derive(Clone)]
pub struct Piece {
    pub times: Range<f64>,
    pub polynomial: Polynomial,
}

pub enum Tally {
    Final,
    /// The greatest value of the signal times `sign`, and when it first has that.
    Extreme {
        time: f64,
        sign: f64,
        best: f64,
    },
    Size(f64),
    /// The lowest share that it has been of the size so far.
    Depth(f64),
    Total(f64),
    First(Option<f64>),
    /// With the integral over the steps that they have not seen since their last piece.
    Cycles(Box<[Cycles; 2]>, f64),
    Settling(Box<[Envelope; 2]>),
}

impl Piece {
    pub fn time(&self, fraction: f64) -> f64 {
        self.times.start + fraction * (self.times.end - self.times.start)
    }

    /// The start, the turning points and the end, as fractions and values.
    pub fn corners(&self) -> impl DoubleEndedIterator<Item = (f64, f64)> {
        std::iter::once(0.0)
            .chain(self.polynomial.turns())
            .map(|turn| (turn, self.polynomial.value(turn)))
    }

    /// The integral up to a fraction.
    fn area(&self, fraction: f64) -> f64 {
        self.polynomial.integral(fraction) * (self.times.end - self.times.start)
    }

    fn peak(&self, sign: f64) -> f64 {
        self.corners().map(|(_, value)| sign * value).fold(f64::NEG_INFINITY, f64::max)
    }
}

impl Tally {
    pub fn new(measure: &Measure) -> Self {
        match measure.statistic {
            Statistic::Final => Self::Final,
            Statistic::Size => Self::Size(0.0),
            Statistic::Depth => Self::Depth(0.0),
            Statistic::Min | Statistic::TimeOfMin => {
                Self::Extreme { time: f64::NAN, sign: -1.0, best: f64::NEG_INFINITY }
            }
            Statistic::Max => Self::Extreme { time: f64::NAN, sign: 1.0, best: f64::NEG_INFINITY },
            Statistic::Mean | Statistic::Integral => Self::Total(0.0),
            Statistic::First => Self::First(None),
            Statistic::Period | Statistic::Damping => Self::Cycles(Box::default(), 0.0),
            Statistic::Settling { .. } => Self::Settling(
                [1.0, -1.0].map(|sign| Envelope { sign, peaks: VecDeque::new() }).into(),
            ),
        }
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        !matches!(self, Self::Final | Self::First(Some(_)))
    }

    #[inline]
    pub fn may_change(&self, glance: &Glance) -> bool {
        match *self {
            Self::Size(largest) => glance.highest > largest,
            Self::Extreme { sign, best, .. } => {
                (sign * glance.lowest).max(sign * glance.highest) + glance.overshoot() > best
            }
            Self::Depth(_) => glance.lowest < 0.0,
            Self::First(_) => glance.highest != 0.0,
            _ => true,
        }
    }

    /// What the signal may do in steps that the tally does not see, if there is any such thing.
    /// An error of `floor` is none.
    pub fn leeway(&self, floor: f64, rtol: f64) -> Option<Leeway> {
        let (below, above) = (f64::NEG_INFINITY, f64::INFINITY);
        let free = Leeway::within(below, above, floor);
        let summed = |total| Leeway { total, precision: 10.0 * rtol, shape: 0.0, ..free };
        Some(match *self {
            Self::Final | Self::First(Some(_)) => free,
            Self::First(None) => Leeway::within(0.0, 0.0, floor),
            Self::Size(largest) => Leeway { largest, ..free },
            Self::Depth(_) => Leeway { low: -floor, ..free },
            Self::Total(total) => summed(total),
            Self::Extreme { sign: direction @ 1.0, best, .. } => {
                Leeway { high: best, direction, ..free }
            }
            Self::Extreme { sign: direction, best, .. } => Leeway { low: -best, direction, ..free },
            Self::Cycles(ref trackers, unseen) => {
                let [course, other] = trackers.each_ref().map(Cycles::course);
                let (direction, (latest_time, latest)) = course.filter(|_| course == other)?;
                Leeway { low: above, direction, latest, latest_time, ..summed(unseen) }
            }
            Self::Settling(_) => return None,
        })
    }

    /// Takes in what was kept of those steps.
    pub fn catch_up(&mut self, &Leeway { largest, total, latest, latest_time, .. }: &Leeway) {
        match self {
            Self::Size(own) => *own = largest,
            Self::Total(own) => *own = total,
            Self::Extreme { sign, best, time } if *sign * latest > *best => {
                (*best, *time) = (*sign * latest, latest_time)
            }
            Self::Cycles(trackers, unseen) => {
                let point = Point { time: latest_time, value: latest, area: total };
                trackers.iter_mut().for_each(|cycles| cycles.follow(point, || f64::INFINITY));
                *unseen = total;
            }
            _ => {}
        }
    }

    /// `largest` gives the size of what the signal is made of.
    pub fn take(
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
            Self::Depth(depth) => *depth = depth.min(-piece.peak(-1.0) / largest()),
            Self::Total(total) => *total += piece.area(1.0),
            Self::First(time @ None) if piece.polynomial.first() != 0.0 => {
                *time = Some(piece.times.start)
            }
            Self::First(time @ None) if piece.polynomial.last() != 0.0 => {
                *time = Some(piece.times.end)
            }
            Self::Final | Self::First(_) | Self::Extreme { .. } => {}
            Self::Cycles(trackers, unseen) => {
                let mut area = 0.0;
                for (turn, value) in piece.corners() {
                    area = *unseen + piece.area(turn);
                    for (cycles, clarity) in trackers.iter_mut().zip(CLARITY) {
                        cycles.follow(Point { time: piece.time(turn), value, area }, || {
                            clarity * (machine.atol + machine.rtol * largest())
                        });
                    }
                }
                trackers.iter_mut().for_each(|cycles| cycles.move_origin(area));
                *unseen = 0.0;
            }
            Self::Settling(envelopes) => {
                let Statistic::Settling { band } = measure.statistic else { return };
                envelopes.iter_mut().for_each(|envelope| envelope.add(piece));
                Envelope::forget_unsettled(envelopes, machine.get(band));
            }
        }
    }

    pub fn result(
        &self,
        measure: &Measure,
        machine: &Machine,
        last: f64,
        times: Range<f64>,
    ) -> Option<f64> {
        match (self, measure.statistic) {
            (Self::Extreme { time, .. }, Statistic::TimeOfMin) => Some(*time),
            (Self::Extreme { sign, best, .. }, _) => Some(sign * best),
            (Self::Size(value) | Self::Depth(value), _) => Some(*value),
            (Self::Total(total), Statistic::Integral) => Some(*total),
            (Self::Total(total), _) if times.end > times.start => {
                Some(total / (times.end - times.start))
            }
            (Self::First(time), _) => *time,
            (Self::Cycles(trackers, _), statistic) => {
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
pub struct Envelope {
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
