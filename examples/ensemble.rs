//! Fires the transitions of a queue one at a time, in many runs, and streams the statistics as CSV.

use std::io::Write;

use lagflow::{Mode, Study};

fn main() -> Result<(), lagflow::Error> {
    let study = Study::load("queue-reserved")?.set("tau=3")?.mode(Mode::Exact).runs(1000)?;
    let plan = study.show("y")?.every(5.0)?.plan()?;

    let mut out = std::io::stdout().lock();
    out.write_all(&plan.header().csv_header())?;
    let report = plan.stream(|rows| rows.csv_rows(), |text, _done| out.write_all(&text))?;
    eprintln!("{} firings in all", report.work.firings);
    Ok(())
}
