//! One event loop for like nodes that serve their jobs in order, with no latency.

use crate::{parse, random::Random};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

#[derive(Clone, Copy)]
pub struct Job {
    arrival: f64,
    work: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    Random,
    RoundRobin,
    ShorterOfTwo,
    Shortest,
    Stealing,
}

pub fn poisson_jobs(count: usize, rate: f64, mut random: Random) -> impl Iterator<Item = Job> {
    let mut arrival = 0.;
    (0..count).map(move |_| {
        arrival += random.exponential() / rate;
        Job { arrival, work: random.exponential() }
    })
}

/// The jobs of a log in the Standard Workload Format, which must be in order of arrival.
pub fn logged_jobs(log: &str) -> impl Iterator<Item = Job> {
    log.lines().filter(|line| !line.starts_with(';')).filter_map(|line| {
        let mut fields = line.split_ascii_whitespace();
        Some(Job { arrival: parse(fields.nth(1)?), work: parse(fields.nth(1)?) })
    })
}

/// A tournament tree of (length, node), whose root is the shortest queue.
struct Ranking(Vec<(u32, u32)>);

impl Ranking {
    fn set(&mut self, node: usize, length: usize) {
        let mut place = self.0.len() / 2 + node;
        self.0[place] = (length as u32, node as u32);
        while place > 1 {
            self.0[place / 2] = self.0[place].min(self.0[place ^ 1]);
            place /= 2;
        }
    }
}

pub fn mean_response(
    jobs: impl Iterator<Item = Job>,
    n: usize,
    policy: Policy,
    mut random: Random,
) -> f64 {
    let mut jobs = jobs.peekable();
    let mut queues = vec![VecDeque::<Job>::new(); n];
    let mut ranking = Ranking(vec![(0, 0); 2 * n]);
    (0..n).for_each(|node| ranking.set(node, 0));
    // Times are not negative, so their bits sort as they do.
    let mut ends = BinaryHeap::<Reverse<(u64, usize)>>::new();
    let (mut arrived, mut total) = (0, 0.);
    loop {
        let next_end = ends.peek().map_or(f64::INFINITY, |end| f64::from_bits(end.0.0));
        let (now, node, starts) = if let Some(job) = jobs.next_if(|job| job.arrival < next_end) {
            let node = match policy {
                Policy::Random | Policy::Stealing => random.below(n),
                Policy::RoundRobin => arrived % n,
                Policy::Shortest => ranking.0[1].1 as usize,
                Policy::ShorterOfTwo => {
                    let first = random.below(n);
                    let second = random.other(n, first);
                    if queues[second].len() < queues[first].len() { second } else { first }
                }
            };
            arrived += 1;
            queues[node].push_back(job);
            (job.arrival, node, queues[node].len() == 1)
        } else if let Some(Reverse((_, node))) = ends.pop() {
            total += next_end - queues[node].pop_front().expect("a job is running").arrival;
            if policy == Policy::Stealing && queues[node].is_empty() {
                let victim = &mut queues[random.other(n, node)];
                let stolen = if victim.len() > 1 { victim.pop_back() } else { None };
                queues[node].extend(stolen);
            }
            (next_end, node, !queues[node].is_empty())
        } else {
            return total / arrived as f64;
        };
        if starts {
            ends.push(Reverse(((now + queues[node][0].work).to_bits(), node)));
        }
        if policy == Policy::Shortest {
            ranking.set(node, queues[node].len());
        }
    }
}
