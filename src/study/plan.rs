//! A study that has been checked, and the running of it.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::{Error, in_run};
use super::grid::Grid;
use super::parallel::in_order;
use super::programs::Programs;
use super::question::Study;
use super::summary::Summary;
use super::tabulate::Layout;
use crate::compile::{Program, Request, Rows};
use crate::language::{Diagnostic, Diagnostics};
use crate::solve::{Failure, Job, Options, Outcome, Work, solve_one};
use crate::table::{Cell, Table};

/// Jobs in one parcel of work: enough that lanes are seldom idle, few enough to share out evenly.
const PARCEL: Range<u64> = 128..1024;

/// Numbers that the rows of one parcel may hold.
const PARCEL_SIZE: usize = 1 << 18;

/// Cells that are tabulated before they are handed on, few enough to stay in the cache.
const PAGE: usize = 3000;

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
    shape: Shape,
    grid: Grid,
    programs: Programs,
    layout: Layout,
    runs: Option<u64>,
    threads: usize,
}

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

impl Plan {
    pub(super) fn new(study: &Study) -> Result<Self, Diagnostics> {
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
        let mut programs = Programs::new(request, options, &grid)?;
        programs.files.extend(study.times_file.clone());
        let varied = grid.axes.iter().map(|axis| axis.name.clone()).collect();
        let layout = Layout::new(shape, varied, programs.columns.clone(), study.runs.is_some());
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
        Ok(Self { shape, grid, programs, layout, runs: study.runs, threads: study.thread_count() })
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
        (programs.job_size, programs.suits_lanes) = (N, false);
        let varied = grid.axes.iter().map(|axis| axis.name.clone()).collect();
        let layout = Layout::new(Shape::Measures, varied, measures.map(String::from).into(), false);
        Ok(Self {
            shape: Shape::Measures,
            grid,
            programs,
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
        self.programs.files.iter().map(PathBuf::as_path)
    }

    /// The names of the variables or measures that it computes.
    pub fn variables(&self) -> &[String] {
        &self.programs.columns
    }

    /// Whether the points are drawn, and not a grid.
    pub fn is_scattered(&self) -> bool {
        self.grid.scrambling.is_some()
    }

    /// Runs the study, and gives all its rows.
    pub fn solve(&self) -> Result<Results, Error> {
        let mut table = self.header();
        let report = self.stream(
            |rows| rows,
            |rows, _| {
                table.append(rows);
                Ok(())
            },
        )?;
        Ok(Results { table, report })
    }

    /// Runs the study in bounded memory. Each parcel of rows goes through `prepare`, on any thread,
    /// and then to `take`, in order, with the share of the work that is done.
    pub fn stream<T: Send>(
        &self,
        prepare: impl Fn(Table) -> T + Sync,
        mut take: impl FnMut(T, f64) -> io::Result<()>,
    ) -> Result<Report, Error> {
        let mut report = Report { points: self.grid.points, ..Report::default() };
        match (self.shape, self.runs) {
            (Shape::Run, _) => self.run(&mut report, |rows, done| take(prepare(rows), done))?,
            (_, Some(runs)) => {
                self.average(runs, &mut report, |rows, done| take(prepare(rows), done))?
            }
            (_, None) => self.sweep(&mut report, prepare, take)?,
        }
        Ok(report)
    }

    fn run(
        &self,
        report: &mut Report,
        mut take: impl FnMut(Table, f64) -> io::Result<()>,
    ) -> Result<(), Error> {
        let mut hand_on = |rows: &mut Vec<f64>, done| {
            let mut table = self.header();
            self.layout.solve(&mut table, &[], rows, None);
            rows.clear();
            take(table, done)
        };
        let (program, mut written) = (self.programs.at(&[])?, Ok(()));
        let mut outcome = solve_one(
            &program,
            &self.programs.options,
            &Job { varied: &[], run: 0, seed: None },
            &mut |rows, done| {
                written = hand_on(rows, done);
                written.is_ok()
            },
        );
        written?;
        hand_on(&mut outcome.rows, 1.0)?;
        report.work = outcome.work;
        outcome.failure.map_or(Ok(()), |failure| Err(Error::Solve { failure, run: None }))
    }

    fn sweep<T: Send>(
        &self,
        report: &mut Report,
        prepare: impl Fn(Table) -> T + Sync,
        mut take: impl FnMut(T, f64) -> io::Result<()>,
    ) -> Result<(), Error> {
        // With no other thread to wait for, each page is handed on while it is still in the cache.
        if self.threads == 1 {
            return self.each_parcel(
                |first, outcomes| (first, outcomes),
                |(first, outcomes), done| {
                    Ok(self.paginate(first, outcomes, report, |page| take(prepare(page), done))?)
                },
            );
        }
        let tabulate = |first: u64, outcomes: Vec<Outcome>| {
            let (mut pages, mut report) = (Vec::new(), Report::default());
            self.paginate(first, outcomes, &mut report, |page| {
                pages.push(prepare(page));
                Ok(())
            })
            .map(|()| (pages, report))
        };
        self.each_parcel(tabulate, |tabulated, done| {
            let (pages, part) = tabulated?;
            report.failed += part.failed;
            report.first_failure = report.first_failure.take().or(part.first_failure);
            report.work.add(&part.work);
            Ok(pages.into_iter().try_for_each(|page| take(page, done))?)
        })
    }

    /// Lays out the outcomes of the points from `first` on.
    fn paginate(
        &self,
        first: u64,
        outcomes: Vec<Outcome>,
        report: &mut Report,
        mut take: impl FnMut(Table) -> io::Result<()>,
    ) -> io::Result<()> {
        let (mut table, ok) = (self.header(), Cell::Text("ok".into()));
        let (mut point, mut cells) = (vec![0.0; self.grid.axes.len()], Vec::new());
        for (number, outcome) in (first..).zip(outcomes) {
            self.grid.point(number, &mut point);
            cells.splice(.., self.grid.cells(&point));
            let failed =
                outcome.failure.map(|failure| report.note(&self.grid, &point, &failure, None));
            self.layout.solve(
                &mut table,
                &cells,
                &outcome.rows,
                Some(failed.as_ref().unwrap_or(&ok)),
            );
            report.work.add(&outcome.work);
            if table.rows().len() * self.layout.names.len() >= PAGE {
                take(std::mem::replace(&mut table, self.header().with_room(2 * PAGE)))?;
            }
        }
        take(table)
    }

    /// Takes statistics over the runs of each point.
    fn average(
        &self,
        runs: u64,
        report: &mut Report,
        mut take: impl FnMut(Table, f64) -> io::Result<()>,
    ) -> Result<(), Error> {
        let (mut summary, mut failed, mut number) = (Summary::default(), None, 0);
        let (mut point, is_ensemble) =
            (vec![0.0; self.grid.axes.len()], self.shape == Shape::Ensemble);
        self.each_parcel(
            |_, outcomes| outcomes,
            |outcomes, done| {
                let mut table = self.header();
                for outcome in outcomes {
                    summary.add(&outcome.rows, is_ensemble);
                    report.work.add(&outcome.work);
                    match outcome.failure {
                        Some(failure) if is_ensemble => {
                            return Err(Error::Solve { failure, run: Some(summary.runs) });
                        }
                        Some(failure) => failed = failed.take().or(Some((failure, summary.runs))),
                        None => {}
                    }
                    if summary.runs < runs {
                        continue;
                    } else if is_ensemble {
                        self.layout.distributions(&mut table, &summary);
                    } else {
                        self.grid.point(number, &mut point);
                        let failed = failed.take().map(|(failure, run)| {
                            report.note(&self.grid, &point, &failure, Some(run))
                        });
                        let cells: Vec<_> = self.grid.cells(&point).collect();
                        self.layout.means(
                            &mut table,
                            &cells,
                            &summary,
                            &failed.unwrap_or(Cell::Text("ok".into())),
                        );
                    }
                    (summary, number) = (Summary::default(), number + 1);
                }
                Ok(take(table, done)?)
            },
        )
    }

    /// Solves all runs of all points. `digest` sees each parcel, with the number of its first job,
    /// on the thread that solved it.
    fn each_parcel<T: Send>(
        &self,
        digest: impl Fn(u64, Vec<Outcome>) -> T + Sync,
        mut take: impl FnMut(T, f64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (runs, width) = (self.runs.unwrap_or(1), self.grid.axes.len());
        let total = self.grid.points * runs;
        let threads = self.threads;
        let solve = |numbers: Range<u64>| {
            let first = numbers.start / runs;
            let mut points = vec![0.0; ((numbers.end - 1) / runs + 1 - first) as usize * width];
            (first..)
                .zip(points.chunks_exact_mut(width.max(1)))
                .for_each(|(number, point)| self.grid.point(number, point));
            let job = |number: u64| Job {
                varied: &points[(number / runs - first) as usize * width..][..width],
                run: number % runs,
                seed: None,
            };
            let jobs: Vec<_> = numbers.clone().map(job).collect();
            self.programs.solve(&jobs).map(|outcomes| {
                (digest(numbers.start, outcomes), numbers.end as f64 / total as f64)
            })
        };
        in_order(threads, self.parcels(total, threads as u64), solve, |solved| {
            let (digested, done) = solved?;
            take(digested, done)
        })
    }

    /// Parcels shrink toward the end, so that the threads finish together.
    fn parcels(&self, total: u64, threads: u64) -> impl Iterator<Item = Range<u64>> {
        let most = ((PARCEL_SIZE / self.programs.job_size) as u64).clamp(1, PARCEL.end);
        let fewest =
            if self.programs.suits_lanes { PARCEL.start.min(total.div_ceil(threads)) } else { 1 };
        let shares = if !self.programs.suits_lanes {
            16 * threads
        } else if threads > 1 {
            3 * threads
        } else {
            1
        };
        let from = move |start: u64| {
            (start < total)
                .then(|| start..total.min(start + ((total - start) / shares).max(fewest).min(most)))
        };
        std::iter::successors(from(0), move |last| from(last.end))
    }
}

impl Report {
    /// Counts a failed point, and gives its status.
    fn note(&mut self, grid: &Grid, point: &[f64], failure: &Failure, run: Option<u64>) -> Cell {
        self.failed += 1;
        self.first_failure.get_or_insert_with(|| (grid.describe(point), failure.clone()));
        Cell::Text(format!("{failure}{}", in_run(run)).into())
    }
}
