//! The two formats of a result, and the bytes that stand for its rows in each.

use std::io::{self, BufRead};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::write::unguarded;
use super::{Cell, OutputFile, ParquetWriter, Table, packed};

/// Cells that are decoded before they are handed on.
const PAGE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    Csv,
    Parquet,
}

/// A column holds either text or numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    pub name: String,
    pub is_text: bool,
}

impl Format {
    /// Every name but a Parquet file's is a CSV file's.
    pub fn of(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default();
        let is_parquet = ["parquet", "pq"].iter().any(|own| extension.eq_ignore_ascii_case(own));
        if is_parquet { Self::Parquet } else { Self::Csv }
    }

    /// The same for a file that is to be written, unless its name promises something else.
    pub fn for_writing(path: &Path) -> io::Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let remedy = match extension.as_str() {
            "png" | "svg" | "pdf" => "for a figure, use --plot, or `plot()` in Python",
            "xlsx" | "xls" | "ods" | "gz" | "zip" => "end its name with .csv or .parquet",
            _ => return Ok(Self::of(path)),
        };
        Err(io::Error::other(format!("cannot write rows as {}; {remedy}", path.display())))
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Parquet => "parquet",
        }
    }

    /// What comes before the encoded rows.
    pub fn heading(self, columns: &[Column]) -> Vec<u8> {
        match self {
            Self::Csv => Table::with_columns(columns).csv_header(),
            Self::Parquet => Vec::new(),
        }
    }

    /// Rows as bytes to which more can be added. Parquet itself cannot be, so its rows are packed.
    pub fn encode(self, rows: &Table) -> Vec<u8> {
        match self {
            Self::Csv => rows.csv_rows(),
            Self::Parquet => packed::pack(rows),
        }
    }

    /// Gives back, a page at a time, exactly the rows that were encoded after the heading.
    pub fn decode(
        self,
        mut bytes: impl BufRead,
        columns: &[Column],
        take: impl FnMut(Table) -> io::Result<()>,
    ) -> io::Result<()> {
        if self == Self::Parquet {
            let mut texts = packed::LastTexts::new(columns.len());
            return paged(columns, |row| packed::unpack(&mut bytes, &mut texts, row), take);
        }
        let (mut reader, mut record) = (csv::Reader::from_reader(bytes), csv::StringRecord::new());
        let read = |row: &mut Vec<Cell>| {
            if reader.read_record(&mut record)? {
                for (text, column) in record.iter().zip(columns) {
                    row.push(match text {
                        "" => Cell::Empty,
                        _ if column.is_text => Cell::Text(unguarded(text).into()),
                        _ => Cell::Number(text.parse().map_err(io::Error::other)?),
                    });
                }
            }
            Ok(())
        };
        paged(columns, read, take)
    }
}

/// Gathers the rows that `read` gives, until it gives no cells.
fn paged(
    columns: &[Column],
    mut read: impl FnMut(&mut Vec<Cell>) -> io::Result<()>,
    mut take: impl FnMut(Table) -> io::Result<()>,
) -> io::Result<()> {
    let header = Table::with_columns(columns);
    let (mut page, mut row) = (header.clone(), Vec::new());
    loop {
        read(&mut row)?;
        if row.is_empty() {
            return take(page);
        } else if row.len() != columns.len() {
            return Err(io::Error::other("a row does not fit the columns"));
        }
        page.push(row.drain(..));
        if page.rows().len() * columns.len() >= PAGE {
            take(std::mem::replace(&mut page, header.clone().with_room(2 * PAGE)))?;
        }
    }
}

impl Table {
    /// Writes Parquet if the name ends in `.parquet` or `.pq`, and otherwise CSV. An old file is
    /// replaced only by a complete one.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        if Format::for_writing(path)? == Format::Csv {
            return OutputFile::save(path, &self.to_csv());
        }
        let mut writer = ParquetWriter::new(OutputFile::create(path)?, &self.columns())?;
        writer.write(self)?;
        writer.finish(None)?.complete()
    }

    pub(crate) fn with_columns(columns: &[Column]) -> Self {
        Self::new(columns.iter().map(|column| column.name.clone()).collect::<Vec<_>>())
    }

    pub(crate) fn columns(&self) -> Vec<Column> {
        let column = |(index, name): (usize, &String)| Column {
            name: name.clone(),
            is_text: self.rows().any(|row| row[index].text().is_some()),
        };
        self.names().iter().enumerate().map(column).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_formats_give_back_the_cells_that_they_were_given() {
        let texts = ["ok", "ok", "5", "=1", "'=1", "''-", "'a", "a,\"b\"\r\nc", " τ "];
        let numbers = [0.1, -1e-320, f64::MAX, 1e22, 1.0 / 3.0, f64::NAN, 5.0, 5.0, 0.0];
        let mut table = Table::new(["a,b", "=x"].map(String::from));
        for (text, number) in texts.into_iter().zip(numbers).cycle().take(PAGE) {
            table.push([Cell::Text(text.into()), number.into()]);
        }
        let columns = table.columns();
        for format in [Format::Csv, Format::Parquet] {
            let bytes = [format.heading(&columns), format.encode(&table)].concat();
            let mut decoded = Table::with_columns(&columns);
            let keep = |rows| {
                decoded.append(rows);
                Ok(())
            };
            format.decode(&bytes[..], &columns, keep).unwrap();
            assert!(decoded == table, "{format:?}");
        }
    }
}
