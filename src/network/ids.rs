//! What files and messages call the nodes.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::table::{FileError, suggestion};

/// The ids of a network's nodes.
#[derive(Clone, Debug)]
pub(super) enum Ids {
    /// From 1 to this many.
    Numbered(usize),
    /// As a file gives them.
    Named { ids: Vec<String>, nodes: FxHashMap<String, u32> },
}

impl Ids {
    pub fn named(ids: Vec<String>) -> Self {
        Self::Named { nodes: ids.iter().cloned().zip(0..).collect(), ids }
    }

    pub fn id(&self, node: usize) -> String {
        match self {
            Self::Numbered(_) => (node + 1).to_string(),
            Self::Named { ids, .. } => ids[node].clone(),
        }
    }

    pub fn node(&self, id: &str) -> Option<u32> {
        match self {
            Self::Numbered(count) => {
                // Data frames write whole numbers as `1.0`.
                let number: u32 = id.strip_suffix(".0").unwrap_or(id).parse().ok()?;
                number.checked_sub(1).filter(|&node| (node as usize) < *count)
            }
            Self::Named { nodes, .. } => nodes.get(id).copied(),
        }
    }

    /// The node that a line of a file refers to.
    pub fn require(&self, id: &str, path: &Path, line: usize) -> Result<u32, FileError> {
        self.node(id).ok_or_else(|| {
            let remedy = match self {
                Self::Numbered(count) => format!("use the numbers 1 to {count}"),
                Self::Named { ids, .. } => suggestion(id, ids),
            };
            FileError::new(path, line, format!("no node has the id `{id}`; {remedy}"))
        })
    }
}
