//! A value over the plane of two columns: heat maps, contours and regions.

use crate::figure::automatic::{Parameter, scales};
use crate::figure::columns::{column, failures, numbers, numeric_column, unfit};
use crate::figure::{Axis, FigureError, Label, Layer, Panel, Point, Reading, Sample, Side, Swatch};
use crate::table::Table;

/// The readings of one column, at the places that two others give.
#[derive(Clone, Debug)]
pub struct Plane {
    x: Axis,
    y: Axis,
    name: Label,
    samples: Vec<Sample>,
    is_grid: bool,
}

impl Plane {
    /// The column `value` over the columns `x` and `y`, which by default are the first two.
    pub fn new(
        table: &Table,
        x: Option<&str>,
        y: Option<&str>,
        value: &str,
    ) -> Result<Self, FigureError> {
        let value = numeric_column(table, value)?;
        let side = |name: Option<&str>, default: usize| {
            let side = name.map_or(Ok(default.min(value)), |name| column(table, name))?;
            if side == value {
                return Err(unfit(table, value, "a map needs two other columns for its axes"));
            }
            Ok(Parameter::inferred(table, side))
        };
        let (x, y) = (side(x, 0)?, side(y, 1)?);
        let (cells, rows) = (x.count().saturating_mul(y.count()), table.rows().len());
        if cells < rows {
            let cause = "it has several values at one place; choose other axes, or vary less";
            return Err(unfit(table, value, cause));
        }
        // A few cells may be missing from a grid of measurements.
        let is_grid = cells <= rows + rows / 4;
        Ok(Self::of(
            &x,
            &y,
            &table.names()[value],
            &numbers(table, value),
            &failures(table),
            is_grid,
        ))
    }

    pub(in crate::figure) fn of(
        x: &Parameter,
        y: &Parameter,
        name: &str,
        values: &[f64],
        failed: &[bool],
        is_grid: bool,
    ) -> Self {
        let sample = |row: usize| Sample {
            at: Point { x: x.values[row], y: y.values[row] },
            reading: if failed[row] { Reading::Failed } else { Reading::of(values[row]) },
        };
        let samples = (0..values.len()).map(sample).collect();
        Self { x: x.axis.clone(), y: y.axis.clone(), name: Label::name(name), samples, is_grid }
    }

    pub(in crate::figure) fn values(&self) -> Vec<f64> {
        self.samples.iter().filter_map(|sample| sample.reading.value()).collect()
    }

    fn count(&self, reading: Reading) -> usize {
        self.samples.iter().filter(|sample| sample.reading == reading).count()
    }

    fn grid(&self) -> Result<Vec<Sample>, FigureError> {
        let cause = "contours and regions need values on a grid, and these are scattered";
        let refusal = || FigureError::UnfitColumn { name: self.name.to_string(), cause };
        self.is_grid.then(|| self.samples.clone()).ok_or_else(refusal)
    }
}

impl Panel {
    /// Adds a heat map, or coloured dots if the places are not a grid.
    pub fn add_map(&mut self, plane: &Plane) {
        self.colouring = Some(scales::colouring(plane.name.clone(), &plane.values()));
        let samples = plane.samples.clone();
        let (layer, failed, missing) = if plane.is_grid {
            (Layer::HeatMap(samples), Swatch::FailedCell, Swatch::EmptyCell)
        } else {
            (Layer::ColouredDots(samples), Swatch::Cross, Swatch::Ring)
        };
        self.add_over(plane, layer);
        self.explain_failures(failed, plane.count(Reading::Failed));
        if plane.count(Reading::Missing) > 0 {
            self.explain(missing, Label::text("no value"));
        }
    }

    /// Adds a contour at each level. They all bear the label if one is given, or else their levels.
    pub fn add_contours(
        &mut self,
        plane: &Plane,
        levels: &[f64],
        label: Option<&Label>,
    ) -> Result<(), FigureError> {
        let labelled = |&level: &f64| (level, label.cloned().unwrap_or(Label::number(level)));
        self.add_over(plane, Layer::Contours(plane.grid()?, levels.iter().map(labelled).collect()));
        Ok(())
    }

    /// Fills the places where the value is on one side of a level, over any earlier regions.
    pub fn add_region(
        &mut self,
        plane: &Plane,
        side: Side,
        level: f64,
        label: Label,
    ) -> Result<(), FigureError> {
        let shade = self.layers.iter().filter(|l| matches!(l, Layer::Region { .. })).count();
        self.add_over(plane, Layer::Region { samples: plane.grid()?, side, level, shade });
        self.explain(Swatch::Region(shade), label);
        Ok(())
    }

    fn add_over(&mut self, plane: &Plane, layer: Layer) {
        self.x.adopt(plane.x.clone());
        self.y.adopt(plane.y.clone());
        self.layers.push(layer);
    }
}
