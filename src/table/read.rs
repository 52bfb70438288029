//! Any CSV or Parquet file as a table.

use std::path::Path;

use super::dates::is_local_date;
use super::series::ordered_times;
use super::{Cell, Dialect, FileError, Format, Row, Sheet, Table};
use super::{header_above, is_number, read_text};

/// So many lines show how a file is written.
const TELLING_LINES: usize = 1000;

impl Table {
    /// Reads a CSV file of numbers and text. Dates and times become seconds from
    /// the first, and columns without a header are named `column 1`, `column 2`, …
    ///
    /// A column that is mostly numbers must be all numbers, so that no typing error is passed over.
    /// A file whose name ends in `.parquet` or `.pq` is read as Parquet.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        if Format::of(path) == Format::Parquet {
            return Self::read_parquet(path);
        }
        let text = read_text(path)?;
        Self::parse_long(path, &text).map_or_else(|| Self::parse(path, &text), Ok)
    }

    /// A shortcut that keeps no text for each cell. It is for a long file whose first lines show
    /// that it holds nothing but numbers and commas, and gives up at any line that does not.
    fn parse_long(path: &Path, text: &str) -> Option<Self> {
        let (head, rest) = text.split_at(text.match_indices('\n').nth(TELLING_LINES)?.0);
        let mut table = Self::parse(path, head).ok()?;
        let read = |line: &str, cells: &mut Vec<Cell>| {
            line.split(',')
                .try_for_each(|cell| cell.parse::<f64>().map(|n| cells.push(n.into())))
                .ok()
        };
        let mut cells = Vec::new();
        read(head.lines().next_back()?, &mut cells)?;
        (table.rows().next_back()? == cells).then(|| cells.clear())?;
        for line in rest.lines().skip(1) {
            read(line, &mut cells)?;
            (cells.len() == table.names().len()).then(|| table.push(cells.drain(..)))?;
        }
        Some(table)
    }

    fn parse(path: &Path, text: &str) -> Result<Self, FileError> {
        let mut sheet = Sheet::parse(path, text, Dialect::Csv, |rows| header_above(rows, is_data))?;
        if sheet.rows.len() > 1 && is_units(&sheet.rows[0]) {
            sheet.rows.remove(0);
        }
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

/// Whether a row under the header holds only units, such as `(s)`, `[ms]` or `-` for none.
fn is_units(row: &Row) -> bool {
    let is_unit = |cell: &String| cell.starts_with(['(', '[']) && !is_meant_as_number(cell);
    row.cells.iter().all(|cell| matches!(cell.as_str(), "" | "-") || is_unit(cell))
}

/// Whether a cell looks like a date or a time of day, in any convention.
fn is_date(cell: &str) -> bool {
    let is_part = |c: char| c.is_ascii_digit() || " TZ+-:./".contains(c);
    let parts = |mark| cell.matches(mark).count() + 1;
    let is_numeric = cell.starts_with(|c: char| c.is_ascii_digit())
        && cell.chars().all(is_part)
        && (parts(':') > 1 || ['-', '/', '.'].map(parts).contains(&3));
    is_numeric || is_local_date(cell)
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
    let mostly = |test: fn(&str) -> bool| {
        let filled = texts().filter(|text| !text.is_empty());
        2 * filled.clone().filter(|text| test(text)).count() >= filled.count()
    };
    let numbers = sheet.rows.iter().map(|row| {
        let number = sheet.decimal_mark.parse(row.cell(column));
        number.map(Cell::from).map_err(|why| sheet.error(row, format!("in `{name}`, {why}")))
    });
    numbers.collect::<Result<_, _>>().or_else(|refusal| {
        if mostly(is_date) {
            return seconds(sheet, column);
        } else if mostly(is_meant_as_number) {
            return Err(refusal);
        }
        let cell = |text: &str| if text.is_empty() { Cell::Empty } else { Cell::Text(text.into()) };
        Ok(texts().map(cell).collect())
    })
}

/// A column of dates, which must be in order, as seconds from the first.
fn seconds(sheet: &Sheet, column: usize) -> Result<Vec<Cell>, FileError> {
    Ok(ordered_times(sheet, column)?.into_iter().map(Cell::from).collect())
}

/// A number with a unit or with grouping counts, so that it is reported and not taken for text.
fn is_meant_as_number(cell: &str) -> bool {
    let bare = cell.trim_start_matches(|c: char| !c.is_alphanumeric());
    bare.starts_with(|c: char| c.is_ascii_digit())
}
