//! Slurm's own commands.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::language::Diagnostic;

/// The least and the most time between looks at the queue. Sites ask that it be left in peace.
pub const QUEUE_PAUSE: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(60)];

/// Slurm's default for `MaxArraySize`.
const USUAL_ARRAY_SIZE: usize = 1001;

/// Starts each entry of `squeue`. A new line would not do, since a path may hold one.
const ENTRY: &str = "lagflow-entry|";

/// A job array.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub id: u64,
    /// The cluster that sbatch chose, if it was given several.
    pub cluster: Option<String>,
}

/// A task that is waiting, running or being ended.
pub struct Queued {
    pub job: Job,
    pub index: usize,
    /// Why it has not started, if it has not.
    pub waits_for: Option<String>,
}

/// Refuses options of sbatch that would undo the array.
pub fn check_options(options: &[OsString]) -> Result<(), Diagnostic> {
    for option in options.iter().map(|option| option.to_string_lossy()) {
        let remedy = match option.split('=').next().unwrap_or_default() {
            name if name == "--array" || name.starts_with("-a") => "set its size with --shards",
            "--wrap" | "--test-only" => "leave it out",
            "--wait" | "-W" => "leave it out; lagflow waits unless it is given --detach",
            _ => continue,
        };
        let cause = format!("sbatch cannot be given `{option}`, as lagflow submits the job array");
        return Err(Diagnostic::new(cause).help(remedy));
    }
    Ok(())
}

/// The most tasks that one array may have.
pub fn array_size() -> usize {
    let config = output(Command::new("scontrol").args(["show", "config"])).unwrap_or_default();
    let setting = |name| {
        let value = config.split_once(name)?.1.trim_start_matches([' ', '=']);
        value.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    };
    let limits = ["MaxArraySize", "max_array_tasks"].into_iter().filter_map(setting);
    limits.min().unwrap_or(USUAL_ARRAY_SIZE).max(1)
}

/// Submits a task for each of `numbers`. The script gets them all, and picks its own by its index.
pub fn submit(
    script: &Path,
    numbers: &[u64],
    logs: &Path,
    options: &[OsString],
) -> Result<Job, Diagnostic> {
    let mut sbatch = Command::new("sbatch");
    // Of two options with one name the later wins.
    sbatch.env_remove("SBATCH_WAIT").args(["--job-name=lagflow", "--open-mode=append"]);
    sbatch.arg(format!("--output={}", log_pattern(logs))).args(options);
    sbatch.args(["--parsable", &format!("--array=0-{}", numbers.len() - 1)]);
    let answer = output(sbatch.arg(script).args(numbers.iter().map(u64::to_string)))?;
    let job = |line: &str| {
        let mut parts = line.trim().split(';');
        Some(Job { id: parts.next()?.parse().ok()?, cluster: parts.next().map(String::from) })
    };
    answer.lines().rev().find_map(job).ok_or_else(|| {
        Diagnostic::new(format!("sbatch gave no job's number, but `{}`", answer.trim()))
            .help("check the options after `--`")
    })
}

/// The name that `submit` gives to a task's log.
pub fn log_name(job: &Job, index: usize) -> String {
    format!("{}_{index}.log", job.id)
}

/// A backslash turns off Slurm's patterns and cannot be escaped, so such a folder gets no logs.
fn log_pattern(folder: &Path) -> String {
    let folder = folder.to_str().filter(|folder| !folder.contains('\\'));
    folder.map_or("/dev/null".into(), |folder| folder.replace('%', "%%") + "/%A_%a.log")
}

/// The user's tasks on a cluster that run a script with this file name.
pub fn queue(cluster: Option<&str>, script: &str) -> Result<Vec<Queued>, Diagnostic> {
    let mut squeue = on_cluster("squeue", cluster);
    squeue.args(["--me", "--all", "--array", "--noheader"]);
    let listing = output(squeue.arg(format!("--format={ENTRY}%F|%K|%T|%r|%o")))?;
    let task = |entry: &str| {
        let [id, index, state, reason, command] = *entry.splitn(5, '|').collect::<Vec<_>>() else {
            return None;
        };
        let job = Job { id: id.parse().ok()?, cluster: cluster.map(String::from) };
        let waits_for = (state == "PENDING").then(|| reason.into());
        command.contains(script).then_some(Queued { job, index: index.parse().ok()?, waits_for })
    };
    Ok(listing.split(ENTRY).filter_map(task).collect())
}

pub fn cancel(job: &Job) -> Result<(), Diagnostic> {
    output(on_cluster("scancel", job.cluster.as_deref()).arg(job.id.to_string())).map(drop)
}

/// The command, without the filters that the user's environment may set for it.
fn on_cluster(program: &str, cluster: Option<&str>) -> Command {
    let (mut command, prefix) = (Command::new(program), program.to_uppercase() + "_");
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with(&prefix) {
            command.env_remove(name);
        }
    }
    command.args(cluster.map(|cluster| format!("--clusters={cluster}")));
    command
}

fn output(command: &mut Command) -> Result<String, Diagnostic> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.stdin(Stdio::null()).output().map_err(|error| {
        let cause = match error.kind() {
            io::ErrorKind::NotFound => format!("Slurm's `{program}` is not on the PATH"),
            _ => format!("cannot start Slurm's `{program}`: {error}"),
        };
        Diagnostic::new(cause).help("run this where Slurm's commands work, or leave out --on")
    })?;
    let [out, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    match output.status.success() {
        true => Ok(out.into()),
        false => Err(Diagnostic::new(format!("{program} failed: {}", errors.trim()))
            .help("mend that, and run the same command again")),
    }
}
