//! The Dormand-Prince 5(4) pair with dense output (Hairer, Nørsett and Wanner, 1993), a history and event location.

use std::collections::VecDeque;

const C: [f64; 6] = [0.2, 0.3, 0.8, 8. / 9., 1., 1.];
const A: [[f64; 6]; 6] = [
    [0.2, 0., 0., 0., 0., 0.],
    [3. / 40., 9. / 40., 0., 0., 0., 0.],
    [44. / 45., -56. / 15., 32. / 9., 0., 0., 0.],
    [19372. / 6561., -25360. / 2187., 64448. / 6561., -212. / 729., 0., 0.],
    [9017. / 3168., -355. / 33., 46732. / 5247., 49. / 176., -5103. / 18656., 0.],
    [35. / 384., 0., 500. / 1113., 125. / 192., -2187. / 6784., 11. / 84.],
];
const ERROR: [f64; 7] =
    [71. / 57600., 0., -71. / 16695., 71. / 1920., -17253. / 339200., 22. / 525., -1. / 40.];
const DENSE: [f64; 7] = [
    -12715105075. / 11282082432.,
    0.,
    87487479700. / 32700410799.,
    -10690763975. / 1880347072.,
    701980252875. / 199316789632.,
    -1453857185. / 822651844.,
    69997945. / 29380423.,
];

/// An array for a small system, so that its loops unroll, or a `Vec` for a large one.
pub trait State: AsRef<[f64]> + AsMut<[f64]> + Clone {
    #[inline(always)]
    fn set(&mut self, value: impl Fn(usize) -> f64) {
        self.as_mut().iter_mut().enumerate().for_each(|(i, y)| *y = value(i));
    }
}

impl<S: AsRef<[f64]> + AsMut<[f64]> + Clone> State for S {}

/// Equations with `GUARDS` conditions, each of which fires as its guard turns negative.
pub trait System<S, const GUARDS: usize = 0> {
    fn slope(&mut self, t: f64, y: &S, past: &mut History<S>, slope: &mut S);

    /// The shortest delay, which bounds the step, and the longest, which bounds the history.
    fn delays(&self) -> Option<(f64, f64)> {
        None
    }

    fn guard(&self, _index: usize, _t: f64, _y: &S) -> f64 {
        1.
    }

    fn fire(&mut self, _index: usize, _t: f64, _y: &mut S) {}

    /// Sees each accepted step.
    fn watch(&mut self, _step: &Step<S>) {}
}

/// The solution over one step, in powers of the share of the step that has passed.
#[derive(Clone)]
pub struct Step<S> {
    pub start: f64,
    pub length: f64,
    pub powers: [S; 5],
}

impl<S: State> Step<S> {
    #[inline(always)]
    fn read(&self, t: f64, y: &mut S) {
        let s = (t - self.start) / self.length;
        let [a, b, c, d, e] = self.powers.each_ref().map(|p| &p.as_ref()[..y.as_ref().len()]);
        y.set(|i| a[i] + s * (b[i] + s * (c[i] + s * (d[i] + s * e[i]))));
    }
}

/// Past steps, after a constant past.
pub struct History<S> {
    before: S,
    steps: VecDeque<Step<S>>,
    cursor: usize,
}

impl<S: State> History<S> {
    #[inline(always)]
    pub fn read(&mut self, t: f64, y: &mut S) {
        if t <= 0. || self.steps.is_empty() {
            return y.clone_from(&self.before);
        }
        while self.cursor > 0 && t < self.steps[self.cursor].start {
            self.cursor -= 1;
        }
        while self.steps.get(self.cursor + 1).is_some_and(|next| next.start <= t) {
            self.cursor += 1;
        }
        self.steps[self.cursor].read(t, y);
    }

    /// Stores `step`, and leaves in its place the memory of a step from before `oldest`.
    fn push(&mut self, step: &mut Step<S>, oldest: f64) {
        let spare = if self.steps.get(1).is_some_and(|second| second.start < oldest) {
            self.cursor = self.cursor.saturating_sub(1);
            self.steps.pop_front()
        } else {
            None
        };
        let spare = spare.unwrap_or_else(|| step.clone());
        self.steps.push_back(std::mem::replace(step, spare));
    }
}

pub struct Solver<S> {
    pub y: S,
    t: f64,
    h: f64,
    tolerance: f64,
    past: History<S>,
}

impl<S: State> Solver<S> {
    pub fn new(y: S, tolerance: f64) -> Self {
        let past = History { before: y.clone(), steps: VecDeque::new(), cursor: 0 };
        Self { y, t: 0., h: tolerance.powf(0.2), tolerance, past }
    }

    /// Goes to `end`, by way of the first multiples of a constant delay, where the solution is not smooth.
    pub fn advance_over_breaks(&mut self, system: &mut impl System<S>, delay: f64, end: f64) {
        let start = self.t;
        for t in (1..=4).map(|k| k as f64 * delay).filter(|&t| start < t && t < end).chain([end]) {
            self.advance(system, t);
        }
    }

