//! What goes into a solve, and what comes out.

use super::failure::Failure;
use super::options::Work;

/// One solve to do.
#[derive(Clone, Copy, Default)]
pub struct Job<'a> {
    pub varied: &'a [f64],
    /// Which of an ensemble's runs it is.
    pub run: u64,
    /// A seed in place of that of the options.
    pub seed: Option<u64>,
}

#[derive(Default)]
pub struct Outcome {
    /// For each row, its time and then its columns. NaN is no value.
    pub rows: Vec<f64>,
    pub failure: Option<Box<Failure>>,
    pub work: Work,
}
