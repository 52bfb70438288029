//! What it takes to decide a property in single cases.

use crate::language::Diagnostics;
use crate::solve::{Job, Outcome};
use crate::study::{Programs, in_order};

/// One set of parameters, and one draw of the random numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub point: Vec<f64>,
    pub seed: u64,
}

#[derive(Clone, Debug)]
pub enum Ruling {
    /// With how narrowly each subject does, as a share of its size, or else its settling time.
    Holds(Vec<f64>),
    Fails(Breach),
    Undecided(String),
}

#[derive(Clone, Debug)]
pub struct Breach {
    pub time: f64,
    pub value: f64,
    /// What happens, in words.
    pub account: String,
    /// The end of the run that shows it, if that is not the model's own.
    pub until: Option<f64>,
}

pub trait Judge {
    /// A failure has been confirmed at a tighter tolerance.
    fn rule(&self, cases: &[Case]) -> Result<Vec<Ruling>, Diagnostics>;

    fn breach(&self, case: &Case) -> Option<Breach> {
        match self.rule(std::slice::from_ref(case)).ok()?.pop()? {
            Ruling::Fails(breach) => Some(breach),
            _ => None,
        }
    }
}

/// Solves jobs on several threads.
pub fn solve_all(
    programs: &Programs,
    threads: usize,
    jobs: &[Job],
) -> Result<Vec<Outcome>, Diagnostics> {
    let (mut outcomes, threads) = (Vec::new(), threads.min(jobs.len().div_ceil(4)).max(1));
    let parcels = jobs.chunks(jobs.len().div_ceil(threads).max(1));
    in_order(
        threads,
        parcels,
        |jobs| programs.solve(jobs),
        |solved| solved.map(|more| outcomes.extend(more)),
    )?;
    Ok(outcomes)
}
