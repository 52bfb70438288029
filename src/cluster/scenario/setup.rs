//! A scenario with every value read and checked.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use rand::RngExt;

use super::keys::{Bound, Keys, Read};
use super::machines::{Fault, Machines, NodeClass, OutsideLoad};
use super::profile::PROFILE_KEYS;
use super::topology::{NETWORK_KEYS, Shape, Topology};
use super::workload::{Timing, Workload};
use super::{Scenario, Stream};
use crate::cluster::kernel::{Kernel, Window};
use crate::cluster::policies::RECIPES;
use crate::cluster::policy::{AnyPolicy, Simulation};
use crate::compile::Calculator;
use crate::table::{Section, rounded, unknown};

const MOST_PARAMETERS: usize = 1000;

pub struct Setup {
    pub(in crate::cluster) parameters: Vec<(String, f64)>,
    pub(in crate::cluster) classes: Vec<NodeClass>,
    pub(in crate::cluster) topology: Topology,
    pub(in crate::cluster) workload: Arc<Workload>,
    pub(in crate::cluster) faults: Vec<Fault>,
    pub(in crate::cluster) outside: Option<OutsideLoad>,
    policy: Arc<dyn AnyPolicy>,
    /// The longest queue that a time series counts by itself.
    pub longest_queue: usize,
    pub files: Vec<PathBuf>,
    /// What the user should know of the input, such as the lines of a log that were skipped.
    pub notes: Vec<String>,
    /// For each key in `[policy]` that only other policies have, a note that says so.
    pub idle_keys: Vec<String>,
}

/// The table that has a key of this name, for one who left the table out.
pub fn table_with(key: &str) -> Option<&'static str> {
    let is_policy = key == "name" || RECIPES.iter().any(|recipe| recipe.keys.contains(&key));
    let tables = [
        ("policy", is_policy),
        ("network", NETWORK_KEYS.contains(&key)),
        ("nodes", ["count", "cores", "speed"].contains(&key)),
        ("workload", ["jobs", "arrivals", "trace"].contains(&key) || PROFILE_KEYS.contains(&key)),
    ];
    tables.into_iter().find(|(_, has)| *has).map(|(table, _)| table)
}

impl Setup {
    pub(super) fn read(section: Section, scenario: &Scenario) -> Read<Self> {
        let (home, mut files) = (&scenario.text, Vec::new());
        let mut parameters = parameters(&section, scenario)?;
        let calculator = Calculator::new(&parameters);
        let top = Keys { section: section.clone(), calculator: &calculator, home };
        // The topology may give the number of nodes, or may need it as `n`.
        let early = Shape::read(&top.table("network", &NETWORK_KEYS)?, &mut files);
        let linked = early.as_ref().ok().and_then(Option::as_ref).map(|shape| shape.nodes as usize);
        if !top.has("nodes") {
            early.as_ref().map_err(Clone::clone)?;
        }
        let mut machines = Machines::read(&top, linked)?;
        let nodes = machines.nodes();
        if parameters.iter().all(|(name, _)| name != "n") {
            parameters.push(("n".into(), nodes as f64));
        }
        let calculator = Calculator::new(&parameters);
        let top = Keys { section, calculator: &calculator, home };
        let network = top.table("network", &NETWORK_KEYS)?;
        let shape = early.or_else(|_| Shape::read(&network, &mut files))?;
        let topology = Topology::read(&network, shape, nodes)?;
        machines.read_faults(&top)?;
        let mut notes = Vec::new();
        let workload = Workload::read(&top, &machines.services, nodes, &scenario.logs, &mut notes)?;
        if let Timing::Logged { log, .. } = &workload.timing {
            files.push(log.path.clone());
        }
        let (policy, idle_keys) = policy(&top, scenario, workload.mean_work())?;
        let longest_queue = top.table("series", &["longest"])?.count("longest", 0..=100_000)?;
        Ok(Self {
            parameters,
            classes: machines.classes,
            topology,
            workload: Arc::new(workload),
            faults: machines.faults,
            outside: OutsideLoad::read(&top)?,
            policy,
            longest_queue: longest_queue.unwrap_or(5) as usize,
            files,
            notes,
            idle_keys,
        })
    }

    pub fn start(self: &Arc<Self>, window: Window, seed: u64, run: u64) -> Box<dyn Simulation> {
        self.policy.govern(Kernel::new(self.clone(), window, seed, run))
    }

