//! A figure of any table, with the columns chosen by name.

use super::{Curves, Figure, FigureError, Mark, Panel, Plane};
use crate::table::Table;

/// What to draw of a table. Each field is the option of `lagflow plot` of its name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    /// The column that goes across.
    pub x: Option<String>,
    /// The columns or families that go up. With none named, all do.
    pub y: Vec<String>,
    /// A curve is drawn for each value in this column.
    pub by: Option<String>,
    /// Each column is drawn against its own value this long before.
    pub delay: Option<f64>,
    /// Whether dots are drawn in place of lines.
    pub dots: bool,
    /// A map of this column is drawn, over the plane of `x` and `y`.
    pub colour: Option<String>,
}

impl View {
    /// Whether the kind of figure is left to follow from the table.
    pub fn is_automatic(&self) -> bool {
        let columns = [&self.x, &self.by, &self.colour];
        columns.iter().all(|name| name.is_none()) && self.delay.is_none() && !self.dots
    }

    /// The figure of a table.
    pub fn figure(&self, table: &Table) -> Result<Figure, FigureError> {
        if self.is_automatic() {
            return Figure::of_table(table, &self.y);
        }
        let mut panel = Panel::default();
        if let Some(value) = &self.colour {
            let y = (!self.y.is_empty()).then(|| self.y.join(","));
            panel.add_map(&Plane::new(table, self.x.as_deref(), y.as_deref(), value)?);
        } else {
            let curves = Curves {
                x: self.x.clone(),
                y: self.y.clone(),
                by: self.by.clone(),
                delay: self.delay,
                mark: if self.dots { Mark::Dots } else { Mark::Line },
                ..Curves::default()
            };
            panel.add_curves(table, &curves)?;
        }
        Figure::new(vec![panel])
    }
}
