//! Networks: generated or read from files, with attributes on their nodes and links.

mod attributes;
mod edge_list;
mod error;
mod generate;
mod gml;
mod graph;
mod graphml;
mod ids;
mod join;
mod listing;
mod random;
mod read;

pub use error::NetworkError;
pub use generate::{MAX_DIRECTED_LINKS, MAX_NODES};
pub use graph::Network;
