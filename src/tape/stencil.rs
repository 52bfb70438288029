//! A pattern prepared for a loop over its rows.

use std::ops::Range;

use super::lanes::each;
use super::op::Fold;
use super::pattern::Pattern;

/// Elements in one turn of a loop over a family.
pub(super) const TURN: usize = 32;

/// On a lattice most rows are the row before, shifted by one. A run of such rows is summed with
/// plain vector loads, and needs the positions of its first row only.
#[derive(Debug)]
pub(super) enum Stencil {
    Scattered(Pattern, Fold),
    Runs {
        /// The rows of each run, and where the positions of its first row are.
        runs: Vec<(Range<u32>, Range<u32>)>,
        positions: Vec<u32>,
        /// For each turn, the run that it starts in.
        first_runs: Vec<u32>,
    },
}

impl Stencil {
    pub fn new(pattern: &Pattern, fold: Fold) -> Self {
        let (mut runs, mut positions, mut first_runs) =
            (Vec::<(Range<u32>, Range<u32>)>::new(), Vec::new(), Vec::new());
        for row in 0..pattern.rows() {
            let own = pattern.row(row);
            let follows = |before: &[u32]| {
                before.len() == own.len() && before.iter().zip(own).all(|(a, b)| a + 1 == *b)
            };
            let is_hopeless = fold != Fold::Sum || 4 * runs.len() > pattern.rows();
            match runs.last_mut() {
                Some((rows, _)) if follows(pattern.row(row - 1)) => rows.end += 1,
                _ if is_hopeless => return Self::Scattered(pattern.clone(), fold),
                _ => {
                    let first = positions.len() as u32;
                    positions.extend(own);
                    runs.push((row as u32..row as u32 + 1, first..positions.len() as u32));
                }
            }
            if row % TURN == 0 {
                first_runs.push(runs.len() as u32 - 1);
            }
        }
        Self::Runs { runs, positions, first_runs }
    }

    /// Fills `out` with `len` rows from `first`, which starts a turn. It needs room for two
    /// turns, since a run is summed for a whole one, and what is too much is overwritten.
    #[inline(always)]
    pub fn gather(&self, source: &[f64], first: usize, len: usize, out: &mut [f64]) {
        let (runs, positions) = match self {
            Self::Runs { runs, positions, first_runs } => {
                (&runs[first_runs[first / TURN] as usize..], positions)
            }
            Self::Scattered(pattern, fold) => {
                for (offset, slot) in out[..len].iter_mut().enumerate() {
                    *slot = pattern.fold_row(first + offset, *fold, source);
                }
                return;
            }
        };
        let mut done = 0;
        for (rows, own) in runs {
            let (shift, count) =
                (first + done - rows.start as usize, (rows.end as usize - first).min(len) - done);
            let starts = &positions[own.start as usize..own.end as usize];
            let is_inside = |&start: &u32| start as usize + shift + TURN <= source.len();
            if count == TURN || (count > 2 && starts.iter().all(is_inside)) {
                let mut sum = [0.0; TURN];
                for &start in starts {
                    let values = &source[start as usize + shift..][..TURN];
                    sum = each!(|i| sum[i] + values[i]);
                }
                out[done..][..TURN].copy_from_slice(&sum);
            } else {
                for (offset, slot) in (shift..).zip(&mut out[done..done + count]) {
                    *slot = 0.0;
                    for &start in starts {
                        *slot += source[start as usize + offset];
                    }
                }
            }
            done += count;
            if done == len {
                break;
            }
        }
    }
}
