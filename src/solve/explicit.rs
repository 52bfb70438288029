//! The arithmetic of an explicit Runge-Kutta step, on all lanes at once.
//!
//! Every array is flat: all lanes of the first state, then of the second, and so on. The kernels go
//! through them [`WIDTH`] numbers at a time, whether those are lanes or the states of one solve.

use std::ops::Range;

use super::clock::larger;
use super::dense::{Dense, Strided};
use super::tableau::Tableau;
use crate::tape::{Choice, Row, Rows, WIDTH, each};

pub struct Stages<const L: usize> {
    pub tableau: &'static Tableau,
    states: usize,
    pub before: Rows<L>,
    pub after: Rows<L>,
    /// The absolute tolerances.
    pub floors: Rows<L>,
    /// The slopes of each stage in turn.
    slopes: Rows<L>,
    coefficients: Rows<L>,
    stage_weights: Vec<Weights>,
    error_weights: Vec<Weights>,
    dense_weights: Vec<Weights>,
}

/// The weights that are not zero, each with the offset of its stage among the flat slopes.
type Weights = Vec<(usize, f64)>;

/// Runs `$work` for each turn of `$range`, with `$at` its offset and `$n` its constant length.
macro_rules! in_turns {
    ($range:expr, |$at:ident, $n:ident| $work:expr) => {{
        let Range { start: mut $at, end } = $range;
        while $at + WIDTH <= end {
            const $n: usize = WIDTH;
            $work;
            $at += WIDTH;
        }
        while L == 1 && $at < end {
            const $n: usize = 1;
            $work;
            $at += 1;
        }
    }};
}

/// Runs `$work` with the few weights of a low-order method as an array, whose loop is unrolled
/// and whose values stay in registers.
macro_rules! unrolled {
    ($weights:ident => $work:expr) => {
        unrolled!($weights => $work, 1 2 3 4 5 6 7)
    };
    ($weights:ident => $work:expr, $($count:literal)*) => {
        $(if let Ok($weights) = <[(usize, f64); $count]>::try_from($weights.as_slice()) {
            let $weights = &$weights;
            $work
        } else)* {
            $work
        }
    };
}

#[inline(always)]
fn turn<const N: usize>(values: &[f64], at: usize) -> &Row<N> {
    values[at..at + N].try_into().expect("the slice has that length")
}

#[inline(always)]
fn put<const N: usize>(values: &mut [f64], at: usize, row: Row<N>) {
    values[at..at + N].copy_from_slice(&row);
}

#[inline(always)]
fn weighted<const N: usize>(weights: &[(usize, f64)], slopes: &[f64], at: usize) -> Row<N> {
    let mut sum = [0.0; N];
    for &(stage, weight) in weights {
        let slope = turn::<N>(slopes, stage + at);
        sum = each!(|i| weight.mul_add(slope[i], sum[i]));
    }
    sum
}

/// The dense output for one turn of arrays that have `size` numbers.
#[inline(always)]
fn interpolate_turn<const N: usize>(
    rows: &[Weights],
    slopes: &[f64],
    coefficients: &mut [f64],
    size: usize,
    at: usize,
    lengths: Row<N>,
) {
    let first = *turn::<N>(slopes, at);
    put::<N>(coefficients, at, each!(|i| lengths[i] * first[i]));
    for (power, weights) in (1..).zip(rows) {
        // The weights are large and cancel, so differences keep a straight line straight.
        let mut sum = [0.0; N];
        unrolled!(weights => for &(stage, weight) in weights {
            let slope = turn::<N>(slopes, stage + at);
            sum = each!(|i| weight.mul_add(slope[i] - first[i], sum[i]));
        }, 6);
        put::<N>(coefficients, power * size + at, each!(|i| lengths[i] * sum[i]));
    }
}

