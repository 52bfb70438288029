//! Many rows for each point of a sweep: courses through time, and bifurcation diagrams.

use std::ops::Range;

use super::sweep_table::{Quantity, SweepTable};
use super::{linear_axis, points};
use crate::figure::draw::SERIES_COUNT;
use crate::figure::{Colouring, Ink, Label, Layer, Panel, Point, Swatch};

/// A panel for each variable, with a line for each point. A legend names a few lines; more are
/// coloured by the first parameter.
pub fn lines(table: &SweepTable, times: &[f64]) -> Vec<Panel> {
    let first = &table.parameters[0];
    let is_named = table.points.len() <= SERIES_COUNT;
    let panel = |variable: &Quantity| {
        let mut panel = Panel::new(linear_axis("t"), linear_axis(variable.name));
        let line =
            |rows: &Range<usize>| points(&times[rows.clone()], &variable.values[rows.clone()]);
        for (number, rows) in table.points.iter().enumerate() {
            let ink =
                if is_named { Ink::Series(number) } else { Ink::Value(first.values[rows.start]) };
            panel.layers.push(Layer::Line(line(rows), ink));
            if is_named {
                panel.explain(Swatch::Line(ink), settings(table, rows.start));
            }
        }
        if !is_named {
            panel.colouring = Some(Colouring::Sequential(first.axis.clone()));
            if let Some(second) = table.parameters.get(1) {
                let label = Label::text("one line for each ").join(second.axis.label.clone());
                panel.explain(Swatch::Line(Ink::Value(first.values[0])), label);
            }
        }
        // A cross ends the line of a failed solve, or sits at the start if it has no line.
        let start = Point { x: times.iter().copied().fold(f64::NAN, f64::min), y: f64::NAN };
        table.mark_failures(&mut panel, |rows| {
            line(rows).into_iter().rfind(Point::is_finite).unwrap_or(start)
        });
        panel
    };
    table.quantities.iter().map(panel).collect()
}

/// A panel for each variable, with a dot over the parameter for each firing of the event.
pub fn bifurcations(table: &SweepTable) -> Vec<Panel> {
    let parameter = &table.parameters[0];
    let panel = |variable: &Quantity| {
        let mut panel = Panel::new(parameter.axis.clone(), linear_axis(variable.name));
        panel.layers.push(Layer::Dots(points(&parameter.values, &variable.values), Ink::Series(0)));
        table.mark_failures(&mut panel, |rows| Point {
            x: parameter.values[rows.start],
            y: f64::NAN,
        });
        panel
    };
    table.quantities.iter().map(panel).collect()
}

/// The parameters' values in a row, written as `τ = 1.5, β = 2`.
fn settings(table: &SweepTable, row: usize) -> Label {
    Label::listed(table.parameters.iter().map(|parameter| parameter.setting(row)))
}
