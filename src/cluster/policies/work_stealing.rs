//! Jobs stay where they are submitted, and a node that runs empty asks one neighbour for work.

use super::BuiltIn;
use crate::cluster::scenario::{Keys, Read};
use crate::cluster::{Cluster, Job, Policy};

/// So many of the newest waiting jobs are looked through for one that the thief can serve.
const LOOKED_AT: usize = 64;

#[derive(Clone)]
pub struct WorkStealing;

pub struct Request {
    thief: usize,
    victim: usize,
}

impl BuiltIn for WorkStealing {
    const NAME: &str = "work-stealing";
    const KEYS: &[&str] = &[];

    fn read(_: &Keys, _: f64) -> Read<Self> {
        Ok(Self)
    }
}

fn ask(thief: usize, cluster: &mut Cluster<Request>) {
    let has_idle_core = cluster.demand(thief).0 < cluster.class_of(thief).cores.into();
    if has_idle_core
        && cluster.is_working(thief)
        && let Some(victim) = cluster.random_neighbour(thief)
    {
        cluster.tell(thief, victim, Request { thief, victim });
    }
}

impl Policy for WorkStealing {
    type Message = Request;

    fn arrive(&mut self, job: Job, cluster: &mut Cluster<Request>) {
        let origin = cluster.origin(job);
        if cluster.suits(origin, job) {
            return cluster.enqueue(job, origin);
        }
        let node = cluster.random_node(job);
        cluster.send(job, node);
    }

    fn hear(&mut self, Request { thief, victim }: Request, cluster: &mut Cluster<Request>) {
        let is_fit = |job: &Job| cluster.can_serve(thief, *job);
        let spare = cluster.waiting(victim).rev().take(LOOKED_AT).find(is_fit);
        match spare {
            Some(job) => cluster.forward(job, victim, thief),
            None => _ = cluster.signal(victim, thief),
        }
    }

    fn finish(&mut self, _: Job, node: usize, cluster: &mut Cluster<Request>) {
        ask(node, cluster);
    }

    fn change(&mut self, node: usize, cluster: &mut Cluster<Request>) {
        ask(node, cluster);
    }
}
