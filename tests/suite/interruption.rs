//! Work that would take hours ends when it is told to. If it does not, these tests hang.

use lagflow::{Diagnostics, Mode, Study, interruptible};

use crate::support::{Outcome, built_in};

fn endless() -> Result<Study, Diagnostics> {
    Study::load("mackey-glass")?.until(1e9)
}

fn is_stopped<T>(work: impl FnOnce() -> T) -> bool {
    interruptible(|| true, work).is_none()
}

#[test]
fn runs_ensembles_and_sweeps_stop() -> Outcome {
    let exact = built_in("queue-reserved", "nu=1 mu=1")?.mode(Mode::Exact).until(1e12)?;
    let sweep = endless()?.vary("tau=17:20:100")?;
    let stiff = endless()?.method(lagflow::Method::Radau);
    for study in [endless()?, stiff, exact.clone(), exact.runs(100)?, sweep] {
        for threads in [1, 3] {
            let study = study.clone().threads(threads)?;
            assert!(is_stopped(|| study.solve()));
        }
    }
    Ok(())
}

#[test]
fn checks_and_charts_stop() -> Outcome {
    let check = endless()?.property("always x < 9")?;
    assert!(is_stopped(|| check.check()));
    let chart = Study::load("queue")?.vary("tau=0:8:10000")?.vary("lambda=0.1:1:10000")?;
    assert!(is_stopped(|| chart.stability_chart().map(|plan| plan.solve())));
    Ok(())
}

#[test]
fn later_work_and_true_panics_are_left_alone() -> Outcome {
    let (endless, sweep) = (endless()?, Study::load("queue")?.vary("tau=1:3:300")?);
    assert!(is_stopped(|| endless.solve()));
    let watched = interruptible(|| false, || sweep.solve()).expect("nothing stops it")?;
    assert_eq!(watched.table, sweep.solve()?.table);
    assert!(std::panic::catch_unwind(|| is_stopped(|| panic!("a fault"))).is_err());
    Ok(())
}
