//! Baselines that never look at a load.

use super::BuiltIn;
use super::groups::Groups;
use crate::cluster::scenario::{Keys, Read};
use crate::cluster::{Cluster, Job, NodeClass, Policy};

#[derive(Clone)]
pub struct Random;

impl BuiltIn for Random {
    const NAME: &str = "random";
    const KEYS: &[&str] = &[];

    fn read(_: &Keys, _: f64) -> Read<Self> {
        Ok(Self)
    }
}

impl Policy for Random {
    type Message = ();

    fn arrive(&mut self, job: Job, cluster: &mut Cluster<()>) {
        let node = cluster.random_node(job);
        cluster.send(job, node);
    }
}

/// Jobs with the same choice of nodes take them in turn.
#[derive(Clone, Default)]
pub struct RoundRobin {
    groups: Groups,
    next: Vec<usize>,
}

impl BuiltIn for RoundRobin {
    const NAME: &str = "round-robin";
    const KEYS: &[&str] = &[];

    fn read(_: &Keys, _: f64) -> Read<Self> {
        Ok(Self::default())
    }
}

impl Policy for RoundRobin {
    type Message = ();

    fn arrive(&mut self, job: Job, cluster: &mut Cluster<()>) {
        let group = self.groups.of(job, cluster, &mut self.next);
        let first_from = |from: usize| {
            let able = cluster.classes().iter().filter(|class| class.serves(cluster.task(job)));
            able.flat_map(|class| class.nodes.start.max(from)..class.nodes.end)
                .find(|&node| cluster.is_up(node))
        };
        let node = first_from(self.next[group]).or_else(|| first_from(0));
        self.next[group] = node.map_or(0, |node| node + 1);
        cluster.send(job, node);
    }
}

/// Each class gets jobs in proportion to its power, and deals them out to its nodes in turn.
#[derive(Clone, Default)]
pub struct Static {
    dealt: Vec<usize>,
}

impl BuiltIn for Static {
    const NAME: &str = "static";
    const KEYS: &[&str] = &[];

    fn read(_: &Keys, _: f64) -> Read<Self> {
        Ok(Self::default())
    }
}

impl Policy for Static {
    type Message = ();

    fn arrive(&mut self, job: Job, cluster: &mut Cluster<()>) {
        // Multiples of the golden ratio spread any stretch of jobs most evenly.
        const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
        let task = cluster.task(job);
        self.dealt.resize(cluster.classes().len(), 0);
        let mut able = cluster.classes().iter().enumerate().filter(|(_, class)| class.serves(task));
        let power = |class: &NodeClass| class.power() * class.nodes.len() as f64;
        let share = task.number.wrapping_mul(GOLDEN) as f64 / u64::MAX as f64;
        let mut place = share * able.clone().map(|(_, class)| power(class)).sum::<f64>();
        let chosen = able.find(|(_, class)| {
            place -= power(class);
            place < 0.0
        });
        let planned = chosen.map(|(number, class)| {
            self.dealt[number] += 1;
            class.nodes.start + (self.dealt[number] - 1) % class.nodes.len()
        });
        let node = planned.filter(|&node| cluster.is_up(node)).or_else(|| cluster.random_node(job));
        cluster.send(job, node);
    }
}
