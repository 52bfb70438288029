//! Figures described in TOML files: from a spec, through its studies, to its figure.
//!
//! Solving and drawing are separate steps, and a figure depends on nothing but its spec and its
//! tables. So the CSV files that are written beside a figure are exactly what it shows.

mod cluster;
mod layer;
mod panel;
mod portrait;
mod source;
mod spec;

pub use spec::{Data, Spec};
