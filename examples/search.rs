//! Finds the delay at which the queue equations first touch a given depth, by bisection.
//!
//! A prepared study is compiled once, however many numbers are tried.

use lagflow::Study;

const DEPTH: f64 = -10.0;

fn main() -> Result<(), lagflow::Error> {
    let lowest = Study::load("queue")?.measure("low=min(y)")?.prepare(&["tau"])?;
    let (mut short, mut long) = (1.0, 3.0);
    while long - short > 1e-6 {
        let middle = f64::midpoint(short, long);
        let low = lowest.solve(&[middle])?.table.numbers("low").expect("it was measured")[0];
        *if low > DEPTH { &mut short } else { &mut long } = middle;
    }
    println!("y reaches {DEPTH} from τ = {long:.5} on");
    Ok(())
}
