//! The shortest of a few random queues, asked afresh or read from a board.

use rand::seq::SliceRandom;

use super::BuiltIn;
use crate::cluster::scenario::{Bound, Keys, Read};
use crate::cluster::{Cluster, Job, Kernel, Policy};

#[derive(Clone, Default)]
pub struct ShortestQueue {
    choices: usize,
    refresh: f64,
    /// The lengths as last posted.
    board: Vec<usize>,
    is_refresh_due: bool,
    /// The nodes that were drawn for the latest job.
    drawn: Vec<usize>,
}

pub enum Message {
    /// The question reaches the nodes.
    Probe(Job, Vec<usize>),
    Answer(Job, Option<usize>),
    Refresh,
    Board(Vec<usize>),
}

impl BuiltIn for ShortestQueue {
    const NAME: &str = "shortest-queue";
    const KEYS: &[&str] = &["choices", "refresh"];

    fn read(keys: &Keys, _: f64) -> Read<Self> {
        Ok(Self {
            choices: keys.count("choices", 1..=u32::MAX.into())?.unwrap_or(2) as usize,
            refresh: keys.number("refresh", Bound::NotNegative)?.unwrap_or(0.0),
            ..Self::default()
        })
    }
}

impl ShortestQueue {
    /// Draws distinct nodes in random order, which also breaks ties.
    #[inline(always)]
    fn draw(&mut self, job: Job, kernel: &mut Kernel) {
        self.drawn.clear();
        if self.choices.saturating_pow(2) > 4 * kernel.nodes() {
            self.drawn.extend((0..kernel.nodes()).filter(|&node| kernel.suits(node, job)));
            self.drawn.shuffle(kernel.random());
            return self.drawn.truncate(self.choices);
        }
        while self.drawn.len() < self.choices
            && let Some(node) = kernel.random_node_but(job, &self.drawn)
        {
            self.drawn.push(node);
        }
    }

    /// A board is posted only after a change, since it would otherwise be the same.
    fn note_change(&mut self, cluster: &mut Cluster<Message>) {
        if self.refresh > 0.0 && !std::mem::replace(&mut self.is_refresh_due, true) {
            cluster.at_next(self.refresh, 0.0, Message::Refresh);
        }
    }
}

#[inline(always)]
fn shortest(nodes: &[usize], length: impl Fn(usize) -> usize) -> Option<usize> {
    nodes.iter().copied().min_by_key(|&node| length(node))
}

impl Policy for ShortestQueue {
    type Message = Message;

    fn begin(&mut self, cluster: &mut Cluster<Message>) {
        self.board = vec![0; cluster.nodes()];
    }

    #[inline(always)]
    fn arrive(&mut self, job: Job, cluster: &mut Cluster<Message>) {
        self.draw(job, cluster);
        if self.refresh > 0.0 {
            return cluster.send(job, shortest(&self.drawn, |node| self.board[node]));
        }
        let delay = cluster.signal_each(self.drawn.iter().copied());
        if delay > 0.0 {
            return cluster.after(delay, Message::Probe(job, self.drawn.clone()));
        }
        cluster.signal_each(self.drawn.iter().copied());
        let node = shortest(&self.drawn, |node| cluster.load(node));
        cluster.send(job, node);
    }

    #[inline(always)]
    fn receive(&mut self, job: Job, node: usize, cluster: &mut Cluster<Message>) {
        cluster.enqueue(job, node);
        self.note_change(cluster);
    }

    fn hear(&mut self, message: Message, cluster: &mut Cluster<Message>) {
        match message {
            Message::Probe(job, nodes) => {
                let node = shortest(&nodes, |node| cluster.load(node));
                let delay = cluster.signal_each(nodes.into_iter());
                cluster.after(delay, Message::Answer(job, node));
            }
            Message::Answer(job, node) => cluster.send(job, node),
            Message::Refresh => {
                self.is_refresh_due = false;
                let lengths = (0..cluster.nodes()).map(|node| cluster.load(node)).collect();
                let delay = cluster.signal_each(0..self.board.len());
                cluster.after(delay, Message::Board(lengths));
            }
            Message::Board(lengths) => self.board = lengths,
        }
    }

    #[inline(always)]
    fn finish(&mut self, _: Job, _: usize, cluster: &mut Cluster<Message>) {
        self.note_change(cluster);
    }

    fn change(&mut self, _: usize, cluster: &mut Cluster<Message>) {
        self.note_change(cluster);
    }
}
