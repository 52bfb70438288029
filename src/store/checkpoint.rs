//! What is kept of an unfinished sweep: its encoded rows, and a log of how far they are sound.
//!
//! The log is a line of JSON that says which sweep this is, and then one for each mark. Both files
//! only grow, and a mark has the checksum of the rows before it. So after any crash the last mark
//! that fits the rows can be trusted, and no write need wait for the disk.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::checksum::Checksum;
use super::failures::Failures;
use super::lock::Lock;
use super::origin::Origin;
use super::provenance::Provenance;
use super::shard::Shard;
use super::versioned::{Versioned, parse};
use crate::language::Diagnostic;
use crate::study::Error;
use crate::table::{Column, Format, OutputFile, ParquetWriter, Table};
use crate::table::{beside, copy_permissions, unwritable};

const LOG: &str = ".lagflow-checkpoint";
const ROWS: &str = ".lagflow-rows";

/// The mean time between marks is at least this, and a shorter sweep has none.
const INTERVAL: Duration = Duration::from_millis(100);

const BUFFER: usize = 1 << 16;

#[derive(Serialize, Deserialize)]
struct Heading {
    lagflow_checkpoint: u64,
    format: Format,
    shard: Shard,
    origin: Origin,
}

impl Versioned for Heading {
    const KEY: &str = "lagflow_checkpoint";
    const FORMAT: u64 = 1;
}

/// So many points are done.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Mark {
    pub points: u64,
    pub failures: Failures,
    checksum: Checksum,
}

pub struct Checkpoint {
    output: PathBuf,
    format: Format,
    columns: Vec<Column>,
    log: Lock,
    rows: File,
    checksum: Checksum,
    /// The last in the log.
    pub mark: Mark,
    next_mark: Instant,
}

impl Checkpoint {
    /// Takes up the checkpoint of `output`, or starts one. Only `restart` discards another sweep's.
    pub fn open(
        output: &Path,
        provenance: &Provenance,
        columns: &[Column],
        restart: bool,
    ) -> Result<Self, Error> {
        let heading = Heading {
            lagflow_checkpoint: Heading::FORMAT,
            format: Format::of(output),
            shard: provenance.shard().unwrap_or(Shard::WHOLE),
            origin: provenance.origin.clone(),
        };
        let (log_path, rows_path) = (beside(output, LOG), beside(output, ROWS));
        let log = Lock::take(&log_path, output)?;
        let mut sound = None;
        if !restart {
            let mut lines = BufReader::new(&log.0);
            let first = next_line(&mut lines).map_err(unwritable(&log_path))?;
            match first.as_ref().map(|line| heading.objection(line)) {
                None => {}
                Some(None) => sound = last_sound_mark(lines, &rows_path)?,
                // This one holds no work.
                Some(Some(Objection::Foreign(_)))
                    if next_line(&mut lines)?.is_none() || !rows_path.exists() => {}
                Some(Some(objection)) => return Err(objection.about(&log_path).into()),
            }
        }
        let mut options = File::options();
        let rows = options.read(true).write(true).create(true).truncate(false).open(&rows_path);
        let mut checkpoint = Self {
            output: output.into(),
            format: heading.format,
            columns: columns.into(),
            log,
            rows: rows.map_err(unwritable(&rows_path))?,
            checksum: Checksum::default(),
            mark: Mark::default(),
            next_mark: Instant::now() + INTERVAL,
        };
        match sound {
            Some((mark, log_length)) => checkpoint.return_to(mark, log_length),
            None => checkpoint.start(&heading),
        }
        .map_err(unwritable(output))?;
        Ok(checkpoint)
    }

    fn return_to(&mut self, mark: Mark, log_length: u64) -> io::Result<()> {
        (self.checksum, self.mark) = (mark.checksum, mark);
        for (mut file, length) in [(&self.log.0, log_length), (&self.rows, self.checksum.bytes)] {
            // Cutting even an empty file makes some file systems write it out when it is closed.
            if file.metadata()?.len() > length {
                file.set_len(length)?;
            }
            file.seek(SeekFrom::Start(length))?;
        }
        Ok(())
    }

    fn start(&mut self, heading: &Heading) -> io::Result<()> {
        self.return_to(Mark::default(), 0)?;
        copy_permissions(&self.output, &self.log.0)?;
        copy_permissions(&self.output, &self.rows)?;
        self.log(heading)?;
        self.append(&self.format.heading(&self.columns))
    }

    fn log(&mut self, entry: &impl Serialize) -> io::Result<()> {
        self.log.0.write_all((serde_json::to_string(entry)? + "\n").as_bytes())
    }

    fn append(&mut self, encoded: &[u8]) -> io::Result<()> {
        self.checksum.add(encoded);
        self.rows.write_all(encoded)
    }

    /// Takes rows as the output's format encodes them.
    pub fn write(&mut self, encoded: &[u8]) -> io::Result<()> {
        self.append(encoded).map_err(unwritable(&self.output))
    }

