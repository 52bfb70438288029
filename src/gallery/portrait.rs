//! The figure that `--plot` draws of a study.

use crate::figure::{Figure, FigureError, SweepLayout, SweepRows, Varied};
use crate::store::Form;
use crate::{Mode, Plan, Shape, Study, Table};

/// The numbers that are kept for one figure.
const MOST_DRAWN: u64 = 200_000_000;

impl Plan {
    /// Refuses, before anything is solved, a sweep that no figure could show.
    pub fn check_figure(&self) -> Result<(), FigureError> {
        if let Some(size) = self.size().filter(|&size| size > MOST_DRAWN) {
            return Err(FigureError::Unsolved(format!(
                "it would show {size} numbers, and the limit is {MOST_DRAWN}; lengthen --every, or take fewer points"
            )));
        }
        let counts: Vec<_> = self.axes().map(|(count, _)| count as usize).collect();
        Form::of(self).sweep_layout().map_or(Ok(()), |layout| layout.check(&counts))
    }

    /// The figure that suits the rows of this plan.
    pub fn figure(&self, rows: &Table) -> Result<Figure, FigureError> {
        Form::of(self).figure(rows)
    }
}

impl Form {
    pub(crate) fn figure(&self, rows: &Table) -> Result<Figure, FigureError> {
        match self.sweep_layout() {
            Some(layout) => Figure::of_sweep(rows, &layout),
            None if self.shape == Shape::Ensemble => Figure::of_ensemble(rows),
            None => Figure::of_run(rows),
        }
    }

    fn sweep_layout(&self) -> Option<SweepLayout> {
        let rows = match self.shape {
            Shape::Run | Shape::Ensemble => return None,
            Shape::Measures => SweepRows::Measures,
            Shape::Times => SweepRows::Times,
            Shape::Events => SweepRows::Events,
        };
        let varied = self.logarithmic.iter().map(|&log| Varied { log }).collect();
        Some(SweepLayout { varied, scattered: self.is_scattered, rows })
    }
}

impl Study {
    /// The figure of the `rows` that this study's `plan` gave, with the fluid solution over an exact
    /// ensemble. `warn` is told of anything that had to be left out.
    pub fn figure(
        &self,
        plan: &Plan,
        rows: &Table,
        warn: impl Fn(&str),
    ) -> Result<Figure, FigureError> {
        if self.is_scenario() && rows.position("t").is_none() && plan.axes().next().is_none() {
            return self.figure_of_one_run();
        }
        let mut figure = plan.figure(rows)?;
        if !self.is_scenario()
            && self.request.mode == Mode::Exact
            && plan.shape() == Shape::Ensemble
        {
            match self.fluid_limit() {
                Ok(fluid) => figure.overlay(&fluid, "fluid", plan.variables())?,
                Err(cause) => warn(&format!("the fluid solution is not drawn:\n{cause}")),
            }
        }
        Ok(figure)
    }
}
