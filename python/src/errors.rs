//! The library's errors, as the exceptions of `lagflow/_errors.py`.

use std::fmt::Display;
use std::io;

use lagflow::figure::FigureError;
use lagflow::{Diagnostic, Diagnostics, Error};
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(lagflow._errors, InputError);
import_exception!(lagflow._errors, SolveError);

/// Python names the kind of error itself.
fn message(error: &impl Display) -> String {
    let text = error.to_string();
    text.strip_prefix("error: ").unwrap_or(&text).into()
}

/// Bad input that has no place in a text.
pub fn refusal(cause: impl Display) -> PyErr {
    InputError::new_err(message(&cause))
}

pub fn raised(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let text = message(&error);
    match error {
        Error::Input(faults) => InputError::new_err((text, fields(&faults))),
        Error::Solve { failure, run } => {
            let (time, remedy) =
                (Some(failure.time).filter(|time| !time.is_nan()), failure.remedy());
            SolveError::new_err((text, time, failure.subject, remedy, run))
        }
        Error::Output(error) => unwritten(error),
        _ => refusal(text),
    }
}

fn unwritten(error: io::Error) -> PyErr {
    error.downcast::<FigureError>().map_or_else(PyErr::from, refusal)
}

type Fields = (String, Option<String>, Option<String>, Option<usize>, Option<usize>);

fn fields(faults: &Diagnostics) -> Vec<Fields> {
    let of_one = |fault: &Diagnostic| {
        let place = fault.place();
        (
            fault.message().into(),
            fault.remedy().map(String::from),
            place.map(|(source, ..)| source.into()),
            place.map(|(_, line, _)| line),
            place.map(|(.., column)| column),
        )
    };
    faults.iter().map(of_one).collect()
}
