//! The `lagflow` command.

mod arguments;
mod checking;
mod destinations;
mod exit;
mod gallery;
mod plotting;
mod solving;
mod steadiness;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use lagflow::{BUILT_IN_MODELS, BuiltInModel};

use arguments::{Arguments, Command};
use exit::Exit;

fn main() -> ExitCode {
    let done = match Arguments::parse().command {
        Command::Run(run) => solving::run(&run),
        Command::Sweep(sweep) => solving::sweep(&sweep),
        Command::Check(check) => checking::check(&check),
        Command::Stability(arguments) => steadiness::stability(&arguments),
        Command::Plot(plot) => plot.run(),
        Command::Figures { specs } => gallery::build(&specs),
        Command::Models { name } => models(name.as_deref()),
    };
    done.map_or_else(Exit::report, |()| ExitCode::SUCCESS)
}

fn models(name: Option<&str>) -> Result<(), Exit> {
    let mut out = std::io::stdout().lock();
    if let Some(name) = name {
        return Ok(out.write_all(BuiltInModel::named(name)?.text.as_bytes())?);
    }
    let width = BUILT_IN_MODELS.iter().map(|model| model.name.len()).max().unwrap_or(0);
    Ok(BUILT_IN_MODELS
        .iter()
        .try_for_each(|model| writeln!(out, "{:width$}  {}", model.name, model.summary()))?)
}
