//! Runs a plan on all cores, and gives its rows in order.

use std::io;
use std::ops::Range;
use std::time::Instant;

use super::error::Error;
use super::parallel::in_order;
use super::parcels::Parcels;
use super::plan::{Plan, Shape};
use super::report::{Report, Results};
use super::summary::Summary;
use crate::solve::{Job, Outcome};
use crate::table::{Cell, Column, Table};

/// Cells that are tabulated before they are handed on, few enough to stay in the cache.
const PAGE: usize = 3000;

/// The numbers in a very long solve.
const LONG: usize = 1 << 22;

/// What a study hands on as it runs.
pub enum Arrival<'a, T> {
    /// The next rows, and the share of the work that is done.
    Rows(T, f64),
    /// The rows so far are just those of the points before this one, and this is how they went.
    Reached(u64, &'a Report),
}

impl Plan {
    /// Runs the study, and gives all its rows.
    pub fn solve(&self) -> Result<Results, Error> {
        let mut table = self.header();
        let report = self.solve_into(&mut table)?;
        Ok(Results { table, report })
    }

    /// Adds the rows to a table with the study's [header](Self::header). If a run fails, the table
    /// has those that came before.
    pub fn solve_into(&self, table: &mut Table) -> Result<Report, Error> {
        self.stream(
            |rows| rows,
            |rows, _| {
                table.append(rows);
                Ok(())
            },
        )
    }

    /// Runs the study in bounded memory. Each parcel of rows goes through `prepare`, on any thread,
    /// and then to `take`, in order, with the share of the work that is done.
    pub fn stream<T: Send>(
        &self,
        prepare: impl Fn(Table) -> T + Sync,
        mut take: impl FnMut(T, f64) -> io::Result<()>,
    ) -> Result<Report, Error> {
        self.stream_points(0..self.grid.points, prepare, |arrival| match arrival {
            Arrival::Rows(rows, done) => take(rows, done),
            Arrival::Reached(..) => Ok(()),
        })
    }

    /// The same for some of the points. A point's rows do not depend on which others are solved.
    pub(crate) fn stream_points<T: Send>(
        &self,
        points: Range<u64>,
        prepare: impl Fn(Table) -> T + Sync,
        mut take: impl FnMut(Arrival<T>) -> io::Result<()>,
    ) -> Result<Report, Error> {
        let mut report = Report { points: points.end - points.start, ..Report::default() };
        match (self.shape, self.runs) {
            (Shape::Run, _) => {
                self.run(&mut report, |rows, done| take(Arrival::Rows(prepare(rows), done)))?
            }
            (_, Some(runs)) => self.average(points, runs, &mut report, prepare, take)?,
            (_, None) => self.sweep(points, &mut report, prepare, take)?,
        }
        Ok(report)
    }

    /// The number of points. A run or an ensemble has one.
    pub fn points(&self) -> u64 {
        self.grid.points
    }

    /// The columns of the header, and which of them hold text.
    pub(crate) fn columns(&self) -> Vec<Column> {
        let (names, mut point) = (&self.layout.names, vec![0.0; self.grid.axes.len()]);
        self.grid.point(0, &mut point);
        let mut is_text: Vec<_> =
            self.grid.cells(&point).map(|cell| cell.text().is_some()).collect();
        is_text.resize(names.len(), false);
        match self.shape {
            Shape::Run => {}
            Shape::Ensemble => is_text[1] = true,
            _ => is_text[names.len() - 1] = true,
        }
        names.iter().cloned().zip(is_text).map(|(name, is_text)| Column { name, is_text }).collect()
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
        points: Range<u64>,
        report: &mut Report,
        prepare: impl Fn(Table) -> T + Sync,
        mut take: impl FnMut(Arrival<T>) -> io::Result<()>,
    ) -> Result<(), Error> {
        // With no other thread to wait for, each page is handed on while it is still in the cache.
        // And a very long solve waits as numbers, which take far less room than their text.
        if self.threads == 1 || (LONG..usize::MAX).contains(&self.engine.outline().job_size) {
            return self.each_parcel(
                points,
                |first, outcomes| (first, outcomes),
                |(first, outcomes), done| {
                    let next = first + outcomes.len() as u64;
                    let hand_on = |page| take(Arrival::Rows(prepare(page), done));
                    self.paginate(first, outcomes, report, hand_on)?;
                    Ok(take(Arrival::Reached(next, report))?)
                },
            );
        }
        let tabulate = |first: u64, outcomes: Vec<Outcome>| {
            let (mut pages, mut report) = (Vec::new(), Report::default());
            let next = first + outcomes.len() as u64;
            self.paginate(first, outcomes, &mut report, |page| {
                pages.push(prepare(page));
                Ok(())
            })
            .map(|()| (pages, report, next))
        };
        self.each_parcel(points, tabulate, |tabulated, done| {
            let (pages, part, next) = tabulated?;
            report.failed += part.failed;
            report.first_failure = report.first_failure.take().or(part.first_failure);
            report.work.add(&part.work);
            pages.into_iter().try_for_each(|page| take(Arrival::Rows(page, done)))?;
            Ok(take(Arrival::Reached(next, report))?)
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
            report.work.add(&outcome.work);
            for rows in outcome.rows.chunks(PAGE.next_multiple_of(self.layout.width())) {
                self.layout.solve(&mut table, &cells, rows, Some(failed.as_ref().unwrap_or(&ok)));
                if table.rows().len() * self.layout.names.len() >= PAGE {
                    take(std::mem::replace(&mut table, self.header().with_room(2 * PAGE)))?;
                }
            }
        }
        take(table)
    }

    /// Takes statistics over the runs of each point.
    fn average<T>(
        &self,
        points: Range<u64>,
        runs: u64,
        report: &mut Report,
        prepare: impl Fn(Table) -> T,
        mut take: impl FnMut(Arrival<T>) -> io::Result<()>,
    ) -> Result<(), Error> {
        let (mut summary, mut failed, mut number) = (Summary::default(), None, points.start);
        let (mut point, is_ensemble) =
            (vec![0.0; self.grid.axes.len()], self.shape == Shape::Ensemble);
        self.each_parcel(
            points,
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
                take(Arrival::Rows(prepare(table), done))?;
                Ok(take(Arrival::Reached(number, report))?)
            },
        )
    }

    /// Solves all runs of these points. `digest` sees each parcel, with the number of its first job,
    /// on the thread that solved it.
    fn each_parcel<T: Send>(
        &self,
        points: Range<u64>,
        digest: impl Fn(u64, Vec<Outcome>) -> T + Sync,
        mut take: impl FnMut(T, f64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (runs, width) = (self.runs.unwrap_or(1), self.grid.axes.len());
        let (start, total) = (points.start * runs, (points.end - points.start) * runs);
        let parcels =
            Parcels::new(start..start + total, self.engine.outline(), self.threads as u64);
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
            let started = Instant::now();
            self.engine.solve(&jobs).map(|outcomes| {
                parcels.note(jobs.len(), started.elapsed());
                (digest(numbers.start, outcomes), (numbers.end - start) as f64 / total as f64)
            })
        };
        in_order(self.threads, parcels.iter(), solve, |solved| {
            let (digested, done) = solved?;
            take(digested, done)
        })
    }
}
