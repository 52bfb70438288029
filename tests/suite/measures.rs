//! Every measure, against closed forms.

use std::f64::consts::{LN_2, PI, TAU};

use lagflow::{Method, Study};

use crate::support::{Outcome, assert_near, measures, study};

/// Asserts each measure with each method. NaN stands for an empty cell.
fn assert_measures<const N: usize>(study: &Study, expected: [(&str, f64); N]) -> Outcome {
    for (name, method) in Method::NAMED {
        let got = measures(&study.clone().method(method), expected.map(|(formula, _)| formula))?;
        for (got, (formula, expected)) in got.into_iter().zip(expected) {
            if !(got.is_nan() && expected.is_nan()) {
                assert_near(&format!("{formula} by {name}"), got, expected, 1e-5);
            }
        }
    }
    Ok(())
}

/// x = exp(-at) sin t.
const WAVE: &str = "param a = 0.1; state x = 0; state v = 1; time 0..40
    x' = v; v' = -2*a*v - (1 + a^2)*x";

#[test]
fn of_a_damped_wave() -> Outcome {
    let x = |t: f64| (-0.1 * t).exp() * t.sin();
    let area = |t: f64| -(-0.1 * t).exp() * (0.1 * t.sin() + t.cos()) / 1.01;
    let peak = 10.0_f64.atan();
    assert_measures(
        &study(WAVE)?,
        [
            ("final(x)", x(40.0)),
            ("max(x)", x(peak)),
            ("min(x)", x(peak + PI)),
            ("integral(x)", area(40.0) - area(0.0)),
            ("mean(x)", (area(40.0) - area(0.0)) / 40.0),
            ("first(x < 0)", PI),
            ("first(x > 1)", f64::NAN),
            ("period(x)", TAU),
            ("damping(x)", 0.1),
            ("period(x + 5)", TAU),
            ("damping(x + 5)", 0.1),
            ("max(x)/min(x) - 1", -(0.1 * PI).exp() - 1.0),
        ],
    )?;
    assert_measures(
        &study(WAVE)?.from(4.0)?,
        [
            ("max(x)", x(peak + TAU)),
            ("mean(x)", (area(40.0) - area(4.0)) / 36.0),
            ("first(x < 0)", 4.0),
            ("first(x > 0)", TAU),
        ],
    )
}

#[test]
fn of_growing_and_steady_waves() -> Outcome {
    assert_measures(&study(WAVE)?.set("a=-0.1")?, [("period(x)", TAU), ("damping(x)", -0.1)])?;
    let steady = study(WAVE)?.set("a=0")?.until(100.0)?;
    assert_measures(&steady, [("damping(x)", 0.0), ("period(x^2)", PI), ("period(x + 3*x^2)", TAU)])
}

#[test]
fn of_waves_with_flat_tops() -> Outcome {
    let steady = study(WAVE)?.set("a=0")?;
    for end in [17.0, 40.0, 55.0, 100.0] {
        assert_measures(
            &steady.clone().until(end)?,
            [
                ("period(tanh(50*x))", TAU),
                ("damping(tanh(50*x))", 0.0),
                ("period(min(x, 0.5))", TAU),
                ("period(exp(-40*(1 - x)))", TAU),
                ("period(max(x, 0)^8 + 3)", TAU),
            ],
        )?;
    }
    Ok(())
}

#[test]
fn of_a_decay() -> Outcome {
    let decay = study("state x[i in 1..3] = i; x[i in 1..3]' = -x[i]; time 0..5")?;
    let last = (-5.0_f64).exp();
    assert_measures(
        &decay,
        [
            ("max(x)", 3.0),
            ("min(x)", last),
            ("first(x[1] < 0.5)", LN_2),
            ("settling(x[1], 0.1)", -(last + 0.1).ln()),
            ("settling(x[1], 2)", 0.0),
            ("period(x[1])", f64::NAN),
            ("damping(x[1])", f64::NAN),
            ("max(t*x[1])", (-1.0_f64).exp()),
            ("integral(x[1](t - 1))", 2.0 - (-4.0_f64).exp()),
            ("integral(x[1] > 0.5)", LN_2),
            ("min(x[2]')", -2.0),
        ],
    )
}

