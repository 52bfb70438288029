//! The compiled programs of a study: one for each structure that its points give the model.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::engine::{Engine, HandOn, Outline};
use super::grid::Grid;
use crate::compile::{Program, Request, Rows};
use crate::language::{Diagnostic, Diagnostics};
use crate::solve::{Job, Options, Outcome, planned_rows, solve_many, solve_one};

/// The programs that are kept, and the registers that they may have between them.
const MOST_KEPT: usize = 64;
const MOST_REGISTERS: usize = 1 << 22;

/// The numbers that one solve may write, where they are held until it ends.
const MOST_HELD: usize = 50_000_000;

pub type Analysis = dyn Fn(&Arc<Program>, &Options, &Job) -> Outcome + Send + Sync;

pub struct Programs {
    request: Request,
    pub options: Options,
    /// The most recently used comes last.
    kept: Mutex<Vec<Arc<Program>>>,
    pub outline: Outline,
    /// What is done with each job, if it is not to be solved.
    pub(super) analysis: Option<Box<Analysis>>,
}

impl Programs {
    /// Programs that are compiled when first needed. Each job's rows have its own program's columns.
    pub fn lazy(request: Request, options: Options) -> Self {
        let outline = Outline { job_size: 1, suits_lanes: true, ..Outline::default() };
        Self { request, options, kept: Mutex::default(), outline, analysis: None }
    }

    /// Compiles for every point, so that any fault in the input is found before solving.
    pub(super) fn new(
        request: Request,
        options: Options,
        grid: &Grid,
    ) -> Result<Self, Diagnostics> {
        let mut programs = Self::lazy(request, options);
        let (mut point, mut current) = (vec![0.0; grid.axes.len()], None::<Arc<Program>>);
        let is_held = grid.points > 1 || programs.options.holds_after_stop;
        for number in 0..grid.points {
            crate::interrupt::spend(current.as_ref().map_or(0, |program| program.registers));
            grid.point(number, &mut point);
            match &current {
                Some(program) if program.is_universal() => break,
                Some(program) if program.accepts(&point) => continue,
                _ => {}
            }
            crate::interrupt::checkpoint();
            let (program, is_new) =
                programs.find(&point).map_err(|faults| match point.is_empty() {
                    true => faults,
                    false => faults.noting(&grid.describe(&point)),
                })?;
            if is_new {
                let rows = if is_held || matches!(program.rows, Rows::Every(_)) {
                    planned_rows(
                        &program,
                        &programs.options,
                        &Job { varied: &point, run: 0, seed: None },
                    )
                } else {
                    1
                };
                make_room(&mut programs.outline, &program, rows);
            }
            current = Some(program);
        }
        let size = programs.outline.job_size;
        if is_held && size > MOST_HELD {
            let cause = format!(
                "each solve would write {size} numbers, and in a sweep or an ensemble the limit is {MOST_HELD}"
            );
            return Err(Diagnostic::new(cause)
                .help("lengthen --every, or --show fewer columns")
                .into());
        }
        Ok(programs)
    }

    /// The program for a point, and whether it had to be compiled.
    fn find(&self, point: &[f64]) -> Result<(Arc<Program>, bool), Diagnostics> {
        let kept = || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        {
            let mut kept = kept();
            if let Some(position) = kept.iter().rposition(|program| program.accepts(point)) {
                kept[position..].rotate_left(1);
                return Ok((kept[kept.len() - 1].clone(), false));
            }
        }
        let program = Arc::new(Program::compile(&self.request, point)?);
        let mut kept = kept();
        while kept.len() >= MOST_KEPT
            || kept.iter().map(|kept| kept.registers).sum::<usize>() > MOST_REGISTERS
        {
            kept.remove(0);
        }
        kept.push(program.clone());
        Ok((program, true))
    }

    pub fn at(&self, point: &[f64]) -> Result<Arc<Program>, Diagnostics> {
        self.find(point).map(|(program, _)| program)
    }

    /// Solves jobs, those of one structure together. Their rows have all of the outline's columns.
    pub fn solve(&self, jobs: &[Job]) -> Result<Vec<Outcome>, Diagnostics> {
        let mut outcomes: Vec<_> = jobs.iter().map(|_| Outcome::default()).collect();
        let mut waiting: Vec<_> = (0..jobs.len()).collect();
        while let Some(&first) = waiting.first() {
            let (program, mut verdict) = (self.at(jobs[first].varied)?, (jobs[first].varied, true));
            let is_served = |&mut index: &mut usize| {
                if verdict.0 != jobs[index].varied {
                    verdict = (jobs[index].varied, program.accepts(jobs[index].varied));
                }
                verdict.1
            };
            let served: Vec<_> = waiting.extract_if(.., is_served).collect();
            let own: Vec<_> = served.iter().map(|&index| jobs[index]).collect();
            let lacks_columns = !self.outline.columns.is_empty()
                && self.analysis.is_none()
                && program.column_names != self.outline.columns;
            let places = lacks_columns.then(|| self.places(&program));
            let solved = match &self.analysis {
                Some(analyse) => {
                    own.iter().map(|job| analyse(&program, &self.options, job)).collect()
                }
                None => solve_many(&program, &self.options, &own),
            };
            for (index, mut outcome) in served.into_iter().zip(solved) {
                if let Some(places) = &places {
                    let rows = outcome.rows.chunks_exact(1 + program.column_names.len());
                    outcome.rows = rows
                        .flat_map(|row| {
                            places.iter().map(|place| place.map_or(f64::NAN, |at| row[at]))
                        })
                        .collect();
                }
                outcomes[index] = outcome;
            }
        }
        Ok(outcomes)
    }

    /// Where the time and each column are in the rows of a program that lacks some.
    fn places(&self, program: &Program) -> Vec<Option<usize>> {
        let own: FxHashMap<_, _> = program.column_names.iter().zip(1..).collect();
        [Some(0)]
            .into_iter()
            .chain(self.outline.columns.iter().map(|name| own.get(name).copied()))
            .collect()
    }
}

impl Engine for Programs {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn solve(&self, jobs: &[Job]) -> Result<Vec<Outcome>, Diagnostics> {
        Programs::solve(self, jobs)
    }

    fn solve_alone(&self, hand_on: &mut HandOn) -> Result<Outcome, Diagnostics> {
        let program = self.at(&[])?;
        Ok(solve_one(&program, &self.options, &Job::default(), hand_on))
    }
}

/// Widens an outline to suit a program that writes so many `rows`.
pub(super) fn make_room(outline: &mut Outline, program: &Program, rows: usize) {
    outline.columns = merged(&outline.columns, &program.column_names);
    outline.job_size = outline.job_size.max(rows * (1 + outline.columns.len()));
    outline.files.extend(program.files.iter().cloned());
    outline.suits_lanes &= program.suits_lanes();
}

/// The `known` names, with each further one after the name that it follows in `more`.
fn merged(known: &Arc<[String]>, more: &Arc<[String]>) -> Arc<[String]> {
    if known.is_empty() || known == more {
        return more.clone();
    }
    let positions: FxHashMap<_, _> = known.iter().zip(1..).collect();
    let (mut after, mut position) = (vec![Vec::new(); known.len() + 1], 0);
    for name in more.iter() {
        match positions.get(name) {
            Some(&found) => position = found,
            None => after[position].push(name),
        }
    }
    let rest = known
        .iter()
        .zip(&after[1..])
        .flat_map(|(name, after)| std::iter::once(name).chain(after.iter().copied()));
    after[0].iter().copied().chain(rest).cloned().collect()
}
