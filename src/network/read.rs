//! Networks from files.

use std::path::Path;

use super::ids::Ids;
use super::listing::{ListedNode, Listing, refuse_repeats};
use super::{Network, edge_list, gml, graphml};
use crate::table::FileError;

impl Network {
    /// Reads GraphML (`.graphml`, `.xml`), GML (`.gml`) or an edge list (`.edges`, `.edgelist`,
    /// `.el`, `.txt`, `.dat`, `.csv`, `.tsv`). Nodes are told apart by id and kept in file order.
    ///
    /// Directed links are read as undirected. Where a directed file gives both directions of a
    /// link, each keeps its own attributes.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let listing = match extension.as_str() {
            "graphml" | "xml" => graphml::read(path)?,
            "gml" => gml::read(path)?,
            "edges" | "edgelist" | "el" | "txt" | "dat" | "csv" | "tsv" => edge_list::read(path)?,
            _ => {
                let message = "the extension names no graph format; \
                               use .graphml, .gml or, for an edge list, .edges, .txt or .csv";
                return Err(FileError::new(path, None, message));
            }
        };
        Self::from_listing(path, listing)
    }

    fn from_listing(path: &Path, listing: Listing) -> Result<Self, FileError> {
        let ids = distinct_ids(path, &listing.nodes)?;
        let links = listing.link_ends(path, &ids)?;
        let mut network = Self::from_links(listing.nodes.len(), &links);
        network.ids = ids;
        network.add_attributes(path, listing)?;
        Ok(network)
    }
}

fn distinct_ids(path: &Path, nodes: &[ListedNode]) -> Result<Ids, FileError> {
    if nodes.is_empty() {
        return Err(FileError::new(path, None, "the graph has no nodes; add at least one"));
    }
    // Different ids would look alike once their bytes are lost.
    if let Some(node) =
        nodes.iter().find(|node| node.id.contains([char::REPLACEMENT_CHARACTER, '\0']))
    {
        let message = format!("the id {:?} is not valid text; save the file as UTF-8", node.id);
        return Err(FileError::new(path, node.line, message));
    }
    let lines = nodes.iter().map(|node| node.line);
    refuse_repeats(path, nodes.iter().map(|node| &node.id).zip(lines), |id| {
        format!("node `{id}`")
    })?;
    Ok(Ids::named(nodes.iter().map(|node| node.id.clone()).collect()))
}
