//! Jobs stay where they are submitted, and a node that runs empty asks one neighbour for work.

use super::{BuiltIn, phase};
use crate::cluster::scenario::{Bound, Keys, Read};
use crate::cluster::{Cluster, Job, Policy};

/// So many of the newest waiting jobs are looked through for one that the thief can serve.
const LOOKED_AT: usize = 64;

#[derive(Clone)]
pub struct WorkStealing {
    /// The period at which a node that stays idle asks again.
    retry: Option<f64>,
}

pub enum Message {
    Request { thief: usize, victim: usize },
    Retry(usize),
}

impl BuiltIn for WorkStealing {
    const NAME: &str = "work-stealing";
    const KEYS: &[&str] = &["retry"];

    fn read(keys: &Keys, _: f64) -> Read<Self> {
        Ok(Self { retry: keys.number("retry", Bound::Positive)? })
    }
}

fn ask(thief: usize, cluster: &mut Cluster<Message>) {
    let has_idle_core = cluster.demand(thief).0 < cluster.class_of(thief).cores.into();
    if has_idle_core
        && cluster.is_working(thief)
        && let Some(victim) = cluster.random_neighbour(thief)
    {
        cluster.tell(thief, victim, Message::Request { thief, victim });
    }
}

impl WorkStealing {
    fn schedule_retry(&self, node: usize, cluster: &mut Cluster<Message>) {
        if let Some(period) = self.retry {
            let phase = phase(cluster, node, period);
            cluster.at_next(period, phase, Message::Retry(node));
        }
    }
}

impl Policy for WorkStealing {
    type Message = Message;

    fn begin(&mut self, cluster: &mut Cluster<Message>) {
        (0..cluster.nodes()).for_each(|node| self.schedule_retry(node, cluster));
    }

    fn arrive(&mut self, job: Job, cluster: &mut Cluster<Message>) {
        let origin = cluster.origin(job);
        if cluster.suits(origin, job) {
            return cluster.enqueue(job, origin);
        }
        let node = cluster.random_node(job);
        cluster.send(job, node);
    }

    fn hear(&mut self, message: Message, cluster: &mut Cluster<Message>) {
        let (thief, victim) = match message {
            Message::Request { thief, victim } => (thief, victim),
            Message::Retry(node) => {
                self.schedule_retry(node, cluster);
                return ask(node, cluster);
            }
        };
        let is_fit = |job: &Job| cluster.can_serve(thief, *job);
        let spare = cluster.waiting(victim).rev().take(LOOKED_AT).find(is_fit);
        match spare {
            Some(job) => cluster.forward(job, victim, thief),
            None => _ = cluster.signal(victim, thief),
        }
    }

    fn finish(&mut self, _: Job, node: usize, cluster: &mut Cluster<Message>) {
        ask(node, cluster);
    }

    fn change(&mut self, node: usize, cluster: &mut Cluster<Message>) {
        ask(node, cluster);
    }
}
