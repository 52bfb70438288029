//! Measured series: a column of times, and a column of values.

use std::path::Path;

use jiff::civil::{DateTime, Time};
use jiff::{SignedDuration, Timestamp};

use super::dates::{is_local_date, iso_column};
use super::{DecimalMark, Dialect, FileError, Row, Sheet};
use super::{find_name, header_above, is_number, read_text, suggestion};

/// Finite values at times that never decrease. A time given twice is a jump.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// The numbers of the first column or, for ISO dates and times, seconds from the first.
    pub times: Vec<f64>,
    /// One value for each time.
    pub values: Vec<f64>,
}

impl Series {
    /// Reads the named column of a CSV file or, given `None`, its only column of values.
    ///
    /// The series has at least one point.
    pub fn read(path: &Path, column: Option<&str>) -> Result<Self, FileError> {
        Self::parse(path, &read_text(path)?, column)
    }

    /// The same, given the file's text.
    pub(crate) fn parse(path: &Path, text: &str, column: Option<&str>) -> Result<Self, FileError> {
        let sheet = sheet_of(path, text)?;
        let times = ordered_times(&sheet, 0)?;
        let column = value_column(&sheet, column).map_err(|why| sheet.error(sheet.top(), why))?;
        let value = |row: &Row| {
            finite(row.cell(column), sheet.decimal_mark).map_err(|why| sheet.error(row, why))
        };
        Ok(Self { times, values: sheet.rows.iter().map(value).collect::<Result<_, _>>()? })
    }
}

/// The first column of a CSV file, read as [`Series::times`].
pub fn read_times(path: &Path) -> Result<Vec<f64>, FileError> {
    ordered_times(&sheet_of(path, &read_text(path)?)?, 0)
}

fn sheet_of<'a>(path: &'a Path, text: &str) -> Result<Sheet<'a>, FileError> {
    let find_header = |rows: &[Row]| header_above(rows, |row| is_meant_as_time(row.cell(0)));
    let sheet = Sheet::parse(path, text, Dialect::Csv, find_header)?;
    sheet.check_width(sheet.top().cells.len())?;

    // Row numbers in the first column would pass for times.
    let names_time = |name: &String| matches!(&*name.to_lowercase(), "t" | "time" | "timestamp");
    if let Some(column @ 1..) = sheet.names().iter().position(names_time) {
        let name = &sheet.names()[column];
        let message = format!("`{name}` is not the first column; put the whole time first");
        return Err(sheet.error(sheet.top(), message));
    }
    Ok(sheet)
}

/// A mistyped date counts, so that its row is reported and not taken for a title or the header.
fn is_meant_as_time(cell: &str) -> bool {
    let is_date_like = cell.starts_with(|c: char| c.is_ascii_digit())
        && !cell.contains(|c: char| c.is_alphabetic() && !matches!(c, 'T' | 'Z'));
    is_date_like || is_number(cell) || is_local_date(cell) || Moment::from_iso(cell).is_some()
}

fn value_column(sheet: &Sheet, name: Option<&str>) -> Result<usize, String> {
    let names = sheet.names().get(1..).unwrap_or_default();
    match (name, sheet.top().cells.len() - 1) {
        (_, 0) => {
            Err("there is only one column; add values after a comma, semicolon or tab".into())
        }
        (None, 1) => Ok(1),
        _ if names.is_empty() => Err("the columns have no names; add a header above this".into()),
        (None, _) => {
            Err(format!("there are several columns; name one of `{}`", names.join("`, `")))
        }
        (Some(name), _) => find_name(name, names).map(|position| position + 1).ok_or_else(|| {
            format!("no column of values is named `{name}`; {}", suggestion(name, names))
        }),
    }
}

fn finite(cell: &str, mark: DecimalMark) -> Result<f64, String> {
    match mark.parse(cell)? {
        value if value.is_finite() => Ok(value),
        _ if cell.is_empty() => Err("a value is missing; fill it in or remove the row".into()),
        _ => Err(format!("`{cell}` is not a finite number; replace it or remove the row")),
    }
}

pub(super) fn ordered_times(sheet: &Sheet, column: usize) -> Result<Vec<f64>, FileError> {
    let times = times_in(sheet, column, column)?;
    let Some(before) = times.array_windows().position(|[earlier, later]| later < earlier) else {
        return Ok(times);
    };
    let row = &sheet.rows[before + 1];
    let remedy = "sort the rows by time";
    Err(sheet.error(
        row,
        format!("the time `{}` is earlier than the one above; {remedy}", row.cell(column)),
    ))
}

/// A column of numbers as they stand, or of dates as seconds from the first in the `base` column.
pub(crate) fn times_in(sheet: &Sheet, column: usize, base: usize) -> Result<Vec<f64>, FileError> {
    let own = moments(sheet, column)?;
    let first = if base == column { own[0] } else { moments(sheet, base)?[0] };
    let time = |(moment, row): (Moment, &Row)| {
        moment.on_axis_of(first).ok_or_else(|| {
            let why = "is not in the form of the first; write all times alike";
            sheet.error(row, format!("the time `{}` {why}", row.cell(column)))
        })
    };
    own.into_iter().zip(&sheet.rows).map(time).collect()
}

fn moments(sheet: &Sheet, column: usize) -> Result<Vec<Moment>, FileError> {
    let top = &sheet.rows[0];
    let rewritten = iso_column(sheet.rows.iter().map(|row| row.cell(column)))
        .map_err(|why| sheet.error(top, format!("`{}` {why}", top.cell(column))))?;
    let moment = |(index, row): (usize, &Row)| {
        let cell = rewritten.as_ref().map_or(row.cell(column), |cells| &cells[index]);
        Moment::parse(cell, sheet.decimal_mark).map_err(|why| sheet.error(row, why))
    };
    sheet.rows.iter().enumerate().map(moment).collect()
}

/// A cell of the time column. Moments of different kinds cannot be compared.
#[derive(Clone, Copy)]
enum Moment {
    Number(f64),
    WithOffset(Timestamp),
    Local(DateTime),
    OfDay(Time),
}

impl Moment {
    fn parse(cell: &str, mark: DecimalMark) -> Result<Self, String> {
        if cell.is_empty() || is_number(cell) {
            return finite(cell, mark).map(Self::Number);
        }
        Self::from_iso(cell).ok_or_else(|| {
            format!(
                "`{cell}` is not a time; write a number or an ISO time such as \
                 2024-03-31T14:05:00, or start the line with `# ` to leave it out"
            )
        })
    }

    fn from_iso(cell: &str) -> Option<Self> {
        // Parsing a time of day discards an offset, and would take `12-05` for noon.
        let is_clock = !cell.contains(['+', '-']);
        None.or_else(|| cell.parse().ok().map(Self::WithOffset))
            .or_else(|| cell.parse().ok().map(Self::Local))
            .or_else(|| cell.parse().ok().filter(|_| is_clock).map(Self::OfDay))
    }

    /// A number as it stands and a date as seconds from `first`, if the two are of one kind.
    fn on_axis_of(self, first: Self) -> Option<f64> {
        let elapsed: SignedDuration = match (self, first) {
            (Self::Number(time), Self::Number(_)) => return Some(time),
            (Self::WithOffset(time), Self::WithOffset(first)) => time.duration_since(first),
            (Self::Local(time), Self::Local(first)) => time.duration_since(first),
            (Self::OfDay(time), Self::OfDay(first)) => time.duration_since(first),
            _ => return None,
        };
        Some(elapsed.as_secs_f64())
    }
}