    /// Some faults for `check` to try, within a run of this length: node (from 1), start and end.
    pub fn random_faults(&self, length: f64, seed: u64) -> Vec<(usize, f64, f64)> {
        // A run whose jobs are all rejected at the start has no length.
        let length = if length > 0.0 { length } else { self.workload.mean_work() };
        let mut random = Stream::Faults.of(seed, 0);
        let count = random.random_range(1..=self.nodes().min(8) + 1);
        let fault = |_| {
            let at = rounded(length * random.random::<f64>(), 3);
            let until = match random.random_bool(0.25) {
                true => f64::INFINITY,
                false => rounded(at + length * random.random_range(0.01..0.3), 4),
            };
            (random.random_range(1..=self.nodes()), at, until)
        };
        (0..count).map(fault).collect()
    }

    pub fn nodes(&self) -> usize {
        self.classes.last().map_or(0, |class| class.nodes.end)
    }

    pub fn class_of(&self, node: usize) -> &NodeClass {
        &self.classes[self.classes.partition_point(|class| class.nodes.end <= node)]
    }

    pub fn processors(&self) -> usize {
        self.processors_of(self.nodes() - 1).end
    }

    pub fn processors_of(&self, node: usize) -> Range<usize> {
        let before = |class: &NodeClass| {
            (node.clamp(class.nodes.start, class.nodes.end) - class.nodes.start)
                * class.cores as usize
        };
        let first = self.classes.iter().map(before).sum();
        first..first + self.class_of(node).cores as usize
    }
}

/// Each may be a formula in those before it.
fn parameters(top: &Section, scenario: &Scenario) -> Read<Vec<(String, f64)>> {
    let (section, mut parameters) = (top.section("parameters")?, Vec::new());
    if section.keys().len() > MOST_PARAMETERS {
        return Err(top.error("parameters", format!("the limit is {MOST_PARAMETERS} parameters")));
    }
    for name in section.keys() {
        if !Calculator::accepts(name, &parameters) {
            let remedy = "use letters, digits and `_`, and neither `t` nor a name twice";
            return Err(section.error(name, format!("`{name}` cannot name a parameter; {remedy}")));
        }
        let is_formula = matches!(section.get::<String>(name), Ok(Some(_)));
        let calculator = Calculator::new(if is_formula { &parameters } else { &[] });
        let table =
            Keys { section: section.clone(), calculator: &calculator, home: &scenario.text };
        parameters.extend(table.number(name, Bound::Finite)?.map(|value| (name.to_owned(), value)));
    }
    Ok(parameters)
}

/// The keys of every policy are allowed, so that one scenario can be swept over several.
fn policy(
    top: &Keys,
    scenario: &Scenario,
    mean_work: f64,
) -> Read<(Arc<dyn AnyPolicy>, Vec<String>)> {
    let named = top.section("policy")?.get::<String>("name")?;
    let is_named =
        |known: &str| named.as_ref().is_some_and(|name| known.eq_ignore_ascii_case(name));
    // Its own keys come first, where a message lists some.
    let mut recipes = RECIPES;
    recipes.sort_by_key(|recipe| !is_named(recipe.name));
    let all_keys = ["name"].iter().chain(recipes.iter().flat_map(|recipe| recipe.keys));
    let table = top.table("policy", &all_keys.copied().collect::<Vec<_>>())?;
    let name = named.as_ref().ok_or_else(|| table.missing("name", "\"random\""))?;
    let own = scenario.own_policies.iter().find(|(known, _)| is_named(known));
    let (policy, keys) = match (own, RECIPES.iter().find(|recipe| is_named(recipe.name))) {
        (Some((_, policy)), _) => (policy.clone(), &[][..]),
        (None, Some(recipe)) => ((recipe.read)(&table, mean_work)?, recipe.keys),
        (None, None) => {
            let names = RECIPES.iter().map(|recipe| recipe.name);
            return Err(table.error("name", unknown("policy", name, names)));
        }
    };
    // Whoever changes the name knows that the file's keys were for another policy.
    let is_idle =
        |key: &&str| !keys.contains(key) && table.is_changed(key) >= table.is_changed("name");
    let idle = table.keys().into_iter().filter(is_idle).filter_map(|key| {
        let owner = RECIPES.iter().find(|recipe| recipe.keys.contains(&key))?.name;
        Some(format!("`policy.{key}` is for `{owner}`, and has no effect here"))
    });
    Ok((policy, idle.collect()))
}
