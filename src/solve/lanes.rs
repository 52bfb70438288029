//! The lanes of a batch, as the surroundings of its tapes.
//!
//! The stages of a step mostly read the same stored step. So each read keeps every lane's current
//! polynomial side by side, evaluates them as vectors, and goes to a lane only when it moves on.

use std::ops::Range;

use super::lane::Lane;
use crate::compile::Program;
use crate::tape::{Owner, Read, Row, Rows, Source, Surroundings, each};

/// The rows of one read's cache. The coefficients follow, from the constant term up.
const FROM: usize = 0;
const UNTIL: usize = 1;
const INVERSE_LENGTH: usize = 2;
const COEFFICIENTS: usize = 3;

pub struct Lanes<'a, const L: usize> {
    pub all: [Option<Box<Lane<'a>>>; L],
    caches: Rows<L>,
    rows_per_cache: usize,
    /// The latest anchor that each lane has read through a cache.
    furthest: Row<L>,
}

impl<'a, const L: usize> Lanes<'a, L> {
    pub fn new(program: &Program, degree: usize) -> Self {
        let rows_per_cache = COEFFICIENTS + degree + 1;
        let caches = Rows::zeros(if L > 1 { program.layout.reads() * rows_per_cache } else { 0 });
        Self { all: std::array::from_fn(|_| None), caches, rows_per_cache, furthest: [f64::MIN; L] }
    }

    #[inline(always)]
    pub fn iter(&mut self) -> impl Iterator<Item = (usize, &mut Lane<'a>)> {
        self.all
            .iter_mut()
            .enumerate()
            .filter_map(|(place, lane)| Some((place, &mut **lane.as_mut()?)))
    }

    pub fn insert(&mut self, place: usize, lane: Box<Lane<'a>>) {
        self.all[place] = Some(lane);
        self.caches
            .chunks_exact_mut(self.rows_per_cache)
            .for_each(|cache| cache[UNTIL][place] = f64::MIN);
    }

    /// Drops what was cached from the last step of a history, which may since have changed or ended.
    #[inline(always)]
    pub fn forget_guesses(&mut self) {
        self.furthest = [f64::MIN; L];
        for cache in self.caches.chunks_exact_mut(self.rows_per_cache) {
            cache[UNTIL] =
                cache[UNTIL].map(|until| if until == f64::INFINITY { f64::MIN } else { until });
        }
    }

    pub fn furthest(&self) -> Row<L> {
        self.furthest
    }

    #[inline(always)]
    fn read_cached(&mut self, read: &Read, times: &Row<L>, anchors: &Row<L>) -> Row<L> {
        let cache = &mut self.caches[read.number * self.rows_per_cache..][..self.rows_per_cache];
        let (cache, coefficients) =
            cache.split_first_chunk_mut::<COEFFICIENTS>().expect("a cache has its heading");
        let (lanes, furthest) = (&mut self.all, &mut self.furthest);
        let mut missing = 0u32;
        for i in 0..L {
            missing |=
                u32::from(!((cache[FROM][i] <= anchors[i]) & (anchors[i] < cache[UNTIL][i]))) << i;
        }
        *furthest = each(|i| if anchors[i] > furthest[i] { anchors[i] } else { furthest[i] });
        while missing != 0 {
            let place = missing.trailing_zeros() as usize % L;
            missing &= missing - 1;
            let Some(lane) = &mut lanes[place] else { continue };
            let history = &mut lane.machine.past.history;
            let (times, inverse_length, mut terms) = history.polynomial(read, anchors[place]);
            (cache[FROM][place], cache[UNTIL][place]) = (times.start, times.end);
            cache[INVERSE_LENGTH][place] = inverse_length;
            coefficients.iter_mut().for_each(|row| row[place] = terms.next().unwrap_or(0.0));
        }
        let theta: Row<L> =
            each(|i| super::history::fraction(times[i], cache[FROM][i], cache[INVERSE_LENGTH][i]));
        let mut sum = [0.0; L];
        for row in coefficients.iter().rev() {
            sum = each(|i| sum[i] * theta[i] + row[i]);
        }
        sum
    }
}

impl<const L: usize> Surroundings for Lanes<'_, L> {
    #[inline(always)]
    fn past(&mut self, owner: Owner, read: &Read, times: &[f64], anchors: &[f64], out: &mut [f64]) {
        match (owner, times.first_chunk(), anchors.first_chunk()) {
            (Owner::Each, Some(times), Some(anchors)) if L > 1 && read.derivative == 0 => {
                out[..L].copy_from_slice(&self.read_cached(read, times, anchors));
            }
            (Owner::Each, ..) => {
                for (place, lane) in self.iter() {
                    let own = place..=place;
                    lane.machine.past.past(
                        owner,
                        read,
                        &times[own.clone()],
                        &anchors[own.clone()],
                        &mut out[own],
                    );
                }
            }
            (Owner::Lane(place), ..) => {
                self.all[place]
                    .iter_mut()
                    .for_each(|lane| lane.machine.past.past(owner, read, times, anchors, out));
            }
        }
    }

    fn lookup(&mut self, place: usize, source: Source, time: f64, anchor: f64) -> [f64; 2] {
        self.all[place]
            .as_mut()
            .map_or([0.0; 2], |lane| lane.machine.past.lookup(0, source, time, anchor))
    }

    fn cuts(
        &mut self,
        place: usize,
        source: Option<Source>,
        window: Range<f64>,
        cuts: &mut Vec<f64>,
    ) {
        if let Some(lane) = &mut self.all[place] {
            lane.machine.past.cuts(0, source, window, cuts);
        }
    }

    fn tolerance(&self, place: usize) -> Option<[f64; 2]> {
        self.all[place].as_ref().map(|lane| lane.machine.past.tolerance)
    }
}
