//! The native part of the Python package. It converts values and nothing more: the library computes,
//! and `python/lagflow` gives it the manners of Python.

mod arrays;
mod errors;
mod figure;
mod reports;
mod rows;
mod study;
mod working;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        figure::Figure,
        rows::Rows,
        study::{Prepared, Study},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn built_in() -> Vec<(&'static str, &'static str)> {
        lagflow::BuiltInModel::all().map(|model| (model.name, model.summary())).collect()
    }

    #[pyfunction]
    fn command(py: Python<'_>, words: Vec<OsString>) -> u8 {
        let status = py.detach(|| lagflow::cli::main(words));
        // Only a Rust program does this by itself as it ends.
        _ = std::io::stdout().flush();
        status
    }
}
