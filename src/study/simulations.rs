//! The engine of a study whose subject is a scenario.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use super::axis::Axis;
use super::engine::{Engine, HandOn, Outline};
use super::error::overran;
use super::grid::Grid;
use super::metric::Metric;
use super::question::Study;
use crate::cluster::{Gauge, METRICS, Scenario, Setup, USUAL_METRICS, Window};
use crate::compile::{MOST_ROWS, Mode, Rows};
use crate::language::syntax::Expr;
use crate::language::{Diagnostic, Diagnostics};
use crate::solve::{Job, Options, Outcome};
use crate::table::{Cell, Change, Steps, rounded};

/// Numbers that a lone run gathers before it hands them on.
const PAGE: usize = 1 << 14;

pub struct Simulations {
    scenario: Scenario,
    /// Each with the change that it makes, but for the value.
    axes: Vec<(Axis, Change)>,
    window: Window,
    seed: u64,
    wanted: Wanted,
    outline: Outline,
    notes: BTreeSet<String>,
    /// The runs that have ended, and the jobs that they rejected for each cause.
    rejections: Mutex<(u64, BTreeMap<&'static str, u64>)>,
}

enum Wanted {
    Metrics(Vec<Metric>),
    Series(Vec<Gauge>, Rows),
}

impl Simulations {
    /// Reads the scenario at every point, so that any fault in it is found before the first run.
    pub(super) fn new(
        study: &Study,
        scenario: &Scenario,
        grid: &Grid,
    ) -> Result<Self, Diagnostics> {
        let change = |axis: &Axis| Ok((axis.clone(), scenario.change("--vary", &axis.name, "")?));
        let mut engine = Self {
            scenario: scenario.afresh(),
            axes: grid.axes.iter().map(change).collect::<Result<_, Diagnostic>>()?,
            window: study.window()?,
            seed: study.options.seed,
            wanted: Wanted::Metrics(Vec::new()),
            outline: Outline::default(),
            notes: BTreeSet::new(),
            rejections: Mutex::default(),
        };
        let (mut point, mut nodes, mut longest) = (vec![0.0; grid.axes.len()], 0, 0);
        let mut idle_keys = None::<Vec<String>>;
        for number in 0..grid.points {
            crate::interrupt::checkpoint();
            grid.point(number, &mut point);
            let setup = engine.setup(&point).map_err(|fault| match point.is_empty() {
                true => fault,
                false => fault.noting(&grid.describe(&point)),
            })?;
            (nodes, longest) = (nodes.max(setup.nodes()), longest.max(setup.longest_queue));
            engine.outline.files.extend(setup.files.iter().cloned());
            engine.notes.extend(setup.notes.iter().cloned());
            idle_keys
                .get_or_insert_with(|| setup.idle_keys.clone())
                .retain(|key| setup.idle_keys.contains(key));
        }
        engine.notes.extend(idle_keys.into_iter().flatten());
        let usual = Options::default();
        let Options { rtol, atol, method, .. } = study.options;
        if (rtol, atol, method, study.request.mode)
            != (usual.rtol, usual.atol, usual.method, Mode::default())
        {
            engine
                .notes
                .insert("--mode, --method and tolerances have no effect on a scenario".into());
        }
        engine.outline.files.extend(study.times_file.clone());
        let names = match study.request.rows {
            Rows::Never if study.request.show.iter().all(Metric::is_named_by) => {
                engine.want_metrics(study)?
            }
            _ => engine.want_series(study, Gauge::all(nodes, longest).collect())?,
        };
        engine.outline.columns = names.into();
        Ok(engine)
    }

    pub(super) fn has_times(&self) -> bool {
        matches!(self.wanted, Wanted::Series(..))
    }

    fn want_metrics(&mut self, study: &Study) -> Result<Vec<String>, Diagnostics> {
        let shown = study.request.show.iter().map(|metric| (metric.span.one_line(), metric));
        let measures = study.request.measures.iter().map(|(name, formula)| (name.clone(), formula));
        let (mut names, formulas): (Vec<_>, Vec<_>) = shown.chain(measures).unzip();
        let mut metrics = formulas.into_iter().map(Metric::new).collect::<Result<Vec<_>, _>>()?;
        if metrics.is_empty() {
            names.extend(METRICS[..USUAL_METRICS].iter().map(|&name| name.into()));
            metrics.extend((0..USUAL_METRICS).map(Metric::Plain));
        }
        (self.outline.job_size, self.wanted) = (1 + metrics.len(), Wanted::Metrics(metrics));
        Ok(names)
    }

    fn want_series(&mut self, study: &Study, all: Vec<Gauge>) -> Result<Vec<String>, Diagnostics> {
        let (request, Window { from, until }) = (&study.request, self.window);
        let refuse = |cause: &str, remedy: &str| Err(Diagnostic::new(cause).help(remedy).into());
        match &request.rows {
            _ if !request.measures.is_empty() => {
                return refuse("--measure cannot go with a time series", "run twice");
            }
            Rows::At(times) if times[0] < from || times[times.len() - 1] > until => {
                return refuse(
                    "a time in --at is outside the run",
                    "keep it from --from, or 0, to --until",
                );
            }
            Rows::At(_) => {}
            _ if study.runs.is_some() && until == f64::INFINITY => {
                return refuse(
                    "--runs needs the same times in every run",
                    "add --until, or give --at times",
                );
            }
            _ => {}
        }
        let mut gauges = Vec::new();
        for column in &request.show {
            gauges.extend(shown(column, &all)?);
        }
        let gauges = if gauges.is_empty() { all } else { gauges };
        let names = gauges.iter().map(|gauge| gauge.name()).collect();
        (self.outline.job_size, self.wanted) =
            (usize::MAX, Wanted::Series(gauges, request.rows.clone()));
        Ok(names)
    }

