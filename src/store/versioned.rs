//! JSON that every later release must be able to open.

use serde::de::DeserializeOwned;
use serde_json::Value;

/// An object that says, under one key, what it is and which version of that format it has.
pub trait Versioned: DeserializeOwned {
    const KEY: &str;
    /// The version that this release writes. A release that raises it must still read the others.
    const FORMAT: u64;
}

/// The object in `text`, or else what is wrong, as the end of a sentence about it.
pub fn parse<T: Versioned>(text: &[u8]) -> Result<T, String> {
    let damaged = |error| format!("is damaged ({error})");
    let value: Value = serde_json::from_slice(text).map_err(damaged)?;
    match value[T::KEY].as_u64() {
        Some(format) if format == T::FORMAT => serde_json::from_value(value).map_err(damaged),
        Some(format) => Err(format!("has format {format}, which needs a later lagflow")),
        None => Err("was not written by lagflow".into()),
    }
}
