//! The nodes of a scenario, and what befalls them.

use std::ops::Range;

use super::distribution::Distribution;
use super::keys::{Bound, Keys, Read};
use crate::cluster::task::Task;

const MOST_NODES: u64 = 10_000_000;
const MOST_CORES: u64 = 100_000_000;

/// Nodes that are alike: one `[[nodes]]` table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeClass {
    /// Their numbers.
    pub nodes: Range<usize>,
    /// The cores of each.
    pub cores: u32,
    /// The work that a core does in unit time.
    pub speed: f64,
    /// The memory of each, or infinity.
    pub memory: f64,
    /// One bit for each service.
    pub(in crate::cluster) offers: u64,
}

impl NodeClass {
    /// Whether these nodes have the cores, memory and services that a task needs.
    #[inline]
    pub fn serves(&self, task: &Task) -> bool {
        (task.cores <= self.cores) & (task.memory <= self.memory) & (task.needs & !self.offers == 0)
    }

    /// The work that one node does in unit time, with all its cores.
    pub fn power(&self) -> f64 {
        f64::from(self.cores) * self.speed
    }
}

/// A time for which nodes are down, or slow.
#[derive(Clone)]
pub struct Fault {
    pub nodes: Range<usize>,
    pub at: f64,
    pub until: f64,
    /// The factor on their speed, unless they are down.
    pub speed: Option<f64>,
}

impl Fault {
    pub fn holds(&self, node: usize, time: f64) -> bool {
        self.nodes.contains(&node) && (self.at..self.until).contains(&time)
    }
}

/// Other people's work, which comes and goes on each node.
pub struct OutsideLoad {
    /// The lengths of its spells, and of the gaps between them.
    pub on: Distribution,
    pub off: Distribution,
    pub processes: f64,
    pub memory: f64,
    pub pages: f64,
    pub disk: f64,
}

/// The names of the services that nodes offer, whatever their case.
#[derive(Clone, Default, PartialEq)]
pub struct Services(Vec<String>);

impl Services {
    /// The last bit stands for any service that no node offers.
    const MOST: usize = 63;

    pub fn bits<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> u64 {
        let position =
            |name: &str| self.0.iter().position(|known| *known == name.trim().to_lowercase());
        names.into_iter().fold(0, |bits, name| bits | 1 << position(name).unwrap_or(Self::MOST))
    }

    fn offer(&mut self, table: &Keys) -> Read<u64> {
        let names = table.list::<String>("offers")?;
        for name in &names {
            if self.bits([name.as_str()]) >> Self::MOST == 1 {
                self.0.push(name.trim().to_lowercase());
            }
            if self.0.len() > Self::MOST {
                let cause = format!("at most {} services can be offered; merge some", Self::MOST);
                return Err(table.error("offers", cause));
            }
        }
        Ok(self.bits(names.iter().map(String::as_str)))
    }
}

#[derive(Default)]
pub struct Machines {
    pub classes: Vec<NodeClass>,
    pub services: Services,
    pub faults: Vec<Fault>,
}

impl Machines {
    /// `linked` is the size of the topology, which a lone class need not repeat.
    pub fn read(top: &Keys, linked: Option<usize>) -> Read<Self> {
        let tables =
            top.tables("nodes", &["count", "cores", "speed", "memory", "offers", "joins"])?;
        let (mut machines, mut all_cores) = (Self::default(), 0);
        let usual_count = linked.filter(|_| tables.len() <= 1).unwrap_or(1) as u64;
        let implied = (tables.is_empty() && linked.is_some()).then(|| top.table("nodes", &[]));
        for table in tables.iter().chain(&implied.transpose()?) {
            let count = table.count("count", 0..=MOST_NODES)?.unwrap_or(usual_count);
            let cores = table.count("cores", 1..=MOST_CORES)?.unwrap_or(1);
            let nodes = machines.nodes()..machines.nodes() + count as usize;
            all_cores += count * cores;
            if nodes.end as u64 > MOST_NODES || all_cores > MOST_CORES {
                let limits = format!("{MOST_NODES} nodes and {MOST_CORES} cores");
                return Err(
                    table.error("count", format!("a cluster has at most {limits}; use fewer"))
                );
            }
            if let Some(until) = table.number("joins", Bound::NotNegative)?.filter(|&at| at > 0.0) {
                machines.faults.push(Fault { nodes: nodes.clone(), at: 0.0, until, speed: None });
            }
            let class = NodeClass {
                nodes,
                cores: cores as u32,
                speed: table.number("speed", Bound::Positive)?.unwrap_or(1.0),
                memory: table.number("memory", Bound::Limit)?.unwrap_or(f64::INFINITY),
                offers: machines.services.offer(table)?,
            };
            machines.classes.extend((count > 0).then_some(class));
        }
        if machines.nodes() == 0 {
            let remedy = "add a [[nodes]] table, with a line such as `count = 10`";
            return Err(top.error("nodes", format!("there are no nodes; {remedy}")));
        }
        Ok(machines)
    }

    pub fn nodes(&self) -> usize {
        self.classes.last().map_or(0, |class| class.nodes.end)
    }

    pub fn read_faults(&mut self, top: &Keys) -> Read<()> {
        for table in top.tables("faults", &["node", "count", "at", "until", "speed"])? {
            let at = table
                .number("at", Bound::NotNegative)?
                .ok_or_else(|| table.missing("at", "100"))?;
            let until = table.number("until", Bound::Limit)?.unwrap_or(f64::INFINITY);
            if until < at {
                let cause = format!("the fault would end at {until}, before it begins at {at}");
                return Err(table.error("until", cause + "; `until` is a time, and not a length"));
            } else if !table.has("node") {
                return Err(table.missing("node", "1"));
            }
            let speed = table.number("speed", Bound::NotNegative)?.filter(|&speed| speed > 0.0);
            for node in table.counts("node", 1..=self.nodes() as u64)? {
                let count = table.count("count", 0..=self.nodes() as u64 + 1 - node)?.unwrap_or(1);
                let nodes = node as usize - 1..(node + count) as usize - 1;
                self.faults.extend((at < until && count > 0).then_some(Fault {
                    nodes,
                    at,
                    until,
                    speed,
                }));
            }
        }
        Ok(())
    }
}

impl OutsideLoad {
    pub fn read(top: &Keys) -> Read<Option<Self>> {
        let table = top.table("outside", &["on", "off", "processes", "memory", "pages", "disk"])?;
        let spell = |key| {
            let lengths = table.distribution(key, Bound::NotNegative)?;
            let lengths = lengths.ok_or_else(|| table.missing(key, "\"exponential(50)\""))?;
            match lengths.mean() > 0.0 {
                true => Ok(lengths),
                false => Err(table.error(key, format!("`{key}` must last some time"))),
            }
        };
        let amount =
            |key, usual| table.number(key, Bound::NotNegative).map(|it| it.unwrap_or(usual));
        let read = || {
            Ok(Self {
                on: spell("on")?,
                off: spell("off")?,
                processes: amount("processes", 1.0)?,
                memory: amount("memory", 0.0)?,
                pages: amount("pages", 0.0)?,
                disk: amount("disk", 0.0)?,
            })
        };
        top.has("outside").then(read).transpose()
    }
}
