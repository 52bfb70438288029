//! What is asked of Slurm.

use std::ffi::OsString;
use std::path::Path;

use crate::store::Origin;

/// A sweep to run on Slurm. The nodes must see the same files as this command.
pub struct Order<'a> {
    /// What decides the rows. Its options are given to each task.
    pub origin: Origin,
    /// The number of points.
    pub points: u64,
    /// The words that start the `lagflow` command on a node.
    pub program: Vec<OsString>,
    /// The model as the command names it.
    pub model: &'a Path,
    /// The result, beside which the shards are kept.
    pub output: &'a Path,
    /// The number of shards, if not the usual. There are no more than points.
    pub shards: Option<u64>,
    /// The threads of a task, if not one for each processor that Slurm gives it.
    pub threads: Option<usize>,
    /// Further options of sbatch.
    pub sbatch: &'a [OsString],
    /// Whether to cancel and discard an earlier submission.
    pub restart: bool,
}
