//! Nodes in the order of their loads, as a manager believes them to be.

use std::collections::BTreeSet;

use crate::cluster::{Job, Kernel};

/// The bits of a load, which is not negative; when it was set, so that equals take turns; the node.
type Rank = (u64, u64, usize);

#[derive(Clone, Default)]
pub struct Ranking {
    by_class: Vec<BTreeSet<Rank>>,
    ranks: Vec<Rank>,
    changes: u64,
}

impl Ranking {
    /// Gives a node its load. One that is heard to be down is left out until it is set again.
    pub fn set(&mut self, node: usize, load: f64, kernel: &Kernel) {
        self.by_class.resize_with(kernel.classes().len(), BTreeSet::new);
        self.ranks.resize(kernel.nodes(), Rank::default());
        self.changes += 1;
        let class = &mut self.by_class[kernel.class_number(node)];
        class.remove(&self.ranks[node]);
        self.ranks[node] = (load.to_bits(), self.changes, node);
        class.extend(kernel.is_up(node).then_some(self.ranks[node]));
    }

    /// The least loaded node that suits a job.
    pub fn least(&self, job: Job, kernel: &Kernel) -> Option<usize> {
        let classes = self.by_class.iter().zip(kernel.classes());
        let able = classes.filter(|(_, class)| class.serves(kernel.task(job)));
        let firsts = able.filter_map(|(ranks, _)| ranks.iter().find(|rank| kernel.is_up(rank.2)));
        firsts.min().map(|rank| rank.2)
    }
}
