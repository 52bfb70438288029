//! Runs jobs to their ends, on lanes where that pays.

use super::batch::{Batch, Leaving};
use super::failure::Failure;
use super::implicit::Radau;
use super::lane::Lane;
use super::machine::Machine;
use super::options::{Options, Work};
use super::recorder::Recorder;
use crate::compile::{Program, Rows};
use crate::tape::{WIDTH, places};

/// With fewer lanes than this in use, solving them one by one is faster.
const FEWEST_LANES: usize = 5;

/// Numbers in the rows of a single run that are handed on together.
const PARCEL: usize = 1 << 14;

/// One solve to do.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub varied: &'a [f64],
    /// Which of an ensemble's runs it is.
    pub run: u64,
}

#[derive(Default)]
pub struct Outcome {
    /// For each row, its time and then its columns. NaN is no value.
    pub rows: Vec<f64>,
    pub failure: Option<Box<Failure>>,
    pub work: Work,
}

/// Solves one job, showing `drain` its rows as they pile up, and the share of its time that it has
/// done. That may end the solve by returning false.
pub fn solve_one(
    program: &Program,
    options: &Options,
    job: &Job,
    drain: &mut dyn FnMut(&mut Vec<f64>, f64) -> bool,
) -> Outcome {
    Lane::start(program, options, job)
        .map_or_else(|outcome| outcome, |lane| Alone::new(program, options).finish(lane, drain))
}

/// Solves many jobs. Each outcome has the same bits as that of [`solve_one`].
pub fn solve_many(program: &Program, options: &Options, jobs: &[Job]) -> Vec<Outcome> {
    let mut outcomes: Vec<_> = jobs.iter().map(|_| Outcome::default()).collect();
    let mut alone = Alone::new(program, options);
    let mut finish_alone = |lane| alone.finish(lane, &mut |_, _| true);
    let mut waiting = jobs.iter().enumerate();
    if program.suits_lanes() && jobs.len() >= FEWEST_LANES {
        let mut batch = Batch::<WIDTH>::new(program, options.explicit(program).1);
        let (mut job_in, mut vacant) = ([0; WIDTH], u32::MAX >> (32 - WIDTH));
        loop {
            for place in places(vacant) {
                for (index, job) in waiting.by_ref() {
                    match Lane::start(program, options, job) {
                        Ok(lane) if lane.is_implicit => outcomes[index] = finish_alone(lane),
                        Ok(lane) => {
                            (job_in[place], vacant) = (index, vacant & !(1 << place));
                            batch.insert(place, lane);
                            break;
                        }
                        Err(outcome) => outcomes[index] = outcome,
                    }
                }
            }
            let is_sparse = WIDTH - (vacant.count_ones() as usize) < FEWEST_LANES;
            let Leaving { done, stiff } =
                if is_sparse { Leaving { done: 0, stiff: !vacant } } else { batch.step() };
            for place in places(done | stiff).filter(|&place| place < WIDTH) {
                let mut lane = batch.remove(place);
                outcomes[job_in[place]] =
                    if done & 1 << place != 0 { lane.finish() } else { finish_alone(lane) };
                vacant |= 1 << place;
            }
            if is_sparse {
                break;
            }
        }
    }
    for (index, job) in waiting {
        outcomes[index] =
            Lane::start(program, options, job).map_or_else(|outcome| outcome, &mut finish_alone);
    }
    outcomes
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

/// The methods for one lane at a time, made when first needed.
struct Alone<'a> {
    program: &'a Program,
    options: &'a Options,
    explicit: Option<Batch<'a, 1>>,
}

impl<'a> Alone<'a> {
    fn new(program: &'a Program, options: &'a Options) -> Self {
        Self { program, options, explicit: None }
    }

    fn finish(
        &mut self,
        mut lane: Box<Lane<'a>>,
        drain: &mut dyn FnMut(&mut Vec<f64>, f64) -> bool,
    ) -> Outcome {
        let (program, (method, tableau)) = (self.program, self.options.explicit(self.program));
        let mut attempts = 0u64;
        let mut is_wanted = |lane: &mut Lane| {
            attempts += 1;
            let is_due = lane.recorder.rows.len() >= PARCEL || attempts.is_multiple_of(256);
            !is_due || {
                let progress = lane.progress();
                drain(&mut lane.recorder.rows, progress)
            }
        };
        loop {
            if let Some(jacobian) = lane.is_implicit.then(|| program.jacobian()).flatten() {
                let mut radau = Radau::new(&mut lane, jacobian);
                while lane.is_implicit {
                    if radau.step(&mut lane) || !is_wanted(&mut lane) {
                        return lane.finish();
                    }
                }
                radau.hand_back(&mut lane);
                lane.work.uses(method);
            }
            let batch = self.explicit.get_or_insert_with(|| Batch::new(program, tableau));
            batch.insert(0, lane);
            let is_done = loop {
                let is_done = batch.step().done != 0;
                let lane = batch.lanes.at(0);
                if is_done || !is_wanted(lane) {
                    break true;
                } else if lane.is_implicit {
                    break false;
                }
            };
            lane = batch.remove(0);
            if is_done {
                return lane.finish();
            }
        }
    }
}
