//! The events to come, in the order of their times and then of their making.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use slab::Slab;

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

/// An event's time, the order of its making, and its subject, in one number that sorts as they do.
///
/// The bits of a time that is not negative are in the time's order. The subject of a
/// [`Event::Finish`], by far the commonest event, is its slot. Any other is kept aside, and its
/// subject is where.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key(u128);

impl Key {
    const SUBJECT_BITS: u32 = 28;
    const IS_KEPT_ASIDE: u32 = 1 << (Self::SUBJECT_BITS - 1);

    #[inline(always)]
    fn new(time: f64, order: u64, subject: u32) -> Self {
        Self(
            u128::from(time.abs().to_bits()) << 64
                | u128::from(order << Self::SUBJECT_BITS | u64::from(subject)),
        )
    }

    #[inline(always)]
    fn time(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }
}

#[derive(Default)]
pub struct Agenda {
    heap: BinaryHeap<Reverse<Key>>,
    /// The top of the heap has been given out. An end is mostly followed by a start, which takes its place.
    is_top_spent: bool,
    kept_aside: Slab<Event>,
    /// Events that come one latency after their making are in order already, and need no heap.
    line: VecDeque<(Key, Event)>,
    pub made: u64,
}

impl Agenda {
    pub fn add(&mut self, time: f64, event: Event) {
        let place = self.kept_aside.insert(event) as u32;
        assert!(place < Key::IS_KEPT_ASIDE, "the policy has set over a hundred million timers");
        let key = self.key(time, Key::IS_KEPT_ASIDE | place);
        self.push(key);
    }

    /// Adds the end of the job in a slot, and gives the turn that it will carry.
    #[inline(always)]
    pub fn add_finish(&mut self, time: f64, slot: u32) -> u32 {
        let key = self.key(time, slot);
        self.push(key);
        self.made as u32
    }

    /// Adds an event that is no earlier than any other that was added in this way.
    #[inline]
    pub fn add_in_line(&mut self, time: f64, event: Event) {
        let key = self.key(time, 0);
        self.line.push_back((key, event));
    }

    /// The next event and its time, unless that is after `limit`.
    #[inline(always)]
    pub fn take(&mut self, limit: f64) -> Option<(f64, Event)> {
        if std::mem::take(&mut self.is_top_spent) {
            self.heap.pop();
        }
        let top = self.heap.peek().map(|top| top.0);
        if self.line.front().is_some_and(|&(first, _)| top.is_none_or(|top| first < top)) {
            let (key, event) = self.line.pop_front_if(|(key, _)| key.time() <= limit)?;
            return Some((key.time(), event));
        }
        let key = top.filter(|top| top.time() <= limit)?;
        self.is_top_spent = true;
        let (turn, slot) = ((key.0 >> Key::SUBJECT_BITS) as u32, key.0 as u32 % Key::IS_KEPT_ASIDE);
        Some(match key.0 as u32 & Key::IS_KEPT_ASIDE {
            0 => (key.time(), Event::Finish { slot, turn }),
            _ => (key.time(), self.kept_aside.remove(slot as usize)),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.heap.len() == usize::from(self.is_top_spent) && self.line.is_empty()
    }

    #[inline(always)]
    fn push(&mut self, key: Key) {
        if !std::mem::take(&mut self.is_top_spent) {
            self.heap.push(Reverse(key));
        } else if let Some(mut top) = self.heap.peek_mut() {
            *top = Reverse(key);
        }
    }

    #[inline(always)]
    fn key(&mut self, time: f64, subject: u32) -> Key {
        self.made += 1;
        Key::new(time, self.made, subject)
    }
}
