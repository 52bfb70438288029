//! A table, and how the study that gave it went.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use lagflow::store::Origin;
use lagflow::{Cell, Columns, Diagnostics, Error, Failure, Plan, Report, Results, Table};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

use crate::arrays::{array, unpacked};
use crate::errors::{raised, refusal};
use crate::reports;
use crate::study::Study;
use crate::working::working;

#[pyclass(frozen, module = "lagflow._native")]
pub struct Rows {
    results: Results,
    /// A table that came from Python or a file has none.
    pub plan: Option<Plan>,
    /// The plan's data files, as they were before it ran.
    stamps: Vec<Stamp>,
    /// What ended the study early, or else failed its first point, and in which run.
    failure: Option<(Box<Failure>, Option<u64>)>,
}

type Stamp = Option<(u64, SystemTime)>;

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

#[derive(FromPyObject)]
enum Column {
    Numbers(PyBackedBytes),
    Words(Vec<Option<String>>),
}

impl Rows {
    /// Runs a plan. If a solve fails, the rows that came before are kept.
    pub fn solve(
        py: Python<'_>,
        plan: impl FnOnce() -> Result<Plan, Diagnostics> + Send,
    ) -> PyResult<Self> {
        let run = |plan: Plan| {
            let (mut table, stamps) = (plan.header(), plan.files().map(stamp).collect());
            let ended = plan.solve_into(&mut table);
            (plan, stamps, table, ended)
        };
        let (plan, stamps, table, ended) = working(py, || plan().map(run))?.map_err(raised)?;
        let (failure, report) = match ended {
            Ok(report) => (report.first_failure.clone().map(|(_, it)| (it.into(), None)), report),
            Err(Error::Solve { failure, run }) => (Some((failure, run)), Report::default()),
            Err(error) => return Err(raised(error)),
        };
        Ok(Self { results: Results { table, report }, plan: Some(plan), stamps, failure })
    }

    pub fn table(&self) -> &Table {
        &self.results.table
    }

    pub fn plain(table: Table) -> Self {
        let results = Results { table, report: Report::default() };
        Self { results, plan: None, stamps: Vec::new(), failure: None }
    }

    fn numbers<'py>(&self, py: Python<'py>, columns: &[usize]) -> PyResult<Bound<'py, PyAny>> {
        let cells = self.table().rows().flat_map(|row| columns.iter().map(|&column| &row[column]));
        let numbers = cells.map(|cell| cell.number().unwrap_or(f64::NAN));
        array(py, self.table().rows().len() * columns.len(), numbers)
    }
}

#[pymethods]
impl Rows {
    #[new]
    fn new(names: Vec<String>, columns: Vec<Column>) -> PyResult<Self> {
        let cells = |column: Column| -> Vec<Cell> {
            let word = |word: Option<String>| word.map_or(Cell::Empty, |it| Cell::Text(it.into()));
            match column {
                Column::Numbers(bytes) => unpacked(&bytes).into_iter().map(Cell::from).collect(),
                Column::Words(words) => words.into_iter().map(word).collect(),
            }
        };
        let columns: Vec<_> = columns.into_iter().map(cells).collect();
        let length = columns.first().map_or(0, Vec::len);
        if let Some((name, odd)) = names.iter().zip(&columns).find(|(_, it)| it.len() != length) {
            let (first, odd) = (&names[0], odd.len());
            return Err(refusal(format!(
                "`{first}` has {length} rows, and `{name}` {odd}\n  = help: make them equally long"
            )));
        }
        let mut table = Table::new(names);
        (0..length).for_each(|row| table.push(columns.iter().map(|column| column[row].clone())));
        Ok(Self::plain(table))
    }

    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| Table::read(&path)).map(Self::plain).map_err(refusal)
    }

    fn __len__(&self) -> usize {
        self.table().rows().len()
    }

    #[getter]
    fn names(&self) -> &[String] {
        self.table().names()
    }

    #[getter]
    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        reports::report(py, &self.results.report)
    }

    #[getter]
    fn error(&self) -> Option<PyErr> {
        self.failure.clone().map(|(failure, run)| raised(Error::Solve { failure, run }))
    }

    #[getter]
    fn notes(&self) -> Vec<String> {
        self.plan.as_ref().map(Plan::notes).unwrap_or_default()
    }

    /// The number of values of each varied parameter, if they make a grid.
    #[getter]
    fn grid(&self) -> Option<Vec<u64>> {
        let plan = self.plan.as_ref().filter(|plan| !plan.is_scattered())?;
        Some(plan.axes().map(|(count, _)| count).collect())
    }

    fn column<'py>(&self, py: Python<'py>, column: usize) -> PyResult<Bound<'py, PyAny>> {
        let words = self.table().rows().map(|row| row[column].text());
        if words.clone().all(|word| word.is_none()) {
            return self.numbers(py, &[column]);
        }
        py.import("numpy")?.call_method1("array", (words.collect::<Vec<_>>(), "object"))
    }

    fn find<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let unknown = |fault: lagflow::Diagnostic| {
            PyKeyError::new_err(format!("{}; {}", fault.message(), fault.remedy().unwrap_or("")))
        };
        match self.table().find(name).map_err(unknown)? {
            Columns::One(column) => self.column(py, column),
            Columns::Family(members) => {
                self.numbers(py, &members)?.call_method1("reshape", (self.__len__(), members.len()))
            }
        }
    }

    /// With a `recipe` of the command, its options as JSON and its study, it writes a provenance too.
    fn save(
        &self,
        py: Python<'_>,
        path: PathBuf,
        recipe: Option<(String, String, Py<Study>)>,
    ) -> PyResult<()> {
        let (Some((command, options, study)), Some(plan)) = (&recipe, &self.plan) else {
            return py.detach(|| self.table().write(&path)).map_err(raised);
        };
        let options: serde_json::Value = serde_json::from_str(options).map_err(refusal)?;
        let study = &study.get().0;
        let save = || {
            let mut origin = Origin::new(command, &options, study, plan)?.with_choices_of(study);
            for ((file, path), seen) in origin.files.iter_mut().zip(plan.files()).zip(&self.stamps)
            {
                // What a file holds now says nothing of rows that it gave before it changed.
                file.sha256.take_if(|_| stamp(path) != *seen);
            }
            self.results.save(&path, origin).map_err(Error::Output)
        };
        py.detach(save).map_err(raised)
    }
}
