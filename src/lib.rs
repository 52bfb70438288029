//! Ordinary, delay and stochastic equations of load balancing.
//!
//! A [`Model`] is text that reads like the paper it comes from. A [`Study`] says what to do with
//! it, in the words of the command line, and gives a [`Table`].
//!
//! ```
//! use lagflow::{Model, Study};
//!
//! let results = Study::new(Model::load("queue")?)
//!     .vary("tau=1,3")?
//!     .measure("low=min(y)")?
//!     .solve()?;
//! let low = results.table.numbers("low").unwrap();
//! assert!(low[0] > 0.0 && (low[1] + 27.585312).abs() < 1e-5);
//! # Ok::<(), lagflow::Error>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod analysis;
#[doc(hidden)]
pub mod cli;
mod closure;
mod compile;
pub mod figure;
pub mod gallery;
mod language;
pub mod network;
mod solve;
mod study;
pub mod table;
mod tape;

pub use analysis::{
    Accuracy, Checked, Counterexample, Critical, Finding, Root, Stability, Threshold, Verdict,
};
pub use closure::{Equations, Trajectory};
pub use compile::Mode;
pub use language::{BUILT_IN_MODELS, BuiltInModel, Diagnostic, Diagnostics, Model};
pub use nalgebra;
pub use solve::{Cause, Failure, Method, Work};
pub use study::{Error, Plan, Report, Results, Shape, Study};
pub use table::{Cell, Table};
