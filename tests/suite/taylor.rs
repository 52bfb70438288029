//! The Taylor method: each rule against a closed form, and what it does where a series misleads.

use std::f64::consts::PI;

use lagflow::{Cause, Error, Method, Study};

use crate::support::{Outcome, assert_near, study};

/// The last `x` of a run, and the methods and the steps that it took.
fn run(study: Study) -> Outcome<(f64, Vec<Method>, u64)> {
    let results = study.show("x")?.solve()?;
    let last = *results.table.numbers("x").unwrap().last().unwrap();
    Ok((last, results.report.work.methods, results.report.work.steps))
}

/// `x` integrates the slope of a function of `u`, which is itself a state with a full series.
#[test]
fn every_operation_has_its_series() -> Outcome {
    for function in [
        "u*u*u - 3*u/a",
        "-(a*u)*(1 - u)*a",
        "1/u + u/(1 + u^2)",
        "sqrt(u) + u^1.5",
        "u^0.3 + (-u)^(20*a)/exp(40)",
        "u^t + a^u",
        "exp(-u)*log(u)",
        "sin(u)*cos(a*u)",
        "tan(u/2) + atan(u) + tanh(u)",
        "if(a > 1, u*t, log(-u))",
    ] {
        let text = format!(
            "param a = 2; state u = 1; u' = u*cos(t); time 0..6
            let f = {function}; state x = f; x' = f'; let gap = (x - f)/(1 + abs(f))"
        );
        let results = study(&text)?.rtol(1e-12)?.solve()?;
        let (work, gaps) = (&results.report.work, results.table.numbers("gap").unwrap());
        assert!(work.methods == [Method::Taylor] && work.steps < 200, "{function}: {work:?}");
        assert!(gaps.iter().all(|gap| gap.abs() < 1e-10), "{function}");
    }
    Ok(())
}

#[test]
fn the_error_follows_the_tolerance_while_the_steps_hardly_grow() -> Outcome {
    let orbit = study(
        "state x = 1; state y = 0; state u = 0; state v = 1; time 0..100
        let cube = (x^2 + y^2)^1.5; x' = u; y' = v; u' = -x/cube; v' = -y/cube",
    )?;
    for tolerance in [1e-5, 1e-7, 1e-9, 1e-11] {
        let (x, _, steps) = run(orbit.clone().rtol(tolerance)?)?;
        assert_near("x", x, 100.0_f64.cos(), 300.0 * tolerance);
        assert!(steps < 150, "{steps} steps at {tolerance}");
    }
    Ok(())
}

#[test]
fn what_is_flat_at_the_start_of_a_step_is_not_missed() -> Outcome {
    // The means of sin⁸ and sin³⁰ are Wallis's, and that of exp(50 cos) is a Bessel function.
    let wallis = |n| (1..=n).map(|k| f64::from(2 * k - 1) / f64::from(2 * k)).product::<f64>();
    let terms = (1..200).scan(1.0, |term, k| {
        *term *= 625.0 / f64::from(k * k);
        Some(*term)
    });
    let bessel = (1.0 + terms.sum::<f64>()) * (-50.0_f64).exp();
    for (pulse, mean, method) in [
        ("s^8", wallis(4), Method::Taylor),
        ("s^30", wallis(15), Method::Tsit5),
        ("exp(50*(s - 1))", bessel, Method::Taylor),
    ] {
        for periods in [1.0, 7.0, 30.0, 500.0] {
            let text = format!(
                "state s = 0; state c = 1; s' = c; c' = -s
                state x = 0; x' = {pulse}; time 0..{periods}*2*pi"
            );
            let (x, methods, _) = run(study(&text)?.rtol(1e-7)?)?;
            assert_eq!(methods, [method]);
            // The pulses magnify the drift of the oscillator, and one that is missed is 1e-3.
            assert_near(pulse, x, periods * 2.0 * PI * mean, 1e-5 + 1e-6 * periods);
        }
    }
    // At the start this has no term of the orders that set the step.
    let (x, ..) = run(study("state x = 0; x' = 8*t^7*cos(t^8); time 0..1000")?.until(1.2)?)?;
    assert_near("the chirp", x, 1.2_f64.powi(8).sin(), 1e-6);
    Ok(())
}

