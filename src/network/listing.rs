//! What a file says about nodes and links, whatever its format.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::Path;

use super::ids::Ids;
use crate::table::{FileError, Row, Sheet};

/// How deeply the lists of GML and the elements of GraphML may nest.
pub(super) const MAX_DEPTH: usize = 64;

/// The names that mark the first two columns as the ends of links.
pub(super) const END_NAMES: [[&str; 2]; 4] =
    [["source", "target"], ["from", "to"], ["src", "dst"], ["node1", "node2"]];

/// A number, NaN for none, or the complaint to make if the attribute is ever asked for.
pub(super) type Value = Result<f64, String>;

/// The nodes and links of one file, in its order.
#[derive(Default)]
pub(super) struct Listing {
    pub nodes: Vec<ListedNode>,
    pub links: Vec<ListedLink>,
}

pub(super) struct ListedNode {
    pub line: usize,
    pub id: String,
    pub values: Vec<(String, Value)>,
}

pub(super) struct ListedLink {
    pub line: usize,
    pub ends: [String; 2],
    /// Whether its values leave the way back alone, if the file lists that too.
    pub directed: bool,
    pub values: Vec<(String, Value)>,
}

impl Listing {
    /// The number of each listed node.
    pub fn node_numbers(&self, path: &Path, ids: &Ids) -> Result<Vec<u32>, FileError> {
        self.nodes.iter().map(|node| ids.require(&node.id, path, node.line)).collect()
    }

    /// The numbers of the nodes at the ends of each listed link.
    pub fn link_ends(&self, path: &Path, ids: &Ids) -> Result<Vec<[u32; 2]>, FileError> {
        let ends = |ListedLink { line, ends: [from, to], .. }: &ListedLink| {
            Ok([ids.require(from, path, *line)?, ids.require(to, path, *line)?])
        };
        self.links.iter().map(ends).collect()
    }
}

impl ListedLink {
    /// The link in a row of a sheet: its two ends, then its attributes.
    pub fn from_row(sheet: &Sheet, row: &Row, directed: bool) -> Self {
        let ends = [0, 1].map(|column| row.cell(column).to_owned());
        Self { line: row.line, ends, directed, values: row_values(sheet, row, 2) }
    }
}

/// The attributes in a row, from column `first` on.
pub(super) fn row_values(sheet: &Sheet, row: &Row, first: usize) -> Vec<(String, Value)> {
    let name = |column: usize| match sheet.names().get(column) {
        Some(name) if !name.is_empty() => name.clone(),
        _ if (first, column) == (2, 2) => "weight".to_owned(),
        _ => format!("column{}", column + 1),
    };
    let columns = first..row.cells.len().max(sheet.names().len());
    columns.map(|column| (name(column), sheet.decimal_mark.parse(row.cell(column)))).collect()
}

/// Whether this row is the header of a table of links.
pub(super) fn names_link_ends(row: &Row) -> bool {
    END_NAMES.iter().any(|names| (0..2).all(|end| row.cell(end).eq_ignore_ascii_case(names[end])))
}

/// Refuses a key that is on two lines.
pub(super) fn refuse_repeats<Key: Copy + Eq + Hash>(
    path: &Path,
    keys_and_lines: impl Iterator<Item = (Key, usize)>,
    describe: impl Fn(Key) -> String,
) -> Result<(), FileError> {
    let mut lines = HashMap::new();
    for (key, line) in keys_and_lines {
        if let Some(first) = lines.insert(key, line) {
            let message = format!("{} is already on line {first}; keep only one", describe(key));
            return Err(FileError::new(path, line, message));
        }
    }
    Ok(())
}
