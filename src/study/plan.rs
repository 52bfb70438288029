//! A study that has been checked, and is ready to run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::engine::Engine;
use super::grid::Grid;
use super::programs::Programs;
use super::question::Study;
use super::simulations::Simulations;
use super::tabulate::Layout;
use crate::compile::{Program, Request, Rows};
use crate::language::{Diagnostic, Diagnostics, canonical};
use crate::solve::{Job, Options, Outcome};
use crate::table::Table;

const MOST_JOBS: u64 = 100_000_000_000;

/// What the rows of a study are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One for each output time: `t`, then the variables. A scenario without times has one row of
    /// metrics.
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
        let Some(scenario) = &study.scenario else {
            return Self::with_engine(study, |request, options, grid| {
                let mut programs = Programs::new(request, options, grid)?;
                programs.outline.files.extend(study.times_file.clone());
                Ok(Box::new(programs))
            });
        };
        let grid = grid_of(study)?;
        let simulations = Simulations::new(study, scenario, &grid)?;
        let has_times = simulations.has_times();
        let shape = match (has_times, grid.axes.is_empty(), study.runs) {
            (false, ..) if !study.request.measures.is_empty() => Shape::Measures,
            (_, true, None) => Shape::Run,
            (false, ..) => Shape::Measures,
            (true, true, Some(_)) => Shape::Ensemble,
            (true, false, _) => Shape::Times,
        };
        Self::laid_out(study, grid, Box::new(simulations), (shape, has_times), study.runs)
    }

    /// The plan of a study of equations, run by what `engine` makes of its request.
    pub(super) fn with_engine(
        study: &Study,
        engine: impl FnOnce(Request, Options, &Grid) -> Result<Box<dyn Engine>, Diagnostics>,
    ) -> Result<Self, Diagnostics> {
        let grid = grid_of(study)?;
        let (mut request, mut options) = (study.request.clone(), study.options.clone());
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
        (options.holds_after_stop, options.pads_failure) =
            (study.runs.is_some(), shape != Shape::Run);
        let engine = engine(request, options, &grid)?;
        Self::laid_out(study, grid, engine, (shape, shape != Shape::Measures), study.runs)
    }

    fn laid_out(
        study: &Study,
        grid: Grid,
        engine: Box<dyn Engine>,
        (shape, has_time): (Shape, bool),
        runs: Option<u64>,
    ) -> Result<Self, Diagnostics> {
        let varied = grid.axes.iter().map(|axis| axis.name.clone()).collect();
        let layout =
            Layout::new(shape, has_time, varied, engine.outline().columns.clone(), runs.is_some());
        let repeats = |(index, name): &(usize, &String)| {
            layout.names[..*index].iter().any(|earlier| canonical(earlier) == canonical(name))
        };
        if let Some((_, name)) =
            (!has_time).then(|| layout.names.iter().enumerate().find(repeats)).flatten()
        {
            let fault = Diagnostic::new(format!("two columns would be named `{name}`"));
            return Err(fault.help("give the measure another name, as in `low=min(y)`").into());
        }
        Ok(Self { shape, grid, engine, layout, runs, threads: study.thread_count() })
    }

    /// A sweep in which `analyse` gives the measures of each point, from its program for `request`.
    pub(crate) fn with_analysis<const N: usize>(
        study: &Study,
        request: Request,
        measures: [&str; N],
        analyse: impl Fn(&Arc<Program>, &Options, &Job) -> Outcome + Send + Sync + 'static,
    ) -> Result<Self, Diagnostics> {
        let grid = grid_of(study)?;
        let mut programs = Programs::new(request, study.options.clone(), &grid)?;
        programs.analysis = Some(Box::new(analyse));
        (programs.outline.job_size, programs.outline.suits_lanes) = (N, false);
        programs.outline.columns = measures.map(String::from).into();
        Self::laid_out(study, grid, Box::new(programs), (Shape::Measures, false), None)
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

    /// About how many numbers its rows hold, if that is known.
    pub(crate) fn size(&self) -> Option<u64> {
        let each = Some(self.engine.outline().job_size).filter(|&size| size < usize::MAX)?;
        Some(self.grid.points.saturating_mul(each as u64))
    }

    /// The data files that the study reads.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.engine.outline().files.iter().map(PathBuf::as_path)
    }

    /// What the user should know, such as the skipped lines of a log and, once it has run, why jobs
    /// were rejected.
    pub fn notes(&self) -> Vec<String> {
        self.engine.notes()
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

fn grid_of(study: &Study) -> Result<Grid, Diagnostic> {
    let grid = Grid::new(study.axes.clone(), study.samples, study.options.seed)?;
    if grid.points.saturating_mul(study.runs.unwrap_or(1)) > MOST_JOBS {
        let cause = format!("a study may have at most {MOST_JOBS} solves");
        return Err(Diagnostic::new(cause).help("lower --runs"));
    }
    Ok(grid)
}
