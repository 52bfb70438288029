//! The commands and their options.
//!
//! Options are serialised to say which study a result is of. Only those that can change no row are
//! skipped, and a field has the name of its option.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::store::Shard;
use crate::{Diagnostics, Method, Mode, Study};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use serde::{Serialize, Serializer};

/// Sweep, plot and test ordinary, delay and stochastic equations of load balancing.
#[derive(Parser)]
#[command(name = "lagflow", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Solve a model once, or as an ensemble with --runs
    #[command(after_help = "Example:\n  lagflow run queue --set tau=3 --show y,q --plot queue.png")]
    Run(Run),
    /// Solve a model for many values of its parameters
    #[command(
        after_help = "Example:\n  lagflow sweep queue --vary tau=0.25:3:50 --measure 'low=min(y)' --plot low.png"
    )]
    Sweep(Sweep),
    /// Join the shards of a sweep
    #[command(after_help = "Example:\n  lagflow merge part-*.csv -o low.csv --plot low.png")]
    Merge(super::stored::Merge),
    /// Prove or test the model's properties, over the ranges of its parameters
    #[command(after_help = "Example:\n  lagflow check queue --plot counterexample.png")]
    Check(super::checking::Check),
    /// Find the steady state, its characteristic roots, and where it loses stability
    #[command(after_help = "Example:\n  lagflow stability queue --critical tau")]
    Stability(super::steadiness::Steadiness),
    /// Draw a CSV or Parquet file, with measurements laid over it
    #[command(after_help = "Example:\n  lagflow plot queue.csv measured.csv -y y -o queue.pdf")]
    Plot(super::plotting::Plot),
    /// Print the version, model, options and seed that gave a result
    #[command(after_help = "Example:\n  lagflow provenance low.parquet")]
    Provenance {
        /// A file that -o wrote
        file: PathBuf,
    },
    /// Build the figures that TOML specs describe, and write the data behind them
    #[command(after_help = "Example:\n  lagflow figures figures/low.toml")]
    Figures {
        /// Specs, or folders of them [default: figures]
        specs: Vec<PathBuf>,
    },
    /// List the built-in models, or print one
    #[command(after_help = "Example:\n  lagflow models queue > my-queue.lag")]
    Models {
        /// The model to print
        name: Option<String>,
    },
    /// Print the script with which a shell completes commands, options and models
    #[command(after_help = "Example:\n  lagflow completions bash > ~/.lagflow.bash")]
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

#[derive(Args, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Sweep {
    /// Values for a parameter: tau=0.1:2:20, tau=0.01:10:32:log or m=2,5,8. Several make a grid
    #[arg(long, value_name = "NAME=VALUES")]
    pub vary: Vec<String>,
    /// Draw this many Sobol points from the ranges, in place of a grid
    #[arg(long, value_name = "N")]
    pub samples: Option<u64>,
    #[command(flatten)]
    #[serde(flatten)]
    pub run: Run,
    #[command(flatten)]
    #[serde(skip)]
    pub long: LongSweep,
}

#[derive(Args, Serialize)]
pub struct Run {
    #[command(flatten)]
    #[serde(flatten)]
    pub model: ModelOptions,
    #[command(flatten)]
    #[serde(flatten)]
    pub results: ResultOptions,
    #[command(flatten)]
    #[serde(flatten)]
    pub solver: SolverOptions,
}

#[derive(Args, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct ModelOptions {
    /// A .lag model, a .toml scenario, or the name of a built-in one
    #[serde(skip)]
    pub model: PathBuf,
    /// Change a parameter, a family, one member or a graph: tau=2, 'c[2]=0.01', 'G=ring(8)'.
    /// In a scenario, change a key: network.latency=0.5
    #[arg(long, value_name = "NAME=VALUE")]
    pub set: Vec<String>,
    /// Transitions as differential equations, or as one random firing at a time
    #[arg(long, default_value = "fluid", ignore_case = true, value_parser = one_of(&Mode::NAMED))]
    #[serde(serialize_with = "mode_name")]
    pub mode: Mode,
    /// End at this time
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    pub until: Option<f64>,
    /// Leave out the warm-up before this time
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    pub from: Option<f64>,
}

