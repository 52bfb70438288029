//! A schedule for one resource: an order of tasks, and a set of processors for each.

use rand::seq::IteratorRandom;
use rand::{Rng, RngExt};
use smallvec::SmallVec;

use crate::cluster::Task;

/// One bit for each processor.
#[derive(Clone, Default)]
pub struct Processors(SmallVec<u64, 2>);

impl Processors {
    pub fn iter(&self) -> impl Iterator<Item = usize> + Clone {
        self.0.iter().enumerate().flat_map(|(word, &bits)| {
            let without_lowest = |bits: &u64| Some(bits & (bits - 1)).filter(|rest| *rest != 0);
            std::iter::successors((bits != 0).then_some(bits), without_lowest)
                .map(move |bits| 64 * word + bits.trailing_zeros() as usize)
        })
    }

    fn len(&self) -> u32 {
        self.0.iter().map(|bits| bits.count_ones()).sum()
    }

    fn has(&self, processor: usize) -> bool {
        self.0.get(processor / 64).is_some_and(|bits| bits >> (processor % 64) & 1 == 1)
    }

    fn flip(&mut self, processor: usize) {
        self.0.resize(self.0.len().max(processor / 64 + 1), 0);
        self.0[processor / 64] ^= 1 << (processor % 64);
    }
}

#[derive(Clone)]
pub struct Gene {
    /// The task's slot in the scheduler, below 64.
    pub slot: usize,
    /// If empty, it is filled with the processors that come free first.
    pub processors: Processors,
    /// How many to fill it with. Without a number, as many as end the task soonest.
    width: Option<u32>,
}

/// What schedules are judged against.
pub struct Situation<'a> {
    pub now: f64,
    pub speed: f64,
    /// When each processor ends what it is running.
    pub idle_times: &'a [f64],
    pub tasks: &'a [Task],
    /// Of makespan, idle time and lateness.
    pub weights: [f64; 3],
}

#[derive(Clone, Default)]
pub struct Genome {
    pub genes: Vec<Gene>,
    pub cost: f64,
}

/// The width at which a task would end soonest, and that time, on processors that are free at these
/// ascending times.
pub fn soonest(task: &Task, free: &[f64], now: f64, speed: f64) -> (u32, f64) {
    let widest = if task.is_moldable() { free.len() as u32 } else { task.cores };
    let end =
        |width: u32| free[width as usize - 1].max(now) + task.work * task.stretch(width) / speed;
    let ends = (task.cores..=widest).map(|width| (width, end(width)));
    ends.min_by(|a, b| a.1.total_cmp(&b.1)).expect("the resource has cores enough")
}

impl Gene {
    /// Takes the processors that end the task soonest.
    pub fn greedy(slot: usize) -> Self {
        Self { slot, processors: Processors::default(), width: None }
    }

    /// Takes a random number of processors, small numbers more often.
    pub fn random(slot: usize, task: &Task, cores: usize, random: &mut impl Rng) -> Self {
        let widest = if task.is_moldable() { cores as u32 } else { task.cores };
        let ratio = f64::from(widest + 1) / f64::from(task.cores);
        let width = f64::from(task.cores) * ratio.powf(random.random());
        Self { width: Some((width as u32).min(widest)), ..Self::greedy(slot) }
    }

    fn fill(&mut self, free: &[f64], situation: &Situation) {
        let mut order: SmallVec<usize, 32> = (0..free.len()).collect();
        order.sort_by(|&a, &b| free[a].total_cmp(&free[b]));
        let width = self.width.unwrap_or_else(|| {
            let times: SmallVec<f64, 32> = order.iter().map(|&at| free[at]).collect();
            soonest(&situation.tasks[self.slot], &times, situation.now, situation.speed).0
        });
        order[..width as usize].iter().for_each(|&processor| self.processors.flip(processor));
    }
}

impl Genome {
    /// Plays the schedule through and sets its cost. Leaves in `free` when each processor is done.
    pub fn evaluate(&mut self, situation: &Situation, free: &mut Vec<f64>) {
        situation.idle_times.clone_into(free);
        let (mut idle, mut lateness) = (0.0, 0.0);
        for gene in &mut self.genes {
            if gene.processors.0.is_empty() {
                gene.fill(free, situation);
            }
            let task = &situation.tasks[gene.slot];
            let start = gene.processors.iter().map(|at| free[at]).fold(situation.now, f64::max);
            let end = start + task.work * task.stretch(gene.processors.len()) / situation.speed;
            for processor in gene.processors.iter() {
                idle += start - std::mem::replace(&mut free[processor], end);
            }
            lateness += (end - task.deadline).max(0.0);
        }
        let makespan = free.iter().copied().fold(situation.now, f64::max) - situation.now;
        let terms = [makespan, idle / free.len() as f64, lateness / self.genes.len().max(1) as f64];
        self.cost = terms.iter().zip(situation.weights).map(|(term, weight)| term * weight).sum();
    }

    /// The head of this schedule, and then the other tasks as the `other` has them.
    pub fn crossed(&self, other: &Self, random: &mut impl Rng) -> Self {
        let mut genes = Vec::with_capacity(self.genes.len() + 1);
        genes.extend_from_slice(&self.genes[..random.random_range(0..=self.genes.len())]);
        let taken = genes.iter().fold(0_u64, |taken, gene| taken | 1 << gene.slot);
        genes.extend(other.genes.iter().filter(|gene| taken >> gene.slot & 1 == 0).cloned());
        Self { genes, cost: 0.0 }
    }

    pub fn mutate(&mut self, situation: &Situation, random: &mut impl Rng) {
        let [at, elsewhere] = [(); 2].map(|()| random.random_range(0..self.genes.len()));
        let cores = situation.idle_times.len();
        let gene = &mut self.genes[at];
        let (task, processor) = (&situation.tasks[gene.slot], random.random_range(0..cores));
        match random.random_range(0..4) {
            0 => *gene = Gene::random(gene.slot, task, cores, random),
            1 if gene.processors.has(processor) => {
                if gene.processors.len() > task.cores {
                    gene.processors.flip(processor);
                }
            }
            1 => {
                let given_up = gene.processors.iter().choose(random);
                let keeps_width = !task.is_moldable() || random.random();
                given_up
                    .filter(|_| keeps_width)
                    .into_iter()
                    .for_each(|at| gene.processors.flip(at));
                gene.processors.flip(processor);
            }
            kind => {
                let gene = self.genes.remove(at);
                self.genes.insert(elsewhere, gene);
                // The sets behind a change seldom fit any longer.
                for gene in self.genes.iter_mut().skip(at.min(elsewhere)).filter(|_| kind == 3) {
                    gene.width = Some(std::mem::take(&mut gene.processors).len());
                }
            }
        }
    }
}
