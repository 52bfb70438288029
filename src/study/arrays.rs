//! Parameters whose values are an array of numbers, and not text.

use super::question::Study;
use crate::compile::{Setting, Value};
use crate::language::Diagnostics;

impl Study {
    /// Gives each member of a family its own value, in the order of the indices.
    pub fn set_members(mut self, family: &str, values: &[f64]) -> Result<Self, Diagnostics> {
        let setting = self.numeric_setting(family, Value::Members(values.into()))?;
        self.request.add(setting)?;
        Ok(self)
    }

    /// Sweeps a parameter over these values.
    pub fn vary_over(self, name: &str, values: &[f64]) -> Result<Self, Diagnostics> {
        // This text has the fewest digits that read back as the same number.
        let list: Vec<_> = values.iter().map(f64::to_string).collect();
        self.vary(&format!("{name}={}", list.join(",")))
    }

    /// A setting for a parameter that takes numbers.
    pub(super) fn numeric_setting(&self, name: &str, value: Value) -> Result<Setting, Diagnostics> {
        self.refuse_scenario("an open parameter or an array of members")?;
        let (target, symbol, _) = self.request.split_setting("--set", &format!("{name}=…"))?;
        let refuse = |cause: &str, remedy| Err(target.span.error(cause).help(remedy).into());
        if self.request.takes_words(symbol) {
            refuse("this takes no numbers", "give it text, such as `ring(8)` or a file's name")
        } else if value.is_for_members() && !target.indices.is_empty() {
            refuse("one member cannot have an array of values", "leave out the index")
        } else {
            Ok(Setting { target, symbol, value })
        }
    }
}
