//! Tests the records of a run against what must hold, without trusting the kernel's own accounts.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::metrics::Metrics;
use super::record::{Fate, Record, Settlement, Stint};
use super::scenario::Setup;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Invariant {
    Accounted,
    WithinCores,
    Served,
    Mail,
}

impl Invariant {
    pub const ALL: [Self; 4] = [Self::Accounted, Self::WithinCores, Self::Served, Self::Mail];

    pub fn statement(self) -> &'static str {
        match self {
            Self::Accounted => "each job is completed once, rejected or reported as unfinished",
            Self::WithinCores => "no node exceeds its cores",
            Self::Served => "no node runs a job that it cannot serve",
            Self::Mail => "the relay delivers each letter once and in order",
        }
    }
}

/// When an invariant failed, and how.
#[derive(Clone, Debug)]
pub struct Breach {
    pub invariant: Invariant,
    pub time: f64,
    pub account: String,
}

pub struct Audit<'a> {
    setup: &'a Setup,
    /// Whether a job may be left over: the run is cut short, or a node fails for good.
    may_leave_jobs: bool,
    /// Every job up to this number has a fate, and so have those in the set.
    settled_through: u64,
    settled_beyond: FxHashSet<u64>,
    /// Completed, rejected and unfinished.
    fates: [u64; 3],
    /// When each processor was last given back.
    released: Vec<f64>,
    /// For each job that has run and has no fate, when its last stint began.
    last_starts: FxHashMap<u64, f64>,
    /// For each job, the letters that it has yet to read, and when they were posted.
    unread: FxHashMap<u64, VecDeque<(u64, f64)>>,
    pub letters: u64,
    time: f64,
    breaches: Vec<Breach>,
}

impl<'a> Audit<'a> {
    pub fn new(setup: &'a Setup, is_cut_short: bool) -> Self {
        let has_loss = setup.faults.iter().any(|f| f.speed.is_none() && f.until == f64::INFINITY);
        Self {
            setup,
            may_leave_jobs: is_cut_short || has_loss,
            settled_through: 0,
            settled_beyond: FxHashSet::default(),
            fates: [0; 3],
            released: vec![0.0; setup.processors()],
            last_starts: FxHashMap::default(),
            unread: FxHashMap::default(),
            letters: 0,
            time: 0.0,
            breaches: Vec::new(),
        }
    }

    pub fn examine(&mut self, record: Record) {
        match record {
            Record::Settled(settlement) => self.examine_fate(&settlement),
            Record::Ran(stint) => self.examine_stint(&stint),
            Record::Posted { to, .. } if self.is_settled(to) => {}
            Record::Posted { to, letter, time } => {
                self.letters += 1;
                self.unread.entry(to).or_default().push_back((letter, time));
            }
            Record::Read { to, letter } => {
                let next = self.unread.get_mut(&to).and_then(VecDeque::pop_front);
                self.require(Invariant::Mail, next.is_some_and(|(due, _)| due == letter), || {
                    format!("job {to} read letter {letter} twice or out of turn")
                });
            }
        }
    }

    /// The first breach of each invariant, given the metrics of the whole run.
    pub fn conclude(mut self, metrics: &Metrics) -> Vec<Breach> {
        let (first_lost, promised) = (self.settled_through + 1, self.setup.workload.jobs());
        let is_whole = self.settled_beyond.is_empty()
            && self.settled_through as f64 == metrics[0]
            && (self.may_leave_jobs || self.settled_through >= promised);
        self.require(Invariant::Accounted, is_whole, || format!("job {first_lost} has no fate"));
        let fates = self.fates.map(|count| count as f64);
        self.require(Invariant::Accounted, metrics[1..4] == fates, || {
            format!("the counts of fates are {fates:?}, and {:?} are reported", &metrics[1..4])
        });
        self.breaches
    }

    fn is_settled(&self, job: u64) -> bool {
        job <= self.settled_through || self.settled_beyond.contains(&job)
    }

