//! Cuts jobs into parcels. Their sizes change how soon results arrive, and never what they are.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::engine::Outline;

/// Jobs in one parcel of work: enough that lanes are seldom idle, few enough to share out evenly.
const PARCEL: Range<u64> = 128..1024;

/// Numbers that the rows of one parcel may hold.
const PARCEL_SIZE: usize = 1 << 18;

/// About how long a parcel should take at most. A command that is stopped loses those under way.
const PARCEL_TIME: Duration = Duration::from_secs(1);

/// A few quick jobs say little of the next, so a parcel is at most this many times a timed one.
const GROWTH: f64 = 8.0;

pub struct Parcels {
    jobs: Range<u64>,
    fewest: u64,
    most: u64,
    shares: u64,
    /// How many jobs would take the time of a parcel, going by the last that was solved.
    timely: AtomicU64,
}

impl Parcels {
    pub fn new(jobs: Range<u64>, outline: &Outline, threads: u64) -> Self {
        let (fewest, shares) = match (outline.suits_lanes, threads) {
            (false, _) => (1, 16 * threads),
            (true, 1) => (PARCEL.start, 1),
            (true, _) => (PARCEL.start.min((jobs.end - jobs.start).div_ceil(threads)), 3 * threads),
        };
        let most = ((PARCEL_SIZE / outline.job_size) as u64).clamp(1, PARCEL.end);
        Self { jobs, fewest, most, shares, timely: AtomicU64::new(1) }
    }

    /// Parcels grow as jobs prove quick, and shrink toward the end so that threads finish together.
    pub fn iter(&self) -> impl Iterator<Item = Range<u64>> {
        let Range { mut start, end } = self.jobs;
        std::iter::from_fn(move || {
            let wanted = ((end - start) / self.shares).min(self.timely.load(Relaxed));
            let parcel = start..end.min(start + wanted.max(self.fewest).min(self.most));
            start = parcel.end;
            (!parcel.is_empty()).then_some(parcel)
        })
    }

    /// Learns how long so many jobs took.
    pub fn note(&self, jobs: usize, took: Duration) {
        let ratio = PARCEL_TIME.div_duration_f64(took).min(GROWTH);
        self.timely.store((jobs as f64 * ratio) as u64, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sizes of the parcels, if each job takes so many milliseconds.
    fn sizes(suits_lanes: bool, milliseconds: u64) -> Vec<u64> {
        let outline = Outline { job_size: 1, suits_lanes, ..Outline::default() };
        let parcels = Parcels::new(500..100_500, &outline, 1);
        let sizes = parcels.iter().map(|jobs| jobs.end - jobs.start);
        let note =
            |&jobs: &u64| parcels.note(jobs as usize, Duration::from_millis(jobs * milliseconds));
        sizes.inspect(note).collect()
    }

    #[test]
    fn slow_jobs_come_in_small_parcels() {
        assert_eq!(sizes(false, 3000), [1; 100_000]);
        assert_eq!(sizes(false, 100)[..4], [1, 8, 10, 10]);
        assert_eq!(sizes(true, 100)[..2], [128, 128]);
        assert_eq!(sizes(true, 0)[..3], [128, 1024, 1024]);
        assert_eq!(sizes(true, 0).iter().sum::<u64>(), 100_000);
    }
}
