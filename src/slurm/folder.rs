//! The folder of a submission: made, taken up again, or emptied for another.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::client::{self, QUEUE_PAUSE};
use super::order::Order;
use super::record::{Array, Record};
use crate::language::Diagnostic;
use crate::store::Lock;
use crate::study::Error;
use crate::table::{beside, destination, unwritable};

const FOLDER: &str = ".lagflow-slurm";
pub const LOCK: &str = "lock";

const USUAL_SHARDS: u64 = 32;

/// How long cancelled tasks may take to end.
const CANCELLING: Duration = Duration::from_secs(120);

/// The folder of an order, its lock, and the record of what has been submitted from it.
pub fn open(order: &Order) -> Result<(PathBuf, Lock, Record), Error> {
    if destination(order.output)?.is_none() {
        let cause = format!("{} is no ordinary file", order.output.display());
        return Err(Diagnostic::new(cause).help("give -o a file that the nodes can see").into());
    }
    let folder = std::path::absolute(beside(order.output, FOLDER))?;
    if !folder.is_dir() {
        fs::create_dir(&folder).map_err(unwritable(order.output))?;
        keep_private(&folder, order.output)?;
    }
    let lock = Lock::take(&folder.join(LOCK), order.output)?;
    let record = match Record::read(&folder)? {
        Some(earlier) if !order.restart => rejoined(earlier, order, &folder)?,
        earlier => {
            earlier.map_or(Ok(()), |earlier| discard(&earlier, &folder))?;
            let shards = order.shards.unwrap_or(USUAL_SHARDS).clamp(1, order.points);
            Record::new(order.origin.clone(), shards)
        }
    };
    Ok((folder, lock, record))
}

fn rejoined(earlier: Record, order: &Order, folder: &Path) -> Result<Record, Diagnostic> {
    let is_recut = order.shards.is_some_and(|shards| shards.min(order.points) != earlier.shards);
    let recut = || is_recut.then(|| format!("it has {} shards", earlier.shards));
    match order.origin.difference(&earlier.origin).or_else(recut) {
        None => Ok(earlier),
        Some(difference) => {
            Err(Diagnostic::new(format!("{} is of another sweep: {difference}", folder.display()))
                .help("finish that sweep, choose another name, or add --restart to cancel it"))
        }
    }
}

/// Cancels the tasks of an earlier submission, and removes their files once they have ended.
fn discard(earlier: &Record, folder: &Path) -> Result<(), Error> {
    let (started, queue) = (Instant::now(), earlier.queue()?);
    for Array { job, .. } in &earlier.arrays {
        if queue.values().any(|task| task.job == *job) {
            client::cancel(job)?;
        }
    }
    while !earlier.queue()?.is_empty() {
        if started.elapsed() > CANCELLING {
            let cause = "the cancelled tasks have not yet ended";
            return Err(Diagnostic::new(cause).help("run the same command again later").into());
        }
        sleep(QUEUE_PAUSE[0]);
    }
    for entry in fs::read_dir(folder)?.flatten().filter(|entry| entry.file_name() != LOCK) {
        fs::remove_file(entry.path()).map_err(unwritable(folder))?;
    }
    Ok(())
}

/// Keeps from the shards whoever may not read the result that they will replace.
#[cfg(unix)]
fn keep_private(folder: &Path, result: &Path) -> std::io::Result<()> {
    use std::os::unix::fs::PermissionsExt;

    let mode = |path| fs::metadata(path).map(|metadata| metadata.permissions().mode());
    let Ok(readers) = mode(result) else { return Ok(()) };
    let barred = [0o070, 0o007].into_iter().filter(|class| readers & class & 0o044 == 0);
    fs::set_permissions(folder, fs::Permissions::from_mode(mode(folder)? & !barred.sum::<u32>()))
}

#[cfg(not(unix))]
fn keep_private(_: &Path, _: &Path) -> std::io::Result<()> {
    Ok(())
}
