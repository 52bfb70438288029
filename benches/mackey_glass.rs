//! Times one solve through the library: `mackey_glass TOLERANCE` prints the seconds, then the CSV.

use std::io::Write;
use std::time::{Duration, Instant};

use lagflow::Study;

const BUDGET: Duration = Duration::from_millis(1500);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let tolerance = std::env::args().nth(1).and_then(|it| it.parse().ok()).unwrap_or(1e-7);
    let times: Vec<_> = (1..=50).map(|row| 10.0 * f64::from(row)).collect();
    let model = "state x = 1.2; x' = 0.2*x(t-17)/(1 + x(t-17)^10) - 0.1*x; time 0..500";
    let study = Study::parse(model)?.at_times(&times)?.rtol(tolerance)?.atol(tolerance)?;
    // A peer's time leaves out its compilation too.
    let plan = study.threads(1)?.plan()?;
    let (began, mut best) = (Instant::now(), Duration::MAX);
    while began.elapsed() < BUDGET {
        let start = Instant::now();
        std::hint::black_box(plan.solve()?);
        best = best.min(start.elapsed());
    }
    println!("{}", best.as_secs_f64());
    Ok(std::io::stdout().write_all(&plan.solve()?.table.to_csv())?)
}
