//! Says what to do with a model.

use std::path::{Path, PathBuf};

use super::axis::{Axis, split};
use super::error::Error;
use super::plan::Plan;
use super::report::Results;
use crate::compile::{Mode, Program, Request, Rows, Setting, Value};
use crate::language::{
    Diagnostic, Diagnostics, Kind, Model, Place, Source, canonical, parse_expression, parse_list,
};
use crate::solve::{Method, Options};
use crate::table::{Table, read_times};

type Built = Result<Study, Diagnostics>;

/// A run, an ensemble or a sweep of one model. Each method is the command-line option of its name,
/// and takes the same text.
#[derive(Clone, Debug)]
pub struct Study {
    pub(crate) request: Request,
    pub(crate) options: Options,
    pub(crate) axes: Vec<Axis>,
    pub(crate) properties: Vec<crate::language::syntax::Property>,
    pub(crate) samples: Option<u64>,
    pub(super) runs: Option<u64>,
    pub(super) threads: Option<usize>,
    pub(super) times_file: Option<PathBuf>,
}

impl Study {
    /// One run of the model as it stands.
    pub fn new(model: Model) -> Self {
        let (request, options) = (Request::new(model), Options::default());
        Self {
            request,
            options,
            axes: Vec::new(),
            properties: Vec::new(),
            samples: None,
            runs: None,
            threads: None,
            times_file: None,
        }
    }

    /// One run of a file, or of the built-in model of that name.
    pub fn load(path_or_name: impl AsRef<Path>) -> Built {
        Model::load(path_or_name).map(Self::new)
    }

    /// One run of a text. File names in it are relative to the working directory.
    pub fn parse(text: &str) -> Built {
        Model::parse(text).map(Self::new)
    }

    /// The text that is studied.
    pub fn text(&self) -> &str {
        self.request.model.text()
    }

    /// Changes a parameter, a family, a member or a graph: `tau=2`, `c[2]=0.01`, `G=ring(8)`.
    pub fn set(mut self, setting: &str) -> Built {
        let (target, symbol, text) = self.request.split_setting("--set", setting)?;
        let value = Value::Fixed(self.request.value_for(symbol, &text)?);
        self.request.add(Setting { target, symbol, value })?;
        Ok(self)
    }

    /// Sweeps a parameter: `tau=0.1:2:20`, `tau=0.01:10:32:log`, `m=2,5,8`. Several make a grid.
    pub fn vary(mut self, values: &str) -> Built {
        let (axis, setting) = Axis::parse(&self.request, values, self.axes.len())?;
        self.request.add(setting)?;
        self.axes.push(axis);
        Ok(self)
    }

    /// Draws so many Sobol points from the varied ranges, in place of a grid, or for a check.
    pub fn samples(mut self, count: u64) -> Built {
        self.samples = Some(at_least_one("--samples", count)?);
        Ok(self)
    }

    /// Adds a number for each run: `low=min(y)`, `max(n)/final(n) - 1`.
    pub fn measure(mut self, measure: &str) -> Built {
        let whole = Source::typed("--measure", measure);
        let text = whole.text();
        let is_named = |&equals: &usize| {
            !text[..equals].contains(['(', '<', '>', '!']) && !text[equals..].starts_with("==")
        };
        let (name, formula) = match text.find('=').filter(is_named) {
            Some(equals) => (whole.part(0..equals), whole.part(equals + 1..text.len())),
            None => (whole.clone(), whole.clone()),
        };
        let formula = self.request.checked(parse_expression(&formula)?, Place::Measure)?;
        if name.one_line().is_empty() {
            return Err(whole
                .error("the measure's name is missing")
                .help("write it as in `low=min(y)`")
                .into());
        }
        self.request.measures.push((name.one_line(), formula));
        Ok(self)
    }

    /// Chooses the columns: `y,q`, `q[2]`, or any expression.
    pub fn show(mut self, columns: &str) -> Built {
        for column in parse_list(&Source::typed("--show", columns))? {
            self.request.show.push(self.request.checked(column, Place::Subject)?);
        }
        Ok(self)
    }

