//! What a policy can look at.

use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;

use super::Kernel;
use super::jobs::Place;
use crate::cluster::scenario::{NodeClass, OutsideLoad, Setup, Topology};
use crate::cluster::task::{Job, Task};

/// Blind draws of a node, before the suitable ones are listed.
const BLIND_DRAWS: usize = 16;

impl Kernel {
    /// The time.
    pub fn now(&self) -> f64 {
        self.now
    }

    /// The time that a message takes over one link.
    pub fn latency(&self) -> f64 {
        self.setup.topology.latency
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.hosts.len()
    }

    /// The kinds of node, in the order of the scenario.
    pub fn classes(&self) -> &[NodeClass] {
        &self.setup.classes
    }

    /// The kind of a node.
    #[inline]
    pub fn class_of(&self, node: usize) -> &NodeClass {
        &self.setup.classes[self.class_number(node)]
    }

    /// A number from the scenario's `[parameters]`, which `--set` and `--vary` can change.
    pub fn parameter(&self, name: &str) -> Option<f64> {
        self.setup.parameters.iter().find(|(known, _)| known == name).map(|&(_, value)| value)
    }

    /// The description of a job.
    pub fn task(&self, job: Job) -> &Task {
        &self.jobs[job].task
    }

    /// Whether a job has yet to be completed or rejected. Any handle may be asked about.
    pub fn is_open(&self, job: Job) -> bool {
        self.jobs.get(job).is_some_and(|entry| !entry.is_settled)
    }

    /// The node on which a job waits or runs. Any handle may be asked about.
    pub fn node_of(&self, job: Job) -> Option<usize> {
        match self.jobs.get(job)?.place {
            Place::Waiting(node) | Place::Running(node) => Some(node as usize),
            _ => None,
        }
    }

    /// The node at which a job is submitted: as the workload says, or else at random.
    pub fn origin(&self, job: Job) -> usize {
        let task = self.task(job);
        let drawn = || SplitMix64::seed_from_u64(self.origin_salt ^ task.batch).next_u64();
        task.origin.map_or_else(|| (drawn() % self.nodes() as u64) as usize, |node| node as usize)
    }

    /// Whether a node has the cores, memory and services that a job needs.
    #[inline(always)]
    pub fn can_serve(&self, node: usize, job: Job) -> bool {
        self.class_of(node).serves(self.task(job))
    }

    /// Whether a node is up, as last heard. Word of a failure or a repair takes one latency.
    #[inline]
    pub fn is_up(&self, node: usize) -> bool {
        self.hosts[node].is_heard_up
    }

    /// Whether a node can serve a job and is up, as last heard.
    #[inline(always)]
    pub fn suits(&self, node: usize, job: Job) -> bool {
        self.is_up(node) && self.can_serve(node, job)
    }

    /// Whether a node is up in truth, which only the node itself knows.
    #[inline]
    pub fn is_working(&self, node: usize) -> bool {
        self.hosts[node].outages == 0
    }

    /// The number of jobs on a node, waiting or running.
    #[inline]
    pub fn load(&self, node: usize) -> usize {
        self.hosts[node].load as usize
    }

    /// The jobs that wait on a node, the oldest first.
    pub fn waiting(&self, node: usize) -> impl DoubleEndedIterator<Item = Job> {
        self.hosts[node].waiting.iter().copied()
    }

    /// The nodes that a node is linked to.
    pub fn neighbours(&self, node: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
        let topology = &self.setup.topology;
        (0..topology.degree(node)).map(move |rank| topology.neighbour(node, rank))
    }

    /// The policy's own random numbers.
    pub fn random(&mut self) -> &mut impl Rng {
        &mut self.random
    }

    /// One of the nodes that [suit](Self::suits) a job, each as likely as the others.
    #[inline]
    pub fn random_node(&mut self, job: Job) -> Option<usize> {
        self.random_node_but(job, &[])
    }

