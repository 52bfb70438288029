//! Values on nodes and links. They are judged when asked for, so a flaw in one spares the others.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::listing::{Listing, Value};
use super::{Network, NetworkError};
use crate::table::{FileError, find_name, suggestion};

impl Network {
    /// An attribute's value at each node, with NaN where it is missing.
    ///
    /// A name in another letter case is accepted if it fits only one attribute.
    pub fn node_attribute(&self, name: &str) -> Result<Vec<f64>, NetworkError> {
        let describe = |node| self.describe_node(node as u32);
        self.node_attributes.values("node", name, self.node_count(), describe)
    }

    /// Like [`node_attribute`](Self::node_attribute), for each position in
    /// [`targets`](Self::targets).
    pub fn link_attribute(&self, name: &str) -> Result<Vec<f64>, NetworkError> {
        self.link_attributes.values("link", name, self.targets().len(), |position| {
            let from = self.offsets().partition_point(|&offset| offset as usize <= position) - 1;
            self.describe_link([from as u32, self.targets()[position]])
        })
    }

    pub(super) fn describe_node(&self, node: u32) -> String {
        format!("node `{}`", self.id(node as usize))
    }

    pub(super) fn describe_link(&self, ends: [u32; 2]) -> String {
        let [from, to] = ends.map(|node| self.id(node as usize));
        format!("the link from `{from}` to `{to}`")
    }

    /// Adds the values that a file lists, or none of them if it has an unknown id.
    pub(super) fn add_attributes(
        &mut self,
        path: &Path,
        listing: Listing,
    ) -> Result<(), FileError> {
        let numbers = listing.node_numbers(path, &self.ids)?;
        let ends = listing.link_ends(path, &self.ids)?;
        let path = Arc::from(path);
        for (node, number) in listing.nodes.into_iter().zip(numbers) {
            self.node_attributes.add(&[number as usize], node.values, &path, node.line);
        }
        let listed: HashSet<[u32; 2]> = ends.iter().copied().collect();
        for (link, [from, to]) in listing.links.into_iter().zip(ends) {
            let directions = if link.directed && listed.contains(&[to, from]) { 1 } else { 2 };
            let places: Vec<usize> = [(from, to), (to, from)][..directions]
                .iter()
                .filter_map(|&(from, to)| self.link(from as usize, to as usize))
                .collect();
            self.link_attributes.add(&places, link.values, &path, link.line);
        }
        Ok(())
    }
}

/// Everything that files say about the nodes, or about the links, by attribute.
#[derive(Clone, Debug, Default)]
pub(super) struct Attributes(BTreeMap<String, Vec<Entry>>);

#[derive(Clone, Debug)]
struct Entry {
    /// A node, or the position of a link.
    place: usize,
    value: Value,
    path: Arc<Path>,
    line: usize,
}

impl Attributes {
    fn add(
        &mut self,
        places: &[usize],
        values: Vec<(String, Value)>,
        path: &Arc<Path>,
        line: usize,
    ) {
        for (name, value) in values {
            let entries = self.0.entry(name).or_default();
            if !matches!(value, Ok(number) if number.is_nan()) {
                let entry =
                    |&place| Entry { place, value: value.clone(), path: path.clone(), line };
                entries.extend(places.iter().map(entry));
            }
        }
    }

    fn values(
        &self,
        owner: &'static str,
        name: &str,
        places: usize,
        describe: impl Fn(usize) -> String,
    ) -> Result<Vec<f64>, NetworkError> {
        let names: Vec<String> = self.0.keys().cloned().collect();
        let Some(position) = find_name(name, &names) else {
            let suggestion = suggestion(name, &names);
            return Err(NetworkError::UnknownAttribute {
                owner,
                name: name.to_owned(),
                suggestion,
            });
        };
        let mut values = vec![f64::NAN; places];
        for Entry { place, value, path, line } in &self.0[&names[position]] {
            let error = |why: &str| {
                FileError::new(path, *line, format!("`{name}` of {}: {why}", describe(*place)))
            };
            let value = *value.as_ref().map_err(|why| NetworkError::NotANumber(error(why)))?;
            let earlier = std::mem::replace(&mut values[*place], value);
            if !earlier.is_nan() && earlier != value {
                let why = format!(
                    "{value} disagrees with {earlier}, given earlier; make them equal or keep one"
                );
                return Err(NetworkError::Disagreement(error(&why)));
            }
        }
        Ok(values)
    }
}
