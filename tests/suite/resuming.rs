//! A sweep that is stopped, in any way, ends as an unbroken one does.

use std::io::{self, BufRead, BufReader};
use std::thread::sleep;
use std::time::Duration;
use std::{fs, process};

use lagflow::store::{Origin, Provenance, Saving, Settings};
use lagflow::{Plan, Study};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::support::Outcome;
use crate::sweeps::{Folder, MODEL, Running};

/// A sweep that lasts for several marks of its checkpoint. Points fail from its start to its end.
const LONG: &str = "sweep m.lag --vary b=1:2:100 --vary a=0:0.51:60 --measure top=max(y)";

/// One that no test waits for.
const ENDLESS: &str = "sweep m.lag --vary b=1:2:10000000 --measure top=max(y) --threads 1 -o x.csv";

fn marks(folder: &Folder, output: &str) -> usize {
    let log = fs::read(folder.path(&format!("{output}.lagflow-checkpoint"))).unwrap_or_default();
    log.iter().filter(|&&byte| byte == b'\n').count().saturating_sub(1)
}

/// Starts a sweep, and waits until it has saved more than before, or has ended.
fn advancing(folder: &Folder, command: &str, output: &str) -> Running {
    let before = marks(folder, output);
    let mut running = folder.start(command);
    while marks(folder, output) <= before && !running.has_ended() {
        sleep(Duration::from_millis(2));
    }
    running
}

#[test]
fn a_sweep_killed_at_random_moments_ends_as_an_unbroken_one() {
    let (folder, mut random) = (Folder::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    for format in ["csv", "parquet"] {
        let (whole, output) = (format!("whole.{format}"), format!("x.{format}"));
        let unbroken = folder.run(&format!("{LONG} -o {whole} --plot whole.svg"));
        assert_eq!(unbroken.status, Some(3), "{unbroken:?}");
        folder.write(&output, "old");
        let command = format!("{LONG} -o {output} --plot x.svg");
        for round in 0..6 {
            let slowed = format!("{command} --threads 1");
            let running = match round % 3 {
                0 => advancing(&folder, &slowed, &output),
                _ => folder.start(&slowed),
            };
            sleep(Duration::from_micros(random.random_range(0..60_000)));
            drop(running);
            assert!([b"old".into(), folder.read(&whole)].contains(&folder.read(&output)));
        }
        drop(advancing(&folder, &format!("{command} --threads 1"), &output));
        let was_saved = marks(&folder, &output) > 0;
        let resumed = folder.run(&command);
        assert_eq!(resumed.stderr.starts_with("resuming"), was_saved, "{resumed:?}");
        assert!(resumed.status == Some(3) && resumed.stderr.ends_with(&unbroken.stderr));
        folder.assert_same(&output, &whole);
        folder.assert_same("x.svg", "whole.svg");
        assert_eq!(folder.leftovers(), [""; 0]);
    }
}

#[cfg(unix)]
#[test]
fn a_sweep_whose_writes_fail_ends_as_an_unbroken_one() {
    let (folder, mut random) = (Folder::new(), Xoshiro256PlusPlus::seed_from_u64(2));
    for format in ["csv", "parquet"] {
        let (whole, output) = (format!("whole.{format}"), format!("x.{format}"));
        folder.run(&format!("{LONG} -o {whole}"));
        folder.write(&output, "old");
        let sweep = folder.command(&format!("{LONG} -o {output}"));
        let (mut blocks, mut failures) = (0, 0);
        loop {
            let limit = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\"");
            let mut shell = process::Command::new("sh");
            shell.args(["-c", &limit, "sh"]).arg(sweep.get_program()).args(sweep.get_args());
            let done = shell.current_dir(folder.path("")).output().unwrap();
            if done.status.code() == Some(3) {
                break;
            }
            let message = String::from_utf8_lossy(&done.stderr);
            assert!(done.status.code() == Some(2) && message.contains("cannot write"), "{done:?}");
            assert_eq!(folder.text(&output), "old");
            (blocks, failures) = (blocks + random.random_range(1..100), failures + 1);
        }
        assert!(failures > 2);
        folder.assert_same(&output, &whole);
        assert_eq!(folder.leftovers(), [""; 0]);
    }
}

