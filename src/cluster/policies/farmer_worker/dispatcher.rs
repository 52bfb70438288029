//! The dispatcher: which subtask goes to which idle worker.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::super::groups::Groups;
use crate::cluster::{Job, Kernel};

/// A subtask's place in the order of its group, the most urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Urgency {
    handed_out: usize,
    /// The bits of its length by past runs.
    length: Reverse<u64>,
    number: u64,
    subtask: Job,
}

#[derive(Clone)]
struct Subtask {
    group: usize,
    urgency: Urgency,
    /// The copies that are out, and their workers.
    copies: SmallVec<(Job, usize), 2>,
}

#[derive(Clone, Copy)]
struct Assignment {
    subtask: Job,
    worker: usize,
    cores: i64,
}

#[derive(Clone, Default)]
struct Worker {
    idle_cores: i64,
    is_subscribed: bool,
    is_listed: bool,
}

#[derive(Clone, Default)]
pub struct Dispatcher {
    pub most_copies: usize,
    pub keeps_arrival_order: bool,
    subtasks: FxHashMap<Job, Subtask>,
    /// By copy.
    assignments: FxHashMap<Job, Assignment>,
    groups: Groups,
    /// For each group, the subtasks that may be handed out.
    open: Vec<BTreeSet<Urgency>>,
    workers: Vec<Worker>,
    /// For each class, its subscribed workers, and a list of those that may be idle.
    subscribed: Vec<usize>,
    idle: Vec<VecDeque<usize>>,
    /// The classes that offer least choose first, and so leave the others for what only they can do.
    choosing_order: Vec<usize>,
}

impl Dispatcher {
    pub fn begin(&mut self, kernel: &Kernel) {
        let classes = kernel.classes();
        (self.subscribed, self.idle) =
            (vec![0; classes.len()], vec![VecDeque::new(); classes.len()]);
        self.choosing_order = (0..classes.len()).collect();
        self.choosing_order.sort_by_key(|&class| {
            (classes[class].offers.count_ones(), Reverse(classes[class].speed.to_bits()))
        });
        for worker in 0..kernel.nodes() {
            let idle_cores = kernel.class_of(worker).cores.into();
            self.workers.push(Worker { idle_cores, ..Worker::default() });
            self.review(worker, kernel);
        }
    }

    /// Subscribes a worker that is up and strikes off one that is not. Lists it if it is idle.
    pub fn review(&mut self, node: usize, kernel: &Kernel) {
        let (worker, class) = (&mut self.workers[node], kernel.class_number(node));
        let was_subscribed = std::mem::replace(&mut worker.is_subscribed, kernel.is_up(node));
        self.subscribed[class] += usize::from(worker.is_subscribed);
        self.subscribed[class] -= usize::from(was_subscribed);
        if worker.is_idle() && !std::mem::replace(&mut worker.is_listed, true) {
            self.idle[class].push_back(node);
        }
    }

    pub fn has_workers(&self, class: usize) -> bool {
        self.subscribed[class] > 0
    }

    pub fn subtasks(&self) -> impl Iterator<Item = Job> {
        self.subtasks.keys().copied()
    }

    pub fn add(&mut self, subtask: Job, past_length: f64, kernel: &Kernel) {
        let group = self.groups.of(subtask, kernel, &mut self.open);
        let length = Reverse(if self.keeps_arrival_order { 0 } else { past_length.to_bits() });
        let urgency =
            Urgency { handed_out: 0, length, number: kernel.task(subtask).number, subtask };
        self.open[group].insert(urgency);
        self.subtasks.insert(subtask, Subtask { group, urgency, copies: SmallVec::new() });
    }

    /// Takes a subtask off the list, if it is on it, and gives the copies that are still out.
    pub fn remove(&mut self, subtask: Job) -> Option<impl Iterator<Item = (Job, usize)> + use<>> {
        let Subtask { group, urgency, copies } = self.subtasks.remove(&subtask)?;
        self.open[group].remove(&urgency);
        Some(copies.into_iter())
    }

    pub fn subtask_of(&self, copy: Job) -> Option<Job> {
        self.assignments.get(&copy).map(|assignment| assignment.subtask)
    }

    /// A copy has ended, or was dropped or lost, so its worker has room again.
    pub fn release(&mut self, copy: Job, kernel: &Kernel) {
        let Some(Assignment { subtask, worker, cores }) = self.assignments.remove(&copy) else {
            return;
        };
        self.workers[worker].idle_cores += cores;
        self.review(worker, kernel);
        self.change_copies(subtask, |copies| copies.retain(|(other, _)| *other != copy));
    }

    /// Gives each idle worker something to do. No copy goes out while a first run could.
    pub fn dispatch(&mut self, kernel: &mut Kernel) {
        for most_handed_out in [0, self.most_copies] {
            for turn in 0..self.choosing_order.len() {
                let class = self.choosing_order[turn];
                while let Some(worker) = self.next_idle(class)
                    && let Some(urgency) = self.select(worker, class)
                    && urgency.handed_out <= most_handed_out
                {
                    self.hand_out(urgency, worker, kernel);
                    self.idle[class].rotate_left(1);
                }
            }
        }
    }

    fn next_idle(&mut self, class: usize) -> Option<usize> {
        while let Some(busy) = self.idle[class].pop_front_if(|node| !self.workers[*node].is_idle())
        {
            self.workers[busy].is_listed = false;
        }
        self.idle[class].front().copied()
    }

    /// The subtask handed out least often, then with the fewest able workers, then the longest.
    fn select(&self, worker: usize, class: usize) -> Option<Urgency> {
        let is_new_to_worker = |urgency: &&Urgency| {
            urgency.handed_out == 0
                || self.subtasks[&urgency.subtask].copies.iter().all(|&(_, at)| at != worker)
        };
        let able_workers = |group| self.groups.able_nodes(group, self.subscribed.iter().copied());
        let runnable = (0..self.open.len()).filter(|&group| self.groups.is_served(group, class));
        let firsts = runnable.filter_map(|group| {
            let urgency = *self.open[group].iter().find(is_new_to_worker)?;
            let scarcity = if self.keeps_arrival_order { 0 } else { able_workers(group) };
            Some((urgency.handed_out, scarcity, urgency))
        });
        firsts.min().map(|(.., urgency)| urgency)
    }

    fn hand_out(&mut self, urgency: Urgency, worker: usize, kernel: &mut Kernel) {
        let subtask = urgency.subtask;
        let (copy, cores) = (kernel.copy(subtask), kernel.task(subtask).cores.into());
        kernel.activity.duplicates += u64::from(urgency.handed_out > 0);
        self.assignments.insert(copy, Assignment { subtask, worker, cores });
        self.workers[worker].idle_cores -= cores;
        self.change_copies(subtask, |copies| copies.push((copy, worker)));
        kernel.send(copy, Some(worker));
    }

    fn change_copies(&mut self, job: Job, change: impl FnOnce(&mut SmallVec<(Job, usize), 2>)) {
        let Some(subtask) = self.subtasks.get_mut(&job) else { return };
        let open = &mut self.open[subtask.group];
        open.remove(&subtask.urgency);
        change(&mut subtask.copies);
        subtask.urgency.handed_out = subtask.copies.len();
        open.extend((subtask.copies.len() < self.most_copies).then_some(subtask.urgency));
    }
}

impl Worker {
    fn is_idle(&self) -> bool {
        self.is_subscribed && self.idle_cores > 0
    }
}
