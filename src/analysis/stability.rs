//! The steady state of a model, and whether it is stable.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use nalgebra::DVector;

use super::field::{Field, Tapes};
use super::roots::{Characteristic, Root};
use super::steady::{Levels, Search, moved, scales};
use crate::compile::{Mode, Program, Request, Rows, Task, Trigger};
use crate::language::{Diagnostic, Diagnostics};
use crate::solve::{Cause, Failure, Job, Options, Outcome, solve_one};
use crate::study::{Error, Plan, Programs, Study};
use crate::table::{Cell, Table};
use crate::tape::Op;

/// The matrices are dense.
const MOST_STATES: usize = 600;
const MOST_DELAYED_STATES: usize = 200;

/// The roots that are listed.
pub(super) const LISTED: usize = 6;

/// A steady state and its stability.
#[derive(Clone, Debug)]
pub struct Stability {
    /// Each state and its steady value.
    pub equilibrium: Vec<(String, f64)>,
    /// Whether every small disturbance dies away, but for a change of a conserved total.
    pub stable: bool,
    /// Whether the rightmost root is on the imaginary axis, so that the roots cannot decide.
    pub marginal: bool,
    /// The rightmost characteristic roots in the upper half-plane, rightmost first.
    pub roots: Vec<Root>,
    /// The number of conserved totals. Each has a root at zero, which is not among the others.
    pub conserved: usize,
    /// The frequency above which roots may have been missed, as for a neutral equation.
    pub searched_to: Option<f64>,
}

impl Stability {
    /// The real part of the rightmost root.
    pub fn growth(&self) -> f64 {
        self.roots.first().map_or(f64::NEG_INFINITY, |root| root.re)
    }

    /// The roots, in the columns `re` and `im`.
    pub fn root_table(&self) -> Table {
        let mut table = Table::new(["re", "im"].map(String::from));
        self.roots.iter().for_each(|root| table.push([root.re, root.im].map(Cell::from)));
        table
    }
}

/// Finds steady states at any point of a study.
pub(super) struct Analyst {
    /// Whether to start from the end of a run.
    runs_first: bool,
    tapes: Mutex<Vec<(Weak<Program>, Arc<Tapes>)>>,
}

impl Analyst {
    /// Also gives the request whose programs it can analyse.
    pub fn new(mut request: Request) -> (Self, Request) {
        let from = request.from.take();
        (request.task, request.rows, request.mode) = (Task::States, Rows::Throughout, Mode::Fluid);
        request.until = from.or(request.until);
        (Self { runs_first: from.is_some(), tapes: Mutex::default() }, request)
    }

    pub fn tapes(&self, program: &Arc<Program>) -> Arc<Tapes> {
        let mut known = self.tapes.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|(owner, _)| owner.strong_count() > 0);
        let position = known
            .iter()
            .position(|(owner, _)| owner.as_ptr() == Arc::as_ptr(program))
            .unwrap_or_else(|| {
                known.push((Arc::downgrade(program), Tapes::new(program).into()));
                known.len() - 1
            });
        known[position].1.clone()
    }

    /// The stability at a point. With `near`, it is that of the steady state which continues that one.
    pub fn at(
        &self,
        program: &Arc<Program>,
        options: &Options,
        varied: &[f64],
        wanted: usize,
        near: Option<&Stability>,
    ) -> Result<Stability, Box<Failure>> {
        let unsteady = |why: &str| Failure::new(f64::NAN, why, Cause::NoSteadyState);
        for (count, kind, most) in [
            (program.layout.states, "states", MOST_STATES),
            (program.layout.stored.len(), "delayed states", MOST_DELAYED_STATES),
        ] {
            if count > most {
                return Err(Failure::new(
                    f64::NAN,
                    format!("{count} {kind}"),
                    Cause::TooLarge(most),
                ));
            }
        }
        let mut field = Field::new(program, self.tapes(program), varied);
        if let Some(why) = restlessness(&field) {
            return Err(unsteady(why));
        } else if field.has_changing_delay() {
            return Err(Failure::new(f64::NAN, "a delay", Cause::ChangingDelay));
        }
        let is_upset = |event: &crate::compile::Event| {
            !event.targets.is_empty()
                && !matches!(event.trigger, Trigger::At(time) if field.fixed[time.0].is_infinite())
        };
        let has_events = program.events.iter().any(is_upset);
        let levels = if has_events { Levels::Guess } else { Levels::Start };
        let (start, mut search) = (field.start.clone(), Search::new(&mut field));
        let near = near.map(|near| {
            DVector::from_iterator(
                near.equilibrium.len(),
                near.equilibrium.iter().map(|(_, value)| *value),
            )
        });
        if let Some(mut near) = near.filter(|near| near.len() == start.len() && !has_events) {
            (0..start.len())
                .filter(|state| !search.field.moving.contains(state))
                .for_each(|state| near[state] = start[state]);
            let states = search
                .newton(&near, levels)
                .ok_or_else(|| unsteady("the one that was followed has vanished"))?;
            return judge(&mut search, &states, wanted);
        }

        let direct =
            (!self.runs_first && !has_events).then(|| search.newton(&start, levels)).flatten();
        let first = direct.as_ref().map(|states| judge(&mut search, states, wanted));
        // Newton's method may land on a state that repels, or lies where no solution goes.
        let is_plausible = direct.zip(first.as_ref()).is_some_and(|(states, first)| {
            let repels = first.as_ref().map_or(true, |first| {
                first.roots.first().is_some_and(|root| root.re >= 0.0 && root.im == 0.0)
            });
            let changes_sign = start.min() >= 0.0 && states.min() < -1e-9 * states.amax();
            states == start || !(repels || changes_sign)
        });
        if is_plausible {
            return first.expect("it is plausible");
        }
        let (mut first, of_run) = (first, guesses(program, options, varied, self.runs_first));
        if let Some(states) = of_run.iter().find_map(|guess| search.newton(guess, levels)) {
            first = Some(judge(&mut search, &states, wanted));
        }
        // A wild run says nothing of where its steady state lies, but an even spread often does.
        if !self.runs_first && !has_events && first.as_ref().is_none_or(Result::is_err) {
            let even = evened(&start, &program.written.moving);
            let judged = search.newton(&even, levels).map(|it| judge(&mut search, &it, wanted));
            first = judged.filter(Result::is_ok).or(first);
        }
        first.unwrap_or_else(|| {
            Err(unsteady("Newton's method finds none from the start, nor from the end of a run"))
        })
    }
}

