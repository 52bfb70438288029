//! Saves rows that are already in memory, with their provenance.

use std::io;
use std::path::Path;

use super::origin::Origin;
use super::provenance::Provenance;
use super::writing::ResultFile;
use crate::compile::Mode;
use crate::study::{Results, Study};
use crate::table::Format;

impl Results {
    /// Writes the file that `-o` would have: Parquet or CSV, as its name says. A failure leaves an
    /// existing file whole.
    pub fn save(&self, path: &Path, origin: Origin) -> io::Result<()> {
        let mut provenance = Provenance::new(origin, self.report.points, None);
        provenance.failures = (&self.report).into();
        let mut file = ResultFile::create(path, &self.table.columns())?;
        file.write(&Format::of(path).encode(&self.table))?;
        file.complete(&mut provenance)
    }
}

impl Origin {
    /// Records the study's mode, method and seed, which matter even where they are the defaults.
    pub fn with_choices_of(mut self, study: &Study) -> Self {
        let mode = Mode::NAMED[study.request.mode as usize].0;
        self.options.insert("mode".into(), mode.into());
        self.options.insert("method".into(), study.options.method.name().into());
        self.options.insert("seed".into(), study.options.seed.into());
        self
    }
}
