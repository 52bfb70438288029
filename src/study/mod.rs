//! Runs, ensembles and sweeps: many solves, on all cores, as one table in a fixed order.

mod axis;
mod error;
mod grid;
mod parallel;
mod plan;
mod programs;
mod quantiles;
mod question;
mod summary;
mod tabulate;

pub use error::Error;
pub use plan::{Plan, Report, Results, Shape};
pub use question::Study;
