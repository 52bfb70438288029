//! What is kept of a submission, so that another command can rejoin it.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::client::{self, Job, Queued};
use crate::language::Diagnostic;
use crate::store::{Origin, Versioned, parse};
use crate::table::{FileError, OutputFile};

const NAME: &str = "submission.json";

#[derive(Serialize, Deserialize)]
pub struct Record {
    lagflow_submission: u64,
    pub origin: Origin,
    pub shards: u64,
    /// The file name of the tasks' script. Job numbers come round again, and this tells ours.
    pub script: String,
    /// The oldest comes first.
    pub arrays: Vec<Array>,
}

#[derive(Serialize, Deserialize)]
pub struct Array {
    pub job: Job,
    /// The shard of each task.
    pub shards: Vec<u64>,
}

impl Versioned for Record {
    const KEY: &str = "lagflow_submission";
    const FORMAT: u64 = 1;
}

impl Record {
    pub fn new(origin: Origin, shards: u64) -> Self {
        let script = format!("task-{}.sh", origin.digest());
        Self { lagflow_submission: Self::FORMAT, origin, shards, script, arrays: Vec::new() }
    }

    pub fn read(folder: &Path) -> Result<Option<Self>, Diagnostic> {
        let path = folder.join(NAME);
        match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(FileError::unreadable(&path, &error).into()),
            Ok(text) => parse(&text).map(Some).map_err(|fault| {
                Diagnostic::new(format!("{} {fault}", path.display()))
                    .help("choose another name, or cancel its jobs and remove its folder")
            }),
        }
    }

    pub fn write(&self, folder: &Path) -> io::Result<()> {
        OutputFile::save(&folder.join(NAME), &serde_json::to_vec(self)?)
    }

    /// The tasks that Slurm still has, by the numbers of their shards.
    pub fn queue(&self) -> Result<BTreeMap<u64, Queued>, Diagnostic> {
        let mut clusters: Vec<_> = self.arrays.iter().map(|array| &array.job.cluster).collect();
        clusters.sort();
        clusters.dedup();
        let mut tasks = BTreeMap::new();
        for cluster in clusters {
            for task in client::queue(cluster.as_deref(), &self.script)? {
                let array = self.arrays.iter().rfind(|array| array.job == task.job);
                let shard = array.and_then(|array| array.shards.get(task.index));
                tasks.extend(shard.map(|&shard| (shard, task)));
            }
        }
        Ok(tasks)
    }

    /// The file name of the log of the last task that had this shard.
    pub fn log_of(&self, shard: u64) -> Option<String> {
        self.arrays.iter().rev().find_map(|Array { job, shards }| {
            Some(client::log_name(job, shards.iter().position(|&own| own == shard)?))
        })
    }
}
