//! Telling what kind of result a table is, when nothing but the table is known.

use super::{Parameter, SweepLayout, SweepRows, Varied, require_rows};
use crate::figure::columns::{
    CI, abscissa, chosen, companion, ensemble_columns, failures, grouped, is_text, numbers,
    quantities, selected, status, widened,
};
use crate::figure::{Curves, Figure, FigureError, Mark, Panel};
use crate::table::Table;

/// A list of values that is longer than this, and in no order, was drawn at random.
const LONGEST_UNSORTED_LIST: usize = 8;

impl Figure {
    /// The figure that suits a table: that of a run, an ensemble, a sweep or roots if it has their
    /// columns, and otherwise its columns against time or the first.
    ///
    /// `only` names the columns or families to show. If it is empty, all are.
    pub fn of_table(table: &Table, only: &[String]) -> Result<Figure, FigureError> {
        require_rows(table)?;
        if let Ok([_, variable, ..]) = ensemble_columns(table) {
            return Self::of_ensemble(&with_variables(table, variable, only)?);
        } else if let Some(status) = status(table) {
            return sweep(table, status, only);
        }
        let (x, mut panel) = (abscissa(table), Panel::default());
        let is_course = !is_text(table, x) && is_monotonic(&numbers(table, x));
        let is_plain = quantities(table).count() == table.names().len();
        if table.names() == ["re", "im"] {
            panel.add_roots(table)?;
        } else if is_course && is_plain && table.position("t").is_some() {
            return match only {
                [] => Self::of_run(table),
                _ => Self::of_run(&selected(table, &[vec![x], chosen(table, only)?].concat())),
            };
        } else {
            let mark = if is_course { Mark::Line } else { Mark::Dots };
            panel.add_curves(table, &Curves { y: only.to_vec(), mark, ..Curves::default() })?;
        }
        Self::new(vec![panel])
    }

    /// The name of a column of text that [`Self::of_table`] would leave out.
    pub fn unused_text(table: &Table) -> Option<&str> {
        let is_result = status(table).is_some() || ensemble_columns(table).is_ok();
        let x = abscissa(table);
        let unused = (0..table.names().len()).find(|at| *at != x && is_text(table, *at));
        unused.filter(|_| !is_result).map(|column| table.names()[column].as_str())
    }
}

/// The rows of an ensemble that are about the named variables, or all if none is named.
fn with_variables(table: &Table, variable: usize, only: &[String]) -> Result<Table, FigureError> {
    let wide = widened(table);
    let names: Vec<_> = chosen(&wide, only)?.iter().map(|at| wide.names()[*at].as_str()).collect();
    let mut kept = Table::new(table.names());
    for row in table.rows() {
        if only.is_empty() || row[variable].text().is_some_and(|name| names.contains(&name)) {
            kept.push(row.iter().cloned());
        }
    }
    Ok(kept)
}

fn sweep(table: &Table, status: usize, only: &[String]) -> Result<Figure, FigureError> {
    let time = table.position("t").filter(|time| *time > 0);
    let count = time.unwrap_or_else(|| grid_columns(table, status));
    let parameters: Vec<_> = (0..count).map(|at| Parameter::inferred(table, at)).collect();
    let first = &parameters[0];
    let layout = SweepLayout {
        varied: parameters.iter().map(|each| Varied { log: each.is_log() }).collect(),
        scattered: first.count() > LONGEST_UNSORTED_LIST && !is_monotonic(&first.values),
        rows: time.map_or(SweepRows::Measures, |time| timed_rows(table, time, &parameters)),
    };
    if only.is_empty() {
        return Figure::of_sweep(table, &layout);
    }
    let shown = chosen(table, only)?.into_iter().flat_map(|y| [Some(y), companion(table, y, CI)]);
    let columns: Vec<_> = (0..count).chain(time).chain(shown.flatten()).chain([status]).collect();
    Figure::of_sweep(&selected(table, &columns), &layout)
}

/// How many of the first columns it takes to make a grid with a place for each row, or else 1.
fn grid_columns(table: &Table, before: usize) -> usize {
    let mut places = 1_usize;
    let fills_grid = |column: &usize| {
        places = places.saturating_mul(Parameter::inferred(table, *column).count());
        places == table.rows().len()
    };
    (0..before).find(fills_grid).map_or(1, |last| last + 1)
}

/// Output times start alike at every point, and the firings of an event do not.
fn timed_rows(table: &Table, time: usize, parameters: &[Parameter]) -> SweepRows {
    let (times, failed) = (numbers(table, time), failures(table));
    let place = |row: usize| parameters.iter().map(|p| p.values[row].to_bits()).collect::<Vec<_>>();
    let sound = (0..times.len()).filter(|row| !failed[*row]);
    let points = grouped(sound.map(|row| (place(row), times[row])));
    let start_alike = points.array_windows().all(|[a, b]| a.1[0] == b.1[0]);
    let have_one_row = points.iter().all(|(_, times)| times.len() == 1);
    if start_alike || have_one_row { SweepRows::Times } else { SweepRows::Events }
}

fn is_monotonic(values: &[f64]) -> bool {
    let known = || values.iter().filter(|value| !value.is_nan());
    known().is_sorted() || known().rev().is_sorted()
}
