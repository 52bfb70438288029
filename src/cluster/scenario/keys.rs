//! The values in one table of a scenario. A number may be a formula in quotes.

use std::ops::{Deref, RangeInclusive};

use toml::de::DeValue;

use super::distribution::Distribution;
use crate::compile::Calculator;
use crate::language::{Diagnostics, Span};
use crate::table::{FileError, Section, Value};

pub type Read<T> = Result<T, FileError>;

pub struct Keys<'a> {
    pub(super) section: Section<'a>,
    pub(super) calculator: &'a Calculator,
    /// The scenario's text, beside which lie the files that it names.
    pub(super) home: &'a Span,
}

#[derive(Clone, Copy)]
pub enum Bound {
    Finite,
    NotNegative,
    Positive,
    /// Above 0, or `inf`.
    Limit,
    Share,
    Percent,
}

enum Formula {
    Number(f64),
    Text(String),
}

impl Value for Formula {
    const KIND: &str = "a number, or a formula in quotes";

    fn from_toml(value: &DeValue) -> Option<Self> {
        let endless = || value.as_float()?.as_str().parse().ok();
        let number = f64::from_toml(value).or_else(endless).map(Self::Number);
        number.or_else(|| String::from_toml(value).map(Self::Text))
    }
}

impl Bound {
    /// What a value must be, if this one is not.
    fn unmet(self, value: f64) -> Option<&'static str> {
        let (holds, words) = match self {
            Self::Finite => (value.is_finite(), "finite"),
            Self::NotNegative => (value.is_finite() && value >= 0.0, "finite and at least 0"),
            Self::Positive => (value.is_finite() && value > 0.0, "finite and above 0"),
            Self::Limit => (value > 0.0, "above 0"),
            Self::Share => ((0.0..=1.0).contains(&value), "from 0 to 1"),
            Self::Percent => ((0.0..=100.0).contains(&value), "from 0 to 100"),
        };
        (!holds).then_some(words)
    }
}

impl<'a> Deref for Keys<'a> {
    type Target = Section<'a>;

    fn deref(&self) -> &Section<'a> {
        &self.section
    }
}

impl<'a> Keys<'a> {
    /// The table under a key, with only these keys in it.
    pub fn table(&self, key: &str, allowed: &[&str]) -> Read<Self> {
        self.inner(self.section(key)?, allowed)
    }

    pub fn tables(&self, key: &str, allowed: &[&str]) -> Read<Vec<Self>> {
        self.sections(key)?.into_iter().map(|section| self.inner(section, allowed)).collect()
    }

    fn inner(&self, section: Section<'a>, allowed: &[&str]) -> Read<Self> {
        section.allow(allowed)?;
        Ok(Self { section, ..*self })
    }

    pub fn number(&self, key: &str, bound: Bound) -> Read<Option<f64>> {
        self.get(key)?.map(|formula| self.evaluate(key, formula, bound)).transpose()
    }

    pub fn numbers<const N: usize>(&self, key: &str, bound: Bound) -> Read<Option<[f64; N]>> {
        let values = self.list(key)?.into_iter().map(|formula| self.evaluate(key, formula, bound));
        let fitted = values.collect::<Read<Vec<_>>>()?.try_into().map(Some);
        fitted.or_else(|_| match self.has(key) {
            true => Err(self.error(key, format!("`{key}` must be a list of {N} numbers"))),
            false => Ok(None),
        })
    }

    pub fn count(&self, key: &str, range: RangeInclusive<u64>) -> Read<Option<u64>> {
        self.get(key)?.map(|formula| self.whole(key, formula, &range)).transpose()
    }

    pub fn counts(&self, key: &str, range: RangeInclusive<u64>) -> Read<Vec<u64>> {
        self.list(key)?.into_iter().map(|formula| self.whole(key, formula, &range)).collect()
    }

    /// A number or a distribution, all of whose values are within the bound.
    pub fn distribution(&self, key: &str, bound: Bound) -> Read<Option<Distribution>> {
        let distribution = match self.get(key)? {
            None => return Ok(None),
            Some(Formula::Number(value)) => Distribution::Constant(value),
            Some(Formula::Text(text)) => {
                self.understand(key, &text, |text| Distribution::parse(text, self.calculator))?
            }
        };
        for value in distribution.extremes() {
            if let Some(words) = bound.unmet(value) {
                return Err(self.error(
                    key,
                    format!("`{key}` could come out as {value:?}; it must be {words}"),
                ));
            }
        }
        Ok(Some(distribution))
    }

    /// Reads the text of a key in the model language.
    pub fn understand<T>(
        &self,
        key: &str,
        text: &str,
        read: impl FnOnce(&Span) -> Result<T, Diagnostics>,
    ) -> Read<T> {
        let text = self.home.beside(text, !self.is_changed(key));
        let declaring = "add it to [parameters] or, if it is a distribution, write it alone";
        read(&text).map_err(|it| self.error(key, format!("in `{key}`, {}", it.in_brief(declaring))))
    }

    pub fn missing(&self, key: &str, example: &str) -> FileError {
        self.error(key, format!("`{key}` is missing; add a line such as `{key} = {example}`"))
    }

    fn evaluate(&self, key: &str, formula: Formula, bound: Bound) -> Read<f64> {
        let value = match formula {
            Formula::Number(value) => value,
            Formula::Text(text) => self.understand(key, &text, |it| self.calculator.number(it))?,
        };
        match bound.unmet(value) {
            Some(words) => {
                Err(self.error(key, format!("`{key}` cannot be {value}; it must be {words}")))
            }
            // A zero has no sign, so that its bits sort first.
            None => Ok(value + 0.0),
        }
    }

    fn whole(&self, key: &str, formula: Formula, range: &RangeInclusive<u64>) -> Read<u64> {
        let value = self.evaluate(key, formula, Bound::Finite)?;
        // A formula such as `0.3*n` may miss its whole number by rounding.
        let nearest = value.round();
        if (value - nearest).abs() <= 1e-14 * nearest && range.contains(&(nearest as u64)) {
            return Ok(nearest as u64);
        }
        let (least, most) = (range.start(), range.end());
        let remedy = format!("it must be a whole number from {least} to {most}");
        Err(self.error(key, format!("`{key}` cannot be {value}; {remedy}")))
    }
}
