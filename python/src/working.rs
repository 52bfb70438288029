//! Computes without holding up other Python threads, and stops at Ctrl-C.

use std::cell::Cell;
use std::rc::Rc;

use pyo3::prelude::*;

/// Does `work` with the interpreter released, unless a signal's handler raises an exception first.
pub fn working<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    py.detach(|| {
        let raised = Rc::new(Cell::new(None));
        let noted = raised.clone();
        let should_stop = move || {
            // An interpreter that is shutting down has no more signals to handle.
            let exception = Python::try_attach(|py| py.check_signals().err()).flatten();
            exception.map(|exception| noted.set(Some(exception))).is_some()
        };
        lagflow::interruptible(should_stop, work)
            .ok_or_else(|| raised.take().expect("only an exception stops the work"))
    })
}
