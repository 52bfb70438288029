//! The five-stage Radau IIA method, of order 9, for stiff equations (Hairer and Wanner, 1999).
//!
//! Its collocation polynomial is its dense output. That is what rows and delays read, so the error
//! is judged within the step as well as at its start.

use std::sync::LazyLock;

use nalgebra::{Complex, SMatrix, SVector};

use super::clock::Powers;
use super::dense::{Dense, Strided, largest};
use super::lane::{Attempt, Lane, Next};
use super::linear::{Factors, Linearization};
use super::machine::{Machine, Side};
use super::options::Stepper;
use crate::compile::Jacobian;

const STAGES: usize = 5;
const NODES: [f64; STAGES] = [
    0.057_104_196_114_517_68,
    0.276_843_013_638_123_8,
    0.583_590_432_368_916_8,
    0.860_240_135_656_219_5,
    1.0,
];

/// The error that is judged is that of the dense output.
const ERROR_ORDER: f64 = 6.0;

/// Where the collocation polynomial strays furthest from a stiff solution.
const WORST_FRACTION: f64 = 0.72;

const SMALL_SYSTEM: usize = 16;
const MOST_ITERATIONS: usize = 10;

/// Stands for the error of a step whose iteration diverged. It about halves the step.
const DIVERGED: f64 = 40.0;

/// The stage equations fall apart into one real system and two complex ones.
struct Mode {
    eigenvalue: Complex<f64>,
    /// Its share in each stage, doubled for a conjugate pair.
    right: SVector<Complex<f64>, STAGES>,
    left: SVector<Complex<f64>, STAGES>,
}

struct Scheme {
    /// From the increments at the nodes to the coefficients of θ, θ² and so on.
    fit: SMatrix<f64, STAGES, STAGES>,
    /// The real one first.
    modes: Vec<Mode>,
}

static SCHEME: LazyLock<Scheme> = LazyLock::new(|| {
    type Square = SMatrix<f64, STAGES, STAGES>;
    let powers = Square::from_fn(|node, power| NODES[node].powi(power as i32 + 1));
    let fit = powers.try_inverse().expect("the nodes are distinct");
    let slopes = Square::from_fn(|node, power| (power + 1) as f64 * NODES[node].powi(power as i32));
    let differentiation = slopes * fit;
    let mut eigenvalues: Vec<_> =
        differentiation.complex_eigenvalues().iter().copied().filter(|z| z.im >= 0.0).collect();
    eigenvalues.sort_by(|a, b| a.im.total_cmp(&b.im));
    let mode = |eigenvalue: Complex<f64>| {
        let shifted = differentiation.map(Complex::from)
            - SMatrix::from_diagonal_element(eigenvalue * (1.0 + 1e-9));
        // Inverse iteration gains nine digits a round.
        let [right, left] = [shifted, shifted.transpose()].map(|matrix| {
            let improve = |vector: SVector<Complex<f64>, STAGES>, _| {
                matrix.lu().solve(&vector).expect("the shift is no eigenvalue").normalize()
            };
            (0..3).fold(SVector::repeat(Complex::from(1.0)), improve)
        });
        let copies = if eigenvalue.im == 0.0 { 1.0 } else { 2.0 };
        Mode { eigenvalue, right: right * Complex::from(copies), left: left / left.dot(&right) }
    };
    Scheme { fit, modes: eigenvalues.into_iter().map(mode).collect() }
});

pub struct Radau<'a> {
    linearization: Linearization<'a>,
    /// For each mode, with the length of the step that they were made for.
    factors: (Vec<Factors>, f64),
    is_stale: bool,
    before: Vec<[f64; 1]>,
    slopes: Vec<[f64; 1]>,
    after: Vec<[f64; 1]>,
    coefficients: Vec<[f64; 1]>,
    /// The start and the length of the step that the coefficients describe, if they predict the next.
    known: Option<(f64, f64)>,
    /// By stage and then by state.
    increments: Vec<f64>,
    stage_slopes: Vec<f64>,
    solved: Vec<Complex<f64>>,
}

impl<'a> Radau<'a> {
    /// Takes over a lane at its machine's states and its slopes.
    pub fn new(lane: &mut Lane, jacobian: &'a Jacobian) -> Self {
        lane.machine.past.history.widen(STAGES);
        let states = lane.slopes.len();
        let mut radau = Self {
            linearization: Linearization::new(&lane.machine, jacobian),
            factors: (Vec::new(), 0.0),
            is_stale: true,
            before: vec![[0.0]; states],
            slopes: vec![[0.0]; states],
            after: vec![[0.0]; states],
            coefficients: vec![[0.0]; STAGES * states],
            known: None,
            increments: vec![0.0; STAGES * states],
            stage_slopes: vec![0.0; STAGES * states],
            solved: vec![Complex::default(); 3 * states],
        };
        radau.restart(lane);
        radau
    }

