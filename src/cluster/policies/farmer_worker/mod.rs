//! The dependable farmer-worker scheme (Leeman): a farmer prepares runs of subtasks, a dispatcher
//! hands them to idle workers, and a collector reports them done.

mod dispatcher;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::BuiltIn;
use crate::cluster::scenario::{Bound, Keys, Read};
use crate::cluster::{Cluster, FRONT, Job, Policy};
use dispatcher::Dispatcher;

#[derive(Clone, Default)]
pub struct FarmerWorker {
    preparation: f64,
    /// The latest run that the farmer has begun to prepare, and when that is done.
    latest_run: u64,
    prepared_at: f64,
    /// By a subtask's place in its run.
    recurring: FxHashMap<u32, Recurring>,
    dispatcher: Dispatcher,
    is_dispatch_due: bool,
}

/// One subtask through all runs.
#[derive(Clone, Default)]
struct Recurring {
    /// The first is with the dispatcher. The farmer holds back the rest.
    runs: VecDeque<Job>,
    past_runs: u32,
    total_length: f64,
}

pub enum Message {
    Prepared(Job),
    Dispatch,
    /// The collector has the output of a copy.
    Output(Job),
    /// A worker is done with a copy.
    Idle(Job),
    Drop {
        copy: Job,
        worker: usize,
    },
}

impl BuiltIn for FarmerWorker {
    const NAME: &str = "farmer-worker";
    const KEYS: &[&str] = &["selection", "copies", "preparation"];

    fn read(keys: &Keys, _: f64) -> Read<Self> {
        let mut dispatcher = Dispatcher::default();
        dispatcher.most_copies = keys.count("copies", 1..=64)?.unwrap_or(2) as usize;
        dispatcher.keeps_arrival_order =
            keys.choice("selection", &[("scarcest", false), ("arrival", true)])?.unwrap_or(false);
        let preparation = keys.number("preparation", Bound::NotNegative)?.unwrap_or(0.0);
        Ok(Self { preparation, dispatcher, ..Self::default() })
    }
}

impl FarmerWorker {
    /// Waits for all else that happens at this instant, so that the choice is from the whole list.
    fn call_dispatcher(&mut self, cluster: &mut Cluster<Message>) {
        if !std::mem::replace(&mut self.is_dispatch_due, true) {
            cluster.defer(Message::Dispatch);
        }
    }

    fn prepared(&mut self, subtask: Job, cluster: &mut Cluster<Message>) {
        if cluster.setup().workload.components.is_empty() {
            return self.dispatcher.add(subtask, 0.0, cluster);
        }
        let place = cluster.task(subtask).kind;
        let runs = &mut self.recurring.entry(place).or_default().runs;
        runs.push_back(subtask);
        if runs.len() == 1 {
            self.offer_next(place, cluster);
        }
    }

    /// Gives the dispatcher a subtask's next run. One with no past counts as the longest.
    fn offer_next(&mut self, place: u32, cluster: &mut Cluster<Message>) {
        let recurring = self.recurring.entry(place).or_default();
        while let Some(rejected) = recurring.runs.pop_front_if(|job| !cluster.is_open(*job)) {
            cluster.discard(rejected);
        }
        if let Some(&subtask) = recurring.runs.front() {
            let length = match recurring.past_runs {
                0 => f64::INFINITY,
                runs => recurring.total_length / f64::from(runs),
            };
            self.dispatcher.add(subtask, length, cluster);
        }
    }

    /// Closes the books on a subtask that has its fate.
    fn retire(&mut self, subtask: Job, cluster: &mut Cluster<Message>) {
        let Some(copies) = self.dispatcher.remove(subtask) else { return };
        for (copy, worker) in copies {
            cluster.tell(FRONT, worker, Message::Drop { copy, worker });
        }
        let task = *cluster.task(subtask);
        cluster.discard(subtask);
        if let Some(recurring) = self.recurring.get_mut(&task.kind) {
            recurring.past_runs += 1;
            recurring.total_length += task.work * task.stretch(task.cores);
            self.offer_next(task.kind, cluster);
        }
    }
}

impl Policy for FarmerWorker {
    type Message = Message;

    fn begin(&mut self, cluster: &mut Cluster<Message>) {
        self.dispatcher.begin(cluster);
    }

    fn arrive(&mut self, subtask: Job, cluster: &mut Cluster<Message>) {
        let (run, now) = (cluster.task(subtask).batch, cluster.now());
        if run > self.latest_run {
            (self.latest_run, self.prepared_at) =
                (run, self.prepared_at.max(now) + self.preparation);
        }
        let delay = if run == self.latest_run { (self.prepared_at - now).max(0.0) } else { 0.0 };
        cluster.after(delay, Message::Prepared(subtask));
    }

    fn hear(&mut self, message: Message, cluster: &mut Cluster<Message>) {
        match message {
            Message::Dispatch => {
                self.is_dispatch_due = false;
                return self.dispatcher.dispatch(cluster);
            }
            Message::Drop { copy, worker } => {
                cluster.discard(copy);
                return cluster.tell(worker, FRONT, Message::Idle(copy));
            }
            Message::Prepared(subtask) => self.prepared(subtask, cluster),
            Message::Output(copy) => {
                let subtask = self.dispatcher.subtask_of(copy);
                self.dispatcher.release(copy, cluster);
                subtask.into_iter().for_each(|subtask| self.retire(subtask, cluster));
            }
            Message::Idle(copy) => self.dispatcher.release(copy, cluster),
        }
        self.call_dispatcher(cluster);
    }

    fn finish(&mut self, copy: Job, worker: usize, cluster: &mut Cluster<Message>) {
        cluster.tell(worker, FRONT, Message::Output(copy));
        cluster.tell(worker, FRONT, Message::Idle(copy));
    }

    fn recover(&mut self, copy: Job, _: usize, cluster: &mut Cluster<Message>) {
        self.dispatcher.release(copy, cluster);
        cluster.discard(copy);
        self.call_dispatcher(cluster);
    }

    fn notice(&mut self, worker: usize, cluster: &mut Cluster<Message>) {
        self.dispatcher.review(worker, cluster);
        // A subtask whose last able worker has failed for good must not hold back its next run.
        if !self.dispatcher.has_workers(cluster.class_number(worker)) {
            let is_rejected = |job: &Job| !cluster.is_open(*job) && cluster.can_serve(worker, *job);
            let mut rejected: Vec<_> = self.dispatcher.subtasks().filter(is_rejected).collect();
            rejected.sort_unstable();
            rejected.into_iter().for_each(|subtask| self.retire(subtask, cluster));
        }
        self.call_dispatcher(cluster);
    }
}
