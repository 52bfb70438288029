//! Asks what holds for a model: a proof, a counterexample, and the delay at which it loses stability.

use lagflow::Study;

/// Hutchinson's (1948) equation, whose steady state is stable while rτ < π/2.
const LOGISTIC: &str = "
    param r = 1 in 0.1..2
    param τ = 1 in 0..2
    state x = 0.5
    x' = r*x*(1 - x(t-τ))
    time 0..100
";

fn main() -> Result<(), lagflow::Error> {
    let study = Study::parse(LOGISTIC)?;
    println!("{}", study.clone().property("nonnegative x")?.property("always x < 2")?.check()?);
    println!("{}", study.stability()?);
    print!("{}", study.critical("tau")?);
    Ok(())
}
