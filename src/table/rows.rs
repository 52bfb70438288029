//! A table in memory.

use std::sync::Arc;

/// One entry of a [`Table`].
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// A number.
    Number(f64),
    /// A status, a variable's name or a text parameter.
    Text(Arc<str>),
    /// No value, as for a measure of a run that failed.
    Empty,
}

impl Cell {
    /// The number in this cell, if it holds one.
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Number(value) => Some(*value),
            _ => None,
        }
    }

    /// The text in this cell, if it holds any.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl From<Option<f64>> for Cell {
    fn from(value: Option<f64>) -> Self {
        value.map_or(Self::Empty, Self::Number)
    }
}

impl From<f64> for Cell {
    /// The number, or an empty cell if it is not finite.
    fn from(value: f64) -> Self {
        if value.is_finite() { Self::Number(value) } else { Self::Empty }
    }
}

/// Rows of cells under named columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    names: Arc<[String]>,
    cells: Vec<Cell>,
}

impl Table {
    /// A table with these columns and no rows.
    pub fn new(names: impl Into<Arc<[String]>>) -> Self {
        Self { names: names.into(), cells: Vec::new() }
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Adds a row of numbers between other cells. A number that is not finite is an empty cell.
    pub(crate) fn push_between(&mut self, before: &[Cell], numbers: &[f64], after: Option<&Cell>) {
        debug_assert_eq!(before.len() + numbers.len() + after.iter().len(), self.names.len());
        self.cells.extend_from_slice(before);
        self.cells.extend(numbers.iter().map(|&value| Cell::from(value)));
        self.cells.extend(after.cloned());
    }

    /// Adds a row.
    ///
    /// # Panics
    /// If the row does not have one cell for each column.
    pub fn push(&mut self, row: impl IntoIterator<Item = Cell>) {
        let before = self.cells.len();
        self.cells.extend(row);
        assert_eq!(self.cells.len() - before, self.names.len(), "one cell for each column");
    }

    pub(crate) fn with_room(mut self, cells: usize) -> Self {
        self.cells.reserve(cells);
        self
    }

    /// Adds the rows of a table that has the same columns.
    pub fn append(&mut self, mut rows: Table) {
        debug_assert_eq!(self.names, rows.names);
        if self.cells.is_empty() {
            self.cells = rows.cells
        } else {
            self.cells.append(&mut rows.cells)
        }
    }

    /// The rows, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[Cell]> + DoubleEndedIterator + Clone {
        self.cells.chunks_exact(self.names.len().max(1))
    }

    /// The position of the column with this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|column| column == name)
    }

    /// The column with this name, with NaN where a cell holds no number.
    pub fn numbers(&self, name: &str) -> Option<Vec<f64>> {
        let column = self.position(name)?;
        Some(self.rows().map(|row| row[column].number().unwrap_or(f64::NAN)).collect())
    }
}
