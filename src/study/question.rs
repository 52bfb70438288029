//! Says what to do with a model.

use std::path::{Path, PathBuf};

use super::axis::{Axis, split};
use super::error::Error;
use super::metric::Metric;
use super::plan::Plan;
use super::report::Results;
use crate::cluster::{Policy, Scenario, Window};
use crate::compile::{Mode, Program, Request, Rows, Setting, Value};
use crate::language::{
    Diagnostic, Diagnostics, Kind, Model, Place, Source, Span, canonical, parse_expression,
    parse_list,
};
use crate::solve::{Method, Options};
use crate::table::{Change, Table, read_times};

type Built = Result<Study, Diagnostics>;

/// A run, an ensemble or a sweep of one model or scenario. Each method is the command-line option of its name,
/// and takes the same text.
#[derive(Clone, Debug)]
pub struct Study {
    /// For a scenario, its model is only the names of the metrics, which formulas may use.
    pub(crate) request: Request,
    pub(crate) scenario: Option<Scenario>,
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
            scenario: None,
            options,
            axes: Vec::new(),
            properties: Vec::new(),
            samples: None,
            runs: None,
            threads: None,
            times_file: None,
        }
    }

    /// One run of a model file, a `.toml` scenario, or the built-in one of that name.
    pub fn load(path_or_name: impl AsRef<Path>) -> Built {
        match Scenario::load(path_or_name.as_ref()) {
            Some(scenario) => Ok(Self::of_scenario(scenario?)),
            None => Model::load(path_or_name).map(Self::new),
        }
    }

    /// One run of the text of a model or a scenario. File names in it are relative to the working
    /// directory.
    pub fn parse(text: &str) -> Built {
        match Scenario::is_one(text) {
            true => Ok(Self::of_scenario(Scenario::parse(text)?)),
            false => Model::parse(text).map(Self::new),
        }
    }

    fn of_scenario(scenario: Scenario) -> Self {
        Self { scenario: Some(scenario), ..Self::new(Metric::names()) }
    }

    /// The text that is studied.
    pub fn text(&self) -> &str {
        self.scenario.as_ref().map_or(self.request.model.text(), Scenario::text)
    }

    /// Whether it is of a scenario, and not of equations.
    pub fn is_scenario(&self) -> bool {
        self.scenario.is_some()
    }

    /// Runs a scenario under a policy of your own. The name may be used in `policy.name` as well.
    pub fn policy(mut self, name: &str, policy: impl Policy) -> Built {
        let mut scenario = self.scenario("a policy")?.clone();
        scenario.add_policy(name, policy);
        scenario.apply(scenario.change("--set", "policy.name", &format!("{name:?}"))?);
        self.scenario = Some(scenario);
        Ok(self)
    }

    /// The scenario, which `what` needs.
    pub(crate) fn scenario(&self, what: &str) -> Result<&Scenario, Diagnostic> {
        self.scenario.as_ref().ok_or_else(|| {
            Diagnostic::new(format!("{what} needs a scenario, and this is a model of equations"))
                .help("name a `.toml` file, or a built-in scenario such as `cluster`")
        })
    }

    pub(crate) fn refuse_scenario(&self, what: &str) -> Result<(), Diagnostic> {
        self.scenario.as_ref().map_or(Ok(()), |_| {
            Err(Diagnostic::new(format!("{what} needs equations, and this is a scenario"))
                .help("use `run`, `sweep` or `check`"))
        })
    }

    /// The stretch of a scenario's time that is measured.
    pub(crate) fn window(&self) -> Result<Window, Diagnostic> {
        let (from, until) = (self.request.from.unwrap_or(0.0), self.request.until);
        within("--from", from, from >= 0.0, "at least 0, when the cluster starts")?;
        until
            .map(|until| within("--until", until, until > from, &format!("above {from}")))
            .transpose()?;
        Ok(Window { from, until: until.unwrap_or(f64::INFINITY) })
    }

    /// Reads an option's `KEY=VALUE` for a scenario. Also gives the key as typed, and the value.
    fn change(&self, option: &'static str, text: &str) -> Result<(Change, Span, Span), Diagnostic> {
        let (scenario, whole) = (self.scenario("a key")?, Source::typed(option, text));
        let Some(equals) = whole.text().find('=') else {
            let example = format!("for example, `{option} network.latency=0.5`");
            return Err(whole.error("expected KEY=VALUE").help(example));
        };
        let (key, value) = (whole.part(0..equals), whole.part(equals + 1..whole.range.len()));
        let change = scenario.change(option, key.text(), value.text())?;
        let is_varied = |axis: &Axis| {
            scenario.change(option, &axis.name, "").is_ok_and(|it| it.key == change.key)
        };
        if self.axes.iter().any(is_varied) {
            return Err(key
                .error(format!("`{}` is given values twice", key.text()))
                .help("keep one"));
        }
        Ok((change, key, value))
    }

    /// Changes a parameter, a family, a member or a graph: `tau=2`, `c[2]=0.01`, `G=ring(8)`.
    /// In a scenario, it changes a key: `network.latency=0.5`.
    pub fn set(mut self, setting: &str) -> Built {
        if self.is_scenario() {
            let (change, ..) = self.change("--set", setting)?;
            self.scenario.iter_mut().for_each(|scenario| scenario.apply(change.clone()));
            return Ok(self);
        }
        let (target, symbol, text) = self.request.split_setting("--set", setting)?;
        let value = Value::Fixed(self.request.value_for(symbol, &text)?);
        self.request.add(Setting { target, symbol, value })?;
        Ok(self)
    }

    /// Sweeps a parameter: `tau=0.1:2:20`, `tau=0.01:10:32:log`, `m=2,5,8`. Several make a grid.
    pub fn vary(mut self, values: &str) -> Built {
        if self.is_scenario() {
            let (_, key, values) = self.change("--vary", values)?;
            self.axes.push(Axis::of_key(key.text().trim(), values, &self.request)?);
            return Ok(self);
        }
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
        let place = if self.is_scenario() { Place::Value } else { Place::Measure };
        let formula = self.request.checked(parse_expression(&formula)?, place)?;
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
            // The columns of a scenario depend on its nodes, so the plan checks them.
            self.request.show.push(match self.is_scenario() {
                true => column,
                false => self.request.checked(column, Place::Subject)?,
            });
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
        self.refuse_scenario("a fluid limit")?;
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
