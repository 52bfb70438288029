//! One of the parts that a sweep is cut into.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::study::{Plan, Shape};
use crate::table::Column;

/// One of several runs of consecutive points, written `2/8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    number: u64,
    count: u64,
}

impl Shard {
    /// The most shards that a sweep may have.
    pub const MOST: u64 = 1_000_000;

    /// The shard that is all of a sweep.
    pub const WHOLE: Self = Self { number: 1, count: 1 };

    /// Which it is, counting from 1.
    pub fn number(self) -> u64 {
        self.number
    }

    /// How many the sweep has.
    pub fn count(self) -> u64 {
        self.count
    }

    /// Its share of so many points.
    pub fn points(self, total: u64) -> Range<u64> {
        total * (self.number - 1) / self.count..total * self.number / self.count
    }

    pub(crate) fn all(count: u64) -> impl Iterator<Item = Self> {
        (1..=count).map(move |number| Self { number, count })
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/').map(|(number, count)| (number.parse(), count.parse()));
        match parts {
            Some((Ok(number @ 1..), Ok(count @ ..=Self::MOST))) if number <= count => {
                Ok(Self { number, count })
            }
            _ => Err(format!(
                "write I/N, as in 2/8: I counts from 1 to N, and N is at most {}",
                Self::MOST
            )),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

/// Rising numbers for a message: `2, 5-9`.
pub fn listed(numbers: &[u64]) -> String {
    let run = |run: &[u64]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(run).collect::<Vec<_>>().join(", ")
}

/// What a shard carries so that it can be merged and drawn without its model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub shard: Shard,
    pub columns: Vec<Column>,
    pub form: Form,
}

/// What a figure must know of a study, beyond its rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    #[serde(with = "StoredShape")]
    pub shape: Shape,
    /// For each varied parameter, whether its scale is logarithmic.
    pub logarithmic: Vec<bool>,
    pub is_scattered: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Shape", rename_all = "lowercase")]
enum StoredShape {
    Run,
    Ensemble,
    Measures,
    Times,
    Events,
}

impl Form {
    pub fn of(plan: &Plan) -> Self {
        let logarithmic = plan.axes().map(|(_, is_log)| is_log).collect();
        Self { shape: plan.shape(), logarithmic, is_scattered: plan.is_scattered() }
    }
}
