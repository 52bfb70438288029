//! Tables as CSV text.

use super::rows::{Cell, Table};

impl Table {
    /// The whole table as CSV. Numbers have the fewest digits that read back as the same number.
    pub fn to_csv(&self) -> Vec<u8> {
        [self.csv_header(), self.csv_rows()].concat()
    }

    /// The line of column names.
    pub fn csv_header(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for name in self.names() {
            write_text(&mut out, name);
            out.push(b',');
        }
        end_line(&mut out);
        out
    }

    /// The lines after the column names.
    pub fn csv_rows(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.rows().len() * self.names().len() * 20);
        let mut digits = zmij::Buffer::new();
        // The rows of one point of a sweep start alike, and that text is copied.
        let (mut previous, mut ends): (&[Cell], Vec<usize>) =
            (&[], vec![0; self.names().len() + 1]);
        for row in self.rows() {
            let shared = previous.iter().zip(row).take_while(|(old, new)| old == new).count();
            let (old_start, start) = (ends[0], out.len());
            out.extend_from_within(old_start..ends[shared]);
            ends[..=shared].iter_mut().for_each(|end| *end += start - old_start);
            for (cell, end) in row[shared..].iter().zip(&mut ends[shared + 1..]) {
                match cell {
                    Cell::Number(value) => {
                        // Adding zero turns a negative zero into zero.
                        let text = digits.format(value + 0.0).as_bytes();
                        out.extend_from_slice(text.strip_suffix(b".0").unwrap_or(text));
                    }
                    Cell::Text(text) => write_text(&mut out, text),
                    Cell::Empty => {}
                }
                out.push(b',');
                *end = out.len();
            }
            end_line(&mut out);
            previous = &row[..row.len() - 1];
        }
        out
    }
}

/// Every cell is followed by a comma, and the last of those becomes the end of the line.
fn end_line(out: &mut Vec<u8>) {
    out.pop();
    out.push(b'\n');
}

/// A spreadsheet would run text that starts like a formula. Text that only looks guarded is guarded
/// too, so that a guard can be told from it.
fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// The text that was written as this cell.
pub(super) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}

fn write_text(out: &mut Vec<u8>, text: &str) {
    let guard = if needs_guard(text) { "'" } else { "" };
    if text.bytes().any(|byte| b",\"\n\r".contains(&byte)) {
        out.extend_from_slice(format!("\"{guard}{}\"", text.replace('"', "\"\"")).as_bytes());
    } else {
        out.extend_from_slice(guard.as_bytes());
        out.extend_from_slice(text.as_bytes());
    }
}
