//! The figure that suits each kind of result, chosen from its table alone.

mod courses;
mod measures;
mod scales;
mod sweep;
mod sweep_table;
mod trajectories;

pub use sweep::{SweepLayout, SweepRows, Varied};

use std::collections::HashMap;
use std::hash::Hash;

use super::{Axis, Figure, FigureError, Label, Panel, Point, Scale};
use crate::table::{Cell, Table};

fn figure(panels: Vec<Panel>) -> Result<Figure, FigureError> {
    Figure::check_panel_count(panels.len())?;
    Ok(Figure { panels })
}

fn require_rows(table: &Table) -> Result<(), FigureError> {
    if table.rows().len() == 0 { Err(FigureError::NoRows) } else { Ok(()) }
}

fn position(table: &Table, name: &'static str) -> Result<usize, FigureError> {
    table.position(name).ok_or(FigureError::MissingColumn(name))
}

/// The number in a cell, or NaN, which a figure leaves out.
fn number(cell: &Cell) -> f64 {
    cell.number().unwrap_or(f64::NAN)
}

fn numbers(table: &Table, column: usize) -> Vec<f64> {
    table.rows().map(|row| number(&row[column])).collect()
}

fn points(x: &[f64], y: &[f64]) -> Vec<Point> {
    x.iter().zip(y).map(|(&x, &y)| Point { x, y }).collect()
}

fn linear_axis(name: &str) -> Axis {
    Axis::new(Label::name(name), Scale::Linear)
}

/// Gathers the items that have the same key, in the order in which the keys first appear.
fn grouped<K: Copy + Eq + Hash, T>(items: impl Iterator<Item = (K, T)>) -> Vec<(K, Vec<T>)> {
    let mut positions = HashMap::new();
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for (key, item) in items {
        let position = *positions.entry(key).or_insert_with(|| {
            groups.push((key, Vec::new()));
            groups.len() - 1
        });
        groups[position].1.push(item);
    }
    groups
}
