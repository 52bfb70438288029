//! The record of where a result came from: inside a Parquet file, and beside a CSV file.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::checksum::Checksum;
use super::failures::Failures;
use super::origin::Origin;
use super::shard::{Part, Shard};
use super::versioned::{Versioned, parse};
use crate::table::{FileError, Format, OutputFile, ParquetReader, beside};

/// What follows a CSV file's name in that of its record.
pub const RECORD: &str = ".lagflow.json";

/// Where the rows of a file came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    lagflow_provenance: u64,
    /// What decided them.
    #[serde(flatten)]
    pub origin: Origin,
    /// The number of points that they cover.
    pub points: u64,
    /// Those that failed.
    pub failures: Failures,
    /// Of the rows as their format encodes them, which for CSV is the whole file.
    pub(super) checksum: Checksum,
    #[serde(flatten)]
    pub(super) part: Option<Part>,
}

impl Versioned for Provenance {
    const KEY: &str = "lagflow_provenance";
    const FORMAT: u64 = 1;
}

impl Provenance {
    /// The record of rows that are yet to be written.
    pub(super) fn new(origin: Origin, points: u64, part: Option<Part>) -> Self {
        let (failures, checksum) = Default::default();
        Self { lagflow_provenance: Self::FORMAT, origin, points, failures, checksum, part }
    }

    /// Reads the record of a result. [`Self::verify`] tells whether it still fits the rows.
    pub fn read(result: &Path) -> Result<Self, FileError> {
        let refuse = |cause: String| FileError::new(result, None, cause);
        let text = match Format::of(result) {
            Format::Parquet => match ParquetReader::open(result)?.note() {
                Some(note) => note.into(),
                None => return Err(refuse("it has no provenance; write it with lagflow".into())),
            },
            Format::Csv => {
                fs::metadata(result).map_err(|error| FileError::unreadable(result, &error))?;
                let record = record_of(result);
                fs::read(&record).map_err(|error| match error.kind() {
                    io::ErrorKind::NotFound => refuse(format!(
                        "its provenance is missing; keep {} with it, as -o wrote it",
                        record.display()
                    )),
                    _ => FileError::unreadable(&record, &error),
                })?
            }
        };
        parse(&text).map_err(|fault| refuse(format!("its provenance {fault}")))
    }

    /// The shard that the file is, unless it is a whole result.
    pub fn shard(&self) -> Option<Shard> {
        self.part.as_ref().map(|part| part.shard)
    }

    /// The record as it is stored.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// Writes the record of a CSV file, but does not yet put it in its place.
    pub(super) fn draft(&self, result: &Path) -> io::Result<OutputFile> {
        let mut file = OutputFile::create(&record_of(result))?;
        file.write_all(self.to_json().as_bytes()).map(|()| file)
    }
}

fn record_of(result: &Path) -> PathBuf {
    beside(result, RECORD)
}
