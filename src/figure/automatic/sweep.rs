//! The shape of a sweep, and the choice of its figure.

use super::sweep_table::SweepTable;
use super::{cluster, measures, trajectories};
use crate::figure::{Figure, FigureError};
use crate::table::Table;

/// What a figure must know about a sweep besides its table.
#[derive(Clone, Debug, PartialEq)]
pub struct SweepLayout {
    /// The varied parameters, which are the table's first columns.
    pub varied: Vec<Varied>,
    /// Whether the points are scattered through the ranges, and not a grid.
    pub scattered: bool,
    /// What the rows are.
    pub rows: SweepRows,
}

/// A varied parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Varied {
    /// Whether its values are spaced logarithmically.
    pub log: bool,
}

/// What the rows of a sweep are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SweepRows {
    /// One for each point, holding its measures.
    Measures,
    /// One for each point and output time, holding `t` and the variables.
    Times,
    /// One for each point and firing of an event, holding `t` and the variables.
    Events,
}

impl SweepLayout {
    /// Refuses a sweep that cannot be drawn, so that nobody waits for it to be solved first.
    /// `counts` is the number of values of each varied parameter.
    pub fn check(&self, counts: &[usize]) -> Result<(), FigureError> {
        let varied = counts.iter().filter(|count| **count > 1).count();
        let (figure, most) = match self.rows {
            SweepRows::Measures | SweepRows::Times => ("the figure of a sweep", 2),
            SweepRows::Events => ("a bifurcation diagram", 1),
        };
        if self.varied.is_empty() {
            Err(FigureError::NothingVaried)
        } else if varied > most {
            Err(FigureError::TooManyParameters { varied, figure, most })
        } else {
            Ok(())
        }
    }
}

impl Figure {
    /// The figure of a sweep, from the columns of the varied parameters, then measures or `t` and
    /// variables, then `status`: a panel for each measure or variable.
    pub fn of_sweep(table: &Table, sweep: &SweepLayout) -> Result<Figure, FigureError> {
        let (rows, mut table) = (table, SweepTable::new(table, sweep)?);
        cluster::keep_telling(&mut table.quantities);
        if let Some(panels) = cluster::curves_by_word(rows, sweep, &table) {
            return Figure::new(panels?);
        }
        Figure::new(match &table.times {
            None => measures::panels(&table),
            Some(_) if sweep.rows == SweepRows::Events => trajectories::bifurcations(&table),
            Some(times) if table.has_one_time(times) => measures::panels(&table),
            Some(times) => trajectories::lines(&table, times),
        })
    }
}
