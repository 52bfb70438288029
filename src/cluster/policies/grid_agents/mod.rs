//! Grid load balancing by agents (Cao and others, 2003): a genetic scheduler on each resource, and
//! discovery along a tree of agents.

mod genome;
mod scheduler;

use rustc_hash::FxHashMap;

use super::{BuiltIn, phase};
use crate::cluster::scenario::{Bound, Keys, Read};
use crate::cluster::{Cluster, Job, Kernel, Policy};
use genome::soonest;
use scheduler::{Breeding, Scheduler};

#[derive(Clone, Default)]
pub struct GridAgents {
    breeding: Breeding,
    has_agents: bool,
    runs_late: bool,
    advertise: f64,
    children: usize,
    agents: Vec<Agent>,
    searches: FxHashMap<Job, Search>,
}

#[derive(Clone, Default)]
struct Agent {
    scheduler: Scheduler,
    parent: Option<usize>,
    children: Vec<usize>,
    /// When its processors come free, as its parent and children last heard.
    advertised: Vec<f64>,
    is_advert_due: bool,
}

/// What a task has learnt on its way through the tree.
#[derive(Clone, Default)]
struct Search {
    visited: Vec<usize>,
    /// The soonest end that it has seen or heard of, and where.
    best: Option<(f64, usize)>,
    is_over: bool,
}

pub enum Message {
    Advertise(usize),
    Advert(usize, Vec<f64>),
}

impl BuiltIn for GridAgents {
    const NAME: &str = "grid-agents";
    const KEYS: &[&str] = &[
        "scheduler",
        "agents",
        "late",
        "advertise",
        "children",
        "population",
        "generations",
        "cost_weights",
    ];

    fn read(keys: &Keys, mean_work: f64) -> Read<Self> {
        let genetic = Breeding {
            population: keys.count("population", 2..=10_000)?.unwrap_or(16) as usize,
            generations: keys.count("generations", 0..=100_000)?.unwrap_or(4) as usize,
            weights: keys.numbers("cost_weights", Bound::NotNegative)?.unwrap_or([1.0; 3]),
        };
        let in_order = Breeding { population: 1, generations: 0, ..genetic };
        let breeding = keys.choice("scheduler", &[("genetic", genetic), ("fcfs", in_order)])?;
        Ok(Self {
            breeding: breeding.unwrap_or(genetic),
            has_agents: keys.get("agents")?.unwrap_or(true),
            runs_late: keys.choice("late", &[("reject", false), ("run", true)])?.unwrap_or(false),
            advertise: keys.number("advertise", Bound::Positive)?.unwrap_or(mean_work / 4.0),
            children: keys.count("children", 1..=u32::MAX.into())?.unwrap_or(3) as usize,
            ..Self::default()
        })
    }
}

impl GridAgents {
    /// A full tree in the order of the nodes, or else the shortest paths of the topology.
    fn plant_tree(&mut self, kernel: &Kernel) {
        let links: Vec<_> = match kernel.topology().is_complete() {
            true => (1..kernel.nodes()).map(|node| ((node - 1) / self.children, node)).collect(),
            false => kernel.topology().forest(),
        };
        for (parent, child) in links {
            self.agents[child].parent = Some(parent);
            self.agents[parent].children.push(child);
        }
    }

    fn accept(&mut self, job: Job, node: usize, cluster: &mut Cluster<Message>) {
        cluster.enqueue(job, node);
        self.agents[node].scheduler.add(job, node, self.breeding, cluster);
        self.note_change(node, cluster);
    }

    /// An advert goes out only after a change, since it would otherwise say the same.
    fn note_change(&mut self, node: usize, cluster: &mut Cluster<Message>) {
        let is_heeded = self.has_agents && cluster.setup().workload.has_deadlines();
        if is_heeded && !std::mem::replace(&mut self.agents[node].is_advert_due, true) {
            let phase = phase(cluster, node, self.advertise);
            cluster.at_next(self.advertise, phase, Message::Advertise(node));
        }
    }

