//! Simulated clusters.

mod bad_scenarios;
mod logs;
mod properties;
mod schedules;
mod studies;
mod systems;
mod theory;

use lagflow::{Study, Table};

use crate::support::Outcome;

const POLICIES: [&str; 11] = [
    "mpiab",
    "grid-agents",
    "oscillation",
    "farmer-worker",
    "pcddb",
    "random",
    "round-robin",
    "static",
    "centralized",
    "shortest-queue",
    "work-stealing",
];

/// A built-in scenario or the text of one, with settings parted by spaces.
fn scenario(name_or_text: &str, settings: &str) -> Outcome<Study> {
    let study = match name_or_text.contains('[') {
        true => Study::parse(name_or_text)?,
        false => Study::load(name_or_text)?,
    };
    Ok(settings.split_whitespace().try_fold(study, Study::set)?)
}

/// One metric of each point: its mean, if there are several runs.
fn metric(study: &Study, name: &str) -> Outcome<Vec<f64>> {
    let results = study.clone().show(name)?.solve()?;
    assert_eq!(results.report.first_failure, None);
    Ok(results.table.numbers(name).unwrap())
}

fn statuses(jobs: &Table) -> Vec<&str> {
    jobs.rows().map(|row| row[row.len() - 1].text().unwrap()).collect()
}

/// A study of the jobs in a CSV log, which lasts as long as the folder.
fn with_log(text: &str, log: &str) -> Outcome<(Study, tempfile::TempDir)> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("jobs.csv"), log)?;
    let path = folder.path().join("scenario.toml");
    std::fs::write(&path, format!("{text}\n[workload]\ntrace = 'jobs.csv'"))?;
    Ok((Study::load(path)?, folder))
}
