//! The points of a sweep that failed, in words that can be stored.

use serde::{Deserialize, Serialize};

use crate::study::Report;

/// The points that failed among some of a sweep's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Failures {
    /// How many there are.
    pub count: u64,
    /// The first of them.
    pub first: Option<FailedPoint>,
}

/// A point that failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedPoint {
    /// Its parameters, as in `at tau = 3`.
    pub point: String,
    /// When, where and why it failed.
    pub cause: String,
    /// What to try next.
    pub remedy: String,
}

impl Failures {
    /// These, and then those among later points.
    pub(super) fn followed_by(&self, later: Self) -> Self {
        Self { count: self.count + later.count, first: self.first.clone().or(later.first) }
    }
}

impl From<&Report> for Failures {
    fn from(report: &Report) -> Self {
        let first = report.first_failure.as_ref().map(|(point, failure)| FailedPoint {
            point: point.clone(),
            cause: failure.to_string(),
            remedy: failure.remedy().into(),
        });
        Self { count: report.failed, first }
    }
}
