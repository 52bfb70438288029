//! The reference cases: `NAME.json` lists the runs of `NAME.lag`, and what each must give.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Outcome, assert_no_faults, files_under, lagflow, repository};

type Row = HashMap<String, String>;

/// Makes a test for each folder named, and one for all the others.
macro_rules! folders {
    ($($name:ident),*) => {
        $(#[test]
        fn $name() {
            let models = files_under(&repository("tests/cases").join(stringify!($name)), "lag");
            assert!(!models.is_empty());
            assert_no_faults(models.iter().flat_map(|model| faults(model)));
        })*

        #[test]
        fn other_folders() {
            let cases = repository("tests/cases");
            let mut models = files_under(&cases, "lag");
            $(models.retain(|model| !model.starts_with(cases.join(stringify!($name))));)*
            assert_no_faults(models.iter().flat_map(|model| faults(model)));
        }
    };
}

folders!(core, general, manufactured);

macro_rules! require {
    ($holds:expr, $($message:tt)*) => {{
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($message)*).into());
        }
    }};
}

fn faults(model: &Path) -> Vec<String> {
    let runs = fs::read(model.with_extension("json")).unwrap();
    let runs: Vec<Value> = serde_json::from_slice(&runs).unwrap();
    let describe = |run: &Value, fault| format!("{} {}: {fault}", model.display(), run["args"]);
    runs.iter()
        .filter_map(|run| judge(model, run).err().map(|fault| describe(run, fault)))
        .collect()
}

fn judge(model: &Path, run: &Value) -> Outcome {
    let mut args = items(&run["args"]).iter().map(text).collect::<Outcome<Vec<_>>>()?;
    args.insert(1, model.to_str().unwrap());
    let done = lagflow(&repository(""), &args);
    let status = run["exit"].as_i64().unwrap_or(0) as i32;
    require!(done.status == Some(status), "exit {:?}: {}", done.status, done.stderr);
    if let Some(time) = run["names_time"].as_f64() {
        let is_named = named_times(&done.stderr).any(|named| (named - time).abs() < 0.01);
        require!(is_named, "no t = {time} in: {}", done.stderr);
        Ok(())
    } else if args.contains(&"--json") {
        judge_report(run, &serde_json::from_str(&done.stdout)?)
    } else {
        let mut reader = csv::Reader::from_reader(done.stdout.as_bytes());
        let rows = reader.deserialize().collect::<Result<Vec<Row>, _>>()?;
        judge_moments(run, &rows)?;
        judge_table(run, &rows)
    }
}

/// The numbers that follow `t =` or `t ≈`.
fn named_times(message: &str) -> impl Iterator<Item = f64> {
    message.match_indices(['=', '≈']).filter_map(|(at, sign)| {
        message[..at].trim_end().strip_suffix('t')?;
        let rest = message[at + sign.len()..].trim_start();
        let word = rest.split(|c: char| !c.is_ascii_digit() && !".e+-".contains(c)).next()?;
        word.trim_end_matches(|c: char| !c.is_ascii_digit()).parse().ok()
    })
}

fn judge_table(run: &Value, rows: &[Row]) -> Outcome {
    for value in items(&run["values"]) {
        let (time, name) = (number(&value[0])?, text(&value[1])?);
        let got = cell(row_at(rows, time, None)?, name)?;
        close(run, &format!("{name}({time})"), got, &value[2], number(&run["floor"])?)?;
    }
    if let Some(table) = run["table"].as_array() {
        require!(rows.len() == table.len(), "{} rows, not {}", rows.len(), table.len());
        for (row, expected) in rows.iter().zip(table) {
            for (name, expected) in entries(expected) {
                close(run, name, cell(row, name)?, expected, 1.0)?;
            }
        }
    }
    if let Some(times) = run["times"].as_array() {
        let got = rows.iter().map(|row| cell(row, "t")).collect::<Outcome<Vec<_>>>()?;
        let expected = times.iter().map(number).collect::<Outcome<Vec<_>>>()?;
        require!(got == expected, "the output times are {got:?}");
    }
    if let Some(expected) = run.get("last_time") {
        close(run, "the last time", cell(rows.last().ok_or("no rows")?, "t")?, expected, 1.0)?;
    }
    Ok(())
}

/// The mean must be within four standard errors, and the variance within five.
fn judge_moments(run: &Value, rows: &[Row]) -> Outcome {
    for moments in items(&run["moments"]) {
        let (time, name, runs) = (number(&moments[0])?, text(&moments[1])?, number(&run["runs"])?);
        let (mean, sd, kurtosis) =
            (number(&moments[2])?, number(&moments[3])?, number(&moments[4])?);
        let row = row_at(rows, time, Some(name))?;
        let (got_mean, got_sd) = (cell(row, "mean")?, cell(row, "sd")?);
        let shift = (got_mean - mean).abs() * runs.sqrt() / sd;
        require!(shift < 4.0, "mean {name}({time}) is {got_mean}, not {mean}");
        let spread = ((got_sd / sd).powi(2) - 1.0).abs() * (runs / (kurtosis - 1.0)).sqrt();
        require!(spread < 5.0, "sd {name}({time}) is {got_sd}, not {sd}");
    }
    Ok(())
}

