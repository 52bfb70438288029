//! How to solve, and what it took.

use super::tableau::{DOP853, TSIT5, Tableau};
use crate::compile::{Event, Program, Trigger, Watched};

/// A numerical method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// An explicit method that suits the equations and the tolerance, and Radau while the equations are stiff.
    #[default]
    Auto,
    /// Tsitouras's explicit method of order 5.
    Tsit5,
    /// Dormand and Prince's explicit method of order 8, for tight tolerances.
    Dop853,
    /// The implicit Radau IIA method of order 9, for stiff equations.
    Radau,
    /// A Taylor method whose order suits the tolerance, for smooth ordinary equations.
    Taylor,
}

/// The kinds of method, which a solve may change between as it goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Stepper {
    Taylor,
    RungeKutta,
    Radau,
}

impl Stepper {
    pub const ALL: [Self; 3] = [Self::Taylor, Self::RungeKutta, Self::Radau];
}

impl Method {
    /// Every method, under the name that `--method` takes.
    pub const NAMED: [(&str, Self); 5] = [
        ("auto", Self::Auto),
        ("tsit5", Self::Tsit5),
        ("dop853", Self::Dop853),
        ("radau", Self::Radau),
        ("taylor", Self::Taylor),
    ];

    /// The name that `--method` takes.
    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

#[derive(Clone, Debug)]
pub struct Options {
    pub rtol: f64,
    /// Without one, it follows the size of the starting values.
    pub atol: Option<f64>,
    pub method: Method,
    pub seed: u64,
    /// Whether a run that stops goes on writing its last values, as the runs of an ensemble must.
    pub holds_after_stop: bool,
    /// Whether a run that fails writes its remaining rows, empty.
    pub pads_failure: bool,
    /// Whether a run that fails gives its measures as far as it came.
    pub measures_failure: bool,
}

impl Default for Options {
    fn default() -> Self {
        let (holds_after_stop, pads_failure) = (false, false);
        Self {
            rtol: 1e-7,
            atol: None,
            method: Method::Auto,
            seed: 1,
            holds_after_stop,
            pads_failure,
            measures_failure: false,
        }
    }
}

impl Options {
    /// The same with a thousandth of the tolerances, as far as rounding allows.
    pub fn tighter(&self) -> Self {
        let factor = (1e-13 / self.rtol).clamp(1e-3, 1.0);
        Self { rtol: factor * self.rtol, atol: self.atol.map(|atol| factor * atol), ..self.clone() }
    }

    /// What a solve starts with.
    pub(super) fn first_stepper(&self, program: &Program) -> Stepper {
        // Long steps gain nothing if they are all cut short.
        let is_unbroken = || {
            let is_periodic = |event: &Event| matches!(event.trigger, Trigger::Every(_));
            !program.is_random()
                && program.tables.is_empty()
                && !program.events.iter().any(is_periodic)
        };
        let wants_series = match self.method {
            Method::Auto => self.rtol <= 1e-4 && program.suits_lanes() && is_unbroken(),
            method => method == Method::Taylor,
        };
        match self.method {
            _ if wants_series && program.series().is_some() => Stepper::Taylor,
            Method::Radau if program.jumps().is_none() && program.jacobian().is_some() => {
                Stepper::Radau
            }
            _ => Stepper::RungeKutta,
        }
    }

    /// The Runge-Kutta method for a program. Long steps pay only where few breakpoints cut them short.
    pub(super) fn explicit(&self, program: &Program) -> (Method, &'static Tableau) {
        let high_order_below = match (
            program.watches.iter().all(|watch| watch.heralds || watch.what == Watched::Delay),
            program.processes.is_empty() && program.reactions.is_none(),
        ) {
            (true, _) => 1e-7,
            (false, true) => 1e-9,
            (false, false) => 0.0,
        };
        match self.method {
            Method::Dop853 => (Method::Dop853, &DOP853),
            Method::Auto | Method::Taylor if self.rtol < high_order_below => {
                (Method::Dop853, &DOP853)
            }
            _ => (Method::Tsit5, &TSIT5),
        }
    }
}

/// What a solve took.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// The methods, in the order of their first use.
    pub methods: Vec<Method>,
    /// Accepted steps.
    pub steps: u64,
    /// Steps that were tried and found too long.
    pub rejections: u64,
    /// Evaluations of the equations.
    pub evaluations: u64,
    /// Evaluations of the Jacobian.
    pub jacobians: u64,
    /// Firings of events.
    pub events: u64,
    /// Firings of transitions, in the exact mode.
    pub firings: u64,
}

impl Work {
    pub(super) fn uses(&mut self, method: Method) {
        if !self.methods.contains(&method) {
            self.methods.push(method);
        }
    }

    /// Adds the work of another solve.
    pub fn add(&mut self, other: &Self) {
        other.methods.iter().for_each(|&method| self.uses(method));
        self.steps += other.steps;
        self.rejections += other.rejections;
        self.evaluations += other.evaluations;
        self.jacobians += other.jacobians;
        self.events += other.events;
        self.firings += other.firings;
    }
}