    /// Where a task goes from an agent that cannot meet its deadline: to the best match among the
    /// agent's parent and children, or else upward.
    fn next_agent(
        &self,
        job: Job,
        node: usize,
        search: &mut Search,
        kernel: &Kernel,
    ) -> Option<usize> {
        let (agent, task) = (&self.agents[node], kernel.task(job));
        let end_at = |other: usize| {
            let (free, speed) = (&self.agents[other].advertised, kernel.class_of(other).speed);
            (soonest(task, free, kernel.now(), speed).1, other)
        };
        let around = agent.parent.iter().chain(&agent.children).copied();
        let untried =
            around.filter(|other| kernel.suits(*other, job) && !search.visited.contains(other));
        let best = untried.map(end_at).reduce(sooner);
        if let Some((_, other)) = best.filter(|&(end, _)| end <= task.deadline) {
            return Some(other);
        }
        search.best = search.best.into_iter().chain(best).reduce(sooner);
        let mut ancestors = std::iter::successors(agent.parent, |&at| self.agents[at].parent);
        ancestors.find(|&ancestor| kernel.is_up(ancestor))
    }
}

fn sooner(a: (f64, usize), b: (f64, usize)) -> (f64, usize) {
    if b.0 < a.0 { b } else { a }
}

impl Policy for GridAgents {
    type Message = Message;

    fn begin(&mut self, cluster: &mut Cluster<Message>) {
        cluster.start_by_hand();
        let idle = |node| Agent { advertised: cluster.idle_times(node), ..Agent::default() };
        self.agents = (0..cluster.nodes()).map(idle).collect();
        self.plant_tree(cluster);
    }

    fn arrive(&mut self, job: Job, cluster: &mut Cluster<Message>) {
        self.searches.remove(&job);
        let origin = cluster.origin(job);
        if cluster.is_working(origin) && (self.has_agents || cluster.can_serve(origin, job)) {
            return self.receive(job, origin, cluster);
        }
        let node = cluster.random_node(job);
        cluster.send(job, node);
    }

    fn receive(&mut self, job: Job, node: usize, cluster: &mut Cluster<Message>) {
        let (task, mut search) =
            (*cluster.task(job), self.searches.remove(&job).unwrap_or_default());
        if cluster.can_serve(node, job) {
            if search.is_over || !self.has_agents || task.deadline == f64::INFINITY {
                return self.accept(job, node, cluster);
            }
            let outlook = self.agents[node].scheduler.outlook(node, cluster);
            let (_, end) = soonest(&task, &outlook, cluster.now(), cluster.speed(node));
            if end <= task.deadline {
                return self.accept(job, node, cluster);
            }
            search.best = Some(search.best.into_iter().fold((end, node), sooner));
        }
        search.visited.push(node);
        let mut next = self.next_agent(job, node, &mut search, cluster);
        if next.is_none() {
            if !self.runs_late && task.deadline.is_finite() {
                return cluster.reject(job, "discovery found no resource that meets its deadline");
            }
            search.is_over = true;
            next = search.best.map(|(_, best)| best).or_else(|| cluster.random_node(job));
        }
        let Some(next) = next else { return cluster.send(job, None) };
        self.searches.insert(job, search);
        cluster.forward(job, node, next);
    }

    fn hear(&mut self, message: Message, cluster: &mut Cluster<Message>) {
        match message {
            Message::Advertise(node) => {
                let agent = &mut self.agents[node];
                agent.is_advert_due = false;
                for &other in agent.parent.iter().chain(&agent.children) {
                    cluster.signal(node, other);
                }
                let outlook = agent.scheduler.outlook(node, cluster);
                cluster.after(cluster.latency(), Message::Advert(node, outlook));
            }
            Message::Advert(node, outlook) => self.agents[node].advertised = outlook,
        }
    }

    fn finish(&mut self, _: Job, node: usize, cluster: &mut Cluster<Message>) {
        self.agents[node].scheduler.revise(node, self.breeding, cluster);
        self.note_change(node, cluster);
    }

    fn change(&mut self, node: usize, cluster: &mut Cluster<Message>) {
        if !cluster.is_working(node) {
            self.agents[node].scheduler = Scheduler::default();
        }
        self.note_change(node, cluster);
    }
}
