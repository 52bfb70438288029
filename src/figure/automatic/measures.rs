//! One number for each point of a sweep: curves over one parameter, maps over two.

use super::scales;
use super::sweep_table::{Parameter, Quantity, SweepTable};
use crate::figure::{Axis, Ink, Interval, Label, Layer, Panel, Point, Reading, Sample, Swatch};

/// Up to this many points, a curve shows each as a dot, and its uncertainty as bars.
const MOST_MARKED_POINTS: usize = 40;
const INK: Ink = Ink::Series(0);

/// A panel for each measure.
pub fn panels(table: &SweepTable) -> Vec<Panel> {
    let panel = |measure| match &table.parameters[..] {
        [x, y] if table.scattered => map(table, x, y, measure),
        [x, y] => map(
            table,
            x.as_list().as_ref().unwrap_or(x),
            y.as_list().as_ref().unwrap_or(y),
            measure,
        ),
        parameters => curve(table, &parameters[0], measure),
    };
    table.quantities.iter().map(panel).collect()
}

fn reading(table: &SweepTable, measure: &Quantity, row: usize) -> Reading {
    if table.failed[row] { Reading::Failed } else { Reading::of(measure.values[row]) }
}

fn curve(table: &SweepTable, parameter: &Parameter, measure: &Quantity) -> Panel {
    let x = &parameter.values;
    let mut rows: Vec<usize> = (0..x.len()).collect();
    rows.sort_by(|a, b| x[*a].total_cmp(&x[*b]));
    let point = |row: usize| Point {
        x: x[row],
        y: reading(table, measure, row).value().unwrap_or(f64::NAN),
    };
    let points: Vec<Point> = rows.iter().map(|row| point(*row)).collect();
    let intervals: Option<Vec<Interval>> = measure.confidence.as_ref().map(|half_widths| {
        let interval = |(at, row): (&Point, &usize)| Interval {
            x: at.x,
            low: at.y - half_widths[*row],
            high: at.y + half_widths[*row],
        };
        points.iter().zip(&rows).map(interval).collect()
    });

    let ends = intervals.iter().flatten().flat_map(Interval::ends);
    let heights: Vec<f64> = points.iter().copied().chain(ends).map(|at| at.y).collect();
    let y_axis = Axis::new(Label::name(measure.name), scales::suited_to(&heights));
    let mut panel = Panel::new(parameter.axis.clone(), y_axis);
    if scales::changes_sign(&heights) {
        panel.layers.push(Layer::ZeroLine);
    }

    let is_joined = !table.scattered && !parameter.is_text();
    let is_marked = !is_joined || points.len() <= MOST_MARKED_POINTS;
    if let Some(intervals) = intervals {
        let (layer, swatch) = if is_marked {
            (Layer::ErrorBars(intervals, INK), Swatch::ErrorBar(INK))
        } else {
            (Layer::Band(intervals, INK), Swatch::Band(INK))
        };
        panel.layers.push(layer);
        panel.explain(swatch, Label::text("95% confidence"));
    }
    panel.layers.extend(is_joined.then(|| Layer::Line(points.clone(), INK)));
    panel.layers.extend(is_marked.then_some(Layer::Dots(points, INK)));
    table.mark_failures(&mut panel, |rows| point(rows.end - 1));
    panel
}

fn map(table: &SweepTable, x: &Parameter, y: &Parameter, measure: &Quantity) -> Panel {
    let sample = |row: usize| Sample {
        at: Point { x: x.values[row], y: y.values[row] },
        reading: reading(table, measure, row),
    };
    let samples: Vec<Sample> = (0..measure.values.len()).map(sample).collect();
    let values: Vec<f64> = samples.iter().filter_map(|sample| sample.reading.value()).collect();
    let any_missing = samples.iter().any(|sample| sample.reading == Reading::Missing);

    let label = Label::name(measure.name);
    let mut panel = Panel::new(x.axis.clone(), y.axis.clone());
    panel.colouring = Some(scales::colouring(label, &values));
    let (layer, failed, missing) = if table.scattered {
        (Layer::ColouredDots(samples), Swatch::Cross, Swatch::Ring)
    } else {
        let zero_boundary = scales::changes_sign(&values);
        if zero_boundary {
            panel.explain(Swatch::ZeroBoundary, Label::text("sign change"));
        }
        (Layer::HeatMap { samples, zero_boundary }, Swatch::FailedCell, Swatch::EmptyCell)
    };
    panel.layers.push(layer);
    table.explain_failures(&mut panel, failed);
    if any_missing {
        panel.explain(missing, Label::text("no value"));
    }
    panel
}
