//! Splitting delimited text into rows of cells.

use std::path::Path;

use super::FileError;

/// How many lines have a say in what the separator is.
const VOTING_LINES: usize = 200;

/// A row that is not empty. Its cells are trimmed, and empty ones at its end are left off.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub line: usize,
    pub cells: Vec<String>,
}

impl Row {
    /// The cell in this column, which is empty if the row ends before it.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

/// The conventions of a delimited file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    /// Commas, semicolons or tabs separate cells.
    Csv,
    /// Spaces may separate cells too, and comments are freer.
    Plain,
}

impl Dialect {
    /// The rows of `text`, without its comments.
    pub(super) fn rows(self, path: &Path, text: &str) -> Result<Vec<Row>, FileError> {
        // Comments leave their line ends behind, so that lines keep their numbers.
        let mut text: String = text.lines().flat_map(|line| [self.uncomment(line), "\n"]).collect();
        let separator = self.separator(&text);
        if separator == b' ' {
            text = text.replace('\t', " ");
        }
        split(path, &text, separator)
    }

    fn uncomment(self, line: &str) -> &str {
        let start = line.trim_start();
        match self {
            // The fence of a table that was pasted from Markdown.
            Self::Csv if start.starts_with("```") => "",
            // `#N/A` and `#7` are cells, which must not vanish.
            Self::Csv => match start.strip_prefix('#') {
                Some(rest) if !rest.starts_with(char::is_alphanumeric) => "",
                _ => line,
            },
            Self::Plain if start.starts_with(['#', '%']) => "",
            Self::Plain => {
                let comment = line.find(" # ").or_else(|| line.find("\t# "));
                &line[..comment.filter(|_| !line.contains('"')).unwrap_or(line.len())]
            }
        }
    }

    /// The separator that most lines use. Later lines settle a tie, as titles come first.
    fn separator(self, text: &str) -> u8 {
        let votes: Vec<u8> =
            text.lines().filter_map(|line| self.vote(line)).take(VOTING_LINES).collect();
        let support = |separator: &u8| votes.iter().filter(|&vote| vote == separator).count();
        let mixes_blanks = votes.windows(2).any(|pair| pair == b"\t ");
        match votes.iter().copied().max_by_key(support) {
            Some(b'\t') if mixes_blanks => b' ',
            winner => winner.unwrap_or(b','),
        }
    }

    /// The first separator outside quotes, passing over any comma that may be a decimal mark.
    fn vote(self, line: &str) -> Option<u8> {
        let line = line.trim().split('"').step_by(2).collect::<Vec<_>>().join("_");
        let digit = |c: char| c.is_ascii_digit();
        let in_number =
            |at: usize| line[..at].ends_with(digit) && line[at + 1..].starts_with(digit);
        let first = line.bytes().enumerate().find(|&(at, byte)| match byte {
            b',' => !in_number(at),
            _ => matches!(byte, b';' | b'\t'),
        });
        if let Some((_, separator)) = first {
            return Some(separator);
        }
        let words = |text: &str| text.split_whitespace().count();
        match (self, line.split_once(',')) {
            (Self::Plain, Some((before, _))) if words(before) > 2 => Some(b' '),
            (Self::Plain, None) if words(&line) > 1 => Some(b' '),
            (_, comma) => comma.map(|_| b','),
        }
    }
}

fn split(path: &Path, text: &str, separator: u8) -> Result<Vec<Row>, FileError> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    let mut rows = Vec::new();
    loop {
        let start = reader.position().clone();
        if !reader.read_record(&mut record).expect("ragged rows are allowed, and text is UTF-8") {
            return Ok(rows);
        }
        // The reader's position is ahead of the blank lines that it skips.
        let source = &text[start.byte() as usize..reader.position().byte() as usize];
        let line = start.line() as usize + source.bytes().take_while(|&byte| byte == b'\n').count();
        if record.as_slice().contains('\n') && source.matches('"').count() % 2 == 1 {
            return Err(FileError::new(path, line, "a quote is never closed; close or remove it"));
        }
        let mut cells: Vec<String> = record
            .iter()
            .filter(|cell| separator != b' ' || !cell.is_empty())
            .map(|cell| unpad(cell).to_owned())
            .collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        if !cells.is_empty() {
            rows.push(Row { line, cells });
        }
    }
}

/// A cell without its padding, and without the quotes that padding hides from the reader.
fn unpad(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(cell, str::trim)
}
