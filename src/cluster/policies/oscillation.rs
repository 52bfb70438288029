//! Oscillating load flow (Bakhishov, 2019): a node that is over its capacity sends the excess to its
//! neighbours, who may pass it on or send it back.

use rand::RngExt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{BuiltIn, phase, wait};
use crate::cluster::scenario::{Bound, Keys, Read};
use crate::cluster::{Cluster, Job, Kernel, Policy};

/// Keeps the shares equal when no neighbour has room, as in the model `load-flow`.
const LEAST_WEIGHT: f64 = 0.01;

/// Blind draws of a neighbour by its weight, before all are weighed.
const BLIND_DRAWS: usize = 64;

#[derive(Clone, Default)]
pub struct Oscillation {
    /// In cores of demand. Without one, a node holds twice its cores.
    capacity: Option<f64>,
    send_rate: f64,
    is_weighted: bool,
    most_hops: u32,
    /// The chance of each [`Incident`] in a process's life.
    chances: [f64; 3],
    peers: Vec<Peer>,
    largest_capacity: f64,
    /// For each part of a topology that is not connected, the classes in it.
    parts: FxHashMap<usize, FxHashSet<usize>>,
    /// Processes whose incidents have been drawn.
    foretold: FxHashSet<Job>,
    /// Processes on their way to merge with another.
    joining: FxHashMap<Job, Job>,
}

#[derive(Clone, Default)]
struct Peer {
    /// Counts the changes of its load, each of which outdates its timer.
    changes: u32,
    /// The neighbour whose share is next.
    turn: usize,
    /// Its spare capacity, as its neighbours last heard.
    heard_spare: f64,
    is_gossip_due: bool,
    part: usize,
}

#[derive(Clone, Copy)]
pub enum Incident {
    Fork,
    Communication,
    Interaction,
}

pub enum Message {
    Shed {
        node: usize,
        changes: u32,
    },
    /// A process moves on from a node that cannot run it.
    PassOn(Job, usize),
    Gossip(usize),
    Spare(usize, f64),
    Incident(Job, Incident),
    /// A process on `home` calls for a partner on `other`.
    Call {
        caller: Job,
        home: usize,
        other: usize,
    },
}

impl BuiltIn for Oscillation {
    const NAME: &str = "oscillation";
    const KEYS: &[&str] =
        &["capacity", "send_rate", "shares", "most_hops", "fork", "communicate", "interact"];

    fn read(keys: &Keys, mean_work: f64) -> Read<Self> {
        let chance = |key| keys.number(key, Bound::Share).map(Option::unwrap_or_default);
        let chances = [chance("fork")?, chance("communicate")?, chance("interact")?];
        if chances[0] == 1.0 {
            return Err(keys.error("fork", "processes would fork for ever; keep `fork` below 1"));
        }
        let shares = [("equal", false), ("weighted", true)];
        Ok(Self {
            capacity: keys.number("capacity", Bound::NotNegative)?,
            send_rate: keys.number("send_rate", Bound::Positive)?.unwrap_or(10.0 / mean_work),
            is_weighted: keys.choice("shares", &shares)?.unwrap_or(false),
            most_hops: keys.count("most_hops", 0..=u32::MAX.into())?.unwrap_or(100) as u32,
            chances,
            ..Self::default()
        })
    }
}

impl Oscillation {
    fn spare(&self, node: usize, kernel: &Kernel) -> f64 {
        let capacity = self.capacity.unwrap_or(2.0 * f64::from(kernel.class_of(node).cores));
        capacity - kernel.demand(node).0
    }

    /// Each task in excess leaves at the send rate, so the next does so at their sum.
    fn note_change(&mut self, node: usize, cluster: &mut Cluster<Message>) {
        let (excess, peer) = (-self.spare(node, cluster), &mut self.peers[node]);
        peer.changes = peer.changes.wrapping_add(1);
        if excess > 0.0 && cluster.topology().degree(node) > 0 {
            let delay = wait(cluster, self.send_rate * excess);
            cluster.after(delay, Message::Shed { node, changes: peer.changes });
        }
        if self.is_weighted && !std::mem::replace(&mut peer.is_gossip_due, true) {
            let period = self.send_rate.recip();
            cluster.at_next(period, phase(cluster, node, period), Message::Gossip(node));
        }
    }

