//! Dates in the conventions of spreadsheets, rewritten as ISO dates.

use jiff::civil::Date;

const FORMATS: [&str; 7] =
    ["%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y"];

/// Whether a cell is a date in one of these conventions, with or without a time of day.
pub(super) fn is_local_date(cell: &str) -> bool {
    FORMATS.iter().any(|format| as_iso(cell, format).is_some())
}

/// A column as ISO times, if one convention fits all its cells, or else why that is ambiguous.
pub(super) fn iso_column<'a>(
    cells: impl Iterator<Item = &'a str> + Clone,
) -> Result<Option<Vec<String>>, &'static str> {
    let read = |format: &&str| cells.clone().map(|cell| as_iso(cell, format)).collect();
    let mut readings: Vec<Vec<String>> = FORMATS.iter().filter_map(read).collect();
    readings.dedup();
    match readings.len() {
        0 | 1 => Ok(readings.pop()),
        _ => Err("could have the day or the month first; write dates like 2024-03-31"),
    }
}

fn as_iso(cell: &str, format: &str) -> Option<String> {
    let (day, clock) =
        cell.rsplit_once(' ').filter(|(_, clock)| clock.contains(':')).unwrap_or((cell, "00:00"));
    // A year of two digits could be any of the three numbers.
    let date = Date::strptime(format, day).ok().filter(|date| date.year() >= 1000)?;
    let padding = if clock.find(':') == Some(1) { "0" } else { "" };
    Some(format!("{date}T{padding}{clock}"))
}
