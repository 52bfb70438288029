//! Scenario files: from TOML text and changes to it, to all that a run needs.

mod distribution;
mod keys;
mod log;
mod machines;
mod profile;
mod setup;
mod source;
mod topology;
mod workload;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub(super) use distribution::{Random, Stream};
pub(super) use keys::{Bound, Keys, Read};
pub use machines::NodeClass;
pub(super) use machines::OutsideLoad;
pub(crate) use setup::Setup;
pub(super) use source::Source;
pub(super) use topology::Topology;

use super::policy::{AnyPolicy, Policy};
use crate::language::{self, BUILT_IN_SCENARIOS, Diagnostic, Span};
use crate::table::{Change, Document, Section, read_text, unknown};
use log::Logs;

/// The version of the format that this lagflow reads. A file that states none has the first.
const FORMAT: u64 = 1;

/// A scenario of more bytes is surely something else.
const LONGEST: usize = 4 << 20;

const TABLES: [&str; 10] = [
    "format",
    "check",
    "parameters",
    "nodes",
    "network",
    "workload",
    "faults",
    "outside",
    "policy",
    "series",
];

/// A scenario's text, and what has been changed in it. Cloning it is cheap.
#[derive(Clone)]
pub(crate) struct Scenario {
    text: Span,
    changes: Vec<Change>,
    own_policies: Vec<(String, Arc<dyn AnyPolicy>)>,
    logs: Arc<Logs>,
}

impl Scenario {
    /// Whether a text has a line that heads a TOML table, as no model has.
    pub fn is_one(text: &str) -> bool {
        let mut lines = text.lines().filter_map(|line| line.split('#').next()).map(str::trim);
        lines.any(|line| line.starts_with('[') && line.ends_with(']'))
    }

    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        Self::new(language::Source::typed("scenario", text))
    }

    /// Reads a `.toml` file or a built-in scenario. Gives nothing for any other path.
    pub fn load(path: &Path) -> Option<Result<Self, Diagnostic>> {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            let text = read_text(path).map_err(Diagnostic::from);
            return Some(text.and_then(|text| Self::new(language::Source::file(path, text))));
        }
        let known = BUILT_IN_SCENARIOS.iter().find(|it| path == it.name && !path.is_file())?;
        Some(Self::new(language::Source::typed(known.name, known.text)))
    }

    fn new(text: Span) -> Result<Self, Diagnostic> {
        if text.range.len() > LONGEST {
            let cause = format!("a scenario may be at most {} MB long", LONGEST >> 20);
            return Err(
                Diagnostic::new(cause).help("give like nodes a `count`, and jobs a `trace`")
            );
        }
        let scenario =
            Self { text, changes: Vec::new(), own_policies: Vec::new(), logs: Arc::default() };
        scenario.top(&[])?;
        Ok(scenario)
    }

    pub fn text(&self) -> &str {
        self.text.text()
    }

    /// The same scenario, with its logs to be read again, as they may have changed.
    pub fn afresh(&self) -> Self {
        Self { logs: Arc::default(), ..self.clone() }
    }

    /// The change that an option makes. A bare name stands for one of the `[parameters]`.
    pub fn change(
        &self,
        option: &'static str,
        key: &str,
        value: &str,
    ) -> Result<Change, Diagnostic> {
        let (key, value) = (key.trim(), value.trim().into());
        let name = key.strip_prefix("parameters.").unwrap_or(key);
        if TABLES.contains(&name.split(['.', '[']).next().unwrap_or_default()) {
            return Ok(Change { option, key: key.into(), value });
        }
        let parameters = self.top(&[])?.section("parameters")?;
        let is_same = |known: &&str| language::canonical(known) == language::canonical(name);
        if let Some(known) = parameters.keys().into_iter().find(is_same) {
            return Ok(Change { option, key: format!("parameters.{known}"), value });
        }
        let cause = match (setup::table_with(name), name.split_once('.')) {
            (Some(table), _) => format!("unknown key `{name}`; did you mean `{table}.{name}`?"),
            (None, Some((table, _))) => unknown("table", table, TABLES[2..].iter().copied()),
            (None, None) if parameters.keys().is_empty() => {
                format!("unknown key `{name}`; write it with its table, as in `network.latency`")
            }
            (None, None) => unknown("parameter", name, parameters.keys().into_iter()),
        };
        Err(Diagnostic::new(format!("{option} {key}: {cause}")))
    }

    pub fn apply(&mut self, change: Change) {
        self.changes.push(change);
    }

    /// Makes a policy known by a name.
    pub fn add_policy(&mut self, name: &str, policy: impl Policy) {
        self.own_policies.insert(0, (name.into(), Arc::new(policy)));
    }

    /// The properties that the file asks `check` to test.
    pub fn properties(&self) -> Result<Vec<String>, Diagnostic> {
        Ok(self.top(&self.changes)?.list("check")?)
    }

    /// The number of `[[faults]]` tables.
    pub fn fault_tables(&self) -> Result<usize, Diagnostic> {
        Ok(self.top(&self.changes)?.sections("faults")?.len())
    }

    /// All that a run needs, after some further changes.
    pub fn setup(&self, further: &[Change]) -> Result<Arc<Setup>, Diagnostic> {
        let changes = [&self.changes, further].concat();
        Ok(Arc::new(Setup::read(self.top(&changes)?, self)?))
    }

    fn top<'a>(&'a self, changes: &'a [Change]) -> Read<Section<'a>> {
        let top = Document { path: Path::new(self.text.source_name()), text: self.text(), changes }
            .parse()?;
        if top.get("format")?.is_some_and(|format: u64| format != FORMAT) {
            let cause = format!("this lagflow reads scenarios of `format = {FORMAT}`; upgrade it");
            return Err(top.error("format", cause));
        } else if top.has("panel") {
            return Err(
                top.error("panel", "this is a figure spec; build it with `lagflow figures`")
            );
        }
        top.allow(&TABLES)?;
        Ok(top)
    }
}

impl fmt::Debug for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the scenario {} with {:?}", self.text.source_name(), self.changes)
    }
}