    fn restart(&mut self, lane: &Lane) {
        self.before.as_flattened_mut().copy_from_slice(lane.machine.states());
        self.slopes.as_flattened_mut().copy_from_slice(&lane.slopes);
        (self.known, self.is_stale) = (None, true);
    }

    pub fn hand_back(&self, lane: &mut Lane) {
        lane.machine.states_mut().copy_from_slice(self.before.as_flattened());
        lane.slopes.copy_from_slice(self.slopes.as_flattened());
    }

    /// Tries the lane's planned step. Gives whether the lane is done.
    pub fn step(&mut self, lane: &mut Lane) -> bool {
        let (start, end) = (lane.clock.time, lane.clock.target);
        lane.machine.past.history.furthest = f64::MIN;
        let error = self.attempt(lane).unwrap_or_else(|error| {
            (self.known, self.is_stale) = (None, true);
            error
        });
        let controlled = &self.after[..lane.machine.program.controlled()];
        let magnitude = largest(controlled.as_flattened());
        let attempt = Attempt {
            step: self.dense(start, end),
            error,
            error_order: ERROR_ORDER,
            powers: Powers::of(error, ERROR_ORDER),
            magnitude,
            furthest: lane.machine.past.history.furthest,
            slopes: Strided::new(&self.slopes, 0),
        };
        let next = lane.judge(&attempt).unwrap_or_else(|| lane.advance(&attempt, [None; 2]));
        match next {
            Next::Proceed => {
                std::mem::swap(&mut self.before, &mut self.after);
                lane.machine.states_mut().copy_from_slice(self.before.as_flattened());
                evaluate(lane, end, Side::Right, self.slopes.as_flattened_mut());
            }
            Next::Restart => self.restart(lane),
            Next::Retry | Next::Done => return next == Next::Done,
        }
        let reach = (end - start) * self.linearization.norm;
        if lane.stiffness.as_mut().is_some_and(|stiffness| stiffness.wants_explicit(reach)) {
            lane.turn_to(Stepper::RungeKutta);
        }
        false
    }