    /// Learns that the rows so far are those of so many points, and marks that if it is time to.
    pub fn reach(
        &mut self,
        points: u64,
        is_last: bool,
        failures: impl FnOnce() -> Failures,
    ) -> io::Result<()> {
        let is_due = Instant::now() >= self.next_mark || (is_last && self.mark.points > 0);
        if is_due && points > self.mark.points {
            let mark = Mark { points, failures: failures(), checksum: self.checksum };
            self.log(&mark).map_err(unwritable(&self.output))?;
            (self.mark, self.next_mark) = (mark, self.next_mark + INTERVAL);
        }
        Ok(())
    }

    /// Hands on the rows so far.
    pub fn replay(&self, take: impl FnMut(Table) -> io::Result<()>) -> io::Result<()> {
        (&self.rows).rewind()?;
        self.format.decode(BufReader::with_capacity(BUFFER, &self.rows), &self.columns, take)
    }

    /// Makes the output of the rows. If that fails they are still there for another try.
    pub fn complete(&mut self, provenance: &mut Provenance) -> io::Result<()> {
        let (output, rows_path) = (&self.output, beside(&self.output, ROWS));
        if !fs::metadata(&rows_path).is_ok_and(|rows| rows.len() == self.checksum.bytes) {
            let cause = format!("{} was changed or removed meanwhile", rows_path.display());
            return Err(unwritable(output)(io::Error::other(cause)));
        }
        provenance.checksum = self.checksum;
        match self.format {
            Format::Csv => {
                copy_permissions(output, &self.rows)
                    .and_then(|()| self.rows.sync_data())
                    .map_err(unwritable(output))?;
                let record = provenance.draft(output)?;
                // A short sweep is sooner done again than waited for.
                if self.mark.points > 0 {
                    record.sync()?;
                }
                record.stage(output)?.commit()?;
                fs::rename(rows_path, beside(output, "")).map_err(unwritable(output))?;
            }
            Format::Parquet => {
                let mut writer = ParquetWriter::new(OutputFile::create(output)?, &self.columns)?;
                self.replay(|rows| writer.write(&rows))?;
                writer.finish(Some(provenance.to_json()))?.complete()?;
            }
        }
        self.mark = Mark::default();
        Ok(())
    }
}

impl Drop for Checkpoint {
    /// One that holds no work is removed, while it is still locked.
    fn drop(&mut self) {
        if self.mark.points == 0 {
            _ = [ROWS, LOG].map(|suffix| fs::remove_file(beside(&self.output, suffix)));
        }
    }
}

enum Objection {
    Unreadable(String),
    Foreign(String),
}

impl Heading {
    /// Why a log with this first line is not that of this sweep.
    fn objection(&self, line: &[u8]) -> Option<Objection> {
        let found = match parse::<Self>(line) {
            Ok(found) => found,
            Err(fault) => return Some(Objection::Unreadable(fault)),
        };
        let difference = self.origin.difference(&found.origin).or_else(|| match found {
            Self { shard, .. } if shard != self.shard => Some(format!("it is of shard {shard}")),
            Self { format, .. } if format != self.format => Some("its format differs".into()),
            _ => None,
        });
        difference.map(Objection::Foreign)
    }
}

impl Objection {
    fn about(self, log: &Path) -> Diagnostic {
        let cause = match self {
            Self::Unreadable(fault) => fault,
            Self::Foreign(difference) => format!("is of another sweep: {difference}"),
        };
        Diagnostic::new(format!("the checkpoint {} {cause}", log.display()))
            .help("finish that sweep, choose another name, or add --restart to discard its work")
    }
}

/// The next line, unless its end was never written.
fn next_line(log: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    log.read_until(b'\n', &mut line)?;
    Ok(line.ends_with(b"\n").then_some(line))
}

/// The last of the marks that fit the rows, and the length of the log up to its end.
fn last_sound_mark(mut log: BufReader<&File>, rows: &Path) -> io::Result<Option<(Mark, u64)>> {
    let mut rows = match File::open(rows) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => BufReader::with_capacity(BUFFER, opened.map_err(unwritable(rows))?),
    };
    let (mut checksum, mut sound) = (Checksum::default(), None);
    while let Some(line) = next_line(&mut log)?
        && let Ok(mark) = serde_json::from_slice::<Mark>(&line)
    {
        let more = mark.checksum.bytes.saturating_sub(checksum.bytes);
        io::copy(&mut rows.by_ref().take(more), &mut checksum)?;
        if checksum != mark.checksum {
            break;
        }
        sound = Some((mark, log.stream_position()?));
    }
    Ok(sound)
}

/// How many points the sweep to `output` has saved, as another command sees it.
pub fn points_saved(output: &Path) -> u64 {
    let last = || {
        let (mut log, mut tail) = (File::open(beside(output, LOG)).ok()?, Vec::new());
        let start = log.metadata().ok()?.len().saturating_sub(BUFFER as u64);
        log.seek(SeekFrom::Start(start)).and_then(|_| log.read_to_end(&mut tail)).ok()?;
        tail.rsplit(|&byte| byte == b'\n').find_map(|line| serde_json::from_slice(line).ok())
    };
    last().map_or(0, |mark: Mark| mark.points)
}
