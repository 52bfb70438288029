//! `--on slurm`.

use std::path::Path;

use crate::Table;
use crate::slurm::{Order, Standing, Submission};
use crate::store::{Failures, Origin};

use super::delivery::Delivery;
use super::exit::{Exit, say};
use super::launcher::launcher;
use super::progress::Progress;

/// Has Slurm solve the sweep, and merges it into `output`. Gives nothing if it detaches instead.
pub fn on_slurm(
    asked: &Delivery,
    origin: Origin,
    output: &Path,
    kept: Option<&mut Table>,
) -> Result<Option<Failures>, Exit> {
    if asked.stats {
        return Err(Exit::bad_input("--stats cannot go with --on\n  = help: leave it out"));
    }
    let order = Order {
        origin,
        points: asked.plan.points(),
        program: launcher(asked.words)?,
        model: asked.model,
        output,
        shards: asked.long.shards,
        threads: asked.threads,
        sbatch: &asked.long.sbatch,
        restart: asked.long.restart,
    };
    let mut submission = Submission::open(order, &say)?;
    let standing = submission.standing();
    if !standing.is_complete() {
        if asked.long.detach {
            say(&format!("{}; the same command rejoins them", counted(standing)));
            return Ok(None);
        }
        say("Ctrl-C leaves the tasks running, and the same command rejoins them");
        let progress = Progress::new();
        submission.wait(&|news| progress.around(|| say(news)), |standing| {
            progress.show(standing.done);
            progress.remark(&counted(standing));
        })?;
    }
    let shards = submission.shards()?;
    shards.write(output, kept)?;
    if let Err(error) = submission.clear() {
        say(&format!("note: {error}; the result is complete, and the folder can be removed"));
    }
    Ok(Some(shards.provenance().failures.clone()))
}

fn counted(Standing { shards, complete, running, .. }: Standing) -> String {
    format!("{complete} of {shards} shards are complete, and {running} running")
}
