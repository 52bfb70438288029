//! Long-run means against queueing theory and independent simulations.

use super::scenario;
use crate::support::Outcome;

/// Asserts that the mean response after a warm-up is within the reference's own uncertainty, and
/// three and a half standard errors of 24 runs. Those must be small enough to tell something.
#[track_caller]
fn assert_response(settings: &str, warm_up: f64, (expected, uncertainty): (f64, f64)) -> Outcome {
    const STUDENT_23: f64 = 2.069;
    let table = scenario("cluster", settings)?.from(warm_up)?.runs(24)?.solve()?.table;
    let [mean, half_width] =
        ["mean_response", "mean_response_ci"].map(|it| table.numbers(it).unwrap()[0]);
    let error = half_width / STUDENT_23;
    assert!(error < 0.015 * expected, "the standard error is {error}");
    assert!(
        (mean - expected).abs() < uncertainty + 3.5 * error,
        "{mean} ± {error}, not {expected}"
    );
    Ok(())
}

const HUNDRED: &str = "load=0.9 nodes.count=100 workload.jobs=200000";

#[test]
fn random_placement_gives_the_response_of_an_mm1_queue() -> Outcome {
    // The queues take some 400 time units to fill.
    assert_response(
        "load=0.9 nodes.count=10 workload.jobs=300000 policy.name=random",
        3000.0,
        (10.0, 0.0),
    )
}

#[test]
fn two_choices_give_the_known_response() -> Outcome {
    assert_response(HUNDRED, 200.0, (2.65, 0.04))
}

#[test]
fn stale_lengths_give_the_known_response() -> Outcome {
    assert_response(&format!("{HUNDRED} policy.refresh=10"), 200.0, (5.11, 0.1))
}

#[test]
fn work_stealing_gives_the_known_response() -> Outcome {
    let settings = "load=0.9 nodes.count=1000 workload.jobs=700000 policy.name=work-stealing";
    assert_response(settings, 300.0, (3.54, 0.05))
}

#[test]
fn one_queue_for_four_cores_gives_erlangs_response() -> Outcome {
    // At an offered load of 3, Erlang's C formula gives a wait with the chance 27/53, of mean 1.
    let expected = (1.0 + 27.0 / 53.0, 0.0);
    let jobs = "workload.jobs=40000 workload.arrivals=poisson(3)";
    assert_response(&format!("{jobs} nodes.count=1 nodes.cores=4"), 100.0, expected)?;
    assert_response(
        &format!("{jobs} nodes.count=4 policy.name=farmer-worker policy.copies=1"),
        100.0,
        expected,
    )
}

#[test]
fn each_distribution_gives_the_response_of_pollaczek_and_khinchine() -> Outcome {
    let spread = 0.25_f64.exp();
    for (work, mean, square) in [
        ("1", 1.0, 1.0),
        ("uniform(0,2)", 1.0, 4.0 / 3.0),
        ("gamma(2,0.5)", 1.0, 1.5),
        ("lognormal(0,0.5)", spread.sqrt(), spread * spread),
        ("pareto(0.8,5)", 1.0, 0.64 * 5.0 / 3.0),
        ("geometric(1.25)", 1.25, 1.875),
        ("choice(0.5,1.5)", 1.0, 1.25),
    ] {
        let expected = mean + 0.4 * square / (2.0 * (1.0 - 0.4 * mean));
        assert_response(
            &format!("load=0.4 nodes.count=1 workload.work={work}"),
            50.0,
            (expected, 0.0),
        )?;
    }
    Ok(())
}
