//! The expression graph, its derivatives, and the tapes that evaluate it.
//!
//! Vector instructions are used in two ways. A small model is a graph of single numbers, and its
//! tape runs on [`WIDTH`] lanes, one solve in each. A large family is one node of many elements,
//! and its tape runs for one solve, a short turn of elements at a time. Each value is rounded alike
//! whichever way it is computed, so a sweep's row has the bits of the single run.

mod assemble;
mod breaks;
mod chain;
mod code;
mod derivative;
mod element;
mod elementary;
mod expand;
mod foreign;
mod graph;
mod incremental;
mod interval;
mod lanes;
mod op;
mod pattern;
mod quadrature;
mod recurrence;
mod run;
mod schedule;
mod series;
mod simplify;
mod sparsity;
mod stencil;
mod turns;

pub use code::{Layout, Owner, Read, Stored, Surroundings, Tape};
pub use element::Elements;
pub use elementary::log_of_normal;
pub use foreign::Foreign;
pub use graph::{Graph, Node, NodeMap, deep};
pub use incremental::{Incremental, Summing, Update};
pub use interval::Bounds;
pub use lanes::{Choice, Row, Rows, WIDTH, has_lanes, on_lanes, places, vectorized};
pub(crate) use lanes::{each, mask, per_lane};
pub use op::{Bank, Binary, Fold, Op, Source, Unary};
pub use pattern::{Indices, Pattern, Pieces, contiguous};
pub use run::Nowhere;
pub use series::Series;
