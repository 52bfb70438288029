//! `lagflow run` and `lagflow sweep`.

use std::ffi::OsString;

use crate::Study;
use crate::store::ResultFile;
use serde::Serialize;

use super::arguments::{LongSweep, ResultOptions, Run, Sweep, apply};
use super::delivery::Delivery;
use super::destinations::Picture;
use super::exit::Exit;

pub fn run(run: &Run) -> Result<(), Exit> {
    solve("run", &[], run, run, &LongSweep::default(), run.model.study()?)
}

pub fn sweep(sweep: &Sweep, words: &[OsString]) -> Result<(), Exit> {
    let Sweep { vary, samples, run, long } = sweep;
    let study = apply(run.model.study()?, vary.iter().map(String::as_str), Study::vary)?;
    if vary.is_empty() && samples.is_none() && run.results.measure.is_empty() {
        return Err(Exit::bad_input(
            "nothing is varied\n  = help: add an option such as `--vary tau=0.1:2:20`",
        ));
    }
    solve("sweep", words, sweep, run, long, apply(study, *samples, Study::samples)?)
}

/// Draws a run as far as it gets, even if that is because it diverges.
pub fn draw_to_the_end(run: &Run, picture: Picture) -> Result<(), Exit> {
    let plan = run.solver.apply(run.results.apply(run.model.study()?)?)?.plan()?;
    let mut kept = plan.header();
    match plan.solve_into(&mut kept) {
        Err(error) if kept.rows().len() == 0 => Err(error.into()),
        _ => picture.draw(plan.figure(&kept)?),
    }
}

fn solve(
    command: &str,
    words: &[OsString],
    options: &impl Serialize,
    Run { model, results, solver }: &Run,
    long: &LongSweep,
    study: Study,
) -> Result<(), Exit> {
    let study = solver.apply(results.apply(study)?)?;
    let ResultOptions { output, plot, size, stats, .. } = results;
    let plan = &study.plan()?;
    let jobs = super::jobs::write(&study, plan, &model.model, results)?;
    let delivery = Delivery {
        study: &study,
        plan,
        command,
        words,
        model: &model.model,
        output,
        plot,
        size: *size,
        stats: *stats,
        threads: solver.threads,
        long,
    };
    delivery.deliver(options)?;
    Ok(jobs.map_or(Ok(()), ResultFile::complete_untraced)?)
}
