//! The figure that suits each kind of result, chosen from its table alone.

mod cluster;
mod courses;
mod measures;
mod recognition;
pub(super) mod scales;
mod sweep;
mod sweep_table;
mod trajectories;

pub(super) use courses::{ENSEMBLE_BAND, member_map};
pub use sweep::{SweepLayout, SweepRows, Varied};
pub(super) use sweep_table::Parameter;

use super::columns::{grouped, number, numbers, points};
use super::{Axis, FigureError, Label, Scale};
use crate::table::Table;

fn require_rows(table: &Table) -> Result<(), FigureError> {
    if table.rows().len() == 0 { Err(FigureError::NoRows) } else { Ok(()) }
}

fn position(table: &Table, name: &'static str) -> Result<usize, FigureError> {
    table.position(name).ok_or(FigureError::MissingColumn(name))
}

fn linear_axis(name: &str) -> Axis {
    Axis::new(Label::name(name), Scale::Linear)
}
