//! `lagflow plot`: reading any CSV file, and knowing lagflow's own.

use std::fs;
use std::path::Path;
use std::process::Command;

use lagflow::figure::{Figure, Ink, Layer};
use lagflow::table::{FileError, Table};

use crate::{legend, table};

/// Runs lagflow in a folder, and gives its exit status and messages.
pub fn lagflow(folder: &Path, arguments: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lagflow"));
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn read(text: &str) -> Result<Table, FileError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    Table::read(file.path())
}

#[test]
fn a_saved_result_gives_the_figure_that_its_command_drew() {
    let folder = tempfile::tempdir().unwrap();
    for command in [
        "run queue",
        "run queue --set nu=1 --runs 5 --show y,q",
        "sweep queue --vary tau=0.1:3:9:log --measure low=min(y) --measure high=max(q)",
        "sweep queue --vary tau=1:3:10 --vary lambda=0.1:0.4:10 --measure low=min(y)",
        "sweep queue --vary tau=1:3 --samples 20 --measure low=min(y)",
        "sweep queue --set m=2 --until 200 --vary tau=1,2,7 --measure low=min(y)",
        "sweep queue --vary tau=1,3 --every 1 --show y",
        "sweep mackey-glass --vary tau=10:20:5 --at peak",
    ] {
        lagflow(folder.path(), &format!("{command} -o a.csv --plot a.svg --size 150mm"));
        assert_eq!(lagflow(folder.path(), "plot a.csv -o b.svg --size 150mm"), (0, String::new()));
        let [direct, saved] = ["a.svg", "b.svg"].map(|name| fs::read(folder.path().join(name)));
        assert!(direct.unwrap() == saved.unwrap(), "{command}");
    }
}

#[test]
fn the_figure_is_named_after_the_file_and_mistakes_get_a_remedy() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.csv"), "time,host,load\n0,a,1\n0,b,2\n1,a,3\n1,b,4\n").unwrap();
    let (status, messages) = lagflow(folder.path(), "plot a.csv");
    assert!(status == 0 && messages.contains("`host` holds text"), "{messages}");
    assert!(folder.path().join("a.png").exists());
    assert_eq!(lagflow(folder.path(), "plot a.csv --by host -o a.pdf"), (0, String::new()));
    let (status, messages) = lagflow(folder.path(), "plot a.csv -y laod");
    assert!(status == 2 && messages.contains("did you mean `load`?"), "{messages}");
}

#[test]
fn measurements_take_the_colour_of_what_they_measure() {
    let mut figure = Figure::of_table(&table("t,x,τ", ["0,1,2", "1,2,3"]), &[]).unwrap();
    figure.overlay(&table("tau,time,other", ["2.4,0.5,1"]), "lab", &[]).unwrap();
    let panel = &figure.panels[0];
    assert_eq!(legend(panel), ["x", "τ", "τ (lab)", "other (lab)"]);
    let Layer::Dots(dots, ink) = &panel.layers[2] else { panic!("no dots") };
    assert_eq!((dots[0].x, dots[0].y, *ink), (0.5, 2.4, Ink::Series(1)));
}

#[test]
fn files_are_read_as_people_write_them() {
    let expected = table("t,load", ["0,1.5", "60,"]);
    for text in [
        "Monday\n\nt;load\n0;1,5\n60;n/a\n",
        ",t,load\n0,0,1.5\n1,60,\n",
        "t,load\n(s),(kB)\n0,1.5\n60,NaN\n",
        ",t,load\n0,2024-03-01 10:00:00,1.5\n1,2024-03-01 10:01:00,\n",
    ] {
        assert_eq!(read(text).as_ref(), Ok(&expected), "{text}");
    }
    assert_eq!(read("t,load\n0,1\n1,2 ms\n2,3\n").unwrap_err().line, Some(3));
    assert_eq!(read("a,day\n\n1,2024-03-01\n2,2024-13-01\n").unwrap_err().line, Some(4));
}

#[test]
fn a_long_file_is_read_like_a_short_one() {
    let rows: Vec<_> = (0..3000).map(|row| format!("{row},{row}.5")).collect();
    let text = format!("t,x\n{}\n", rows.join("\n"));
    assert_eq!(read(&text), Ok(table("t,x", &rows)));
    assert_eq!(read(&text.replace(',', ";").replace('.', ",")), Ok(table("t,x", &rows)));
    assert_eq!(read(&(text + "3000,1,2\n")).unwrap_err().line, Some(3002));
}
