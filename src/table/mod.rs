//! Results, and the files that tables are written to and read from.

mod rows;

pub use rows::{Cell, Table};
