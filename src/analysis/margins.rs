//! Judges `nonnegative`, `conserved` and `always` by their least margin over the continuous solution.

use super::judge::{Breach, Case, Judge, Ruling, solve_all};
use crate::compile::{GOAL_COLUMNS, Request, Rows, Task};
use crate::language::Diagnostics;
use crate::language::syntax::{Claim, Property};
use crate::solve::{Cause, Job, Options, Outcome};
use crate::study::Programs;
use crate::table::rounded;

/// A margin this far below zero, as a share of the size, is beyond the error of a tight solve.
const BLATANT: f64 = 1e-4;

/// The same for a share that both solves agree on.
const PLAIN: f64 = 1e-8;

pub struct Margins<'a> {
    property: &'a Property,
    /// At the given tolerance, and at one a thousand times tighter.
    programs: [Programs; 2],
    threads: usize,
    is_exact: bool,
}

#[derive(Clone, Copy)]
struct Goal {
    margin: f64,
    time: f64,
    size: f64,
    /// The least share that the margin has been of the size up to then.
    depth: f64,
    value: f64,
    first_false: f64,
}

fn goals(outcome: &Outcome) -> impl Iterator<Item = Goal> {
    let (goals, _) = outcome.rows.get(1..).unwrap_or_default().as_chunks::<GOAL_COLUMNS>();
    goals.iter().map(|&[margin, time, size, depth, value, first_false]| Goal {
        margin,
        time,
        size,
        depth,
        value,
        first_false,
    })
}

impl<'a> Margins<'a> {
    pub fn new(
        request: &Request,
        options: &Options,
        threads: usize,
        property: &'a Property,
    ) -> Self {
        let request =
            Request { task: Task::Goals(property.clone()), rows: Rows::Never, ..request.clone() };
        let options = Options { measures_failure: true, ..options.clone() };
        let is_exact = request.fires();
        Self {
            property,
            programs: [options.clone(), options.tighter()]
                .map(|options| Programs::lazy(request.clone(), options)),
            threads,
            is_exact,
        }
    }

    fn solve<'c>(
        &self,
        tightness: usize,
        cases: impl Iterator<Item = &'c Case>,
    ) -> Result<Vec<Outcome>, Diagnostics> {
        let jobs: Vec<_> =
            cases.map(|case| Job { varied: &case.point, run: 0, seed: Some(case.seed) }).collect();
        solve_all(&self.programs[tightness], self.threads, &jobs)
    }

    /// Below this share of its size, a margin cannot be told from rounding.
    fn floor(&self) -> f64 {
        if self.property.claim == Claim::Conserved {
            100.0 * self.programs[1].options.rtol
        } else {
            1e-12
        }
    }

    fn ruling(&self, loose: &Outcome, tight: Option<&Outcome>, start: f64) -> Ruling {
        let mut worst: Option<(f64, Breach)> = None;
        for ((rough, fine), subject) in
            goals(loose).zip(goals(tight.unwrap_or(loose))).zip(&self.property.subjects)
        {
            // The error of the solver shrinks with its tolerance, and a real violation does not.
            let persists = |fine: f64, rough: f64| (fine - rough).abs() < 0.3 * -fine;
            let is_deep =
                fine.depth < -BLATANT || (fine.depth < -PLAIN && persists(fine.depth, rough.depth));
            let is_clear = is_deep
                || fine.margin < -BLATANT * fine.size
                || (fine.margin < -self.floor() * fine.size && persists(fine.margin, rough.margin));
            // A strict inequality also fails by a tie, where the values are not rounded.
            let is_tied = fine.first_false == start
                || (self.is_exact && fine.first_false.is_finite() && fine.margin == 0.0);
            if (is_clear || is_tied) && worst.as_ref().is_none_or(|(least, _)| fine.margin < *least)
            {
                let (time, name) =
                    (if is_clear { fine.time } else { fine.first_false }, subject.span.one_line());
                let [value, gap, when] =
                    [fine.value, -fine.margin + 0.0, time].map(|number| rounded(number, 6));
                let account = match self.property.claim {
                    Claim::Conserved => {
                        format!("{name} changes by {gap:?}, to {value:?} at t = {when}")
                    }
                    Claim::Always => format!("{name} fails by {gap:?} at t = {when}"),
                    _ => format!("{name} reaches {value:?} at t = {when}"),
                };
                worst =
                    Some((fine.margin, Breach { time, value: fine.value, account, until: None }));
            }
        }
        match (worst, &loose.failure) {
            (Some((_, breach)), _) => Ruling::Fails(breach),
            (None, Some(failure))
                if matches!(failure.cause, Cause::Shortage(_))
                    && self.property.claim == Claim::Nonnegative =>
            {
                Ruling::Fails(Breach {
                    time: failure.time,
                    value: -1.0,
                    account: failure.to_string(),
                    until: None,
                })
            }
            // A sign or a total holds for as long as there is a solution, but a bound may lie ahead.
            (None, Some(failure))
                if self.property.claim == Claim::Always
                    || !matches!(failure.cause, Cause::Diverged | Cause::Overflow) =>
            {
                Ruling::Undecided(failure.to_string())
            }
            _ => Ruling::Holds(
                goals(loose).map(|goal| goal.margin / (goal.size + f64::MIN_POSITIVE)).collect(),
            ),
        }
    }
}

impl Judge for Margins<'_> {
    fn rule(&self, cases: &[Case]) -> Result<Vec<Ruling>, Diagnostics> {
        let loose = self.solve(0, cases.iter())?;
        let is_suspect = |outcome: &Outcome| {
            goals(outcome)
                .any(|goal| goal.margin < -self.floor() * goal.size || goal.depth < -PLAIN)
        };
        let suspects = cases.iter().zip(&loose).filter(|(_, outcome)| is_suspect(outcome));
        let mut tight = self.solve(1, suspects.map(|(case, _)| case))?.into_iter();
        let ruling = |(case, outcome): (&Case, &Outcome)| {
            let start = match goals(outcome).any(|goal| goal.first_false.is_finite()) {
                true => self.programs[0].at(&case.point).map(|program| {
                    crate::solve::beginning(&program, &case.point).0[program.start.0]
                })?,
                false => f64::NAN,
            };
            Ok(self.ruling(
                outcome,
                is_suspect(outcome).then(|| tight.next()).flatten().as_ref(),
                start,
            ))
        };
        cases.iter().zip(&loose).map(ruling).collect()
    }
}
