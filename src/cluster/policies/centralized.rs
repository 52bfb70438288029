//! One manager, which decides for one job at a time.

use super::BuiltIn;
use super::ranking::Ranking;
use crate::cluster::scenario::{Bound, Keys, Read};
use crate::cluster::{Cluster, FRONT, Job, Kernel, Policy};

#[derive(Clone, Default)]
pub struct Centralized {
    decision_cost: f64,
    busy_until: f64,
    /// For each node, the cores asked for by jobs that were sent to it and are not reported done.
    outstanding: Vec<f64>,
    ranking: Ranking,
}

pub enum Message {
    Decided(Job),
    Done { node: usize, cores: u32 },
}

impl BuiltIn for Centralized {
    const NAME: &str = "centralized";
    const KEYS: &[&str] = &["decision_cost"];

    fn read(keys: &Keys, _: f64) -> Read<Self> {
        let decision_cost = keys.number("decision_cost", Bound::NotNegative)?.unwrap_or(0.0);
        Ok(Self { decision_cost, ..Self::default() })
    }
}

impl Centralized {
    fn account(&mut self, node: usize, cores: f64, kernel: &Kernel) {
        self.outstanding[node] += cores;
        let with_one_more = (self.outstanding[node] + 1.0) / kernel.class_of(node).power();
        self.ranking.set(node, with_one_more, kernel);
    }
}

impl Policy for Centralized {
    type Message = Message;

    fn begin(&mut self, cluster: &mut Cluster<Message>) {
        self.outstanding = vec![0.0; cluster.nodes()];
        (0..cluster.nodes()).for_each(|node| self.account(node, 0.0, cluster));
    }

    fn arrive(&mut self, job: Job, cluster: &mut Cluster<Message>) {
        self.busy_until = self.busy_until.max(cluster.now()) + self.decision_cost;
        cluster.after(self.busy_until - cluster.now(), Message::Decided(job));
    }

    fn hear(&mut self, message: Message, cluster: &mut Cluster<Message>) {
        match message {
            Message::Decided(job) => {
                let node = self.ranking.least(job, cluster);
                if let Some(node) = node {
                    self.account(node, cluster.task(job).cores.into(), cluster);
                }
                cluster.send(job, node);
            }
            Message::Done { node, cores } => self.account(node, -f64::from(cores), cluster),
        }
    }

    fn finish(&mut self, job: Job, node: usize, cluster: &mut Cluster<Message>) {
        cluster.tell(node, FRONT, Message::Done { node, cores: cluster.task(job).cores });
    }

    fn recover(&mut self, job: Job, node: usize, cluster: &mut Cluster<Message>) {
        self.account(node, -f64::from(cluster.task(job).cores), cluster);
        self.arrive(job, cluster);
    }

    fn notice(&mut self, node: usize, cluster: &mut Cluster<Message>) {
        self.account(node, 0.0, cluster);
    }
}
