//! What became of each job in one run of a scenario.

use std::collections::BTreeMap;
use std::io;

use super::error::Error;
use super::question::Study;
use crate::cluster::{JOB_COLUMNS, Record, Stint};
use crate::language::Diagnostic;
use crate::table::Table;

/// Rows that are handed on together.
const PAGE: usize = 1024;

impl Study {
    /// A row for each job of a scenario, in the order of arrival.
    pub fn jobs(&self) -> Result<Table, Error> {
        let mut table = Table::new(JOB_COLUMNS.map(String::from));
        self.stream_jobs(|rows| {
            table.append(rows);
            Ok(())
        })?;
        Ok(table)
    }

    /// The same in bounded memory, some rows at a time.
    pub fn stream_jobs(&self, mut take: impl FnMut(Table) -> io::Result<()>) -> Result<(), Error> {
        self.scenario("the table of jobs")?;
        if !self.axes.is_empty() || self.runs.is_some() {
            let fault = Diagnostic::new("the table of jobs is of one run");
            return Err(fault.help("leave out --vary and --runs").into());
        }
        let (blank, from) = (Table::new(JOB_COLUMNS.map(String::from)), self.window()?.from);
        let (mut page, mut early, mut next) = (blank.clone(), BTreeMap::new(), 1);
        let mut written = Ok(());
        self.replay(&mut |record| {
            if let Record::Settled(settlement) = record {
                early.insert(settlement.task.number, settlement);
            }
            while written.is_ok()
                && let Some(settlement) = early.remove(&next)
            {
                next += 1;
                if settlement.task.arrival >= from {
                    page.push(settlement.cells());
                }
                if page.rows().len() == PAGE {
                    written = take(std::mem::replace(&mut page, blank.clone()));
                }
            }
            written.is_ok()
        })?;
        Ok(written.and_then(|()| take(page))?)
    }

    /// The study's first run, with no columns chosen.
    pub(crate) fn first_run(&self) -> Self {
        let mut study = Self { runs: None, ..self.clone() };
        (study.request.show, study.request.measures) = Default::default();
        study
    }

    /// The stints of a scenario's first run, if it has no more than so many.
    pub(crate) fn stints(&self, most: usize) -> Result<Option<Vec<Stint>>, Error> {
        let (mut stints, from) = (Vec::new(), self.window()?.from);
        self.replay(&mut |record| {
            if let Record::Ran(stint) = record
                && stint.end > from
            {
                stints.push(Stint { start: stint.start.max(from), ..stint });
            }
            stints.len() <= most
        })?;
        Ok((stints.len() <= most).then_some(stints))
    }

    /// Gives the records of the first run to a witness, for as long as it asks for more.
    fn replay(&self, witness: &mut dyn FnMut(Record) -> bool) -> Result<(), Error> {
        let window = self.window()?;
        let mut simulation =
            self.scenario("this")?.afresh().setup(&[])?.start(window, self.options.seed, 0);
        simulation.kernel().keep_records();
        simulation.run_out(witness)?;
        Ok(())
    }
}
