//! Runs a plan on all cores, and gives its rows in order.

use std::io;
use std::ops::Range;

use super::error::Error;
use super::parallel::in_order;
use super::plan::{Plan, Shape};
use super::report::{Report, Results};
use super::summary::Summary;
use crate::solve::{Job, Outcome};
use crate::table::{Cell, Table};

/// Jobs in one parcel of work: enough that lanes are seldom idle, few enough to share out evenly.
const PARCEL: Range<u64> = 128..1024;

/// Numbers that the rows of one parcel may hold.
const PARCEL_SIZE: usize = 1 << 18;

/// Cells that are tabulated before they are handed on, few enough to stay in the cache.
const PAGE: usize = 3000;

impl Plan {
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
        let mut written = Ok(());
        let mut outcome = self.engine.solve_alone(&mut |rows, done| {
            written = hand_on(rows, done);
            written.is_ok()
        })?;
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
            self.engine.solve(&jobs).map(|outcomes| {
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
        let most = ((PARCEL_SIZE / self.engine.outline().job_size) as u64).clamp(1, PARCEL.end);
        let suits_lanes = self.engine.outline().suits_lanes;
        let fewest = if suits_lanes { PARCEL.start.min(total.div_ceil(threads)) } else { 1 };
        let shares = if !suits_lanes {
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
