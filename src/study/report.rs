//! How a study went.

use super::error::in_run;
use super::grid::Grid;
use crate::solve::{Failure, Work};
use crate::table::{Cell, Table};

/// How a study went.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The number of points in the sweep.
    pub points: u64,
    /// How many of them failed.
    pub failed: u64,
    /// The first that failed, and how.
    pub first_failure: Option<(String, Failure)>,
    /// The work of all solves together.
    pub work: Work,
}

/// All that a study gave.
#[derive(Clone, Debug)]
pub struct Results {
    /// Its rows.
    pub table: Table,
    /// How it went.
    pub report: Report,
}

impl Report {
    /// Counts a failed point, and gives its status.
    pub(super) fn note(
        &mut self,
        grid: &Grid,
        point: &[f64],
        failure: &Failure,
        run: Option<u64>,
    ) -> Cell {
        self.failed += 1;
        self.first_failure.get_or_insert_with(|| (grid.describe(point), failure.clone()));
        Cell::Text(format!("{failure}{}", in_run(run)).into())
    }
}
