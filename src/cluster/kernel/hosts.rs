//! The state of each node and of its processors.

use std::collections::VecDeque;

use smallvec::SmallVec;

use crate::cluster::scenario::NodeClass;
use crate::cluster::task::Job;

pub struct Host {
    pub class: u32,
    /// Its jobs, waiting or running, and the cores that they ask for.
    pub load: u32,
    pub demand: u64,
    pub memory_used: f64,
    pub waiting: VecDeque<Job>,
    pub running: SmallVec<Job, 2>,
    pub speed: f64,
    /// The faults that keep it down at present.
    pub outages: u32,
    pub is_heard_up: bool,
    pub is_gone: bool,
    pub has_outside_load: bool,
    /// The number of its first processor.
    pub base: u32,
    /// The chain of its idle processors, the longest idle first.
    pub idle: u32,
    first_idle: u32,
    last_idle: u32,
}

#[derive(Clone, Copy)]
pub struct Processor {
    /// The next in its node's idle chain, or in its job's chain.
    next: u32,
    pub busy_time: f64,
}

pub fn build(classes: &[NodeClass]) -> (Vec<Host>, Vec<Processor>) {
    let (mut hosts, mut processors) = (Vec::new(), Vec::new());
    for (number, class) in (0..).zip(classes) {
        for _ in class.nodes.clone() {
            let base = processors.len() as u32;
            let chained = |core| Processor { next: base + core + 1, busy_time: 0.0 };
            processors.extend((0..class.cores).map(chained));
            hosts.push(Host {
                class: number,
                load: 0,
                demand: 0,
                memory_used: 0.0,
                waiting: VecDeque::new(),
                running: SmallVec::new(),
                speed: class.speed,
                outages: 0,
                is_heard_up: true,
                is_gone: false,
                has_outside_load: false,
                base,
                idle: class.cores,
                first_idle: base,
                last_idle: base + class.cores - 1,
            });
        }
    }
    (hosts, processors)
}

/// The members of a chain.
pub fn chain(processors: &[Processor], first: u32, length: u32) -> impl Iterator<Item = u32> {
    let after = |&at: &u32| processors.get(at as usize).map(|processor| processor.next);
    std::iter::successors(Some(first), after).take(length as usize)
}

impl Host {
    /// Takes the processors that have been idle longest, and gives the first of their chain.
    #[inline(always)]
    pub fn occupy(&mut self, processors: &[Processor], width: u32) -> u32 {
        let first = self.first_idle;
        self.first_idle = (0..width).fold(first, |at, _| processors[at as usize].next);
        self.idle -= width;
        first
    }

    /// Puts these cores first in the idle chain, unless one of them is busy.
    pub fn prefer(&mut self, processors: &mut [Processor], cores: &[u32]) -> bool {
        let is_chosen = |at: &u32| cores.binary_search(&(at - self.base)).is_ok();
        let (mut order, rest): (Vec<_>, Vec<_>) =
            chain(processors, self.first_idle, self.idle).partition(is_chosen);
        if order.len() != cores.len() {
            return false;
        }
        order.extend(rest);
        order.array_windows().for_each(|&[at, next]| processors[at as usize].next = next);
        (self.first_idle, self.last_idle) = (order[0], order[order.len() - 1]);
        true
    }

    /// Takes back a chain of processors that were busy for so long.
    #[inline(always)]
    pub fn vacate(&mut self, processors: &mut [Processor], first: u32, width: u32, time: f64) {
        match self.idle {
            0 => self.first_idle = first,
            _ => processors[self.last_idle as usize].next = first,
        }
        let mut at = first;
        for _ in 0..width {
            self.last_idle = at;
            processors[at as usize].busy_time += time;
            at = processors[at as usize].next;
        }
        self.idle += width;
    }
}
