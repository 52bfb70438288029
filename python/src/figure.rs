//! Figures of rows.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use lagflow::figure::{Format, Label, Scale, View};
use pyo3::prelude::*;

use crate::errors::{raised, refusal};
use crate::rows::Rows;
use crate::study::Study;
use crate::working::working;

#[pyclass(frozen, module = "lagflow._native")]
pub struct Figure(lagflow::figure::Figure);

/// The fields of a [`View`].
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Choices {
    x: Option<String>,
    y: Vec<String>,
    by: Option<String>,
    delay: Option<f64>,
    dots: bool,
    colour: Option<String>,
}

#[pymethods]
impl Figure {
    /// The figure of the rows that a study gave, or of any, and what had to be left out of it.
    #[staticmethod]
    fn of(
        py: Python<'_>,
        rows: &Rows,
        study: Option<&Study>,
        choices: Choices,
    ) -> PyResult<(Self, Vec<String>)> {
        let Choices { x, y, by, delay, dots, colour } = choices;
        let view = View { x, y, by, delay, dots, colour };
        let draw = || {
            let notes = RefCell::new(Vec::new());
            let note = |note: &str| notes.borrow_mut().push(note.into());
            let figure = match (rows.plan.as_ref().filter(|_| view == View::default()), study) {
                (Some(plan), Some(study)) => study.0.figure(plan, rows.table(), note),
                (Some(plan), None) => plan.figure(rows.table()),
                (None, _) => view.figure(rows.table()),
            };
            figure.map(|figure| (Self(figure), notes.take()))
        };
        working(py, draw)?.map_err(refusal)
    }

    /// For each axis, `labels` may give a label, and `logs` make it logarithmic.
    fn styled(
        &self,
        size: Option<&str>,
        labels: [Option<String>; 2],
        logs: [bool; 2],
    ) -> PyResult<Self> {
        let mut figure = self.0.clone();
        figure.size = size.map(str::parse).transpose().map_err(refusal)?.or(figure.size);
        for panel in &mut figure.panels {
            for (index, axis) in [&mut panel.x, &mut panel.y].into_iter().enumerate() {
                if let Some(label) = &labels[index] {
                    axis.label = Label::marked(label);
                }
                if logs[index] {
                    axis.scale = Scale::Log;
                }
            }
        }
        Ok(Self(figure))
    }

    fn overlaid(&self, rows: &Rows, source: &str, only: Vec<String>) -> PyResult<Self> {
        let mut figure = self.0.clone();
        figure.overlay(rows.table(), source, &only).map_err(refusal)?;
        Ok(Self(figure))
    }

    fn render(&self, py: Python<'_>, extension: &str) -> PyResult<Vec<u8>> {
        let format = Format::of(Path::new(&format!("figure.{extension}")));
        py.detach(|| self.0.render(format?)).map_err(refusal)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(raised)
    }
}
