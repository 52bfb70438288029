//! Finding the columns of a table, and taking them as coordinates.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::Hash;

use super::label::split_indices;
use super::{FigureError, Label, Point};
use crate::table::{Cell, Table, find_name, suggestion};

/// The endings of columns that tell the uncertainty of another: a confidence interval's half-width,
/// and the quantiles of an ensemble that has been [`widened`].
pub const CI: &str = "_ci";
pub const QUANTILES: [&str; 2] = ["_q05", "_q95"];

/// The column with this name, where a Greek letter is the same as its spelling.
pub fn column(table: &Table, name: &str) -> Result<usize, FigureError> {
    let (names, label) = (table.names(), Label::name(name));
    let alike = || names.iter().position(|other| Label::name(other) == label);
    table.position(name).or_else(alike).or_else(|| find_name(name, names)).ok_or_else(|| {
        FigureError::UnknownColumn { name: name.to_owned(), remedy: suggestion(name, names) }
    })
}

/// The same, for a column that must not hold text.
pub fn numeric_column(table: &Table, name: &str) -> Result<usize, FigureError> {
    match column(table, name)? {
        column if is_text(table, column) => Err(unfit(table, column, "it holds text, not numbers")),
        column => Ok(column),
    }
}

/// The columns of numbers with these names, where a family's name stands for all its members.
pub fn chosen(table: &Table, names: &[String]) -> Result<Vec<usize>, FigureError> {
    let mut columns = Vec::new();
    for name in names {
        let family = Label::name(name);
        let is_member = |column: &usize| {
            let (stem, indices) = split_indices(&table.names()[*column]);
            !indices.is_empty() && Label::name(stem) == family
        };
        let before = columns.len();
        columns.extend((0..table.names().len()).filter(is_member));
        if columns.len() == before {
            columns.push(numeric_column(table, name)?);
        }
    }
    Ok(columns)
}

/// The columns of numbers, without those that only tell the uncertainty of another.
pub fn quantities(table: &Table) -> impl Iterator<Item = usize> {
    let qualifies_another = |name: &String| {
        let stem = [CI].iter().chain(&QUANTILES).find_map(|ending| name.strip_suffix(ending));
        stem.is_some_and(|stem| table.position(stem).is_some())
    };
    let names = table.names().iter().enumerate();
    names
        .filter(move |(at, name)| !qualifies_another(name) && !is_text(table, *at))
        .map(|(at, _)| at)
}

/// The column that is named like another, with an ending.
pub fn companion(table: &Table, column: usize, ending: &str) -> Option<usize> {
    table.position(&format!("{}{ending}", table.names()[column]))
}

/// The column that goes across unless another is chosen: time, or else the first.
pub fn abscissa(table: &Table) -> usize {
    let is_time = |name: &String| matches!(&*name.to_lowercase(), "t" | "time" | "timestamp");
    table.position("t").or_else(|| table.names().iter().position(is_time)).unwrap_or(0)
}

/// The last column of a sweep, which says `ok` or why a point failed.
pub fn status(table: &Table) -> Option<usize> {
    let last = table.position("status").filter(|at| *at > 0 && at + 1 == table.names().len())?;
    // Other programs' files have a `status` too, but its words are not these.
    let is_ours = |text: &str| text == "ok" || text.contains("t = ");
    table.rows().all(|row| row[last].text().is_some_and(is_ours)).then_some(last)
}

/// For each row, whether it is that of a failed point.
pub fn failures(table: &Table) -> Vec<bool> {
    let status = status(table);
    table.rows().map(|row| status.is_some_and(|at| row[at].text() != Some("ok"))).collect()
}

pub fn is_text(table: &Table, column: usize) -> bool {
    table.rows().any(|row| row[column].text().is_some())
}

pub fn unfit(table: &Table, column: usize, cause: &'static str) -> FigureError {
    FigureError::UnfitColumn { name: table.names()[column].clone(), cause }
}

/// A table of just these columns.
pub fn selected(table: &Table, columns: &[usize]) -> Table {
    let names: Vec<_> = columns.iter().map(|column| table.names()[*column].clone()).collect();
    let mut selection = Table::new(names);
    for row in table.rows() {
        selection.push(columns.iter().map(|column| row[*column].clone()));
    }
    selection
}

/// The columns `t`, `variable`, `mean`, `q05` and `q95` of an ensemble.
pub fn ensemble_columns(table: &Table) -> Result<[usize; 5], FigureError> {
    let position = |name| table.position(name).ok_or(FigureError::MissingColumn(name));
    let [time, variable, mean, low, high] = ["t", "variable", "mean", "q05", "q95"].map(position);
    Ok([time?, variable?, mean?, low?, high?])
}

/// An ensemble with a row for each time, and columns such as `y`, `y_q05` and `y_q95`. Any other
/// table stays as it is.
pub fn widened(table: &Table) -> Cow<'_, Table> {
    let Ok([time, variable, values @ ..]) = ensemble_columns(table) else {
        return Cow::Borrowed(table);
    };
    let variables = grouped(table.rows().filter_map(|row| Some((row[variable].text()?, ()))));
    let places: HashMap<_, _> = variables.iter().map(|(name, _)| *name).zip(0..).collect();
    let names = variables.iter().flat_map(|(name, _)| {
        ["", QUANTILES[0], QUANTILES[1]].map(|ending| format!("{name}{ending}"))
    });
    let mut wide = Table::new(["t".to_owned()].into_iter().chain(names).collect::<Vec<_>>());
    for (_, rows) in grouped(table.rows().map(|row| (number(&row[time]).to_bits(), row))) {
        let mut cells = vec![values.map(|_| Cell::Empty); variables.len()];
        for row in &rows {
            if let Some(name) = row[variable].text() {
                cells[places[name]] = values.map(|column| row[column].clone());
            }
        }
        wide.push([rows[0][time].clone()].into_iter().chain(cells.into_iter().flatten()));
    }
    Cow::Owned(wide)
}

/// The number in a cell, or NaN, which a figure leaves out.
pub fn number(cell: &Cell) -> f64 {
    cell.number().unwrap_or(f64::NAN)
}

pub fn numbers(table: &Table, column: usize) -> Vec<f64> {
    table.rows().map(|row| number(&row[column])).collect()
}

pub fn points(x: &[f64], y: &[f64]) -> Vec<Point> {
    x.iter().zip(y).map(|(&x, &y)| Point { x, y }).collect()
}

/// Gathers the items that have the same key, in the order in which the keys first appear.
pub fn grouped<K: Clone + Eq + Hash, T>(items: impl Iterator<Item = (K, T)>) -> Vec<(K, Vec<T>)> {
    let mut positions = HashMap::new();
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for (key, item) in items {
        let position = *positions.entry(key.clone()).or_insert_with(|| {
            groups.push((key, Vec::new()));
            groups.len() - 1
        });
        groups[position].1.push(item);
    }
    groups
}
