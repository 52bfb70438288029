//! The structure of a network.

use super::attributes::Attributes;
use super::ids::Ids;

/// An undirected simple graph in compressed rows, with nodes numbered from 0.
///
/// Each link is stored in both directions, and a node's neighbours are in ascending order.
/// Parallel links count once, and a link to itself does not make a node its own neighbour.
#[derive(Clone, Debug)]
pub struct Network {
    offsets: Vec<u32>,
    targets: Vec<u32>,
    pub(super) ids: Ids,
    pub(super) node_attributes: Attributes,
    pub(super) link_attributes: Attributes,
}

impl Network {
    /// The number of nodes, which is at least one.
    pub fn node_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Where each node's neighbours start in [`targets`](Self::targets), then where the last end.
    pub fn offsets(&self) -> &[u32] {
        &self.offsets
    }

    /// The neighbours of every node, one node after another.
    pub fn targets(&self) -> &[u32] {
        &self.targets
    }

    /// The neighbours of a node, in ascending order.
    ///
    /// # Panics
    /// If there is no such node.
    pub fn neighbours(&self, node: usize) -> &[u32] {
        &self.targets[self.offsets[node] as usize..self.offsets[node + 1] as usize]
    }

    /// The position in [`targets`](Self::targets) of the link between two nodes, if there is one.
    pub fn link(&self, from: usize, to: usize) -> Option<usize> {
        if from.max(to) >= self.node_count() {
            return None;
        }
        let rank = self.neighbours(from).binary_search(&(to as u32)).ok()?;
        Some(self.offsets[from] as usize + rank)
    }

    /// A node's id in its file or, in a generated graph, its number counted from 1.
    ///
    /// # Panics
    /// If the graph's file has no such node.
    pub fn id(&self, node: usize) -> String {
        self.ids.id(node)
    }

    /// The network in which `append_row` adds each node's neighbours, in ascending order.
    pub(super) fn from_rows(
        nodes: usize,
        directed_links: usize,
        mut append_row: impl FnMut(u32, &mut Vec<u32>),
    ) -> Self {
        let mut offsets = Vec::with_capacity(nodes + 1);
        let mut targets = Vec::with_capacity(directed_links);
        offsets.push(0);
        for node in 0..nodes as u32 {
            append_row(node, &mut targets);
            offsets.push(targets.len() as u32);
        }
        Self {
            offsets,
            targets,
            ids: Ids::Numbered(nodes),
            node_attributes: Attributes::default(),
            link_attributes: Attributes::default(),
        }
    }

    /// The network with these links, which may repeat or join a node to itself.
    pub(super) fn from_links(nodes: usize, links: &[[u32; 2]]) -> Self {
        let mut directed: Vec<_> =
            links.iter().filter(|[a, b]| a != b).flat_map(|&[a, b]| [(a, b), (b, a)]).collect();
        directed.sort_unstable();
        directed.dedup();
        let mut rest = directed.iter().peekable();
        Self::from_rows(nodes, directed.len(), |node, targets| {
            while let Some(&(_, to)) = rest.next_if(|&&(from, _)| from == node) {
                targets.push(to);
            }
        })
    }
}
