//! Ordinary, delay and stochastic equations of load balancing.

pub mod figure;
pub mod network;
pub mod table;
