//! Typed values from a TOML table, with errors that give their lines.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Change, FileError, suggestion};

/// A TOML file.
#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    /// Made in order. Each has a place of its own, past the end of the text.
    pub changes: &'a [Change],
}

impl<'a> Document<'a> {
    pub fn parse(self) -> Result<Section<'a>, FileError> {
        let mut table = DeTable::parse(self.text)
            .map_err(|fault| {
                let Range { start, end } = fault.span().unwrap_or_default();
                let is_unseen = self.text.get(start..end).is_some_and(|it| it.contains('\u{a0}'));
                let unseen = "this line has a no-break space; type a plain one in its place";
                self.error(start, if is_unseen { unseen } else { fault.message() })
            })?
            .into_inner();
        for (place, change) in (self.text.len() + 1..).zip(self.changes) {
            change.make(&mut table, place).map_err(|cause| self.error(place, cause))?;
        }
        Ok(Section { document: self, start: 0, table })
    }

    fn change_at(self, offset: usize) -> Option<&'a Change> {
        self.changes.get(offset.checked_sub(self.text.len() + 1)?)
    }

    fn error(self, offset: usize, cause: impl Display) -> FileError {
        if let Some(change) = self.change_at(offset) {
            return FileError::new(Path::new(&change.to_string()), None, cause.to_string());
        }
        let line = 1 + self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        let cause = cause.to_string();
        FileError::new(self.path, line, cause.trim_start_matches("error: "))
    }
}

/// One table of a document.
#[derive(Clone)]
pub struct Section<'a> {
    document: Document<'a>,
    start: usize,
    table: DeTable<'a>,
}

/// What a key may hold.
pub trait Value: Sized {
    /// Its name in a message.
    const KIND: &str;

    fn from_toml(value: &DeValue) -> Option<Self>;
}

impl<'a> Section<'a> {
    /// Refuses any key but these.
    pub fn allow(&self, known: &[&str]) -> Result<(), FileError> {
        match self.keys().into_iter().find(|key| !known.contains(key)) {
            Some(key) => Err(self.error(key, unknown("key", key, known.iter().copied()))),
            None => Ok(()),
        }
    }

    /// The keys, in the order of the file.
    pub fn keys(&self) -> Vec<&str> {
        let mut keys: Vec<_> = self.table.keys().collect();
        keys.sort_by_key(|key| key.span().start);
        keys.into_iter().map(|key| key.get_ref().as_ref()).collect()
    }

    pub fn has(&self, key: &str) -> bool {
        self.table.contains_key(key)
    }

    /// Whether a key has its value from a change, and not from the file.
    pub fn is_changed(&self, key: &str) -> bool {
        self.table.get(key).is_some_and(|at| self.document.change_at(at.span().start).is_some())
    }

    pub fn get<T: Value>(&self, key: &str) -> Result<Option<T>, FileError> {
        self.table.get(key).map(|value| self.convert(key, value)).transpose()
    }

    pub fn require<T: Value>(&self, key: &str) -> Result<T, FileError> {
        self.get(key)?.ok_or_else(|| self.error(key, format!("`{key}` is missing; add it here")))
    }

    /// The items of an array. A single value is a list of one, and a missing key of none.
    pub fn list<T: Value>(&self, key: &str) -> Result<Vec<T>, FileError> {
        self.items(key).iter().map(|item| self.convert(key, item)).collect()
    }

    /// The meaning of a word that is one of a few.
    pub fn choice<T: Copy>(&self, key: &str, words: &[(&str, T)]) -> Result<Option<T>, FileError> {
        self.choice_of(key, key, words)
    }

    /// The same, where a message should call the word `what`.
    pub fn choice_of<T: Copy>(
        &self,
        what: &str,
        key: &str,
        words: &[(&str, T)],
    ) -> Result<Option<T>, FileError> {
        let meaning = |given: String| {
            let refusal = || self.error(key, unknown(what, &given, words.iter().map(|w| w.0)));
            words.iter().find(|(word, _)| *word == given).map(|w| w.1).ok_or_else(refusal)
        };
        self.get(key)?.map(meaning).transpose()
    }

    /// The table under a key, which is empty if the key is missing.
    pub fn section(&self, key: &str) -> Result<Self, FileError> {
        let empty = || Ok(Self { table: DeTable::new(), ..*self });
        self.table.get(key).map_or_else(empty, |value| self.inner(key, value))
    }

    /// The tables of an array.
    pub fn sections(&self, key: &str) -> Result<Vec<Self>, FileError> {
        self.items(key).iter().map(|item| self.inner(key, item)).collect()
    }

    /// An error at the line of a key, or at the head of the table if it has no such key.
    pub fn error(&self, key: &str, cause: impl Display) -> FileError {
        self.document.error(self.table.get(key).map_or(self.start, |at| at.span().start), cause)
    }

    /// The key whose value is or includes this text, or else nothing.
    pub fn key_holding(&self, text: &str) -> &str {
        let holds = |key: &&str| self.items(key).iter().any(|v| v.get_ref().as_str() == Some(text));
        self.keys().into_iter().filter(|key| *key != "data").find(holds).unwrap_or_default()
    }

    fn items(&self, key: &str) -> &[Spanned<DeValue<'a>>] {
        self.table.get(key).map_or(&[], |value| match value.get_ref() {
            DeValue::Array(items) => items,
            _ => std::slice::from_ref(value),
        })
    }

    fn convert<T: Value>(&self, key: &str, value: &Spanned<DeValue>) -> Result<T, FileError> {
        T::from_toml(value.get_ref()).ok_or_else(|| self.mismatch(key, value, T::KIND))
    }

    fn inner(&self, key: &str, value: &Spanned<DeValue<'a>>) -> Result<Self, FileError> {
        let table =
            value.get_ref().as_table().ok_or_else(|| self.mismatch(key, value, "a table"))?;
        Ok(Self { document: self.document, start: value.span().start, table: table.clone() })
    }

    fn mismatch(&self, key: &str, value: &Spanned<DeValue>, kind: &str) -> FileError {
        self.document.error(value.span().start, format!("`{key}` must be {kind}"))
    }
}

/// The message for a name that is not among the known ones.
pub fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.map(str::to_owned).collect();
    format!("unknown {what} `{name}`; {}", suggestion(name, &known))
}

impl Value for String {
    const KIND: &str = "text in quotes";

    fn from_toml(value: &DeValue) -> Option<Self> {
        value.as_str().map(str::to_owned)
    }
}

impl Value for bool {
    const KIND: &str = "true or false";

    fn from_toml(value: &DeValue) -> Option<Self> {
        value.as_bool()
    }
}

impl Value for u64 {
    const KIND: &str = "a whole number, and not negative";

    fn from_toml(value: &DeValue) -> Option<Self> {
        value
            .as_integer()
            .and_then(|whole| Self::from_str_radix(whole.as_str(), whole.radix()).ok())
    }
}

impl Value for f64 {
    const KIND: &str = "a finite number";

    fn from_toml(value: &DeValue) -> Option<Self> {
        let digits = match value {
            DeValue::Integer(whole) if whole.radix() == 10 => whole.as_str(),
            _ => value.as_float()?.as_str(),
        };
        digits.parse().ok().filter(|number: &Self| number.is_finite())
    }
}
