//! A table, and how the study that gave it went.

use std::convert::identity;
use std::path::PathBuf;

use lagflow::{Cell, Columns, Diagnostics, Error, Failure, Plan, Report, Table};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

use crate::arrays::{array, unpacked};
use crate::errors::{raised, refusal};
use crate::reports;
use crate::working::working;

#[pyclass(frozen, module = "lagflow._native")]
pub struct Rows {
    pub table: Table,
    /// A table that came from Python or a file has none.
    pub plan: Option<Plan>,
    report: Report,
    /// What ended the study early, or else failed its first point, and in which run.
    failure: Option<(Box<Failure>, Option<u64>)>,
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
            let mut table = plan.header();
            let report = plan.stream(identity, |rows, _| {
                table.append(rows);
                Ok(())
            });
            (plan, table, report)
        };
        let (plan, table, ended) = working(py, || plan().map(run))?.map_err(raised)?;
        let (failure, report) = match ended {
            Ok(report) => (report.first_failure.clone().map(|(_, it)| (it.into(), None)), report),
            Err(Error::Solve { failure, run }) => (Some((failure, run)), Report::default()),
            Err(error) => return Err(raised(error)),
        };
        Ok(Self { table, plan: Some(plan), report, failure })
    }

    fn plain(table: Table) -> Self {
        Self { table, plan: None, report: Report::default(), failure: None }
    }

    fn numbers<'py>(&self, py: Python<'py>, columns: &[usize]) -> PyResult<Bound<'py, PyAny>> {
        let cells = self.table.rows().flat_map(|row| columns.iter().map(|&column| &row[column]));
        let numbers = cells.map(|cell| cell.number().unwrap_or(f64::NAN));
        array(py, self.table.rows().len() * columns.len(), numbers)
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
        self.table.rows().len()
    }

    #[getter]
    fn names(&self) -> &[String] {
        self.table.names()
    }

    #[getter]
    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        reports::report(py, &self.report)
    }

    #[getter]
    fn error(&self) -> Option<PyErr> {
        self.failure.clone().map(|(failure, run)| raised(Error::Solve { failure, run }))
    }

    /// The number of values of each varied parameter, if they make a grid.
    #[getter]
    fn grid(&self) -> Option<Vec<u64>> {
        let plan = self.plan.as_ref().filter(|plan| !plan.is_scattered())?;
        Some(plan.axes().map(|(count, _)| count).collect())
    }

    fn column<'py>(&self, py: Python<'py>, column: usize) -> PyResult<Bound<'py, PyAny>> {
        let words = self.table.rows().map(|row| row[column].text());
        if words.clone().all(|word| word.is_none()) {
            return self.numbers(py, &[column]);
        }
        py.import("numpy")?.call_method1("array", (words.collect::<Vec<_>>(), "object"))
    }

    fn find<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let unknown = |fault: lagflow::Diagnostic| {
            PyKeyError::new_err(format!("{}; {}", fault.message(), fault.remedy().unwrap_or("")))
        };
        match self.table.find(name).map_err(unknown)? {
            Columns::One(column) => self.column(py, column),
            Columns::Family(members) => {
                self.numbers(py, &members)?.call_method1("reshape", (self.__len__(), members.len()))
            }
        }
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.table.write(&path)).map_err(raised)
    }
}
