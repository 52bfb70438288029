//! Judges `converges`, on runs that get longer until they show the answer.

use std::cell::LazyCell;

use super::course::{Course, Trend};
use super::judge::{Breach, Case, Judge, Ruling, solve_all};
use super::stability::Analyst;
use crate::compile::{Event, Program, Request, Rows, Task, Trigger};
use crate::language::Diagnostics;
use crate::language::syntax::Property;
use crate::solve::{Cause, Job, Options, Outcome, beginning, largest};
use crate::study::Programs;
use crate::table::rounded;

/// The lengths of the runs, in time spans of the model. They are not round, so that the rows never
/// keep step with a period.
const HORIZONS: [f64; 5] = [1.0037, 4.0131, 16.057, 64.211, 256.83];

/// From the third horizon on, a run of more steps than this is not lengthened.
const MOST_STEPS: u64 = 50_000;

/// The firings that cost as much as a step.
const FIRINGS_IN_A_STEP: u64 = 50;

/// The runs of an ensemble.
pub const RUNS: u64 = 64;

/// Growth by this factor from one run to the next, to a size of its square, is taken to have no end.
const EXPLOSIVE: f64 = 1e6;

pub struct Convergence {
    /// For each horizon, at the given tolerance and at a tighter one.
    programs: Vec<[Programs; 2]>,
    analyst: (Analyst, Programs),
    threads: usize,
    is_noisy: bool,
}

impl Convergence {
    pub fn new(
        request: &Request,
        options: &Options,
        threads: usize,
        property: &Property,
        is_noisy: bool,
    ) -> Self {
        let options = Options { holds_after_stop: true, ..options.clone() };
        let programs = |&stretch: &f64| {
            let request = Request {
                task: Task::Subjects(property.clone()),
                rows: Rows::Throughout,
                stretch,
                ..request.clone()
            };
            [options.clone(), options.tighter()]
                .map(|options| Programs::lazy(request.clone(), options))
        };
        let programs = HORIZONS.iter().map(programs).collect();
        let (analyst, steady) = Analyst::new(Request { from: None, ..request.clone() });
        Self { programs, analyst: (analyst, Programs::lazy(steady, options)), threads, is_noisy }
    }

    /// The ruling for a case at one horizon, unless a longer run is needed.
    fn ruling(
        &self,
        case: &Case,
        horizon: usize,
        runs: &[Outcome],
        earlier: &mut Option<Course>,
    ) -> Result<Option<Ruling>, Diagnostics> {
        let program = self.programs[horizon][0].at(&case.point)?;
        if let Some(failure) = runs.iter().find_map(|run| run.failure.as_ref()) {
            return Ok(Some(match failure.cause {
                Cause::Diverged | Cause::Overflow => {
                    let until = (horizon > 0).then(|| rounded(1.1 * failure.time, 2));
                    Ruling::Fails(Breach {
                        time: failure.time,
                        value: f64::INFINITY,
                        account: failure.to_string(),
                        until,
                    })
                }
                _ if horizon > 0 => Ruling::Undecided(format!(
                    "it is too early to say, and a longer run fails: {failure}"
                )),
                _ => Ruling::Undecided(failure.to_string()),
            }));
        }
        let width = 1 + program.column_names.len();
        let column = |run: &Outcome, column: usize| {
            run.rows.iter().skip(column).step_by(width).copied().collect::<Vec<_>>()
        };
        let times = column(&runs[0], 0);
        let noise = 1e3 * self.programs[horizon][0].options.rtol;
        let floor = 1e-3 * largest(runs[0].rows.chunks_exact(width).flat_map(|row| &row[1..]));
        let course = |index: usize| match runs {
            [only] => Course::of_run(&times, &column(only, index), index, floor, noise),
            _ => Course::of_ensemble(
                &times,
                &runs.iter().map(|run| column(run, index)).collect::<Vec<_>>(),
                index,
            ),
        };
        let courses: Vec<_> = (1..width).map(course).collect();
        let settling = courses.iter().map(|course| course.settling).fold(times[0], f64::max);
        let worst = courses
            .into_iter()
            .reduce(|a, b| if (b.trend, b.swing) > (a.trend, a.swing) { b } else { a });
        let Some(mut worst) = worst else { return Ok(Some(Ruling::Holds(vec![settling]))) };

        let (fixed, end) = (beginning(&program, &case.point).0, times[times.len() - 1]);
        let cost = |run: &Outcome| run.work.steps + run.work.firings / FIRINGS_IN_A_STEP;
        let is_costly = horizon > 1 && runs.iter().map(cost).sum::<u64>() > MOST_STEPS;
        let is_last = is_costly || horizon + 1 == self.programs.len();
        let growth = LazyCell::new(|| self.growth(case));
        let repels = || growth.is_some_and(|growth| growth > 0.0);
        if worst.trend == Trend::Settled {
            let is_rare = |event: &Event| {
                let Trigger::Every(period) = event.trigger else { return false };
                let period = fixed[period.0];
                !event.targets.is_empty() && period.is_finite() && 4.0 * period > end - times[0]
            };
            // A start beside a steady state that repels looks settled for a long time.
            let lingers = settling == times[0] && worst.swing > 0.0 && repels();
            if !lingers && !program.events.iter().any(is_rare) {
                return Ok(Some(Ruling::Holds(vec![settling])));
            }
            worst.trend = Trend::Unclear;
        }
        let persists = earlier.as_ref().is_some_and(|earlier| {
            earlier.trend == worst.trend && worst.swing >= 0.95 * earlier.swing
        });
        let gain = earlier.as_ref().map_or(0.0, |earlier| worst.swing / earlier.swing);
        let explodes = gain > EXPLOSIVE && worst.last.abs() > EXPLOSIVE * EXPLOSIVE;
        let attracts = || growth.is_some_and(|growth| growth < 0.0);
        // A run is four times as long as the last, so steady growth has a gain of four.
        let may_level_off = || gain < 4.1 && (attracts() || is_walled(&program, &fixed, &worst));
        let may_fade = || gain < 0.99 && attracts();
        let (name, [swing, last, when]) = (
            &program.column_names[worst.column - 1],
            [worst.swing, worst.last, end].map(|number| rounded(number, 4)),
        );
        let account = match worst.trend {
            Trend::Oscillating if persists && (is_last && !may_fade() || repels()) => {
                format!("{name} is still oscillating at t = {when}, over a range of {swing:?}")
            }
            Trend::Growing if persists && (explodes || is_last && !may_level_off()) => {
                format!("{name} is diverging: it has reached {last:?} at t = {when}")
            }
            _ if is_last => {
                return Ok(Some(Ruling::Undecided(format!(
                    "it is too early to say: {name} still moves by {swing:?} at t = {when}"
                ))));
            }
            _ => {
                *earlier = Some(worst);
                return Ok(None);
            }
        };
        Ok(Some(Ruling::Fails(Breach {
            time: end,
            value: worst.last,
            account,
            until: Some(rounded(end, 2)),
        })))
    }

