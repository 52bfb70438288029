//! What the targets share.

use std::fmt::Display;
use std::path::Path;

/// Reads bytes as a file with this name.
pub fn as_file<T, E: Display>(name: &str, bytes: &[u8], read: impl FnOnce(&Path) -> Result<T, E>) {
    let folder = tempfile::tempdir().expect("there is a folder for temporary files");
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).expect("there is room for the file");
    explain(read(&path));
}

/// Writing out an error cuts the text at its places, which may itself go wrong.
pub fn explain<T, E: Display>(result: Result<T, E>) {
    assert!(result.err().is_none_or(|error| !error.to_string().is_empty()));
}
