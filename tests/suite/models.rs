//! The built-in models, against closed forms and the values that the manual gives.

use std::f64::consts::{PI, TAU};

use lagflow::{BUILT_IN_MODELS, Model};
use nalgebra::Complex;

use crate::support::{Outcome, assert_near, built_in, measures, study, topology_zoo};

#[test]
fn every_model_runs() -> Outcome {
    for model in BUILT_IN_MODELS {
        built_in(model.name, "")?.until(20.0)?.solve()?;
    }
    Ok(())
}

#[test]
fn the_oscillator_has_its_three_closed_forms() -> Outcome {
    let under: fn(f64) -> f64 = |t| (-3.0 * t).exp() * ((4.0 * t).cos() + 0.75 * (4.0 * t).sin());
    let critical = |t: f64| (-5.0 * t).exp() * (1.0 + 5.0 * t);
    let over = |t: f64| (25.0 * (-t).exp() - (-25.0 * t).exp()) / 24.0;
    for (gamma, form) in [(3, under), (5, critical), (13, over)] {
        let table = built_in("oscillator", &format!("omega=5 gamma={gamma}"))?.solve()?.table;
        for (t, x) in table.numbers("t").unwrap().into_iter().zip(table.numbers("x").unwrap()) {
            assert_near(&format!("x({t}) at γ = {gamma}"), x, 10.0 * form(t), 1e-6);
        }
    }
    Ok(())
}

#[test]
fn the_queue_has_its_mean_total_under_arrivals() -> Outcome {
    let (rate, batch, tau, end): (f64, f64, f64, f64) = (0.5, 2.0, 1.5, 10.0);
    let study = built_in("queue", &format!("nu[1]={rate} H={batch} tau={tau}"))?;
    let table = study.until(end)?.runs(4000)?.measure("sum=final(total)")?.solve()?.table;
    let [mean, interval] = ["sum", "sum_ci"].map(|name| table.numbers(name).unwrap()[0]);
    // Campbell's theorem: a batch counts for τ, or for as long as the run has left.
    let expected = 100.0 + rate * batch * (tau * end - tau * tau / 2.0);
    let variance = rate * batch * (2.0 * batch - 1.0) * tau * tau * (end - 2.0 * tau / 3.0);
    let error = (variance / 4000.0).sqrt();
    assert!((mean - expected).abs() < 4.0 * error, "{mean}, not {expected}");
    assert_near("the interval in standard errors", interval / error, 1.96, 0.05);
    Ok(())
}

#[test]
fn the_queue_keeps_its_total_but_goes_negative_past_a_delay() -> Outcome {
    for (m, limit) in [(2, 2.112), (5, 1.963)] {
        for (tau, is_negative) in [(limit - 0.002, false), (limit + 0.002, true)] {
            let study = built_in("queue", &format!("m={m} tau={tau}"))?;
            let [low, drift] = measures(&study, ["min(y)", "max(abs(total - 100))"])?;
            assert!(
                (low < 0.0) == is_negative && drift < 1e-9,
                "m = {m}, τ = {tau}: {low}, {drift}"
            );
        }
    }
    Ok(())
}

#[test]
fn oscillations_begin_at_the_known_thresholds() -> Outcome {
    for (model, parameter, threshold, signal, end) in [
        ("consensus", "tau", PI / 8.0, "x[1] - x[2]", 60.0),
        ("delayed-balancing", "K", 4.534498, "x[1] + x[2] + x[3]", 400.0),
        ("queues-with-choice", "Delta", 0.361739, "q[1] - q[2]", 2000.0),
    ] {
        // A constant past never excites the unstable mode of `delayed-balancing`, so kick it.
        let state = &signal[..4];
        let kicked = format!("{}at 0.5: {state} = {state} + 1", Model::load(model)?.text());
        for factor in [0.99, 1.01] {
            let study = study(&kicked)?.set(&format!("{parameter}={}", factor * threshold))?;
            let [damping] = measures(&study.until(end)?, [&format!("damping({signal})")])?;
            // Past the threshold a linear model grows, and the other keeps to a cycle.
            let is_right = if factor < 1.0 { damping > 1e-4 } else { damping < 1e-5 };
            assert!(is_right, "{model} at {factor} of the threshold has damping {damping}");
        }
    }
    Ok(())
}