    /// The same, from among those that are not `taken`.
    #[inline(always)]
    pub fn random_node_but(&mut self, job: Job, taken: &[usize]) -> Option<usize> {
        for _ in 0..BLIND_DRAWS {
            // The bias is below one part in 10¹², and not worth a second draw.
            let node =
                ((u128::from(self.random.next_u64()) * self.hosts.len() as u128) >> 64) as usize;
            if self.suits(node, job) && !taken.contains(&node) {
                return Some(node);
            }
        }
        self.draw_from_the_list(job, taken)
    }

    #[cold]
    fn draw_from_the_list(&mut self, job: Job, taken: &[usize]) -> Option<usize> {
        let able = self.classes().iter().filter(|class| class.serves(self.task(job)));
        let is_free = |node: &usize| self.is_up(*node) && !taken.contains(node);
        let listed: Vec<_> = able.flat_map(|class| class.nodes.clone()).filter(is_free).collect();
        listed.get(self.random.random_range(0..listed.len().max(1))).copied()
    }

    /// One of a node's neighbours, each as likely as the others.
    pub fn random_neighbour(&mut self, node: usize) -> Option<usize> {
        let topology = &self.setup.topology;
        let degree = topology.degree(node);
        (degree > 0).then(|| topology.neighbour(node, self.random.random_range(0..degree)))
    }
}

/// What only the built-in policies need.
impl Kernel {
    pub(in crate::cluster) fn setup(&self) -> &Setup {
        &self.setup
    }

    pub(in crate::cluster) fn topology(&self) -> &Topology {
        &self.setup.topology
    }

    #[inline]
    pub(in crate::cluster) fn class_number(&self, node: usize) -> usize {
        self.hosts[node].class as usize
    }

    /// The cores and the memory that the jobs on a node ask for.
    pub(in crate::cluster) fn demand(&self, node: usize) -> (f64, f64) {
        (self.hosts[node].demand as f64, self.hosts[node].memory_used)
    }

    /// The speed of a node at present.
    pub(in crate::cluster) fn speed(&self, node: usize) -> f64 {
        self.hosts[node].speed
    }

    pub(in crate::cluster) fn outside_load(&self, node: usize) -> Option<&OutsideLoad> {
        self.setup.outside.as_ref().filter(|_| self.hosts[node].has_outside_load)
    }

    /// The job that a node would soonest part with: the last in its queue, or else one that runs.
    pub(in crate::cluster) fn newest(&self, node: usize) -> Option<Job> {
        let host = &self.hosts[node];
        host.waiting.back().or(host.running.last()).copied()
    }

    /// How often a job has moved between nodes.
    pub(in crate::cluster) fn moves(&self, job: Job) -> u32 {
        self.jobs[job].moves
    }

    /// When each core of a node will be idle, at the node's present speed.
    pub(in crate::cluster) fn idle_times(&self, node: usize) -> Vec<f64> {
        let host = &self.hosts[node];
        let mut times = vec![self.now; self.class_of(node).cores as usize];
        for stint in host.running.iter().map(|&job| &self.jobs[job].stint) {
            for processor in super::hosts::chain(&self.processors, stint.first, stint.width) {
                times[(processor - host.base) as usize] = stint.end;
            }
        }
        times
    }

    /// The number of jobs that have arrived, have no fate, and are on no node.
    pub(in crate::cluster) fn unplaced(&self) -> u64 {
        let (mut placed, mut originals) = (0, Vec::new());
        for &job in self.hosts.iter().flat_map(|host| host.running.iter().chain(&host.waiting)) {
            match self.jobs[job].original {
                Some(original) => originals.extend(self.is_open(original).then_some(original)),
                None => {
                    placed +=
                        std::iter::successors(Some(job), |&at| self.jobs[at].passenger).count()
                }
            }
        }
        originals.sort_unstable();
        originals.dedup();
        self.unsettled - (placed + originals.len()) as u64
    }
}