    fn examine_fate(&mut self, settlement: &Settlement) {
        let (job, fate) = (settlement.task.number, settlement.fate);
        self.time = settlement.time;
        self.require(Invariant::Accounted, !self.is_settled(job), || {
            format!("job {job} has a second fate")
        });
        self.settled_beyond.insert(job);
        while self.settled_beyond.remove(&(self.settled_through + 1)) {
            self.settled_through += 1;
        }
        self.fates[match fate {
            Fate::Completed => 0,
            Fate::Rejected(_) => 1,
            Fate::Unfinished => 2,
        }] += 1;
        self.require(Invariant::Accounted, fate != Fate::Unfinished || self.may_leave_jobs, || {
            format!("job {job} is never run, though no node fails for good")
        });

        // A letter is excused only if the job ended before word could go to the relay and back.
        let (start, unread) = (self.last_starts.remove(&job), self.unread.remove(&job));
        if let (Fate::Completed, Some(start), Some(&(letter, posted))) =
            (fate, start, unread.as_ref().and_then(VecDeque::front))
        {
            let due = posted.max(start) + 2.0 * self.setup.topology.longest_delay();
            self.require(Invariant::Mail, self.time <= due * (1.0 + 1e-12), || {
                format!("job {job} never got letter {letter}")
            });
        }
    }

    fn examine_stint(&mut self, stint: &Stint) {
        let Stint { task, node, processors, start, end, .. } = stint;
        let (job, name, class) = (task.number, node + 1, self.setup.class_of(*node));
        self.time = *start;
        if !self.is_settled(job) {
            self.last_starts.insert(job, *start);
        }
        let own = self.setup.processors_of(*node);
        let mut fits = processors.len() >= task.cores as usize;
        for &processor in processors {
            let released = std::mem::replace(&mut self.released[processor as usize], *end);
            fits &= own.contains(&(processor as usize)) && released <= *start;
        }
        self.require(Invariant::WithinCores, fits, || {
            format!("job {job} runs on node {name} without cores of its own")
        });
        let is_down = self.setup.faults.iter().any(|fault| {
            fault.speed.is_none()
                && fault.nodes.contains(node)
                && fault.at < *end
                && *start < fault.until
        });
        let is_able = task.needs & !class.offers == 0 && task.memory <= class.memory;
        self.require(Invariant::Served, is_able && !is_down, || {
            let why = if is_down { "is down" } else { "lacks what it needs" };
            format!("job {job} runs on node {name}, which {why}")
        });
    }

    fn require(&mut self, invariant: Invariant, holds: bool, account: impl FnOnce() -> String) {
        if !holds && self.breaches.iter().all(|breach| breach.invariant != invariant) {
            self.breaches.push(Breach { invariant, time: self.time, account: account() });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::{METRICS, Scenario, Task};

    /// The invariants that these records break, for two jobs on one core that is down from 8 to 9.
    fn broken(records: Vec<Record>) -> Vec<Invariant> {
        let text = "[[nodes]]\n[workload]\njobs = 2\narrivals = 0\nwork = 1\n\
                    [[faults]]\nnode = 1\nat = 8\nuntil = 9\n[policy]\nname = 'random'";
        let setup = Scenario::parse(text).unwrap().setup(&[]).unwrap();
        let mut audit = Audit::new(&setup, false);
        records.into_iter().for_each(|record| audit.examine(record));
        let mut metrics = [0.0; METRICS.len()];
        metrics[..2].fill(2.0);
        audit.conclude(&metrics).iter().map(|breach| breach.invariant).collect()
    }

    fn run(number: u64, start: f64) -> Vec<Record> {
        let (task, end) = (Task { number, ..Task::plain(0.0, 1.0) }, start + 1.0);
        let fate = Fate::Completed;
        vec![
            Record::Ran(Stint { task, node: 0, processors: vec![0], start, end, is_wasted: false }),
            Record::Settled(Settlement { task, fate, time: end, node: Some(0), start, moves: 0 }),
        ]
    }

    #[test]
    fn each_kind_of_breach_is_found() {
        let sound = [run(1, 0.0), run(2, 1.0)].concat();
        let post = |letter| Record::Posted { to: 2, letter, time: 0.0 };
        let read = |letter| Record::Read { to: 2, letter };
        let with = |mail: &[Record]| broken([mail, &sound].concat());
        assert_eq!(with(&[post(1), post(2), read(1), read(2)]), []);
        assert_eq!(with(&[post(1), post(2), read(2), read(1)]), [Invariant::Mail]);
        assert_eq!(with(&[post(1), read(1), read(1)]), [Invariant::Mail]);
        assert_eq!(with(&[post(1)]), [Invariant::Mail]);
        assert_eq!(broken(run(1, 0.0)), [Invariant::Accounted]);
        assert_eq!(broken([run(1, 0.0), run(1, 1.0)].concat()), [Invariant::Accounted]);
        assert_eq!(broken([run(1, 0.0), run(2, 0.5)].concat()), [Invariant::WithinCores]);
        assert_eq!(broken([run(1, 0.0), run(2, 7.5)].concat()), [Invariant::Served]);
    }
}
