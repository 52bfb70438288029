//! The model language: text to syntax to a model whose names have been checked.

mod builtin;
mod diagnostic;
mod expression;
mod lexer;
mod library;
mod model;
mod names;
mod statement;
pub(crate) mod syntax;
mod tokens;

pub(crate) use builtin::Function;
pub use diagnostic::{Diagnostic, Diagnostics};
pub(crate) use diagnostic::{Source, Span};
pub(crate) use expression::{parse_expression, parse_list, parse_reference};
pub(crate) use lexer::canonical;
pub(crate) use library::built_in_file;
pub use library::{BUILT_IN_MODELS, BUILT_IN_SCENARIOS, BuiltInModel};
pub use model::Model;
pub(crate) use model::{Contents, Kind, Symbol};
pub(crate) use names::Place;
pub(crate) use statement::parse_property;