    /// Writes rows at listed times (`5,10,20`), at a named event, or at the times of a CSV file.
    pub fn at(mut self, when: &str) -> Built {
        let (model, path) = (self.request.model.contents(), Path::new(when));
        if let Some(event) =
            model.symbol(&canonical(when.trim())).filter(|symbol| symbol.kind == Kind::Event)
        {
            self.request.rows = Rows::Event(event.id);
            return Ok(self);
        }
        let is_word = |text: &std::ffi::OsStr| {
            text.to_str().is_some_and(|text| text.chars().all(char::is_alphabetic))
        };
        if path.extension().is_some_and(|extension| !extension.is_empty() && is_word(extension)) {
            self.times_file = Some(path.into());
            return self.at_times(&read_times(path)?);
        }
        let whole = Source::typed("--at", when);
        let bare = parse_expression(&whole)
            .ok()
            .and_then(|expr| expr.reference().filter(|name| name.is_bare()).cloned());
        if let Some(name) = bare.filter(|bare| bare.name.key != "pi") {
            model.expect(&name.name, &[Kind::Event, Kind::Parameter])?;
        }
        let times = split(&whole, ',')
            .iter()
            .map(|time| self.request.number(time))
            .collect::<Result<Vec<_>, _>>()?;
        self.at_times(&times)
    }

    /// Writes rows at these times.
    pub fn at_times(mut self, times: &[f64]) -> Built {
        let mut times =
            times.iter().map(|&time| finite("--at", time)).collect::<Result<Vec<_>, _>>()?;
        at_least_one("the number of times in --at", times.len() as u64)?;
        times.sort_by(f64::total_cmp);
        times.dedup();
        self.request.rows = Rows::At(times);
        Ok(self)
    }

    /// Writes rows at this interval.
    pub fn every(mut self, interval: f64) -> Built {
        self.request.rows = Rows::Every(within("--every", interval, interval > 0.0, "above 0")?);
        Ok(self)
    }

    /// Changes the end time.
    pub fn until(mut self, end: f64) -> Built {
        self.request.until = Some(finite("--until", end)?);
        Ok(self)
    }

    /// Begins rows and measures at this time.
    pub fn from(mut self, time: f64) -> Built {
        self.request.from = Some(finite("--from", time)?);
        Ok(self)
    }

    /// Sets the relative tolerance. The default is 1e-7.
    pub fn rtol(mut self, tolerance: f64) -> Built {
        self.options.rtol =
            within("--rtol", tolerance, (1e-14..=0.1).contains(&tolerance), "from 1e-14 to 0.1")?;
        Ok(self)
    }

    /// Sets the absolute tolerance. The default follows the relative one and the starting values.
    pub fn atol(mut self, tolerance: f64) -> Built {
        let tolerance = within("--atol", tolerance, tolerance >= 0.0, "at least 0")?;
        // With none at all, a state that rests at zero would have an error of 0/0.
        self.options.atol = Some(tolerance.max(1e-300));
        Ok(self)
    }

    /// Chooses what becomes of transitions.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.request.mode = mode;
        self
    }

    /// Chooses the numerical method.
    pub fn method(mut self, method: Method) -> Self {
        self.options.method = method;
        self
    }

    /// Chooses the random numbers. The default is 1.
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = seed;
        self
    }

    /// Repeats each solve with other random numbers, and gives statistics over the runs.
    pub fn runs(mut self, count: u64) -> Built {
        self.runs = Some(at_least_one("--runs", count)?);
        Ok(self)
    }

    /// Sets the number of threads, which never changes a result. The default is one for each core.
    pub fn threads(mut self, count: usize) -> Built {
        within("--threads", count as f64, (1..=4096).contains(&count), "from 1 to 4096")?;
        self.threads = Some(count);
        Ok(self)
    }

    pub(crate) fn thread_count(&self) -> usize {
        self.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
    }

    /// Checks the study at every point, and gets it ready to run.
    pub fn plan(&self) -> Result<Plan, Diagnostics> {
        Plan::new(self)
    }

    /// Runs the study, and gives all its rows.
    pub fn solve(&self) -> Result<Results, Error> {
        self.plan()?.solve()
    }

    /// The fluid solution that an exact ensemble approaches: one run, or as many as the study has
    /// where the fluid model is random too.
    pub fn fluid_limit(&self) -> Result<Table, Error> {
        let mut fluid = self.clone().mode(Mode::Fluid);
        if !Program::compile(&fluid.request, &[])?.is_random() {
            fluid.runs = None;
        }
        Ok(fluid.solve()?.table)
    }
}

fn within(option: &str, value: f64, is_sound: bool, allowed: &str) -> Result<f64, Diagnostic> {
    match is_sound && value.is_finite() {
        true => Ok(value),
        false => Err(Diagnostic::new(format!(
            "{option} cannot be {}",
            format!("{value:?}").trim_end_matches(".0")
        ))
        .help(format!("it must be {allowed}"))),
    }
}

fn finite(option: &str, value: f64) -> Result<f64, Diagnostic> {
    within(option, value, true, "finite")
}

fn at_least_one(option: &str, count: u64) -> Result<u64, Diagnostic> {
    within(option, count as f64, count > 0, "at least 1").map(|_| count)
}