#[test]
fn stale_information_has_its_mean_responses() -> Outcome {
    for (period, longest, expected) in [(1.0, 14, 2.936), (10.0, 32, 5.06)] {
        let study = built_in("stale-information", &format!("T={period} n={longest}"))?;
        let [response] = measures(&study.until(400.0)?.from(400.0 - period)?, ["mean(response)"])?;
        assert!((response - expected).abs() < 1e-3, "{response} at period {period}");
    }
    Ok(())
}

#[test]
fn tcp_comes_to_its_known_rest() -> Outcome {
    let study = built_in("tcp-red", "")?.until(500.0)?;
    let [window, trip, drops] = measures(&study, ["final(W)", "final(R)", "final(p)"])?;
    assert_near("W", window, trip * 3750.0 / 60.0, 1e-6);
    assert_near("pW²", drops * window * window, 2.0, 1e-6);
    Ok(())
}

/// Lambert's W at a real number below -1/e, by Newton's method on w + log w = log x.
fn lambert_w(x: f64) -> Complex<f64> {
    let log = Complex::new((-x).ln(), PI);
    (0..50).fold(log, |w, _| w - (w + w.ln() - log) * w / (w + 1.0))
}

#[test]
fn load_flow_on_two_full_nodes_rings_at_the_lambert_root() -> Outcome {
    for (k, p, tau) in [(5.0, 0.05, 1.0), (2.0, 0.1, 1.0), (3.0, 0.02, 0.5)] {
        let root = lambert_w(-k * tau * f64::exp((k + p) * tau)) / tau - (k + p);
        let study = built_in("load-flow", &format!("K=0 k={k} p={p} tau={tau}"))?;
        let [period, damping] = measures(&study, ["period(x[1] - x[2])", "damping(x[1] - x[2])"])?;
        let errors = [period - TAU / root.im, damping + root.re];
        assert!(errors.iter().all(|error| error.abs() < 1e-4), "{period} and {damping} for {root}");
    }
    Ok(())
}

/// Asserts that 200 units of load are all on nodes or links, with and without a failure.
fn assert_conserved(graph: &str) -> Outcome {
    // Every link takes 1, so the links hold what was sent in the last unit of time.
    let on_links = "final(integral(s in t-1..t, sum(i in G, sent[i](s))))";
    for options in ["", "failure=2.5", "failure=2.5 weighted=1"] {
        let study = built_in("load-flow", &format!("p=0 tau=1 load=200 {options}"))?;
        let study = study.set(&format!("G={graph}"))?.until(6.0)?;
        let [drift, up] = measures(&study, ["max(abs(total - 200))", "final(up[2])"])?;
        let [on_nodes, transit, on_links] =
            measures(&study, ["final(sum(i in G, x[i]))", "final(transit)", on_links])?;
        let what = format!("{graph} {options}");
        assert!(drift < 1e-8 && transit > 1.0, "{what}: drift {drift}, transit {transit}");
        assert_eq!(up == 1.0, options.is_empty(), "{what}");
        assert_near(&format!("transit of {what}"), transit, on_links, 1e-5);
        assert_near(&format!("all load of {what}"), on_nodes + on_links, 200.0, 1e-5);
    }
    Ok(())
}

#[test]
fn load_flow_conserves_load_on_a_torus() -> Outcome {
    assert_conserved("torus(3, 4)")
}

#[test]
fn load_flow_conserves_load_on_real_networks_when_present() -> Outcome {
    let Some(folder) = topology_zoo() else { return Ok(()) };
    ["Abilene.graphml", "Geant2012.graphml", "Cogentco.gml"].into_iter().try_for_each(|name| {
        assert_conserved(&format!("file(\"{}\")", folder.join(name).display()))
    })
}