#[test]
fn of_a_sawtooth_that_is_stopped() -> Outcome {
    let saw = study("state x = 0; x' = 1; every 2: x = 0; at 21: stop; time 0..30")?;
    assert_measures(
        &saw,
        [
            ("max(x)", 2.0),
            ("final(x)", 1.0),
            ("final(t)", 21.0),
            ("mean(x)", 20.5 / 21.0),
            ("period(x)", 2.0),
            ("first(t > 1 and x < 0.5)", 2.0),
            ("settling(x, 0.75)", 20.25),
        ],
    )
}

#[test]
fn a_run_ends_once_its_measures_are_decided() -> Outcome {
    // x = 1/(1 - t) would diverge at t = 1.
    assert_measures(&study("state x = 1; x' = x^2; time 0..2")?, [("first(x > 2)", 0.5)])
}

#[test]
fn a_drop_between_two_rises_is_a_cycle() -> Outcome {
    let sawtooth = study("state x = 0; x' = 1 + x(t - 0.1)/9; every 2: x = 0; time 0..41")?;
    let [period, damping] = measures(&sawtooth, ["period(x)", "damping(x)"])?;
    assert_near("the period", period, 2.0, 1e-9);
    assert_near("the damping", damping, 0.0, 1e-6);
    Ok(())
}

/// Diffusion on a ring. Nodes 2 and 6 tie throughout, and all come to tie at 10/3.
const RING: &str = "param k = 2; param tau = 0; graph G = ring(6); time 0..40
    state x[i in G] = if(i == 1, 10, 2)
    x[i in G]' = k*sum(j in G[i], x[j](t-tau) - x[i](t-tau))
    let spread = max(i in G, x[i]) - min(i in G, x[i])";

#[test]
fn of_loads_that_tie() -> Outcome {
    // From the ring's modes, x[1] - x[4] = 16/3 exp(-kt) + 8/3 exp(-4kt).
    assert_measures(
        &study(RING)?,
        [
            ("min(x)", 2.0),
            ("integral(spread)", 3.0),
            ("max(max(i in G, exp(5*x[i])))/exp(50)", 1.0),
            ("integral(abs(1e9*x[2] - 1e9*x[6]))/1e9", 0.0),
            ("max(floor(3*x[1] + 1e-15))", 30.0),
            ("mean(spread*sum(i in G, x[i] >= max(j in G, x[j])))", 3.0 / 40.0),
        ],
    )
}

#[test]
fn of_loads_that_tie_and_cross() -> Outcome {
    for tau in [0.0625, 0.1875] {
        let ring = study(&RING.replace("tau = 0", &format!("tau = {tau}")))?;
        let [lowest] = measures(&ring, ["min(x)"])?;
        let members = measures(&ring, ["min(x[1])", "min(x[2])", "min(x[3])", "min(x[4])"])?;
        assert_near("the lowest load", lowest, members.into_iter().fold(2.0, f64::min), 1e-7);
    }
    Ok(())
}

#[test]
fn a_comparison_of_loads_that_tie_is_followed_to_the_end() -> Outcome {
    // Only once the spread is negligible does the first node tie with others.
    let ring = study(&RING.replace("tau = 0", "tau = 0.0625"))?;
    let [lead] = measures(&ring, ["mean(spread*(x[1] >= max(j in G, x[j])))"])?;
    let [clear] = measures(&ring, ["mean(spread*(x[1] > max(j in G, x[j]) - 1e-9))"])?;
    assert_near("the lead of the first node", lead, clear, 1e-7);
    Ok(())
}

#[test]
fn a_count_that_equals_its_limit_is_no_tie() -> Outcome {
    let counted = study("state n = 3; n' = 0; time 0..40")?;
    let area = 20.0 - 4000.0_f64.sin() / 200.0;
    assert_measures(&counted, [("integral((n >= 3)*sin(50*t)^2)", area)])
}
