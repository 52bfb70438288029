//! Turns a model, and what is asked of it, into the tapes that the solver runs.
//!
//! Sizes, indices and other choices of structure are made for the parameters at hand, and are
//! *pinned*. One [`Program`] then serves every point of a sweep at which the pins hold.

mod assembly;
mod calculator;
mod closures;
mod columns;
mod definitions;
mod delay;
mod events;
mod expression;
mod frame;
mod jacobian;
mod limits;
mod lowering;
mod measures;
mod members;
mod networks;
mod program;
mod properties;
mod reactions;
mod request;
mod scope;
mod sources;
mod states;
mod transitions;
mod watches;

pub use calculator::Calculator;
pub use closures::{Closures, Delays};
pub use expression::OUT_OF_RANGE;
pub use jacobian::Jacobian;
pub use limits::MOST_ROWS;
pub use program::{
    Event, Fixed, Measure, Process, Program, Size, Statistic, Trigger, Watch, Watched,
};
pub use properties::{DeclaredRange, GOAL_COLUMNS};
pub use reactions::{RATE_SLACK, Reactions};
pub use request::{Mode, Request, Rows, Setting, Task, Value};
