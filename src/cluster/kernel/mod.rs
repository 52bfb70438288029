//! The discrete-event kernel: the clock, the nodes, and the jobs that are present.

mod agenda;
mod execution;
mod faults;
mod hosts;
mod intake;
mod jobs;
mod transport;
mod view;

use std::collections::VecDeque;
use std::sync::Arc;

use slab::Slab;

use super::metrics::{Activity, Metrics, Tally};
use super::policy::Overrun;
use super::record::{Fate, Record};
use super::scenario::{Random, Setup, Source, Stream};
use super::task::Job;
use agenda::{Agenda, Event};
use hosts::{Host, Processor};
use intake::Flow;
use jobs::Jobs;

/// The front end, where jobs are submitted and where managers run. It is no node, and never fails.
pub const FRONT: usize = usize::MAX;

/// Events in a row without a job arriving or ending, after which a run is given up.
const MOST_FRUITLESS_EVENTS: u64 = 1 << 26;

/// The same where nothing runs and no job or repair is to come, for each node and job.
const MOST_IDLE_EVENTS: u64 = 1 << 12;

/// The stretch of time that is measured.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    pub from: f64,
    pub until: f64,
}

/// What a policy is told.
#[derive(Clone, Copy)]
pub(super) enum Happening {
    Arrived(Job),
    Received(Job, u32),
    Heard(u32),
    Finished(Job, u32),
    Lost(Job, u32),
    Changed(u32),
    Noticed(u32),
}

/// The cluster as a policy sees and moves it. Here nodes are numbered from 0.
pub struct Kernel {
    setup: Arc<Setup>,
    window: Window,
    now: f64,
    agenda: Agenda,
    /// What has happened at this instant, and the policy has yet to be told.
    untold: VecDeque<Happening>,
    /// Jobs that were sent with no delay. They land before the next job is placed.
    landing: VecDeque<(Job, u32)>,
    /// Timers that wait for all else that happens at this instant.
    deferred: VecDeque<u32>,
    source: Source,
    jobs: Jobs,
    flows: Slab<Flow>,
    /// Jobs that wait for any node to come back.
    parked: Vec<Job>,
    hosts: Vec<Host>,
    processors: Vec<Processor>,
    /// For each class, the nodes that have not failed for good.
    survivors: Vec<usize>,
    /// Whether nodes start their waiting jobs by themselves.
    starts_in_order: bool,
    submitted: u64,
    unsettled: u64,
    running: u64,
    faults_to_come: usize,
    fruitless_events: u64,
    last_busy: f64,
    overrun: Option<&'static str>,
    tally: Tally,
    pub(super) activity: Activity,
    keeps_records: bool,
    records: Vec<Record>,
    random: Random,
    outside_random: Random,
    origin_salt: u64,
}

impl Kernel {
    pub(crate) fn new(setup: Arc<Setup>, window: Window, seed: u64, run: u64) -> Self {
        let (hosts, processors) = hosts::build(&setup.classes);
        let mut kernel = Self {
            window,
            now: 0.0,
            agenda: Agenda::default(),
            untold: VecDeque::new(),
            deferred: VecDeque::new(),
            landing: VecDeque::new(),
            source: Source::new(setup.workload.clone(), Stream::Workload.of(seed, run)),
            jobs: Jobs::default(),
            flows: Slab::new(),
            parked: Vec::new(),
            hosts,
            processors,
            survivors: setup.classes.iter().map(|class| class.nodes.len()).collect(),
            starts_in_order: true,
            submitted: 0,
            unsettled: 0,
            running: 0,
            faults_to_come: 0,
            fruitless_events: 0,
            last_busy: 0.0,
            overrun: None,
            tally: Tally::default(),
            activity: Activity::default(),
            keeps_records: false,
            records: Vec::new(),
            random: Stream::Policy.of(seed, run),
            outside_random: Stream::Outside.of(seed, run),
            origin_salt: rand::Rng::next_u64(&mut Stream::Origins.of(seed, run)),
            setup,
        };
        if window.from > 0.0 {
            kernel.agenda.add(window.from, Event::Warm);
        }
        kernel.schedule_faults();
        kernel
    }

    pub(crate) fn keep_records(&mut self) {
        self.keeps_records = true;
    }

    /// Whether every job has arrived and met its fate, or nothing more can happen.
    pub(crate) fn is_over(&self) -> bool {
        let patience = MOST_IDLE_EVENTS * (self.hosts.len() as u64 + self.unsettled);
        let is_stuck = self.running == 0
            && self.faults_to_come == 0
            && (self.agenda.is_empty() && self.deferred.is_empty()
                || self.fruitless_events > patience);
        self.source.next_time().is_none() && (self.unsettled == 0 || is_stuck)
    }

