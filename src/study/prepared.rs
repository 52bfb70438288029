//! A study that is solved again and again with other numbers, as in a fit, and compiled once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::engine::{Engine, HandOn, Outline};
use super::error::Error;
use super::plan::Plan;
use super::programs::{Programs, make_room};
use super::question::Study;
use super::report::Results;
use crate::compile::{Program, Request, Value};
use crate::language::{Diagnostic, Diagnostics};
use crate::solve::{Job, Options, Outcome, planned_rows, solve_many, solve_one};

/// A run or an ensemble that waits for the numbers of some parameters.
///
/// The model is compiled again only if they change its structure, as a size does, or if one of its
/// data files has changed. The results are those of [`Study::set`], bit for bit.
///
/// ```
/// let study = lagflow::Study::parse("param k = 1; state x = 1; x' = -k*x; time 0..1")?;
/// let decay = study.measure("end=final(x)")?.prepare(&["k"])?;
/// for k in [0.5, 1.0, 2.0] {
///     let end = decay.solve(&[k])?.table.numbers("end").unwrap()[0];
///     assert!((end - (-k).exp()).abs() < 1e-7);
/// }
/// # Ok::<(), lagflow::Error>(())
/// ```
pub struct Prepared {
    study: Study,
    /// How many numbers it waits for.
    count: usize,
    compiled: Mutex<Option<Compiled>>,
}

struct Compiled {
    programs: Programs,
    /// The data files, as the programs saw them. Their times cannot tell writes in quick succession.
    files: BTreeMap<PathBuf, Option<Vec<u8>>>,
}

impl Study {
    /// Leaves these parameters, families or members open, to be given one number each.
    pub fn prepare(&self, names: &[impl AsRef<str>]) -> Result<Prepared, Diagnostics> {
        self.refuse_scenario("preparing")?;
        if let Some(axis) = self.axes.first() {
            let fault = axis.place.error("a sweep cannot be prepared");
            return Err(fault.help("leave this parameter open, and do not vary it").into());
        }
        let mut study = self.clone();
        // Both counting the cores and starting a thread take as long as a small solve.
        study.threads = Some(study.runs.map_or(1, |_| study.thread_count()));
        let empty = Prepared { study, count: 0, compiled: Mutex::default() };
        names.iter().try_fold(empty, |prepared, name| {
            let value = Value::Varied(prepared.count);
            prepared.opening(name.as_ref(), value, 1)
        })
    }
}

impl Prepared {
    /// Leaves a family open too, to be given a number for each of its `count` members.
    pub fn with_members(self, family: &str, count: usize) -> Result<Self, Diagnostics> {
        let value = Value::VariedMembers(self.count..self.count + count);
        self.opening(family, value, count)
    }

    fn opening(mut self, name: &str, value: Value, count: usize) -> Result<Self, Diagnostics> {
        let setting = self.study.numeric_setting(name, value)?;
        self.study.request.settings.retain(|old| !(old.value.is_fixed() && old.rivals(&setting)));
        self.study.request.add(setting)?;
        Ok(Self { study: self.study, count: self.count + count, compiled: Mutex::default() })
    }

    /// Runs the study with these numbers, in the order in which they were left open.
    pub fn solve(&self, numbers: &[f64]) -> Result<Results, Error> {
        self.plan(numbers)?.solve()
    }

    /// Checks the study with these numbers, and gets it ready to run.
    pub fn plan(&self, numbers: &[f64]) -> Result<Plan, Diagnostics> {
        if numbers.len() != self.count {
            let cause = format!("expected {} numbers, found {}", self.count, numbers.len());
            return Err(Diagnostic::new(cause).help("give one for each that is open").into());
        }
        Plan::with_engine(&self.study, |request, options, _| {
            let program = self.program(request, &options, numbers)?;
            let job = Job { varied: numbers, ..Job::default() };
            let rows = self.study.runs.map_or(1, |_| planned_rows(&program, &options, &job));
            let mut outline = Outline { suits_lanes: true, ..Outline::default() };
            make_room(&mut outline, &program, rows);
            outline.files.extend(self.study.times_file.clone());
            Ok(Box::new(AtPoint { program, options, point: numbers.into(), outline }))
        })
    }

    fn program(
        &self,
        request: Request,
        options: &Options,
        numbers: &[f64],
    ) -> Result<Arc<Program>, Diagnostics> {
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        compiled.take_if(|old| old.files.iter().any(|(path, seen)| contents(path) != *seen));
        let Compiled { programs, files } = compiled.get_or_insert_with(|| Compiled {
            programs: Programs::lazy(request, options.clone()),
            files: BTreeMap::new(),
        });
        let program = programs.at(numbers)?;
        for path in &program.files {
            files.entry(path.clone()).or_insert_with(|| contents(path));
        }
        Ok(program)
    }
}

/// A pipe is left alone, since it can be read only once.
fn contents(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| std::fs::read(path).ok())?
}

/// One program, with the same numbers for every job.
struct AtPoint {
    program: Arc<Program>,
    options: Options,
    point: Box<[f64]>,
    outline: Outline,
}

impl Engine for AtPoint {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn solve(&self, jobs: &[Job]) -> Result<Vec<Outcome>, Diagnostics> {
        let jobs: Vec<_> = jobs.iter().map(|job| Job { varied: &self.point, ..*job }).collect();
        Ok(solve_many(&self.program, &self.options, &jobs))
    }

    fn solve_alone(&self, hand_on: &mut HandOn) -> Result<Outcome, Diagnostics> {
        let job = Job { varied: &self.point, ..Job::default() };
        Ok(solve_one(&self.program, &self.options, &job, hand_on))
    }
}
