//! Runs jobs to their ends, on lanes where that pays.

use super::batch::Batch;
use super::job::{Job, Outcome};
use super::jumps::Jumps;
use super::lane::Lane;
use super::linear::SMALL;
use super::lockstep::{Leaving, Lockstep};
use super::machine::Machine;
use super::options::{Options, Stepper};
use super::propensities::FEW;
use super::recorder::Recorder;
use crate::compile::{Program, Rows};
use crate::interrupt;
use crate::tape::{WIDTH, has_lanes, places};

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
        waiting: Default::default(),
        outcomes,
        alone: Alone::new(program, options),
    };
    match program.jumps() {
        _ if jobs.len() < FEWEST_LANES || !has_lanes() => {}
        Some((reactions, code)) if reactions.len() <= FEW => {
            let stepper = Stepper::RungeKutta;
            queue.share::<WIDTH, _>(stepper, NARROW + 1, || {
                Jumps::<WIDTH>::new(program, reactions, code)
            });
            queue.share::<NARROW, _>(stepper, 3, || Jumps::<NARROW>::new(program, reactions, code));
        }
        None if program.suits_lanes() => {
            let mut next = Some(options.first_stepper(program));
            while let Some(stepper) = next.filter(|&stepper| serves_many(program, stepper)) {
                let batch = || Batch::<WIDTH>::new(program, options, stepper);
                queue.share::<WIDTH, _>(stepper, FEWEST_LANES, batch);
                next = Stepper::ALL.into_iter().find(|&stepper| {
                    queue.waiting[stepper as usize].len() >= FEWEST_LANES
                        && serves_many(program, stepper)
                });
            }
        }
        _ => {}
    }
    queue.finish_rest();
    queue.outcomes
}

/// Whether a stepper can serve several solves at once.
fn serves_many(program: &Program, stepper: Stepper) -> bool {
    let is_plain = || program.jacobian().is_some_and(|jacobian| jacobian.tangent.suits_lanes());
    stepper != Stepper::Radau || (program.layout.states <= SMALL && is_plain())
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
    /// By their steppers, the lanes that have turned to another, or were too few to share a batch.
    waiting: [Vec<(usize, Box<Lane<'a>>)>; Stepper::ALL.len()],
    outcomes: Vec<Outcome>,
    alone: Alone<'a>,
}

impl<'a> Queue<'a, '_> {
    /// The next lane for a stepper.
    fn next_lane(&mut self, stepper: Stepper) -> Option<(usize, Box<Lane<'a>>)> {
        while self.waiting[stepper as usize].is_empty() {
            let (index, job) = self.jobs.next()?;
            match Lane::start(self.alone.program, self.alone.options, job) {
                Ok(lane) => self.waiting[lane.stepper as usize].push((index, lane)),
                Err(outcome) => self.outcomes[index] = outcome,
            }
        }
        self.waiting[stepper as usize].pop()
    }

    fn finish_rest(&mut self) {
        let Alone { program, options, .. } = self.alone;
        for (index, lane) in std::mem::take(&mut self.waiting).into_iter().flatten() {
            self.outcomes[index] = self.alone.finish(lane, &mut |_, _| true);
        }
        for (index, job) in &mut self.jobs {
            self.outcomes[index] = Lane::start(program, options, job)
                .map_or_else(|outcome| outcome, |lane| self.alone.finish(lane, &mut |_, _| true));
        }
    }

    /// Solves on `L` lanes, refilling each as it ends, while at least `fewest` are in use.
    fn share<const L: usize, M: Lockstep<'a>>(
        &mut self,
        stepper: Stepper,
        fewest: usize,
        method: impl FnOnce() -> M,
    ) {
        if self.jobs.len() + self.waiting[stepper as usize].len() < fewest {
            return;
        }
        let (mut method, all) = (Box::new(method()), u32::MAX >> (32 - L));
        let (mut job_in, mut vacant) = ([0; L], all);
        loop {
            for place in places(vacant) {
                let Some((index, lane)) = self.next_lane(stepper) else { break };
                (job_in[place], vacant) = (index, vacant & !(1 << place));
                method.insert(place, lane);
            }
            if ((all & !vacant).count_ones() as usize) < fewest {
                let rest = places(all & !vacant).map(|place| (job_in[place], method.remove(place)));
                return self.waiting[stepper as usize].extend(rest);
            }
            interrupt::spend(L * self.alone.program.registers);
            let Leaving { done, unsuited } = method.step();
            for place in places(done | unsuited) {
                let (index, mut lane) = (job_in[place], method.remove(place));
                match done & 1 << place {
                    0 => self.waiting[lane.stepper as usize].push((index, lane)),
                    _ => self.outcomes[index] = lane.finish(),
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
    methods: [Option<Box<dyn Lockstep<'a> + 'a>>; Stepper::ALL.len()],
}

impl<'a> Alone<'a> {
    fn new(program: &'a Program, options: &'a Options) -> Self {
        Self { program, options, methods: Default::default() }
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
            let method =
                self.methods[lane.stepper as usize].get_or_insert_with(|| match program.jumps() {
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
