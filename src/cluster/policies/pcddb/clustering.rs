//! Clusters formed by broadcast.

use rand::RngExt;
use rand::seq::{SliceRandom, index};

use crate::cluster::Kernel;

/// Clusters of `size` nodes that cover all nodes, each with its start-up node first.
///
/// A node that is in no cluster broadcasts, and the first to answer make half a cluster. One of them
/// broadcasts in turn, and the first to answer that make the rest. With `is_random`, members are drawn
/// from the whole network.
pub fn form(size: usize, is_random: bool, kernel: &mut Kernel) -> Vec<Vec<usize>> {
    let (nodes, mut clusters) = (kernel.nodes(), Vec::new());
    let size = size.min(nodes);
    // The number of the latest cluster that each node is in, from 1.
    let mut latest = vec![0; nodes];
    for start_up in 0..nodes {
        if latest[start_up] > 0 {
            continue;
        }
        let (mut members, number) = (vec![start_up], clusters.len() + 1);
        latest[start_up] = number;
        for wanted in [size.div_ceil(2), size] {
            let caller = members[kernel.random().random_range(0..members.len())];
            let answers = match is_random || kernel.topology().is_complete() {
                true => index::sample(kernel.random(), nodes, size).into_vec(),
                false => first_answers(caller, size, kernel),
            };
            for node in answers {
                if members.len() < wanted && std::mem::replace(&mut latest[node], number) != number
                {
                    members.push(node);
                }
            }
        }
        clusters.push(members);
    }
    clusters
}

/// At least so many nodes, if the caller reaches them: the nearest first, and equals in random order.
fn first_answers(caller: usize, count: usize, kernel: &mut Kernel) -> Vec<usize> {
    let (mut layers, mut heard) = (Vec::new(), 0);
    for layer in kernel.topology().layers(caller) {
        heard += layer.len();
        layers.push(layer);
        if heard >= count {
            break;
        }
    }
    layers.iter_mut().for_each(|layer| layer.shuffle(kernel.random()));
    layers.into_iter().flatten().map(|(_, node)| node).collect()
}
