//! Reads back a result that has a provenance.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use super::checksum::Checksum;
use super::provenance::Provenance;
use crate::table::{Column, FileError, Format, ParquetReader, Table};

impl Provenance {
    /// Checks that the rows of `result` are those that this is the record of.
    pub fn verify(&self, result: &Path) -> Result<(), FileError> {
        let mut checksum = Checksum::default();
        match Format::of(result) {
            Format::Csv => {
                let read =
                    File::open(result).and_then(|mut file| io::copy(&mut file, &mut checksum));
                read.map_err(|error| FileError::unreadable(result, &error))?;
            }
            Format::Parquet => {
                let reader = ParquetReader::open(result)?;
                for rows in reader.groups(&reader.header()) {
                    checksum.add(&Format::Parquet.encode(&rows?));
                }
            }
        }
        let changed = "its rows have changed since lagflow wrote them; copy or compute it again";
        (checksum == self.checksum)
            .then_some(())
            .ok_or_else(|| FileError::new(result, None, changed))
    }
}

/// Hands on the rows of a result, exactly as they were solved, in bounded memory.
pub fn each_page(
    result: &Path,
    columns: &[Column],
    mut take: impl FnMut(Table) -> io::Result<()>,
) -> io::Result<()> {
    if Format::of(result) == Format::Csv {
        return Format::Csv.decode(BufReader::new(File::open(result)?), columns, take);
    }
    let reader = ParquetReader::open(result).map_err(io::Error::other)?;
    let header = Table::with_columns(columns);
    reader.groups(&header).try_for_each(|rows| take(rows.map_err(io::Error::other)?))
}
