//! Writes a result and its provenance in one go.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::checksum::Checksum;
use super::provenance::Provenance;
use crate::table::{Column, Format, OutputFile, ParquetWriter, Staged, destination};

/// A result that appears when it is complete, and of which nothing is kept otherwise.
pub struct ResultFile {
    path: PathBuf,
    writer: Writer,
    checksum: Checksum,
}

enum Writer {
    Csv(OutputFile),
    Parquet(Box<ParquetWriter<OutputFile>>, Vec<Column>),
}

impl ResultFile {
    pub fn create(path: &Path, columns: &[Column]) -> io::Result<Self> {
        let (format, file) = (Format::for_writing(path)?, OutputFile::create(path)?);
        let writer = match format {
            Format::Csv => Writer::Csv(file),
            Format::Parquet => {
                Writer::Parquet(ParquetWriter::new(file, columns)?.into(), columns.into())
            }
        };
        let mut result = Self { path: path.into(), writer, checksum: Checksum::default() };
        result.write(&format.heading(columns)).map(|()| result)
    }

    /// Takes rows as the file's format encodes them.
    pub fn write(&mut self, encoded: &[u8]) -> io::Result<()> {
        self.checksum.add(encoded);
        match &mut self.writer {
            Writer::Csv(file) => file.write_all(encoded),
            Writer::Parquet(writer, columns) => {
                Format::Parquet.decode(encoded, columns, |rows| writer.write(&rows))
            }
        }
    }

    /// Puts the file in its place, with no provenance.
    pub fn complete_untraced(self) -> io::Result<()> {
        match self.writer {
            Writer::Parquet(writer, _) => writer.finish(None)?.complete(),
            Writer::Csv(file) => file.complete(),
        }
    }

    pub fn complete(self, provenance: &mut Provenance) -> io::Result<()> {
        provenance.checksum = self.checksum;
        match self.writer {
            Writer::Parquet(writer, _) => writer.finish(Some(provenance.to_json()))?.complete(),
            Writer::Csv(file) if destination(&self.path)?.is_none() => file.complete(),
            Writer::Csv(file) => {
                file.sync()?;
                let record = provenance.draft(&self.path)?;
                let staged = [record.stage(&self.path)?, file.stage(&self.path)?];
                staged.into_iter().try_for_each(Staged::commit)
            }
        }
    }
}
