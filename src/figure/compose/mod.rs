//! Panels built from chosen columns. Each method adds to a panel, and names the axes that have no
//! name yet.

mod curves;
mod overlay;
mod plane;

pub(super) use curves::{CONFIDENCE, MOST_MARKED_POINTS};
pub use curves::{Curves, Mark};
pub use plane::Plane;

use super::automatic::member_map;
use super::columns::{abscissa, chosen, numbers, numeric_column, points, widened};
use super::{Axis, FigureError, Ink, Label, Layer, Panel, Point, Scale};
use crate::table::Table;

impl Panel {
    /// Adds the roots in the columns `re` and `im`, with their conjugates and the two axes of the
    /// complex plane. Those that make the steady state unstable stand out.
    pub fn add_roots(&mut self, table: &Table) -> Result<(), FigureError> {
        let [re, im] = [numeric_column(table, "re")?, numeric_column(table, "im")?];
        let roots = points(&numbers(table, re), &numbers(table, im)).into_iter();
        let (unstable, stable) =
            roots.flat_map(|z| [z, Point { y: -z.y, ..z }]).partition(|z| z.x > 0.0);
        self.x.adopt(Axis::new(Label::marked("Re {z}"), Scale::Linear));
        self.y.adopt(Axis::new(Label::marked("Im {z}"), Scale::Linear));
        self.layers.extend([
            Layer::HorizontalRule(0.0),
            Layer::VerticalRule(0.0),
            Layer::Dots(stable, Ink::Series(0)),
            Layer::Dots(unstable, Ink::Series(1)),
        ]);
        Ok(())
    }

    /// Adds a map with time across, and the members of a family, such as nodes, up.
    pub fn add_members(&mut self, table: &Table, family: &[String]) -> Result<(), FigureError> {
        let table = widened(table);
        let members = chosen(&table, family)?;
        if members.is_empty() {
            return Err(FigureError::NoValues);
        }
        let map = member_map(&table, abscissa(&table), &members);
        self.x.adopt(map.x);
        self.y.adopt(map.y);
        self.colouring = map.colouring;
        self.layers.extend(map.layers);
        Ok(())
    }
}

impl Axis {
    /// Becomes the other axis, unless this one is named already.
    fn adopt(&mut self, other: Self) {
        if self.label.is_empty() {
            *self = other;
        }
    }
}
