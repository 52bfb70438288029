//! Equations that are Rust closures, against closed forms and against the same model as text.

use std::f64::consts::FRAC_PI_2;

use lagflow::nalgebra::{DVector, dvector, vector};
use lagflow::{Cause, Equations, Error, Method};

use crate::support::{Outcome, assert_near, measures, study};

#[test]
fn every_method_follows_a_forced_spring() -> Outcome {
    let spring = Equations::new(vector![0.0, 0.0], |t, x| vector![x[1], t.cos() - x[0]]);
    for method in [Method::Auto, Method::Tsit5, Method::Dop853, Method::Radau] {
        let path = spring.clone().method(method).rtol(1e-9).solve(0.0..20.0)?;
        assert_eq!((path.times.len(), path.table.names()[2].as_str()), (1001, "x[1]"));
        for (t, x) in path.times.iter().zip(&path.states) {
            assert_near(method.name(), x[0], 0.5 * t * t.sin(), 1e-7);
        }
    }
    Ok(())
}

#[test]
fn a_long_vector_decays_at_its_own_rates() -> Outcome {
    let rates = DVector::from_fn(100, |state, _| -0.01 * state as f64);
    let exact = rates.map(|rate| (3.0 * rate).exp());
    let decay = Equations::new(DVector::repeat(100, 1.0), move |_, x| rates.component_mul(x));
    assert!((&decay.at([2.0]).solve(-1.0..2.0)?.states[0] - exact).amax() < 1e-7);
    Ok(())
}

#[test]
fn stiff_equations_turn_to_radau() -> Outcome {
    let tracking =
        Equations::new(vector![1.0, 0.0], |t, x| vector![-1e7 * (x[0] - t.cos()) - t.sin(), x[0]]);
    let path = tracking.at([10.0]).solve(0.0..10.0)?;
    assert!(path.work.methods.contains(&Method::Radau) && path.work.steps < 2000);
    assert!((path.states[0] - vector![10.0_f64.cos(), 10.0_f64.sin()]).amax() < 1e-6);
    Ok(())
}

#[test]
fn a_jump_at_the_start_is_followed_through_two_delays() -> Outcome {
    let echo = Equations::delayed(vector![1.0], [1.0, 1.5], |_, _, [near, far]| near + 2.0 * far)
        .history(|_| vector![0.0]);
    let path = echo.at([1.0, 1.5, 2.0, 2.5]).solve(0.0..2.5)?;
    for (state, exact) in path.states.iter().zip([1.0, 1.5, 3.0, 4.625]) {
        assert_near("x", state[0], exact, 1e-12);
    }
    Ok(())
}

#[test]
fn a_history_is_read_for_each_state() -> Outcome {
    let circle = |t: f64| dvector![t.sin(), t.cos()];
    let waves = Equations::delayed(circle(0.0), [FRAC_PI_2, 0.0], |_, _, [before, now]| {
        dvector![-before[0], -now[0]]
    });
    for method in [Method::Auto, Method::Radau] {
        let path = waves.clone().history(circle).method(method).at([7.0]).solve(0.0..7.0)?;
        assert!((&path.states[0] - circle(7.0)).amax() < 1e-5);
    }
    Ok(())
}

#[test]
fn delays_may_follow_the_time_and_the_state() -> Outcome {
    let pantograph =
        Equations::with_varying_delays(vector![1.0], |t, _| [t / 2.0], |_, _, [half]| *half);
    let term = |term: &mut f64, n: i32| {
        Some(std::mem::replace(term, *term / 2f64.powi(n - 1) / f64::from(n)))
    };
    let series = (1..20).scan(1.0, term).sum();
    assert_near("x(1)", pantograph.at([1.0]).solve(0.0..1.0)?.states[0][0], series, 1e-7);

    let text = "state x = 1; x' = -x(t - 1 - x^2) + 0.1*x(t - 2); time 0..10";
    let [written] = measures(&study(text)?.rtol(1e-11)?, ["final(x)"])?;
    let closure = Equations::with_varying_delays(
        vector![1.0],
        |_, x| [1.0 + x[0] * x[0], 2.0],
        |_, _, [moving, fixed]| 0.1 * fixed - moving,
    );
    for method in [Method::Auto, Method::Radau] {
        let path = closure.clone().method(method).rtol(1e-9).at([10.0]).solve(0.0..10.0)?;
        assert_near("x(10)", path.states[0][0], written, 1e-6);
    }
    Ok(())
}

#[test]
fn failures_have_their_causes() {
    let failure = |equations: Equations<_>| match equations.solve(0.0..3.0) {
        Err(Error::Solve { failure, .. }) => *failure,
        other => panic!("{other:?}"),
    };
    let pole = failure(Equations::new(vector![1.0], |_, x| x * x[0]));
    assert!(pole.cause == Cause::Diverged && (pole.time - 1.0).abs() < 1e-5, "{pole}");
    let root = failure(Equations::new(vector![1.0], |t, _| vector![(1.0 - t).sqrt()]));
    assert!(matches!(root.cause, Cause::NotFinite(_)) && root.subject.contains("x[0]"), "{root}");
    let future = Equations::with_varying_delays(vector![1.0], |t, _| [1.0 - t], |_, _, [x]| -x);
    let future = failure(future);
    assert!(future.cause == Cause::NegativeDelay && future.subject.contains("delays[0]"));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let decay = |start| Equations::new(start, |_, x: &DVector<f64>| -x);
    let delayed = |delay| Equations::delayed(dvector![1.0], [delay], |_, _, [x]| -x);
    for (equations, span, cause) in [
        (decay(dvector![]), 0.0..1.0, "is empty"),
        (decay(dvector![1.0, f64::NAN]), 0.0..1.0, "`x[1]` starts at NaN"),
        (decay(dvector![1.0]), 1.0..0.0, "cannot be 1..0"),
        (decay(dvector![1.0]), 0.0..f64::INFINITY, "cannot be 0..inf"),
        (decay(dvector![1.0]).rtol(0.0), 0.0..1.0, "rtol cannot be 0"),
        (decay(dvector![1.0]).at([2.0]), 0.0..1.0, "after the end"),
        (delayed(-1.0), 0.0..1.0, "negative delay"),
        (delayed(f64::NAN), 0.0..1.0, "this delay is NaN"),
        (delayed(1.0).history(|_| dvector![]), 0.0..1.0, "0 values for 1 states"),
        (Equations::new(dvector![1.0], |_, _| dvector![1.0, 2.0]), 0.0..1.0, "2 values for 1"),
    ] {
        let error = equations.solve(span).expect_err(cause);
        assert!(matches!(error, Error::Input(_)) && error.to_string().contains(cause), "{error}");
    }
}
