//! What holds for a model: its properties, its steady state and that state's stability.

mod accuracy;
mod check;
mod convergence;
mod counterexample;
mod course;
mod critical;
mod field;
mod invariants;
mod judge;
mod margins;
mod proof;
mod report;
mod roots;
mod space;
mod stability;
mod stability_report;
mod steady;

pub use critical::Critical;
pub use report::{Accuracy, Checked, Counterexample, Finding, Threshold, Verdict};
pub use roots::Root;
pub use stability::Stability;
