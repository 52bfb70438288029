//! Statistics over the runs of one point. Runs are added in order, so threads change no bit.

use super::quantiles::Quantiles;

/// The numbers that all the quantiles' first buffers may hold together.
const QUANTILE_BUDGET: usize = 1 << 22;

/// Means and spreads by Welford's updates, for each number in the rows of a run.
#[derive(Default)]
pub struct Summary {
    pub runs: u64,
    pub means: Vec<f64>,
    squares: Vec<f64>,
    quantiles: Vec<Quantiles>,
}

impl Summary {
    pub fn add(&mut self, values: &[f64], with_quantiles: bool) {
        if self.runs == 0 {
            (self.means, self.squares) = (values.to_vec(), vec![0.0; values.len()]);
            let capacity = (QUANTILE_BUDGET / values.len().max(1)).clamp(128, 1 << 17) & !1;
            self.quantiles =
                vec![Quantiles::new(capacity); if with_quantiles { values.len() } else { 0 }];
        }
        self.runs += 1;
        let share = 1.0 / self.runs as f64;
        for ((mean, squares), &value) in self.means.iter_mut().zip(&mut self.squares).zip(values) {
            let gap = value - *mean;
            *mean += gap * share;
            *squares += gap * (value - *mean);
        }
        self.quantiles.iter_mut().zip(values).for_each(|(quantiles, &value)| quantiles.add(value));
    }

    /// The sample standard deviation. One run has none.
    pub fn deviation(&self, index: usize) -> f64 {
        (self.squares[index] / (self.runs - 1) as f64).sqrt()
    }

    /// Half the width of the mean's 95% confidence interval.
    pub fn confidence(&self, index: usize) -> f64 {
        student_975(self.runs - 1) * self.deviation(index) / (self.runs as f64).sqrt()
    }

    pub fn quantiles(&self, index: usize) -> [f64; 3] {
        self.quantiles[index].at([0.05, 0.5, 0.95])
    }
}

/// The 97.5% point of Student's t, to four digits: tabled, then by Fisher's (1925) expansion.
fn student_975(freedom: u64) -> f64 {
    const FEW: [f64; 5] = [f64::NAN, 12.7062, 4.3027, 3.1824, 2.7764];
    const SERIES: [f64; 5] = [1.959_964, 2.372_271, 2.822_499, 2.555_850, 1.589_534];
    let series = || SERIES.iter().rev().fold(0.0, |sum, term| sum / freedom as f64 + term);
    FEW.get(freedom as usize).copied().unwrap_or_else(series)
}

#[cfg(test)]
mod tests {
    #[test]
    fn student_matches_the_tables() {
        for (freedom, tabled) in [(5, 2.5706), (10, 2.2281), (30, 2.0423), (1000, 1.9623)] {
            assert!((super::student_975(freedom) - tabled).abs() < 4e-4);
        }
    }
}
