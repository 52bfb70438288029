//! Joins the shards of a sweep.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::provenance::{Provenance, RECORD};
use super::reading::each_page;
use super::shard::{Form, Part, listed};
use super::writing::ResultFile;
use crate::language::{Diagnostic, Diagnostics};
use crate::study::Error;
use crate::table::{Format, Table};

/// All the shards of one sweep, each of them sound.
pub struct Shards {
    /// In the order of their points.
    paths: Vec<PathBuf>,
    part: Part,
    whole: Provenance,
}

struct Found<'a> {
    path: &'a Path,
    provenance: Provenance,
    part: Part,
}

impl Shards {
    /// Takes the files in any order and either format. Every shard that is missing, repeated,
    /// damaged or of another sweep is named.
    pub fn open(paths: &[PathBuf]) -> Result<Self, Diagnostics> {
        let mut faults = Diagnostics::default();
        // A pattern such as `part*` matches the records of CSV files too.
        let is_record = |path: &Path| {
            let result = path.to_str().and_then(|name| name.strip_suffix(RECORD));
            result.is_some_and(|result| paths.iter().any(|path| path == Path::new(result)))
        };
        let results = paths.iter().filter(|path| !is_record(path));
        let found: Vec<_> = results.filter_map(|path| faults.keep(Found::read(path))).collect();
        let Some(typical) = most_typical(&found) else {
            faults.verdict()?;
            return Err(Diagnostic::new("there are no shards to merge").into());
        };
        let mut numbered = BTreeMap::new();
        for shard in &found {
            let (path, number) = (shard.path.display(), shard.part.shard);
            if let Some(difference) = typical.difference(shard) {
                let other = typical.path.display();
                let cause = format!("{path} is not of the same sweep as {other}: {difference}");
                faults.push(Diagnostic::new(cause).help("leave it out, or compute it again"));
            } else if let Some(first) = numbered.insert(number.number(), shard) {
                let cause =
                    format!("shard {number} is repeated: {} and {path}", first.path.display());
                faults.push(Diagnostic::new(cause).help("leave one out"));
            }
        }
        let count = typical.part.shard.count();
        let missing: Vec<_> = (1..=count).filter(|number| !numbered.contains_key(number)).collect();
        if let [first, more @ ..] = &missing[..] {
            let cause = match more {
                [] => format!("shard {first}/{count} is missing"),
                _ => format!("shards {} of {count} are missing", listed(&missing)),
            };
            let remedy =
                format!("name every file, or run the sweep with `--shard {first}/{count}`");
            faults.push(Diagnostic::new(cause).help(remedy));
        }
        faults.verdict()?;
        let mut whole = Provenance::new(typical.provenance.origin.clone(), 0, None);
        for Found { provenance, .. } in numbered.values() {
            whole.points += provenance.points;
            whole.failures = whole.failures.followed_by(provenance.failures.clone());
        }
        let paths = numbered.values().map(|shard| shard.path.into()).collect();
        Ok(Self { paths, part: typical.part.clone(), whole })
    }

    /// Where the rows of the whole sweep came from.
    pub fn provenance(&self) -> &Provenance {
        &self.whole
    }

    /// A table with the sweep's columns, and no rows.
    pub fn header(&self) -> Table {
        Table::with_columns(&self.part.columns)
    }

    /// Hands on all the rows in order, in bounded memory.
    pub fn stream(&self, mut take: impl FnMut(Table) -> io::Result<()>) -> io::Result<()> {
        self.paths.iter().try_for_each(|path| each_page(path, &self.part.columns, &mut take))
    }

    /// Writes the file that the whole sweep would have written. `kept` gets all its rows.
    pub fn write(&self, path: &Path, mut kept: Option<&mut Table>) -> Result<(), Error> {
        let (format, mut file) = (Format::of(path), ResultFile::create(path, &self.part.columns)?);
        self.stream(|rows| {
            file.write(&format.encode(&rows))?;
            if let Some(kept) = &mut kept {
                kept.append(rows);
            }
            Ok(())
        })?;
        Ok(file.complete(&mut self.whole.clone())?)
    }

    pub(crate) fn form(&self) -> &Form {
        &self.part.form
    }
}

impl<'a> Found<'a> {
    fn read(path: &'a Path) -> Result<Self, Diagnostic> {
        let mut provenance = Provenance::read(path)?;
        let part = provenance.part.take().ok_or_else(|| {
            Diagnostic::new(format!("{} is a whole result, and not a shard", path.display()))
                .help("leave it out; shards are written with --shard I/N")
        })?;
        provenance.verify(path)?;
        Ok(Self { path, provenance, part })
    }

    fn difference(&self, other: &Self) -> Option<String> {
        let (own, its) = (self.part.shard.count(), other.part.shard.count());
        (self.provenance.origin.difference(&other.provenance.origin))
            .or_else(|| (own != its).then(|| format!("it is one of {its} shards, not of {own}")))
            .or_else(|| {
                (self.part.columns != other.part.columns).then(|| "its columns differ".into())
            })
    }
}

/// The first shard of the sweep that has the most, so that the strangers are the ones named.
fn most_typical<'a, 'b>(found: &'a [Found<'b>]) -> Option<&'a Found<'b>> {
    let mut sweeps: Vec<(&Found, usize)> = Vec::new();
    for shard in found {
        match sweeps.iter_mut().find(|(first, _)| first.difference(shard).is_none()) {
            Some((_, count)) => *count += 1,
            None => sweeps.push((shard, 1)),
        }
    }
    sweeps.into_iter().rev().max_by_key(|&(_, count)| count).map(|(first, _)| first)
}
