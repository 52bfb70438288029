//! Tables as Parquet files.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cell, Column, Table};

/// The key of lagflow's own note among a file's metadata.
pub(super) const NOTE: &str = "lagflow";

/// The cells of a row group, which is held in memory until it is full.
const GROUP: usize = 1 << 20;

/// Each column of each group costs metadata, so even a very wide table has this many rows in one.
const FEWEST_ROWS: usize = 64;

/// Writes rows in groups of a fixed size, so the bytes do not depend on how the rows arrived.
pub(crate) struct ParquetWriter<W: Write> {
    file: SerializedFileWriter<W>,
    columns: Vec<Gathered>,
    rows: usize,
}

/// The cells of one column of the current group.
#[derive(Default)]
struct Gathered {
    is_text: bool,
    /// For each row, 1 if it has a value.
    levels: Vec<i16>,
    numbers: Vec<f64>,
    texts: Vec<ByteArray>,
}

impl<W: Write + Send> ParquetWriter<W> {
    pub fn new(out: W, columns: &[Column]) -> io::Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_dictionary_enabled(false);
        let mut fields = Vec::new();
        for (column, name) in columns.iter().zip(distinct_names(columns)) {
            let field = if column.is_text {
                properties = properties.set_column_dictionary_enabled(name.as_str().into(), true);
                Type::primitive_type_builder(&name, Physical::BYTE_ARRAY)
                    .with_logical_type(Some(LogicalType::String))
            } else {
                Type::primitive_type_builder(&name, Physical::DOUBLE)
            };
            fields.push(Arc::new(field.with_repetition(Repetition::OPTIONAL).build()?));
        }
        let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
        let gathered = |column: &Column| Gathered { is_text: column.is_text, ..Default::default() };
        Ok(Self {
            file: SerializedFileWriter::new(out, schema.into(), properties.build().into())?,
            columns: columns.iter().map(gathered).collect(),
            rows: 0,
        })
    }

    pub fn write(&mut self, rows: &Table) -> io::Result<()> {
        let full = (GROUP / self.columns.len().max(1)).max(FEWEST_ROWS);
        for row in rows.rows() {
            for ((column, cell), name) in self.columns.iter_mut().zip(row).zip(rows.names()) {
                if !column.add(cell) {
                    let cause = format!("`{name}` holds both text and numbers; write it as CSV");
                    return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
                }
            }
            self.rows += 1;
            if self.rows == full {
                self.write_group().map_err(underlying)?;
            }
        }
        Ok(())
    }

    /// Ends the file, with a `note` among its metadata.
    pub fn finish(mut self, note: Option<String>) -> io::Result<W> {
        if self.rows > 0 {
            self.write_group().map_err(underlying)?;
        }
        if note.is_some() {
            self.file.append_key_value_metadata(KeyValue::new(NOTE.into(), note));
        }
        self.file.into_inner().map_err(underlying)
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.file.next_row_group()?;
        for Gathered { is_text, levels, numbers, texts } in &mut self.columns {
            let mut column = group.next_column()?.expect("the schema has every column");
            match is_text {
                true => column.typed::<ByteArrayType>().write_batch(texts, Some(levels), None)?,
                false => column.typed::<DoubleType>().write_batch(numbers, Some(levels), None)?,
            };
            column.close()?;
            levels.clear();
            numbers.clear();
            texts.clear();
        }
        self.rows = 0;
        group.close().map(drop)
    }
}

impl Gathered {
    /// Says whether the cell is of the column's kind.
    fn add(&mut self, cell: &Cell) -> bool {
        match cell {
            Cell::Empty => {}
            Cell::Number(value) if !self.is_text => self.numbers.push(*value),
            Cell::Text(text) if self.is_text => {
                let repeated = self.texts.last().filter(|last| last.data() == text.as_bytes());
                self.texts.push(repeated.cloned().unwrap_or_else(|| (**text).into()));
            }
            _ => return false,
        }
        self.levels.push(i16::from(*cell != Cell::Empty));
        true
    }
}

/// Readers refuse a repeated name, so it becomes `y.1`, as it does when pandas reads a CSV file.
fn distinct_names(columns: &[Column]) -> impl Iterator<Item = String> {
    let given: FxHashSet<_> = columns.iter().map(|column| column.name.as_str()).collect();
    let mut repeats = FxHashMap::<&str, usize>::default();
    columns.iter().map(move |Column { name, .. }| {
        let Some(count) = repeats.get_mut(name.as_str()) else {
            repeats.insert(name, 0);
            return name.clone();
        };
        loop {
            *count += 1;
            let numbered = format!("{name}.{count}");
            if !given.contains(numbered.as_str()) {
                return numbered;
            }
        }
    })
}

/// The file's own error, which names it and tells a closed pipe from a full disk.
fn underlying(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |own| *own),
        _ => error.into(),
    }
}
