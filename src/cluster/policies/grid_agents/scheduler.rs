//! The scheduler of one resource: a population of schedules that lives on as tasks come and go.

use std::collections::VecDeque;

use rand::{Rng, RngExt};

use super::genome::{Gene, Genome, Situation};
use crate::cluster::{Job, Kernel, Task};

/// The oldest tasks, so many, are scheduled. The rest wait their turn.
const WINDOW: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Breeding {
    /// One, with no generations, is first-come-first-served.
    pub population: usize,
    /// Bred at each arrival and completion.
    pub generations: usize,
    pub weights: [f64; 3],
}

#[derive(Clone, Default)]
pub struct Scheduler {
    /// By slot.
    jobs: Vec<Option<Job>>,
    tasks: Vec<Task>,
    backlog: VecDeque<Job>,
    /// The core time that the backlog asks for.
    backlog_work: f64,
    /// The best comes first.
    population: Vec<Genome>,
}

impl Scheduler {
    pub fn add(&mut self, job: Job, node: usize, breeding: Breeding, kernel: &mut Kernel) {
        let task = *kernel.task(job);
        let has_no_choice = self.scheduled() == 0 && !task.is_moldable();
        if !(has_no_choice && kernel.start_on(job, node, None)) {
            self.backlog.push_back(job);
            self.backlog_work += core_time(&task);
            self.revise(node, breeding, kernel);
        }
    }

    /// Improves the schedule, and starts each task whose turn has come.
    pub fn revise(&mut self, node: usize, breeding: Breeding, kernel: &mut Kernel) {
        loop {
            self.admit(node, breeding, kernel);
            if self.scheduled() == 0 {
                return;
            }
            let (idle_times, tasks) = (kernel.idle_times(node), std::mem::take(&mut self.tasks));
            let situation = situation(node, &idle_times, &tasks, breeding.weights, kernel);
            self.breed(&situation, breeding.generations, kernel.random());
            self.tasks = tasks;
            if !self.start_due(node, kernel) || self.backlog.is_empty() {
                return;
            }
        }
    }

    /// When the processors will have done all that is planned, in ascending order.
    pub fn outlook(&self, node: usize, kernel: &Kernel) -> Vec<f64> {
        let (idle_times, mut free) = (kernel.idle_times(node), Vec::new());
        let situation = situation(node, &idle_times, &self.tasks, [0.0; 3], kernel);
        self.population.first().cloned().unwrap_or_default().evaluate(&situation, &mut free);
        let backlog = self.backlog_work / (free.len() as f64 * situation.speed);
        free.iter_mut().for_each(|time| *time += backlog);
        free.sort_by(f64::total_cmp);
        free
    }

    fn scheduled(&self) -> usize {
        self.population.first().map_or(0, |best| best.genes.len())
    }

    /// Adds tasks to every schedule: to the end of the best, and anywhere in the others.
    fn admit(&mut self, node: usize, breeding: Breeding, kernel: &mut Kernel) {
        let cores = kernel.class_of(node).cores as usize;
        // One core does the same work in any order, so then only deadlines call for a population.
        let has_choice = cores > 1 || kernel.setup().workload.has_deadlines();
        while self.scheduled() < WINDOW
            && let Some(job) = self.backlog.pop_front()
        {
            self.population
                .resize(if has_choice { breeding.population } else { 1 }, Genome::default());
            let task = *kernel.task(job);
            self.backlog_work =
                if self.backlog.is_empty() { 0.0 } else { self.backlog_work - core_time(&task) };
            let slot = self.jobs.iter().position(Option::is_none).unwrap_or_else(|| {
                self.jobs.push(None);
                self.tasks.push(task);
                self.jobs.len() - 1
            });
            (self.jobs[slot], self.tasks[slot]) = (Some(job), task);
            self.population[0].genes.push(Gene::greedy(slot));
            for Genome { genes, .. } in &mut self.population[1..] {
                let random = kernel.random();
                let place = random.random_range(0..=2 * genes.len()).min(genes.len());
                genes.insert(place, Gene::random(slot, &task, cores, random));
            }
        }
    }

    /// In each generation the better half breeds, and its children replace the worse half.
    fn breed(&mut self, situation: &Situation, generations: usize, random: &mut impl Rng) {
        let (population, mut free) = (&mut self.population, Vec::new());
        let by_cost = |a: &Genome, b: &Genome| a.cost.total_cmp(&b.cost);
        population.iter_mut().for_each(|genome| genome.evaluate(situation, &mut free));
        population.sort_by(by_cost);
        let parents = population.len().div_ceil(2);
        for _ in 0..generations {
            for place in parents..population.len() {
                let [mother, father] =
                    [(); 2].map(|()| &population[random.random_range(0..parents)]);
                let mut child = mother.crossed(father, random);
                child.mutate(situation, random);
                child.evaluate(situation, &mut free);
                population[place] = child;
            }
            population.sort_by(by_cost);
        }
    }

    /// Starts the tasks whose processors are idle and wanted by none before them. Says if any were.
    fn start_due(&mut self, node: usize, kernel: &mut Kernel) -> bool {
        let (mut is_claimed, before) =
            (vec![false; kernel.class_of(node).cores as usize], self.scheduled());
        let mut unclaimed = is_claimed.len();
        for Gene { slot, processors, .. } in &self.population[0].genes {
            let claim = |at: &usize| !std::mem::replace(&mut is_claimed[*at], true);
            let own: Vec<_> = processors.iter().filter(claim).map(|at| at as u32).collect();
            if own.len() == processors.iter().count() {
                self.jobs[*slot].take_if(|job| kernel.start_on(*job, node, Some(&own)));
            }
            unclaimed -= own.len();
            if unclaimed == 0 {
                break;
            }
        }
        for genome in &mut self.population {
            genome.genes.retain(|gene| self.jobs[gene.slot].is_some());
        }
        self.scheduled() < before
    }
}

fn core_time(task: &Task) -> f64 {
    task.work * task.stretch(task.cores) * f64::from(task.cores)
}

fn situation<'a>(
    node: usize,
    idle_times: &'a [f64],
    tasks: &'a [Task],
    weights: [f64; 3],
    kernel: &Kernel,
) -> Situation<'a> {
    Situation { now: kernel.now(), speed: kernel.speed(node), idle_times, tasks, weights }
}