impl<const L: usize> Stages<L> {
    pub fn new(tableau: &'static Tableau, states: usize) -> Self {
        let sparse = |rows: &[&[f64]]| -> Vec<Weights> {
            let offsets = || (0..).map(|stage| stage * states * L);
            rows.iter()
                .map(|row| {
                    offsets().zip(row.iter().copied()).filter(|term| term.1 != 0.0).collect()
                })
                .collect()
        };
        let rows = |arrays: usize| Rows::zeros(arrays * states);
        Self {
            tableau,
            states,
            before: rows(1),
            after: rows(1),
            floors: rows(1),
            slopes: rows(tableau.nodes.len()),
            coefficients: rows(tableau.degree()),
            stage_weights: sparse(tableau.stages),
            error_weights: sparse(
                &[tableau.errors, &[tableau.defect][..usize::from(!tableau.defect.is_empty())]]
                    .concat(),
            ),
            dense_weights: sparse(tableau.dense),
        }
    }

    #[inline(always)]
    pub fn slope(&self, stage: usize) -> &[Row<L>] {
        &self.slopes[stage * self.states..][..self.states]
    }

    #[inline(always)]
    pub fn slope_mut(&mut self, stage: usize) -> &mut [Row<L>] {
        &mut self.slopes[stage * self.states..][..self.states]
    }

    /// Writes the states at which `stage` is evaluated. Only the `controlled` ones are read there.
    #[inline(always)]
    pub fn stage_states(
        &mut self,
        stage: usize,
        controlled: usize,
        lengths: &Row<L>,
        out: &mut [Row<L>],
    ) {
        let (weights, out, lengths) =
            (&self.stage_weights[stage - 1], out.as_flattened_mut(), *lengths);
        let (before, slopes) = (self.before.as_flattened(), self.slopes.as_flattened());
        let needed = if stage == self.tableau.solution { before.len() } else { controlled * L };
        unrolled!(weights => in_turns!(0..needed, |at, N| {
            let (sum, start) = (weighted::<N>(weights, slopes, at), turn::<N>(before, at));
            put::<N>(out, at, each!(|i| lengths[i % L].mul_add(sum[i], start[i])));
        }));
        if stage == self.tableau.solution {
            let after = self.after.as_flattened_mut();
            in_turns!(0..before.len(), |at, N| put::<N>(after, at, *turn(out, at)));
        }
    }

    /// For each lane, the largest error of its first `controlled` states in units of the
    /// tolerance, and the largest of those states. The error is NaN if any is.
    #[inline(always)]
    pub fn errors(&self, controlled: usize, lengths: &Row<L>, rtol: &Row<L>) -> [Row<L>; 2] {
        let [before, after, slopes, floors] = [
            self.before.as_flattened(),
            self.after.as_flattened(),
            self.slopes.as_flattened(),
            self.floors.as_flattened(),
        ];
        let (mut norms, mut magnitude) = ([[0.0; L]; 3], [0.0; L]);
        for (weights, norm) in self.error_weights.iter().zip(&mut norms) {
            // As whole numbers, the bits of sizes are in order, and those of NaN are the largest.
            let (mut worst, mut largest) = ([0; WIDTH], [0.0; WIDTH]);
            in_turns!(0..controlled * L, |at, N| {
                let error = unrolled!(weights => weighted::<N>(weights, slopes, at), 7);
                let (old, new, atol) =
                    (turn::<N>(before, at), turn::<N>(after, at), turn::<N>(floors, at));
                let scale: Row<N> =
                    each!(|i| rtol[i % L].mul_add(larger(old[i].abs(), new[i].abs()), atol[i]));
                for i in 0..N {
                    worst[i] = i64::max(worst[i], (error[i] / scale[i]).abs().to_bits() as i64);
                    largest[i] = larger(new[i].abs(), largest[i]);
                }
            });
            if L == 1 {
                worst[0] = worst.into_iter().fold(0, i64::max);
                largest[0] = if controlled < WIDTH {
                    largest[0]
                } else {
                    largest.into_iter().fold(0.0, larger)
                };
            }
            (*norm, magnitude) =
                (each!(|i| f64::from_bits(worst[i] as u64) * lengths[i]), each!(|i| largest[i]));
        }
        let [high, low, defect] = norms;

        if self.error_weights.len() == 1 {
            return [high, magnitude];
        }
        let blended: Row<L> = each!(|i| high[i] * high[i]
            / (high[i] * high[i] + 0.01 * low[i] * low[i] + f64::MIN_POSITIVE).sqrt());
        [each!(|i| larger(defect[i], blended[i]) + 0.0 * defect[i]), magnitude]
    }

