//! Results, and the files that tables are written to and read from.

mod change;
mod dates;
mod decimal;
mod dialect;
mod file;
mod format;
mod names;
mod number;
mod output;
mod packed;
mod parquet_reader;
mod parquet_writer;
mod read;
mod rows;
mod section;
mod series;
mod sheet;
mod write;

pub(crate) use change::Change;
pub(crate) use decimal::Steps;
#[doc(hidden)]
pub use decimal::rounded;
pub(crate) use dialect::{Dialect, Row};
pub use file::FileError;
pub(crate) use file::read_gzipped_text;
#[doc(hidden)]
pub use file::{MAX_FILE_BYTES, read_text};
pub(crate) use format::{Column, Format};
#[doc(hidden)]
pub use names::nearest;
pub(crate) use names::{find_name, suggestion};
pub(crate) use number::{DecimalMark, is_number};
pub use output::OutputFile;
pub(crate) use output::{Staged, beside, copy_permissions, destination, unwritable};
pub(crate) use parquet_reader::ParquetReader;
pub(crate) use parquet_writer::ParquetWriter;
pub use rows::{Cell, Table};
pub(crate) use section::{Document, Section, Value, unknown};
pub(crate) use series::times_in;
#[doc(hidden)]
pub use series::{Series, read_times};
pub(crate) use sheet::{Sheet, header_above};
