//! Nodes in the order of their loads, as a manager believes them to be.

use super::tournament::Tournament;
use crate::cluster::{Job, Kernel};

/// A rank has, from its highest bits down: a load, which is not negative; when it was set, so that
/// equals take turns; and in so many bits, the node.
const NODE_BITS: u32 = 24;

#[derive(Clone, Default)]
pub struct Ranking {
    by_class: Vec<Tournament>,
    changes: u64,
}

impl Ranking {
    /// Gives a node its load. One that is heard to be down is left out until it is set again.
    pub fn set(&mut self, node: usize, load: f64, kernel: &Kernel) {
        if self.by_class.is_empty() {
            self.by_class.extend(kernel.classes().iter().map(|it| Tournament::new(it.nodes.len())));
        }
        self.changes += 1;
        let rank = match kernel.is_up(node) {
            true => {
                u128::from(load.to_bits()) << 64
                    | u128::from(self.changes << NODE_BITS | node as u64)
            }
            false => Tournament::ABSENT,
        };
        self.by_class[kernel.class_number(node)]
            .set(node - kernel.class_of(node).nodes.start, rank);
    }

    /// The least loaded node that suits a job.
    pub fn least(&self, job: Job, kernel: &Kernel) -> Option<usize> {
        let node_of = |rank: u128| rank as usize % (1 << NODE_BITS);
        let classes = self.by_class.iter().zip(kernel.classes());
        let able = classes.filter(|(_, class)| class.serves(kernel.task(job)));
        let is_up = |rank| kernel.is_up(node_of(rank));
        able.filter_map(|(ranks, _)| ranks.least_that(&is_up)).min().map(node_of)
    }
}
