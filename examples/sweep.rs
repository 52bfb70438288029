//! Sweeps the queue equations over their delay and their rate, and draws where they go negative.

use lagflow::Study;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let study = Study::load("queue")?.vary("tau=0.25:3:60")?.vary("lambda=0.05:0.4:60")?;
    let plan = study.measure("low=min(y)")?.plan()?;
    let table = plan.solve()?.table;

    let lowest = table.numbers("low").ok_or("the measure is missing")?;
    let negative = lowest.iter().filter(|&&low| low < -1e-6).count();
    println!("y goes negative at {negative} of {} points", lowest.len());

    plan.figure(&table)?.save("low.png")?;
    println!("wrote low.png");
    Ok(())
}
