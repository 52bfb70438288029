//! Parquet files as tables.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use parquet::basic::{ConvertedType, LogicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::parquet_writer::NOTE;
use super::{Cell, FileError, Table};

/// Rows that are read together, few enough to stay in the cache.
const PAGE: usize = 1024;

pub(crate) struct ParquetReader {
    path: PathBuf,
    file: SerializedFileReader<File>,
}

impl ParquetReader {
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let file = File::open(path).map_err(|error| FileError::unreadable(path, &error))?;
        let file = guarded(path, || SerializedFileReader::new(file))?;
        Ok(Self { path: path.into(), file })
    }

    /// What lagflow noted among the metadata.
    pub fn note(&self) -> Option<&str> {
        let pairs = self.file.metadata().file_metadata().key_value_metadata()?;
        pairs.iter().find(|pair| pair.key == NOTE)?.value.as_deref()
    }

    /// A table with the file's columns, and no rows.
    pub fn header(&self) -> Table {
        let columns = self.file.metadata().file_metadata().schema_descr().columns();
        Table::new(columns.iter().map(|column| column.name().to_owned()).collect::<Vec<_>>())
    }

    /// The rows, a group at a time, under the names that `header` has.
    pub fn groups(&self, header: &Table) -> impl Iterator<Item = Result<Table, FileError>> {
        (0..self.file.num_row_groups())
            .map(|number| guarded(&self.path, || self.group(number, header.clone())))
    }

    fn group(&self, number: usize, mut table: Table) -> Result<Table, ParquetError> {
        let group = self.file.get_row_group(number)?;
        let rows = usize::try_from(group.metadata().num_rows())?;
        let descriptors = group.metadata().schema_descr().columns();
        let readers = (0..descriptors.len()).map(|index| group.get_column_reader(index));
        let mut readers = readers.collect::<Result<Vec<_>, _>>()?;
        for rows in (0..rows).step_by(PAGE).map(|done| PAGE.min(rows - done)) {
            let mut columns = Vec::new();
            for (reader, column) in readers.iter_mut().zip(descriptors) {
                columns.push(cells(reader, column, rows)?.into_iter());
            }
            if columns.len() != table.names().len() || columns.iter().any(|it| it.len() != rows) {
                return Err(ParquetError::General("its columns are incomplete".into()));
            }
            (0..rows).for_each(|_| table.push(columns.iter_mut().filter_map(Iterator::next)));
        }
        Ok(table)
    }
}

fn cells(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    rows: usize,
) -> Result<Vec<Cell>, ParquetError> {
    use ColumnReader as Of;
    use ConvertedType::{INT_8, INT_16, INT_32, INT_64, NONE, UINT_8, UINT_16, UTF8};
    use LogicalType::{Integer, String, Unknown};

    // Dates, decimals and the like are stored as integers that mean something else.
    let is_plain = column.path().parts().len() == 1
        && column.max_rep_level() == 0
        && matches!(column.logical_type_ref(), None | Some(String | Integer(_) | Unknown))
        && [NONE, UTF8, INT_8, INT_16, INT_32, INT_64, UINT_8, UINT_16]
            .contains(&column.converted_type());
    let text =
        |bytes: ByteArray| Cell::Text(std::string::String::from_utf8_lossy(bytes.data()).into());
    match is_plain.then_some(reader) {
        Some(Of::DoubleColumnReader(reader)) => read(reader, rows, Cell::from),
        Some(Of::FloatColumnReader(reader)) => read(reader, rows, |x| f64::from(x).into()),
        Some(Of::Int64ColumnReader(reader)) => read(reader, rows, |x| (x as f64).into()),
        Some(Of::Int32ColumnReader(reader)) => read(reader, rows, |x| f64::from(x).into()),
        Some(Of::BoolColumnReader(reader)) => read(reader, rows, |x| f64::from(x).into()),
        Some(Of::ByteArrayColumnReader(reader)) => read(reader, rows, text),
        _ => {
            let cause =
                format!("`{}` holds neither plain numbers nor text", column.path().string());
            Err(ParquetError::General(cause))
        }
    }
}

fn read<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    cell: impl Fn(T::T) -> Cell,
) -> Result<Vec<Cell>, ParquetError> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    reader.read_records(rows, Some(&mut levels), None, &mut values)?;
    let mut cells = values.into_iter().map(cell);
    // A column that must have a value in every row has no levels.
    if levels.is_empty() {
        return Ok(cells.collect());
    }
    let next = |level| if level == 0 { Some(Cell::Empty) } else { cells.next() };
    Ok(levels.into_iter().map_while(next).collect())
}

/// The decoder meets a few kinds of damage with a panic, and those become errors too.
fn guarded<T>(path: &Path, read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, FileError> {
    let cause = match catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string().replace("Parquet error: ", ""),
        Err(_) => "it is damaged".into(),
    };
    let remedy = "write it again as CSV, or as Parquet with Snappy and columns of numbers and text";
    Err(FileError::new(path, None, format!("cannot read it as Parquet: {cause}; {remedy}")))
}

impl Table {
    pub(super) fn read_parquet(path: &Path) -> Result<Self, FileError> {
        let reader = ParquetReader::open(path)?;
        let (header, mut table) = (reader.header(), reader.header());
        for group in reader.groups(&header) {
            table.append(group?);
        }
        Ok(table)
    }
}
