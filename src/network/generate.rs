//! Networks of a fixed shape, written straight into their rows.

use super::{Network, NetworkError};

/// The most nodes that a generated network may have.
pub const MAX_NODES: usize = 10_000_000;

/// The most links that a generated network may have, counting each in both directions.
pub const MAX_DIRECTED_LINKS: usize = 50_000_000;

impl Network {
    /// A cycle of `n` nodes. Two nodes share one link, and one node has none.
    pub fn ring(n: usize) -> Result<Self, NetworkError> {
        Self::torus(1, n)
    }

    /// `n` nodes, each linked to all the others.
    pub fn complete(n: usize) -> Result<Self, NetworkError> {
        let links = regular_size(n, n.saturating_sub(1))?;
        Ok(Self::from_rows(n, links, |node, targets| {
            targets.extend((0..node).chain(node + 1..n as u32));
        }))
    }

    /// `n` nodes in all, of which the first is linked to each of the others.
    pub fn star(n: usize) -> Result<Self, NetworkError> {
        check_nodes(n)?;
        Ok(Self::from_rows(n, 2 * (n - 1), |node, targets| match node {
            0 => targets.extend(1..n as u32),
            _ => targets.push(0),
        }))
    }

    /// A grid that wraps around in both directions, numbered row by row.
    pub fn torus(rows: usize, columns: usize) -> Result<Self, NetworkError> {
        let nodes = rows.saturating_mul(columns);
        // Along a side of two both neighbours are one node, and along a side of one there are none.
        let degree_along = |side: usize| side.saturating_sub(1).min(2);
        let links = regular_size(nodes, degree_along(rows) + degree_along(columns))?;
        let (count, width) = (nodes as u32, columns as u32);
        Ok(Self::from_rows(nodes, links, |node, targets| {
            let column = node % width;
            let up = if node < width { node + count - width } else { node - width };
            let down = if node + width < count { node + width } else { column };
            let left = if column == 0 { node + width - 1 } else { node - 1 };
            let right = if column + 1 < width { node + 1 } else { node - column };
            let mut around = [up, left, right, down];
            around.sort_unstable();
            let distinct = around.chunk_by(u32::eq).map(|equal| equal[0]);
            targets.extend(distinct.filter(|&other| other != node));
        }))
    }
}

fn check_nodes(nodes: usize) -> Result<(), NetworkError> {
    match nodes {
        0 => Err(NetworkError::Empty),
        1..=MAX_NODES => Ok(()),
        _ => Err(NetworkError::TooManyNodes),
    }
}

/// The number of directed links among nodes of one degree, if the network is within the limits.
pub(super) fn regular_size(nodes: usize, degree: usize) -> Result<usize, NetworkError> {
    check_nodes(nodes)?;
    let links = nodes.saturating_mul(degree);
    if links > MAX_DIRECTED_LINKS { Err(NetworkError::TooManyLinks) } else { Ok(links) }
}