    /// The rate at which disturbances of the steady state grow, if there is one. An oscillation about
    /// a state that repels will not die away later, and growth toward one that attracts may end.
    fn growth(&self, case: &Case) -> Option<f64> {
        let (analyst, programs) = &self.analyst;
        let program = programs.at(&case.point).ok().filter(|_| !self.is_noisy)?;
        Some(analyst.at(&program, &programs.options, &case.point, 1, None).ok()?.growth())
    }

    fn rule_at(&self, tightness: usize, cases: &[&Case]) -> Result<Vec<Ruling>, Diagnostics> {
        let (mut rulings, mut earlier) =
            (vec![None; cases.len()], Vec::from_iter(cases.iter().map(|_| None)));
        let runs = if self.is_noisy { RUNS } else { 1 };
        for (horizon, programs) in self.programs.iter().enumerate() {
            let open: Vec<_> = (0..cases.len()).filter(|&index| rulings[index].is_none()).collect();
            for open in open.chunks(if self.is_noisy { 1 } else { 128 }) {
                let job = |&index: &usize| {
                    (0..runs).map(move |run| Job {
                        varied: &cases[index].point,
                        run,
                        seed: Some(cases[index].seed),
                    })
                };
                let outcomes = solve_all(
                    &programs[tightness],
                    self.threads,
                    &open.iter().flat_map(job).collect::<Vec<_>>(),
                )?;
                for (&index, runs) in open.iter().zip(outcomes.chunks_exact(runs as usize)) {
                    rulings[index] =
                        self.ruling(cases[index], horizon, runs, &mut earlier[index])?;
                }
            }
        }
        Ok(rulings.into_iter().flatten().collect())
    }
}

impl Judge for Convergence {
    fn rule(&self, cases: &[Case]) -> Result<Vec<Ruling>, Diagnostics> {
        let mut rulings = self.rule_at(0, &cases.iter().collect::<Vec<_>>())?;
        // One confirmed failure is enough, and those after it may be left as they are.
        for (case, ruling) in cases
            .iter()
            .zip(&mut rulings)
            .filter(|(_, ruling)| !self.is_noisy && matches!(ruling, Ruling::Fails(_)))
        {
            *ruling = self.rule_at(1, &[case])?.remove(0);
            if matches!(ruling, Ruling::Fails(_)) {
                break;
            }
        }
        Ok(rulings)
    }
}

/// Whether a value is a buffer that is heading for one of its bounds.
fn is_walled(program: &Program, fixed: &[f64], course: &Course) -> bool {
    program.bounds.iter().any(|bounds| {
        let is_own = |&state: &u32| {
            program.state_name(state as usize) == program.column_names[course.column - 1]
        };
        let wall = if course.last > 0.0 { bounds.upper } else { bounds.lower };
        bounds
            .states
            .iter()
            .position(is_own)
            .is_some_and(|member| fixed[wall.0 + member].is_finite())
    })
}
