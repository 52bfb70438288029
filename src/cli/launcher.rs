//! Finds the words that start this program again.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::exit::Exit;

/// What must come before the arguments, to run in another process the command that has these
/// `words`. As the entry point of the Python package, this process is an interpreter with a script.
pub fn launcher(words: &[OsString]) -> Result<Vec<OsString>, Exit> {
    let process: Vec<_> = env::args_os().collect();
    starting_words(&process, &words[1..]).ok_or_else(|| {
        Exit::bad_input("cannot tell how a task would start lagflow\n  = help: put it on the PATH")
    })
}

fn starting_words(process: &[OsString], arguments: &[OsString]) -> Option<Vec<OsString>> {
    match process.strip_suffix(arguments) {
        Some([_]) => Some(vec![env::current_exe().ok()?.into()]),
        // `current_exe` would follow the interpreter's link out of its virtual environment.
        Some([interpreter, script @ ..]) => Some([&[locate(interpreter)?], script].concat()),
        _ => Some(vec![locate("lagflow".as_ref())?]),
    }
}

/// The program that a shell would run.
fn locate(name: &OsStr) -> Option<OsString> {
    let folders: Vec<_> = match Path::new(name).components().count() {
        1 => env::split_paths(&env::var_os("PATH")?).collect(),
        _ => vec![PathBuf::new()],
    };
    let found = folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file())?;
    std::path::absolute(found).ok().map(OsString::from)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn an_interpreter_is_started_by_its_own_link_and_with_its_script() {
        let folder = tempfile::tempdir().unwrap();
        let python = folder.path().join("python").into_os_string();
        std::os::unix::fs::symlink("/bin/sh", &python).unwrap();
        let process = [python, "-m".into(), "lagflow".into(), "sweep".into(), "queue".into()];
        assert_eq!(starting_words(&process, &process[3..]).unwrap(), process[..3]);
        let native = starting_words(&process[2..], &process[3..]);
        assert_eq!(native.unwrap(), [env::current_exe().unwrap()]);
    }
}