/// Why a model can have no steady state, if its form shows that.
fn restlessness(field: &Field) -> Option<&'static str> {
    let (program, graph) = (field.program, &field.program.graph);
    let reads_source = graph
        .reachable(&program.written.rates, |_| true)
        .into_iter()
        .any(|node| matches!(graph.op(node), Op::Lookup { .. }));
    let recurs = |event: &crate::compile::Event| {
        !event.targets.is_empty() && matches!(event.trigger, Trigger::Every(_) | Trigger::On(_))
    };
    match () {
        () if field.moving.is_empty() => Some("no state has an equation"),
        () if reads_source => Some("the equations are driven by an input or a random process"),
        () if program.events.iter().any(recurs) => Some("an event keeps changing the states"),
        () => None,
    }
}

/// The states with the `moving` ones at their mean.
fn evened(states: &DVector<f64>, moving: &[usize]) -> DVector<f64> {
    let (mean, mut even) = (states.select_rows(moving).mean(), states.clone());
    moving.iter().for_each(|&state| even[state] = mean);
    even
}

/// Where a run ends up, and the middle of its second half, about which it may oscillate.
fn guesses(
    program: &Program,
    options: &Options,
    varied: &[f64],
    end_first: bool,
) -> Vec<DVector<f64>> {
    let outcome =
        solve_one(program, options, &Job { varied, run: 0, seed: None }, &mut |_, _| true);
    let rows: Vec<_> = outcome
        .rows
        .chunks_exact(1 + program.layout.states)
        .map(|row| DVector::from_column_slice(&row[1..]))
        .collect();
    let rows: Vec<_> = rows.into_iter().filter(|row| row.sum().is_finite()).collect();
    let Some(last) = rows.last() else { return Vec::new() };
    let late = &rows[rows.len() / 2..];
    let (mean, mut middle) = (late.iter().sum::<DVector<f64>>() / late.len() as f64, last.clone());
    program.written.moving.iter().for_each(|&state| middle[state] = mean[state]);
    let is_settled = (last - &middle).amax() <= 0.01 * last.amax();
    if end_first || is_settled { vec![last.clone(), middle] } else { vec![middle, last.clone()] }
}

