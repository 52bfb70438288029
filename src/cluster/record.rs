//! What a simulation can tell of itself as it goes.

use super::task::Task;
use crate::table::Cell;

pub const JOB_COLUMNS: [&str; 11] = [
    "job", "arrival", "work", "cores", "deadline", "node", "start", "end", "response", "moves",
    "status",
];

#[derive(Clone, Debug)]
pub enum Record {
    Settled(Settlement),
    Ran(Stint),
    /// The relay took in a letter for the job with this number.
    Posted {
        to: u64,
        letter: u64,
        time: f64,
    },
    /// The job read a letter.
    Read {
        to: u64,
        letter: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Completed,
    Rejected(&'static str),
    Unfinished,
}

/// What became of a job.
#[derive(Clone, Debug)]
pub struct Settlement {
    pub task: Task,
    pub fate: Fate,
    pub time: f64,
    /// Where it was completed or left unfinished, and when it first began to run.
    pub node: Option<usize>,
    pub start: f64,
    pub moves: u32,
}

/// An unbroken time for which a job held processors.
#[derive(Clone, Debug)]
pub struct Stint {
    pub task: Task,
    pub node: usize,
    /// Numbered through the whole cluster.
    pub processors: Vec<u32>,
    pub start: f64,
    pub end: f64,
    /// Whether it ended in vain: at a failure, or as a copy whose result did not count.
    pub is_wasted: bool,
}

impl Settlement {
    /// Its row under [`JOB_COLUMNS`].
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        let Task { number, arrival, work, cores, deadline, .. } = self.task;
        let end = if self.fate == Fate::Completed { self.time } else { f64::NAN };
        let node = self.node.map_or(f64::NAN, |node| node as f64 + 1.0);
        let status = match self.fate {
            Fate::Completed => "completed".into(),
            Fate::Rejected(cause) => format!("rejected: {cause}").into(),
            Fate::Unfinished => "unfinished".into(),
        };
        let asked = [number as f64, arrival, work, cores.into(), deadline];
        let given = [node, self.start, end, end - arrival, self.moves.into()];
        asked.into_iter().chain(given).map(Cell::from).chain([Cell::Text(status)])
    }
}
