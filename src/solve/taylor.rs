//! A Taylor method, on all lanes at once (Jorba and Zou, 2005).
//!
//! The series at the start of a step says how long the step may be, and is its dense output. It
//! cannot see what is flat there, so the equations at the end are asked whether they agree.

use super::clock::{SAFETY, larger, resolution, rough_exp2, rough_log2, smaller};
use super::dense::{Dense, Strided};
use super::health::LARGEST;
use super::machine::{Machine, Side};
use super::steps::{Bench, Steps, Trial};
use crate::tape::{Bank, Layout, Nowhere, Row, Series, each, on_lanes};

/// A step that grew faster could leap from one trough of a train of pulses to the next. The first
/// few are only feeling their way.
const GROWTH: f64 = 1.8;
const FIRST_STEPS: f64 = 2.0;

/// A series that allows only so many resolutions of time is at a singularity.
const SHORTEST: f64 = 1e4;

/// The terms of an exponent that are looked at.
const EXPONENT_TERMS: usize = 4;

/// Long steps would blur the time of an overflow, so states stay this far from one.
const HEADROOM: f64 = 1e10;

/// Two sums over so many lanes fit the processor's registers.
const SUMMED_LANES: usize = 16;

pub struct Taylor<'a, const L: usize> {
    pub series: &'a Series,
    order: usize,
}

/// The order at which a tolerance costs least, as measured on models of several kinds.
pub fn order_for(rtol: f64) -> usize {
    (6.0 - 0.48 * rtol.ln()).round() as usize
}

/// The binary logarithm of the step at which a term of this order is 1.
#[inline(always)]
fn fitting<const L: usize>(term: &Row<L>, order: usize) -> Row<L> {
    let power = -1.0 / order as f64;
    each!(|i| power * rough_log2(term[i]))
}

impl<'a, const L: usize> Taylor<'a, L> {
    pub fn new(series: &'a Series, order: usize) -> Self {
        Self { series, order }
    }

    /// The terms of all series are the coefficients of the dense output.
    pub fn steps(&self, states: usize) -> Steps<L> {
        Steps::new(states, 2, 1, self.order, self.series.row(0, 1)..self.series.row(0, 2))
    }

    /// Shortens the planned steps to what the series allow, and takes them. The error is not finite
    /// in a lane that has no series.
    #[inline(never)]
    pub fn attempt(&self, bench: &mut Bench<L>) -> Trial<L> {
        on_lanes::<L, _>(
            #[inline(always)]
            || self.attempt_inline(bench),
        )
    }

    #[inline(always)]
    fn attempt_inline(&self, bench: &mut Bench<L>) -> Trial<L> {
        let Bench { program, clocks, registers, steps, .. } = bench;
        let (starts, units, states) =
            (clocks.time, clocks.proposal, program.layout.bank(Bank::State));
        registers[Layout::TIME] = starts;
        registers[states.clone()].copy_from_slice(&steps.before);
        self.series.start.run(registers, &mut steps.coefficients, &mut Nowhere);
        self.series.expand(
            &mut steps.coefficients,
            &steps.slopes[..steps.states],
            &units,
            self.order,
        );

        let allowed = self.allowed(steps);
        let mut errors: Row<L> = [0.0; L];
        for i in 0..L {
            let (mut clock, length) = (clocks.get(i), allowed[i] * units[i]);
            let is_sound = length > SHORTEST * resolution(clock.time, clock.time_scale);
            clock.proposal = if is_sound { smaller(length, units[i]) } else { units[i] };
            clock.plan();
            (clocks.proposal[i], clocks.target[i]) = (clock.proposal, clock.target);
            errors[i] = if is_sound { 0.0 } else { f64::NAN };
        }
        let ends = clocks.target;
        let reaches: Row<L> = each!(|i| (ends[i] - starts[i]) / units[i]);

        // The slopes of the series wait in the place of the constant terms, which are done with.
        for state in 0..steps.states {
            [steps.after[state], steps.coefficients[self.series.row(state, 0)]] =
                self.sum_with_slope(&steps.coefficients, state, &reaches);
        }
        registers[Layout::TIME] = ends;
        registers[states].copy_from_slice(&steps.after);
        program.rates.run(registers, steps.slope_mut(1), &mut Nowhere);
        clocks.evaluations = each!(|i| clocks.evaluations[i] + (self.order + 1) as f64);

        // The first term that is left out has this share of the gap between the slopes.
        let share: Row<L> = each!(|i| reaches[i] * (1.0 / (self.order + 1) as f64));
        let mut magnitudes = [0.0; L];
        for (state, slope) in steps.slope(1).iter().enumerate() {
            let (old, new) = (&steps.before[state], &steps.after[state]);
            let (own, floor) =
                (&steps.coefficients[self.series.row(state, 0)], &steps.floors[state]);
            for i in 0..L {
                let allowed = steps.rtol[i].mul_add(larger(old[i].abs(), new[i].abs()), floor[i]);
                let error = (share[i] * (units[i] * slope[i] - own[i]) / allowed).abs();
                errors[i] = larger(error, errors[i]) + 0.0 * (error + new[i]);
                magnitudes[i] = larger(new[i].abs(), magnitudes[i]);
            }
        }
        errors = each!(|i| if magnitudes[i] < LARGEST / HEADROOM { errors[i] } else { f64::NAN });
        let growth = each!(|i| if clocks.steps[i] < FIRST_STEPS { 9.0 } else { GROWTH } / SAFETY);
        let (error_order, furthest) = (0.5 * self.order as f64, [f64::MIN; L]);
        Trial {
            starts,
            ends,
            units,
            errors,
            error_order,
            magnitudes,
            furthest,
            powers: [growth, [1.0; L]],
        }
    }