/// A study of each kind of sweep, with its plan.
fn plans(folder: &Folder) -> Outcome<Vec<(Study, Plan)>> {
    let model = Study::load(folder.path("m.lag"))?.threads(1)?;
    let varied = model.clone().vary("b=1,2")?.vary("a=0.55:0:700")?;
    let studies = [
        varied.clone().measure("max(y)")?,
        varied.clone().at("1,2")?.threads(2)?,
        varied.at("peak")?,
        model.clone().vary("a=0.55:0:50")?.runs(29)?.at("1,2")?,
        model.vary("a=0:0.55")?.samples(1400)?.measure("final(n)")?,
    ];
    let planned = studies.into_iter().map(|study| study.plan().map(|plan| (study, plan)));
    let mut plans = planned.collect::<Result<Vec<_>, _>>()?;
    let chart = Study::load(folder.path("steady.lag"))?.vary("c=-0.2:1:50")?;
    plans.push((chart.clone(), chart.stability_chart()?));
    Ok(plans)
}

fn open<'a>(folder: &Folder, (study, plan): &'a (Study, Plan), name: &str) -> Outcome<Saving<'a>> {
    let origin = Origin::new("sweep", &serde_json::json!({}), study, plan)?;
    Ok(Saving::open(plan, origin, &folder.path(name), Settings::default())?)
}

/// Cancels a sweep once its checkpoint has so many marks.
fn stop_at(count: usize, folder: &Folder, planned: &(Study, Plan), name: &str) -> Outcome {
    let watch = |_| {
        sleep(Duration::from_millis(110));
        if marks(folder, name) < count { Ok(()) } else { Err(io::Error::other("cancelled")) }
    };
    let stopped = open(folder, planned, name)?.run(None, watch);
    assert_eq!(stopped.unwrap_err().to_string(), "error: cancelled");
    Ok(())
}

#[test]
fn every_kind_of_sweep_goes_on_from_its_checkpoint() -> Outcome {
    let folder = Folder::new();
    for planned in plans(&folder)? {
        let unbroken = planned.1.solve()?;
        for [whole, name] in [["whole.csv", "x.csv"], ["whole.parquet", "x.parquet"]] {
            open(&folder, &planned, whole)?.run(None, |_| Ok(()))?;
            stop_at(1, &folder, &planned, name)?;
            let (saving, mut kept) = (open(&folder, &planned, name)?, planned.1.header());
            let (done, points) = saving.resumed();
            assert!(0 < done && done < points);
            let (provenance, work) = saving.run(Some(&mut kept), |_| Ok(()))?;
            folder.assert_same(name, whole);
            assert!(kept == unbroken.table);
            assert!(provenance.failures.count > 0);
            assert_eq!(provenance.failures, (&unbroken.report).into());
            assert!(work.steps == 0 || work.steps < unbroken.report.work.steps);
            Provenance::read(&folder.path(name))?.verify(&folder.path(name))?;
        }
    }
    Ok(())
}

/// A power cut may leave either file short, or with wrong bytes.
#[test]
fn a_damaged_checkpoint_is_trusted_only_as_far_as_it_is_sound() -> Outcome {
    let (folder, mut random) = (Folder::new(), Xoshiro256PlusPlus::seed_from_u64(3));
    let planned = plans(&folder)?.remove(5);
    open(&folder, &planned, "whole.csv")?.run(None, |_| Ok(()))?;
    stop_at(5, &folder, &planned, "x.csv")?;
    let names = ["x.csv.lagflow-checkpoint", "x.csv.lagflow-rows"];
    let (sound, mut starts) = (names.map(|name| folder.read(name)), Vec::new());
    for round in 0..30 {
        let mut files = sound.clone();
        let file = &mut files[usize::from(round % 3 > 0)];
        let place = random.random_range(0..file.len());
        if round % 3 == 2 {
            file[place] ^= 1
        } else {
            file.truncate(place)
        }
        names.iter().zip(files).for_each(|(name, bytes)| folder.write(name, bytes));
        let saving = open(&folder, &planned, "x.csv")?;
        starts.push(saving.resumed().0);
        saving.run(None, |_| Ok(()))?;
        folder.assert_same("x.csv", "whole.csv");
    }
    assert!(starts.contains(&0) && starts.iter().any(|&start| start > 1), "{starts:?}");
    Ok(())
}

