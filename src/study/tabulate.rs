//! Lays out the outcomes of solves as the rows of a table.

use std::sync::Arc;

use super::plan::Shape;
use super::summary::Summary;
use crate::table::{Cell, Table};

const ENSEMBLE: [&str; 7] = ["t", "variable", "mean", "sd", "q05", "q50", "q95"];

/// What the rows of a study look like.
pub struct Layout {
    pub names: Arc<[String]>,
    /// The columns of a solve, after its time.
    columns: Arc<[String]>,
    has_time: bool,
}

impl Layout {
    pub fn new(
        shape: Shape,
        has_time: bool,
        varied: Vec<String>,
        columns: Arc<[String]>,
        has_runs: bool,
    ) -> Self {
        let mut names = varied;
        if shape == Shape::Ensemble {
            names.extend(ENSEMBLE.map(String::from));
        } else {
            names.extend(has_time.then(|| "t".into()));
            for name in columns.iter() {
                names.push(name.clone());
                names.extend(has_runs.then(|| format!("{name}_ci")));
            }
            names.extend((shape != Shape::Run).then(|| "status".into()));
        }
        Self { names: names.into(), columns, has_time }
    }

    pub fn table(&self) -> Table {
        Table::new(self.names.clone())
    }

    /// The numbers in a row of a solve.
    pub fn width(&self) -> usize {
        1 + self.columns.len()
    }

    /// Adds the rows of one solve, each between the `point` and the `status`.
    pub fn solve(&self, table: &mut Table, point: &[Cell], rows: &[f64], status: Option<&Cell>) {
        for row in rows.chunks_exact(self.width()) {
            table.push_between(point, &row[usize::from(!self.has_time)..], status);
        }
    }

    /// Adds the means of one point's runs, each with its confidence interval.
    pub fn means(&self, table: &mut Table, point: &[Cell], summary: &Summary, status: &Cell) {
        for first in (0..summary.means.len()).step_by(self.width()) {
            let time = self.has_time.then_some(summary.means[first]);
            let values = (first + 1..first + self.width())
                .flat_map(|index| [summary.means[index], summary.confidence(index)]);
            table.push(
                point
                    .iter()
                    .cloned()
                    .chain(time.into_iter().chain(values).map(Cell::from))
                    .chain([status.clone()]),
            );
        }
    }

    /// Adds a row for each time and variable of an ensemble.
    pub fn distributions(&self, table: &mut Table, summary: &Summary) {
        let names: Vec<_> =
            self.columns.iter().map(|name| Cell::Text(name.as_str().into())).collect();
        for first in (0..summary.means.len()).step_by(self.width()) {
            for (index, name) in (first + 1..).zip(&names) {
                let moments = [summary.means[index], summary.deviation(index)];
                let values = moments.into_iter().chain(summary.quantiles(index)).map(Cell::from);
                table.push([summary.means[first].into(), name.clone()].into_iter().chain(values));
            }
        }
    }
}