    pub fn advance<const GUARDS: usize>(&mut self, system: &mut impl System<S, GUARDS>, end: f64) {
        let mut k: [S; 7] = std::array::from_fn(|_| self.y.clone());
        let powers = std::array::from_fn(|_| self.y.clone());
        let (mut step, mut next) = (Step { start: 0., length: 0., powers }, self.y.clone());
        let longest_step = system.delays().map_or(f64::INFINITY, |(shortest, _)| shortest);
        system.slope(self.t, &self.y, &mut self.past, &mut k[0]);
        while self.t < end {
            let (t, h) = (self.t, self.h.min(longest_step).min(end - self.t));
            let error = self.attempt(system, h, &mut k, &mut next);
            let proposal = h * (0.9 * error.powf(-0.1)).max(0.2).min(5.);
            assert!(t + proposal > t, "no step is short enough at t = {t}");
            if error > 1. || error.is_nan() {
                self.h = proposal;
                continue;
            }
            (self.t, self.h) =
                if h == end - t { (end, proposal.max(self.h)) } else { (t + h, proposal) };
            if GUARDS > 0 || system.delays().is_some() {
                (step.start, step.length) = (t, h);
                interpolate(&self.y, &next, &k, &mut step);
                system.watch(&step);
            }
            std::mem::swap(&mut self.y, &mut next);
            let mut fired = None;
            for index in 0..GUARDS {
                if system.guard(index, self.t, &self.y) < 0. {
                    self.t = crossing(t, self.t, |t| {
                        step.read(t, &mut next);
                        system.guard(index, t, &next)
                    });
                    step.read(self.t, &mut self.y);
                    fired = Some(index);
                }
            }
            if let Some((_, longest)) = system.delays() {
                self.past.push(&mut step, t - longest);
            }
            if let Some(index) = fired {
                system.fire(index, self.t, &mut self.y);
                system.slope(self.t, &self.y, &mut self.past, &mut k[0]);
            } else {
                k.swap(0, 6);
            }
        }
    }

    /// Fills in the stages and `next`, and gives the mean square of the scaled error.
    fn attempt<const GUARDS: usize>(
        &mut self,
        system: &mut impl System<S, GUARDS>,
        h: f64,
        k: &mut [S; 7],
        next: &mut S,
    ) -> f64 {
        let y = self.y.as_ref();
        // A macro, so that each stage is compiled with its own constant weights.
        macro_rules! stages {
            ($($s:literal)*) => {$({
                let sum = combination(&A[$s][..=$s], k);
                next.set(move |i| y[i] + h * sum(i));
                system.slope(self.t + C[$s] * h, next, &mut self.past, &mut k[$s + 1]);
            })*};
        }
        stages!(0 1 2 3 4 5);
        let (error, next) = (combination(&ERROR, k), next.as_ref());
        let scaled = |i| h * error(i) / scale(self.tolerance, y[i], next[i]);
        (0..y.len()).map(|i| scaled(i).powi(2)).sum::<f64>() / y.len() as f64
    }
}

/// The error that is allowed in a value that goes from `old` to `new`.
pub fn scale(tolerance: f64, old: f64, new: f64) -> f64 {
    tolerance * (1. + old.abs().max(new.abs()))
}

#[inline(always)]
fn combination<S: State>(weights: &[f64], k: &[S; 7]) -> impl Fn(usize) -> f64 {
    let k = k.each_ref().map(S::as_ref);
    move |i| weights.iter().zip(&k).filter(|(w, _)| **w != 0.).map(|(w, k)| w * k[i]).sum()
}

fn interpolate<S: State>(old: &S, new: &S, k: &[S; 7], step: &mut Step<S>) {
    let (old, new, h, dense) = (old.as_ref(), new.as_ref(), step.length, combination(&DENSE, k));
    let [a, b, c, d, e] = step.powers.each_mut().map(|p| &mut p.as_mut()[..old.len()]);
    for i in 0..old.len() {
        let (rise, first, last) = (new[i] - old[i], h * k[0].as_ref()[i], h * k[6].as_ref()[i]);
        (a[i], b[i], e[i]) = (old[i], first, h * dense(i));
        c[i] = 3. * rise - 2. * first - last + e[i];
        d[i] = first + last - 2. * rise - 2. * e[i];
    }
}

/// A point just past where `f` turns negative between `low` and `high`, by the Illinois method.
pub fn crossing(mut low: f64, mut high: f64, mut f: impl FnMut(f64) -> f64) -> f64 {
    let (mut above, mut below, mut was_below) = (f(low), f(high), None);
    while high - low > 1e-10 {
        let secant = (low * below - high * above) / (below - above);
        let t = secant.max(low + 4e-11).min(high - 4e-11);
        let value = f(t);
        let damping = if was_below == Some(value < 0.) { 0.5 } else { 1. };
        if value < 0. {
            (high, below, above) = (t, value, above * damping);
        } else {
            (low, above, below) = (t, value, below * damping);
        }
        was_below = Some(value < 0.);
    }
    high
}
