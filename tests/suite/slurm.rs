//! `--on slurm`, against the real Slurm that `.ci/with-slurm` starts.

use std::io::{self, Write};
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use crate::sweeps::{Folder, KINDS, MODEL, Running};

/// A Slurm that merely happens to be there may be a real cluster, and is left alone.
fn is_skipped(test: &str) -> bool {
    let is_skipped = std::env::var_os("LAGFLOW_TEST_SLURM").is_none();
    if is_skipped {
        // The harness would hide what `eprintln!` says.
        let note = format!("skipped: the Slurm test of {test}; run it under .ci/with-slurm\n");
        _ = io::stderr().write_all(note.as_bytes());
    }
    is_skipped
}

fn slurm(program: &str, args: &[&str]) -> String {
    String::from_utf8(Command::new(program).args(args).output().unwrap().stdout).unwrap()
}

/// The tasks of the jobs that have this name.
fn tasks(name: &str) -> Vec<String> {
    let listed = slurm("squeue", &["--noheader", "--array", "--format=%i", "--name", name]);
    listed.lines().map(String::from).collect()
}

fn release(name: &str) {
    tasks(name).iter().for_each(|task| _ = slurm("scontrol", &["release", task]));
}

/// Starts a sweep whose tasks are held, and waits until so many are in the queue.
fn start_held(folder: &Folder, command: &str, name: &str, count: usize) -> Running {
    let mut running = folder.start(&format!("{command} -- --hold --job-name '{name}'"));
    while tasks(name).len() < count {
        assert!(!running.has_ended(), "{:?}", finish(running, name));
        sleep(Duration::from_millis(100));
    }
    running
}

/// Releases its tasks until the command ends, and gives its status and its messages.
fn finish(mut running: Running, name: &str) -> (Option<i32>, String) {
    while !running.has_ended() {
        release(name);
        sleep(Duration::from_millis(300));
    }
    let said = io::read_to_string(running.0.stderr.take().unwrap()).unwrap();
    (running.0.wait().unwrap().code(), said)
}

#[test]
fn a_sweep_with_a_cancelled_task_gives_the_bytes_of_a_local_one() {
    if is_skipped("a cancelled task") {
        return;
    }
    let folder = Folder::named("it's \"$HOME\" `id` 100%j ");
    folder.write("my $model.lag", MODEL);
    let sweep = r#"sweep 'my $model.lag' --vary a=0:0.55:50 --vary trace=5,=b --rtol 1e-6
        --measure "it's \"\$1\" \`id\` \\ τ; *=max(y) - min(y')" --measure=-final\(n\)"#;
    let local = folder.run(&format!("{sweep} -o local.csv --plot local.svg"));
    assert_eq!(local.status, Some(3), "{local:?}");

    let (output, name) = ("a $b %A.csv", "one $two three");
    let command = format!("{sweep} -o '{output}' --plot x.svg --on slurm --shards 6");
    let running = start_held(&folder, &command, name, 6);
    folder.assert_refuses(&command, &["another command is writing"]);
    slurm("scancel", &[&tasks(name)[1]]);
    let (status, said) = finish(running, name);
    assert_eq!(said.matches("of 6 again").count(), 1, "{said}");
    assert!(status == Some(3) && said.ends_with(&local.stderr), "{said}");
    folder.assert_same(output, "local.csv");
    folder.assert_same("x.svg", "local.svg");
    assert_eq!(folder.leftovers(), [""; 0]);
}

#[test]
fn a_sweep_is_detached_from_restarted_and_rejoined() {
    if is_skipped("detaching") {
        return;
    }
    let (folder, name) = (Folder::named("back\\slash"), "detached");
    let command = format!("{} -o x.parquet --on slurm --shards 3", KINDS[5]);
    let detach = |options| folder.run(&format!("{command} {options} --detach -- --hold -J {name}"));
    assert_eq!(detach("--seed 2").status, Some(0));
    let first = tasks(name);
    folder.assert_refuses(&command, &["another sweep", "--seed=2", "--restart"]);
    assert_eq!(detach("--restart").status, Some(0));
    let second = tasks(name);
    assert!(second.len() == 3 && first.len() == 3 && !second.contains(&first[0]));
    assert!(detach("").stderr.contains("0 of 3 shards are complete") && tasks(name) == second);

    release(name);
    let rejoined = folder.run(&command);
    assert!(rejoined.status == Some(3) && !rejoined.stderr.contains("submitted"), "{rejoined:?}");
    folder.run(&format!("{} -o local.parquet", KINDS[5]));
    folder.assert_same("x.parquet", "local.parquet");
    assert_eq!(folder.leftovers(), [""; 0]);
}

#[test]
fn a_shard_that_keeps_failing_is_given_up_with_its_log() {
    if is_skipped("a failing task") {
        return;
    }
    let folder = Folder::named("100%j");
    let command = "sweep m.lag --vary b=1,2 -o x.csv --on slurm --shards 1";
    folder.assert_refuses(&format!("{command} -- --partition=none"), &["invalid partition"]);
    assert_eq!(folder.leftovers(), [""; 0]);

    let running = start_held(&folder, command, "failing", 1);
    folder.write("m.lag", MODEL.replace("10*b", "11*b"));
    let (status, said) = finish(running, "failing");
    assert!(status == Some(2) && said.contains("shard 1/1 ended 3 times"), "{said}");
    assert!(said.contains("has changed since") && !folder.path("x.csv").exists(), "{said}");
}

#[test]
fn without_slurm_the_command_says_what_is_missing() {
    let (folder, command) = (Folder::new(), "sweep m.lag --vary b=1,2 -o x.csv --on slurm");
    let done = folder.command(command).env("PATH", folder.path("nowhere")).output().unwrap();
    let said = String::from_utf8_lossy(&done.stderr);
    assert!(
        done.status.code() == Some(2) && said.contains("`sbatch` is not on the PATH"),
        "{said}"
    );
    assert_eq!(folder.leftovers(), [""; 0]);
    folder.assert_refuses(&format!("{command} -- --array=1-3"), &["--shards"]);
}
