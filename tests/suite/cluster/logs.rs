//! Logs of real jobs.

use std::io::Write;

use lagflow::Study;

use super::{POLICIES, metric, with_log};
use crate::support::{Outcome, assert_near, repository, with_file};

const MACHINE: &str = "[[nodes]]\ncores = 4\n[policy]\nname = 'random'";

fn replay(path: &std::path::Path) -> Outcome<Study> {
    Ok(Study::parse(MACHINE)?.set(&format!("workload.trace={}", path.display()))?)
}

fn swf_line(submit: &str, run_time: &str, allocated: i32, requested: i32) -> String {
    format!(
        " 1 {submit} -1 {run_time} {allocated} -1 -1 {requested} -1 -1 -1 1 1 -1 -1 -1 -1 -1\r\n"
    )
}

#[test]
fn an_swf_log_is_read_plain_or_gzipped_and_skipped_lines_are_counted() -> Outcome {
    let lines = [
        ("9", "2.5", 2, -1),
        ("3", "0", -1, 3),
        ("4", "-1", 1, 1),
        ("5", "-1", 1, 1),
        ("6", "1", 0, -1),
    ];
    let lines = lines.map(|(submit, run_time, a, b)| swf_line(submit, run_time, a, b));
    let text = format!("; MaxJobs: 99\n\n{}", lines.concat());
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    packed.write_all(text.as_bytes())?;
    for (name, bytes) in [("a.swf", text.clone().into_bytes()), ("A.SWF.GZ", packed.finish()?)] {
        with_file(name, bytes, |path| -> Outcome {
            let study = replay(path)?;
            let jobs = study.jobs()?;
            assert_eq!(jobs.numbers("end").unwrap(), [3.0, 11.5]);
            assert_eq!(jobs.numbers("cores").unwrap(), [3.0, 2.0]);
            let notes = study.plan()?.notes().join("\n");
            assert!(
                notes.contains("skipped 2 lines with no run time, the first at line 5"),
                "{notes}"
            );
            assert!(notes.contains("skipped 1 line with no processors, line 7"), "{notes}");
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn a_broken_log_is_refused_at_its_line() {
    let sound = swf_line("0", "1", 1, 1);
    for (name, text, expected) in [
        ("a.swf", format!("{sound}2 5 -1 7"), "a.swf:2: an SWF line has 18 fields, and this has 4"),
        ("a.swf", sound.clone() + &swf_line("1", "ten", 1, 1), "a.swf:2: field 4, `ten`"),
        ("a.swf", swf_line("-7", "1", 1, 1), "a.swf:1: in field 2, -7 is impossible"),
        ("a.swf", "; nothing".into(), "there are no jobs"),
        ("a.swf.gz", sound, "cannot unpack"),
        ("a.csv", "arrival,work\n0,1\n1,2 s".into(), "a.csv:3: in `work`, `2 s` is not a number"),
        (
            "a.csv",
            "arrival,work,deadline\n100,4,10".into(),
            "a.csv:2: this job is due before it arrives",
        ),
        ("a.csv", "arrival,length\n0,1".into(), "a.csv:1: no column is named `work`"),
        ("a.csv", "0,1\n1,2".into(), "a.csv:1: no column is named `arrival`"),
        (
            "a.csv",
            "arrival,work,cores\n0,1,1.5".into(),
            "a.csv:2: a job cannot have 1.5 processors",
        ),
        ("a.csv", "arrival,work,origin\n0,1,1\n0,1,2".into(), "a.csv:3: there is no node 2"),
        ("a.csv", "time,work,submit\n0,1,1".into(), "a.csv:1: `time` and `submit` mean the same"),
    ] {
        let refusal =
            with_file(name, text, |path| replay(path).unwrap().solve().unwrap_err().to_string());
        assert!(refusal.contains(expected), "{refusal}");
    }
}

#[test]
fn a_csv_log_may_be_saved_in_many_ways() -> Outcome {
    for log in [
        "arrival,work\n0,1.5\n60,2",
        "timestamp,work\n1714557600,1.5\n1714557660,2",
        "Jobs of May\n\nJob ID;Run Time (s);Submit_Time\r\n\r\nb;2;60\r\na;1,5;0\r\n",
        "\u{feff}submitted\tduration\n2024-05-01T10:01:00\t2\n2024-05-01T10:00:00\t1.5",
    ] {
        let (study, _folder) = with_log(MACHINE, log)?;
        assert_eq!(study.jobs()?.numbers("end").unwrap(), [1.5, 62.0], "{log}");
    }
    Ok(())
}

#[test]
fn a_log_is_read_again_for_each_study() -> Outcome {
    let (study, folder) = with_log(MACHINE, "arrival,work\n0,1")?;
    assert_eq!(metric(&study, "makespan")?, [1.0]);
    std::fs::write(folder.path().join("jobs.csv"), "arrival,work\n0,2")?;
    assert_eq!(metric(&study, "makespan")?, [2.0]);
    Ok(())
}

/// The logs are other people's, and not part of the repository.
#[test]
fn logs_of_the_parallel_workloads_archive_replay() -> Outcome {
    for (name, cores, jobs, core_time) in [
        ("NASA-iPSC-1993-3.1-cln.swf", 128.0, 18_239.0, Some(474_238_015.0)),
        ("HPC2N-excerpt.swf", 240.0, 3145.0, None),
        ("LCG.swf.gz", 24_515.0, 188_041.0, None),
    ] {
        let path = repository("../shared/data").join(name);
        if !path.exists() {
            eprintln!("skipped: {name} is not at hand");
            continue;
        }
        let study = replay(&path)?.set(&format!("nodes.cores={cores}"))?;
        let table = study.vary(&format!("policy.name={}", POLICIES.join(",")))?.solve()?.table;
        let column = |name| table.numbers(name).unwrap();
        assert_eq!((column("jobs"), column("completed")), (vec![jobs; 11], vec![jobs; 11]));
        for (utilization, makespan) in column("utilization").into_iter().zip(column("makespan")) {
            core_time.inspect(|&sum| assert_near(name, utilization * cores * makespan, sum, 1e-9));
        }
    }
    Ok(())
}

#[test]
fn a_log_given_as_an_option_keeps_its_deadlines_unless_an_option_overrides_them() -> Outcome {
    let log = "arrival,work,deadline\n2024-05-01 10:00:00,1,2024-05-01 10:00:30";
    with_file("a.csv", log, |path| {
        let study =
            Study::load("grid-agents")?.set(&format!("workload.trace={}", path.display()))?;
        assert_eq!(study.jobs()?.numbers("deadline").unwrap(), [30.0]);
        let study = study.set("workload.slack=7")?;
        assert_eq!(study.jobs()?.numbers("deadline").unwrap(), [7.0]);
        assert!(study.plan()?.notes()[0].contains("`workload.slack` overrides"));
        Ok(())
    })
}
