//! Runs a plan into a file.

use std::io;
use std::ops::Range;
use std::path::Path;

use super::checkpoint::{Checkpoint, Mark};
use super::origin::Origin;
use super::provenance::Provenance;
use super::shard::{Form, Part, Shard};
use super::writing::ResultFile;
use crate::language::Diagnostic;
use crate::solve::Work;
use crate::study::{Arrival, Error, Plan, Shape};
use crate::table::{Format, Table, destination};

/// How a plan is saved.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// The only part of a sweep to solve.
    pub shard: Option<Shard>,
    /// Whether to discard any checkpoint that the file has.
    pub restart: bool,
}

/// A plan on its way into a CSV or a Parquet file, with its provenance. A sweep keeps a checkpoint
/// beside the file, and goes on from one that has the same [`Origin`].
pub struct Saving<'a> {
    plan: &'a Plan,
    points: Range<u64>,
    format: Format,
    provenance: Provenance,
    sink: Sink,
    /// How far earlier commands came.
    resumed: Mark,
}

enum Sink {
    Resumable(Checkpoint),
    Direct(ResultFile),
}

impl<'a> Saving<'a> {
    /// Fails at once if the file could not be written, if another sweep is writing it, or if its
    /// checkpoint holds the work of a different sweep.
    pub fn open(
        plan: &'a Plan,
        origin: Origin,
        path: &Path,
        Settings { shard, restart }: Settings,
    ) -> Result<Self, Error> {
        let format = Format::for_writing(path)?;
        if shard.is_some() && matches!(plan.shape(), Shape::Run | Shape::Ensemble) {
            return Err(Diagnostic::new("only a sweep has shards").help("vary a parameter").into());
        }
        let (points, columns) =
            (shard.unwrap_or(Shard::WHOLE).points(plan.points()), plan.columns());
        let part =
            shard.map(|shard| Part { shard, columns: columns.clone(), form: Form::of(plan) });
        let provenance = Provenance::new(origin, points.end - points.start, part);
        let (resumed, sink) = if plan.points() > 1 && destination(path)?.is_some() {
            let checkpoint = Checkpoint::open(path, &provenance, &columns, restart)?;
            (checkpoint.mark.clone(), Sink::Resumable(checkpoint))
        } else {
            (Mark::default(), Sink::Direct(ResultFile::create(path, &columns)?))
        };
        Ok(Self { plan, points, format, provenance, sink, resumed })
    }

    /// How many points the checkpoint already has, and how many the file is to have.
    pub fn resumed(&self) -> (u64, u64) {
        (self.resumed.points, self.provenance.points)
    }

    /// Solves what is left, and completes the file. `kept` gets all its rows. `watch` is told the
    /// share that is done, and can stop the work with an error. The work is that of this call.
    pub fn run(
        mut self,
        kept: Option<&mut Table>,
        watch: impl FnMut(f64) -> io::Result<()>,
    ) -> Result<(Provenance, Work), Error> {
        let solved = self.solve(kept, watch);
        match self.sink {
            Sink::Direct(file) => {
                let work = solved?;
                file.complete(&mut self.provenance)?;
                Ok((self.provenance, work))
            }
            Sink::Resumable(mut checkpoint) => {
                let completed = solved.and_then(|work| {
                    checkpoint.complete(&mut self.provenance)?;
                    Ok((self.provenance, work))
                });
                completed.map_err(|error| reassuring(error, checkpoint.mark.points))
            }
        }
    }

    fn solve(
        &mut self,
        mut kept: Option<&mut Table>,
        mut watch: impl FnMut(f64) -> io::Result<()>,
    ) -> Result<Work, Error> {
        let Self { plan, points, format, provenance, sink, resumed } = self;
        if let (Some(kept), Sink::Resumable(checkpoint)) = (&mut kept, &sink) {
            checkpoint.replay(|rows| {
                kept.append(rows);
                Ok(())
            })?;
        }
        let head_start = resumed.points as f64 / provenance.points.max(1) as f64;
        let is_kept = kept.is_some();
        let prepare = |rows: Table| (format.encode(&rows), is_kept.then_some(rows));
        let take = |arrival: Arrival<(Vec<u8>, _)>| match (arrival, &mut *sink) {
            (Arrival::Rows((encoded, rows), done), sink) => {
                match sink {
                    Sink::Resumable(checkpoint) => checkpoint.write(&encoded)?,
                    Sink::Direct(file) => file.write(&encoded)?,
                }
                if let (Some(kept), Some(rows)) = (&mut kept, rows) {
                    kept.append(rows);
                }
                watch(head_start + (1.0 - head_start) * done)
            }
            (Arrival::Reached(next, report), Sink::Resumable(checkpoint)) => {
                let failures = || resumed.failures.followed_by(report.into());
                checkpoint.reach(next - points.start, next == points.end, failures)
            }
            (Arrival::Reached(..), Sink::Direct(_)) => Ok(()),
        };
        let report =
            plan.stream_points(points.start + resumed.points..points.end, prepare, take)?;
        provenance.failures = resumed.failures.followed_by((&report).into());
        Ok(report.work)
    }
}

/// Makes a failure of the disk say what was not lost. An error from `watch` stays as it is.
fn reassuring(error: Error, saved: u64) -> Error {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};

    match error {
        Error::Output(error)
            if saved > 0 && matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge) =>
        {
            let remedy =
                format!("{saved} points are saved; make room, and run the same command again");
            io::Error::new(error.kind(), format!("{error}\n  = help: {remedy}")).into()
        }
        _ => error,
    }
}
