//! Writes a file so that a failure leaves the old one whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A file that appears, or replaces the old one, only at [`Self::complete`]. A pipe or a device is
/// written to directly.
pub struct OutputFile(Kind);

enum Kind {
    Staged { draft: NamedTempFile, destination: PathBuf },
    Direct(File),
}

impl OutputFile {
    /// Fails at once if the file could not be written.
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        // `/dev/stdout` may be a link to an ordinary file that the shell holds open.
        let is_stream = path.starts_with("/dev/fd")
            || path.starts_with("/proc")
            || path.parent() == Some(Path::new("/dev"));
        if is_stream || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return File::options().append(true).open(path).map(|file| Self(Kind::Direct(file)));
        }
        let destination = behind_links(path);
        let mut builder = tempfile::Builder::new();
        builder.prefix(".lagflow-").suffix(".part");
        if existing.is_some() {
            File::options().append(true).open(&destination)?;
        }
        let folder = destination
            .parent()
            .filter(|folder| folder != &Path::new(""))
            .unwrap_or(Path::new("."));
        let draft = builder.make_in(folder, |draft| File::create_new(draft))?;
        if let Some(metadata) = existing {
            draft.as_file().set_permissions(metadata.permissions())?;
        }
        Ok(Self(Kind::Staged { draft, destination }))
    }

    /// Writes a whole file. An error names it.
    pub fn save(path: &Path, contents: &[u8]) -> io::Result<()> {
        let write = |mut file: Self| file.write_all(contents).and_then(|()| file.complete());
        Self::create(path).and_then(write).map_err(|error| naming(path, &error))
    }

    /// Puts the file in its place.
    pub fn complete(self) -> io::Result<()> {
        let Kind::Staged { draft, destination } = self.0 else { return Ok(()) };
        draft.as_file().sync_data()?;
        draft.persist(destination).map(drop).map_err(|failure| failure.error)
    }

    fn file(&mut self) -> &mut File {
        match &mut self.0 {
            Kind::Staged { draft, .. } => draft.as_file_mut(),
            Kind::Direct(file) => file,
        }
    }
}

/// The same error, as that of writing to `path`.
pub(crate) fn naming(path: &Path, error: &io::Error) -> io::Error {
    let cause = if error.kind() == io::ErrorKind::NotFound {
        "its folder does not exist".into()
    } else {
        error.to_string()
    };
    io::Error::new(error.kind(), format!("cannot write {}: {cause}", path.display()))
}

/// The file that a chain of symbolic links leads to, whether it exists or not.
fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_path_buf()), follow).take(40).last().unwrap_or_default()
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file().flush()
    }
}
