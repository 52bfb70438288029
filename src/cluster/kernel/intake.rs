//! How jobs enter the cluster, wait for their inputs, and meet their fates.

use super::agenda::Event;
use super::jobs::{Entry, Place};
use super::{FRONT, Happening, Kernel};
use crate::cluster::record::{Fate, Record, Settlement};
use crate::cluster::task::{Job, Task};

/// More jobs than this at once would fill the memory.
const MOST_PRESENT: usize = 20_000_000;

/// One application, while some of its tasks have no fate.
pub struct Flow {
    /// Each task, with the number of inputs that it lacks.
    tasks: Vec<(Job, u32)>,
    /// For each component, the tasks that are not complete, or nothing once one is rejected.
    incomplete: Vec<Option<usize>>,
    unsettled: usize,
}

impl Kernel {
    /// Takes in the next arrival. A lone job that can be served is given back at once.
    #[inline(always)]
    pub(super) fn admit(&mut self) -> Option<Happening> {
        self.fruitless_events = 0;
        if !self.setup.workload.components.is_empty() {
            self.admit_application();
            return None;
        }
        let job = self.jobs.insert(Task::plain(0.0, 0.0), Place::Away);
        self.source.describe_next(&mut self.jobs[job].task);
        self.enrol(job);
        self.screen(job).then_some(Happening::Arrived(job))
    }

    fn admit_application(&mut self) {
        let (setup, flow) = (self.setup.clone(), self.flows.vacant_key() as u32);
        let mut tasks = Vec::new();
        for task in self.source.next_application() {
            let inputs = setup.workload.component_of(task.kind as usize).1.inputs;
            let job = self.submit(task, Place::Blocked);
            self.jobs[job].flow = Some(flow);
            tasks.push((job, inputs));
        }
        let sizes = setup.workload.components.iter().map(|part| Some(part.tasks.len()));
        self.flows.insert(Flow {
            incomplete: sizes.collect(),
            unsettled: tasks.len(),
            tasks: tasks.clone(),
        });
        for (job, inputs) in tasks {
            if self.jobs.get(job).is_some() && self.screen(job) && inputs == 0 {
                self.jobs[job].place = Place::Away;
                self.untold.push_back(Happening::Arrived(job));
            }
        }
    }

    fn submit(&mut self, task: Task, place: Place) -> Job {
        let job = self.jobs.insert(task, place);
        self.enrol(job);
        job
    }

    /// Counts a job that has just been described, and gives it its number.
    #[inline(always)]
    fn enrol(&mut self, job: Job) {
        let (present, Entry { task, left, .. }) = (self.jobs.len(), &mut self.jobs[job]);
        self.submitted += 1;
        self.unsettled += 1;
        self.tally.jobs += u64::from(task.arrival >= self.window.from);
        (task.number, *left) = (self.submitted, task.work);
        if present > MOST_PRESENT {
            self.overrun = Some("more than 20 million jobs are present");
        } else if !(task.arrival + task.work).is_finite() {
            self.overrun = Some("time grows past the largest number");
        }
    }

    /// Rejects a job that no node will ever serve. Says whether it stays.
    #[inline(always)]
    fn screen(&mut self, job: Job) -> bool {
        self.hopelessness(job).map(|cause| self.reject(job, cause)).is_none()
    }