    /// Computes the dense output of some states.
    #[inline(always)]
    pub fn interpolate(&mut self, states: Range<usize>, lengths: &Row<L>) {
        let (slopes, coefficients, size) =
            (self.slopes.as_flattened(), self.coefficients.as_flattened_mut(), self.states * L);
        in_turns!(states.start * L..states.end * L, |at, N| {
            interpolate_turn::<N>(
                &self.dense_weights,
                slopes,
                coefficients,
                size,
                at,
                each!(|i| lengths[i % L]),
            );
        });
    }

    /// Computes the dense output of all states in one lane.
    #[inline(always)]
    pub fn interpolate_lane(&mut self, lane: usize, length: f64) {
        let (slopes, coefficients, size) =
            (self.slopes.as_flattened(), self.coefficients.as_flattened_mut(), self.states * L);
        for at in (lane..size).step_by(L) {
            interpolate_turn(&self.dense_weights, slopes, coefficients, size, at, [length]);
        }
    }

    /// Writes the states at the same fraction of each lane's step, rounded as [`Dense::at`] does.
    #[inline(always)]
    pub fn states_at(&self, fractions: &Row<L>, out: &mut [Row<L>]) {
        let (before, coefficients) = (self.before.as_flattened(), self.coefficients.as_flattened());
        let (degree, size, out) = (self.tableau.degree(), self.states * L, out.as_flattened_mut());
        in_turns!(0..size, |at, N| {
            let mut sum = [0.0; N];
            for power in (0..degree).rev() {
                let term = turn::<N>(coefficients, power * size + at);
                sum = each!(|i| (sum[i] + term[i]) * fractions[i % L]);
            }
            let start = turn::<N>(before, at);
            put::<N>(out, at, each!(|i| sum[i] + start[i]));
        });
    }

    #[inline(always)]
    pub fn dense(&self, lane: usize, start: f64, end: f64) -> Dense<'_> {
        Dense {
            start,
            end,
            states: self.states,
            degree: self.tableau.degree(),
            before: Strided::new(&self.before, lane),
            after: Strided::new(&self.after, lane),
            coefficients: Strided::new(&self.coefficients, lane),
        }
    }

    /// The step times the fastest rate in the equations, as a share of the method's limit. The
    /// last two stages are at one time, so their difference probes the Jacobian (Hairer, 1996).
    pub fn stiffness(&self, lane: usize) -> f64 {
        let Tableau { stages, solution, stability, .. } = *self.tableau;
        let (last, previous) = (stages[solution - 1], stages[solution - 2]);
        let (mut response, mut probe) = (0.0, 0.0);
        for state in 0..self.states {
            let slope = |stage: usize| self.slopes[stage * self.states + state][lane];
            let moved = (0..solution)
                .map(|stage| (last[stage] - previous.get(stage).unwrap_or(&0.0)) * slope(stage));
            probe = larger(moved.sum::<f64>().abs(), probe);
            response = larger((slope(solution) - slope(solution - 1)).abs(), response);
        }
        if probe > 0.0 { response / probe / stability } else { 0.0 }
    }

    /// Makes the end of the step its start, in the lanes whose bits are set.
    #[inline(always)]
    pub fn advance(&mut self, lanes: u32) {
        let (first, rest) = self.slopes.split_at_mut(self.states);
        let last = &rest[(self.tableau.solution - 1) * self.states..][..self.states];
        if L == 1 {
            if lanes != 0 {
                std::mem::swap(&mut self.before, &mut self.after);
                first.copy_from_slice(last);
            }
            return;
        }
        let choice = Choice::of(lanes);
        for (old, new) in [(&mut *self.before, &*self.after), (first, last)] {
            for (old, new) in old.iter_mut().zip(new) {
                choice.update(old, new);
            }
        }
    }
}