    fn setup(&self, point: &[f64]) -> Result<Arc<Setup>, Diagnostic> {
        let change = |((axis, change), &value): (&(Axis, Change), _)| {
            let value = match axis.cell(value) {
                Cell::Text(word) => word.to_string(),
                _ => value.to_string(),
            };
            Change { value, ..change.clone() }
        };
        self.scenario.setup(&self.axes.iter().zip(point).map(change).collect::<Vec<_>>())
    }

    fn simulate(
        &self,
        setup: &Arc<Setup>,
        job: &Job,
        hand_on: &mut HandOn,
    ) -> Result<Outcome, Diagnostics> {
        let start = || setup.start(self.window, job.seed.unwrap_or(self.seed), job.run);
        let (mut simulation, mut outcome) = (start(), Outcome::default());
        let mut ended = Ok(());
        match &self.wanted {
            Wanted::Metrics(wanted) => {
                let metrics = simulation.run_out(&mut |_| true).inspect_err(|&it| ended = Err(it));
                outcome.rows.push(f64::NAN);
                for metric in wanted {
                    outcome
                        .rows
                        .push(metrics.as_ref().map_or(Ok(f64::NAN), |it| metric.value(it))?);
                }
            }
            Wanted::Series(gauges, rows) => {
                let end = || {
                    let mut rehearsal = start();
                    _ = rehearsal.run_to(f64::INFINITY, &mut |_| true);
                    rehearsal.kernel().now()
                };
                let times = times(rows, self.window, gauges.len(), end)?;
                let count = times.len();
                for (number, time) in times.enumerate() {
                    ended = ended.and_then(|()| simulation.run_to(time, &mut |_| true));
                    outcome.rows.push(time);
                    match ended {
                        Ok(()) => Gauge::read(gauges, simulation.kernel(), &mut outcome.rows),
                        Err(_) => outcome.rows.extend(gauges.iter().map(|_| f64::NAN)),
                    }
                    let done = number as f64 / count as f64;
                    if outcome.rows.len() > PAGE && !hand_on(&mut outcome.rows, done) {
                        break;
                    }
                }
            }
        }
        outcome.failure = ended.err().map(overran);
        outcome.work.events = simulation.kernel().events();
        let (runs, causes) = &mut *self.rejections.lock().unwrap_or_else(PoisonError::into_inner);
        *runs += 1;
        for (cause, count) in simulation.kernel().rejections() {
            *causes.entry(cause).or_default() += count;
        }
        Ok(outcome)
    }
}

/// The gauges that one item of `--show` names: a column, or a family.
fn shown(column: &Expr, all: &[Gauge]) -> Result<Vec<Gauge>, Diagnostic> {
    let name = column.span.one_line().replace(' ', "");
    let is_meant = |gauge: &Gauge| {
        gauge
            .name()
            .strip_prefix(&name)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
    };
    let gauges: Vec<_> = all.iter().copied().filter(is_meant).collect();
    if !gauges.is_empty() {
        return Ok(gauges);
    }
    let (cause, known) =
        (format!("the time series has no column `{name}`"), ["y", "placed", "q", "longer", "load"]);
    let fault = column
        .span
        .error(cause)
        .help("it has y, placed, q, longer and load; metrics are shown without times");
    Err(if Metric::is_named_by(column) {
        fault
    } else {
        fault.suggest(&name, known.into_iter().chain(METRICS))
    })
}

/// The times of the rows. Without `--until`, they reach the `end` of the run.
fn times(
    rows: &Rows,
    Window { from, until }: Window,
    columns: usize,
    end: impl Fn() -> f64,
) -> Result<Box<dyn ExactSizeIterator<Item = f64> + '_>, Diagnostic> {
    if let Rows::At(times) = rows {
        return Ok(Box::new(times.iter().copied()));
    }
    let span = (if until.is_finite() { until } else { end() } - from).max(0.0);
    let step = match *rows {
        Rows::Every(step) => step,
        _ => rounded(span / (1_000_000 / columns).clamp(10, 1000) as f64, 3).max(f64::MIN_POSITIVE),
    };
    let last = if until.is_finite() {
        (span / step * (1.0 + 1e-12)).floor()
    } else {
        (span / step).ceil()
    };
    if last >= MOST_ROWS {
        let cause = format!("this run would have {last:e} rows, and the limit is {MOST_ROWS:e}");
        return Err(Diagnostic::new(cause).help("lengthen --every"));
    }
    let steps = Steps::new(from, step);
    Ok(Box::new((0..last as usize + 1).map(move |row| steps.get(row))))
}

impl Engine for Simulations {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn notes(&self) -> Vec<String> {
        let (runs, causes) = &*self.rejections.lock().unwrap_or_else(PoisonError::into_inner);
        let rejected = causes.iter().map(|(cause, count)| match (runs, count) {
            (1, 1) => format!("1 job was rejected: {cause}"),
            (1, _) => format!("{count} jobs were rejected: {cause}"),
            _ => format!("some jobs were rejected: {cause}"),
        });
        self.notes.iter().cloned().chain(rejected).collect()
    }

    fn solve(&self, jobs: &[Job]) -> Result<Vec<Outcome>, Diagnostics> {
        let mut outcomes = Vec::new();
        for runs in jobs.chunk_by(|a, b| a.varied == b.varied) {
            let setup = self.setup(runs[0].varied)?;
            for job in runs {
                outcomes.push(self.simulate(&setup, job, &mut |_, _| true)?);
            }
        }
        Ok(outcomes)
    }

    fn solve_alone(&self, hand_on: &mut HandOn) -> Result<Outcome, Diagnostics> {
        self.simulate(&self.setup(&[])?, &Job::default(), hand_on)
    }
}
