//! A step of the Radau IIA method of order 9, for stiff equations (Hairer and Wanner, 1999), on all
//! lanes at once.
//!
//! Its collocation polynomial is its dense output. That is what rows and delays read, so the error
//! is judged within the step as well as at its start.

use super::clock::larger;
use super::factors::Pair;
use super::lane::Prediction;
use super::linear::Linearization;
use super::machine::{Machine, Side};
use super::radau::{NODES, SCHEME, STAGES};
use super::steps::{Bench, Steps, Trial, scatter};
use crate::compile::Jacobian;
use crate::tape::{Choice, Row, Rows, each, mask, on_lanes, places};

/// The error that is judged is that of the dense output.
const ERROR_ORDER: f64 = 6.0;

/// Where the collocation polynomial strays furthest from a stiff solution.
const WORST_FRACTION: f64 = 0.72;

const MOST_ITERATIONS: usize = 10;

/// Stands for the error of a step whose iteration diverged. It about halves the step.
const DIVERGED: f64 = 40.0;

pub struct Radau<'a, const L: usize> {
    linearization: Linearization<'a, L>,
    /// The start and the length of the step that the dense output describes, or NaN if it does not
    /// predict the next.
    known: [Row<L>; 2],
    /// By stage and then by state.
    increments: Rows<L>,
    stage_slopes: Rows<L>,
    /// By mode and then by state.
    solved: Vec<Pair<L>>,
}

/// The larger error, or NaN if either is.
#[inline(always)]
fn worse(a: f64, b: f64) -> f64 {
    larger(a, b) + 0.0 * a
}

/// The error of each lane that counts as the whole tolerance of a state.
#[inline(always)]
fn tolerance<const L: usize>(steps: &Steps<L>, state: usize) -> Row<L> {
    let (old, new, floor) = (&steps.before[state], &steps.after[state], &steps.floors[state]);
    each!(|i| steps.rtol[i].mul_add(larger(new[i].abs(), old[i].abs()), floor[i]))
}

/// The sum of one state's values at each stage or power, with these weights.
#[inline(always)]
fn weighted<const L: usize>(weights: [f64; STAGES], values: &[Row<L>], stride: usize) -> Row<L> {
    let mut sum = [0.0; L];
    for (index, weight) in weights.into_iter().enumerate() {
        let value = &values[index * stride];
        sum = each!(|i| weight.mul_add(value[i], sum[i]));
    }
    sum
}

impl<'a, const L: usize> Radau<'a, L> {
    pub fn new(jacobian: &'a Jacobian) -> Self {
        let states = jacobian.layout.states;
        Self {
            linearization: Linearization::new(
                jacobian,
                SCHEME.modes.iter().map(|it| it.eigenvalue),
            ),
            known: [[f64::NAN; L]; 2],
            increments: Rows::zeros(STAGES * states),
            stage_slopes: Rows::zeros(STAGES * states),
            solved: vec![[[0.0; L]; 2]; SCHEME.modes.len() * states],
        }
    }

    pub fn steps(states: usize) -> Steps<L> {
        Steps::new(states, 2, 1, STAGES, 0..states)
    }

    /// Makes ready for a new lane.
    pub fn prepare(&mut self, machine: &mut Machine, place: usize) {
        machine.past.history.widen(STAGES);
        self.linearization.prepare(machine, place);
    }

    /// Forgets a lane's last step, unless it brings one along.
    pub fn restart(&mut self, steps: &mut Steps<L>, place: usize, last: Option<Prediction>) {
        (self.known[0][place], self.linearization.is_stale) = (f64::NAN, true);
        if let Some(Prediction { start, length, coefficients }) = last {
            (self.known[0][place], self.known[1][place]) = (start, length);
            scatter(&coefficients, &mut steps.coefficients, place);
        }
    }

    pub fn prediction(&self, steps: &Steps<L>, place: usize) -> Prediction {
        let coefficients = steps.coefficients.iter().map(|row| row[place]).collect();
        Prediction { start: self.known[0][place], length: self.known[1][place], coefficients }
    }

    /// A bound on the fastest rate in a lane's equations.
    pub fn fastest(&self, place: usize) -> f64 {
        self.linearization.norm(place)
    }

    /// Takes the planned steps.
    #[inline(never)]
    pub fn attempt(&mut self, bench: &mut Bench<L>) -> Trial<L> {
        on_lanes::<L, _>(
            #[inline(always)]
            || self.attempt_inline(bench),
        )
    }

