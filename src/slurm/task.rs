//! The script that each task of the array runs.

use std::io;
use std::path::Path;

use super::order::Order;
use crate::table::Format;

/// The file of a shard, given its number or what stands for that.
pub fn shard_name(number: impl std::fmt::Display, order: &Order) -> String {
    format!("shard-{number}.{}", Format::of(order.output).extension())
}

/// The script's arguments are the numbers of the array's shards. Slurm limits a task's index, so
/// that cannot be the number itself.
pub fn script(order: &Order, folder: &Path, shards: u64) -> io::Result<Vec<u8>> {
    let quoted = |word: &[u8]| Ok(shlex::bytes::try_quote(word).map_err(io::Error::other)?.into());
    let path = |path: &Path| quoted(path.as_os_str().as_encoded_bytes());
    let Order { origin, program, model, threads, .. } = order;

    let mut words: Vec<io::Result<Vec<u8>>> =
        program.iter().map(|word| path(word.as_ref())).collect();
    words.extend([quoted(origin.command.as_bytes()), path(model)]);
    words.extend(origin.words().map(|word| quoted(word.as_bytes())));
    let threads = threads.map_or("\"${SLURM_CPUS_ON_NODE:-1}\"".into(), |count| count.to_string());
    let rest = format!(
        " --threads={threads} --expect={} --shard=\"$1\"/{shards} --output=",
        origin.digest()
    );
    Ok([
        b"#!/bin/sh\nshift \"$SLURM_ARRAY_TASK_ID\"\ncd ".into(),
        path(&std::env::current_dir()?)?,
        b" || exit\nexec ".into(),
        words.into_iter().collect::<Result<Vec<_>, _>>()?.join(&b' '),
        rest.into(),
        path(folder)?,
        format!("/{}\n", shard_name("\"$1\"", order)).into(),
    ]
    .concat())
}
