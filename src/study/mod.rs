//! Runs, ensembles and sweeps: many solves, on all cores, as one table in a fixed order.

mod arrays;
mod axis;
mod engine;
mod error;
mod grid;
mod history;
mod lookup;
mod metric;
mod parallel;
mod parcels;
mod plan;
mod prepared;
mod programs;
mod quantiles;
mod question;
mod report;
mod running;
mod simulations;
mod summary;
mod tabulate;

pub(crate) use axis::split;
pub use error::Error;
pub(crate) use grid::sobol;
pub use lookup::Columns;
pub(crate) use metric::Metric;
pub(crate) use parallel::in_order;
pub use plan::{Plan, Shape};
pub use prepared::Prepared;
pub(crate) use programs::Programs;
pub use question::Study;
pub use report::{Report, Results};
pub(crate) use running::Arrival;
