//! A study that has been checked, and is ready to run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::engine::Engine;
use super::grid::Grid;
use super::programs::Programs;
use super::question::Study;
use super::tabulate::Layout;
use crate::compile::{Program, Request, Rows};
use crate::language::{Diagnostic, Diagnostics};
use crate::solve::{Job, Options, Outcome};
use crate::table::Table;

const MOST_JOBS: u64 = 100_000_000_000;

/// What the rows of a study are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One for each output time: `t`, then the variables.
    Run,
    /// One for each output time and variable, with statistics over the runs.
    Ensemble,
    /// One for each point of a sweep: its parameters, its measures and `status`.
    Measures,
    /// One for each point and output time: its parameters, `t`, the variables and `status`.
    Times,
    /// The same, for each firing of an event.
    Events,
}

/// A study that is known to be sound at every point.
pub struct Plan {
    pub(super) shape: Shape,
    pub(super) grid: Grid,
    pub(super) engine: Box<dyn Engine>,
    pub(super) layout: Layout,
    pub(super) runs: Option<u64>,
    pub(super) threads: usize,
}

impl Plan {
    pub(super) fn new(study: &Study) -> Result<Self, Diagnostics> {
        Self::with_engine(study, |request, options, grid| {
            let mut programs = Programs::new(request, options, grid)?;
            programs.outline.files.extend(study.times_file.clone());
            Ok(Box::new(programs))
        })
    }

    /// The plan of a study, run by what `engine` makes of its request.
    pub(super) fn with_engine(
        study: &Study,
        engine: impl FnOnce(Request, Options, &Grid) -> Result<Box<dyn Engine>, Diagnostics>,
    ) -> Result<Self, Diagnostics> {
        let (mut request, mut options) = (study.request.clone(), study.options.clone());
        let grid = Grid::new(study.axes.clone(), study.samples, options.seed)?;
        let refuse = |cause: &str, remedy: &str| Err(Diagnostic::new(cause).help(remedy).into());
        let shape =
            match (&request.rows, request.measures.is_empty(), grid.axes.is_empty(), study.runs) {
                (Rows::Never, false, ..) if request.show.is_empty() => Shape::Measures,
                (_, false, ..) => {
                    return refuse(
                        "--measure cannot go with --at, --every or --show",
                        "use `final(x)` as a measure, or run twice",
                    );
                }
                (Rows::Event(_), _, _, Some(_)) => {
                    return refuse(
                        "--runs needs the same times in every run",
                        "give --at times, or --every",
                    );
                }
                (_, _, true, None) => Shape::Run,
                (_, _, true, Some(_)) => Shape::Ensemble,
                (Rows::Event(_), ..) => Shape::Events,
                _ => Shape::Times,
            };
        if request.rows == Rows::Never && shape != Shape::Measures {
            request.rows = if shape == Shape::Times { Rows::AtEnd } else { Rows::Throughout };
        }
        if grid.points.saturating_mul(study.runs.unwrap_or(1)) > MOST_JOBS {
            return refuse(&format!("a study may have at most {MOST_JOBS} solves"), "lower --runs");
        }
        (options.holds_after_stop, options.pads_failure) =
            (study.runs.is_some(), shape != Shape::Run);
        let engine = engine(request, options, &grid)?;
        let varied = grid.axes.iter().map(|axis| axis.name.clone()).collect();
        let layout =
            Layout::new(shape, varied, engine.outline().columns.clone(), study.runs.is_some());
        let repeats = |(index, name): &(usize, &String)| layout.names[..*index].contains(name);
        if let Some((_, name)) = (shape == Shape::Measures)
            .then(|| layout.names.iter().enumerate().find(repeats))
            .flatten()
        {
            return refuse(
                &format!("two columns would be named `{name}`"),
                "give the measure another name, as in `low=min(y)`",
            );
        }
        Ok(Self { shape, grid, engine, layout, runs: study.runs, threads: study.thread_count() })
    }

    /// A sweep in which `analyse` gives the measures of each point, from its program for `request`.
    pub(crate) fn with_analysis<const N: usize>(
        study: &Study,
        request: Request,
        measures: [&str; N],
        analyse: impl Fn(&Arc<Program>, &Options, &Job) -> Outcome + Send + Sync + 'static,
    ) -> Result<Self, Diagnostics> {
        let grid = Grid::new(study.axes.clone(), study.samples, study.options.seed)?;
        let mut programs = Programs::new(request, study.options.clone(), &grid)?;
        programs.analysis = Some(Box::new(analyse));
        (programs.outline.job_size, programs.outline.suits_lanes) = (N, false);
        let varied = grid.axes.iter().map(|axis| axis.name.clone()).collect();
        let layout = Layout::new(Shape::Measures, varied, measures.map(String::from).into(), false);
        Ok(Self {
            shape: Shape::Measures,
            grid,
            engine: Box::new(programs),
            layout,
            runs: None,
            threads: study.thread_count(),
        })
    }

    /// What the rows are.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// A table with the study's columns, and no rows.
    pub fn header(&self) -> Table {
        self.layout.table()
    }

    /// For each varied parameter, how many values it takes, and whether on a logarithmic scale.
    pub fn axes(&self) -> impl Iterator<Item = (u64, bool)> {
        let count = |count: Option<u64>| {
            count.filter(|_| !self.is_scattered()).unwrap_or(self.grid.points.max(2))
        };
        self.grid.axes.iter().map(move |axis| (count(axis.count()), axis.is_log()))
    }

    /// The data files that the study reads.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.engine.outline().files.iter().map(PathBuf::as_path)
    }

    /// The names of the variables or measures that it computes.
    pub fn variables(&self) -> &[String] {
        &self.engine.outline().columns
    }

    /// Whether the points are drawn, and not a grid.
    pub fn is_scattered(&self) -> bool {
        self.grid.scrambling.is_some()
    }
}
