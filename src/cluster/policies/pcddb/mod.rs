//! PCDDB (2024): nodes with few instances announce themselves, and the start-up node of their cluster
//! sends ready tasks along them.

mod clustering;

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::BuiltIn;
use super::groups::Groups;
use crate::cluster::scenario::{Bound, Keys, Read};
use crate::cluster::{Cluster, Job, Kernel, Policy};

#[derive(Clone, Default)]
pub struct Pcddb {
    /// The paper's LT and MT, for each core.
    low_threshold: f64,
    max_threshold: f64,
    cluster_size: Option<usize>,
    clusters_at_random: bool,
    groups: Groups,
    start_ups: Vec<StartUp>,
    members: Vec<Member>,
}

/// The task manager of one cluster.
#[derive(Clone, Default)]
struct StartUp {
    /// The first that is up acts as the start-up node.
    nodes: Vec<usize>,
    /// For each group, the tasks that are ready.
    ready: Vec<VecDeque<Job>>,
    /// The nodes that have announced themselves, with the room that they had.
    announced: VecDeque<(usize, f64)>,
    is_dispatch_due: bool,
}

#[derive(Clone, Default)]
struct Member {
    /// Its clusters, each with whether an announcement stands there.
    clusters: SmallVec<(usize, bool), 2>,
    /// The cores of the tasks that it has accepted, whose inputs are still on their way.
    expected: f64,
}

pub struct Request {
    cluster: usize,
    tasks: Vec<Job>,
    /// The nodes that it has yet to visit, the next last.
    route: Vec<usize>,
}

pub enum Message {
    Submit { cluster: usize, task: Job },
    Announce { cluster: usize, node: usize, room: f64 },
    Dispatch(usize),
    Request(Request),
}

impl BuiltIn for Pcddb {
    const NAME: &str = "pcddb";
    const KEYS: &[&str] = &["lt", "mt", "cluster_size", "clustering"];

    fn read(keys: &Keys, _: f64) -> Read<Self> {
        let low_threshold = keys.number("lt", Bound::Positive)?.unwrap_or(1.0);
        let max_threshold = keys.number("mt", Bound::Positive)?.unwrap_or(2.0 * low_threshold);
        if max_threshold < low_threshold {
            return Err(keys.error("mt", format!("`mt` must be at least `lt`, {low_threshold}")));
        }
        let ways = [("broadcast", false), ("random", true)];
        Ok(Self {
            low_threshold,
            max_threshold,
            cluster_size: keys.count("cluster_size", 1..=u32::MAX.into())?.map(|n| n as usize),
            clusters_at_random: keys.choice("clustering", &ways)?.unwrap_or(false),
            ..Self::default()
        })
    }
}

impl StartUp {
    fn host(&self, kernel: &Kernel) -> usize {
        self.nodes.iter().copied().find(|&node| kernel.is_up(node)).unwrap_or(self.nodes[0])
    }
}

impl Pcddb {
    /// How far a node is below a threshold.
    fn room(&self, node: usize, threshold: f64, kernel: &Kernel) -> f64 {
        let instances = kernel.demand(node).0 + self.members[node].expected;
        threshold * f64::from(kernel.class_of(node).cores) - instances
    }

    fn announce(&mut self, node: usize, net: &mut Cluster<Message>) {
        if !net.is_working(node) || self.room(node, self.low_threshold, net) <= 0.0 {
            return;
        }
        let room = self.room(node, self.max_threshold, net);
        for (cluster, stands) in &mut self.members[node].clusters {
            if !std::mem::replace(stands, true) {
                let (cluster, host) = (*cluster, self.start_ups[*cluster].host(net));
                net.tell(node, host, Message::Announce { cluster, node, room });
            }
        }
    }

    /// Sends a task to the start-up node of one of a node's clusters, which take applications in turn.
    fn submit(&mut self, task: Job, from: usize, near: usize, net: &mut Cluster<Message>) {
        let clusters = &self.members[near].clusters;
        let cluster = clusters[net.task(task).batch as usize % clusters.len()].0;
        let host = self.start_ups[cluster].host(net);
        net.tell(from, host, Message::Submit { cluster, task });
    }

    /// Queues a task, or passes it to another cluster if no node of this one suits it.
    fn take_in(&mut self, cluster: usize, task: Job, is_back: bool, net: &mut Cluster<Message>) {
        let start_up = &mut self.start_ups[cluster];
        if !start_up.nodes.iter().any(|&node| net.suits(node, task)) {
            let host = start_up.host(net);
            return match net.random_node(task) {
                Some(able) => self.submit(task, host, able, net),
                None => net.send(task, None),
            };
        }
        let group = self.groups.of(task, net, &mut start_up.ready);
        match is_back {
            true => start_up.ready[group].push_front(task),
            false => start_up.ready[group].push_back(task),
        }
        self.call_start_up(cluster, net);
    }

    /// Waits for all else that happens at this instant, so that tasks travel together.
    fn call_start_up(&mut self, cluster: usize, net: &mut Cluster<Message>) {
        let start_up = &mut self.start_ups[cluster];
        let has_tasks = start_up.ready.iter().any(|tasks| !tasks.is_empty());
        if has_tasks && !std::mem::replace(&mut start_up.is_dispatch_due, true) {
            net.defer(Message::Dispatch(cluster));
        }
    }

