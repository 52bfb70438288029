//! A study, its options, and what can be asked of it.

use std::path::PathBuf;

use lagflow::{Diagnostics, Method, Mode};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

use crate::arrays::unpacked;
use crate::errors::{raised, refusal};
use crate::reports;
use crate::rows::Rows;
use crate::working::working;

#[pyclass(frozen, module = "lagflow._native")]
pub struct Study(pub lagflow::Study);

#[pymethods]
impl Study {
    #[staticmethod]
    fn load(path_or_name: PathBuf) -> PyResult<Self> {
        lagflow::Study::load(path_or_name).map(Self).map_err(raised)
    }

    #[staticmethod]
    fn parse(text: &str) -> PyResult<Self> {
        lagflow::Study::parse(text).map(Self).map_err(raised)
    }

    #[getter]
    fn text(&self) -> &str {
        self.0.text()
    }

    #[getter]
    fn is_scenario(&self) -> bool {
        self.0.is_scenario()
    }

    /// The study after these steps. Each is a method of the library's `Study`, and its argument.
    fn after(&self, steps: Vec<(String, Bound<'_, PyAny>)>) -> PyResult<Self> {
        let mut study = self.0.clone();
        for (option, value) in &steps {
            study = Step { option, value }.apply(study)?.map_err(raised)?;
        }
        Ok(Self(study))
    }

    fn prepare(&self, names: Vec<String>, families: Vec<(String, usize)>) -> PyResult<Prepared> {
        let mut prepared = self.0.prepare(&names).map_err(raised)?;
        for (family, count) in &families {
            prepared = prepared.with_members(family, *count).map_err(raised)?;
        }
        Ok(Prepared(prepared))
    }

    fn solve(&self, py: Python<'_>) -> PyResult<Rows> {
        Rows::solve(py, || self.0.plan())
    }

    fn stability_chart(&self, py: Python<'_>) -> PyResult<Rows> {
        Rows::solve(py, || self.0.stability_chart())
    }

    fn jobs(&self, py: Python<'_>) -> PyResult<Rows> {
        working(py, || self.0.jobs())?.map(Rows::plain).map_err(raised)
    }

    fn check<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        reports::checked(py, &working(py, || self.0.check())?.map_err(raised)?)
    }

    fn stability<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        reports::stability(py, &working(py, || self.0.stability())?.map_err(raised)?)
    }

    fn critical<'py>(&self, py: Python<'py>, parameter: &str) -> PyResult<Bound<'py, PyDict>> {
        reports::critical(py, &working(py, || self.0.critical(parameter))?.map_err(raised)?)
    }
}

#[pyclass(frozen, module = "lagflow._native")]
pub struct Prepared(lagflow::Prepared);

#[pymethods]
impl Prepared {
    fn solve(&self, py: Python<'_>, mut numbers: Vec<f64>, members: &[u8]) -> PyResult<Rows> {
        numbers.extend(unpacked(members));
        Rows::solve(py, || self.0.plan(&numbers))
    }
}

struct Step<'a, 'py> {
    option: &'a str,
    value: &'a Bound<'py, PyAny>,
}

impl<'py> Step<'_, 'py> {
    fn apply(&self, study: lagflow::Study) -> PyResult<Result<lagflow::Study, Diagnostics>> {
        Ok(match self.option {
            "set" => study.set(&self.text()?),
            "vary" => study.vary(&self.text()?),
            "measure" => study.measure(&self.text()?),
            "show" => study.show(&self.text()?),
            "at" => study.at(&self.text()?),
            "property" => study.property(&self.text()?),
            "set_members" => {
                self.array().map(|(name, values)| study.set_members(&name, &values))?
            }
            "vary_over" => self.array().map(|(name, values)| study.vary_over(&name, &values))?,
            "at_times" => study.at_times(&self.times()?),
            "every" => study.every(self.number()?),
            "until" => study.until(self.number()?),
            "from_" => study.from(self.number()?),
            "rtol" => study.rtol(self.number()?),
            "atol" => study.atol(self.number()?),
            "samples" => study.samples(self.count()?),
            "runs" => study.runs(self.count()?),
            "threads" => study.threads(self.count()?),
            "seed" => Ok(study.seed(self.count()?)),
            "mode" => Ok(study.mode(self.one_of(&Mode::NAMED)?)),
            "method" => Ok(study.method(self.one_of(&Method::NAMED)?)),
            other => return Err(refusal(format!("there is no option `{other}`"))),
        })
    }

    fn text(&self) -> PyResult<String> {
        self.extract("text")
    }

    fn number(&self) -> PyResult<f64> {
        self.extract("a number")
    }

    fn count<T: FromPyObjectOwned<'py>>(&self) -> PyResult<T> {
        self.extract("an integer that is not negative")
    }

    fn array(&self) -> PyResult<(String, Vec<f64>)> {
        let (name, values): (String, PyBackedBytes) = self.value.extract()?;
        Ok((name, unpacked(&values)))
    }

    /// The library sorts times and drops repeats, which would part rows from the caller's data.
    fn times(&self) -> PyResult<Vec<f64>> {
        let times = unpacked(self.value.extract()?);
        match times.array_windows().find(|[earlier, later]| earlier >= later) {
            None => Ok(times),
            Some([earlier, later]) => Err(refusal(format!(
                "the times of `at` must rise, but {later} follows {earlier}\n  = help: \
                 `times, rows = numpy.unique(times, return_inverse=True)` gives each its row"
            ))),
        }
    }

    fn one_of<T: Copy>(&self, named: &[(&str, T)]) -> PyResult<T> {
        let given = self.text()?;
        let found = named.iter().find(|(name, _)| name.eq_ignore_ascii_case(&given));
        found.map(|&(_, value)| value).ok_or_else(|| {
            let names: Vec<_> = named.iter().map(|(name, _)| format!("'{name}'")).collect();
            self.unfit(&format!("one of {}", names.join(", ")))
        })
    }

    fn extract<T: FromPyObjectOwned<'py>>(&self, wanted: &str) -> PyResult<T> {
        self.value.extract().map_err(|_| self.unfit(wanted))
    }

    fn unfit(&self, wanted: &str) -> PyErr {
        refusal(format!(
            "`{}` cannot be {:?}\n  = help: it must be {wanted}",
            self.option, self.value
        ))
    }
}
