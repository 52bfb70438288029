//! The `lagflow` command.

mod arguments;
mod checking;
mod completions;
mod delivery;
mod destinations;
mod exit;
mod gallery;
mod jobs;
mod launcher;
mod plotting;
mod progress;
mod scheduling;
mod solving;
mod steadiness;
mod stored;

use std::ffi::OsString;
use std::io::Write;

use crate::BuiltInModel;
use clap::Parser;

use arguments::{Arguments, Command};
use exit::Exit;

/// Runs the command whose words these are, its own name first, and gives its exit status.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let words: Vec<_> = words.into_iter().collect();
    let done = match Arguments::parse_from(&words).command {
        Command::Run(run) => solving::run(&run),
        Command::Sweep(sweep) => solving::sweep(&sweep, &words),
        Command::Merge(merge) => stored::merge(&merge),
        Command::Check(check) => checking::check(&check),
        Command::Stability(arguments) => steadiness::stability(&arguments, &words),
        Command::Plot(plot) => plot.run(),
        Command::Provenance { file } => stored::provenance(&file),
        Command::Figures { specs } => gallery::build(&specs),
        Command::Models { name } => models(name.as_deref()),
        Command::Completions { shell } => completions::print(shell),
    };
    done.map_or_else(Exit::report, |()| 0)
}

fn models(name: Option<&str>) -> Result<(), Exit> {
    let mut out = std::io::stdout().lock();
    if let Some(name) = name {
        return Ok(out.write_all(BuiltInModel::named(name)?.text.as_bytes())?);
    }
    let width = BuiltInModel::all().map(|model| model.name.len()).max().unwrap_or(0);
    Ok(BuiltInModel::all()
        .try_for_each(|model| writeln!(out, "{:width$}  {}", model.name, model.summary()))?)
}
