//! Transitions in both modes.

use lagflow::{Mode, Study};

use crate::support::{Outcome, assert_near, built_in, measures, study};

/// The mean of a measure in exact mode, and half its confidence interval.
fn exact_mean(study: &Study, runs: u64, measure: &str) -> Outcome<[f64; 2]> {
    let study = study.clone().mode(Mode::Exact).runs(runs)?.measure(&format!("v={measure}"))?;
    let table = study.solve()?.table;
    Ok(["v", "v_ci"].map(|name| table.numbers(name).unwrap()[0]))
}

#[test]
fn the_two_queue_models_agree_without_delay() -> Outcome {
    let formulas = ["final(y)", "final(q[1])", "max(q[2])", "integral(q[5])"];
    let [paper, reserved] = ["queue", "queue-reserved"]
        .map(|name| measures(&built_in(name, "tau=0")?.until(8.0)?, formulas));
    for (formula, (paper, reserved)) in formulas.iter().zip(paper?.into_iter().zip(reserved?)) {
        assert_near(formula, reserved, paper, 1e-6);
    }
    Ok(())
}

#[test]
fn the_mean_approaches_the_fluid_solution_as_the_population_grows() -> Outcome {
    let mut gaps = Vec::new();
    for (agents, runs) in [(4, 20_000), (16, 20_000), (1024, 1000)] {
        let settings = format!("S={agents} c={}", 2.0 / f64::from(agents));
        let study = built_in("queue-reserved", &settings)?.until(5.0)?;
        let [fluid] = measures(&study, ["final(y/S)"])?;
        gaps.push((exact_mean(&study, runs, "final(y/S)")?[0] - fluid).abs());
    }
    assert!(gaps[0] > 2.0 * gaps[1] && gaps[1] > 2.0 * gaps[2] && gaps[2] < 2e-3, "{gaps:?}");
    Ok(())
}

#[test]
fn the_balancers_have_their_response_times() -> Outcome {
    for (name, load, expected) in [
        ("supermarket", 0.5, 1.265686),
        ("supermarket", 0.9, 2.614057),
        ("work-stealing", 0.5, std::f64::consts::GOLDEN_RATIO),
        ("work-stealing", 0.9, 3.541381),
    ] {
        let study = built_in(name, &format!("lambda={load}"))?;
        assert_near(name, measures(&study, ["final(response)"])?[0], expected, 1e-6);
        let [mean, interval] = exact_mean(&study.until(200.0)?.from(150.0)?, 8, "mean(response)")?;
        // A thousand servers differ from infinitely many by a few parts in a thousand.
        assert!((mean - expected).abs() < 2.0 * interval + 0.01 * expected, "{name}: {mean}");
    }
    Ok(())
}

#[test]
fn a_delayed_completion_is_an_infinite_server_queue() -> Outcome {
    let model = study("state done = 0; job: 0 -> done @ 3*t after 2; time 0..5")?;
    for (measure, expected) in [("final(done)", 13.5), ("final(pending(job))", 24.0)] {
        assert_near(measure, measures(&model, [measure])?[0], expected, 1e-6);
        let [mean, interval] = exact_mean(&model, 2000, measure)?;
        assert!((mean - expected).abs() < 2.0 * interval, "{measure}: {mean}");
    }
    Ok(())
}

#[test]
fn an_impossible_firing_names_its_transition_and_time() -> Outcome {
    for model in ["state x = 1; leak: x -> 0 @ 5", "state x = 3; leak: x -> 0 @ x - 1.5"] {
        let study = study(&format!("{model}; time 0..100"))?.mode(Mode::Exact);
        let message = match study.solve() {
            Ok(results) => results.report.first_failure.unwrap().1.to_string(),
            Err(error) => error.to_string(),
        };
        assert!(message.contains("leak") && message.contains("t = "), "{message}");
    }
    Ok(())
}

#[test]
fn threads_do_not_change_an_exact_ensemble() -> Outcome {
    let study = built_in("queue-reserved", "")?.mode(Mode::Exact).runs(300)?.every(10.0)?;
    let [one, three] = [1, 3].map(|threads| study.clone().threads(threads).unwrap().solve());
    assert_eq!(one?.table.to_csv(), three?.table.to_csv());
    Ok(())
}
