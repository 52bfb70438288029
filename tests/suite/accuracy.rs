//! The methods: their orders, their choice, and agreement with another library.

use std::ops::RangeInclusive;

use lagflow::{Method, Study};
use ode_solvers::dop_shared::OutputType;
use ode_solvers::{Dopri5, System, Vector3};

use crate::support::{Outcome, assert_near, built_in, study};

/// The point (x, y) goes round the unit circle, and `error` is its distance from the true place.
const CIRCLE: &str = "state x = cos(t); state y = sin(t); time 0..200
    let error = sqrt((x - cos(t))^2 + (y - sin(t))^2)";

const PLAIN: &str = "x' = -y; y' = x";
const DELAYED: &str = "x' = -y + (x(t - 2*pi) - x)/10; y' = x + (y(t - 2*pi) - y)/10";

/// Minus the slope of log error against log steps, over studies of the circle.
fn order(method: Method, ladder: impl Iterator<Item = Outcome<Study>>) -> Outcome<f64> {
    let mut points = Vec::new();
    for study in ladder {
        let results = study?.method(method).at("200")?.solve()?;
        assert_eq!(results.report.work.methods, [method]);
        let error = results.table.numbers("error").unwrap()[0];
        points.push([results.report.work.steps as f64, error].map(f64::ln));
    }
    let centre = points.iter().map(|point| point[0]).sum::<f64>() / points.len() as f64;
    let moment =
        |axis: usize| points.iter().map(|point| (point[0] - centre) * point[axis]).sum::<f64>();
    Ok(-moment(1) / moment(0))
}

fn circle(equations: &str, tolerance: f64) -> Outcome<Study> {
    Ok(study(&format!("{CIRCLE}\n{equations}"))?.rtol(tolerance)?.atol(tolerance)?)
}

/// Asserts the orders seen as the tolerance gains `digits`. The past is the dense output, so a
/// delay may lower the order to one above the dense output's.
fn assert_orders(method: Method, digits: RangeInclusive<i32>, own: f64, dense: f64) -> Outcome {
    let ladder =
        |equations| digits.clone().map(move |digits| circle(equations, 0.1_f64.powi(digits)));
    let (plain, delayed) = (order(method, ladder(PLAIN))?, order(method, ladder(DELAYED))?);
    assert!(
        (plain - own).abs() < 0.5 && delayed > dense + 0.5,
        "{plain}, and {delayed} with a delay"
    );
    Ok(())
}

#[test]
fn tsit5_converges_at_its_order() -> Outcome {
    assert_orders(Method::Tsit5, 7..=11, 5.0, 4.0)
}

#[test]
fn dop853_converges_at_its_order() -> Outcome {
    assert_orders(Method::Dop853, 6..=11, 8.0, 7.0)
}

#[test]
fn radau_converges_at_its_order() -> Outcome {
    assert_orders(Method::Radau, 4..=8, 9.0, 5.0)
}

/// An idle event sets the steps, so this sees the formula apart from the control of steps.
#[test]
fn radau_has_its_order_on_equal_steps() -> Outcome {
    let ladder = [2.0, 1.0, 0.5].map(|step| circle(&format!("{PLAIN}; every {step}: x = x"), 0.1));
    let order = order(Method::Radau, ladder.into_iter())?;
    assert!((order - 9.0).abs() < 0.5, "{order}");
    Ok(())
}

/// The manual promises about 3,000 stops. The solution, x[i] = 2 + sin(t + i), needs far fewer.
#[test]
fn a_few_state_dependent_delays_cause_no_explosion_of_breakpoints() -> Outcome {
    let model = "state x[i in 1..5] = 2 + sin(t + i); time 0..5
        x[i in 1..5]' = cos(t + i) + 2 + sin(t + i - (2 + sin(t + i))/4) - x[i](t - x[i]/4)";
    let steps = study(model)?.rtol(1e-10)?.solve()?.report.work.steps;
    assert!(steps < 10_000, "{steps} steps");
    Ok(())
}

#[test]
fn the_default_method_suits_the_tolerance_and_the_stiffness() -> Outcome {
    let relaxation = study("param k = 1; state x = 1; x' = k*(cos(t) - x); time 0..10")?;
    let delayed = study("state x = 1; x' = -x(t - 1); time 0..10")?;
    for (study, methods) in [
        (delayed.clone(), &[Method::Tsit5][..]),
        (delayed.rtol(1e-10)?, &[Method::Dop853]),
        (relaxation.clone(), &[Method::Taylor]),
        (relaxation.clone().rtol(1e-3)?, &[Method::Tsit5]),
        (relaxation.set("k=1e7")?, &[Method::Taylor, Method::Radau]),
    ] {
        assert_eq!(study.solve()?.report.work.methods, methods);
    }
    Ok(())
}

/// The queue-length equations with m = 2 and no delay.
struct Queue;

impl System<f64, Vector3<f64>> for Queue {
    fn system(&self, _: f64, state: &Vector3<f64>, slope: &mut Vector3<f64>) {
        let (start, join, leave) = (0.2 * state[0], 0.002 * state[0] * state[1], 0.3 * state[2]);
        *slope = Vector3::new(leave - start - join, start - join + leave, join - leave);
    }
}

#[test]
fn each_method_agrees_with_ode_solvers_at_its_steps() -> Outcome {
    let (start, end, tolerance) = (Vector3::new(100.0, 0.0, 0.0), 50.0, 1e-12);
    // The library's usual step control. Only this constructor can turn its dense output off.
    let mut peer = Dopri5::from_param(
        Queue,
        0.0,
        end,
        end,
        start,
        tolerance,
        tolerance,
        0.9,
        0.04,
        0.2,
        10.0,
        end,
        0.0,
        100_000,
        1000,
        OutputType::Sparse,
    );
    peer.integrate()?;
    assert!(peer.x_out().len() > 100);
    for method in [Method::Tsit5, Method::Radau, Method::Dop853, Method::Taylor] {
        let study = built_in("queue", "m=2 tau=0")?.method(method).rtol(1e-10)?;
        let table = study.at_times(peer.x_out())?.solve()?.table;
        assert_eq!(table.numbers("t").as_ref(), Some(peer.x_out()));
        for (index, name) in ["y", "q[1]", "q[2]"].into_iter().enumerate() {
            for (got, expected) in table.numbers(name).unwrap().into_iter().zip(peer.y_out()) {
                assert_near(&format!("{name} by {method:?}"), got, expected[index], 1e-8);
            }
        }
    }
    Ok(())
}
