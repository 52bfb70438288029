//! `lagflow completions`.

use std::io::Write;

use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;

use super::arguments::Arguments;
use super::exit::Exit;
use crate::BuiltInModel;

pub fn print(shell: Shell) -> Result<(), Exit> {
    let names: Vec<_> = BuiltInModel::all().map(|model| model.name).collect();
    let mut command = Arguments::command().mut_subcommand("models", |models| {
        models.mut_arg("name", |name| name.value_parser(PossibleValuesParser::new(&names)))
    });
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "lagflow", &mut script);
    let takers: Vec<_> = command
        .get_subcommands()
        .filter(|command| command.get_positionals().any(|argument| argument.get_id() == "model"))
        .map(clap::Command::get_name)
        .collect();
    let script = with_models(shell, &String::from_utf8_lossy(&script), &takers, &names.join(" "));
    Ok(std::io::stdout().write_all(script.as_bytes())?)
}

/// The MODEL of the `takers` is a file or one of the `names`, and clap can offer only one kind.
fn with_models(shell: Shell, script: &str, takers: &[&str], names: &str) -> String {
    match shell {
        Shell::Bash => format!(
            r#"{script}
_lagflow_with_models() {{
    if [[ $COMP_CWORD == 2 && $2 != -* && $3 =~ ^({takers})$ ]]; then
        local IFS=$'\n' models=({names})
        compopt -o filenames 2>/dev/null
        COMPREPLY=($(compgen -f -W "${{models[*]}}" -- "$2"))
    else
        _lagflow "$@"
    fi
}}
complete -F _lagflow_with_models -o bashdefault -o default lagflow
"#,
            takers = takers.join("|")
        ),
        Shell::Zsh => {
            let either = format!(r#": _alternative "models:model:({names})" "files:file:_files"'"#);
            let offer = |line: &str| match line.starts_with("':model ") {
                true => line.replace(":_files'", &either),
                false => line.into(),
            };
            script.split_inclusive('\n').map(offer).collect()
        }
        Shell::Fish => format!(
            "{script}complete -c lagflow -n '__fish_lagflow_using_subcommand {} models' -a '{names}'\n",
            takers.join(" ")
        ),
        _ => script.into(),
    }
}
