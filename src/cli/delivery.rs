//! Takes the rows of a plan to standard output or a file, and to a figure.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use crate::figure::{Figure, FigureError, Size};
use crate::store::{Failures, Origin, Saving, Settings};
use crate::table::Format;
use crate::{Plan, Study, Table, Work};
use serde::Serialize;

use super::arguments::LongSweep;
use super::destinations::{Picture, check_distinct, print};
use super::exit::{Exit, say};
use super::progress::Progress;
use super::scheduling;

/// What a command asks of a plan.
pub struct Delivery<'a> {
    pub study: &'a Study,
    pub plan: &'a Plan,
    /// The subcommand, and all the words that were typed.
    pub command: &'a str,
    pub words: &'a [OsString],
    pub model: &'a Path,
    pub output: &'a Option<PathBuf>,
    pub plot: &'a Option<PathBuf>,
    pub size: Option<Size>,
    pub stats: bool,
    pub threads: Option<usize>,
    pub long: &'a LongSweep,
}

impl Delivery<'_> {
    /// `options` are those that affect the rows.
    pub fn deliver(&self, options: &impl Serialize) -> Result<(), Exit> {
        let Self { study, plan, .. } = self;
        let outputs: Vec<_> = self.output.iter().chain(self.plot).map(PathBuf::as_path).collect();
        check_distinct(plan.files().chain([self.model]), &outputs)?;
        self.output.as_deref().map(Format::for_writing).transpose()?;
        let picture =
            self.plot.as_deref().map(|path| Picture::open(path, self.size)).transpose()?;
        if picture.is_some() {
            plan.check_figure()?;
        }
        let mut rows = plan.header();
        let kept = picture.is_some().then_some(&mut rows);
        let origin = || Origin::new(self.command, options, study, plan);
        let (points, failures, work) = match self.output {
            None => self.print(kept)?,
            Some(path) if self.long.on.is_none() => self.save(origin()?, path, kept)?,
            Some(path) => match scheduling::on_slurm(self, origin()?, path, kept)? {
                Some(failures) => (plan.points(), failures, Work::default()),
                None => return Ok(()),
            },
        };
        plan.notes().iter().for_each(|note| say(&format!("note: {note}")));
        if self.stats {
            say(&statistics(&work));
        }
        conclude(points, &failures, picture, || study.figure(plan, &rows, say))
    }

    fn print(&self, mut kept: Option<&mut Table>) -> Result<(u64, Failures, Work), Exit> {
        let (is_kept, progress) = (kept.is_some(), Progress::new());
        let is_shown = io::stdout().is_terminal();
        print(&self.plan.header().csv_header(), is_kept)?;
        let prepare = |rows: Table| (rows.csv_rows(), is_kept.then_some(rows));
        let report = self.plan.stream(prepare, |(text, rows), done| {
            if let (Some(kept), Some(rows)) = (&mut kept, rows) {
                kept.append(rows);
            }
            progress.show(done);
            let write = || print(&text, is_kept);
            if is_shown { progress.around(write) } else { write() }
        })?;
        Ok((report.points, (&report).into(), report.work))
    }

    fn save(
        &self,
        origin: Origin,
        path: &Path,
        kept: Option<&mut Table>,
    ) -> Result<(u64, Failures, Work), Exit> {
        let LongSweep { shard, restart, expect, .. } = self.long;
        if expect.as_ref().is_some_and(|digest| *digest != origin.digest()) {
            return Err(Exit::bad_input(
                "the model, its data or lagflow has changed since the sweep was submitted\n  = help: undo that, or submit it again with --restart",
            ));
        }
        let settings = Settings { shard: *shard, restart: *restart };
        let saving = Saving::open(self.plan, origin, path, settings)?;
        if let (done @ 1.., points) = saving.resumed() {
            say(&format!("resuming {}: {done} of {points} points are done", path.display()));
        }
        let progress = Progress::new();
        let (provenance, work) = saving.run(kept, |done| {
            progress.show(done);
            Ok(())
        })?;
        Ok((provenance.points, provenance.failures, work))
    }
}

/// Draws the figure, if one is wanted, and reports the points that failed.
pub fn conclude(
    points: u64,
    failures: &Failures,
    picture: Option<Picture>,
    figure: impl FnOnce() -> Result<Figure, FigureError>,
) -> Result<(), Exit> {
    let drawn = picture.map_or(Ok(()), |picture| picture.draw(figure()?));
    let Some(first) = &failures.first else { return drawn };
    let cause = match points {
        1 => first.cause.clone(),
        _ => format!(
            "{} of {points} points failed, as `status` says. The first is {}:\n  {}",
            failures.count, first.point, first.cause
        ),
    };
    let message = format!("error: {cause}\n  = help: {}", first.remedy);
    Err(Exit::SolveFailed(match drawn {
        Err(Exit::BadInput(undrawn)) => format!("{message}\n{undrawn}"),
        _ => message,
    }))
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
