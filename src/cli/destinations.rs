//! Where the command writes: a file or standard output, and a figure.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::figure::{Figure, Format, Size};
use crate::table::{OutputFile, naming};

use super::exit::Exit;

/// A file that is being written, and that names itself in its errors.
pub struct Destination {
    path: PathBuf,
    file: OutputFile,
}

impl Destination {
    pub fn open(path: &Path) -> io::Result<Self> {
        OutputFile::create(path)
            .map(|file| Self { path: path.into(), file })
            .map_err(|error| naming(path, &error))
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes).map_err(|error| naming(&self.path, &error))
    }

    pub fn complete(self) -> io::Result<()> {
        self.file.complete().map_err(|error| naming(&self.path, &error))
    }
}

/// The file of `--plot`.
pub struct Picture {
    format: Format,
    size: Option<Size>,
    destination: Destination,
}

impl Picture {
    pub fn open(path: &Path, size: Option<Size>) -> Result<Self, Exit> {
        Ok(Self { format: Format::of(path)?, size, destination: Destination::open(path)? })
    }

    pub fn draw(mut self, mut figure: Figure) -> Result<(), Exit> {
        figure.size = self.size.or(figure.size);
        self.destination.write(&figure.render(self.format)?)?;
        Ok(self.destination.complete()?)
    }
}

/// Refuses to write over one of the `inputs`, or to write two things to one file.
pub fn check_distinct<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    outputs: &[&Path],
) -> Result<(), Exit> {
    let identity = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let mut taken: Vec<_> =
        inputs.into_iter().filter(|path| path.is_file()).map(identity).collect();
    for output in outputs {
        if taken.contains(&identity(output)) {
            let cause = format!("{} is read or written by this command already", output.display());
            return Err(Exit::bad_input(cause + "\n  = help: choose another name for the result"));
        }
        taken.push(identity(output));
    }
    Ok(())
}