    #[inline(always)]
    fn attempt_inline(&mut self, bench: &mut Bench<L>) -> Trial<L> {
        let (starts, ends) = (bench.clocks.time, bench.clocks.target);
        let lengths: Row<L> = each!(|i| ends[i] - starts[i]);
        bench.lanes.forget_guesses();
        self.linearization.refresh(bench, &lengths);
        self.predict(&bench.steps, &starts, &lengths);
        let mut trial = Trial::judged(&bench.clocks, [[0.0; L], [0.0; L], [f64::MIN; L]], 1.0);
        self.converge(bench, &mut trial);
        self.fit(&mut bench.steps);
        let Trial { errors: setbacks, furthest, .. } = trial;
        self.known = [each!(|i| if setbacks[i] == 0.0 { starts[i] } else { f64::NAN }), lengths];

        let defects = self.defects(bench, &lengths);
        let errors = each!(|i| if setbacks[i] == 0.0 { defects[i] } else { setbacks[i] });
        bench.visit_end(&ends);
        bench.program.rates.run(&mut bench.registers, bench.steps.slope_mut(1), &mut bench.lanes);
        bench.clocks.evaluations = each!(|i| bench.clocks.evaluations[i] + 2.0);
        let mut magnitudes = [0.0; L];
        for value in &bench.steps.after[..bench.program.controlled()] {
            magnitudes = each!(|i| larger(value[i].abs(), magnitudes[i]));
        }
        Trial::judged(&bench.clocks, [errors, magnitudes, furthest], ERROR_ORDER)
    }

    /// Starts the increments from the last polynomial, continued, or else from zero.
    #[inline(always)]
    fn predict(&mut self, steps: &Steps<L>, starts: &Row<L>, lengths: &Row<L>) {
        let [from, span] = &self.known;
        let is_near = Choice::of(mask!(L, |i| starts[i] + lengths[i] < from[i] + 4.0 * span[i]));
        let origins: Row<L> = each!(|i| (starts[i] - from[i]) / span[i]);
        let bases = &mut self.stage_slopes[..steps.states];
        steps.states_at(&origins, bases);
        for (increments, node) in self.increments.chunks_exact_mut(steps.states).zip(NODES) {
            steps.states_at(&each!(|i| origins[i] + node * lengths[i] / span[i]), increments);
            for (increment, base) in increments.iter_mut().zip(&*bases) {
                let rise = each!(|i| increment[i] - base[i]);
                *increment = [0.0; L];
                is_near.update(increment, &rise);
            }
        }
    }

    /// Solves for the stages by a simplified Newton iteration, which each lane leaves in its own
    /// time. A lane in which that fails gets an error that stands for the failure.
    #[inline(always)]
    fn converge(&mut self, bench: &mut Bench<L>, trial: &mut Trial<L>) {
        let (mut open, mut last_changes) = (mask!(L, |i| trial.units[i] > 0.0), [f64::INFINITY; L]);
        // The end of a step is far more accurate than the tolerance, and must not be spoilt.
        let rtol = bench.steps.rtol;
        let allowed: Row<L> =
            each!(|i| rtol[i].sqrt().min(0.01).max(100.0 * f64::EPSILON / rtol[i]));
        for iteration in 0..=MOST_ITERATIONS {
            self.evaluate_stages(bench, trial);
            let (furthest, changes) = (bench.lanes.furthest(), self.correct(bench, trial, open));
            let furthest = each!(|i| larger(furthest[i], trial.furthest[i]));
            Choice::of(open).update(&mut trial.furthest, &furthest);
            let overlapping = open & mask!(L, |i| trial.furthest[i] > trial.starts[i]);
            if overlapping != 0 {
                self.fit(&mut bench.steps);
            }
            for place in places(open).map(|place| place % L) {
                bench.clocks.evaluations[place] += STAGES as f64;
                let (change, allowed) = (changes[place], allowed[place]);
                if overlapping & 1 << place != 0 && change.is_finite() {
                    let history = &mut bench.lanes.at(place).machine.past.history;
                    history.guess(&trial.dense(&bench.steps, place));
                }
                let rate = change / std::mem::replace(&mut last_changes[place], change);
                let is_near =
                    iteration > 0 && rate < 1.0 && change * rate <= allowed * (1.0 - rate);
                trial.errors[place] = match () {
                    () if !change.is_finite() => f64::NAN,
                    () if change <= 0.1 * allowed || is_near => 0.0,
                    () if iteration == MOST_ITERATIONS || (iteration > 1 && rate > 0.9) => DIVERGED,
                    () => continue,
                };
                open &= !(1 << place);
                self.linearization.is_stale =
                    trial.errors[place] != 0.0 || (iteration > 1 && rate > 0.01);
            }
            bench.lanes.forget_guesses();
            if open == 0 {
                break;
            }
        }
    }

    #[inline(always)]
    fn evaluate_stages(&mut self, bench: &mut Bench<L>, trial: &Trial<L>) {
        let count = bench.steps.states;
        for (stage, node) in NODES.into_iter().enumerate() {
            let times = match node {
                1.0 => trial.ends,
                _ => each!(|i| trial.starts[i] + node * trial.units[i]),
            };
            let (states, steps) = bench.visit(&times, Side::Left);
            let moves = steps.before.iter().zip(&self.increments[stage * count..]);
            for (state, (start, increment)) in states.iter_mut().zip(moves) {
                *state = each!(|i| start[i] + increment[i]);
            }
            let slopes = &mut self.stage_slopes[stage * count..];
            bench.program.rates.run(&mut bench.registers, slopes, &mut bench.lanes);
        }
    }