#[test]
fn a_solve_goes_on_where_there_is_no_series() -> Outcome {
    for (rate, exact) in [("1.5*sqrt(t)", 8.0), ("1.3*t^0.3", 4.0_f64.powf(1.3))] {
        let (x, methods, _) = run(study(&format!("state x = 0; x' = {rate}; time 0..4"))?)?;
        assert_eq!(methods, [Method::Taylor, Method::Tsit5]);
        assert_near(rate, x, exact, 1e-6);
    }
    // The series of this root runs on through zero, to the wrong sign.
    let (x, ..) = run(study("state x = 0; x' = sqrt((t - 1)^2); time 0..3")?)?;
    assert_near("the kink", x, 2.5, 1e-5);
    let delayed = study("state x = 1; x' = -x(t - 1); time 0..2")?.method(Method::Taylor);
    let (x, methods, _) = run(delayed)?;
    assert_eq!(methods, [Method::Tsit5]);
    assert_near("the delay", x, -0.5, 1e-9);
    Ok(())
}

#[test]
fn a_pole_is_a_divergence_at_its_time() -> Outcome {
    let Err(Error::Solve { failure, .. }) = study("state x = 0; x' = 1 + x^2; time 0..3")?.solve()
    else {
        panic!("tan t has no value past π/2");
    };
    assert_eq!(failure.cause, Cause::Diverged);
    assert_near("the time", failure.time, PI / 2.0, 1e-6);
    Ok(())
}

#[test]
fn a_large_family_has_series_on_request() -> Outcome {
    let chain = study(
        "state p[i in 0..99] = if(i == 0, 1, 0); let x = p[20]; time 0..20
        p[i in 0..99]' = if(i > 0, p[i-1], 0) - p[i]",
    )?;
    let poisson = (1..=20).fold((-20.0_f64).exp(), |term, k| term * 20.0 / f64::from(k));
    let (x, methods, _) = run(chain.method(Method::Taylor).rtol(1e-10)?)?;
    assert_eq!(methods, [Method::Taylor]);
    assert_near("p[20]", x, poisson, 1e-10);
    Ok(())
}

/// Among the points are those with no series at the start, with a pole, and stiff ones.
#[test]
fn a_row_is_its_run_whichever_method_ends_it() -> Outcome {
    let model = study(
        "param a = 0; param b = 0; state u = a; state x = 0; time 0..3
        u' = 1; x' = sqrt(u) + if(b > 0, b*x^2, b*x)",
    )?;
    let (starts, factors) = ([0.0, 0.5, 1.0, 2.0], [-1e6, -3.0, -1.0, -0.5, 0.0, 0.01, 0.1, 9.0]);
    let list = |values: &[f64]| values.iter().map(f64::to_string).collect::<Vec<_>>().join(",");
    let sweep = model.clone().vary(&format!("a={}", list(&starts)))?;
    let sweep = sweep.vary(&format!("b={}", list(&factors)))?.measure("x=max(x)")?;
    let results = sweep.threads(1)?.solve()?;
    assert_eq!((results.report.failed, results.report.work.methods.len()), (4, 3));
    let [a, b, x] = ["a", "b", "x"].map(|name| results.table.numbers(name).unwrap());
    for ((a, b), x) in a.into_iter().zip(b).zip(x) {
        let run = model.clone().set(&format!("a={a}"))?.set(&format!("b={b}"))?;
        let alone = run.measure("x=max(x)")?.solve()?.table.numbers("x").unwrap()[0];
        assert_eq!(x.to_bits(), alone.to_bits(), "a = {a}, b = {b}");
    }
    Ok(())
}
