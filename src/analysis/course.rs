//! Whether one value settles, oscillates or grows, in a run or an ensemble.

use crate::solve::largest;

/// What still moves by less than this share of its size, and is slowing down, has settled.
const SETTLED: f64 = 1e-4;

/// The settling time is when every value stays within this share of its size from its last.
const BAND: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Trend {
    Settled,
    Unclear,
    Oscillating,
    Growing,
}

/// How one value goes in one run.
pub struct Course {
    pub trend: Trend,
    pub column: usize,
    /// How far it moves in the last quarter.
    pub swing: f64,
    pub last: f64,
    pub settling: f64,
}

fn quarters(values: &[f64]) -> [&[f64]; 4] {
    let end = |quarter: usize| (values.len() - 1) * quarter / 4;
    [0, 1, 2, 3].map(|quarter| &values[end(quarter)..=end(quarter + 1)])
}

fn range(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MIN, f64::max)
        - values.iter().copied().fold(f64::MAX, f64::min)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn deviation(values: &[f64]) -> f64 {
    let middle = mean(values);
    (values.iter().map(|value| (value - middle).powi(2)).sum::<f64>() / (values.len() - 1) as f64)
        .sqrt()
}

/// The last time that a value is further than `band` from `level`.
fn settling(times: &[f64], values: &[f64], level: f64, band: f64) -> f64 {
    values
        .iter()
        .rposition(|value| (value - level).abs() > band)
        .map_or(times[0], |row| times[(row + 1).min(times.len() - 1)])
}

impl Course {
    /// A size below `floor` counts as that, and `noise` is the share of it that the solver may err by.
    pub fn of_run(times: &[f64], values: &[f64], column: usize, floor: f64, noise: f64) -> Self {
        let (parts, last, scale) =
            (quarters(values), values[values.len() - 1], largest(values).max(floor));
        let [_, second, third, swing] = parts.map(range);
        let drifts = (last - parts[3][0]).abs() > 0.9 * swing
            && (parts[3][0] - parts[2][0]).abs() > 0.9 * third;
        let is_slowing = swing <= 0.8 * third || swing <= 1e-12 * scale;
        let is_mere_noise =
            !drifts && swing <= noise.min(SETTLED) * scale && swing <= 3.0 * second.max(third);
        let middle = mean(parts[3]);
        let crossings =
            parts[3].windows(2).filter(|pair| (pair[0] > middle) != (pair[1] > middle)).count();
        let trend = match () {
            () if swing <= SETTLED * scale && (is_slowing || is_mere_noise) => Trend::Settled,
            () if largest(parts[3]) > 1.1 * largest(parts[2])
                && swing >= 0.95 * third
                && largest(parts[3]) >= scale =>
            {
                Trend::Growing
            }
            () if crossings >= 4 && swing >= 0.9 * second => Trend::Oscillating,
            () => Trend::Unclear,
        };
        Self { trend, column, swing, last, settling: settling(times, values, last, BAND * scale) }
    }

    /// Compares the mean and the spread over the runs in the last quarter with those in the second.
    pub fn of_ensemble(times: &[f64], runs: &[Vec<f64>], column: usize) -> Self {
        let across = |statistic: fn(&[f64]) -> f64| -> Vec<f64> {
            (0..times.len())
                .map(|row| statistic(&runs.iter().map(|run| run[row]).collect::<Vec<_>>()))
                .collect()
        };
        let (means, spreads, root) = (across(mean), across(deviation), (runs.len() as f64).sqrt());
        let shifts: Vec<_> =
            runs.iter().map(|run| mean(quarters(run)[3]) - mean(quarters(run)[1])).collect();
        let ([_, earlier, _, spread], level, slack) =
            (quarters(&spreads).map(mean), mean(quarters(&means)[3]), SETTLED * largest(&means));
        let (swing, error) = (range(quarters(&means)[3]), largest(quarters(&spreads)[3]) / root);
        let is_shifted = mean(&shifts).abs() > 4.0 * deviation(&shifts) / root + slack;
        let trend = match () {
            () if spread > 1.25 * earlier + slack
                || (is_shifted && level.abs() > 1.5 * mean(quarters(&means)[1]).abs()) =>
            {
                Trend::Growing
            }
            () if is_shifted || earlier > 1.25 * spread + slack => Trend::Unclear,
            () if swing > 9.0 * error + slack => Trend::Oscillating,
            () => Trend::Settled,
        };
        Self {
            trend,
            column,
            swing,
            last: level,
            settling: settling(
                times,
                &means,
                level,
                BAND * largest(&means) + 4.5 * largest(&spreads) / root,
            ),
        }
    }
}
