//! Makes a failing case simple, and finds where along each parameter the failure begins.

use super::judge::{Breach, Case, Judge};
use super::report::Threshold;
use super::space::{Dimension, Space};
use crate::table::rounded;

/// The steps in which the way from a default to the end of its range is searched.
const STEPS: u32 = 8;

pub struct Shrinker<'a> {
    pub space: &'a Space,
    pub judge: &'a dyn Judge,
}

impl Shrinker<'_> {
    fn fails(&self, case: &Case, index: usize, value: f64) -> Option<(Case, Breach)> {
        let mut case = case.clone();
        case.point[index] = value;
        let breach = self.space.allows(&case.point).then(|| self.judge.breach(&case))??;
        Some((case, breach))
    }

    /// A case that still fails, with as many defaults as can be, and round numbers near the others.
    pub fn shrink(&self, mut best: (Case, Breach)) -> (Case, Breach) {
        let dimensions = || self.space.dimensions.iter().enumerate();
        for _ in 0..2 {
            for (index, dimension) in dimensions() {
                if best.0.point[index] != dimension.default {
                    best = self.fails(&best.0, index, dimension.default).unwrap_or(best);
                }
            }
        }
        for (index, dimension) in dimensions() {
            let found = best.0.point[index];
            let mut simpler =
                round_numbers(dimension, found).take_while(|_| found != dimension.default);
            best = simpler.find_map(|value| self.fails(&best.0, index, value)).unwrap_or(best);
        }
        best
    }

    /// For each parameter that can break the property alone, the value nearest its default that does.
    pub fn thresholds(&self, seed: u64) -> Vec<Threshold> {
        let base = Case { point: self.space.defaults(), seed };
        if self.judge.breach(&base).is_some() {
            return Vec::new();
        }
        let mut thresholds = Vec::new();
        for (index, dimension) in self.space.dimensions.iter().enumerate() {
            let fails = |value: f64| self.fails(&base, index, value).is_some();
            for end in dimension.bounds.into_iter().filter(|&end| end != dimension.default) {
                let along = |share: f64| {
                    dimension.value(
                        dimension.share(dimension.default + share * (end - dimension.default)),
                    )
                };
                let Some(step) =
                    (1..=STEPS).find(|&step| fails(along(f64::from(step) / f64::from(STEPS))))
                else {
                    continue;
                };
                let (mut holds, mut broken) =
                    (f64::from(step - 1) / f64::from(STEPS), f64::from(step) / f64::from(STEPS));
                for _ in 0..20 {
                    let middle = 0.5 * (holds + broken);
                    *if fails(along(middle)) { &mut broken } else { &mut holds } = middle;
                }
                thresholds.push(Threshold {
                    parameter: dimension.name.clone(),
                    value: along(broken),
                    above: end > dimension.default,
                });
            }
        }
        thresholds
    }
}

/// Numbers from the default toward `found`: those of one digit first, and then `found` with ever more.
fn round_numbers(dimension: &Dimension, found: f64) -> impl Iterator<Item = f64> {
    let mut values: Vec<_> = (1..=12)
        .map(|step| {
            rounded(dimension.default + (found - dimension.default) * f64::from(step) / 12.0, 1)
        })
        .collect();
    values.extend((2..=8).map(|digits| rounded(found, digits)));
    values.dedup();
    values.into_iter().filter(|&value| {
        value != dimension.default && (!dimension.is_whole || value.fract() == 0.0)
    })
}
