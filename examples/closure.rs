//! Two servers that shed load to each other on stale information, written as a closure.
//!
//! The difference of their loads obeys d' = -2k d(t - τ), which is stable while 2kτ < π/2.

use lagflow::Equations;
use lagflow::nalgebra::{matrix, vector};

fn main() -> Result<(), lagflow::Error> {
    let gain = 0.5;
    let exchange = gain * matrix![-1.0, 1.0; 1.0, -1.0];
    println!("delay  largest imbalance after t = 80");
    for delay in [0.5, 1.0, 1.5, 1.6, 2.0] {
        let servers =
            Equations::delayed(vector![3.0, 1.0], [delay], move |_, _, [seen]| exchange * seen);
        let path =
            servers.at((800..=1000).map(|tenth| f64::from(tenth) / 10.0)).solve(0.0..100.0)?;
        let imbalance = path.states.iter().map(|load| (load[0] - load[1]).abs());
        println!("{delay:5.1}  {:.2e}", imbalance.fold(0.0, f64::max));
    }
    Ok(())
}
