//! The period and the damping of a signal, from its last clear cycles.

use std::collections::VecDeque;
use std::ops::Range;

/// Enough swings for a few cycles with several peaks each.
const KEPT: usize = 64;
const MOST_PEAKS_IN_A_CYCLE: usize = 8;

#[derive(Clone, Copy)]
pub struct Point {
    pub time: f64,
    pub value: f64,
    /// The signal's integral up to here, from an [origin](Cycles::move_origin) that keeps it small.
    pub area: f64,
}

/// The way from one turning point to the next.
struct Swing {
    times: Range<f64>,
    size: f64,
    /// The mean time at which its levels are passed. On a flat top, errors decide where the signal
    /// turns, but they hardly move this.
    middle: f64,
}

impl Swing {
    fn between(from: Point, to: Point) -> Self {
        let rise = to.value - from.value;
        let excess = to.area - from.area - from.value * (to.time - from.time);
        Self { times: from.time..to.time, size: rise.abs(), middle: to.time - excess / rise }
    }
}

/// Follows the turning points of a signal that stand out from its noise.
#[derive(Default)]
pub struct Cycles {
    /// The latest is first.
    swings: VecDeque<Swing>,
    last_turn: Option<Point>,
    /// The extreme since the last turning point, or else the start.
    extreme: Option<Point>,
    /// 1 if rising, -1 if falling, 0 before the first clear move.
    direction: f64,
    /// The noise at the last turning point.
    noise: f64,
}

impl Cycles {
    /// Takes the next point of the signal, which is monotone from the point before. A swing counts
    /// if it is larger than `noise`.
    pub fn follow(&mut self, point: Point, noise: impl FnOnce() -> f64) {
        let extreme = *self.extreme.get_or_insert(point);
        let change = point.value - extreme.value;
        if change * self.direction > 0.0 {
            self.extreme = Some(point);
            return;
        }
        let noise = noise();
        if change.abs() > noise {
            self.noise = noise;
            if self.direction != 0.0
                && let Some(turn) = self.last_turn.replace(extreme)
            {
                self.swings.truncate(KEPT - 1);
                self.swings.push_front(Swing::between(turn, extreme));
            }
            (self.extreme, self.direction) = (Some(point), change.signum());
        }
    }

    /// Counts the areas of later points from where this one has been reached.
    pub fn move_origin(&mut self, area: f64) {
        self.last_turn.iter_mut().chain(&mut self.extreme).for_each(|point| point.area -= area);
    }

    /// Which way the signal is going, and the time and the value that it has come to.
    pub fn course(&self) -> Option<(f64, (f64, f64))> {
        self.extreme.map(|point| (self.direction, (point.time, point.value)))
    }

    /// The period and the rate of decay, if there has been a whole cycle.
    pub fn estimate(&self) -> Option<[f64; 2]> {
        let count = Some(self.swings.len()).filter(|&count| count >= 2)?;
        let time = |back: usize| self.swings[back].middle;
        let size = |back: usize| self.swings[back].size;
        let decay = |apart: usize, time: f64| (size(apart) / size(0)).ln() / time;
        if count == 2 {
            let period = self.swings[0].times.end - self.swings[1].times.start;
            return Some([period, decay(1, 0.5 * period)]);
        }
        // Swings that are barely clear of the noise differ by chance, which is no pattern.
        let slack = 0.01 + 0.1 * (self.noise / size(0)).min(1.0);
        // A cycle spans the fewest swings after which both their times and their sizes repeat.
        let repeats = |&span: &usize| {
            let agree = |a: f64, b: f64| (a - b).abs() <= slack * a.abs();
            (1..span).all(|back| {
                agree(time(0) - time(span), time(back) - time(back + span))
                    && agree(size(0) / size(span), size(back) / size(back + span))
            }) && agree(size(0) / size(span), size(span) / size(2 * span))
        };
        let spans = (1..=MOST_PEAKS_IN_A_CYCLE).map(|peaks| 2 * peaks);
        let (span, cycles) = match spans.take_while(|span| 2 * span < count).find(repeats) {
            Some(span) => (span, 2),
            // With no pattern, as in noise or chaos, a mean over many cycles says the most.
            None if count > 16 => (2, (count - 1) / 2),
            None => (2, 1),
        };
        let elapsed = time(0) - time(span * cycles);
        Some([elapsed / cycles as f64, decay(span * cycles, elapsed)])
    }
}
