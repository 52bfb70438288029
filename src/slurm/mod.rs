//! A sweep as a job array on a Slurm cluster.
//!
//! Each task runs the command with `--shard`, into a folder beside the result. Only those files say
//! what is done, since Slurm's exit codes and accounting cannot be relied on.

mod client;
mod folder;
mod order;
mod record;
mod submission;
mod task;

pub use order::Order;
pub use submission::{Standing, Submission};
