//! Jobs on nodes: waiting, running, and ending.

use super::hosts::chain;
use super::jobs::{Entry, Place};
use super::{Happening, Kernel};
use crate::cluster::record::{Fate, Record, Stint};
use crate::cluster::task::Job;

impl Kernel {
    /// Adds a job to a node's queue, from which jobs start in order as cores come free.
    ///
    /// A job is rejected if the node cannot serve it, and comes back to be recovered if the node is down.
    #[inline(always)]
    pub fn enqueue(&mut self, job: Job, node: usize) {
        if !self.land(job, node) {
            return;
        } else if !self.can_serve(node, job) {
            return self.reject(job, "it was given to a node that cannot serve it");
        }
        let (entry, host) = (&mut self.jobs[job], &mut self.hosts[node]);
        assert!(entry.place == Place::Away, "the policy placed a job twice");
        let cores = entry.task.cores;
        host.load += 1;
        host.demand += u64::from(cores);
        host.memory_used += entry.task.memory;
        if self.starts_in_order && host.idle >= cores && host.waiting.is_empty() {
            self.start(job, node, cores);
        } else {
            entry.place = Place::Waiting(node as u32);
            host.waiting.push_back(job);
        }
    }

    /// Takes a job off its node, if it is on one. It keeps the work that it has done.
    #[inline(always)]
    pub fn withdraw(&mut self, job: Job) {
        if self.jobs[job].place != Place::Away {
            self.take_off(job);
        }
    }

    fn take_off(&mut self, job: Job) {
        let node = match self.jobs[job].place {
            Place::Running(node) => {
                self.jobs[job].left = self.work_left(job);
                self.stop(job, node as usize, self.is_moot(job));
                node as usize
            }
            Place::Waiting(node) => {
                let waiting = &mut self.hosts[node as usize].waiting;
                waiting.iter().rposition(|&other| other == job).and_then(|at| waiting.remove(at));
                node as usize
            }
            _ => return,
        };
        self.leave(job, node);
        self.start_waiting(node);
    }

    /// Leaves it to the policy to start jobs, with [`Self::start_on`].
    pub(in crate::cluster) fn start_by_hand(&mut self) {
        self.starts_in_order = false;
    }

    /// Starts a waiting job on these cores of its node, in ascending order, or on any. Says whether
    /// they were idle.
    pub(in crate::cluster) fn start_on(
        &mut self,
        job: Job,
        node: usize,
        cores: Option<&[u32]>,
    ) -> bool {
        let width = cores.map_or(self.jobs[job].task.cores, |cores| cores.len() as u32);
        let host = &mut self.hosts[node];
        let can_start = host.idle >= width
            && cores.is_none_or(|cores| host.prefer(&mut self.processors, cores));
        if can_start {
            let position = host.waiting.iter().position(|&other| other == job);
            host.waiting.remove(position.expect("the job waits on this node"));
            self.start(job, node, width);
        }
        can_start
    }

    /// Holds up the jobs that are running on a node.
    pub(in crate::cluster) fn pause(&mut self, node: usize, time: f64) {
        self.hosts[node].running.iter().for_each(|&job| self.jobs[job].stint.end += time);
    }

    /// Makes one job of two, which does the work of both. The second must be on no node.
    pub(in crate::cluster) fn merge(&mut self, job: Job, passenger: Job) {
        let mut last = passenger;
        while let Some(next) = self.jobs[last].passenger {
            last = next;
        }
        self.jobs[last].passenger = self.jobs[job].passenger.replace(passenger);
        self.set_work_left(job, self.work_left(job) + self.jobs[passenger].left);
    }

    /// Replaces the work that a job has left by a fresh draw.
    pub(in crate::cluster) fn redraw_work(&mut self, job: Job) {
        let work = self.setup.workload.draw_work(&self.jobs[job].task, &mut self.random);
        let carried = self.whole_work(job) - self.jobs[job].task.work;
        self.jobs[job].task.work = work;
        self.set_work_left(job, work + carried.min(self.work_left(job)));
    }

    /// The work of a job and its passengers, from the beginning.
    pub(super) fn whole_work(&self, job: Job) -> f64 {
        let aboard = std::iter::successors(Some(job), |&job| self.jobs[job].passenger);
        aboard.map(|job| self.jobs[job].task.work).sum()
    }

