//! The examples in the README and the manual are true.

use std::fs;

use crate::support::{assert_no_faults, files_under, lagflow, repository, study};

/// Each fenced block in this language, after the name of its page.
fn blocks(language: &str) -> Vec<(String, String)> {
    let mut blocks = Vec::new();
    for page in files_under(&repository("docs"), "md").into_iter().chain([repository("README.md")])
    {
        for rest in fs::read_to_string(&page).unwrap().split(&format!("```{language}\n")).skip(1) {
            blocks.push((page.display().to_string(), rest.split("```").next().unwrap().to_owned()));
        }
    }
    assert!(!blocks.is_empty());
    blocks
}

#[test]
fn every_model_solves() {
    let solve = |text: &str| study(text)?.solve();
    assert_no_faults(blocks("lag").into_iter().filter_map(|(page, text)| {
        solve(&text).err().map(|error| format!("{page}:\n{text}{error}"))
    }));
}

#[test]
fn every_command_gives_the_output_shown() {
    let mut faults = Vec::new();
    for (page, block) in blocks("console") {
        let folder = tempfile::tempdir().unwrap();
        for example in format!("\n{block}").split("\n$ ").skip(1) {
            let lines: Vec<_> = example.lines().collect();
            let args = lines[0].strip_prefix("lagflow ").expect("only lagflow can be run");
            let done = lagflow(folder.path(), words(args));
            let output = done.stdout + &done.stderr;
            if !shows(&lines[1..], &output.lines().collect::<Vec<_>>()) {
                faults.push(format!("{page}: {example}\nbut it gives\n{output}"));
            }
        }
    }
    assert_no_faults(faults);
}

/// Splits a command as a shell does, minding quotes.
fn words(command: &str) -> Vec<String> {
    let (mut words, mut quote) = (vec![String::new()], None);
    for character in command.chars() {
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (None, ' ') => words.push(String::new()),
            _ if quote == Some(character) => quote = None,
            _ => words.last_mut().unwrap().push(character),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Whether the lines shown stand for the output. A `…` stands for any number of lines.
fn shows(shown: &[&str], output: &[&str]) -> bool {
    match (shown, output) {
        (["…", rest @ ..], _) => {
            (0..=output.len()).any(|skipped| shows(rest, &output[skipped..]))
        }
        ([line, rest @ ..], [got, more @ ..]) => is_rounding(line, got) && shows(rest, more),
        _ => shown.is_empty() && output.is_empty(),
    }
}

/// Whether two lines are the same but for the rounding of numbers.
fn is_rounding(shown: &str, got: &str) -> bool {
    let [shown, got] = [shown, got].map(|line| line.split([',', ' ', ':']).collect::<Vec<_>>());
    let rounds = |shown: &str, got: &str| {
        let (digits, exponent) = shown.split_once('e').unwrap_or((shown, "0"));
        let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len() as i32);
        let unit = 10.0_f64.powi(exponent.parse::<i32>().ok()? - decimals);
        Some((shown.parse::<f64>().ok()? - got.parse::<f64>().ok()?).abs() <= unit / 2.0)
    };
    shown.len() == got.len()
        && shown
            .into_iter()
            .zip(got)
            .all(|(shown, got)| shown == got || rounds(shown, got) == Some(true))
}

#[test]
fn output_is_compared_to_the_digits_shown() {
    let output = ["t,x", "1,0.126", "2,3.14e-9"];
    assert!(shows(&["t,x", "1,0.13", "…"], &output) && shows(&["…", "2,3.1e-9"], &output));
    for wrong in [&["t,x", "1,0.12", "…"][..], &["…", "2,3.2e-9"], &["t,y", "…"], &["t,x"]] {
        assert!(!shows(wrong, &output), "{wrong:?}");
    }
}

#[test]
fn every_scenario_passes_its_check() -> crate::support::Outcome {
    for (_, text) in blocks("toml scenario") {
        lagflow::Study::parse(&text)?.samples(2)?.check()?.assert_holds();
    }
    Ok(())
}
