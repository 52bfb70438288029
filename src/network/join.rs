//! Attributes from CSV files, joined on the ids of nodes.

use std::path::Path;

use super::Network;
use super::listing::{
    END_NAMES, ListedLink, ListedNode, Listing, names_link_ends, refuse_repeats, row_values,
};
use crate::table::{Dialect, FileError, Row, Sheet, header_above};

impl Network {
    /// Adds the columns of a CSV file as attributes. On an error the network is unchanged.
    ///
    /// A file whose first columns are `source` and `target`, or `from` and `to`, describes links:
    /// a row serves both directions, unless the way back has a row too. Any other file describes
    /// the nodes whose ids are in its first column.
    pub fn join(&mut self, csv: &Path) -> Result<(), FileError> {
        let sheet = Sheet::read(csv, Dialect::Csv, |rows| {
            let is_data = |row: &Row| self.ids.node(row.cell(0)).is_some() && !names_link_ends(row);
            header_above(rows, is_data)
        })?;
        if sheet.names().len() < 2 {
            let message = "no attribute is named; start with a header such as `id,speed` or \
                           `source,target,delay`";
            return Err(sheet.error(sheet.top(), message));
        }
        sheet.check_width(sheet.names().len())?;
        if let Some(name) = self.misplaced_id(&sheet) {
            let message = format!("`{name}` is out of place; put `id`, or `source,target`, first");
            return Err(sheet.error(sheet.top(), message));
        }
        let listing = if names_link_ends(sheet.top()) {
            self.list_links(&sheet)?
        } else {
            self.list_nodes(&sheet)?
        };
        self.add_attributes(csv, listing)
    }

    /// A later column that names nodes, if the first does not.
    fn misplaced_id<'a>(&self, sheet: &'a Sheet) -> Option<&'a String> {
        let is_keyed = sheet.rows.iter().all(|row| self.ids.node(row.cell(0)).is_some());
        let names_nodes = |name: &&String| {
            END_NAMES.as_flattened().iter().chain(&["id"]).any(|it| name.eq_ignore_ascii_case(it))
        };
        sheet.names()[1..]
            .iter()
            .find(names_nodes)
            .filter(|_| !is_keyed && !names_link_ends(sheet.top()))
    }

    fn list_nodes(&self, sheet: &Sheet) -> Result<Listing, FileError> {
        let node = |row: &Row| ListedNode {
            line: row.line,
            id: row.cell(0).to_owned(),
            values: row_values(sheet, row, 1),
        };
        let listing = Listing { nodes: sheet.rows.iter().map(node).collect(), links: Vec::new() };
        let numbers = listing.node_numbers(sheet.path, &self.ids)?;
        let lines = sheet.rows.iter().map(|row| row.line);
        refuse_repeats(sheet.path, numbers.into_iter().zip(lines), |node| {
            self.describe_node(node)
        })?;
        Ok(listing)
    }

    fn list_links(&self, sheet: &Sheet) -> Result<Listing, FileError> {
        let links = sheet.rows.iter().map(|row| ListedLink::from_row(sheet, row, true)).collect();
        let listing = Listing { nodes: Vec::new(), links };
        let ends = listing.link_ends(sheet.path, &self.ids)?;
        for (&[from, to], row) in ends.iter().zip(&sheet.rows) {
            if self.link(from as usize, to as usize).is_none() {
                let link = self.describe_link([from, to]);
                return Err(sheet.error(row, format!("{link} is not in the graph; remove the row")));
            }
        }
        let lines = sheet.rows.iter().map(|row| row.line);
        refuse_repeats(sheet.path, ends.into_iter().zip(lines), |ends| self.describe_link(ends))?;
        Ok(listing)
    }
}
