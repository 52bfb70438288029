//! Models that invite a silently wrong answer: short pulses, hidden kinks and tiny values.

use std::f64::consts::PI;

use crate::support::{Outcome, built_in, measures, study};

fn assert_values(cases: &[(&str, &str, f64)], within: f64) -> Outcome {
    for (model, measure, expected) in cases {
        let [got] = measures(&study(model)?, [measure])?;
        assert!((got / expected - 1.0).abs() < within, "{model}: {measure} is {got}");
    }
    Ok(())
}

#[test]
fn no_period_of_a_square_wave_is_stepped_over() -> Outcome {
    let buffer = "state x = 0 within 0..inf; x' = if(sin(2*pi*t) > 0, 2, 0) - 0.9; time 0..100";
    let cases = [
        ("state x = 0; x' = if(sin(2*pi*t/24) > 0, 1, 0); time 0..8760", "final(x)", 4380.0),
        (buffer, "final(x)", 10.0),
        ("state x = 0; when sin(t) > 0.999996: x = x + 1; time 0..10000", "final(x)", 1592.0),
    ];
    assert_values(&cases, 1e-6)
}

#[test]
fn a_smooth_pulse_is_seen_by_measures_events_and_equations() -> Outcome {
    let still = "state x = 0; x' = 0; let pulse = exp(-((t - 50)/0.1)^2); time 0..100";
    let clocked = "state x = 0; state c = 0; c' = 1; x' = exp(-((c - 50)/0.01)^2); time 0..100";
    let cases = [
        (still, "max(pulse)", 1.0),
        (still, "integral(pulse)", 0.1 * PI.sqrt()),
        (still, "first(pulse > 0.5)", 50.0 - 0.1 * 2f64.ln().sqrt()),
        (&format!("{still}; when pulse > 0.5: x = 1"), "final(x)", 1.0),
        (clocked, "final(x)", 0.01 * PI.sqrt()),
    ];
    assert_values(&cases, 1e-5)
}

#[test]
fn an_integrand_may_switch_peak_or_be_singular() -> Outcome {
    for (kernel, expected) in [
        ("if(t - s > 3 and t - s < 3.5, 2, 0)", 1.0),
        ("exp(-((t - s - 3.3)/0.05)^2)", 0.05 * PI.sqrt()),
        ("(t - s)^-0.75", 4.0 * 10f64.powf(0.25)),
    ] {
        let model = format!(
            "state y = 1; y' = 0; let x = integral(s in t-10..t, y(s)*{kernel}); time 0..1"
        );
        assert_values(&[(&model, "final(x)", expected)], 1e-5)?;
    }
    Ok(())
}

#[test]
fn tiny_values_keep_their_digits() -> Outcome {
    let cases = [
        ("state x = 1; x' = (t - 10)*x; time 0..20", "final(x)", 1.0),
        ("state x = 0; x' = 1e-12*sin(t); time 0..100", "final(x)", 1e-12 * (1.0 - 100f64.cos())),
    ];
    assert_values(&cases, 1e-4)
}

#[test]
fn what_has_no_value_is_a_failure() -> Outcome {
    let ball = "state x = 5; state v = 0; x' = v; v' = -10; when x < 0: v = -0.01*v; time 0..4";
    for (model, measure) in [
        ("state x = 0; x' = cos(t); time 0..20", "max(x(10))"),
        ("state y = 1; y' = 0; let x = integral(s in t-1..t, y(s)/(t-s)); time 0..1", "final(x)"),
        (ball, "final(x)"),
    ] {
        let results = study(model)?.measure(measure)?.solve();
        assert!(results.map_or(true, |results| results.report.failed == 1), "{model}");
    }
    Ok(())
}

#[test]
fn swings_that_fade_into_the_noise_keep_their_period() -> Outcome {
    let study = built_in("load-flow", "K=0 task=0 latency=0.925 p=0.14")?;
    let period = |end| measures(&study.clone().until(end)?, ["period(x[1] - x[2])"]);
    let [clear] = period(50.0)?;
    for end in [90.0, 95.0, 100.0, 110.0, 200.0] {
        assert!((period(end)?[0] / clear - 1.0).abs() < 0.01, "to {end}");
    }
    Ok(())
}

#[test]
fn a_weak_pole_holds_back_a_strong_push() -> Outcome {
    // Each comes to rest where the pole's push equals a.
    for a in [1e4_f64, 1e5, 1e6] {
        let [simple, double] = [1.0 / (1.0 + a) - 1.0, a.powf(-0.5) - 1.0];
        let model = |push: &str| format!("param a = {a}; state q = a; q' = {push} - a; time 0..2");
        assert_values(&[(&model("-q/(1 + q)"), "final(q)", simple)], 1e-6)?;
        assert_values(&[(&model("1/(1 + q)^2"), "final(q)", double)], 1e-6)?;
    }
    Ok(())
}

#[test]
fn a_divisor_may_pass_zero_with_its_numerator() -> Outcome {
    let model =
        |slope: &str| format!("state x = -1.7; state y = 0; x' = 1; y' = {slope}; time 0..4");
    assert_values(&[(&model("(x^2 - 1)/(x - 1)"), "final(y)", 5.2)], 1e-6)?;
    assert_values(&[(&model("x/abs(x)"), "final(y)", 0.6)], 1e-6)
}

#[test]
fn a_total_that_all_members_share_does_not_count_once_for_each() -> Outcome {
    let model = "param n = 10000; state x[i in 1..n] = i; time 0..1
        x[i in 1..n]' = sum(j in 1..n, x[j])/n - x[i]";
    assert_values(&[(model, "final(x[1])", 5000.5 - 4999.5 / 1f64.exp())], 1e-6)
}

#[test]
fn a_kink_is_met_again_after_its_argument_has_soared() -> Outcome {
    let model = |slope: &str| format!("state x = 0; state a = -1; a' = 1; x' = {slope}; time 0..2");
    let cases = [
        ("min(2, 1/a^2)", 4.0 * 2f64.sqrt() - 2.0),
        ("min(2, abs(1/a))", 2.0 + 2.0 * 2f64.ln()),
        ("min(1, exp(100*(0.5 - abs(a))))", 1.02),
    ];
    for (slope, expected) in cases {
        assert_values(&[(&model(slope), "final(x)", expected)], 1e-6)?;
        assert_values(&[(&model("0"), &format!("integral({slope})"), expected)], 1e-5)?;
    }
    Ok(())
}

#[test]
fn a_divisor_in_a_branch_that_is_not_taken_costs_no_steps() -> Outcome {
    let steps = |quotient: &str| -> Outcome<_> {
        let model = format!(
            "state a[i in 1..80] = i/80; time 0..2
            a[i in 1..80]' = -1 - if(a[i] > 0.5, {quotient}, 0.2)"
        );
        Ok(study(&model)?.at("2")?.solve()?.report.work.steps)
    };
    assert!(steps("0.1/a[i]")? < 2 * steps("0.1*a[i]")?);
    Ok(())
}

#[test]
fn the_default_method_rests_against_a_pole_at_any_push() -> Outcome {
    let model = study("param k = 1; state x = 0; x' = -k - x/(1 + x); time 0..2")?;
    let table = model.vary("k=1e3:1e8:41:log")?.solve()?.table;
    for (k, x) in table.numbers("k").unwrap().into_iter().zip(table.numbers("x").unwrap()) {
        assert!((x + k / (1.0 + k)).abs() < 1e-6, "{x} at {k}");
    }
    Ok(())
}
