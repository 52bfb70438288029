//! Submits the shards of a sweep, and sees them through.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::client::{self, QUEUE_PAUSE};
use super::folder::{self, LOCK};
use super::order::Order;
use super::record::{Array, Record};
use super::task::{script, shard_name};
use crate::language::Diagnostic;
use crate::store::{Lock, Origin, Provenance, Shard, Shards, listed, points_saved};
use crate::study::Error;
use crate::table::{OutputFile, unwritable};

/// A shard is given up when so many of its tasks in a row have ended without saving a point.
const ATTEMPTS: u32 = 3;

/// The least and the most time between looks at the shards' files.
const FILE_PAUSE: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(5)];

/// So many failures of `squeue` in a row are put down to a busy controller.
const SILENCES: u32 = 5;

/// The lines of a log that a message quotes.
const QUOTED: usize = 8;

/// How far a submission has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Standing {
    /// All its shards.
    pub shards: u64,
    /// Those that are complete.
    pub complete: u64,
    /// Those that were running at the last look at the queue.
    pub running: u64,
    /// The share of the points that is saved.
    pub done: f64,
}

/// A sweep that is with Slurm. Its jobs go on when this is dropped, and the same order rejoins them.
pub struct Submission<'a> {
    order: Order<'a>,
    folder: PathBuf,
    record: Record,
    lock: Option<Lock>,
    unfinished: BTreeMap<u64, Watched>,
    reasons_told: BTreeSet<String>,
}

/// A shard that is not yet complete.
struct Watched {
    shard: Shard,
    is_running: bool,
    /// Whether it had no task at the last look. A shared disk may be slow to show its file, so it
    /// is lost only if it has none at the next look either.
    was_absent: bool,
    /// The points that it had when it was last submitted.
    saved: u64,
    attempts: u32,
}

impl<'a> Submission<'a> {
    /// Submits the order, or rejoins it and submits what was lost. `tell` hears what is done.
    pub fn open(order: Order<'a>, tell: &dyn Fn(&str)) -> Result<Self, Error> {
        client::check_options(order.sbatch)?;
        let (folder, lock, record) = folder::open(&order)?;
        let lock = Some(lock);
        let watched = |shard: Shard| {
            let watched =
                Watched { shard, is_running: false, was_absent: true, saved: 0, attempts: 0 };
            (shard.number(), watched)
        };
        let unfinished = Shard::all(record.shards).map(watched).collect();
        let mut submission =
            Self { order, folder, record, lock, unfinished, reasons_told: BTreeSet::new() };
        if let Some(last) = submission.record.arrays.last() {
            tell(&format!("rejoined Slurm job {}", last.job.id));
        }
        if !submission.standing().is_complete() {
            let queue = submission.record.queue()?;
            submission.mend(&queue, tell)?;
        }
        Ok(submission)
    }

    /// Looks at the shards' files.
    pub fn standing(&mut self) -> Standing {
        let Self { order, folder, record, unfinished, .. } = self;
        let path = |number| folder.join(shard_name(number, order));
        unfinished
            .retain(|&number, watched| !is_sound(&path(number), &order.origin, watched.shard));
        let left = unfinished.iter().map(|(&number, watched)| {
            let points = watched.shard.points(order.points);
            (points.end - points.start).saturating_sub(points_saved(&path(number)))
        });
        Standing {
            shards: record.shards,
            complete: record.shards - unfinished.len() as u64,
            running: unfinished.values().filter(|watched| watched.is_running).count() as u64,
            done: 1.0 - left.sum::<u64>() as f64 / order.points as f64,
        }
    }

    /// Waits until every shard is complete, and submits again those whose tasks end too soon.
    pub fn wait(
        &mut self,
        tell: &dyn Fn(&str),
        mut show: impl FnMut(Standing),
    ) -> Result<(), Error> {
        let started = Instant::now();
        let pause = |[least, most]: [Duration; 2]| (started.elapsed() / 10).clamp(least, most);
        let (mut last_asked, mut silences) = (started, 0);
        loop {
            let standing = self.standing();
            if standing.is_complete() {
                return Ok(());
            }
            show(standing);
            sleep(pause(FILE_PAUSE));
            if last_asked.elapsed() >= pause(QUEUE_PAUSE) {
                match self.record.queue() {
                    Ok(queue) => silences = self.mend(&queue, tell).map(|()| 0)?,
                    Err(_) if silences < SILENCES => silences += 1,
                    Err(fault) => return Err(fault.into()),
                }
                last_asked = Instant::now();
            }
        }
    }