fn judge_report(run: &Value, report: &Value) -> Outcome {
    let compare = |what: &str, got, expected| close(run, what, number(got)?, expected, 1.0);
    for (index, root) in items(&run["roots"]).iter().enumerate() {
        for (part, expected) in ["re", "im"].into_iter().zip(items(root)) {
            compare(&format!("{part} of root {index}"), &report["roots"][index][part], expected)?;
        }
    }
    for (key, expected) in ["value", "frequency"].into_iter().zip(items(&run["critical"])) {
        compare(key, &report["critical"][key], expected)?;
    }
    for (name, expected) in entries(&run["equilibrium"]) {
        compare(name, &report["equilibrium"][name], expected)?;
    }
    if let Some(stable) = run.get("stable") {
        require!(report["stable"] == *stable, "stable is {}", report["stable"]);
    }
    if let Some(verdicts) = run["verdicts"].as_array() {
        let got = items(&report["properties"]);
        let mut pairs = got.iter().zip(verdicts);
        let agree = pairs.all(|(got, allowed)| {
            allowed == &got["verdict"] || items(allowed).contains(&got["verdict"])
        });
        require!(
            got.len() == verdicts.len() && agree,
            "the properties are {}",
            report["properties"]
        );
    }
    Ok(())
}

fn close(run: &Value, what: &str, got: f64, expected: &Value, floor: f64) -> Outcome {
    let (expected, within) = (number(expected)?, number(&run["within"])?);
    let error = (got - expected).abs() / (floor + expected.abs());
    require!(
        error <= within,
        "{what} is {got}, not {expected} (error {error:.1e}, allowed {within:e})"
    );
    Ok(())
}

fn row_at<'a>(rows: &'a [Row], time: f64, variable: Option<&str>) -> Outcome<&'a Row> {
    let is_it = |row: &&Row| {
        cell(row, "t").is_ok_and(|t| (t - time).abs() <= 1e-12 * t.abs().max(time.abs()))
            && variable.is_none_or(|name| row.get("variable").is_some_and(|found| found == name))
    };
    Ok(rows.iter().find(is_it).ok_or(format!("no row for t = {time}"))?)
}

fn cell(row: &Row, name: &str) -> Outcome<f64> {
    Ok(row.get(name).and_then(|cell| cell.parse().ok()).ok_or(format!("no number for {name}"))?)
}

fn number(value: &Value) -> Outcome<f64> {
    let written = || value.as_str()?.parse().ok();
    Ok(value.as_f64().or_else(written).ok_or(format!("{value} is not a number"))?)
}

fn text(value: &Value) -> Outcome<&str> {
    Ok(value.as_str().ok_or(format!("{value} is not text"))?)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

#[test]
fn the_judge_notices_each_kind_of_wrong_result() {
    let model = repository("tests/cases/core/blow-up.lag");
    for expectation in [
        r#""exit": 3"#,
        r#""values": [[0.3, "x", 1.369]]"#,
        r#""values": [[0.4, "x", 1.368274]]"#,
        r#""table": [{"x": 1.369}]"#,
        r#""times": [0.3, 0.5]"#,
        r#""last_time": 0.5"#,
        r#""names_time": 0.3"#,
    ] {
        let run = |expectation| {
            let args =
                r#""args": ["run", "--until", "0.5", "--at", "0.3"], "within": 1e-5, "floor": 1"#;
            judge(&model, &serde_json::from_str(&format!("{{{args}, {expectation}}}")).unwrap())
        };
        run(r#""values": [[0.3, "x", 1.368274]]"#).unwrap();
        assert!(run(expectation).is_err(), "{expectation}");
    }
}

#[test]
fn the_judge_notices_each_wrong_part_of_a_report() {
    let report = serde_json::json!({
        "roots": [{"re": -1, "im": 2}], "critical": {"value": 3, "frequency": 4},
        "equilibrium": {"x": 5}, "stable": true, "properties": [{"verdict": "held"}],
    });
    for (key, right, wrong) in [
        ("roots", "[[-1, 2]]", "[[-1, 3]]"),
        ("critical", "[3, 4]", "[3, 5]"),
        ("equilibrium", r#"{"x": 5}"#, r#"{"y": 5}"#),
        ("stable", "true", "false"),
        ("verdicts", r#"[["proved", "held"]]"#, r#"[["violated"]]"#),
    ] {
        let passes = |expected| {
            let run = format!(r#"{{"within": 1e-6, "{key}": {expected}}}"#);
            judge_report(&serde_json::from_str(&run).unwrap(), &report).is_ok()
        };
        assert!(passes(right) && !passes(wrong), "{key}");
    }
}
