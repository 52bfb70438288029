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
        write_line(&mut out, self.names(), |out, name| write_text(out, name));
        out
    }

    /// The lines after the column names.
    pub fn csv_rows(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.rows().len() * self.names().len() * 20);
        let mut digits = zmij::Buffer::new();
        for row in self.rows() {
            write_line(&mut out, row, |out, cell| match cell {
                Cell::Number(value) => {
                    // Adding zero turns a negative zero into zero.
                    let text = digits.format(value + 0.0).as_bytes();
                    out.extend_from_slice(text.strip_suffix(b".0").unwrap_or(text));
                }
                Cell::Text(text) => write_text(out, text),
                Cell::Empty => {}
            });
        }
        out
    }
}

fn write_line<T>(out: &mut Vec<u8>, cells: &[T], mut write: impl FnMut(&mut Vec<u8>, &T)) {
    for cell in cells {
        write(out, cell);
        out.push(b',');
    }
    out.pop();
    out.push(b'\n');
}

fn write_text(out: &mut Vec<u8>, text: &str) {
    // A spreadsheet would run text that starts like a formula.
    let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    if text.bytes().any(|byte| b",\"\n\r".contains(&byte)) {
        out.extend_from_slice(format!("\"{guard}{}\"", text.replace('"', "\"\"")).as_bytes());
    } else {
        out.extend_from_slice(guard.as_bytes());
        out.extend_from_slice(text.as_bytes());
    }
}
