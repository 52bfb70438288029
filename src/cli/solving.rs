//! `lagflow run` and `lagflow sweep`.

use std::convert::identity;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::figure::Size;
use crate::{Plan, Report, Study, Table, Work};
use indicatif::{ProgressBar, ProgressStyle};

use super::arguments::{ResultOptions, Run, Sweep, apply};
use super::destinations::{Destination, Picture, check_distinct};
use super::exit::{Exit, say};

pub fn run(run: &Run) -> Result<(), Exit> {
    solve(run, run.model.study()?)
}

pub fn sweep(Sweep { vary, samples, run }: &Sweep) -> Result<(), Exit> {
    let study = apply(run.model.study()?, vary.iter().map(String::as_str), Study::vary)?;
    if vary.is_empty() && samples.is_none() && run.results.measure.is_empty() {
        return Err(Exit::bad_input(
            "nothing is varied\n  = help: add an option such as `--vary tau=0.1:2:20`",
        ));
    }
    solve(run, apply(study, *samples, Study::samples)?)
}

/// Draws a run as far as it gets, even if that is because it diverges.
pub fn draw_to_the_end(run: &Run, picture: Picture) -> Result<(), Exit> {
    let plan = run.solver.apply(run.results.apply(run.model.study()?)?)?.plan()?;
    let mut kept = plan.header();
    plan.stream(identity, |rows, _| {
        kept.append(rows);
        Ok(())
    })?;
    picture.draw(plan.figure(&kept)?)
}

fn solve(Run { model, results, solver }: &Run, study: Study) -> Result<(), Exit> {
    let study = solver.apply(results.apply(study)?)?;
    let plan = study.plan()?;
    let ResultOptions { output, plot, size, stats, .. } = results;
    deliver(
        &plan,
        &Delivery {
            model: &model.model,
            output,
            plot,
            size: *size,
            stats: *stats,
            study: Some(&study),
        },
    )
}

/// Where the rows of a plan go.
pub struct Delivery<'a> {
    pub model: &'a Path,
    pub output: &'a Option<PathBuf>,
    pub plot: &'a Option<PathBuf>,
    pub size: Option<Size>,
    pub stats: bool,
    /// The study, if the plan is its own. Its figure may show more than the rows.
    pub study: Option<&'a Study>,
}

pub fn deliver(plan: &Plan, to: &Delivery) -> Result<(), Exit> {
    let outputs: Vec<_> = to.output.iter().chain(to.plot).map(PathBuf::as_path).collect();
    check_distinct(plan.files().chain([to.model]), &outputs)?;
    let picture = to.plot.as_deref().map(|path| Picture::open(path, to.size)).transpose()?;
    if picture.is_some() {
        plan.check_figure()?;
    }
    let mut file = to.output.as_deref().map(Destination::open).transpose()?;

    let (mut kept, is_kept, mut progress) = (plan.header(), picture.is_some(), Progress::new());
    let mut write = |bytes: &[u8]| match &mut file {
        Some(file) => file.write(bytes),
        // The figure is still wanted when the rows are not.
        None => io::stdout().write_all(bytes).or_else(|error| match error.kind() {
            io::ErrorKind::BrokenPipe if is_kept => Ok(()),
            _ => Err(error),
        }),
    };
    write(&kept.csv_header())?;
    let prepare = |rows: Table| (rows.csv_rows(), is_kept.then_some(rows));
    let report = plan.stream(prepare, |(text, rows), done| {
        rows.into_iter().for_each(|rows| kept.append(rows));
        progress.around(done, || write(&text))
    });
    drop(progress);
    let report = report?;
    file.map(Destination::complete).transpose()?;
    if to.stats {
        say(&statistics(&report.work));
    }
    let draw = |picture: Picture| {
        picture.draw(match to.study {
            Some(study) => study.figure(plan, &kept, say)?,
            None => plan.figure(&kept)?,
        })
    };
    let drawn = picture.map(draw).transpose();
    match (failures(&report), drawn) {
        (Some(failures), Err(Exit::BadInput(undrawn))) => {
            Err(Exit::SolveFailed(format!("{failures}\n{undrawn}")))
        }
        (Some(failures), _) => Err(Exit::SolveFailed(failures)),
        (None, drawn) => drawn.map(drop),
    }
}

fn failures(report: &Report) -> Option<String> {
    let (point, failure) = report.first_failure.as_ref()?;
    let cause = match report.points {
        1 => failure.to_string(),
        points => format!(
            "{} of {points} points failed, as `status` says. The first is {point}:\n  {failure}",
            report.failed
        ),
    };
    Some(format!("error: {cause}\n  = help: {}", failure.remedy()))
}

fn statistics(work: &Work) -> String {
    let Work { methods, steps, rejections, evaluations, jacobians, events, firings } = work;
    let methods = methods
        .iter()
        .map(|method| method.name())
        .chain(methods.is_empty().then_some("direct"))
        .collect::<Vec<_>>()
        .join(", ");
    format!(
        "method: {methods}\nsteps: {steps}\nrejections: {rejections}\nevaluations: {evaluations}\njacobians: {jacobians}\nevents: {events}\nfirings: {firings}"
    )
}

/// A bar on the terminal, for work that takes long enough to need one.
struct Progress {
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    const PATIENCE: Duration = Duration::from_millis(200);
    const TICKS: f64 = 1e6;

    fn new() -> Self {
        Self { started: Instant::now(), bar: None }
    }

    /// Shows the share that is `done`, out of the way of what `write` prints.
    fn around<T>(&mut self, done: f64, write: impl FnOnce() -> T) -> T {
        if self.bar.is_none() && self.started.elapsed() > Self::PATIENCE {
            let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left")
                .expect("the template is sound");
            self.bar = Some(ProgressBar::new(Self::TICKS as u64).with_style(style));
        }
        let Some(bar) = &self.bar else { return write() };
        bar.set_position((done * Self::TICKS) as u64);
        if io::IsTerminal::is_terminal(&io::stdout()) { bar.suspend(write) } else { write() }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