    pub(super) fn work_left(&self, job: Job) -> f64 {
        let entry = &self.jobs[job];
        match entry.place {
            Place::Running(_) => (entry.stint.end - self.now) * entry.stint.pace,
            _ => entry.left,
        }
    }

    /// Sets when a running job will end, at its node's present speed.
    #[inline(always)]
    pub(super) fn set_work_left(&mut self, job: Job, left: f64) {
        let entry = &mut self.jobs[job];
        entry.left = left;
        if let Place::Running(node) = entry.place {
            let stint = &mut entry.stint;
            stint.pace = self.hosts[node as usize].speed;
            if entry.task.is_moldable() {
                stint.pace /= entry.task.stretch(stint.width);
            }
            stint.end = self.now + left / stint.pace;
            stint.turn = self.agenda.add_finish(stint.end, job.slot());
        }
    }

    #[inline(always)]
    fn start(&mut self, job: Job, node: usize, width: u32) {
        let (entry, host) = (&mut self.jobs[job], &mut self.hosts[node]);
        entry.place = Place::Running(node as u32);
        entry.first_start = entry.first_start.min(self.now);
        let stint = &mut entry.stint;
        (stint.start, stint.width) = (self.now, width);
        stint.first = host.occupy(&self.processors, width);
        stint.position = host.running.len() as u32;
        host.running.push(job);
        self.running += 1;
        let left = entry.left;
        self.set_work_left(job, left);
    }

    #[inline(always)]
    fn start_waiting(&mut self, node: usize) {
        while self.starts_in_order
            && self.hosts[node].idle > 0
            && let Some(&job) = self.hosts[node].waiting.front()
            && self.jobs[job].task.cores <= self.hosts[node].idle
        {
            self.hosts[node].waiting.pop_front();
            self.start(job, node, self.jobs[job].task.cores);
        }
    }

    /// Gives back the processors of a running job.
    #[inline(always)]
    pub(super) fn stop(&mut self, job: Job, node: usize, is_wasted: bool) {
        if self.keeps_records {
            self.record_stint(job, node, is_wasted);
        }
        let (stint, host) = (self.jobs[job].stint, &mut self.hosts[node]);
        let measured = (self.now - stint.start.max(self.window.from)).max(0.0);
        host.vacate(&mut self.processors, stint.first, stint.width, measured);
        if let Some(moved) = host.running.pop().filter(|&last| last != job) {
            host.running[stint.position as usize] = moved;
            self.jobs[moved].stint.position = stint.position;
        }
        (self.running, self.last_busy) = (self.running - 1, self.now);
    }

    #[cold]
    fn record_stint(&mut self, job: Job, node: usize, is_wasted: bool) {
        let Entry { task, stint, .. } = self.jobs[job];
        let processors = chain(&self.processors, stint.first, stint.width).collect();
        let (start, end) = (stint.start, self.now);
        self.records.push(Record::Ran(Stint { task, node, processors, start, end, is_wasted }));
    }

    /// Takes a job that neither waits nor runs out of its node's accounts.
    #[inline(always)]
    pub(super) fn leave(&mut self, job: Job, node: usize) {
        let (entry, host) = (&mut self.jobs[job], &mut self.hosts[node]);
        entry.place = Place::Away;
        host.load -= 1;
        host.demand -= u64::from(entry.task.cores);
        host.memory_used = if host.load == 0 { 0.0 } else { host.memory_used - entry.task.memory };
    }

    /// Whether this is a copy of a job that has its fate.
    #[inline(always)]
    pub(super) fn is_moot(&self, job: Job) -> bool {
        self.jobs[job].original.is_some_and(|original| !self.is_open(original))
    }

    /// Ends a job whose time has come, unless it has been held up.
    #[inline(always)]
    pub(super) fn finish(&mut self, job: Job) -> Option<Happening> {
        let entry = &self.jobs[job];
        let Place::Running(node) = entry.place else { return None };
        if entry.stint.end > self.now {
            self.jobs[job].stint.turn = self.agenda.add_finish(entry.stint.end, job.slot());
            return None;
        }
        let (original, start, is_moot) = (entry.original, entry.first_start, self.is_moot(job));
        self.stop(job, node as usize, is_moot);
        self.leave(job, node as usize);
        if !is_moot {
            original.into_iter().for_each(|original| self.jobs[original].first_start = start);
            self.settle(original.unwrap_or(job), Fate::Completed, Some(node as usize));
        }
        self.start_waiting(node as usize);
        Some(Happening::Finished(job, node))
    }
}