    /// One Newton step in the `open` lanes. Gives its size, in units of the tolerance.
    #[inline(always)]
    fn correct(&mut self, bench: &mut Bench<L>, trial: &Trial<L>, open: u32) -> Row<L> {
        let (steps, count) = (&mut bench.steps, bench.program.layout.states);
        self.solve_modes(count, &trial.units);
        let (open, mut largest) = (Choice::of(open), [0.0; L]);
        for state in 0..count {
            // A state at rest, as on its bound, must not pick up the rounding of the others.
            let (mut motion, mut change): (Row<L>, Row<L>) =
                (each!(|i| steps.slopes[state][i].abs()), [0.0; L]);
            for slope in self.stage_slopes[state..].iter().step_by(count) {
                motion = each!(|i| motion[i] + slope[i].abs());
            }
            for stage in 0..STAGES {
                let mut step = [0.0; L];
                for (index, mode) in SCHEME.modes.iter().enumerate() {
                    let ([re, im], share) =
                        (&self.solved[index * count + state], mode.right[stage]);
                    step = each!(|i| share.re.mul_add(re[i], (-share.im).mul_add(im[i], step[i])));
                }
                let increment = &mut self.increments[stage * count + state];
                step = each!(|i| if motion[i] == 0.0 { -increment[i] } else { step[i] });
                open.update(increment, &each!(|i| increment[i] + step[i]));
                change = each!(|i| change[i] + step[i].abs());
            }
            let (increments, start) = (&self.increments[state..], &steps.before[state]);
            steps.after[state] = each!(|i| start[i] + increments[(STAGES - 1) * count][i]);
            if state < bench.program.controlled() {
                let tolerance = tolerance(steps, state);
                largest = each!(|i| worse(0.5 * change[i] / tolerance[i], largest[i]));
            }
        }
        largest
    }

    /// Makes the dense output of the increments.
    #[inline(always)]
    fn fit(&self, steps: &mut Steps<L>) {
        let count = steps.states;
        for (power, terms) in steps.coefficients.chunks_exact_mut(count).enumerate() {
            let weights = SCHEME.fit.row(power).transpose().into();
            for (state, term) in terms.iter_mut().enumerate() {
                *term = weighted(weights, &self.increments[state..], count);
            }
        }
    }

    /// Solves each mode's system for its part of the stages' residual.
    #[inline(always)]
    fn solve_modes(&mut self, count: usize, lengths: &Row<L>) {
        let paces: Row<L> = each!(|i| 1.0 / lengths[i]);
        for (index, solved) in self.solved.chunks_exact_mut(count).enumerate() {
            let mode = &SCHEME.modes[index];
            let shifted = mode.left * mode.eigenvalue;
            let weights: [[[f64; STAGES]; 2]; 2] = [
                [mode.left.map(|z| z.re).into(), shifted.map(|z| z.re).into()],
                [mode.left.map(|z| z.im).into(), shifted.map(|z| z.im).into()],
            ];
            for (state, residual) in solved.iter_mut().enumerate() {
                for (part, [of_slopes, of_increments]) in residual.iter_mut().zip(weights) {
                    let slope = weighted(of_slopes, &self.stage_slopes[state..], count);
                    let rise = weighted(of_increments, &self.increments[state..], count);
                    *part = each!(|i| (-paces[i]).mul_add(rise[i], slope[i]));
                }
            }
            self.linearization.solve(index, solved);
        }
    }

    /// How far the polynomial is from solving the equations, at its start and at its worst. The real
    /// system turns that into an error of the states, for both at once as parts of complex numbers.
    #[inline(always)]
    fn defects(&mut self, bench: &mut Bench<L>, lengths: &Row<L>) -> Row<L> {
        let times = each!(|i| bench.clocks.time[i] + WORST_FRACTION * lengths[i]);
        bench.visit_within(&times, lengths);
        bench.program.rates.run(&mut bench.registers, &mut self.stage_slopes, &mut bench.lanes);
        let (steps, count) = (&bench.steps, bench.steps.states);
        let weights =
            std::array::from_fn(|power| (power + 1) as f64 * WORST_FRACTION.powi(power as i32));
        for (state, defect) in self.solved[..count].iter_mut().enumerate() {
            let terms = &steps.coefficients[state..];
            let (first, inner) = (&terms[0], weighted(weights, terms, count));
            *defect = [
                each!(|i| steps.slopes[state][i] - first[i] / lengths[i]),
                each!(|i| self.stage_slopes[state][i] - inner[i] / lengths[i]),
            ];
        }
        self.linearization.solve(0, &mut self.solved[..count]);
        let mut errors = [0.0; L];
        for (state, [first, inner]) in self.solved[..bench.program.controlled()].iter().enumerate()
        {
            let tolerance = tolerance(steps, state);
            errors =
                each!(|i| worse(worse(first[i].abs(), inner[i].abs()) / tolerance[i], errors[i]));
        }
        errors
    }
}
