//! What can go wrong in a study.

use crate::language::{Diagnostic, Diagnostics};
use crate::solve::Failure;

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

pub(super) fn in_run(run: Option<u64>) -> String {
    run.map(|run| format!(" (in run {run})")).unwrap_or_default()
}
