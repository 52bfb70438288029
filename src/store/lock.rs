//! Keeps a second command away from what one is writing.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use same_file::Handle;

use crate::language::Diagnostic;
use crate::study::Error;
use crate::table::unwritable;

/// An open file that no other command holds. The system frees it however this command ends.
pub struct Lock(pub File);

impl Lock {
    /// Opens or creates the file at `path`, which guards `output`.
    pub fn take(path: &Path, output: &Path) -> Result<Self, Error> {
        Self::try_take(path).map_err(unwritable(output))?.ok_or_else(|| {
            let cause = format!("another command is writing {}", output.display());
            Diagnostic::new(cause).help("wait for it, stop it, or choose another name").into()
        })
    }

    fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        // Any other error means a file system without locks, as some clusters have.
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Ok(None);
        }
        // The last holder may have removed the file between its opening and its locking here.
        let own = Handle::from_file(file.try_clone()?)?;
        Ok(Handle::from_path(path).is_ok_and(|named| named == own).then_some(Self(file)))
    }
}

/// A child that another thread is starting holds the file for a moment, so closing it is not enough.
impl Drop for Lock {
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}
