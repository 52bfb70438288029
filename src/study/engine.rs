//! Whatever turns parameters and a seed into rows.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::language::Diagnostics;
use crate::solve::{Job, Outcome};

/// What is known of an engine's work before any is done.
#[derive(Default)]
pub struct Outline {
    /// The columns of all the points together.
    pub columns: Arc<[String]>,
    /// About the most numbers that one job writes.
    pub job_size: usize,
    /// Whether many jobs at once are cheaper than one after another.
    pub suits_lanes: bool,
    /// The data files that it reads.
    pub files: BTreeSet<PathBuf>,
}

/// Takes the rows that are ready and the share of the run that is done. Says whether to go on.
pub type HandOn<'a> = dyn FnMut(&mut Vec<f64>, f64) -> bool + 'a;

pub trait Engine: Send + Sync {
    fn outline(&self) -> &Outline;

    /// What the user should know of the input, and of the work so far.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// One outcome for each job, with all the outline's columns.
    fn solve(&self, jobs: &[Job]) -> Result<Vec<Outcome>, Diagnostics>;

    /// The one job of a study that varies nothing. The outcome has the rows that were not handed on.
    fn solve_alone(&self, hand_on: &mut HandOn) -> Result<Outcome, Diagnostics>;
}
