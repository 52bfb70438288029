//! Runs jobs to their ends, on lanes where that pays.

use super::batch::Batch;
use super::implicit::Radau;
use super::job::{Job, Outcome};
use super::jumps::Jumps;
use super::lane::Lane;
use super::lockstep::{Leaving, Lockstep};
use super::machine::Machine;
use super::options::{Options, Stepper};
use super::propensities::FEW;
use super::recorder::Recorder;
use crate::compile::{Program, Rows};
use crate::interrupt;
use crate::tape::{WIDTH, places};

/// With fewer lanes than this in use, solving them one by one is faster.
const FEWEST_LANES: usize = 5;

/// The runs of an ensemble end together, so the last few of them get narrower vectors.
const NARROW: usize = 8;

/// Numbers in the rows of a single run that are handed on together.
const PARCEL: usize = 1 << 14;

/// Sees the rows of a solve as they pile up, and the share of its time that is done. It may take
/// the rows, and may end the solve by returning false.
pub type Drain<'a> = &'a mut dyn FnMut(&mut Vec<f64>, f64) -> bool;

/// Solves one job.
pub fn solve_one(program: &Program, options: &Options, job: &Job, drain: Drain) -> Outcome {
    Lane::start(program, options, job)
        .map_or_else(|outcome| outcome, |lane| Alone::new(program, options).finish(lane, drain))
}

/// Solves many jobs. Each outcome has the same bits as that of [`solve_one`].
pub fn solve_many(program: &Program, options: &Options, jobs: &[Job]) -> Vec<Outcome> {
    let outcomes = jobs.iter().map(|_| Outcome::default()).collect();
    let mut queue = Queue {
        jobs: jobs.iter().enumerate(),
        started: Vec::new(),
        without_series: Vec::new(),
        outcomes,
        alone: Alone::new(program, options),
    };
    match program.jumps() {
        _ if jobs.len() < FEWEST_LANES => {}
        Some((reactions, code)) if reactions.len() <= FEW => {
            queue.share::<WIDTH>(
                || Box::new(Jumps::<WIDTH>::new(program, reactions, code)),
                NARROW + 1,
            );
            queue.share::<NARROW>(|| Box::new(Jumps::<NARROW>::new(program, reactions, code)), 3);
        }
        None if program.suits_lanes() => {
            let batch =
                |stepper| move || Box::new(Batch::<WIDTH>::new(program, options, stepper)) as _;
            if options.first_stepper(program) == Stepper::Taylor {
                queue.share::<WIDTH>(batch(Stepper::Taylor), FEWEST_LANES);
                queue.finish_rest();
                queue.started = std::mem::take(&mut queue.without_series);
            }
            queue.share::<WIDTH>(batch(Stepper::RungeKutta), FEWEST_LANES);
        }
        _ => {}
    }
    queue.finish_rest();
    queue.outcomes
}

/// How many rows a job writes at its output times.
pub fn planned_rows(program: &Program, options: &Options, job: &Job) -> usize {
    match program.rows {
        Rows::Every(_) | Rows::Throughout => {
            Recorder::new(&Machine::new(program, options, job).0).planned()
        }
        Rows::At(ref times) => times.len(),
        _ => 1,
    }
}