    /// The shards, once they are complete.
    pub fn shards(&self) -> Result<Shards, Error> {
        let paths: Vec<_> = (1..=self.record.shards).map(|number| self.path(number)).collect();
        Ok(Shards::open(&paths)?)
    }

    /// Removes the shards and the logs, once they are merged.
    pub fn clear(mut self) -> std::io::Result<()> {
        // A shared disk does not let a folder go while a file in it is open.
        self.lock = None;
        fs::remove_dir_all(&self.folder).map_err(unwritable(&self.folder))
    }

    fn path(&self, number: u64) -> PathBuf {
        self.folder.join(shard_name(number, &self.order))
    }

    /// Submits the shards that are neither complete nor in the queue.
    fn mend(
        &mut self,
        queue: &BTreeMap<u64, client::Queued>,
        tell: &dyn Fn(&str),
    ) -> Result<(), Error> {
        // A task that had left the queue has written all that it will, so the files come second.
        self.standing();
        let mut lost = Vec::new();
        for (&number, watched) in &mut self.unfinished {
            let task = queue.get(&number);
            watched.is_running = task.is_some_and(|task| task.waits_for.is_none());
            let is_lost = task.is_none() && watched.was_absent;
            watched.was_absent = task.is_none() && !is_lost;
            lost.extend(is_lost.then_some(number));
        }
        for reason in queue.values().filter_map(|task| task.waits_for.as_deref()) {
            let is_usual = matches!(reason, "None" | "Priority" | "Resources");
            if !is_usual && self.reasons_told.insert(reason.into()) {
                tell(&format!("Slurm holds tasks back: {reason}"));
            }
        }
        lost.iter().try_for_each(|&number| self.count_attempt(number))?;
        if lost.is_empty() { Ok(()) } else { self.submit(&lost, tell) }
    }

    fn count_attempt(&mut self, number: u64) -> Result<(), Diagnostic> {
        let saved = points_saved(&self.path(number));
        let Some(watched) = self.unfinished.get_mut(&number) else { return Ok(()) };
        watched.attempts = if saved > watched.saved { 1 } else { watched.attempts + 1 };
        watched.saved = saved;
        if watched.attempts <= ATTEMPTS {
            return Ok(());
        }
        let mut cause =
            format!("shard {} ended {ATTEMPTS} times without saving a point", watched.shard);
        let log = self.folder.join(self.record.log_of(number).unwrap_or_default());
        if let Ok(text) = fs::read(&log) {
            let text = String::from_utf8_lossy(&text);
            let lines: Vec<_> = text.lines().collect();
            let last = lines[lines.len().saturating_sub(QUOTED)..].join("\n");
            cause += &format!("; {} ends with:\n{last}", log.display());
        }
        Err(Diagnostic::new(cause).help("mend the cause, and run the same command again"))
    }

    fn submit(&mut self, numbers: &[u64], tell: &dyn Fn(&str)) -> Result<(), Error> {
        let Self { order, folder, record, .. } = self;
        let path = folder.join(&record.script);
        OutputFile::save(&path, &script(order, folder, record.shards)?)?;
        for numbers in numbers.chunks(client::array_size()) {
            let job = client::submit(&path, numbers, folder, order.sbatch)?;
            let again = if record.log_of(numbers[0]).is_some() { " again" } else { "" };
            let (plural, id) = (if numbers.len() > 1 { "s" } else { "" }, job.id);
            record.arrays.push(Array { job, shards: numbers.into() });
            record.write(folder)?;
            let (numbers, all) = (listed(numbers), record.shards);
            tell(&format!("submitted shard{plural} {numbers} of {all}{again} as Slurm job {id}"));
        }
        Ok(())
    }
}

impl Drop for Submission<'_> {
    /// An order that Slurm never took leaves nothing.
    fn drop(&mut self) {
        if self.record.arrays.is_empty() {
            self.lock = None;
            _ = [LOCK, &self.record.script].map(|name| fs::remove_file(self.folder.join(name)));
            _ = fs::remove_dir(&self.folder);
        }
    }
}

impl Standing {
    /// Whether the shards can be merged.
    pub fn is_complete(&self) -> bool {
        self.complete == self.shards
    }
}

fn is_sound(path: &Path, origin: &Origin, shard: Shard) -> bool {
    Provenance::read(path).is_ok_and(|found| {
        found.origin == *origin && found.shard() == Some(shard) && found.verify(path).is_ok()
    })
}
