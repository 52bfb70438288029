//! The tests of everything but figures, in one binary so that it is linked once.

mod accuracy;
mod bad_input;
mod cases;
mod checking;
mod closures;
mod cluster;
mod docs;
mod help;
mod interruption;
mod measures;
mod models;
mod network;
mod output;
mod prepared;
mod reproducibility;
mod resuming;
mod series;
mod shards;
mod slurm;
mod stability;
mod stored;
mod subtleties;
mod support;
mod sweeps;
mod taylor;
mod transitions;
