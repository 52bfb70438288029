//! The path of a Poisson process, drawn as far as it is looked at.

use std::collections::VecDeque;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::Exp1;

use crate::compile::{Process, Size};

/// More arrivals than this within the reach of a delay would fill the memory.
const MOST_KEPT: usize = 1 << 23;

/// The random numbers of one stream of one run. They do not depend on the parameters, so the
/// points of a sweep share them.
pub fn random_stream(seed: u64, run: u64, stream: u64) -> ChaCha8Rng {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    key[8..16].copy_from_slice(&run.to_le_bytes());
    let mut random = ChaCha8Rng::from_seed(key);
    random.set_stream(stream);
    random
}

#[derive(Clone, Copy)]
pub struct Arrival {
    pub time: f64,
    pub size: f64,
    /// The sum of all sizes, this one included.
    pub total: f64,
}

pub struct Arrivals {
    random: ChaCha8Rng,
    rate: f64,
    size: Size<f64>,
    /// Begins with an arrival that is out of reach, or with a blank one before the start.
    kept: VecDeque<Arrival>,
    forgotten: usize,
    latest: Arrival,
}

impl Arrivals {
    pub fn new(process: &Process, fixed: &[f64], start: f64, seed: u64, run: u64) -> Self {
        let blank = Arrival { time: f64::NEG_INFINITY, size: 0.0, total: 0.0 };
        Self {
            random: random_stream(seed, run, process.stream),
            rate: fixed[process.rate.0],
            size: process.size.map(|value| fixed[value.0]),
            kept: VecDeque::from([blank]),
            forgotten: 0,
            latest: Arrival { time: start, ..blank },
        }
    }

    fn draw(&mut self) {
        let mut exponential = || self.random.sample::<f64, _>(Exp1);
        let time = self.latest.time + exponential() / self.rate;
        let size = match self.size {
            Size::Constant(size) => size,
            Size::Geometric { mean } => Size::geometric(mean, exponential()),
            Size::Exponential { mean } => mean * exponential(),
            Size::Uniform(low, high) => low + (high - low) * self.random.random::<f64>(),
        };
        self.latest = Arrival { time, size, total: self.latest.total + size };
        self.kept.push_back(self.latest);
    }

    /// The arrival with this number, counting from 1.
    pub fn nth(&mut self, number: usize) -> Arrival {
        while self.forgotten + self.kept.len() <= number {
            self.draw();
        }
        self.kept[number - self.forgotten]
    }

    /// The last arrival up to `time`, and the time of the next. Nothing if there are too many.
    pub fn around(&mut self, time: f64) -> Option<(Arrival, f64)> {
        while self.kept.len() < 2 || self.latest.time <= time {
            if self.kept.len() == MOST_KEPT {
                return None;
            }
            self.draw();
        }
        let next = self.kept.partition_point(|arrival| arrival.time <= time).max(1);
        Some((self.kept[next - 1], self.kept[next].time))
    }

    pub fn forget_before(&mut self, time: f64) {
        while self.kept.get(1).is_some_and(|next| next.time < time) {
            self.kept.pop_front();
            self.forgotten += 1;
        }
    }
}
