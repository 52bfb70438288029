//! The arithmetic of an explicit Runge-Kutta step, on all lanes at once.

use std::ops::Range;

use super::clock::{larger, resolution};
use super::foresight::Foresight;
use super::history::History;
use super::stage_sums::StageSums;
use super::steps::{Bench, Steps, Trial, in_turns, put, turn};
use super::tableau::Tableau;
use crate::compile::Program;
use crate::tape::{Bank, Layout, Row, WIDTH, each, places, vectorized};

/// For this many lanes, one dense output for all is cheaper than one for each.
const SHARED_INTERPOLATION: u32 = 6;

pub struct RungeKutta<'a, const L: usize> {
    tableau: &'static Tableau,
    stage_weights: Vec<Weights>,
    error_weights: Vec<Weights>,
    dense_weights: Vec<Weights>,
    /// The runs of states whose dense output is stored.
    stored: Vec<Range<usize>>,
    pub foresight: Option<Foresight<'a>>,
    stage_sums: Option<StageSums>,
}

/// The weights that are not zero, each with the offset of its stage among the flat slopes.
type Weights = Vec<(usize, f64)>;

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
fn weighted<const N: usize>(weights: &[(usize, f64)], slopes: &[f64], at: usize) -> Row<N> {
    let mut sum = [0.0; N];
    for &(stage, weight) in weights {
        let slope = turn::<N>(slopes, stage + at);
        sum = each!(|i| weight.mul_add(slope[i], sum[i]));
    }
    sum
}