#[derive(Args, Serialize)]
#[serde(rename_all = "kebab-case")]
#[command(next_help_heading = "Results")]
pub struct ResultOptions {
    /// One number for each run: final, min, max, mean, integral, first, period, damping or
    /// settling of an expression, and arithmetic on them
    #[arg(long, value_name = "NAME=FORMULA", allow_hyphen_values = true)]
    pub measure: Vec<String>,
    /// Write rows at these times (5,10,20), at a named event, or at the times of a CSV file
    #[arg(long, value_name = "WHEN", allow_hyphen_values = true, conflicts_with = "every")]
    at: Option<String>,
    /// Write rows at this interval
    #[arg(long, value_name = "DT", allow_hyphen_values = true)]
    every: Option<f64>,
    /// The columns to write: y,q [default: every state and let]
    #[arg(long, value_name = "NAMES", allow_hyphen_values = true)]
    show: Vec<String>,
    /// Repeat each solve with other random numbers, and write statistics
    #[arg(long, value_name = "N")]
    runs: Option<u64>,
    /// Write FILE.csv or FILE.parquet [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    #[serde(skip)]
    pub output: Option<PathBuf>,
    /// For a scenario: write a row for each job to this file
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    pub jobs: Option<PathBuf>,
    /// Draw the results: FILE.svg, FILE.png or FILE.pdf
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    pub plot: Option<PathBuf>,
    /// The figure's size on paper: single, double, 120mm or 120x80mm
    #[arg(long, requires = "plot")]
    #[serde(skip)]
    pub size: Option<crate::figure::Size>,
    /// Report the method, steps, rejections and evaluations on standard error
    #[arg(long)]
    #[serde(skip)]
    pub stats: bool,
}

#[derive(Args, Serialize)]
#[serde(rename_all = "kebab-case")]
#[command(next_help_heading = "Solver")]
pub struct SolverOptions {
    /// Relative tolerance [default: 1e-7]
    #[arg(long, allow_hyphen_values = true)]
    pub rtol: Option<f64>,
    /// Absolute tolerance [default: rtol/1000, and less for states that start below 1]
    #[arg(long, allow_hyphen_values = true)]
    pub atol: Option<f64>,
    /// Numerical method
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = one_of(&Method::NAMED))]
    #[serde(serialize_with = "method_name")]
    pub method: Method,
    /// Chooses the random numbers
    #[arg(long, value_name = "N", default_value_t = crate::solve::Options::default().seed)]
    seed: u64,
    /// Threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    #[serde(skip)]
    pub threads: Option<usize>,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Long sweeps")]
pub struct LongSweep {
    /// Discard the checkpoint or the Slurm jobs that the output has, and start again
    #[arg(long, requires = "output")]
    pub restart: bool,
    /// Solve only the Ith of N parts, for `lagflow merge`
    #[arg(long, value_name = "I/N", requires = "output", conflicts_with_all = ["on", "plot"])]
    pub shard: Option<Shard>,
    /// Solve on a cluster, and merge. The same command rejoins it
    #[arg(long, value_name = "SCHEDULER", value_parser = ["slurm"], requires = "output")]
    pub on: Option<String>,
    /// The number of tasks on the cluster [default: 32]
    #[arg(long, value_name = "N", requires = "on", value_parser = clap::value_parser!(u64).range(1..=Shard::MOST))]
    pub shards: Option<u64>,
    /// Leave the tasks running, and return at once
    #[arg(long, requires = "on")]
    pub detach: bool,
    /// Options for sbatch: -- --time=2:00:00 --cpus-per-task=8
    #[arg(last = true, requires = "on")]
    pub sbatch: Vec<OsString>,
    /// The digest of the origin that a cluster's task was submitted with
    #[arg(long, hide = true, requires = "shard")]
    pub expect: Option<String>,
}

fn mode_name<S: Serializer>(mode: &Mode, out: S) -> Result<S::Ok, S::Error> {
    Mode::NAMED.iter().find(|(_, named)| named == mode).map(|(name, _)| name).serialize(out)
}

fn method_name<S: Serializer>(method: &Method, out: S) -> Result<S::Ok, S::Error> {
    method.name().serialize(out)
}

fn one_of<T: Copy + Default + Send + Sync>(
    named: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(named.iter().map(|(name, _)| name)).map(|given| {
        named
            .iter()
            .find(|(name, _)| given.eq_ignore_ascii_case(name))
            .map(|&(_, value)| value)
            .unwrap_or_default()
    })
}

type Built = Result<Study, Diagnostics>;

/// Applies an option once for each value that it was given.
pub fn apply<T>(
    study: Study,
    values: impl IntoIterator<Item = T>,
    option: fn(Study, T) -> Built,
) -> Built {
    values.into_iter().try_fold(study, option)
}

impl ModelOptions {
    pub fn study(&self) -> Built {
        let study = apply(
            Study::load(&self.model)?.mode(self.mode),
            self.set.iter().map(String::as_str),
            Study::set,
        )?;
        apply(apply(study, self.until, Study::until)?, self.from, Study::from)
    }
}

impl ResultOptions {
    pub fn apply(&self, mut study: Study) -> Built {
        study = apply(study, self.measure.iter().map(String::as_str), Study::measure)?;
        study = apply(study, self.show.iter().map(String::as_str), Study::show)?;
        study = apply(study, self.at.as_deref(), Study::at)?;
        study = apply(study, self.every, Study::every)?;
        apply(study, self.runs, Study::runs)
    }
}

impl SolverOptions {
    pub fn apply(&self, mut study: Study) -> Built {
        study = apply(study.method(self.method), self.rtol, Study::rtol)?;
        study = apply(study, self.atol, Study::atol)?;
        apply(study.seed(self.seed), self.threads, Study::threads)
    }
}