    /// The neighbour that gets the next share, among those that suit the job.
    fn share(&mut self, job: Job, node: usize, kernel: &mut Kernel) -> Option<usize> {
        if self.is_weighted {
            return self.weighted_share(job, node, kernel);
        }
        let (topology, peer) = (kernel.topology(), &mut self.peers[node]);
        let degree = topology.degree(node);
        (0..degree).find_map(|_| {
            peer.turn = (peer.turn + 1) % degree;
            Some(topology.neighbour(node, peer.turn)).filter(|&other| kernel.suits(other, job))
        })
    }

    fn weighted_share(&self, job: Job, node: usize, kernel: &mut Kernel) -> Option<usize> {
        let weight = |other: usize, kernel: &Kernel| match kernel.suits(other, job) {
            true => self.peers[other].heard_spare + LEAST_WEIGHT,
            false => 0.0,
        };
        for _ in 0..BLIND_DRAWS.min(kernel.topology().degree(node) / 4) {
            let other = kernel.random_neighbour(node)?;
            let bar = kernel.random().random::<f64>() * (self.largest_capacity + LEAST_WEIGHT);
            if bar < weight(other, kernel) {
                return Some(other);
            }
        }
        let total: f64 = kernel.neighbours(node).map(|other| weight(other, kernel)).sum();
        let mut left = total * kernel.random().random::<f64>();
        kernel.neighbours(node).find(|&other| {
            left -= weight(other, kernel);
            left < 0.0
        })
    }

    /// Sends on a job that cannot stay, through a neighbour that cannot run it either if need be.
    fn pass_on(&mut self, job: Job, node: usize, kernel: &mut Kernel) {
        let next = self.share(job, node, kernel).or_else(|| {
            let up: Vec<_> = kernel.neighbours(node).filter(|&other| kernel.is_up(other)).collect();
            up.get(kernel.random().random_range(0..up.len().max(1))).copied()
        });
        match next {
            Some(next) => kernel.forward(job, node, next),
            // The node is cut off, so the job is submitted elsewhere.
            None => {
                let elsewhere = kernel.random_node(job);
                kernel.send(job, elsewhere);
            }
        }
    }

    fn foretell(&mut self, job: Job, cluster: &mut Cluster<Message>) {
        if self.chances == [0.0; 3] || !self.foretold.insert(job) {
            return;
        }
        let incidents = [Incident::Fork, Incident::Communication, Incident::Interaction];
        for (incident, chance) in incidents.into_iter().zip(self.chances) {
            if cluster.random().random_bool(chance) {
                let speed = cluster.class_of(cluster.origin(job)).speed;
                let delay = cluster.random().random::<f64>() * cluster.task(job).work / speed;
                cluster.after(delay, Message::Incident(job, incident));
            }
        }
    }

    fn befall(&mut self, job: Job, incident: Incident, cluster: &mut Cluster<Message>) {
        let Some(node) = cluster.node_of(job) else {
            let delay = cluster.latency() + self.send_rate.recip();
            return cluster.after(delay, Message::Incident(job, incident));
        };
        match incident {
            Incident::Fork => {
                let child = cluster.spawn(job);
                self.foretell(child, cluster);
                self.receive(child, node, cluster);
            }
            Incident::Communication => {
                let other = cluster.random_neighbour(node).unwrap_or(node);
                cluster.tell(node, other, Message::Call { caller: job, home: node, other });
            }
            Incident::Interaction => cluster.redraw_work(job),
        }
    }
}

impl Policy for Oscillation {
    type Message = Message;

