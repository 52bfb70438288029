//! The jobs that are present, in slots that are used again.

use std::ops::{Index, IndexMut};

use crate::cluster::task::{Job, Task};

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// The slot is empty.
    Gone,
    /// It waits for its inputs.
    Blocked,
    /// It is with the policy, or on its way.
    Away,
    Waiting(u32),
    Running(u32),
}

pub struct Entry {
    pub task: Task,
    pub place: Place,
    /// Its fate is recorded. It lingers until whoever holds it lets go.
    pub is_settled: bool,
    /// The work that was left when it last started or changed pace.
    pub left: f64,
    pub first_start: f64,
    pub moves: u32,
    /// The job that this is a copy of.
    pub original: Option<Job>,
    /// A job that has merged with this one, and shares its fate.
    pub passenger: Option<Job>,
    /// The application whose other tasks may wait for it.
    pub flow: Option<u32>,
    pub stint: Stint,
    handle: Job,
}

/// The run that a job is in.
#[derive(Clone, Copy, Default)]
pub struct Stint {
    pub start: f64,
    pub end: f64,
    /// Work done in unit time.
    pub pace: f64,
    /// The first of the chain of its processors, and their number.
    pub first: u32,
    pub width: u32,
    /// Its position among the node's running jobs.
    pub position: u32,
    /// Marks the end that was last set, so that a stale one is known.
    pub turn: u32,
}

#[derive(Default)]
pub struct Jobs {
    entries: Vec<Entry>,
    vacant: Vec<u32>,
}

impl Jobs {
    #[inline(always)]
    pub fn insert(&mut self, task: Task, place: Place) -> Job {
        let entry = |handle| Entry {
            task,
            place,
            is_settled: false,
            left: task.work,
            first_start: f64::NAN,
            moves: 0,
            original: None,
            passenger: None,
            flow: None,
            stint: Stint::default(),
            handle,
        };
        let Some(slot) = self.vacant.pop() else {
            let job = Job::first_in(self.entries.len() as u32);
            self.entries.push(entry(job));
            return job;
        };
        let old = &mut self.entries[slot as usize];
        *old = entry(old.handle);
        old.handle
    }

    /// Frees the slot of a job, and those of its passengers.
    #[inline(always)]
    pub fn remove(&mut self, job: Job) {
        let mut next = Some(job);
        while let Some(job) = next {
            let entry = &mut self[job];
            (entry.place, entry.handle) = (Place::Gone, job.successor());
            next = entry.passenger;
            self.vacant.push(job.slot());
        }
    }

    #[inline(always)]
    pub fn get(&self, job: Job) -> Option<&Entry> {
        self.entries.get(job.slot() as usize).filter(|entry| entry.handle == job)
    }

    /// The job in a slot, if its end is still the one that was set at this turn.
    #[inline(always)]
    pub fn on_turn(&self, slot: u32, turn: u32) -> Option<Job> {
        let entry = &self.entries[slot as usize];
        (entry.stint.turn == turn).then_some(entry.handle)
    }

    /// The jobs that have no fate yet, in the order of arrival. Copies have none of their own.
    pub fn unsettled(&self) -> Vec<Job> {
        let is_open = |entry: &&Entry| {
            entry.place != Place::Gone && !entry.is_settled && entry.original.is_none()
        };
        let mut jobs: Vec<_> = self.entries.iter().filter(is_open).map(|it| it.handle).collect();
        jobs.sort_by_key(|&job| self[job].task.number);
        jobs
    }

    pub fn len(&self) -> usize {
        self.entries.len() - self.vacant.len()
    }
}

const STALE: &str = "the policy used a job that has left the cluster";

impl Index<Job> for Jobs {
    type Output = Entry;

    #[inline(always)]
    fn index(&self, job: Job) -> &Entry {
        self.get(job).expect(STALE)
    }
}

impl IndexMut<Job> for Jobs {
    #[inline(always)]
    fn index_mut(&mut self, job: Job) -> &mut Entry {
        let entry = &mut self.entries[job.slot() as usize];
        assert!(entry.handle == job, "{STALE}");
        entry
    }
}
