//! The network between the nodes.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::distribution::call;
use super::keys::{Bound, Keys, Read};
use crate::network::Network;

pub const NETWORK_KEYS: [&str; 4] = ["topology", "latency", "bandwidth", "routed"];

/// The table of distances grows with the square of the nodes.
const MOST_ROUTED_NODES: usize = 4096;

pub struct Topology {
    nodes: usize,
    /// None for a complete graph, whose links are never listed.
    graph: Option<Arc<Network>>,
    pub latency: f64,
    pub bandwidth: f64,
    /// The links between each two nodes, if messages are routed along them.
    distances: Vec<u16>,
    longest_path: u32,
}

/// What `topology` names: a number of nodes, and their links unless all are linked.
pub struct Shape {
    pub nodes: f64,
    graph: Option<Arc<Network>>,
}

impl Shape {
    pub fn read(network: &Keys, files: &mut Vec<PathBuf>) -> Read<Option<Self>> {
        let Some(text) = network.get::<String>("topology")? else { return Ok(None) };
        network.understand("topology", &text, |text| {
            if text.text().trim().eq_ignore_ascii_case("complete") {
                return Ok(None);
            } else if !text.text().contains('(') {
                let remedy = "write one such as `ring(n)` or `file(\"net.gml\")`";
                return Err(text.error("this is not a graph").help(remedy).into());
            } else if let Ok(Some((name, sizes))) = call(text, network.calculator)
                && let ("complete", &[nodes]) = (name.as_str(), &sizes[..])
            {
                return Ok(Some(Self { nodes, graph: None }));
            }
            let graph = network.calculator.network(text, files)?;
            Ok(Some(Self { nodes: graph.node_count() as f64, graph: Some(graph) }))
        })
    }
}

impl Topology {
    pub fn read(network: &Keys, shape: Option<Shape>, nodes: usize) -> Read<Self> {
        if let Some(own) = shape.as_ref().map(|it| it.nodes).filter(|&own| own != nodes as f64) {
            let cause = format!("the topology has {own} nodes, and [[nodes]] has {nodes}");
            return Err(network.error("topology", cause + "; make them agree, as `ring(n)` does"));
        }
        let mut topology = Self {
            nodes,
            graph: shape.and_then(|shape| shape.graph),
            latency: network.number("latency", Bound::NotNegative)?.unwrap_or(0.0),
            bandwidth: network.number("bandwidth", Bound::Limit)?.unwrap_or(f64::INFINITY),
            distances: Vec::new(),
            longest_path: 1,
        };
        if network.get("routed")? == Some(true) && !topology.is_complete() {
            topology.route().map_err(|cause| network.error("routed", cause))?;
        }
        Ok(topology)
    }

    fn route(&mut self) -> Result<(), String> {
        if self.nodes > MOST_ROUTED_NODES {
            return Err(format!(
                "at most {MOST_ROUTED_NODES} nodes can be routed; remove `routed`"
            ));
        } else if self.forest().len() + 1 < self.nodes {
            return Err("the topology is not connected; add links, or remove `routed`".into());
        }
        let mut distances = vec![0; self.nodes * self.nodes];
        for (from, row) in distances.chunks_exact_mut(self.nodes).enumerate() {
            for (distance, layer) in (1..).zip(self.layers(from)) {
                layer.into_iter().for_each(|(_, to)| row[to] = distance);
            }
        }
        self.longest_path = distances.iter().max().map_or(0, |&most| u32::from(most)) + 1;
        self.distances = distances;
        Ok(())
    }

    pub fn is_complete(&self) -> bool {
        self.graph.is_none()
    }

    #[inline]
    pub fn degree(&self, node: usize) -> usize {
        self.graph.as_ref().map_or(self.nodes - 1, |graph| graph.neighbours(node).len())
    }

    #[inline]
    pub fn neighbour(&self, node: usize, rank: usize) -> usize {
        match &self.graph {
            Some(graph) => graph.neighbours(node)[rank] as usize,
            None => rank + usize::from(rank >= node),
        }
    }

    /// The links that a message crosses. Any number past the nodes is the front end, which hangs on
    /// the first node.
    #[inline(always)]
    pub fn hops(&self, from: usize, to: usize) -> u32 {
        if self.distances.is_empty() || from == to {
            return u32::from(from != to);
        }
        let [(from, a), (to, b)] =
            [from, to].map(|at| if at < self.nodes { (at, 0) } else { (0, 1) });
        u32::from(self.distances[from * self.nodes + to]) + a + b
    }

    pub fn longest_delay(&self) -> f64 {
        f64::from(self.longest_path) * self.latency
    }

    /// The nodes at each distance from one, from 1 up, each after the node that it is reached from.
    pub fn layers(&self, from: usize) -> impl Iterator<Item = Vec<(usize, usize)>> {
        let (mut seen, mut edge) = (FxHashSet::from_iter([from]), vec![from]);
        std::iter::from_fn(move || {
            let mut layer = Vec::new();
            for &node in &edge {
                // Once all are reached, the links of a dense graph need not be gone through.
                for rank in 0..if seen.len() < self.nodes { self.degree(node) } else { 0 } {
                    let other = self.neighbour(node, rank);
                    layer.extend(seen.insert(other).then_some((node, other)));
                }
            }
            edge = layer.iter().map(|&(_, node)| node).collect();
            (!layer.is_empty()).then_some(layer)
        })
    }

    /// Parents and children along the shortest paths from the first node of each connected part.
    pub fn forest(&self) -> Vec<(usize, usize)> {
        let (mut links, mut is_child) = (Vec::new(), vec![false; self.nodes]);
        for root in 0..self.nodes {
            for link in (!is_child[root]).then(|| self.layers(root)).into_iter().flatten().flatten()
            {
                is_child[link.1] = true;
                links.push(link);
            }
        }
        links
    }
}