    /// Goes on to the next thing that the policy must be told, unless it comes after `limit`.
    #[inline(always)]
    pub(super) fn advance(&mut self, limit: f64) -> Option<Happening> {
        loop {
            while let Some((job, node)) = self.landing.pop_front() {
                if self.land(job, node as usize) {
                    return Some(Happening::Received(job, node));
                }
            }
            if let Some(happening) = self.untold.pop_front() {
                return Some(happening);
            }
            let arrival = self.source.next_time();
            if self.overrun.is_some() || (arrival.is_none() && self.is_over()) {
                return None;
            }
            let limit = if self.deferred.is_empty() { limit } else { self.now };
            // A job that arrives as another ends finds that one gone.
            let Some((time, event)) = self.agenda.take(arrival.map_or(limit, |at| at.min(limit)))
            else {
                let Some(time) = arrival.filter(|&at| at <= limit) else {
                    return self.deferred.pop_front().map(Happening::Heard);
                };
                self.now = time;
                match self.admit() {
                    None => continue,
                    arrived => return arrived,
                }
            };
            self.now = time;
            self.fruitless_events += 1;
            crate::interrupt::spend(8);
            if self.fruitless_events > MOST_FRUITLESS_EVENTS + 64 * self.unsettled {
                self.overrun = Some("millions of events pass without a job arriving or ending");
            } else if time == f64::INFINITY {
                self.overrun = Some("time grows past the largest number");
            } else if let Some(happening) = self.handle(event) {
                return Some(happening);
            }
        }
    }

    #[inline(always)]
    fn handle(&mut self, event: Event) -> Option<Happening> {
        match event {
            Event::Finish { slot, turn } => return self.finish(self.jobs.on_turn(slot, turn)?),
            Event::Deliver(job, node) => {
                return self.land(job, node as usize).then_some(Happening::Received(job, node));
            }
            Event::Timer(ticket) => return Some(Happening::Heard(ticket)),
            Event::Ready(job) => return self.keep(job).then_some(Happening::Arrived(job)),
            Event::Lost(job, node) => return self.keep(job).then_some(Happening::Lost(job, node)),
            Event::Notice(node, is_up) => self.announce(node, is_up),
            Event::Fault(fault, begins) => self.apply_fault(fault as usize, begins),
            Event::Outside(node) => self.toggle_outside_load(node as usize),
            Event::Warm => self.activity = Activity::default(),
        }
        None
    }

    pub(super) fn record(&mut self, record: impl FnOnce() -> Record) {
        if self.keeps_records {
            self.records.push(record());
        }
    }

    /// Gives the records so far to a witness, which says whether to go on.
    #[inline(always)]
    pub(super) fn hand_over(&mut self, witness: &mut dyn FnMut(Record) -> bool) -> bool {
        self.records.is_empty() || self.records.drain(..).all(witness)
    }

    pub(super) fn until(&self) -> f64 {
        self.window.until
    }

    /// The arrivals so far, and all other events that were set.
    pub(crate) fn events(&self) -> u64 {
        self.submitted + self.agenda.made
    }

    /// Each cause for which jobs were rejected, and their number.
    pub(crate) fn rejections(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.tally.rejected.iter().map(|(&cause, &count)| (cause, count))
    }

    pub(super) fn overrun(&self) -> Result<(), Overrun> {
        self.overrun.map_or(Ok(()), |cause| Err(Overrun { time: self.now, cause }))
    }

    /// Ends the run: what is left is unfinished.
    pub(crate) fn close(&mut self, witness: &mut dyn FnMut(Record) -> bool) -> Metrics {
        let is_cut_short = !self.is_over();
        if is_cut_short && self.window.until.is_finite() {
            self.now = self.window.until;
        }
        if self.now < self.window.from {
            self.activity = Activity::default();
        }
        for node in 0..self.hosts.len() {
            while let Some(&job) = self.hosts[node].running.last() {
                self.stop(job, node, self.is_moot(job));
            }
        }
        for job in self.jobs.unsettled() {
            self.settle(job, Fate::Unfinished, self.node_of(job));
        }
        self.hand_over(witness);
        let span = if is_cut_short { self.now } else { self.last_busy } - self.window.from;
        let share = |processor: &Processor| match span > 0.0 {
            true => processor.busy_time / span,
            false => 0.0,
        };
        self.tally.metrics(self.window.from, self.activity, self.processors.iter().map(share))
    }
}
