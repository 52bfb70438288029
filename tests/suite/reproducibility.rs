//! A result depends on the model, its parameters and the seed, and on nothing else.

use std::ops::Range;

use lagflow::{Cell, Study, Table};
use proptest::prelude::any;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{Outcome, built_in, study};

/// Checks a property for a few seeds, each with enough values from a range to fill vector lanes.
fn for_some(range: Range<f64>, property: impl Fn(u64, Vec<f64>) -> Outcome) {
    let config = Config {
        cases: 3,
        max_shrink_iters: 0,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        ..Config::default()
    };
    let inputs = (any::<u64>(), proptest::collection::vec(range, 40..50));
    let check = |(seed, values)| {
        property(seed, values).unwrap();
        Ok(())
    };
    TestRunner::new(config).run(&inputs, check).unwrap();
}

fn vary(study: Study, name: &str, values: &[f64]) -> Outcome<Study> {
    let list: Vec<_> = values.iter().map(f64::to_string).collect();
    Ok(study.vary(&format!("{name}={}", list.join(",")))?)
}

/// The bits of a column, in the rows that `keep` chooses.
fn bits(table: &Table, name: &str, keep: impl Fn(&[Cell]) -> bool) -> Vec<Option<u64>> {
    let column = table.position(name).unwrap();
    table.rows().filter(|row| keep(row)).map(|row| row[column].number().map(f64::to_bits)).collect()
}

/// Asserts that each point of a sweep is its single run, and gives the number that failed.
fn compare(study: &Study, name: &str, values: &[f64]) -> Outcome<u64> {
    let sweep = vary(study.clone(), name, values)?.solve()?;
    let status = sweep.table.position("status").unwrap();
    for &value in values {
        let is_point = |row: &[Cell]| row[0].number() == Some(value);
        let said = sweep.table.rows().rfind(|row| is_point(row)).and_then(|row| row[status].text());
        match study.clone().set(&format!("{name}={value}"))?.solve() {
            Ok(single) => {
                assert!(said.is_none_or(|said| (said == "ok") == (single.report.failed == 0)));
                for column in single.table.names() {
                    let expected = bits(&single.table, column, |_| true);
                    assert_eq!(
                        bits(&sweep.table, column, is_point),
                        expected,
                        "{column} at {name} = {value}"
                    );
                }
            }
            Err(error) => assert!(error.to_string().contains(said.unwrap()), "{said:?}: {error}"),
        }
    }
    Ok(sweep.report.failed)
}

/// How many points of a sweep should fail.
#[derive(PartialEq)]
enum Failures {
    None,
    Some,
}

/// Asserts that rows and measures of `x` are those of single runs, with `a` drawn from a range.
fn assert_rows_are_runs(model: &str, range: Range<f64>, failures: Failures) {
    for_some(range.clone(), |seed, mut values| {
        values[7] = range.start;
        let study = study(&format!("param a = 1; time 0..8\n{model}"))?.seed(seed);
        let formulas = [
            "final(x)",
            "min(x)",
            "max(x)",
            "mean(x)",
            "first(x < 0.6)",
            "period(x)",
            "settling(x, 0.1)",
        ];
        let measured = formulas.into_iter().try_fold(study.clone(), Study::measure)?;
        let rows = study.at("0.7,3,8")?;
        for study in [measured, rows.clone(), rows.rtol(1e-10)?] {
            assert_eq!(compare(&study, "a", &values)? > 0, failures == Failures::Some);
        }
        Ok(())
    });
}

#[test]
fn a_row_is_its_run_without_delays() {
    assert_rows_are_runs(
        "state x = 1; state v = 0; x' = v; v' = -a*sin(x)",
        0.0..30.0,
        Failures::None,
    );
}

#[test]
fn a_row_is_its_run_with_delays_from_zero_up() {
    assert_rows_are_runs(
        "state x = 1; x' = -x(t - a^3) - tanh(x(t - 1))",
        0.0..1.2,
        Failures::None,
    );
}

#[test]
fn a_row_is_its_run_with_state_dependent_delays() {
    assert_rows_are_runs("state x = 1; x' = -x(t - a - x^2/4)", 0.1..1.0, Failures::None);
}

#[test]
fn a_row_is_its_run_with_neutral_terms() {
    assert_rows_are_runs("state x = 1; x' = -x(t - a) + x'(t - 1)/4", 0.1..1.0, Failures::None);
}

