//! The events to come, in the order of their times and then of their making.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};

use crate::cluster::task::Job;

#[derive(Clone, Copy)]
pub enum Event {
    /// The job in a slot is due to end, unless it has been given another turn since.
    Finish {
        slot: u32,
        turn: u32,
    },
    Deliver(Job, u32),
    Timer(u32),
    /// Word that a job's inputs are complete.
    Ready(Job),
    /// Word that a job was lost at a node.
    Lost(Job, u32),
    /// Word that a node is up, or down.
    Notice(u32, bool),
    /// The fault with this number begins, or ends.
    Fault(u32, bool),
    /// Outside load comes to a node, or goes.
    Outside(u32),
    /// The warm-up is over.
    Warm,
}

struct Entry {
    /// The bits of a time that is not negative are in the time's order.
    time: u64,
    order: u64,
    event: Event,
}

impl Entry {
    #[inline]
    fn key(&self) -> u128 {
        u128::from(self.time) << 64 | u128::from(self.order)
    }
}

#[derive(Default)]
pub struct Agenda {
    heap: BinaryHeap<Entry>,
    /// Events that come one latency after their making are in order already, and need no heap.
    line: VecDeque<Entry>,
    pub made: u64,
}

impl Agenda {
    #[inline]
    pub fn add(&mut self, time: f64, event: Event) {
        let entry = self.entry(time, event);
        self.heap.push(entry);
    }

    /// Adds an event that is no earlier than any other that was added in this way.
    #[inline]
    pub fn add_in_line(&mut self, time: f64, event: Event) {
        let entry = self.entry(time, event);
        self.line.push_back(entry);
    }

    /// The next event and its time, unless that is after `limit`.
    #[inline]
    pub fn take(&mut self, limit: f64) -> Option<(f64, Event)> {
        let is_due = |entry: &Entry| f64::from_bits(entry.time) <= limit;
        let entry = match (self.line.front(), self.heap.peek()) {
            (Some(first), top) if top.is_none_or(|top| first.key() < top.key()) => {
                is_due(first).then(|| self.line.pop_front())?
            }
            (_, top) => is_due(top?).then(|| self.heap.pop())?,
        }?;
        Some((f64::from_bits(entry.time), entry.event))
    }

    pub fn is_empty(&self) -> bool {
        self.heap.is_empty() && self.line.is_empty()
    }

    #[inline]
    fn entry(&mut self, time: f64, event: Event) -> Entry {
        self.made += 1;
        Entry { time: time.abs().to_bits(), order: self.made, event }
    }
}

/// The earliest is the greatest, as the heap gives the greatest first.
impl Ord for Entry {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.key().cmp(&self.key())
    }
}

impl PartialOrd for Entry {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }

    /// The heap's inner loop, which this spares a branch.
    #[inline]
    fn le(&self, other: &Self) -> bool {
        other.key() <= self.key()
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Entry {}
