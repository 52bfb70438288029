//! What can go wrong in a study.

use crate::cluster::Overrun;
use crate::language::{Diagnostic, Diagnostics};
use crate::solve::{Cause, Failure};

/// Why a study gave no results.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model or an option is wrong. Nothing was solved.
    #[error(transparent)]
    Input(#[from] Diagnostics),
    /// A solve failed. In a sweep that marks a row, and is no error.
    #[error("error: {failure}{}\n  = help: {}", in_run(*.run), .failure.remedy())]
    Solve {
        /// When, where and why.
        failure: Box<Failure>,
        /// Which run of an ensemble it was, counting from 1.
        run: Option<u64>,
    },
    /// The results could not be written.
    #[error("error: {0}")]
    Output(#[from] std::io::Error),
}

impl From<Diagnostic> for Error {
    fn from(fault: Diagnostic) -> Self {
        Self::Input(fault.into())
    }
}

impl From<Overrun> for Error {
    fn from(overrun: Overrun) -> Self {
        Self::Solve { failure: overran(overrun), run: None }
    }
}

pub(super) fn overran(Overrun { time, cause }: Overrun) -> Box<Failure> {
    Failure::new(time, cause, Cause::Overrun)
}

pub(super) fn in_run(run: Option<u64>) -> String {
    run.map(|run| format!(" (in run {run})")).unwrap_or_default()
}