#[test]
fn the_checkpoint_of_another_sweep_is_neither_used_nor_lost() {
    let folder = Folder::new();
    let running = advancing(&folder, ENDLESS, "x.csv");
    for options in ["", "--restart", "--seed 2"] {
        folder.assert_refuses(&format!("{ENDLESS} {options}"), &["another command is writing"]);
    }
    drop(running);
    let kept = || ["x.csv.lagflow-checkpoint", "x.csv.lagflow-rows"].map(|name| folder.read(name));
    let before = kept();
    for option in ["seed 2", "set a=0.1", "until 1", "rtol 1e-5", "method radau", "runs 2"] {
        let name = option.split(' ').next().unwrap();
        folder
            .assert_refuses(&format!("{ENDLESS} --{option}"), &[&format!("--{name}"), "--restart"]);
    }
    folder.assert_refuses(&format!("{ENDLESS} --shard 1/2"), &["of shard 1/1"]);
    for (name, changed, words) in [
        ("m.lag", MODEL.replace("10*b", "11*b"), "model"),
        ("5", "t,u\n0,1\n2,4\n".into(), "data in 5"),
    ] {
        let original = folder.read(name);
        folder.write(name, changed);
        folder.assert_refuses(ENDLESS, &["another sweep", words]);
        folder.write(name, original);
    }
    assert_eq!(folder.run("run m.lag -o x.csv").status, Some(0));
    assert!(kept() == before);

    let mut same = folder.start(&ENDLESS.replace("--threads 1", "--seed 1 --threads 2"));
    let said = BufReader::new(same.0.stderr.take().unwrap()).lines().next();
    assert!(said.unwrap().unwrap().starts_with("resuming x.csv"));
    drop(same);
    let other = "sweep m.lag --vary b=1,2 --at 0 --show x -o x.csv --restart";
    assert_eq!(folder.run(other).status, Some(0));
    assert_eq!(folder.text("x.csv"), "b,t,x,status\n1,0,1,ok\n2,0,1,ok\n");
    assert_eq!(folder.leftovers(), [""; 0]);
}

#[test]
fn a_killed_run_leaves_nothing() {
    let folder = Folder::new();
    // The figure's draft is made before the header is printed.
    let mut command = folder.command("run mackey-glass --until 1e8 --plot x.svg");
    let mut running = Running(command.stdout(process::Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(running.0.stdout.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().starts_with("t,"));
    drop(running);
    assert!(folder.leftovers().is_empty() && !folder.path("x.svg").exists());
}

#[cfg(unix)]
#[test]
fn what_is_kept_beside_a_private_file_is_private() -> Outcome {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::new();
    let is_private =
        |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o77 == 0;
    folder.write("x.csv", "old");
    fs::set_permissions(folder.path("x.csv"), fs::Permissions::from_mode(0o600))?;
    drop(advancing(&folder, ENDLESS, "x.csv"));
    assert!(is_private("x.csv.lagflow-checkpoint") && is_private("x.csv.lagflow-rows"));
    for command in ["sweep m.lag --vary b=1,2 --restart -o x.csv", "run m.lag -o x.csv"] {
        assert_eq!(folder.run(command).status, Some(0));
        assert!(is_private("x.csv") && is_private("x.csv.lagflow.json"));
    }
    Ok(())
}
