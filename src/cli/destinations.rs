//! Where the command writes: a file or standard output, and a figure.

use std::io::{self, Write};
use std::path::Path;

use crate::figure::{Figure, Format, Size};
use crate::table::OutputFile;

use super::exit::Exit;

/// Writes to standard output. A figure that `is_awaited` is still wanted when the rows are not.
pub fn print(bytes: &[u8], is_awaited: bool) -> io::Result<()> {
    io::stdout().write_all(bytes).or_else(|error| match error.kind() {
        io::ErrorKind::BrokenPipe if is_awaited => Ok(()),
        _ => Err(error),
    })
}

/// The file of `--plot`.
pub struct Picture {
    format: Format,
    size: Option<Size>,
    file: OutputFile,
}

impl Picture {
    pub fn open(path: &Path, size: Option<Size>) -> Result<Self, Exit> {
        Ok(Self { format: Format::of(path)?, size, file: OutputFile::create(path)? })
    }

    pub fn draw(mut self, mut figure: Figure) -> Result<(), Exit> {
        figure.size = self.size.or(figure.size);
        self.file.write_all(&figure.render(self.format)?)?;
        Ok(self.file.complete()?)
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
