//! Jobs and messages on their way.

use super::agenda::Event;
use super::{FRONT, Kernel};
use crate::cluster::task::Job;

impl Kernel {
    /// Sends a job from the front end to a node. Given none, it sets the job aside, to arrive again
    /// when some node comes back.
    #[inline(always)]
    pub fn send(&mut self, job: Job, node: Option<usize>) {
        match node {
            Some(node) => self.forward(job, FRONT, node),
            None if self.keep(job) => self.parked.push(job),
            None => {}
        }
    }

    /// Sends a job from one node to another, first taking it off the node if it is queued there.
    #[inline(always)]
    pub fn forward(&mut self, job: Job, from: usize, to: usize) {
        self.withdraw(job);
        if from != FRONT && from != to {
            self.activity.migrations += 1;
            self.jobs[job].moves += 1;
        }
        let carriage = match self.jobs[job].task.size {
            0.0 => 0.0,
            size => size / self.setup.topology.bandwidth,
        };
        match self.signal(from, to) + carriage {
            0.0 => self.landing.push_back((job, to as u32)),
            delay => self.schedule(delay, Event::Deliver(job, to as u32)),
        }
    }

    /// Counts a message, and gives the time that it takes.
    #[inline(always)]
    pub fn signal(&mut self, from: usize, to: usize) -> f64 {
        let hops = self.setup.topology.hops(from, to);
        self.activity.messages += u64::from(hops);
        f64::from(hops) * self.setup.topology.latency
    }

    /// Counts a message between the front end and each node, and gives the time that the last takes.
    #[inline(always)]
    pub(in crate::cluster) fn signal_each(&mut self, nodes: impl Iterator<Item = usize>) -> f64 {
        let hops = nodes.map(|node| self.setup.topology.hops(FRONT, node));
        let (total, most) =
            hops.fold((0, 0), |(total, most), hops| (total + u64::from(hops), hops.max(most)));
        self.activity.messages += total;
        f64::from(most) * self.setup.topology.latency
    }

    #[inline]
    pub(in crate::cluster) fn set_timer(&mut self, delay: f64, ticket: usize) {
        assert!(delay >= 0.0, "the policy set a timer for the past");
        self.schedule(delay, Event::Timer(ticket as u32));
    }

    pub(in crate::cluster) fn defer_timer(&mut self, ticket: usize) {
        self.deferred.push_back(ticket as u32);
    }

    #[inline]
    pub(super) fn schedule(&mut self, delay: f64, event: Event) {
        match delay == self.setup.topology.latency {
            true => self.agenda.add_in_line(self.now + delay, event),
            false => self.agenda.add(self.now + delay, event),
        }
    }

    /// Whether a job is still wanted, and finds a node working. If the node is down, word goes back.
    #[inline(always)]
    pub(super) fn land(&mut self, job: Job, node: usize) -> bool {
        if !self.keep(job) {
            return false;
        } else if !self.is_working(node) {
            self.lose(job, node);
        }
        self.is_working(node)
    }

    pub(super) fn lose(&mut self, job: Job, node: usize) {
        self.jobs[job].left = self.whole_work(job);
        self.schedule(self.latency(), Event::Lost(job, node as u32));
    }
}