    /// Packs the tasks that the announced nodes had room for, and sends them along those nodes. A node
    /// gets first what fewest others can run, and of that the oldest.
    fn dispatch(&mut self, cluster: usize, net: &mut Cluster<Message>) {
        let StartUp { ready, announced, is_dispatch_due, .. } = &mut self.start_ups[cluster];
        *is_dispatch_due = false;
        let (mut tasks, mut route, mut passed_over) = (Vec::new(), Vec::new(), Vec::new());
        while ready.iter().any(|tasks| !tasks.is_empty())
            && let Some((node, announced_room)) = announced.pop_front()
        {
            let (class, mut room) = (net.class_number(node), announced_room);
            let next = |ready: &[VecDeque<Job>]| {
                let runnable =
                    (0..ready.len()).filter(|&group| self.groups.is_served(group, class));
                let heads = runnable.filter_map(|group| Some((ready[group].front()?, group)));
                let sizes = || net.classes().iter().map(|class| class.nodes.len());
                let rank = |&(&task, group): &_| {
                    (self.groups.able_nodes(group, sizes()), net.task(task).number)
                };
                heads.min_by_key(rank).map(|(_, group)| group)
            };
            while room > 0.0
                && net.is_up(node)
                && let Some(task) = next(ready).and_then(|group| ready[group].pop_front())
            {
                room -= f64::from(net.task(task).cores);
                tasks.push(task);
            }
            match room < announced_room {
                true => route.push(node),
                false => passed_over.push((node, room)),
            }
        }
        passed_over.into_iter().rev().for_each(|entry| announced.push_front(entry));
        route.reverse();
        if let Some(&first) = route.last() {
            let host = self.start_ups[cluster].host(net);
            net.tell(host, first, Message::Request(Request { cluster, tasks, route }));
        }
    }

    /// A node takes what it can, up to MT, and forwards the rest. What is left at the end goes back.
    fn visit(&mut self, mut request: Request, net: &mut Cluster<Message>) {
        let cluster = request.cluster;
        let Some(node) = request.route.pop() else {
            let tasks = request.tasks.into_iter().rev();
            return tasks.for_each(|task| self.take_in(cluster, task, true, net));
        };
        request.tasks.retain(|&task| {
            let takes = net.is_working(node)
                && self.room(node, self.max_threshold, net) > 0.0
                && net.can_serve(node, task);
            if takes {
                self.members[node].expected += f64::from(net.task(task).cores);
                net.forward(task, node, node);
            }
            !takes
        });
        let own = self.members[node].clusters.iter_mut().filter(|(own, _)| *own == cluster);
        own.for_each(|(_, stands)| *stands = false);
        self.announce(node, net);
        let back = || (!request.tasks.is_empty()).then(|| self.start_ups[cluster].host(net));
        if let Some(next) = request.route.last().copied().or_else(back) {
            net.tell(node, next, Message::Request(request));
        }
    }
}

impl Policy for Pcddb {
    type Message = Message;

    fn begin(&mut self, net: &mut Cluster<Message>) {
        let size = self.cluster_size.unwrap_or(net.nodes().isqrt().max(16));
        self.members = vec![Member::default(); net.nodes()];
        for (cluster, nodes) in
            clustering::form(size, self.clusters_at_random, net).into_iter().enumerate()
        {
            nodes.iter().for_each(|&node| self.members[node].clusters.push((cluster, false)));
            self.start_ups.push(StartUp { nodes, ..StartUp::default() });
        }
        (0..net.nodes()).for_each(|node| self.announce(node, net));
    }

    fn arrive(&mut self, task: Job, net: &mut Cluster<Message>) {
        let origin = net.origin(task);
        self.submit(task, origin, origin, net);
    }

    fn receive(&mut self, task: Job, node: usize, net: &mut Cluster<Message>) {
        let expected = &mut self.members[node].expected;
        *expected = (*expected - f64::from(net.task(task).cores)).max(0.0);
        net.enqueue(task, node);
    }

    fn hear(&mut self, message: Message, net: &mut Cluster<Message>) {
        match message {
            Message::Submit { cluster, task } => self.take_in(cluster, task, false, net),
            Message::Announce { cluster, node, room } => {
                self.start_ups[cluster].announced.push_back((node, room));
                self.call_start_up(cluster, net);
            }
            Message::Dispatch(cluster) => self.dispatch(cluster, net),
            Message::Request(request) => self.visit(request, net),
        }
    }

    fn finish(&mut self, _: Job, node: usize, net: &mut Cluster<Message>) {
        self.announce(node, net);
    }

    fn change(&mut self, node: usize, net: &mut Cluster<Message>) {
        if net.load(node) == 0 {
            self.members[node].expected = 0.0;
        }
        self.announce(node, net);
    }

    fn notice(&mut self, node: usize, net: &mut Cluster<Message>) {
        for (cluster, _) in self.members[node].clusters.clone() {
            // Tasks may have waited for a node that is now down.
            let ready =
                (!net.is_up(node)).then(|| std::mem::take(&mut self.start_ups[cluster].ready));
            for task in ready.into_iter().flatten().flatten() {
                self.take_in(cluster, task, false, net);
            }
            self.call_start_up(cluster, net);
        }
    }
}