fn judge(
    search: &mut Search,
    states: &DVector<f64>,
    wanted: usize,
) -> Result<Stability, Box<Failure>> {
    let (conserved, field) = (search.totals.nrows(), &mut *search.field);
    let (program, scales) = (field.program, scales(field, states));
    let jacobian = field.jacobian(states);
    let size = jacobian.amax();

    let (later, drift) =
        field.later(|field| (field.jacobian(states), field.slopes(states).component_div(&scales)));
    if (later - &jacobian).amax() > 1e-8 * size || drift.amax() > 1e-8 * size {
        return Err(Failure::new(
            f64::NAN,
            "the equations keep changing with time",
            Cause::NoSteadyState,
        ));
    }
    // At a kink, the Jacobians on either side differ as much from nearby as from further off.
    let direction = DVector::from_fn(scales.len(), |row, _| {
        scales[row] * (1.0 + (2.4 * row as f64).sin() / 2.0)
    });
    let [near, far] = [1e-9, 1e-7].map(|distance| {
        let [above, below] = [distance, -distance]
            .map(|distance| field.jacobian(&moved(field, states, &(&direction * distance))));
        (above - below).map(|gap| if gap.is_nan() { 0.0 } else { gap.abs() })
    });
    let (row, column) = near.iamax_full();
    let is_kinked =
        near[(row, column)] > 1e-6 * size && near[(row, column)] > 0.3 * far[(row, column)];
    let rough = |row: usize| {
        Failure::new(
            f64::NAN,
            format!("`{}`", program.state_name(program.written.moving[row])),
            Cause::NotSmooth,
        )
    };
    if let Some(entry) = jacobian.iter().position(|entry| !entry.is_finite()) {
        return Err(rough(entry % jacobian.nrows()));
    } else if is_kinked {
        return Err(rough(row));
    }

    for bounds in &program.bounds {
        for (member, &state) in bounds.states.iter().enumerate() {
            let Some(row) = field.moving.iter().position(|&moving| moving == state as usize) else {
                continue;
            };
            let gaps = [bounds.lower, bounds.upper]
                .map(|bound| (states[state as usize] - field.fixed[bound.0 + member]).abs());
            if gaps[0].min(gaps[1]) <= 1e-10 * scales[row] {
                return Err(rough(row));
            }
        }
    }

    // A slower rate than this cannot be told from the error of a degenerate steady state.
    let negligible = (1e-13 * size).max(1e-9 / field.fixed[program.span.0]);
    let spectrum =
        Characteristic::new(field, states).spectrum(wanted, conserved).ok_or_else(|| rough(0))?;
    let leading = spectrum.roots.first();
    let marginal = leading.is_some_and(|root| root.re.abs() <= negligible.max(1e-13 * root.im));
    let tidy = |state: usize| {
        if states[state].abs() < 1e-14 * states.amax() { 0.0 } else { states[state] }
    };
    Ok(Stability {
        equilibrium: (0..states.len())
            .map(|state| (program.state_name(state), tidy(state)))
            .collect(),
        stable: !marginal && leading.is_none_or(|root| root.re < 0.0),
        marginal,
        roots: spectrum.roots,
        conserved,
        searched_to: spectrum.searched_to,
    })
}

impl Study {
    /// The steady state, and its rightmost characteristic roots.
    ///
    /// ```
    /// use lagflow::{Model, Study};
    ///
    /// let stability = Study::new(Model::load("queue")?).set("tau=6")?.stability()?;
    /// assert!(!stability.stable && stability.conserved == 1);
    /// # Ok::<(), lagflow::Error>(())
    /// ```
    pub fn stability(&self) -> Result<Stability, Error> {
        self.refuse_scenario("stability")?;
        self.refuse_axes("stability_chart")?;
        let (analyst, request) = Analyst::new(self.request.clone());
        let program = Programs::lazy(request, self.options.clone()).at(&[])?;
        analyst
            .at(&program, &self.options, &[], LISTED, None)
            .map_err(|failure| Error::Solve { failure, run: None })
    }

    /// A sweep whose measures are the `growth` and the `frequency` of the rightmost root.
    pub fn stability_chart(&self) -> Result<Plan, Diagnostics> {
        self.refuse_scenario("stability")?;
        let (analyst, request) = Analyst::new(self.request.clone());
        Plan::with_analysis(self, request, ["growth", "frequency"], move |program, options, job| {
            match analyst.at(program, options, job.varied, 1, None) {
                Ok(Stability { roots, .. }) => {
                    let [re, im] = roots.first().map_or([f64::NAN; 2], |root| [root.re, root.im]);
                    Outcome { rows: vec![f64::NAN, re, im], ..Outcome::default() }
                }
                Err(failure) => Outcome {
                    rows: vec![f64::NAN; 3],
                    failure: Some(failure),
                    ..Outcome::default()
                },
            }
        })
    }

    pub(super) fn refuse_axes(&self, instead: &str) -> Result<(), Diagnostic> {
        self.axes.first().map_or(Ok(()), |axis| {
            Err(axis.place.error("nothing can be varied here").help(format!("use `{instead}`")))
        })
    }
}