/// The largest of each. It stands apart so that a small model does not pay for it.
#[inline(never)]
fn gathered(errors: [i64; WIDTH], sizes: Row<WIDTH>) -> (i64, f64) {
    (errors.into_iter().fold(0, i64::max), sizes.into_iter().fold(0.0, larger))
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

impl<'a, const L: usize> RungeKutta<'a, L> {
    pub fn new(program: &'a Program, tableau: &'static Tableau) -> Self {
        let states = program.layout.states;
        let sparse = |rows: &[&[f64]]| -> Vec<Weights> {
            let offsets = || (0..).map(|stage| stage * states * L);
            rows.iter()
                .map(|row| {
                    offsets().zip(row.iter().copied()).filter(|term| term.1 != 0.0).collect()
                })
                .collect()
        };
        let runs = program.layout.stored.chunk_by(|a, b| a + 1 == *b);
        Self {
            tableau,
            foresight: (L == 1).then(|| Foresight::new(program, tableau.nodes)).flatten(),
            stage_sums: (L == 1 && states < WIDTH).then(|| StageSums::new(tableau, states)),
            stored: runs.map(|run| run[0] as usize..run[0] as usize + run.len()).collect(),
            stage_weights: sparse(tableau.stages),
            error_weights: sparse(
                &[tableau.errors, &[tableau.defect][..usize::from(!tableau.defect.is_empty())]]
                    .concat(),
            ),
            dense_weights: sparse(tableau.dense),
        }
    }

    pub fn steps(&self, states: usize) -> Steps<L> {
        Steps::new(
            states,
            self.tableau.nodes.len(),
            self.tableau.solution,
            self.tableau.degree(),
            0..states,
        )
    }

    /// Takes the planned steps.
    #[inline(always)]
    pub fn attempt(&mut self, bench: &mut Bench<L>) -> Trial<L> {
        let Bench { program, lanes, clocks, registers, steps } = bench;
        let (registers, &Tableau { nodes, error_order, .. }) = (&mut **registers, self.tableau);
        let (starts, ends) = (clocks.time, clocks.target);
        let lengths: Row<L> = each!(|i| ends[i] - starts[i]);
        let (last, bank) = (nodes.len() - 1, program.layout.bank(Bank::State));
        let (before, after) = (steps.before.as_flattened(), steps.after.as_flattened_mut());
        let (slopes, controlled) = (&mut *steps.slopes, &before[..program.controlled() * L]);

        lanes.forget_guesses();
        registers[Layout::NUDGE] = each!(|i| -resolution(ends[i], clocks.time_scale[i]));
        for stage in 1..nodes.len() {
            let node = nodes[stage];
            registers[Layout::TIME] =
                if node == 1.0 { ends } else { each!(|i| starts[i] + node * lengths[i]) };
            // Only the controlled states are read at a stage, but the solution has them all.
            let (is_solution, states) =
                (stage == self.tableau.solution, registers[bank.clone()].as_flattened_mut());
            let start = if is_solution { before } else { controlled };
            if let (1, Some(sums)) = (L, &mut self.stage_sums) {
                let known = &slopes.as_flattened()[(stage - 1) * bank.len()..][..bank.len()];
                sums.next(stage - 1, known, start, lengths[0], states);
            } else {
                self.stage_states(stage, start, slopes.as_flattened(), lengths, states);
            }
            if is_solution {
                in_turns!(0..before.len(), |at, N| put::<N>(after, at, *turn(states, at)));
            }
            let mut is_foreseen = node == nodes[stage - 1];
            if let (1, Some(foresight)) = (L, &mut self.foresight) {
                let past = &mut lanes.at(0).machine.past;
                foresight.supply(stage, [starts[0], ends[0]], registers.as_flattened_mut(), past);
                is_foreseen = true;
            }
            program.rates.run_inline(
                registers,
                &mut slopes[stage * bank.len()..],
                lanes,
                is_foreseen,
            );
        }
        clocks.evaluations = each!(|i| clocks.evaluations[i] + last as f64);
        let [errors, magnitudes] = self.errors(steps, program.controlled(), &lengths);
        Trial::judged(clocks, [errors, magnitudes, lanes.furthest()], error_order)
    }

    /// Writes the states at which `stage` is evaluated, as many as there are `before` the step.
    #[inline(always)]
    fn stage_states(
        &self,
        stage: usize,
        before: &[f64],
        slopes: &[f64],
        lengths: Row<L>,
        out: &mut [f64],
    ) {
        let weights = &self.stage_weights[stage - 1];
        unrolled!(weights => in_turns!(0..before.len(), |at, N| {
            let (sum, start) = (weighted::<N>(weights, slopes, at), turn::<N>(before, at));
            put::<N>(out, at, each!(|i| lengths[i % L].mul_add(sum[i], start[i])));
        }));
    }

    /// For each lane, the largest error of its first `controlled` states in units of the
    /// tolerance, and the largest of those states. The error is NaN if any is.
    #[inline(always)]
    fn errors(&self, steps: &Steps<L>, controlled: usize, lengths: &Row<L>) -> [Row<L>; 2] {
        let rtol = &steps.rtol;
        let [before, after, slopes, floors] = [
            steps.before.as_flattened(),
            steps.after.as_flattened(),
            steps.slopes.as_flattened(),
            steps.floors.as_flattened(),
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
            if L == 1 && controlled >= WIDTH {
                (worst[0], largest[0]) = gathered(worst, largest);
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

    /// Computes the dense output of the stored states, and of all states in the lanes whose bits
    /// are set.
    #[inline(always)]
    pub fn interpolate(&self, steps: &mut Steps<L>, trial: &Trial<L>, lanes: u32) {
        let (slopes, coefficients) =
            (steps.slopes.as_flattened(), steps.coefficients.as_flattened_mut());
        let (all, size, weights) = (0..steps.states, steps.states * L, &self.dense_weights);
        let lengths = &trial.units;
        let is_shared = lanes.count_ones() >= SHARED_INTERPOLATION.min(L as u32);
        for run in if is_shared { std::slice::from_ref(&all) } else { &self.stored } {
            in_turns!(run.start * L..run.end * L, |at, N| {
                interpolate_turn::<N>(
                    weights,
                    slopes,
                    coefficients,
                    size,
                    at,
                    each!(|i| lengths[i % L]),
                );
            });
        }
        for lane in places(if is_shared { 0 } else { lanes }) {
            for at in (lane..size).step_by(L) {
                interpolate_turn(weights, slopes, coefficients, size, at, [lengths[lane % L]]);
            }
        }
    }

    /// Computes the dense output of one solve in its history, where a long run of states is stored.
    pub fn store(&self, steps: &Steps<L>, trial: &Trial<L>, history: &mut History) {
        let (run, room) = (&self.stored[0], history.room_for(&trial.dense(steps, 0)));
        let (values, coefficients) = room.split_at_mut(run.len());
        values.copy_from_slice(&steps.before.as_flattened()[run.clone()]);
        let (slopes, length) = (&steps.slopes.as_flattened()[run.start..], trial.units[0]);
        vectorized(
            #[inline(always)]
            || {
                in_turns!(0..run.len(), |at, N| {
                    interpolate_turn(
                        &self.dense_weights,
                        slopes,
                        coefficients,
                        run.len(),
                        at,
                        [length; N],
                    );
                })
            },
        );
    }

    /// The step times the fastest rate in the equations, as a share of the method's limit. The
    /// last two stages are at one time, so their difference probes the Jacobian (Hairer, 1996).
    pub fn stiffness(&self, steps: &Steps<L>, lane: usize) -> f64 {
        let Tableau { stages, solution, stability, .. } = *self.tableau;
        let (last, previous) = (stages[solution - 1], stages[solution - 2]);
        let (mut response, mut probe) = (0.0, 0.0);
        for state in 0..steps.states {
            let slope = |stage: usize| steps.slopes[stage * steps.states + state][lane];
            let moved = (0..solution)
                .map(|stage| (last[stage] - previous.get(stage).unwrap_or(&0.0)) * slope(stage));
            probe = larger(moved.sum::<f64>().abs(), probe);
            response = larger((slope(solution) - slope(solution - 1)).abs(), response);
        }
        if probe > 0.0 { response / probe / stability } else { 0.0 }
    }
}
