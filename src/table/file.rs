//! Files as text, and errors that point into them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The size of the largest file that [`read_text`] accepts.
pub const MAX_FILE_BYTES: u64 = 100_000_000;

/// What is wrong with a file, shown as `path:line: cause; remedy`.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}{}: {message}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct FileError {
    /// The file.
    pub path: PathBuf,
    /// The line, counted from 1, unless the file as a whole is at fault.
    pub line: Option<usize>,
    /// The cause, then the remedy.
    pub message: String,
}

impl FileError {
    /// An error at a line of a file or, given `None`, about all of it.
    pub fn new(path: &Path, line: impl Into<Option<usize>>, message: impl Into<String>) -> Self {
        Self { path: path.to_owned(), line: line.into(), message: message.into() }
    }

    pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Self {
        let message = if error.kind() == io::ErrorKind::FileTooLarge {
            format!("the file is over the limit of {} MB; shorten it", MAX_FILE_BYTES / 1_000_000)
        } else if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::UnexpectedEof)
        {
            format!("cannot unpack the file: {error}; fetch it again, or rename it if it is plain")
        } else {
            format!("cannot read the file: {error}; check its path and permissions")
        };
        Self::new(path, None, message)
    }
}

/// The text of a file, with every line end as `\n`.
///
/// The file is UTF-8, or UTF-16 with a byte-order mark. Invalid bytes become U+FFFD.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    read_through(path, |file| file)
}

/// The same for a gzipped file, with the limit on what comes out of it.
pub fn read_gzipped_text(path: &Path) -> Result<String, FileError> {
    read_through(path, flate2::read::MultiGzDecoder::new)
}

fn read_through<R: Read>(path: &Path, unpack: fn(File) -> R) -> Result<String, FileError> {
    let bytes = read_bytes(path, unpack).map_err(|error| FileError::unreadable(path, &error))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.into()
    })
}

fn read_bytes<R: Read>(path: &Path, unpack: fn(File) -> R) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut bytes = Vec::new();
    // A pipe states no size, so the read is bounded as well.
    if file.metadata()?.len() > MAX_FILE_BYTES
        || unpack(file).take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES
    {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}
