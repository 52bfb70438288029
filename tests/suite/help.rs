//! What the command says of itself: its help, and its completions.

use std::path::Path;
use std::process::Command;

use crate::support::{Outcome, lagflow};

#[test]
fn every_command_shows_an_example() {
    let overview = lagflow(Path::new("."), ["--help"]).stdout;
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(names.contains(&"sweep"), "{overview}");
    for name in names.into_iter().filter(|name| *name != "help") {
        let help = lagflow(Path::new("."), [name, "--help"]).stdout;
        let example = help.split_once("Example").map_or("", |(_, example)| example);
        assert!(example.contains(&format!("lagflow {name} ")), "{help}");
    }
}

#[test]
#[cfg(unix)]
fn bash_completes_commands_options_models_and_files() -> Outcome {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("mine.lag"), "")?;
    std::fs::write(
        folder.path().join("script"),
        lagflow(folder.path(), ["completions", "bash"]).stdout,
    )?;
    let press_tab = r#"source ./script
        COMP_WORDS=(lagflow "$@") COMP_CWORD=$#
        completer=$(complete -p lagflow | sed 's/.*-F \([^ ]*\).*/\1/')
        $completer lagflow "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"
        printf '%s\n' "${COMPREPLY[@]}""#;
    for (typed, offered) in [
        ("sw", "sweep"),
        ("sweep queue --va", "--vary"),
        ("run queue --mode e", "exact"),
        ("check ma", "mackey-glass"),
        ("run mi", "mine.lag"),
        ("models tc", "tcp-red"),
    ] {
        let mut bash = Command::new("bash");
        bash.current_dir(&folder).args(["-c", press_tab, "bash"]).args(typed.split(' '));
        assert_eq!(String::from_utf8(bash.output()?.stdout)?.trim(), offered, "{typed}");
    }
    Ok(())
}

#[test]
fn zsh_and_fish_are_told_of_the_models() {
    for (shell, offer) in [("zsh", "':model "), ("fish", "using_subcommand run sweep")] {
        let script = lagflow(Path::new("."), ["completions", shell]).stdout;
        let lines: Vec<_> = script.lines().filter(|line| line.contains(offer)).collect();
        assert!(!lines.is_empty() && lines.iter().all(|line| line.contains("mackey-glass")));
    }
}
