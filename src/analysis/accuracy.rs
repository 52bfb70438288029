//! The error that a solve really has, as a second one shows it.

use std::cell::RefCell;

use ode_solvers::dop_shared::OutputType;
use ode_solvers::{DVector, Dop853, System};

use super::field::{Field, Tapes};
use super::report::Accuracy;
use crate::compile::{Program, Request, Rows, Task, Watched};
use crate::solve::{Job, Method, Options, Outcome, solve_one};

struct Equations<'a>(RefCell<Field<'a>>);

impl System<f64, DVector<f64>> for Equations<'_> {
    fn system(&self, time: f64, states: &DVector<f64>, slopes: &mut DVector<f64>) {
        slopes.copy_from_slice(self.0.borrow_mut().slopes_at(states.as_slice(), time).as_slice());
    }
}

/// Nothing if either solve fails, or if firings are random.
pub fn accuracy(request: &Request, options: &Options) -> Option<Accuracy> {
    let request =
        Request { task: Task::States, rows: Rows::Throughout, from: None, ..request.clone() };
    let program =
        Program::compile(&request, &[]).ok().filter(|program| program.reactions.is_none())?;
    let solve = |options: &Options| {
        Some(solve_one(&program, options, &Job::default(), &mut |_, _| true))
            .filter(|outcome| outcome.failure.is_none())
    };
    let (loose, width) = (solve(options)?, 1 + program.layout.states);
    let (reference, independent) = match independent(&program, &loose, options.tighter().rtol) {
        Some(rows) => (rows, true),
        None => (solve(&options.tighter())?.rows, false),
    };
    let size = |column: usize| {
        reference
            .iter()
            .skip(column)
            .step_by(width)
            .fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest))
    };
    let sizes: Vec<_> = (0..width).map(size).collect();
    let errors =
        loose.rows.iter().zip(&reference).enumerate().filter(|(index, _)| index % width > 0);
    let (error, column) = errors
        .map(|(index, (got, want))| ((got - want).abs() / sizes[index % width], index % width))
        .max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(Accuracy { error, state: program.state_name(column - 1), independent })
}

/// The same rows by another library, if the model is a smooth ordinary equation that is not stiff.
fn independent(program: &Program, own: &Outcome, rtol: f64) -> Option<Vec<f64>> {
    let is_plain = program.watches.iter().all(|watch| watch.what == Watched::Delay)
        && program.layout.stored.is_empty();
    if !is_plain || !program.events.is_empty() || own.work.methods.contains(&Method::Radau) {
        return None;
    }
    let (tapes, width) = (std::sync::Arc::new(Tapes::new(program)), 1 + program.layout.states);
    let (mut rows, mut states) =
        (own.rows[..width].to_vec(), DVector::from_column_slice(&own.rows[1..width]));
    let atol = 1e-3 * rtol * states.amax().clamp(1e-30, 1.0);
    for pair in own.rows.iter().step_by(width).copied().collect::<Vec<_>>().windows(2) {
        let (equations, length) =
            (Equations(Field::new(program, tapes.clone(), &[]).into()), pair[1] - pair[0]);
        let mut solver = Dop853::from_param(
            equations,
            pair[0],
            pair[1],
            length,
            states,
            rtol,
            atol,
            0.9,
            0.0,
            0.333,
            6.0,
            length,
            0.0,
            100_000,
            1000,
            OutputType::Sparse,
        );
        solver.integrate().ok()?;
        states = solver.y_out().last()?.clone();
        rows.push(pair[1]);
        rows.extend(states.iter());
    }
    Some(rows)
}
