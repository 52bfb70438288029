//! Logs of real jobs.

mod csv;
mod swf;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::keys::Read;
use super::machines::Services;
use crate::cluster::task::Task;
use crate::table::{FileError, read_gzipped_text, read_text};

/// A log that starts after three years of seconds counts from 1970, and not from its own start.
const UNIX_TIMES: f64 = 1e8;

#[derive(Default)]
pub struct Log {
    pub path: PathBuf,
    /// In the order of arrival. There is at least one.
    pub tasks: Vec<Task>,
    pub mean_work: f64,
    pub has_deadlines: bool,
    /// For each cause, how many lines were skipped and the first of them.
    skipped: BTreeMap<&'static str, (usize, usize)>,
    unused_columns: Vec<String>,
    /// The keys of a workload for which it has values of its own.
    pub columns: Vec<&'static str>,
    /// What was taken off its times.
    epoch: f64,
    /// The highest node that a job is submitted at, from 1, and that job's line.
    last_origin: (usize, usize),
    /// Those by which the needs were read.
    services: Services,
}

/// The logs that a study has read, so that its points share them.
#[derive(Default)]
pub struct Logs(Mutex<Vec<Arc<Log>>>);

impl Logs {
    const MOST_KEPT: usize = 4;

    pub fn read(&self, path: &Path, services: &Services, nodes: usize) -> Read<Arc<Log>> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept.iter().position(|log| log.path == path && log.services == *services);
        let log = known
            .map_or_else(|| Log::read(path, services).map(Arc::new), |at| Ok(kept.remove(at)))?;
        kept.insert(0, log.clone());
        kept.truncate(Self::MOST_KEPT);
        let (origin, line) = log.last_origin;
        if origin > nodes {
            let cause = format!("there is no node {origin}; the nodes are 1 to {nodes}");
            return Err(FileError::new(path, line, cause));
        }
        Ok(log)
    }
}

impl Log {
    fn read(path: &Path, services: &Services) -> Read<Self> {
        let name = path.to_string_lossy().to_lowercase();
        let (name, text) = match name.strip_suffix(".gz") {
            Some(name) => (name, read_gzipped_text(path)?),
            None => (name.as_str(), read_text(path)?),
        };
        let mut log = Self { path: path.into(), services: services.clone(), ..Self::default() };
        match name.ends_with(".csv") || name.ends_with(".tsv") {
            true => csv::read(&text, &mut log)?,
            false => swf::read(&text, &mut log)?,
        }
        if log.tasks.is_empty() {
            let cause = "there are no jobs with a submit time, a run time and processors; add some";
            return Err(FileError::new(path, None, cause));
        }
        log.tasks.sort_by(|a, b| a.arrival.total_cmp(&b.arrival));
        if log.tasks[0].arrival >= UNIX_TIMES {
            log.epoch = log.tasks[0].arrival;
            for task in &mut log.tasks {
                (task.arrival, task.deadline) =
                    (task.arrival - log.epoch, task.deadline - log.epoch);
            }
        }
        log.mean_work =
            log.tasks.iter().map(|task| task.work).sum::<f64>() / log.tasks.len() as f64;
        log.has_deadlines = log.tasks.iter().any(|task| task.deadline.is_finite());
        Ok(log)
    }

    /// Adds a job and gives it back, or counts its line as skipped if a value is unknown.
    fn add(
        &mut self,
        line: usize,
        [arrival, work, cores]: [Option<f64>; 3],
    ) -> Read<Option<&mut Task>> {
        let cause = match (arrival, work, cores) {
            (None, ..) => "no submit time",
            (_, None, _) => "no run time",
            (.., None | Some(0.0)) => "no processors",
            (Some(arrival), Some(work), Some(cores)) if cores.fract() == 0.0 && cores < 4e9 => {
                self.tasks.push(Task { cores: cores as u32, ..Task::plain(arrival, work) });
                return Ok(self.tasks.last_mut());
            }
            (.., Some(cores)) => {
                let cause = format!("a job cannot have {cores} processors; write a whole number");
                return Err(FileError::new(&self.path, line, cause));
            }
        };
        self.skipped.entry(cause).or_insert((0, line)).0 += 1;
        Ok(None)
    }

    /// What was left out, for the user.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let skipped = self.skipped.iter().map(|(cause, (count, first))| match count {
            1 => format!("skipped 1 line with {cause}, line {first}"),
            _ => format!("skipped {count} lines with {cause}, the first at line {first}"),
        });
        let unused =
            self.unused_columns.iter().map(|name| format!("the column `{name}` is not used"));
        let shifted = (self.epoch > 0.0)
            .then(|| format!("its times are counted from the first, {}", self.epoch));
        skipped.chain(unused).chain(shifted).map(|note| format!("{}: {note}", self.path.display()))
    }
}

/// The number, unless it is -1, which logs write for unknown, or is absent.
fn known(value: f64) -> Result<Option<f64>, String> {
    if value.is_nan() || value == -1.0 {
        Ok(None)
    } else if value.is_finite() && value >= 0.0 {
        Ok(Some(value + 0.0))
    } else {
        Err(format!("{value} is impossible; write a number from 0 up, or -1 for unknown"))
    }
}
