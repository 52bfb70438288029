//! The weighted slopes of all stages of one small solve, summed as each slope becomes known.
//!
//! Such a solve has neither lanes nor states to fill its vectors with, so the stages fill them.
//! Each sum takes its terms in the same order as on lanes, and has the same bits.

use super::tableau::Tableau;
use crate::tape::{Row, each};

const GROUP: usize = 8;

pub struct StageSums {
    /// For each slope, its weights in each group of stages that are still to come.
    weights: Vec<Vec<Row<GROUP>>>,
    /// By group and then by state.
    sums: Vec<Row<GROUP>>,
}

impl StageSums {
    pub fn new(Tableau { stages, .. }: &Tableau, states: usize) -> Self {
        let weight = |row: Option<&&[f64]>, slope| row.and_then(|row| row.get(slope).copied());
        let of_slope = |slope: usize| {
            let of_group = |rows: &[&[f64]]| each!(|i| weight(rows.get(i), slope).unwrap_or(0.0));
            stages.chunks(GROUP).skip(slope / GROUP).map(of_group).collect()
        };
        let sums = vec![[0.0; GROUP]; stages.len().div_ceil(GROUP) * states];
        Self { weights: (0..stages.len()).map(of_slope).collect(), sums }
    }

    /// Takes in the slopes of one stage, and writes the states of the next.
    #[inline(always)]
    pub fn next(
        &mut self,
        stage: usize,
        slopes: &[f64],
        before: &[f64],
        length: f64,
        out: &mut [f64],
    ) {
        let (count, all) = (slopes.len(), &self.weights[stage]);
        let sums = &mut self.sums[stage / GROUP * count..];
        for (state, (slope, out)) in slopes.iter().zip(out).enumerate() {
            for (group, weights) in all.iter().enumerate() {
                let sum = &mut sums[group * count + state];
                let old = if stage == 0 { [0.0; GROUP] } else { *sum };
                *sum = each!(|i| weights[i].mul_add(*slope, old[i]));
            }
            if let Some(start) = before.get(state) {
                *out = length.mul_add(sums[state][stage % GROUP], *start);
            }
        }
    }
}
