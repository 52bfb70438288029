//! Ordinary, delay and stochastic equations of load balancing.

pub mod network;
pub mod table;
