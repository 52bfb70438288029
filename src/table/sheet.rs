//! The one reader of delimited files: column names, and the rows of text under them.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use super::{DecimalMark, Dialect, FileError, Row, is_number, read_text};

/// A delimited file without its titles, comments and empty rows.
pub(crate) struct Sheet<'a> {
    pub path: &'a Path,
    pub header: Option<Row>,
    /// There is at least one.
    pub rows: Vec<Row>,
    pub decimal_mark: DecimalMark,
}

impl<'a> Sheet<'a> {
    /// Reads a file whose header `find_header` picks. Whatever is above the header is a title.
    pub fn read(
        path: &'a Path,
        dialect: Dialect,
        find_header: impl Fn(&[Row]) -> Option<usize>,
    ) -> Result<Self, FileError> {
        Self::parse(path, &read_text(path)?, dialect, find_header)
    }

    /// The same, given the file's text.
    pub fn parse(
        path: &'a Path,
        text: &str,
        dialect: Dialect,
        find_header: impl Fn(&[Row]) -> Option<usize>,
    ) -> Result<Self, FileError> {
        let mut rows = dialect.rows(path, text)?;
        let header = match find_header(&rows) {
            Some(position) => rows.drain(..=position).next_back(),
            None => rows.first().and_then(|first| {
                let comment = comment_above(first, path, text, dialect)?;
                find_header(&[comment.clone(), first.clone()]).map(|_| comment)
            }),
        };
        if rows.is_empty() {
            return Err(FileError::new(path, None, "there are no rows of data; add at least one"));
        }
        let cells = rows.iter().flat_map(|row| row.cells.iter().map(String::as_str));
        let sheet = Self { path, header, decimal_mark: DecimalMark::of(cells), rows };
        sheet.check_names_differ()?;
        Ok(sheet)
    }

    /// The names of the columns, or none if there is no header.
    pub fn names(&self) -> &[String] {
        self.header.as_ref().map_or(&[], |header| &header.cells)
    }

    /// The row that sets the number of columns: the header, or else the first.
    pub fn top(&self) -> &Row {
        self.header.as_ref().unwrap_or(&self.rows[0])
    }

    /// An error about this row.
    pub fn error(&self, row: &Row, message: impl Into<String>) -> FileError {
        FileError::new(self.path, row.line, message)
    }

    /// Refuses a cell to the right of the first `width` columns.
    pub fn check_width(&self, width: usize) -> Result<(), FileError> {
        let Some(row) = self.rows.iter().find(|row| row.cells.len() > width) else { return Ok(()) };
        let (extra, top) = (row.cell(row.cells.len() - 1), self.top().line);
        let message = format!(
            "`{extra}` has no column on line {top}; name every column there, use one separator \
             throughout, and write decimals with a point"
        );
        Err(self.error(row, message))
    }

    fn check_names_differ(&self) -> Result<(), FileError> {
        let mut seen = HashSet::new();
        match self.names().iter().find(|&name| !name.is_empty() && !seen.insert(name)) {
            Some(name) => {
                Err(self.error(self.top(), format!("two columns are named `{name}`; rename one")))
            }
            None => Ok(()),
        }
    }
}

/// The header among the rows before the first that `is_data`: the widest that holds only words.
///
/// Of equals the first wins, so that a faulty row of data is reported and not taken for the header,
/// unless a later one is set apart by an empty line.
pub(crate) fn header_above(rows: &[Row], is_data: impl Fn(&Row) -> bool) -> Option<usize> {
    let above = rows.iter().take_while(|row| !is_data(row)).enumerate();
    let header = above.max_by_key(|&(position, row)| {
        let only_words = !row.cells.iter().any(|cell| is_number(cell));
        let set_apart = position > 0 && row.line > rows[position - 1].line + 1;
        (only_words, row.cells.len(), only_words && set_apart, Reverse(position))
    });
    header.map(|(position, _)| position)
}

/// The comment just above `first` if it has as many cells, which is how NumPy writes a header.
fn comment_above(first: &Row, path: &Path, text: &str, dialect: Dialect) -> Option<Row> {
    let comment = text.lines().nth(first.line.checked_sub(2)?)?.strip_prefix('#')?;
    let cells = dialect.rows(path, comment).ok()?.pop()?.cells;
    (cells.len() == first.cells.len()).then_some(Row { line: first.line - 1, cells })
}