#[test]
fn a_row_is_its_run_with_windows() {
    let model = "state x = 1 history 0; x' = -integral(s in t-a..t, exp(s - t)*x(s))";
    assert_rows_are_runs(model, 0.0..2.0, Failures::None);
}

#[test]
fn a_row_is_its_run_with_switches() {
    let model = "state x = 1; x' = if(x(t - 1) > a, -1, 1) - max(x, 0.5)/4 + floor(t)/9";
    assert_rows_are_runs(model, 0.0..2.0, Failures::None);
}

#[test]
fn a_row_is_its_run_with_events() {
    let model = "state x = 1; x' = -x(t - 0.5)
        when x < 0.3: x = 1 + a; every 1 + a: x = x + 0.1; when x > 2.5: stop";
    assert_rows_are_runs(model, 0.0..2.0, Failures::None);
}

#[test]
fn a_row_is_its_run_with_bounds() {
    let model = "state x = 1 within 0..1.2; x' = a*cos(2*t) - x(t - 1)/2";
    assert_rows_are_runs(model, 0.0..3.0, Failures::None);
}

#[test]
fn a_row_is_its_run_with_processes() {
    let model = "process J = poisson(a, exponential(1)); state x = 1
        x' = J(t - 1, t) - x(t - 0.3); on J: x = x - size/2";
    assert_rows_are_runs(model, 0.0..3.0, Failures::None);
}

#[test]
fn a_row_is_its_run_with_stiff_points() {
    assert_rows_are_runs(
        "state x = 1; x' = 10^a*(cos(t) - x) - x(t - 1)",
        0.0..6.0,
        Failures::None,
    );
}

#[test]
fn a_row_is_its_run_when_stiffness_comes_and_goes() {
    let model = "state x = 1; state y = 0
        x' = 10^(a*max(sin(t), 0))*(y - x) + cos(40*t); y' = x(t - 0.3)/(2 + y) - y";
    assert_rows_are_runs(model, 4.0..6.0, Failures::None);
}

#[test]
fn a_row_is_its_run_with_failing_points() {
    assert_rows_are_runs(
        "state x = 1; x' = a*x^2 - x(t - 0.2) + sqrt(2 - a)/9",
        0.0..2.5,
        Failures::Some,
    );
}

#[test]
fn a_row_is_its_run_when_a_size_varies() -> Outcome {
    let sizes: Vec<_> = (2..=44).chain([63, 64, 65, 100]).map(f64::from).collect();
    let study = built_in("queue", "nu[1]=1")?.until(5.0)?.at("2,5")?;
    assert_eq!(compare(&study, "m", &sizes)?, 0);
    Ok(())
}

#[test]
fn the_seed_fixes_the_bytes_for_any_number_of_threads() {
    for_some(0.0..3.0, |seed, delays| {
        let queue = built_in("queue", "nu=0.3 mu[1]=0.2")?.until(6.0)?;
        let sweep = vary(queue.clone(), "tau", &delays)?;
        for study in [
            queue.clone().runs(300)?.every(2.0)?,
            sweep.clone().every(2.0)?,
            sweep.runs(5)?.measure("min(y)")?,
            queue.vary("tau=0:3")?.vary("lambda=0.1:0.4")?.samples(200)?,
        ] {
            let bytes = |seed, threads| -> Outcome<_> {
                Ok(study.clone().seed(seed).threads(threads)?.solve()?.table.to_csv())
            };
            let alone = bytes(seed, 1)?;
            assert!(alone == bytes(seed, 2)? && alone == bytes(seed, 7)?);
            assert!(alone != bytes(seed ^ 1, 1)?);
        }
        Ok(())
    });
}

#[test]
fn output_times_never_change_the_solution() -> Outcome {
    let last =
        |study: Study| -> Outcome<_> { Ok(study.solve()?.table.rows().last().unwrap().to_vec()) };
    // Steps are longer than the short delays.
    for settings in ["tau=3 nu=0.2", "tau=0.02", "tau=0.1", "tau=0.25"] {
        let queue = built_in("queue", settings)?;
        assert_eq!(last(queue.clone().at("50")?)?, last(queue.every(0.125)?)?, "{settings}");
    }
    Ok(())
}
