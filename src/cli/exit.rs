//! How the command ends when it does not succeed.

use std::io::{self, Write};

use crate::figure::FigureError;
use crate::{Diagnostic, Diagnostics, Error};

pub enum Exit {
    /// Whoever read the output has all that they want.
    Closed,
    /// A property is violated or undecided, as the report has said.
    NotHeld,
    BadInput(String),
    SolveFailed(String),
}

impl Exit {
    pub fn bad_input(cause: impl std::fmt::Display) -> Self {
        Self::BadInput(format!("error: {cause}"))
    }

    pub fn report(self) -> u8 {
        let (status, message) = match self {
            Self::Closed => return 0,
            Self::NotHeld => return 1,
            Self::BadInput(message) => (2, message),
            Self::SolveFailed(message) => (3, message),
        };
        say(&message);
        status
    }
}

/// Writes a line to standard error, which may be closed.
pub fn say(message: &str) {
    _ = writeln!(io::stderr(), "{message}");
}

impl From<Error> for Exit {
    fn from(error: Error) -> Self {
        match error {
            Error::Output(error) => error.into(),
            Error::Solve { .. } => Self::SolveFailed(error.to_string()),
            _ => Self::BadInput(error.to_string()),
        }
    }
}

impl From<io::Error> for Exit {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe {
            Self::Closed
        } else {
            Self::bad_input(error)
        }
    }
}

impl From<Diagnostics> for Exit {
    fn from(faults: Diagnostics) -> Self {
        Self::BadInput(faults.to_string())
    }
}

impl From<Diagnostic> for Exit {
    fn from(fault: Diagnostic) -> Self {
        Self::BadInput(fault.to_string())
    }
}

impl From<FigureError> for Exit {
    fn from(error: FigureError) -> Self {
        Self::bad_input(error)
    }
}
