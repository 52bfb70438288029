//! Results, and the files that tables are written to and read from.

mod dates;
mod decimal;
mod dialect;
mod file;
mod names;
mod number;
mod output;
mod read;
mod rows;
mod series;
mod sheet;
mod write;

pub(crate) use decimal::Steps;
#[doc(hidden)]
pub use decimal::rounded;
pub(crate) use dialect::{Dialect, Row};
pub use file::FileError;
#[doc(hidden)]
pub use file::{MAX_FILE_BYTES, read_text};
#[doc(hidden)]
pub use names::nearest;
pub(crate) use names::{find_name, suggestion};
pub(crate) use number::{DecimalMark, is_number};
pub use output::OutputFile;
pub(crate) use output::naming;
pub use rows::{Cell, Table};
#[doc(hidden)]
pub use series::{Series, read_times};
pub(crate) use sheet::{Sheet, header_above};
