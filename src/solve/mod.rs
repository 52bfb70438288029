//! Solves compiled models.
//!
//! A [`Lane`](lane::Lane) is one solve: its clock, past, switches, events and results. It decides
//! everything and does the rare work itself. The stages of its steps, which are most of the
//! arithmetic, are done for many lanes at once by a [`Batch`](batch::Batch).

mod agenda;
mod arrivals;
mod batch;
mod clock;
mod crossing;
mod cycles;
mod dense;
mod dice;
mod driver;
mod explain;
mod explicit;
mod factors;
mod failure;
mod firing;
mod foresight;
mod health;
mod history;
mod implicit;
mod job;
mod jumps;
mod lane;
mod lanes;
mod linear;
mod lockstep;
mod lookout;
mod machine;
mod noise;
mod options;
mod overlap;
mod past;
mod poles;
mod polynomial;
mod probe;
mod propensities;
mod radau;
mod recorder;
mod stage_sums;
mod statistics;
mod steps;
mod switches;
mod tableau;
mod tally;
mod taylor;
mod tickets;

pub use dense::largest;
pub use driver::{planned_rows, solve_many, solve_one};
pub use failure::{Cause, Failure};
pub use job::{Job, Outcome};
pub use machine::beginning;
pub use options::{Method, Options, Work};
pub use polynomial::first_negative;
