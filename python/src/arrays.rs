//! Numbers cross the boundary as the bytes of doubles, which NumPy reads without a copy.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyByteArray;

const SIZE: usize = size_of::<f64>();

pub fn unpacked(bytes: &[u8]) -> Vec<f64> {
    bytes.as_chunks::<SIZE>().0.iter().map(|&number| f64::from_ne_bytes(number)).collect()
}

/// A NumPy array of `count` numbers.
pub fn array(
    py: Python<'_>,
    count: usize,
    numbers: impl Iterator<Item = f64>,
) -> PyResult<Bound<'_, PyAny>> {
    static FROM_BUFFER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let buffer = PyByteArray::new_with(py, count * SIZE, |bytes| {
        let slots = bytes.as_chunks_mut::<SIZE>().0;
        slots.iter_mut().zip(numbers).for_each(|(slot, number)| *slot = number.to_ne_bytes());
        Ok(())
    })?;
    FROM_BUFFER.import(py, "numpy", "frombuffer")?.call1((buffer,))
}
