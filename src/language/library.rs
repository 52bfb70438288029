//! The models that are built into the library.

use super::diagnostic::Diagnostic;

/// A model that [`Model::load`](super::Model::load) and the command know by name.
#[derive(Clone, Copy, Debug)]
pub struct BuiltInModel {
    /// What to type in place of a file's name.
    pub name: &'static str,
    /// The model file.
    pub text: &'static str,
}

macro_rules! models {
    ($extension:literal: $($name:literal),*) => {
        &[$(BuiltInModel { name: $name, text: include_str!(concat!("../../models/", $name, $extension)) }),*]
    };
}

/// Every built-in model.
pub const BUILT_IN_MODELS: &[BuiltInModel] = models![".lag":
    "queue",
    "queue-reserved",
    "oscillator",
    "load-flow",
    "consensus",
    "delayed-balancing",
    "queues-with-choice",
    "supermarket",
    "work-stealing",
    "stale-information",
    "tcp-red",
    "autoscaler",
    "mackey-glass"
];

/// Every built-in scenario, which [`Study::load`](crate::Study::load) knows by name.
pub const BUILT_IN_SCENARIOS: &[BuiltInModel] =
    models![".toml": "cluster", "mpiab", "grid-agents", "oscillation", "farmer-worker", "pcddb"];

/// The text of a data file that a built-in model names.
pub(crate) fn built_in_file(name: &str) -> Option<&'static str> {
    (name == "arrivals.csv").then_some(include_str!("../../models/arrivals.csv"))
}

impl BuiltInModel {
    /// The models, and then the scenarios.
    pub fn all() -> impl Iterator<Item = Self> {
        BUILT_IN_MODELS.iter().chain(BUILT_IN_SCENARIOS).copied()
    }

    /// Finds a model or a scenario by its name.
    pub fn named(name: &str) -> Result<Self, Diagnostic> {
        Self::all().find(|model| model.name == name).ok_or_else(|| {
            Diagnostic::new(format!("`{name}` is neither a file nor a built-in model"))
                .help("`lagflow models` lists the built-in ones")
                .suggest(name, Self::all().map(|model| model.name))
        })
    }

    /// The first line of its opening comment.
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches(['#', ' '])
    }
}
