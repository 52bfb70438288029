//! Any CSV file as a table.

use std::path::Path;

use super::{Cell, Dialect, FileError, Row, Sheet, Table, header_above, is_number, read_times};

impl Table {
    /// Reads a CSV file of numbers and text. Dates or times in the first column become seconds from
    /// the first, and columns without a header are named `column 1`, `column 2`, …
    ///
    /// A column that is mostly numbers must be all numbers, so that no typing error is passed over.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let sheet = Sheet::read(path, Dialect::Csv, |rows| header_above(rows, is_data))?;
        let widths = sheet.rows.iter().map(|row| row.cells.len());
        let width = sheet.header.as_ref().map_or(widths.max().unwrap_or(0), |top| top.cells.len());
        sheet.check_width(width)?;
        let (mut names, mut columns) = (Vec::new(), Vec::new());
        for column in 0..width {
            let name = match sheet.names().get(column) {
                Some(name) if !name.is_empty() => name.clone(),
                Some(_) if is_padding(&sheet, column) => continue,
                _ => format!("column {}", column + 1),
            };
            columns.push(cells(&sheet, column, &name)?.into_iter());
            names.push(name);
        }
        let mut table = Self::new(names);
        for _ in &sheet.rows {
            table.push(columns.iter_mut().filter_map(Iterator::next));
        }
        Ok(table)
    }
}

fn is_data(row: &Row) -> bool {
    let numeric = row.cells.iter().filter(|cell| is_number(cell) || is_date(cell)).count();
    is_number(row.cell(0)) || is_date(row.cell(0)) || 2 * numeric >= row.cells.len()
}

/// Whether a cell looks like a date or a time of day, in any convention.
fn is_date(cell: &str) -> bool {
    let is_part = |c: char| c.is_ascii_digit() || " TZ+-:./".contains(c);
    let parts = |mark| cell.matches(mark).count() + 1;
    cell.starts_with(|c: char| c.is_ascii_digit())
        && cell.chars().all(is_part)
        && (parts(':') > 1 || ['-', '/', '.'].map(parts).contains(&3))
}

/// Whether a column is empty, or is the row numbers that pandas and R write first.
fn is_padding(sheet: &Sheet, column: usize) -> bool {
    let counts_from = |first: usize| {
        sheet.rows.iter().zip(first..).all(|(row, number)| row.cell(0).parse() == Ok(number))
    };
    sheet.rows.iter().all(|row| row.cell(column).is_empty())
        || (column == 0 && sheet.names().len() > 2 && (counts_from(0) || counts_from(1)))
}

fn cells(sheet: &Sheet, column: usize, name: &str) -> Result<Vec<Cell>, FileError> {
    let texts = || sheet.rows.iter().map(|row| row.cell(column));
    if column == 0 && is_date(sheet.rows[0].cell(0)) {
        let times = read_times(sheet.path)?;
        if times.len() == sheet.rows.len() {
            return Ok(times.into_iter().map(Cell::from).collect());
        }
    }
    let numbers = sheet.rows.iter().map(|row| {
        let number = sheet.decimal_mark.parse(row.cell(column));
        number.map(Cell::from).map_err(|why| sheet.error(row, format!("in `{name}`, {why}")))
    });
    numbers.collect::<Result<_, _>>().or_else(|refusal| {
        let filled = texts().filter(|text| !text.is_empty()).count();
        if 2 * texts().filter(|text| is_meant_as_number(text)).count() >= filled {
            return Err(refusal);
        }
        let cell = |text: &str| if text.is_empty() { Cell::Empty } else { Cell::Text(text.into()) };
        Ok(texts().map(cell).collect())
    })
}

/// A number with a unit or with grouping counts, so that it is reported and not taken for text.
fn is_meant_as_number(cell: &str) -> bool {
    let bare = cell.trim_start_matches(|c: char| !c.is_alphanumeric());
    bare.starts_with(|c: char| c.is_ascii_digit()) && !is_date(cell)
}
