//! Finds the columns of a result by the names that a model uses.

use crate::language::{Diagnostic, canonical};
use crate::table::{Table, suggestion};

/// The positions of the columns that a name stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Columns {
    /// The column of that name.
    One(usize),
    /// The members of the family of that name.
    Family(Vec<usize>),
}

impl Table {
    /// The column or the family with this name, where a Greek letter is the same as its spelling.
    pub fn find(&self, name: &str) -> Result<Columns, Diagnostic> {
        if let Some(column) = self.position(name) {
            return Ok(Columns::One(column));
        }
        let (wanted, mut members) = (canonical(name), Vec::new());
        for (column, known) in self.names().iter().enumerate() {
            match canonical(known).strip_prefix(&wanted) {
                Some("") => return Ok(Columns::One(column)),
                Some(rest) if are_indices(rest) => members.push(column),
                _ => {}
            }
        }
        if members.is_empty() {
            let fault = Diagnostic::new(format!("there is no column `{name}`"));
            return Err(fault.help(suggestion(name, self.names())));
        }
        Ok(Columns::Family(members))
    }
}

/// Whether this is like `[2][1]`, and so not the rest of a formula such as `q[1] - q[2]`.
fn are_indices(text: &str) -> bool {
    let inside = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    inside.is_some_and(|inside| inside.split("][").all(|index| index.parse::<i64>().is_ok()))
}
