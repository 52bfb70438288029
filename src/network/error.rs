//! Why a network cannot be generated, or an attribute read.

use super::{MAX_DIRECTED_LINKS, MAX_NODES};
use crate::table::FileError;

/// A failure of a generator or of a request for an attribute.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NetworkError {
    /// A generator was asked for no nodes.
    #[error("the graph would have no nodes; make each size at least 1")]
    Empty,
    /// A generator was asked for more than [`MAX_NODES`].
    #[error("the graph would have more than {} million nodes; make it smaller", MAX_NODES / 1_000_000)]
    TooManyNodes,
    /// A generator was asked for more than [`MAX_DIRECTED_LINKS`].
    #[error(
        "the graph would have more than {} million links, counting each direction; make it smaller",
        MAX_DIRECTED_LINKS / 1_000_000
    )]
    TooManyLinks,
    /// No graph on this many nodes is regular of this degree.
    #[error(
        "{nodes} nodes cannot each have {degree} neighbours; \
         keep the degree below the number of nodes, and make one of the two even"
    )]
    ImpossibleDegree {
        /// The number of nodes asked for.
        nodes: usize,
        /// The number of neighbours asked for.
        degree: usize,
    },
    /// No file gave an attribute of this name.
    #[error("the graph has no {owner} attribute `{name}`; {suggestion}")]
    UnknownAttribute {
        /// `"node"` or `"link"`.
        owner: &'static str,
        /// The name asked for.
        name: String,
        /// The nearest name or else the known ones, as a phrase.
        suggestion: String,
    },
    /// A value of the attribute is text, or an ambiguous number.
    #[error(transparent)]
    NotANumber(FileError),
    /// Parallel links, or two files, give the attribute different values in one place.
    #[error(transparent)]
    Disagreement(FileError),
}
