//! All that decides the rows of a study.

use std::fs::File;
use std::io;
use std::path::Path;

use base16ct::lower::encode_string as hex;
use digest_io::IoWrapper;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::language::Diagnostic;
use crate::study::{Error, Plan, Study};
use crate::table::FileError;

/// All that decides the rows of a study. It holds no time, machine or folder, so the same study has
/// the same origin wherever it runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The version of lagflow.
    pub version: String,
    /// `run`, `sweep` or `stability`.
    pub command: String,
    /// The options that affect the rows, under their names on the command line.
    pub options: Map<String, Value>,
    /// The text of the model.
    pub model: String,
    /// The data files that were read.
    pub files: Vec<DataFile>,
}

/// A file that a study read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataFile {
    /// Its name, without the folder.
    pub name: String,
    /// The SHA-256 of its contents. A pipe cannot be read again, and has none.
    pub sha256: Option<String>,
}

impl Origin {
    /// The origin of the rows that a study's `plan` gives. `options` is a map or a struct of every
    /// option that affects them; one that is null, false or an empty list counts as not given.
    pub fn new(
        command: &str,
        options: &impl Serialize,
        study: &Study,
        plan: &Plan,
    ) -> Result<Self, Error> {
        let options = serde_json::to_value(options).and_then(serde_json::from_value);
        let mut options: Map<_, _> = options.map_err(io::Error::from)?;
        options
            .retain(|_, value| ![Value::Null, false.into(), Value::Array(vec![])].contains(value));
        let read = |path| {
            DataFile::read(path)
                .map_err(|error| Diagnostic::from(FileError::unreadable(path, &error)))
        };
        Ok(Self {
            version: env!("CARGO_PKG_VERSION").into(),
            command: command.into(),
            options,
            model: study.text().into(),
            files: plan.files().map(read).collect::<Result<_, _>>()?,
        })
    }

    /// A short text that changes with any part of the origin.
    pub fn digest(&self) -> String {
        let mut sorted = self.clone();
        sorted.options.sort_keys();
        hex(&Sha256::digest(serde_json::json!(sorted).to_string())[..16])
    }

    /// Why rows of the `other` origin cannot be mixed with those of this one, if they cannot.
    pub(crate) fn difference(&self, other: &Self) -> Option<String> {
        let mut names = self.options.keys().chain(other.options.keys());
        let mut files = other.files.iter().zip(&self.files);
        if other.version != self.version {
            Some(format!("it was made by lagflow {}, not {}", other.version, self.version))
        } else if other.command != self.command {
            Some(format!("it was made by `lagflow {}`", other.command))
        } else if other.model != self.model {
            Some("the model's text differs".into())
        } else if let Some(name) =
            names.find(|&name| self.options.get(name) != other.options.get(name))
        {
            Some(match other.option(name).join(" ") {
                words if words.is_empty() => format!("it has no --{name}"),
                words => format!("--{name} differs: it has `{words}`"),
            })
        } else if let Some((file, _)) = files.find(|(its, own)| its != own || own.sha256.is_none())
        {
            Some(match file.sha256 {
                Some(_) => format!("the data in {} differ", file.name),
                None => format!("the data in {} came through a pipe, and may differ", file.name),
            })
        } else {
            (other != self).then(|| "the data files differ".into())
        }
    }

    /// The options as the words of a command.
    pub(crate) fn words(&self) -> impl Iterator<Item = String> {
        self.options.keys().flat_map(|name| self.option(name))
    }

    fn option(&self, name: &str) -> Vec<String> {
        let word = |value: &Value| match value {
            Value::Bool(_) => format!("--{name}"),
            Value::String(text) => format!("--{name}={text}"),
            _ => format!("--{name}={value}"),
        };
        match self.options.get(name) {
            Some(Value::Array(values)) => values.iter().map(word).collect(),
            value => value.into_iter().map(word).collect(),
        }
    }
}

impl DataFile {
    fn read(path: &Path) -> io::Result<Self> {
        let hash = || {
            let mut hasher = IoWrapper(Sha256::new());
            io::copy(&mut File::open(path)?, &mut hasher).map(|_| hex(&hasher.0.finalize()))
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        Ok(Self { name, sha256: path.is_file().then(hash).transpose()? })
    }
}
