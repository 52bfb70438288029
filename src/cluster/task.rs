//! What a job asks for.

use std::num::NonZeroU64;

/// A handle on a job in the cluster. It is good until the job is finished or rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Job(NonZeroU64);

/// Its slot is in the high half. The low half tells it from later jobs there, and is odd. As one
/// word, a handle that has just been stored can be loaded without a stall.
impl Job {
    pub(super) fn first_in(slot: u32) -> Self {
        Self(NonZeroU64::MIN | u64::from(slot) << 32)
    }

    #[inline(always)]
    pub(super) fn slot(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    /// The handle of the next job in its slot.
    #[inline(always)]
    pub(super) fn successor(self) -> Self {
        Self(Self::first_in(self.slot()).0 | u64::from((self.0.get() as u32).wrapping_add(2)))
    }
}

/// The description of a job.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Task {
    /// Its place in the order of arrival, from 1.
    pub number: u64,
    /// When it was submitted.
    pub arrival: f64,
    /// Its run time on a node of speed 1: on one core if it is moldable, and otherwise on its `cores`.
    pub work: f64,
    /// The cores that it takes, all on one node.
    pub cores: u32,
    /// The memory that a node must have.
    pub memory: f64,
    /// What must be carried when it is sent.
    pub size: f64,
    /// When it should be finished, or infinity.
    pub deadline: f64,
    /// One bit for each service that a node must offer.
    pub(super) needs: u64,
    pub(super) scaling: Option<Scaling>,
    /// The node at which it is submitted, if that is not left to chance.
    pub(super) origin: Option<u32>,
    /// The arrival that brought it, from 1. The tasks of an application share one.
    pub(super) batch: u64,
    /// What it has in common with other jobs: its place in the application, or else its class.
    pub(super) kind: u32,
}

/// How a moldable job's run time falls with its cores: Amdahl's law, and a cost for each further core.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Scaling {
    pub serial: f64,
    pub overhead: f64,
}

impl Task {
    /// A job on one core that asks for nothing else.
    pub(super) fn plain(arrival: f64, work: f64) -> Self {
        Self {
            number: 0,
            arrival,
            work,
            cores: 1,
            memory: 0.0,
            size: 0.0,
            deadline: f64::INFINITY,
            needs: 0,
            scaling: None,
            origin: None,
            batch: 0,
            kind: 0,
        }
    }

    /// All that decides which nodes can serve it.
    pub(super) fn requirements(&self) -> (u32, f64, u64) {
        (self.cores, self.memory, self.needs)
    }

    /// Whether a scheduler may give it more than its `cores`.
    pub fn is_moldable(&self) -> bool {
        self.scaling.is_some()
    }

    /// Its run time on so many cores, as a multiple of its work.
    pub fn stretch(&self, cores: u32) -> f64 {
        self.scaling.map_or(1.0, |Scaling { serial, overhead }| {
            let cores = f64::from(cores);
            serial + (1.0 - serial) / cores + overhead * (cores - 1.0)
        })
    }
}
