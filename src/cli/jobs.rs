//! `--jobs`: the table of a scenario's jobs.

use std::path::{Path, PathBuf};

use super::arguments::ResultOptions;
use super::destinations::check_distinct;
use super::exit::Exit;
use crate::cluster::JOB_COLUMNS;
use crate::store::ResultFile;
use crate::table::{Column, Format};
use crate::{Plan, Study};

/// Writes the table, if it is asked for. The file takes its place only when the caller completes it.
pub fn write(
    study: &Study,
    plan: &Plan,
    model: &Path,
    results: &ResultOptions,
) -> Result<Option<ResultFile>, Exit> {
    let Some(path) = &results.jobs else { return Ok(None) };
    let outputs = [&results.output, &results.plot, &results.jobs].into_iter().flatten();
    check_distinct(
        plan.files().chain([model]),
        &outputs.map(PathBuf::as_path).collect::<Vec<_>>(),
    )?;
    let columns = JOB_COLUMNS.map(|name| Column { name: name.into(), is_text: name == "status" });
    let mut file = ResultFile::create(path, &columns)?;
    study.stream_jobs(|rows| file.write(&Format::of(path).encode(&rows)))?;
    Ok(Some(file))
}
