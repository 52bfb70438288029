//! The message relay agent, which holds the mail of agents that move.
//!
//! A letter stays in the message table until its reader confirms it, and is sent again wherever the
//! agent next arrives. Agents read only the letter whose turn it is. So none is lost with a host,
//! read twice, or read out of order.

use std::collections::VecDeque;

use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;

use super::Message;
use crate::cluster::record::Record;
use crate::cluster::{Cluster, FRONT, Job};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Stationary,
    InTransit,
    /// It has arrived, and has yet to confirm the mail that was held for it.
    Arrival,
    OffLine,
}

#[derive(Clone)]
struct Location {
    host: usize,
    state: State,
    /// The job's number, and its place in the directory.
    name: u64,
    listed_at: usize,
    /// Counts its departures, so that word of an earlier one is known for stale.
    journey: u32,
    posted: u64,
}

#[derive(Clone, Copy)]
pub struct Letter {
    /// Its number among all letters, and among those for its reader.
    id: u64,
    turn: u64,
}

pub enum Mail {
    Arrived { agent: Job, journey: u32 },
    Ended(Job),
    Post(Job),
    Deliver { agent: Job, host: usize, letter: Letter },
    Confirm { agent: Job, turn: u64 },
}

#[derive(Clone, Default)]
pub struct Relay {
    locations: FxHashMap<Job, Location>,
    in_transit: FxHashMap<Job, usize>,
    messages: FxHashMap<Job, VecDeque<Letter>>,
    directory: Vec<Job>,
    letters: u64,
    /// How many letters each agent has read. The agents carry this themselves.
    read: FxHashMap<Job, u64>,
}

impl Relay {
    /// Enters an agent as off-line. Says whether it is new.
    pub fn register(&mut self, agent: Job, name: u64) -> bool {
        let (listed_at, state) = (self.directory.len(), State::OffLine);
        let fresh = Location { host: FRONT, state, name, listed_at, journey: 0, posted: 0 };
        let location = self.locations.entry(agent).or_insert(fresh);
        (location.state, location.journey) = (state, location.journey + 1);
        let is_new = location.listed_at == listed_at;
        self.directory.extend(is_new.then_some(agent));
        self.in_transit.remove(&agent);
        is_new
    }

    pub fn is_at(&self, agent: Job, host: usize) -> bool {
        self.locations.get(&agent).is_some_and(|location| {
            location.host == host && matches!(location.state, State::Stationary | State::Arrival)
        })
    }

    /// Holds an agent's mail from now on. Gives the number of this journey.
    pub fn depart(&mut self, agent: Job, target: usize) -> u32 {
        self.in_transit.insert(agent, target);
        self.locations.entry(agent).and_modify(|location| {
            (location.state, location.journey) = (State::InTransit, location.journey + 1);
        });
        self.journey(agent)
    }

    pub fn journey(&self, agent: Job) -> u32 {
        self.locations.get(&agent).map_or(0, |location| location.journey)
    }

    /// Has an agent write to another, drawn at random.
    pub fn write(&mut self, writer: Job, host: usize, cluster: &mut Cluster<Message>) {
        if let Some(&reader) = self.directory.choose(cluster.random()).filter(|to| **to != writer) {
            cluster.tell(host, FRONT, Message::Mail(Mail::Post(reader)));
        }
    }

    pub fn hear(&mut self, mail: Mail, cluster: &mut Cluster<Message>) -> Option<()> {
        match mail {
            Mail::Arrived { agent, journey } => {
                let location = self.locations.get_mut(&agent).filter(|it| it.journey == journey)?;
                location.host = self.in_transit.remove(&agent)?;
                let held = self.messages.get(&agent);
                location.state = held.map_or(State::Stationary, |_| State::Arrival);
                held?.iter().for_each(|&letter| send(agent, location.host, letter, cluster));
            }
            Mail::Ended(agent) => {
                let listed_at = self.locations.remove(&agent)?.listed_at;
                self.in_transit.remove(&agent);
                self.messages.remove(&agent);
                self.read.remove(&agent);
                self.directory.swap_remove(listed_at);
                self.locations.get_mut(self.directory.get(listed_at)?)?.listed_at = listed_at;
            }
            Mail::Post(agent) => {
                let location = self.locations.get_mut(&agent)?;
                let letter = Letter { id: self.letters, turn: location.posted };
                (self.letters, location.posted) = (letter.id + 1, letter.turn + 1);
                self.messages.entry(agent).or_default().push_back(letter);
                let (to, time) = (location.name, cluster.now());
                cluster.record(|| Record::Posted { to, letter: letter.id, time });
                match location.state {
                    State::Stationary | State::Arrival => {
                        send(agent, location.host, letter, cluster)
                    }
                    State::InTransit | State::OffLine => cluster.activity.letters_held += 1,
                }
            }
            Mail::Deliver { agent, host, letter } => {
                cluster.node_of(agent).filter(|&node| node == host)?;
                let read = self.read.entry(agent).or_default();
                if letter.turn == *read {
                    *read += 1;
                    cluster.activity.letters += 1;
                    let to = cluster.task(agent).number;
                    cluster.record(|| Record::Read { to, letter: letter.id });
                    let turn = letter.turn;
                    cluster.tell(host, FRONT, Message::Mail(Mail::Confirm { agent, turn }));
                }
            }
            Mail::Confirm { agent, turn } => {
                let held = self.messages.get_mut(&agent)?;
                while held.pop_front_if(|letter| letter.turn <= turn).is_some() {}
                if held.is_empty() {
                    self.messages.remove(&agent);
                    let location = self.locations.get_mut(&agent);
                    location.filter(|it| it.state == State::Arrival)?.state = State::Stationary;
                }
            }
        }
        Some(())
    }
}

fn send(agent: Job, host: usize, letter: Letter, cluster: &mut Cluster<Message>) {
    cluster.tell(FRONT, host, Message::Mail(Mail::Deliver { agent, host, letter }));
}
