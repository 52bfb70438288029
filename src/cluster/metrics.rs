//! The numbers by which a run is judged.

use std::collections::BTreeMap;

use super::record::Fate;
use super::task::Task;

pub const METRICS: [&str; 17] = [
    "jobs",
    "completed",
    "rejected",
    "unfinished",
    "makespan",
    "mean_response",
    "p95_response",
    "advance_time",
    "utilization",
    "balance",
    "migrations",
    "messages",
    "speedup",
    "late",
    "duplicates",
    "letters",
    "letters_held",
];

/// So many of the metrics are written unless others are asked for.
pub const USUAL_METRICS: usize = 12;

/// In the order of [`METRICS`]. NaN is no value.
pub type Metrics = [f64; METRICS.len()];

/// Counts of what the policy does.
#[derive(Clone, Copy, Default)]
pub struct Activity {
    pub migrations: u64,
    pub messages: u64,
    pub duplicates: u64,
    pub letters: u64,
    pub letters_held: u64,
}

/// Sums over the jobs that count.
#[derive(Default)]
pub struct Tally {
    pub jobs: u64,
    completed: u64,
    /// How many were rejected, for each cause.
    pub rejected: BTreeMap<&'static str, u64>,
    unfinished: u64,
    last_completion: f64,
    total_response: f64,
    /// The time that one core of speed 1 would take.
    serial_time: f64,
    responses: Responses,
    with_deadline: u64,
    total_advance: f64,
    late: u64,
}

impl Tally {
    #[inline(always)]
    pub fn add(&mut self, task: &Task, fate: Fate, time: f64) {
        match fate {
            Fate::Rejected(cause) => *self.rejected.entry(cause).or_default() += 1,
            Fate::Unfinished => self.unfinished += 1,
            Fate::Completed => {
                self.completed += 1;
                self.last_completion = time;
                self.serial_time +=
                    task.work * if task.is_moldable() { 1.0 } else { task.cores.into() };
                self.total_response += time - task.arrival;
                self.responses.add(time - task.arrival);
                if task.deadline.is_finite() {
                    self.with_deadline += 1;
                    self.total_advance += task.deadline - time;
                    self.late += u64::from(time > task.deadline);
                }
            }
        }
    }

    /// `shares` is the share of the time since `from` for which each processor was busy.
    pub fn metrics(
        &mut self,
        from: f64,
        activity: Activity,
        shares: impl ExactSizeIterator<Item = f64> + Clone,
    ) -> Metrics {
        let processors = shares.len() as f64;
        let utilization = shares.clone().sum::<f64>() / processors;
        let squares: f64 = shares.map(|share| (share - utilization).powi(2)).sum();
        [
            self.jobs as f64,
            self.completed as f64,
            self.rejected.values().sum::<u64>() as f64,
            self.unfinished as f64,
            if self.completed > 0 { self.last_completion } else { f64::NAN },
            self.total_response / self.completed as f64,
            self.responses.quantile(0.95, self.completed),
            self.total_advance / self.with_deadline as f64,
            utilization,
            1.0 - (squares / processors).sqrt() / utilization,
            activity.migrations as f64,
            activity.messages as f64,
            self.serial_time / (self.last_completion - from),
            self.late as f64,
            activity.duplicates as f64,
            activity.letters as f64,
            activity.letters_held as f64,
        ]
    }
}

/// The response times themselves while they are few, and then counts in narrow bins.
#[derive(Default)]
struct Responses {
    kept: Vec<f64>,
    /// By the leading bits of the number. Only the pages in use take memory.
    bins: Vec<u64>,
}

impl Responses {
    const MOST_KEPT: usize = 1 << 18;
    /// Leaves ten bits of the fraction, so the middle of a bin is within 0.05% of all that is in it.
    const SHIFT: u32 = 42;

    #[inline]
    fn add(&mut self, response: f64) {
        if self.kept.len() == Self::MOST_KEPT {
            self.bin();
        }
        self.kept.push(response);
    }

    fn bin(&mut self) {
        if self.bins.is_empty() {
            self.bins = vec![0; 1 << (63 - Self::SHIFT)];
        }
        for response in self.kept.drain(..) {
            self.bins[(response.abs().to_bits() >> Self::SHIFT) as usize] += 1;
        }
    }

    fn quantile(&mut self, share: f64, count: u64) -> f64 {
        let Some(last) = count.checked_sub(1) else { return f64::NAN };
        let rank = share * last as f64;
        if self.bins.is_empty() {
            let (_, &mut low, above) =
                self.kept.select_nth_unstable_by_key(rank as usize, |time| time.to_bits());
            let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
            return low + rank.fract() * (high - low);
        }
        self.bin();
        let mut below = 0;
        let holds_rank = |count: &u64| {
            below += count;
            below > rank as u64
        };
        match self.bins.iter().position(holds_rank).unwrap_or(0) as u64 {
            0 => 0.0,
            bin => f64::from_bits((2 * bin + 1) << (Self::SHIFT - 1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Responses;

    #[test]
    fn the_quantile_is_exact_for_few_responses_and_close_for_many() {
        for (count, within) in [(1001_u64, 1e-12), (1_000_001, 5e-4)] {
            let mut responses = Responses::default();
            (0..count).for_each(|k| responses.add((k * 7919 % count) as f64));
            let expected = 0.95 * (count - 1) as f64;
            assert!((responses.quantile(0.95, count) / expected - 1.0).abs() < within);
        }
    }
}
