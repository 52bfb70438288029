//! Ordinary, delay and stochastic equations of load balancing.

pub mod table;
