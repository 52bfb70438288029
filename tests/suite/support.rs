//! What several topics need: files, the command, and numbers out of a study.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use lagflow::table::FileError;
use lagflow::{Diagnostics, Model, Study};

/// What a test gives, so that it can use `?`.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A path within the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The folder of real networks, which is not part of the repository.
pub fn topology_zoo() -> Option<PathBuf> {
    Some(repository("../shared/data")).filter(|folder| folder.exists())
}

/// The files with this extension anywhere under a folder, in order.
pub fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(files_under(&path, extension));
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// What `read` makes of a file with this name and content.
pub fn with_file<T>(name: &str, content: impl AsRef<[u8]>, read: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, content).unwrap();
    read(&path)
}

/// Asserts that a file was refused at this line, with these words in the message.
#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T, FileError>, line: usize, words: &str) {
    let error = result.expect_err(words);
    assert!(error.line == Some(line) && error.message.contains(words), "{error}");
}

/// How the command ended. A signal leaves no status.
#[derive(Debug)]
pub struct Finished {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs the command in a folder.
pub fn lagflow(folder: &Path, args: impl IntoIterator<Item = impl AsRef<str>>) -> Finished {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lagflow"));
    command.current_dir(folder).args(args.into_iter().map(|arg| arg.as_ref().to_owned()));
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished {
        status: output.status.code(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// A study of a model's text.
pub fn study(text: &str) -> Result<Study, Diagnostics> {
    Model::parse(text).map(Study::new)
}

/// A study of a built-in model, with settings parted by spaces.
pub fn built_in(name: &str, settings: &str) -> Result<Study, Diagnostics> {
    settings.split_whitespace().try_fold(Study::new(Model::load(name)?), Study::set)
}

/// Measures of one run, which must succeed. One with no value is NaN.
pub fn measures<const N: usize>(study: &Study, formulas: [&str; N]) -> Outcome<[f64; N]> {
    let study = formulas.into_iter().try_fold(study.clone(), Study::measure)?;
    let results = study.solve()?;
    assert_eq!(results.report.first_failure, None);
    let row = results.table.rows().next().unwrap();
    Ok(std::array::from_fn(|column| row[column].number().unwrap_or(f64::NAN)))
}

/// Asserts that the error is within a share of 1 + |expected|.
#[track_caller]
pub fn assert_near(what: &str, got: f64, expected: f64, within: f64) {
    assert!(
        (got - expected).abs() <= within * (1.0 + expected.abs()),
        "{what} is {got}, not {expected}"
    );
}

/// Asserts that nothing is wrong, and otherwise lists all that is.
#[track_caller]
pub fn assert_no_faults(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<_> = faults.into_iter().collect();
    assert!(faults.is_empty(), "{} wrong:\n{}", faults.len(), faults.join("\n"));
}