    fn begin(&mut self, cluster: &mut Cluster<Message>) {
        for node in 0..cluster.nodes() {
            let heard_spare = self.spare(node, cluster);
            let turn = cluster.random().random::<u32>() as usize;
            self.peers.push(Peer { heard_spare, turn, part: node, ..Peer::default() });
            self.largest_capacity = self.largest_capacity.max(heard_spare);
        }
        for (parent, child) in cluster.topology().forest() {
            self.peers[child].part = self.peers[parent].part;
        }
        for (node, peer) in self.peers.iter().enumerate() {
            self.parts.entry(peer.part).or_default().insert(cluster.class_number(node));
        }
    }

    fn arrive(&mut self, job: Job, cluster: &mut Cluster<Message>) {
        let origin = cluster.origin(job);
        let serves = |&class: &usize| cluster.classes()[class].serves(cluster.task(job));
        if self.parts.len() > 1 && !self.parts[&self.peers[origin].part].iter().any(serves) {
            return cluster.reject(job, "no node that it can reach can serve it");
        }
        self.foretell(job, cluster);
        match cluster.is_working(origin) {
            true => self.receive(job, origin, cluster),
            false => self.pass_on(job, origin, cluster),
        }
    }

    fn receive(&mut self, job: Job, node: usize, cluster: &mut Cluster<Message>) {
        match self.joining.remove(&job).filter(|&caller| cluster.node_of(caller) == Some(node)) {
            Some(caller) => {
                self.foretold.remove(&job);
                cluster.merge(caller, job);
            }
            None if cluster.can_serve(node, job) => {
                cluster.enqueue(job, node);
                self.note_change(node, cluster);
            }
            None => {
                let delay = wait(cluster, self.send_rate);
                cluster.after(delay, Message::PassOn(job, node));
            }
        }
    }

    fn hear(&mut self, message: Message, cluster: &mut Cluster<Message>) {
        match message {
            Message::Shed { node, changes } => {
                if changes == self.peers[node].changes
                    && let Some(job) = cluster.newest(node)
                    && cluster.moves(job) < self.most_hops
                    && let Some(next) = self.share(job, node, cluster)
                {
                    cluster.forward(job, node, next);
                    self.note_change(node, cluster);
                }
            }
            Message::PassOn(job, node) => self.pass_on(job, node, cluster),
            Message::Gossip(node) => {
                self.peers[node].is_gossip_due = false;
                cluster.activity.messages += cluster.topology().degree(node) as u64;
                let spare = self.spare(node, cluster).max(0.0);
                cluster.after(cluster.latency(), Message::Spare(node, spare));
            }
            Message::Spare(node, spare) => self.peers[node].heard_spare = spare,
            Message::Incident(job, what) if cluster.is_open(job) => self.befall(job, what, cluster),
            Message::Call { caller, home, other } if cluster.is_open(caller) => {
                let asks = |job| cluster.task(job).requirements();
                let is_fit = |&partner: &Job| partner != caller && asks(partner) == asks(caller);
                if let Some(partner) = cluster.newest(other).filter(is_fit) {
                    self.joining.insert(partner, caller);
                    cluster.forward(partner, other, home);
                    self.note_change(other, cluster);
                }
            }
            Message::Incident(..) | Message::Call { .. } => {}
        }
    }

    fn finish(&mut self, job: Job, node: usize, cluster: &mut Cluster<Message>) {
        self.foretold.remove(&job);
        self.note_change(node, cluster);
    }

    fn recover(&mut self, job: Job, node: usize, cluster: &mut Cluster<Message>) {
        self.joining.remove(&job);
        self.pass_on(job, node, cluster);
    }

    fn change(&mut self, node: usize, cluster: &mut Cluster<Message>) {
        self.note_change(node, cluster);
    }

    /// An excess may have had nowhere to go until now.
    fn notice(&mut self, node: usize, cluster: &mut Cluster<Message>) {
        let around = cluster.neighbours(node).filter(|&other| self.spare(other, cluster) < 0.0);
        for other in around.collect::<Vec<_>>() {
            self.note_change(other, cluster);
        }
    }
}
