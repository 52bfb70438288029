//! The lanes of a batch, as the surroundings of its tapes.
//!
//! The stages of a step mostly read the same stored step. So each read keeps every lane's current
//! polynomial side by side, evaluates them as vectors, and goes to a lane only when it moves on.

use std::ops::Range;

use super::history::{COEFFICIENTS, FROM, INVERSE_LENGTH, UNTIL, fraction};
use super::lane::Lane;
use crate::compile::Program;
use crate::tape::{Owner, Read, Row, Rows, Source, Stored, Surroundings, each, mask, places};

pub struct Lanes<'a, const L: usize> {
    all: [Option<Box<Lane<'a>>>; L],
    /// For each read, the records of the steps that the lanes are reading, for its channel alone.
    caches: Rows<L>,
    cursors: Vec<[usize; L]>,
    channels: usize,
    rows_per_cache: usize,
    /// The latest anchor that each lane has read through a cache.
    furthest: Row<L>,
    /// Whether the equations have no reads but those.
    caches_all: bool,
}

impl<'a, const L: usize> Lanes<'a, L> {
    pub fn new(program: &Program) -> Self {
        Self {
            all: std::array::from_fn(|_| None),
            caches: Rows::zeros(0),
            cursors: vec![[0; L]; program.layout.reads()],
            channels: program.layout.stored.len(),
            rows_per_cache: COEFFICIENTS,
            furthest: [f64::MIN; L],
            caches_all: L > 1 && !program.is_neutral && !program.rates.has_integrals(),
        }
    }

    #[inline(always)]
    fn iter(&mut self) -> impl Iterator<Item = (usize, &mut Lane<'a>)> {
        self.all
            .iter_mut()
            .enumerate()
            .filter_map(|(place, lane)| Some((place, &mut **lane.as_mut()?)))
    }

    #[inline(always)]
    pub fn at(&mut self, place: usize) -> &mut Lane<'a> {
        self.all[place].as_mut().expect("the place has a lane")
    }

    pub fn remove(&mut self, place: usize) -> Box<Lane<'a>> {
        self.all[place].take().expect("the place has a lane")
    }

    pub fn insert(&mut self, place: usize, lane: Box<Lane<'a>>) {
        // A lane that has been with another method may have a history of a higher degree.
        let rows = COEFFICIENTS + lane.machine.past.history.degree() + 1;
        if L > 1 && rows > self.rows_per_cache {
            (self.caches, self.rows_per_cache) = (Rows::zeros(self.cursors.len() * rows), rows);
        }
        self.all[place] = Some(lane);
        self.cursors.iter_mut().for_each(|cursors| cursors[place] = 0);
        self.caches
            .chunks_exact_mut(self.rows_per_cache)
            .for_each(|cache| cache[UNTIL][place] = f64::MIN);
    }

    /// Drops what was cached from the last step of a history, which may since have changed or ended.
    #[inline(always)]
    pub fn forget_guesses(&mut self) {
        self.furthest = [f64::MIN; L];
        if !self.caches_all {
            self.iter().for_each(|(_, lane)| lane.machine.past.history.furthest = f64::MIN);
        }
        for cache in self.caches.chunks_exact_mut(self.rows_per_cache) {
            cache[UNTIL] =
                cache[UNTIL].map(|until| if until == f64::INFINITY { f64::MIN } else { until });
        }
    }

    /// The latest anchor that each lane has read since then.
    #[inline(always)]
    pub fn furthest(&mut self) -> Row<L> {
        let mut furthest = self.furthest;
        if !self.caches_all {
            self.iter().for_each(|(place, lane)| {
                furthest[place] = furthest[place].max(lane.machine.past.history.furthest)
            });
        }
        furthest
    }

    #[inline(always)]
    fn read_cached(&mut self, read: &Read, times: &Row<L>, anchors: &Row<L>) -> Row<L> {
        let cache = &mut self.caches[read.number * self.rows_per_cache..][..self.rows_per_cache];
        let (cache, coefficients) =
            cache.split_first_chunk_mut::<COEFFICIENTS>().expect("a cache has its heading");
        let (lanes, furthest, cursors) =
            (&self.all, &mut self.furthest, &mut self.cursors[read.number]);
        let first = COEFFICIENTS + read.channels[0] as usize;
        let missing =
            mask!(L, |i| !((cache[FROM][i] <= anchors[i]) & (anchors[i] < cache[UNTIL][i])));
        // A plain comparison would become a masked store, which some processors are slow at.
        *furthest = each!(|i| anchors[i].max(furthest[i]));
        for place in places(missing).map(|place| place % L) {
            let Some(lane) = &lanes[place] else { continue };
            let record = lane.machine.past.history.record(&mut cursors[place], anchors[place]);
            for (row, &value) in cache.iter_mut().zip(&record[..COEFFICIENTS]) {
                row[place] = value;
            }
            for (power, row) in coefficients.iter_mut().enumerate() {
                row[place] = record.get(first + power * self.channels).copied().unwrap_or(0.0);
            }
        }
        let theta: Row<L> = each!(|i| fraction(times[i], cache[FROM][i], cache[INVERSE_LENGTH][i]));
        let mut sum = [0.0; L];
        for row in coefficients.iter().rev() {
            sum = each!(|i| sum[i] * theta[i] + row[i]);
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

    fn locate(&mut self, read: &Read, time: f64, anchor: f64) -> Option<Stored> {
        self.at(0).machine.past.locate(read, time, anchor)
    }

    fn stored(&self) -> &[f64] {
        self.all[0].as_ref().map_or(&[], |lane| lane.machine.past.stored())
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
