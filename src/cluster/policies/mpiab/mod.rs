//! MPIAB (Mandalapu): task agents start on the least loaded hosts, and leave those that stay overloaded.

mod index;
mod relay;

use super::ranking::Ranking;
use super::{BuiltIn, phase, wait};
use crate::cluster::scenario::{Bound, Keys, Read};
use crate::cluster::{Cluster, FRONT, Job, Kernel, Policy};
use index::{LoadIndex, Usage};
use relay::{Mail, Relay};

#[derive(Clone, Default)]
pub struct Mpiab {
    index: LoadIndex,
    threshold: f64,
    dwell: f64,
    interval: f64,
    cost: f64,
    migrates: bool,
    mail_rate: f64,
    watches: Vec<Watch>,
    /// What the manager believes of each host: its last report, and the agents sent since.
    believed: Vec<Usage>,
    ranking: Ranking,
    relay: Relay,
}

/// What a host keeps between checks.
#[derive(Clone, Default)]
struct Watch {
    /// A check of an empty host with no news would do nothing, so none is then due.
    is_check_due: bool,
    has_news: bool,
    overloaded_since: Option<f64>,
}

pub enum Message {
    Check(usize),
    Report { host: usize, usage: Usage, mover: Option<Job> },
    Move { agent: Job, journey: u32, from: usize, to: usize },
    Write(Job),
    Mail(Mail),
}

impl BuiltIn for Mpiab {
    const NAME: &str = "mpiab";
    const KEYS: &[&str] = &[
        "threshold",
        "dwell",
        "check_interval",
        "check_cost",
        "migrate",
        "mail_rate",
        "index",
        "load_weights",
        "half_load",
    ];

    fn read(keys: &Keys, mean_work: f64) -> Read<Self> {
        let interval = keys.number("check_interval", Bound::Positive)?.unwrap_or(mean_work / 2.0);
        let cost = keys.number("check_cost", Bound::NotNegative)?.unwrap_or(0.0);
        if cost >= interval {
            let cause = format!("checks every {interval} that cost {cost} leave no time for work");
            return Err(keys.error("check_cost", cause + "; raise `check_interval`"));
        }
        Ok(Self {
            index: LoadIndex::read(keys)?,
            threshold: keys.number("threshold", Bound::Percent)?.unwrap_or(65.0),
            dwell: keys.number("dwell", Bound::NotNegative)?.unwrap_or(mean_work / 2.0),
            interval,
            cost,
            migrates: keys.get("migrate")?.unwrap_or(true),
            mail_rate: keys.number("mail_rate", Bound::NotNegative)?.unwrap_or(0.0),
            ..Self::default()
        })
    }
}

impl Mpiab {
    fn percent(&self, host: usize, usage: Usage, kernel: &Kernel) -> f64 {
        self.index.percent(usage, kernel.class_of(host))
    }

    fn believe(&mut self, host: usize, usage: Usage, kernel: &Kernel) {
        self.believed[host] = usage;
        self.ranking.set(host, self.percent(host, usage, kernel), kernel);
    }

    fn stir(&mut self, host: usize, cluster: &mut Cluster<Message>) {
        self.watches[host].has_news = true;
        self.schedule_check(host, cluster);
    }

    fn schedule_check(&mut self, host: usize, cluster: &mut Cluster<Message>) {
        if !std::mem::replace(&mut self.watches[host].is_check_due, true) {
            let phase = phase(cluster, host, self.interval);
            cluster.at_next(self.interval, phase, Message::Check(host));
        }
    }

    fn check(&mut self, host: usize, cluster: &mut Cluster<Message>) {
        let last = std::mem::take(&mut self.watches[host]);
        if !cluster.is_working(host) {
            return;
        }
        cluster.pause(host, self.cost);
        let (usage, now) = (Usage::of(host, cluster), cluster.now());
        let is_overloaded = self.percent(host, usage, cluster) > self.threshold;
        let since = is_overloaded.then(|| last.overloaded_since.unwrap_or(now));
        self.watches[host].overloaded_since = since;
        // A dwell of a whole number of intervals must not hang on rounding.
        let has_dwelt = since.is_some_and(|since| now - since + 1e-6 * self.interval >= self.dwell);
        let mover = cluster.newest(host).filter(|_| has_dwelt && self.migrates);
        if last.has_news || mover.is_some() {
            cluster.tell(host, FRONT, Message::Report { host, usage, mover });
        }
        if cluster.load(host) > 0 {
            self.schedule_check(host, cluster);
        }
    }

