//! `lagflow check`.

use std::io::Write;
use std::path::PathBuf;

use crate::{Checked, Counterexample, Finding, Method, Mode, Study};
use clap::{Args, Parser};
use serde_json::{Map, Value, json};

use super::arguments::{Arguments, Command, ModelOptions, SolverOptions, apply};
use super::destinations::{Picture, check_distinct};
use super::exit::{Exit, say};

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    model: ModelOptions,
    /// A further property: 'always y <= S', 'nonnegative y, q', 'conserved total', 'converges'
    #[arg(long, value_name = "PROPERTY")]
    property: Vec<String>,
    /// How many cases to draw [default: 256]
    #[arg(long, value_name = "N")]
    samples: Option<u64>,
    /// Print JSON in place of the report
    #[arg(long)]
    json: bool,
    /// Draw the first counterexample
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    solver: SolverOptions,
}

pub fn check(check: &Check) -> Result<(), Exit> {
    check_distinct([check.model.model.as_path()], check.plot.as_deref().as_slice())?;
    let picture = check.plot.as_deref().map(|path| Picture::open(path, None)).transpose()?;
    let study =
        apply(check.model.study()?, check.property.iter().map(String::as_str), Study::property)?;
    let checked = check.solver.apply(apply(study, check.samples, Study::samples)?)?.check()?;
    let text = if check.json {
        format!("{:#}\n", check.to_json(&checked))
    } else {
        check.report(&checked)
    };
    // A reader that has gone away does not turn a violation into success.
    _ = std::io::stdout().write_all(text.as_bytes());
    if let Some(picture) = picture {
        match checked.findings.iter().find_map(|finding| finding.counterexample.as_ref()) {
            Some(counterexample) => {
                let Command::Run(run) =
                    Arguments::parse_from(check.command(counterexample)).command
                else {
                    unreachable!("it says `run`")
                };
                super::solving::draw_to_the_end(&run, picture)?;
            }
            None => say("no counterexample was found, so nothing is drawn"),
        }
    }
    if checked.holds() { Ok(()) } else { Err(Exit::NotHeld) }
}

impl Check {
    /// The words of the command that shows a counterexample.
    fn command(&self, counterexample: &Counterexample) -> Vec<String> {
        let ModelOptions { model, set, mode, until, from } = &self.model;
        let mut words = vec!["lagflow".into(), "run".into(), model.display().to_string()];
        let mut add = |option: &str, value: Option<String>| {
            words.extend(value.into_iter().flat_map(|value| [option.into(), value]))
        };
        set.iter()
            .chain(&counterexample.settings)
            .for_each(|setting| add("--set", Some(setting.clone())));
        add("--mode", (*mode == Mode::Exact).then(|| "exact".into()));
        add("--seed", counterexample.is_random.then(|| counterexample.seed.to_string()));
        add("--runs", counterexample.runs.map(|runs| runs.to_string()));
        add("--from", from.map(|time| time.to_string()));
        add("--until", counterexample.until.or(*until).map(|time| time.to_string()));
        add("--rtol", self.solver.rtol.map(|tolerance| format!("{tolerance:e}")));
        add("--atol", self.solver.atol.map(|tolerance| format!("{tolerance:e}")));
        let method = self.solver.method;
        add("--method", (method != Method::default()).then(|| method.name().into()));
        add("--show", counterexample.show.clone());
        words
    }

    fn command_line(&self, counterexample: &Counterexample) -> String {
        self.command(counterexample).iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
    }

    fn report(&self, checked: &Checked) -> String {
        let entry = |finding: &Finding| {
            let command = finding
                .counterexample
                .as_ref()
                .map(|counterexample| format!("  see it: {}\n", self.command_line(counterexample)));
            format!("{finding}\n{}", command.unwrap_or_default())
        };
        checked
            .findings
            .iter()
            .map(entry)
            .chain(checked.accuracy.iter().map(|accuracy| format!("{accuracy}\n")))
            .collect()
    }

    fn to_json(&self, checked: &Checked) -> Value {
        let counterexample = |found: &Counterexample| {
            json!({
                "parameters": by_name(&found.parameters),
                "seed": found.seed,
                "time": found.time,
                "value": found.value,
                "account": found.account,
                "command": self.command_line(found),
            })
        };
        let property = |finding: &Finding| {
            let thresholds = finding
                .thresholds
                .iter()
                .map(|it| json!({"parameter": it.parameter, "value": it.value, "above": it.above}));
            json!({
                "property": finding.property,
                "verdict": finding.verdict.name(),
                "cases": finding.cases,
                "remark": finding.remark,
                "counterexample": finding.counterexample.as_ref().map(counterexample),
                "thresholds": thresholds.collect::<Vec<_>>(),
            })
        };
        let accuracy = checked
            .accuracy
            .as_ref()
            .map(|it| json!({"error": it.error, "state": it.state, "independent": it.independent}));
        json!({"properties": checked.findings.iter().map(property).collect::<Vec<_>>(), "accuracy": accuracy})
    }
}

pub fn by_name(values: &[(String, f64)]) -> Map<String, Value> {
    values.iter().map(|(name, value)| (name.clone(), json!(value))).collect()
}

/// A word as a POSIX shell must be given it.
fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word.chars().all(|letter| letter.is_alphanumeric() || "-_./=,+:".contains(letter));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
