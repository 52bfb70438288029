//! The built-in policies: five published systems, and six baselines.

mod centralized;
mod farmer_worker;
mod grid_agents;
mod groups;
mod mpiab;
mod oblivious;
mod oscillation;
mod pcddb;
mod ranking;
mod shortest_queue;
mod tournament;
mod work_stealing;

use std::sync::Arc;

use rand::RngExt;
use rand_distr::Exp1;

use super::kernel::Kernel;
use super::policy::{AnyPolicy, Policy};
use super::scenario::{Keys, Read};

/// How to make a policy from the keys of `[policy]`.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub name: &'static str,
    pub keys: &'static [&'static str],
    /// Also takes the mean work of a job, which sets the default of each period.
    pub read: fn(&Keys, f64) -> Read<Arc<dyn AnyPolicy>>,
}

trait BuiltIn: Policy {
    const NAME: &str;
    const KEYS: &[&str];

    fn read(keys: &Keys, mean_work: f64) -> Read<Self>;
}

const fn recipe<P: BuiltIn>() -> Recipe {
    Recipe { name: P::NAME, keys: P::KEYS, read: |keys, work| Ok(Arc::new(P::read(keys, work)?)) }
}

pub const RECIPES: [Recipe; 11] = [
    recipe::<mpiab::Mpiab>(),
    recipe::<grid_agents::GridAgents>(),
    recipe::<oscillation::Oscillation>(),
    recipe::<farmer_worker::FarmerWorker>(),
    recipe::<pcddb::Pcddb>(),
    recipe::<oblivious::Random>(),
    recipe::<oblivious::RoundRobin>(),
    recipe::<oblivious::Static>(),
    recipe::<centralized::Centralized>(),
    recipe::<shortest_queue::ShortestQueue>(),
    recipe::<work_stealing::WorkStealing>(),
];

/// The time to the next event of a Poisson process.
fn wait(kernel: &mut Kernel, rate: f64) -> f64 {
    kernel.random().sample::<f64, _>(Exp1) / rate
}

/// A node's share of a period, so that the nodes do not all act at once.
fn phase(kernel: &Kernel, node: usize, period: f64) -> f64 {
    period * node as f64 / kernel.nodes() as f64
}
