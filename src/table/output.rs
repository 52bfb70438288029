//! Writes a file so that a failure leaves the old one whole.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// A file that appears, or replaces the old one, only at [`Self::complete`]. Until then it has no
/// name, so a command that is killed leaves nothing. A pipe or a device is written to directly.
pub struct OutputFile {
    path: PathBuf,
    file: File,
    /// The file to replace, unless this is a pipe or a device.
    destination: Option<PathBuf>,
}

/// A finished file that needs only to be renamed, which a full disk cannot prevent.
pub(crate) struct Staged(Option<(TempPath, PathBuf)>);

impl OutputFile {
    /// Fails at once if the file could not be written.
    pub fn create(path: &Path) -> io::Result<Self> {
        let destination = destination(path)?;
        let file = match &destination {
            Some(destination) => tempfile::tempfile_in(folder_of(destination)),
            None => File::options().append(true).open(path),
        };
        Ok(Self { path: path.into(), file: file.map_err(unwritable(path))?, destination })
    }

    /// Writes a whole file. An error names it.
    pub fn save(path: &Path, contents: &[u8]) -> io::Result<()> {
        let mut file = Self::create(path)?;
        file.write_all(contents)?;
        file.complete()
    }

    /// Puts the file in its place.
    pub fn complete(self) -> io::Result<()> {
        self.sync()?;
        let path = self.path.clone();
        self.stage(&path)?.commit()
    }

    /// Waits until the contents would outlast a power cut.
    pub(crate) fn sync(&self) -> io::Result<()> {
        let synced = self.destination.as_ref().map_or(Ok(()), |_| self.file.sync_data());
        synced.map_err(unwritable(&self.path))
    }

    /// Gives the file a passing name, and the permissions of `model` if that exists.
    pub(crate) fn stage(mut self, model: &Path) -> io::Result<Staged> {
        let Some(destination) = self.destination else { return Ok(Staged(None)) };
        let give_name = |name: &Path| {
            if link(&self.file, model, name).is_ok() {
                return Ok(None);
            }
            File::create_new(name).map(Some)
        };
        let draft = tempfile::Builder::new()
            .prefix(".lagflow-")
            .suffix(".part")
            .make_in(folder_of(&destination), give_name);
        let (copy, name) = draft.map_err(unwritable(&self.path))?.into_parts();
        let fill = |mut copy: File| {
            copy_permissions(model, &copy)?;
            self.file.rewind()?;
            io::copy(&mut self.file, &mut copy)?;
            copy.sync_data()
        };
        copy.map_or(Ok(()), fill).map_err(unwritable(&self.path))?;
        Ok(Staged(Some((name, destination))))
    }
}

impl Staged {
    pub fn commit(self) -> io::Result<()> {
        let Some((name, destination)) = self.0 else { return Ok(()) };
        name.persist(&destination).map_err(|failure| unwritable(&destination)(failure.error))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(unwritable(&self.path))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Names a file that has no name. Where that cannot be done, the file is copied.
#[cfg(target_os = "linux")]
fn link(file: &File, model: &Path, name: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, linkat};
    use std::os::fd::AsRawFd;

    copy_permissions(model, file)?;
    let open = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(linkat(CWD, open, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// The file that writing to `path` would replace, or none for a pipe or a device.
pub(crate) fn destination(path: &Path) -> io::Result<Option<PathBuf>> {
    let existing = fs::metadata(path).ok();
    // `/dev/stdout` may be a link to an ordinary file that the shell holds open.
    let is_stream = path.starts_with("/dev/fd")
        || path.starts_with("/proc")
        || path.parent() == Some(Path::new("/dev"));
    if is_stream || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return Ok(None);
    } else if existing.is_some() {
        File::options().append(true).open(path).map_err(unwritable(path))?;
    }
    Ok(Some(behind_links(path)))
}

/// The name of something that is kept beside a file: the file's own, and then `suffix`.
pub(crate) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = behind_links(path).into_os_string();
    name.push(suffix);
    name.into()
}

/// Makes `file` as private as `model` is, if that exists.
pub(crate) fn copy_permissions(model: &Path, file: &File) -> io::Result<()> {
    match fs::metadata(model).map(|metadata| metadata.permissions()) {
        Ok(wanted) if wanted != file.metadata()?.permissions() => file.set_permissions(wanted),
        _ => Ok(()),
    }
}

/// Makes an error name the file that could not be written.
pub(crate) fn unwritable(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| {
        let cause = match error.kind() {
            io::ErrorKind::NotFound => "its folder does not exist".into(),
            _ => error.to_string(),
        };
        io::Error::new(error.kind(), format!("cannot write {}: {cause}", path.display()))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| folder != &Path::new("")).unwrap_or(Path::new("."))
}

/// The file that a chain of symbolic links leads to, whether it exists or not.
fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_path_buf()), follow).take(40).last().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_that_cannot_be_linked_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("x.csv");
        let mut output = OutputFile::create(&path).unwrap();
        // This is the draft on a file system that has no nameless files.
        output.file = tempfile::NamedTempFile::new_in(&folder).unwrap().into_file();
        output.write_all(b"whole").unwrap();
        output.complete().unwrap();
        assert_eq!(fs::read(path).unwrap(), b"whole");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
