//! The `lagflow` command.

fn main() -> std::process::ExitCode {
    lagflow::cli::main(std::env::args_os()).into()
}
