//! A formula in the metrics of a simulated cluster.

use crate::cluster::{METRICS, Metrics};
use crate::compile::Calculator;
use crate::language::syntax::Expr;
use crate::language::{Diagnostics, Model};
use crate::table::rounded;

pub enum Metric {
    /// By its place among the metrics.
    Plain(usize),
    /// With the places of those that it uses.
    Formula(Expr, Vec<usize>),
}

fn place_of(expr: &Expr) -> Option<usize> {
    let name = &expr.reference().filter(|reference| reference.is_bare())?.name.key;
    METRICS.iter().position(|metric| metric == name)
}

impl Metric {
    /// A model that declares the metrics, for checking formulas.
    pub fn names() -> Model {
        Calculator::new(&METRICS.map(|name| (name, 1.0))).model()
    }

    pub fn is_named_by(expr: &Expr) -> bool {
        place_of(expr).is_some()
    }

    /// Takes a formula that has been checked against the [names](Self::names).
    pub fn new(formula: &Expr) -> Result<Self, Diagnostics> {
        let mut used = Vec::new();
        formula.any(&mut |part| {
            used.extend(place_of(part));
            false
        });
        used.sort_unstable();
        used.dedup();
        let metric =
            place_of(formula).map_or_else(|| Self::Formula(formula.clone(), used), Self::Plain);
        metric.value(&[1.0; METRICS.len()]).map(|_| metric)
    }

    /// The values that a formula rests on, to end a sentence with.
    pub fn grounds(&self, metrics: &Metrics) -> String {
        let Self::Formula(_, used) = self else { return String::new() };
        used.iter().map(|&at| format!(", {} = {}", METRICS[at], rounded(metrics[at], 7))).collect()
    }

    /// A formula has no value if a metric in it has none.
    pub fn value(&self, metrics: &Metrics) -> Result<f64, Diagnostics> {
        match self {
            Self::Plain(place) => Ok(metrics[*place]),
            Self::Formula(_, used) if used.iter().any(|&at| !metrics[at].is_finite()) => {
                Ok(f64::NAN)
            }
            Self::Formula(formula, used) => {
                let numbers: Vec<_> = used.iter().map(|&at| (METRICS[at], metrics[at])).collect();
                Calculator::new(&numbers).value(formula)
            }
        }
    }
}
