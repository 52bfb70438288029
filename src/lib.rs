//! Ordinary, delay and stochastic equations of load balancing.
//!
//! A model is text that reads like the paper it comes from. A [`Study`] says what to do with it, in
//! the words of the command line, and gives a [`Table`]. This page is a tour, and `examples/` has
//! whole programs.
//!
//! # Solve a model
//!
//! Delays are found in the equations. This one is 1 − t up to t = 1, and then a parabola.
//!
//! ```
//! use lagflow::Study;
//!
//! let study = Study::parse("param k = 1; state x = 1; x' = -k*x(t - 1); time 0..10")?;
//! let table = study.at_times(&[1.0, 2.0])?.solve()?.table;
//! let x = table.numbers("x").unwrap();
//! assert!(x[0].abs() < 1e-9 && (x[1] + 0.5).abs() < 1e-9);
//! # Ok::<(), lagflow::Error>(())
//! ```
//!
//! [`Study::load`] takes a file, or the name of one of the [`BUILT_IN_MODELS`].
//!
//! # Sweep it, and draw the result
//!
//! A sweep runs on all cores. A point that fails is no error: its row's `status` gives the cause.
//! [`Plan::stream`] hands on the rows as they are ready, in place of keeping them.
//!
//! ```
//! # use lagflow::Study;
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("low.pdf");
//! let plan = Study::load("queue")?.vary("tau=1:3:21")?.measure("low=min(y)")?.plan()?;
//! let table = plan.solve()?.table;
//! let low = table.numbers("low").unwrap();
//! assert!(low[0] > 0.0 && (low[20] + 27.585312).abs() < 1e-5);
//! plan.figure(&table)?.save(path)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Add noise
//!
//! Transitions are differential equations, or with [`Mode::Exact`] fire one at a time.
//!
//! ```
//! use lagflow::{Mode, Study};
//!
//! let arrivals = Study::parse("state n = 0; 0 -> n @ 5; time 0..2")?.mode(Mode::Exact);
//! let table = arrivals.runs(2000)?.measure("count=final(n)")?.solve()?.table;
//! let [mean, margin] = ["count", "count_ci"].map(|name| table.numbers(name).unwrap()[0]);
//! assert!((mean - 10.0).abs() < 2.0 * margin);
//! # Ok::<(), lagflow::Error>(())
//! ```
//!
//! # Ask what holds
//!
//! [`Study::check`] proves a property, or looks for a counterexample in the parameters' ranges.
//! [`Study::stability`] and [`Study::critical`] find the steady state, and where it is lost.
//!
//! ```
//! use lagflow::{Study, Verdict};
//!
//! let logistic = Study::parse("param r = 1 in 0.1..2; state x = 0.5; x' = r*x*(1 - x(t-1)); time 0..50")?;
//! let [rate, _frequency] = logistic.critical("r")?.loss.unwrap();
//! assert!((rate - std::f64::consts::FRAC_PI_2).abs() < 1e-9);
//!
//! let checked = logistic.property("nonnegative x")?.property("always x < 2")?.check()?;
//! assert_eq!(checked.findings[0].verdict, Verdict::Proved);
//! assert!(checked.findings[1].counterexample.is_some());
//! # Ok::<(), lagflow::Error>(())
//! ```
//!
//! # Simulate a cluster
//!
//! A scenario is studied as a model is, and its keys have dots. [`cluster`] lets you add a policy.
//!
//! ```
//! # use lagflow::Study;
//! let study = Study::load("cluster")?.set("network.latency=0.01")?;
//! let table = study.vary("policy.name=random,mpiab")?.solve()?.table;
//! let response = table.numbers("mean_response").unwrap();
//! assert!(response[1] < response[0] / 2.0);
//! # Ok::<(), lagflow::Error>(())
//! ```
//!
//! # Call it in a loop
//!
//! A [`Prepared`] study is compiled once, and then solved for any numbers, as a fit needs. Work that
//! is done within [`interruptible`] can be stopped from outside.
//!
//! ```
//! # use lagflow::Study;
//! let lowest = Study::load("queue")?.measure("low=min(y)")?.prepare(&["tau", "lambda"])?;
//! for (delay, goes_negative) in [(1.9, false), (2.0, true)] {
//!     let low = lowest.solve(&[delay, 0.2])?.table.numbers("low").unwrap()[0];
//!     assert_eq!(low < 0.0, goes_negative);
//! }
//! # Ok::<(), lagflow::Error>(())
//! ```
//!
//! # Write the equations in Rust
//!
//! [`Equations`] gives the same solver a closure on [`nalgebra`] vectors.
//!
//! ```
//! use lagflow::Equations;
//! use lagflow::nalgebra::vector;
//!
//! let delayed = Equations::delayed(vector![1.0], [1.0], |_t, _x, [before]| -before);
//! let path = delayed.at([2.0]).solve(0.0..2.0)?;
//! assert!((path.states[0][0] + 0.5).abs() < 1e-9);
//! # Ok::<(), lagflow::Error>(())
//! ```
//!
//! # When something is wrong
//!
//! Bad input gives [`Diagnostics`] before anything is solved, and a solve that cannot go on gives a
//! [`Failure`]. Either is an [`Error`], and displays its place, its cause and a remedy.
//!
//! ```
//! use lagflow::{Cause, Error, Study};
//!
//! let faults = Study::load("queue")?.set("tua=2").unwrap_err();
//! assert!(faults.to_string().contains("did you mean `tau`?"));
//!
//! let explosive = Study::parse("state x = 1; x' = x^2; time 0..2")?;
//! let Err(Error::Solve { failure, .. }) = explosive.solve() else { panic!() };
//! assert!(failure.cause == Cause::Diverged && (failure.time - 1.0).abs() < 1e-3);
//! # Ok::<(), lagflow::Error>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod analysis;
#[doc(hidden)]
pub mod cli;
mod closure;
pub mod cluster;
mod compile;
pub mod figure;
pub mod gallery;
mod interrupt;
mod language;
#[doc(hidden)]
pub mod network;
#[doc(hidden)]
pub mod slurm;
mod solve;
pub mod store;
mod study;
pub mod table;
mod tape;

pub use analysis::{
    Accuracy, Checked, Counterexample, Critical, Finding, Root, Stability, Threshold, Verdict,
};
pub use closure::{Equations, Trajectory};
pub use compile::Mode;
pub use interrupt::interruptible;
pub use language::{
    BUILT_IN_MODELS, BUILT_IN_SCENARIOS, BuiltInModel, Diagnostic, Diagnostics, Model,
};
pub use nalgebra;
pub use solve::{Cause, Failure, Method, Work};
pub use study::{Columns, Error, Plan, Prepared, Report, Results, Shape, Study};
pub use table::{Cell, Table};

/// Runs the examples of the manual's page as tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;
