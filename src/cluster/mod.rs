//! Clusters simulated task by task, under a load-balancing [`Policy`].
//!
//! A scenario is TOML text, and [`Study`](crate::Study) runs, sweeps and checks it as it does a
//! model. This module is for those who write a policy of their own.
//!
#![doc = include_str!("../../docs/own-policy.md")]

mod audit;
mod kernel;
mod metrics;
mod policies;
mod policy;
mod record;
mod scenario;
mod series;
mod task;

pub(crate) use audit::{Audit, Invariant};
pub(crate) use kernel::Window;
pub use kernel::{FRONT, Kernel};
pub(crate) use metrics::{METRICS, Metrics, USUAL_METRICS};
pub(crate) use policy::Overrun;
pub use policy::{Cluster, Policy};
pub(crate) use record::{JOB_COLUMNS, Record, Stint};
pub use scenario::NodeClass;
pub(crate) use scenario::{Scenario, Setup};
pub(crate) use series::Gauge;
pub use task::{Job, Task};
