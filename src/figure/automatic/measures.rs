//! One number for each point of a sweep: curves over one parameter, maps over two.

use super::scales;
use super::sweep_table::{Parameter, Quantity, SweepTable};
use crate::figure::compose::{CONFIDENCE, MOST_MARKED_POINTS};
use crate::figure::{Axis, Ink, Interval, Label, Layer, Panel, Plane, Point, Swatch};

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

fn curve(table: &SweepTable, parameter: &Parameter, measure: &Quantity) -> Panel {
    let x = &parameter.values;
    let mut rows: Vec<usize> = (0..x.len()).collect();
    rows.sort_by(|a, b| x[*a].total_cmp(&x[*b]));
    let point = |row: usize| Point {
        x: x[row],
        y: if table.failed[row] { f64::NAN } else { measure.values[row] },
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
        panel.layers.push(Layer::HorizontalRule(0.0));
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
        panel.explain(swatch, Label::text(CONFIDENCE));
    }
    panel.layers.extend(is_joined.then(|| Layer::Line(points.clone(), INK)));
    panel.layers.extend(is_marked.then_some(Layer::Dots(points, INK)));
    table.mark_failures(&mut panel, |rows| point(rows.end - 1));
    panel
}

fn map(table: &SweepTable, x: &Parameter, y: &Parameter, measure: &Quantity) -> Panel {
    let plane = Plane::of(x, y, measure.name, &measure.values, &table.failed, !table.scattered);
    let mut panel = Panel::default();
    panel.add_map(&plane);
    // Nothing lies between categories for a line to run through.
    let has_boundary = scales::changes_sign(&plane.values()) && !x.is_text() && !y.is_text();
    if has_boundary && panel.add_contours(&plane, &[0.0], Some(&Label::default())).is_ok() {
        panel.explain(Swatch::ZeroBoundary, Label::text("sign change"));
    }
    panel
}
