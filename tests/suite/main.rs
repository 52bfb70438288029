//! The tests of everything but figures, in one binary so that it is linked once.

mod cases;
mod network;
mod series;
mod support;
