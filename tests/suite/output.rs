//! What the command leaves in files and pipes.

use std::fs;
use std::path::Path;

use crate::support::{Finished, lagflow, with_file};

/// x = 1/(1 - at), which diverges within the run if a > 1/2.
fn in_folder(test: impl FnOnce(&Path, &dyn Fn(&str) -> Finished)) {
    with_file("m.lag", "param a = 0; state x = 1; x' = a*x^2; time 0..2", |model| {
        let folder = model.parent().unwrap();
        test(folder, &|command| lagflow(folder, command.split(' ')));
    });
}

#[test]
fn only_a_complete_run_replaces_a_file() {
    in_folder(|folder, run| {
        let read = |name| fs::read_to_string(folder.join(name)).unwrap();
        for name in ["x.csv", "x.svg"] {
            fs::write(folder.join(name), "old").unwrap();
        }
        for (setting, status) in [("a=1", 3), ("b=1", 2)] {
            let done = run(&format!("run m.lag -o x.csv --plot x.svg --set {setting}"));
            assert_eq!(done.status, Some(status));
            assert_eq!([read("x.csv"), read("x.svg")], ["old", "old"]);
            assert_eq!(fs::read_dir(folder).unwrap().count(), 3, "a draft is left");
        }
        assert_eq!(run("run m.lag -o x.csv --at 2").status, Some(0));
        assert_eq!(read("x.csv"), "t,x\n2,1\n");
    });
}

#[test]
fn a_sweep_marks_a_failed_row_and_writes_the_others() {
    in_folder(|folder, run| {
        let done = run("sweep m.lag --vary a=1,0 --measure end=final(x) -o x.csv");
        assert!(done.status == Some(3) && done.stderr.contains("1 of 2"), "{done:?}");
        let written = fs::read_to_string(folder.join("x.csv")).unwrap();
        assert!(
            written.starts_with("a,end,status\n1,,diverged") && written.ends_with("\n0,1,ok\n"),
            "{written}"
        );
    });
}

#[cfg(unix)]
#[test]
fn a_pipe_is_written_to_and_not_replaced() {
    use std::os::unix::fs::FileTypeExt;

    in_folder(|folder, run| {
        let pipe = folder.join("pipe.csv");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let path = pipe.clone();
        let reader = std::thread::spawn(|| fs::read_to_string(path).unwrap());
        assert_eq!(run("run m.lag --at 2 -o pipe.csv").status, Some(0));
        assert!(fs::metadata(pipe).unwrap().file_type().is_fifo());
        assert_eq!(reader.join().unwrap(), "t,x\n2,1\n");
    });
}

#[test]
fn rows_are_not_written_under_the_name_of_a_figure_or_an_archive() {
    let folder = tempfile::tempdir().unwrap();
    for (command, advice) in [
        ("run queue -o y.png", "--plot"),
        ("sweep queue --vary tau=1,2 -o y.csv.gz", ".parquet"),
        ("sweep queue --vary tau=1,2 --measure tau=min(y)", "two columns would be named"),
        ("run queue --set m=4e7", "too many"),
    ] {
        let done = crate::support::lagflow(folder.path(), command.split(' '));
        assert!(done.status == Some(2) && done.stderr.contains(advice), "{done:?}");
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}