    /// Grants a move if some host would be less loaded with the agent than its own is now.
    fn find_refuge(&mut self, agent: Job, from: usize, cluster: &mut Cluster<Message>) {
        let Some(to) = self.ranking.least(agent, cluster).filter(|&to| to != from) else { return };
        let task = *cluster.task(agent);
        let (here, there) = (self.believed[from], self.believed[to].with(&task, 1.0));
        if self.percent(to, there, cluster) < self.percent(from, here, cluster) {
            self.believe(from, here.with(&task, -1.0), cluster);
            self.believe(to, there, cluster);
            let journey = self.relay.depart(agent, to);
            cluster.tell(FRONT, from, Message::Move { agent, journey, from, to });
        }
    }

    fn schedule_letter(&self, agent: Job, cluster: &mut Cluster<Message>) {
        if self.mail_rate > 0.0 {
            let delay = wait(cluster, self.mail_rate);
            cluster.after(delay, Message::Write(agent));
        }
    }
}

impl Policy for Mpiab {
    type Message = Message;

    fn begin(&mut self, cluster: &mut Cluster<Message>) {
        self.watches = vec![Watch::default(); cluster.nodes()];
        self.believed = vec![Usage::default(); cluster.nodes()];
        (0..cluster.nodes()).for_each(|host| self.believe(host, Usage::default(), cluster));
    }

    fn arrive(&mut self, agent: Job, cluster: &mut Cluster<Message>) {
        let task = *cluster.task(agent);
        if self.relay.register(agent, task.number) {
            self.schedule_letter(agent, cluster);
        }
        let host = self.ranking.least(agent, cluster);
        if let Some(host) = host {
            self.believe(host, self.believed[host].with(&task, 1.0), cluster);
            self.relay.depart(agent, host);
        }
        cluster.send(agent, host);
    }

    fn receive(&mut self, agent: Job, host: usize, cluster: &mut Cluster<Message>) {
        cluster.enqueue(agent, host);
        let journey = self.relay.journey(agent);
        cluster.tell(host, FRONT, Message::Mail(Mail::Arrived { agent, journey }));
        self.stir(host, cluster);
    }

    fn hear(&mut self, message: Message, cluster: &mut Cluster<Message>) {
        match message {
            Message::Check(host) => self.check(host, cluster),
            Message::Report { host, usage, mover } => {
                self.believe(host, usage, cluster);
                let is_there =
                    |&agent: &Job| self.relay.is_at(agent, host) && cluster.is_open(agent);
                if let Some(agent) = mover.filter(is_there) {
                    self.find_refuge(agent, host, cluster);
                }
            }
            Message::Move { agent, journey, from, to } => {
                if cluster.node_of(agent) == Some(from) && self.relay.journey(agent) == journey {
                    cluster.forward(agent, from, to);
                }
                // The target reports even if the agent never comes, which corrects the manager.
                [from, to].into_iter().for_each(|host| self.stir(host, cluster));
            }
            Message::Write(agent) if cluster.is_open(agent) => {
                if let Some(host) = cluster.node_of(agent) {
                    self.relay.write(agent, host, cluster);
                }
                self.schedule_letter(agent, cluster);
            }
            Message::Write(_) => {}
            Message::Mail(mail) => _ = self.relay.hear(mail, cluster),
        }
    }

    fn finish(&mut self, agent: Job, host: usize, cluster: &mut Cluster<Message>) {
        cluster.tell(host, FRONT, Message::Mail(Mail::Ended(agent)));
        self.stir(host, cluster);
    }

    fn change(&mut self, host: usize, cluster: &mut Cluster<Message>) {
        self.stir(host, cluster);
    }

    fn notice(&mut self, host: usize, cluster: &mut Cluster<Message>) {
        self.believe(host, Usage::default(), cluster);
    }
}