    fn dense(&self, start: f64, end: f64) -> Dense<'_> {
        let [before, after, coefficients] =
            [&self.before, &self.after, &self.coefficients].map(|rows| Strided::new(rows, 0));
        let (unit, width) = (end - start, self.before.len());
        Dense { start, end, unit, degree: STAGES, before, after, coefficients, width }
    }

    /// The error of the step, or else what stands for it if the stages could not be solved.
    fn attempt(&mut self, lane: &mut Lane) -> Result<f64, f64> {
        let (start, end) = (lane.clock.time, lane.clock.target);
        self.prepare_factors(lane).ok_or(DIVERGED)?;
        self.predict(start, end - start);
        // The end of a step is far more accurate than the tolerance, and Newton's method must not spoil that.
        let (rtol, mut last_change) = (lane.machine.rtol, f64::INFINITY);
        let allowed = rtol.sqrt().min(0.01).max(100.0 * f64::EPSILON / rtol);
        for iteration in 0.. {
            let change = self.iterate(lane);
            let rate = change / last_change;
            if !change.is_finite() {
                return Err(f64::NAN);
            } else if change <= 0.1 * allowed
                || (iteration > 0 && rate < 1.0 && change * rate / (1.0 - rate) <= allowed)
            {
                self.is_stale = iteration > 1 && rate > 0.01;
                break;
            } else if iteration == MOST_ITERATIONS || (iteration > 1 && rate > 0.9) {
                return Err(DIVERGED);
            }
            last_change = change;
        }
        self.known = Some((start, end - start));

        let states = self.before.len();
        let time = start + WORST_FRACTION * (end - start);
        lane.machine.visit(&self.dense(start, end), time, Side::Left);
        evaluate(lane, time, Side::Left, &mut self.stage_slopes[..states]);
        self.stage_slopes[states..2 * states].copy_from_slice(self.slopes.as_flattened());
        let errors = [(0, WORST_FRACTION), (states, 0.0)]
            .map(|(at, theta)| self.defect(&lane.machine, at, theta, end - start));
        Ok(if errors[0] < errors[1] { errors[1] } else { errors[0] })
    }

    fn prepare_factors(&mut self, lane: &mut Lane) -> Option<()> {
        let length = lane.clock.target - lane.clock.time;
        if self.is_stale {
            lane.machine.set_time(lane.clock.time, Side::Right);
            lane.machine.states_mut().copy_from_slice(self.before.as_flattened());
            self.linearization.update(&mut lane.machine, length);
            lane.work.jacobians += 1;
        }
        // Factors for another length slow Newton's method, which costs a small system more than new ones.
        let slack = if self.before.len() <= SMALL_SYSTEM { 1e-9 } else { 0.1 };
        if self.is_stale || (length / self.factors.1 - 1.0).abs() > slack {
            let factors =
                SCHEME.modes.iter().map(|mode| self.linearization.factor(mode.eigenvalue / length));
            self.factors = (factors.collect::<Option<_>>()?, length);
        }
        Some(())
    }

    /// Starts the increments from the last polynomial, continued, or else from zero.
    fn predict(&mut self, start: f64, length: f64) {
        let Some((from, span)) =
            self.known.filter(|&(from, span)| start + length < from + 4.0 * span)
        else {
            return self.increments.fill(0.0);
        };
        let mut increments = std::mem::take(&mut self.increments);
        let (last, origin) = (self.dense(from, from + span), (start - from) / span);
        for (increments, node) in increments.chunks_exact_mut(self.before.len()).zip(NODES) {
            for (state, increment) in increments.iter_mut().enumerate() {
                *increment =
                    last.value(state, origin + node * length / span) - last.value(state, origin);
            }
        }
        self.increments = increments;
    }

    /// One simplified Newton iteration. Gives the size of its change, in units of the tolerance.
    fn iterate(&mut self, lane: &mut Lane) -> f64 {
        let (start, end, states) = (lane.clock.time, lane.clock.target, self.before.len());
        for (stage, node) in NODES.into_iter().enumerate() {
            let own = stage * states..(stage + 1) * states;
            let moved = self
                .before
                .iter()
                .zip(&self.increments[own.clone()])
                .map(|([value], increment)| value + increment);
            lane.machine.states_mut().iter_mut().zip(moved).for_each(|(slot, value)| *slot = value);
            evaluate(
                lane,
                if node == 1.0 { end } else { start + node * (end - start) },
                Side::Left,
                &mut self.stage_slopes[own],
            );
        }
        let by_stage = |values: &[f64], state: usize| -> [f64; STAGES] {
            std::array::from_fn(|stage| values[stage * states + state])
        };
        let project = |mode: &Mode, values: [f64; STAGES]| {
            mode.left.iter().zip(values).map(|(weight, value)| weight * value).sum::<Complex<f64>>()
        };
        for ((mode, factors), solved) in
            SCHEME.modes.iter().zip(&self.factors.0).zip(self.solved.chunks_exact_mut(states))
        {
            let shift = mode.eigenvalue / (end - start);
            for (state, residual) in solved.iter_mut().enumerate() {
                *residual = project(mode, by_stage(&self.stage_slopes, state))
                    - shift * project(mode, by_stage(&self.increments, state));
            }
            factors.solve(solved);
        }
        let mut largest = 0.0;
        for state in 0..states {
            // A state at rest, as on its bound, must not pick up the rounding of the others.
            let rests =
                by_stage(&self.stage_slopes, state) == [0.0; STAGES] && self.slopes[state] == [0.0];
            let mut change = 0.0;
            for stage in 0..STAGES {
                let parts = SCHEME.modes.iter().enumerate().map(|(index, mode)| {
                    (mode.right[stage] * self.solved[index * states + state]).re
                });
                let increment = &mut self.increments[stage * states + state];
                let step = if rests { -*increment } else { parts.sum() };
                *increment += step;
                change += step.abs();
            }
            let increments = by_stage(&self.increments, state);
            self.after[state] = [self.before[state][0] + increments[STAGES - 1]];
            for (power, coefficient) in (SCHEME.fit * SVector::from(increments)).iter().enumerate()
            {
                self.coefficients[power * states + state] = [*coefficient];
            }
            largest = worse(largest, self.in_tolerances(&lane.machine, state, 0.5 * change));
        }
        if lane.machine.past.history.furthest > start && largest.is_finite() {
            lane.machine.past.history.guess(&self.dense(start, end));
        }
        largest
    }

    /// How far the polynomial is from solving the equations at `theta`, whose slopes there are at
    /// `at` among the stage slopes. The real system turns that into an error of the states.
    fn defect(&mut self, machine: &Machine, at: usize, theta: f64, length: f64) -> f64 {
        let states = self.before.len();
        for state in 0..states {
            let terms = (0..STAGES)
                .rev()
                .map(|power| (power + 1) as f64 * self.coefficients[power * states + state][0]);
            let slope = terms.fold(0.0, |sum, term| sum * theta + term) / length;
            self.solved[state] = (self.stage_slopes[at + state] - slope).into();
        }
        self.factors.0[0].solve(&mut self.solved[..states]);
        (0..states)
            .map(|state| self.in_tolerances(machine, state, self.solved[state].re))
            .fold(0.0, worse)
    }

    fn in_tolerances(&self, machine: &Machine, state: usize, error: f64) -> f64 {
        let size = self.before[state][0].abs().max(self.after[state][0].abs());
        if state < machine.program.controlled() {
            error.abs() / (machine.floors[state] + machine.rtol * size)
        } else {
            0.0
        }
    }
}

/// The larger error, or NaN if either is.
fn worse(a: f64, b: f64) -> f64 {
    if b > a || b.is_nan() { b } else { a }
}

fn evaluate(lane: &mut Lane, time: f64, side: Side, slopes: &mut [f64]) {
    lane.clock.evaluations += 1.0;
    lane.machine.set_time(time, side);
    lane.machine.run_into(&lane.machine.program.rates, slopes);
}