    #[inline(always)]
    pub(super) fn hopelessness(&self, job: Job) -> Option<&'static str> {
        let (task, classes) = (&self.jobs[job].task, &self.setup.classes);
        let mut able = classes.iter().zip(&self.survivors).filter(|(class, _)| class.serves(task));
        if able.clone().any(|(_, &survivors)| survivors > 0) {
            return None;
        }
        Some(if able.next().is_some() {
            "every node that could serve it has failed"
        } else if classes.iter().all(|class| class.cores < task.cores) {
            "no node has enough cores"
        } else if classes.iter().all(|class| class.memory < task.memory) {
            "no node has enough memory"
        } else if classes.iter().all(|class| task.needs & !class.offers != 0) {
            "no node offers what it needs"
        } else {
            "no one node has the cores, memory and services that it needs"
        })
    }

    /// Turns a job away.
    pub fn reject(&mut self, job: Job, cause: &'static str) {
        self.withdraw(job);
        if self.jobs[job].original.is_none() {
            self.settle(job, Fate::Rejected(cause), None);
        }
        self.jobs.remove(job);
    }

    /// Records the fate of a job and of its passengers, unless they have one.
    #[inline(always)]
    pub(super) fn settle(&mut self, job: Job, fate: Fate, node: Option<usize>) {
        let (mut next, time) = (Some(job), self.now);
        while let Some(job) = next {
            let entry = &mut self.jobs[job];
            next = entry.passenger;
            if std::mem::replace(&mut entry.is_settled, true) {
                continue;
            }
            (self.unsettled, self.fruitless_events) = (self.unsettled - 1, 0);
            if entry.task.arrival >= self.window.from {
                self.tally.add(&entry.task, fate, time);
            }
            let (flow, position) = (entry.flow, entry.task.kind as usize);
            if self.keeps_records {
                self.record_fate(job, fate, node);
            }
            if let Some(flow) = flow.filter(|_| fate != Fate::Unfinished) {
                self.pass_on(flow as usize, position, node);
            }
        }
    }

    #[cold]
    fn record_fate(&mut self, job: Job, fate: Fate, node: Option<usize>) {
        let Entry { task, first_start: start, moves, .. } = self.jobs[job];
        let time = self.now;
        self.records.push(Record::Settled(Settlement { task, fate, time, node, start, moves }));
    }

    /// Frees or rejects the tasks that wait for one that was completed at a `node`, or was not.
    fn pass_on(&mut self, flow: usize, position: usize, node: Option<usize>) {
        let setup = self.setup.clone();
        let (number, component) = setup.workload.component_of(position);
        let incomplete = &mut self.flows[flow].incomplete[number];
        let before = *incomplete;
        *incomplete = before.filter(|_| node.is_some()).map(|count| count - 1);
        let is_decided = before.is_some() && incomplete.is_none_or(|count| count == 0);
        for consumer in &component.consumers {
            let all = setup.workload.components[consumer.component].tasks.clone();
            let twin = all.start + (position - component.tasks.start);
            let concerned = match consumer.is_one_to_one {
                true => twin..twin + 1,
                false if is_decided => all,
                false => continue,
            };
            for position in concerned {
                let (job, lacking) = &mut self.flows[flow].tasks[position];
                *lacking -= 1;
                let (job, is_ready) = (*job, *lacking == 0);
                match (self.jobs.get(job), node) {
                    (Some(_), None) => self.reject(job, "one of its inputs was rejected"),
                    (Some(_), Some(node)) if is_ready => {
                        self.jobs[job].place = Place::Away;
                        let delay = self.signal(node, FRONT);
                        self.schedule(delay, Event::Ready(job));
                    }
                    _ => {}
                }
            }
        }
        // Only now, so that the flow outlives the rejections above.
        self.flows[flow].unsettled -= 1;
        if self.flows[flow].unsettled == 0 {
            self.flows.remove(flow);
        }
    }

    /// Lets go of a job that was rejected while it was away. Says whether the job is still wanted.
    #[inline(always)]
    pub(super) fn keep(&mut self, job: Job) -> bool {
        match self.jobs.get(job).map(|entry| entry.is_settled) {
            Some(true) => self.jobs.remove(job),
            is_settled => return is_settled.is_some(),
        }
        false
    }

    /// Lets go of a job that has ended.
    #[inline(always)]
    pub(in crate::cluster) fn forget(&mut self, job: Job) {
        self.jobs.remove(job);
    }

    /// A copy of a job, to run in its stead. The first copy to end completes the original.
    pub(in crate::cluster) fn copy(&mut self, original: Job) -> Job {
        let copy = self.jobs.insert(self.jobs[original].task, Place::Away);
        self.jobs[copy].original = Some(original);
        copy
    }

    /// Drops a copy, wherever it is, or an original that has its fate.
    pub(in crate::cluster) fn discard(&mut self, job: Job) {
        if self.jobs.get(job).is_some() {
            self.reject(job, "the policy dropped it");
        }
    }

    /// A new job like its `parent`, with work of its own.
    pub(in crate::cluster) fn spawn(&mut self, parent: Job) -> Job {
        let parent = self.jobs[parent].task;
        let work = self.setup.workload.draw_work(&parent, &mut self.random);
        let deadline = self.now + (parent.deadline - parent.arrival);
        self.submit(Task { arrival: self.now, work, deadline, ..parent }, Place::Away)
    }
}
