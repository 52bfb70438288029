//! The period and the damping of a signal, from its last clear cycles.

use std::collections::VecDeque;

/// Enough turning points for a few cycles with several peaks each.
const KEPT: usize = 64;
const MOST_PEAKS_IN_A_CYCLE: usize = 8;

/// Follows the turning points of a signal that stand out from its noise.
#[derive(Default)]
pub struct Cycles {
    /// Times and values of peaks and troughs in turn.
    turns: VecDeque<(f64, f64)>,
    /// The extreme since the last turning point, or else the start.
    extreme: Option<(f64, f64)>,
    /// 1 if rising, -1 if falling, 0 before the first clear move.
    direction: f64,
    /// The noise at the last turning point.
    noise: f64,
}

impl Cycles {
    /// Takes the next point of the signal, which is monotone from the point before. A swing counts
    /// if it is larger than `noise`.
    pub fn follow(&mut self, time: f64, value: f64, noise: impl FnOnce() -> f64) {
        let extreme = *self.extreme.get_or_insert((time, value));
        let change = value - extreme.1;
        if change * self.direction > 0.0 {
            self.extreme = Some((time, value));
            return;
        }
        let noise = noise();
        if change.abs() > noise {
            self.noise = noise;
            if self.direction != 0.0 {
                if self.turns.len() == KEPT {
                    self.turns.pop_front();
                }
                self.turns.push_back(extreme);
            }
            (self.extreme, self.direction) = (Some((time, value)), change.signum());
        }
    }

    /// Which way the signal is going, and the time and the value that it has come to.
    pub fn course(&self) -> Option<(f64, (f64, f64))> {
        Some((self.direction, self.extreme?))
    }

    /// The period and the rate of decay, if there has been a whole cycle.
    pub fn estimate(&self) -> Option<[f64; 2]> {
        let last = self.turns.len().checked_sub(1).filter(|&last| last >= 2)?;
        let time = |back: usize| self.turns[last - back].0;
        let swing = |back: usize| (self.turns[last - back].1 - self.turns[last - back - 1].1).abs();
        // Swings that are barely clear of the noise differ by chance, which is no pattern.
        let slack = 0.01 + 0.1 * (self.noise / swing(0)).min(1.0);
        // A cycle spans the fewest turning points after which both times and swings repeat.
        let repeats = |&span: &usize| {
            let agree = |a: f64, b: f64| (a - b).abs() <= slack * a.abs();
            (1..span).all(|back| {
                agree(time(0) - time(span), time(back) - time(back + span))
                    && agree(swing(0) / swing(span), swing(back) / swing(back + span))
            }) && agree(swing(0) / swing(span), swing(span) / swing(2 * span))
        };
        let spans = (1..=MOST_PEAKS_IN_A_CYCLE).map(|peaks| 2 * peaks);
        let (span, cycles) = match spans.take_while(|span| 2 * span < last).find(repeats) {
            Some(span) => (span, 2),
            // With no pattern, as in noise or chaos, a mean over many cycles says the most.
            None if last > 16 => (2, (last - 1) / 2),
            None => (2, 1),
        };
        let period = (time(0) - time(span * cycles)) / cycles as f64;
        let apart = (span * cycles).min(last - 1);
        let middle = |back: usize| time(back) + time(back + 1);
        Some([period, 2.0 * (swing(apart) / swing(0)).ln() / (middle(0) - middle(apart))])
    }
}
