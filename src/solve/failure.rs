//! Why a solve could not go on.

use std::fmt;

use crate::table::rounded;

/// A solve that could not reach its end: when, where and why.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// The last time reached. A steady state has none, and this is then NaN.
    pub time: f64,
    /// The variable, switch or event at fault.
    pub subject: String,
    /// What went wrong.
    pub cause: Cause,
}

/// What ended a solve.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cause {
    /// It grows without limit while the steps collapse.
    Diverged,
    /// It has grown past the largest number.
    Overflow,
    /// An operation has no finite result. The text says which.
    NotFinite(String),
    /// No step is short enough to meet the tolerance.
    StepCollapsed,
    /// The steps are so short that the end is out of reach.
    Stalled,
    /// A delay has turned negative.
    NegativeDelay,
    /// The solution is pushed onto a switch from both sides.
    Sliding,
    /// An event fires ever faster.
    Accumulating,
    /// An event or a firing has put a state beyond its bounds, at this value.
    OutOfBounds(f64),
    /// A transition has this rate.
    NegativeRate(f64),
    /// A transition has fired without enough of this count.
    Shortage(String),
    /// A transition changes this count, which has or would get this value.
    NotWhole(String, f64),
    /// No steady state was found. The subject says why.
    NoSteadyState,
    /// A delay changes with time, so that the equations have no characteristic roots.
    ChangingDelay,
    /// An equation has no derivative at the steady state.
    NotSmooth,
    /// The model has more states than this, the most whose stability is analysed.
    TooLarge(usize),
    /// The simulation of a cluster went past a limit. The subject says which.
    Overrun,
}

impl Failure {
    pub(crate) fn new(time: f64, subject: impl Into<String>, cause: Cause) -> Box<Self> {
        Box::new(Self { time, subject: subject.into(), cause })
    }

    /// What to try next.
    pub fn remedy(&self) -> &'static str {
        match self.cause {
            Cause::Diverged | Cause::Overflow => {
                "end the run sooner with --until, or change the parameters"
            }
            Cause::NotFinite(ref why) if why.starts_with("the end of") => {
                "end the run sooner with --until, or lengthen the table"
            }
            Cause::NotFinite(_) => {
                "guard it with `if` or `max`, or keep the run away from that time"
            }
            Cause::StepCollapsed => "look for a singularity there, or loosen --rtol and --atol",
            Cause::Stalled => "shorten the run, slow its fastest part, or leave --method at auto",
            Cause::NegativeDelay => "keep the delay at least 0, for example with `max(…, 0)`",
            Cause::Sliding => {
                "for a buffer, declare the state `within` its bounds; otherwise smooth the switch, as with `tanh`, or give it hysteresis by two `when` events"
            }
            Cause::Accumulating => "end the run before that time, or add an event that stops it",
            Cause::NoSteadyState => {
                "if a run settles, start the search there with --from; otherwise use `check converges`"
            }
            Cause::ChangingDelay => {
                "make the delay constant, or a value at a fixed time a parameter; otherwise use `check converges`"
            }
            Cause::NotSmooth => {
                "move the steady state off the switch or the bound, or smooth the switch"
            }
            Cause::TooLarge(_) => "make the families smaller, or sweep `damping(…)` instead",
            Cause::Overrun => {
                "lengthen the shortest period, lower the load, or end sooner with --until"
            }
            Cause::NegativeRate(_) => "keep the rate at least 0, for example with `max(…, 0)`",
            Cause::Shortage(_) => {
                "make the rate vanish without its inputs, as `k*x*(x - 1)` does for `2 x`"
            }
            Cause::NotWhole(..) => {
                "round it with `floor`, or give it an equation such as `x' = 0` if it is no count"
            }
            Cause::OutOfBounds(_) => "say what becomes of the excess, for example with `min(…)`",
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (subject, time) = (&self.subject, rounded(self.time, 7));
        match &self.cause {
            Cause::Diverged => write!(f, "diverged at t = {time}: {subject} grows without bound"),
            Cause::Overflow => {
                write!(f, "overflow at t = {time}: {subject} grows past the largest number")
            }
            Cause::NotFinite(why) => write!(f, "not finite at t = {time}: {subject} meets {why}"),
            Cause::StepCollapsed => {
                write!(
                    f,
                    "no solution past t = {time}: no step is short enough to follow {subject}"
                )
            }
            Cause::Stalled => {
                write!(f, "stalled at t = {time}: {subject} would take billions of steps")
            }
            Cause::NegativeDelay => {
                write!(f, "negative delay at t = {time}: {subject} lies in the future")
            }
            Cause::Sliding => write!(
                f,
                "sliding at t = {time}: the solution is pushed onto the switch {subject} from both sides, so no ordinary solution goes on from there"
            ),
            Cause::Accumulating => {
                write!(f, "events accumulate at t = {time}: {subject} fires ever faster")
            }
            Cause::Overrun => write!(f, "overrun at t = {time}: {subject}"),
            Cause::NoSteadyState => write!(f, "no steady state: {subject}"),
            Cause::ChangingDelay => {
                write!(f, "no roots: {subject} keeps changing with time, as that of `x(0)` does")
            }
            Cause::NotSmooth => write!(
                f,
                "not smooth: the equation for {subject} has no derivative at the steady state"
            ),
            Cause::TooLarge(most) => write!(
                f,
                "too large: the model has {subject}, and stability is analysed for at most {most}"
            ),
            Cause::NegativeRate(rate) => write!(
                f,
                "negative rate at t = {time}: {subject} has the rate {:?}",
                rounded(*rate, 7)
            ),
            Cause::Shortage(state) => {
                write!(f, "negative count at t = {time}: {subject} would take `{state}` below zero")
            }
            Cause::NotWhole(state, value) => write!(
                f,
                "not a count at t = {time}: {subject} meets `{state}` = {}, which is not a whole number from 0 up",
                rounded(*value, 15)
            ),
            Cause::OutOfBounds(value) => {
                write!(f, "out of bounds at t = {time}: {subject} to {}", rounded(*value, 7))
            }
        }
    }
}

impl std::error::Error for Failure {}

/// Failures are rare, so they are boxed to keep results small.
pub type Solved<T> = Result<T, Box<Failure>>;