    /// The step, in the series' unit of time, that keeps its last two terms within the tolerance.
    /// One alone may vanish by symmetry.
    #[inline(always)]
    fn allowed(&self, steps: &Steps<L>) -> Row<L> {
        let [mut last, mut previous] = [[1e-300; L]; 2];
        for state in 0..steps.states {
            let (value, floor) = (&steps.before[state], &steps.floors[state]);
            let weight: Row<L> = each!(|i| 1.0 / steps.rtol[i].mul_add(value[i].abs(), floor[i]));
            for (largest, order) in [(&mut last, self.order), (&mut previous, self.order - 1)] {
                let term = &steps.coefficients[self.series.row(state, order)];
                *largest = each!(|i| larger(weight[i] * term[i].abs(), largest[i]));
            }
        }
        let (last, previous) = (fitting(&last, self.order), fitting(&previous, self.order - 1));
        let mut logarithm: Row<L> = each!(|i| smaller(last[i], previous[i]));
        // An exponential that is too small to show in any term must not get the time to rise and
        // fall again. So its exponent moves by a few units, or by a part of its size.
        for order in (1..=EXPONENT_TERMS).filter(|_| !self.series.exponents.is_empty()) {
            let mut largest = [1e-300; L];
            for &exponent in &self.series.exponents {
                let value = &steps.coefficients[self.series.row(exponent, 0)];
                let term = &steps.coefficients[self.series.row(exponent, order)];
                largest = each!(|i| larger(
                    term[i].abs() / larger(0.25 * value[i].abs(), 2.0),
                    largest[i]
                ));
            }
            let own = fitting(&largest, order);
            logarithm = each!(|i| smaller(own[i], logarithm[i]));
        }
        each!(|i| rough_exp2(logarithm[i]))
    }

    /// A state's series and its slope at the end of the step, by Horner's rule.
    #[inline(always)]
    fn sum_with_slope(&self, terms: &[Row<L>], state: usize, reaches: &Row<L>) -> [Row<L>; 2] {
        let (mut both, count) = ([[0.0; L]; 2], L.min(SUMMED_LANES));
        for first in (0..L).step_by(count) {
            let [mut sum, mut slope] = [[0.0; SUMMED_LANES]; 2];
            let reaches = &reaches[first..][..count];
            for order in (0..self.order + 1).rev() {
                let term = &terms[self.series.row(state, order)][first..][..count];
                for i in 0..count {
                    slope[i] = f64::mul_add(slope[i], reaches[i], sum[i]);
                    sum[i] = f64::mul_add(sum[i], reaches[i], term[i]);
                }
            }
            both[0][first..][..count].copy_from_slice(&sum[..count]);
            both[1][first..][..count].copy_from_slice(&slope[..count]);
        }
        both
    }

    /// The step times the fastest rate in the equations, as a share of the method's limit. If that
    /// rate limits the step, the last terms point along its mode, and so they probe the Jacobian.
    /// An accurate step can use half of the limit, which therefore counts as none.
    pub fn stiffness(&self, machine: &mut Machine, step: &Dense, slopes: Strided) -> f64 {
        let states = machine.states().len();
        let last = |state: usize| step.coefficients.get((self.order - 1) * step.width + state);
        let size = |of: &dyn Fn(usize) -> f64| {
            (0..states).map(|state| of(state).abs()).fold(0.0, f64::max)
        };
        let distance = f64::EPSILON.sqrt() * size(&|state| step.before.get(state)) + machine.atol;
        let factor = distance / size(&last);
        machine.set_time(step.start, Side::Right);
        for (state, value) in machine.states_mut().iter_mut().enumerate() {
            *value = step.before.get(state) + factor * last(state);
        }
        let moved = machine.run(&machine.program.rates);
        let rate = size(&|state| moved[state] - slopes.get(state)) / distance;
        let share = rate * (step.end - step.start) / (1.3 + 0.37 * self.order as f64);
        if share > 0.7 { share } else { 0.0 }
    }
}