/// Jobs that wait for a lane, and the outcomes of those that are done.
struct Queue<'a, 'j> {
    jobs: std::iter::Enumerate<std::slice::Iter<'j, Job<'j>>>,
    /// Lanes that were left over when too few shared a batch.
    started: Vec<(usize, Box<Lane<'a>>)>,
    /// Lanes that the Taylor method has given up.
    without_series: Vec<(usize, Box<Lane<'a>>)>,
    outcomes: Vec<Outcome>,
    alone: Alone<'a>,
}

impl<'a> Queue<'a, '_> {
    fn next_lane(&mut self) -> Option<(usize, Box<Lane<'a>>)> {
        while self.started.is_empty() {
            let (index, job) = self.jobs.next()?;
            match Lane::start(self.alone.program, self.alone.options, job) {
                Ok(lane) if lane.stepper == Stepper::Radau => self.finish_alone(index, lane),
                Ok(lane) => return Some((index, lane)),
                Err(outcome) => self.outcomes[index] = outcome,
            }
        }
        self.started.pop()
    }

    fn finish_alone(&mut self, index: usize, lane: Box<Lane<'a>>) {
        self.outcomes[index] = self.alone.finish(lane, &mut |_, _| true);
    }

    fn finish_rest(&mut self) {
        while let Some((index, lane)) = self.next_lane() {
            self.finish_alone(index, lane);
        }
    }

    /// Solves on `L` lanes, refilling each as it ends, while at least `fewest` are in use.
    fn share<const L: usize>(
        &mut self,
        method: impl FnOnce() -> Box<dyn Lockstep<'a> + 'a>,
        fewest: usize,
    ) {
        if self.jobs.len() + self.started.len() < fewest {
            return;
        }
        let (mut method, all) = (method(), u32::MAX >> (32 - L));
        let (mut job_in, mut vacant) = ([0; L], all);
        loop {
            for place in places(vacant) {
                let Some((index, lane)) = self.next_lane() else { break };
                (job_in[place], vacant) = (index, vacant & !(1 << place));
                method.insert(place, lane);
            }
            if ((all & !vacant).count_ones() as usize) < fewest {
                return self.started.extend(
                    places(all & !vacant).map(|place| (job_in[place], method.remove(place))),
                );
            }
            interrupt::spend(L * self.alone.program.registers);
            let Leaving { done, unsuited } = method.step();
            for place in places(done | unsuited) {
                let (index, mut lane) = (job_in[place], method.remove(place));
                match lane.stepper {
                    _ if done & 1 << place != 0 => self.outcomes[index] = lane.finish(),
                    Stepper::RungeKutta => self.without_series.push((index, lane)),
                    _ => self.finish_alone(index, lane),
                }
                vacant |= 1 << place;
            }
        }
    }
}

/// The methods for one lane at a time, made when first needed.
struct Alone<'a> {
    program: &'a Program,
    options: &'a Options,
    /// By their steppers.
    explicit: [Option<Box<dyn Lockstep<'a> + 'a>>; 2],
}

impl<'a> Alone<'a> {
    fn new(program: &'a Program, options: &'a Options) -> Self {
        Self { program, options, explicit: [None, None] }
    }

    fn finish(&mut self, mut lane: Box<Lane<'a>>, drain: Drain) -> Outcome {
        let (program, options) = (self.program, self.options);
        let mut attempts = 0u64;
        let mut is_wanted = |lane: &mut Lane| {
            interrupt::spend(program.registers);
            attempts += 1;
            let is_due = lane.recorder.rows.len() >= PARCEL || attempts.is_multiple_of(256);
            !is_due || {
                let progress = lane.progress();
                drain(&mut lane.recorder.rows, progress)
            }
        };
        loop {
            if let Some(jacobian) =
                (lane.stepper == Stepper::Radau).then(|| program.jacobian()).flatten()
            {
                let mut radau = Radau::new(&mut lane, jacobian);
                while lane.stepper == Stepper::Radau {
                    if radau.step(&mut lane) || !is_wanted(&mut lane) {
                        return lane.finish();
                    }
                }
                radau.hand_back(&mut lane);
            }
            let method =
                self.explicit[lane.stepper as usize].get_or_insert_with(|| match program.jumps() {
                    Some((reactions, code)) => Box::new(Jumps::<1>::new(program, reactions, code)),
                    None => Box::new(Batch::<1>::new(program, options, lane.stepper)),
                });
            method.insert(0, lane);
            let is_done = loop {
                let Leaving { done, unsuited } = method.step();
                if done != 0 || !is_wanted(method.lane(0)) {
                    break true;
                } else if unsuited != 0 {
                    break false;
                }
            };
            lane = method.remove(0);
            if is_done {
                return lane.finish();
            }
        }
    }
}
