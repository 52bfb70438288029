//! Files that last as long as a test needs them.

use std::path::Path;

use lagflow::table::FileError;

/// What `read` makes of a file with this name and content.
pub fn with_file<T>(name: &str, content: impl AsRef<[u8]>, read: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    read(&path)
}

/// Asserts that a file was refused at this line, with these words in the message.
#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T, FileError>, line: usize, words: &str) {
    let error = result.expect_err(words);
    assert!(error.line == Some(line) && error.message.contains(words), "{error}");
}
