//! What the tests of stored sweeps share: a sweep of every kind, and a folder to run them in.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::support::{Finished, lagflow};

/// x diverges within the run if a > 1/2, and n is random.
pub const MODEL: &str = r#"
param a = 0
param b = 1
param trace = "5"
input u = table(trace, "u")
process J = poisson(3)
state x = 1
state y = 0
state n = 0
x' = a*x^2
y' = u*cos(10*b*t) - y(t - 0.1)
on J: n = n + 1
peak: when y' < 0
time 0..2
"#;

/// Each has points that fail. The files `5` and `=b` have names that CSV makes hard to read back.
pub const KINDS: [&str; 6] = [
    "sweep m.lag --vary b=1:2:40:log --vary a=0:0.55:30 --measure top=max(y)",
    "sweep m.lag --vary trace=5,=b --vary a=0:0.55:90 --at 1,2 --show x,y,y",
    "sweep m.lag --vary a=0.55:0:200 --at peak --show y",
    "sweep m.lag --vary a=0:0.55:23 --runs 17 --seed 4 --measure count=final(n)",
    "sweep m.lag --vary a=0:0.55 --vary b=1:2 --samples 300 --measure top=max(y)",
    "stability steady.lag --vary c=-0.2:1:9 --vary tau=0.1:2:7",
];

const STEADY: &str = "param c = 1; param tau = 1; state x = 1; x' = c - x(t-tau)^2; time 0..9";

/// A folder with the models and their data.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self::named("sweep")
    }

    pub fn named(prefix: &str) -> Self {
        let folder = Self(TempDir::with_prefix(prefix).unwrap());
        folder.write("m.lag", MODEL);
        folder.write("steady.lag", STEADY);
        folder.write("5", "t,u\n0,1\n2,3\n");
        folder.write("=b", "t,u\n0,2\n2,1\n");
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).expect(name)
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Runs a command whose words are parted as a shell parts them.
    pub fn run(&self, command: &str) -> Finished {
        lagflow(self.0.path(), shlex::split(command).unwrap())
    }

    /// The same, but not yet started.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lagflow"));
        command.current_dir(&self.0).args(shlex::split(words).unwrap());
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        command
    }

    pub fn start(&self, words: &str) -> Running {
        Running(self.command(words).spawn().unwrap())
    }

    /// Asserts that a command is refused with all these words, and gives its message.
    #[track_caller]
    pub fn assert_refuses(&self, command: &str, words: &[&str]) -> String {
        let done = self.run(command);
        let is_named = words.iter().all(|words| done.stderr.contains(words));
        assert!(done.status == Some(2) && is_named, "{command}: {done:?}");
        done.stderr
    }

    /// Asserts that two files, and their records if they have any, have the same bytes.
    #[track_caller]
    pub fn assert_same(&self, got: &str, expected: &str) {
        assert!(self.read(got) == self.read(expected), "{got} differs from {expected}");
        if expected.ends_with(".csv") {
            let record = |name| self.text(&format!("{name}.lagflow.json"));
            assert_eq!(record(got), record(expected));
        }
    }

    /// Drafts, checkpoints and Slurm's folders.
    pub fn leftovers(&self) -> Vec<String> {
        let names = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().file_name());
        let names = names.map(|name| name.into_string().unwrap());
        names.filter(|name| name.contains(".lagflow-") || name.starts_with('.')).collect()
    }
}

/// A command that is killed when this is dropped.
pub struct Running(pub Child);

impl Running {
    pub fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
