//! What a check found, and how it reads.

use std::fmt;

use crate::table::rounded;

/// The result of [`Study::check`](crate::Study::check). It displays as a report.
#[derive(Clone, Debug)]
pub struct Checked {
    /// One for each property, in order.
    pub findings: Vec<Finding>,
    /// The error of a solve at the default parameters.
    pub accuracy: Option<Accuracy>,
}

/// What became of one property.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The property, as written.
    pub property: String,
    /// Whether it holds.
    pub verdict: Verdict,
    /// The number of cases that were tried.
    pub cases: usize,
    /// Why it is undecided, or the longest settling time.
    pub remark: Option<String>,
    /// Present if it is violated.
    pub counterexample: Option<Counterexample>,
    /// Where each parameter alone makes it fail, with the others at their defaults.
    pub thresholds: Vec<Threshold>,
}

/// How sure a property is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It follows from the form of the equations, for all parameters in their ranges.
    Proved,
    /// It held in every case that was tried.
    Held,
    /// It failed in no case, but some could not be decided.
    Undecided,
    /// It fails.
    Violated,
}

/// A case in which a property fails.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// Every parameter that was drawn, with its value.
    pub parameters: Vec<(String, f64)>,
    /// Those that are not at their defaults, as settings such as `τ=2`.
    pub settings: Vec<String>,
    /// The seed of the random numbers.
    pub seed: u64,
    /// Whether the seed matters.
    pub is_random: bool,
    /// The size of the ensemble that shows it, if one run does not.
    pub runs: Option<u64>,
    /// The end of the run that shows it, if that is not the model's own.
    pub until: Option<f64>,
    /// The columns that show it.
    pub show: Option<String>,
    /// When it fails.
    pub time: f64,
    /// The value then, which is infinite for a solution that diverges.
    pub value: f64,
    /// What happens, in words.
    pub account: String,
}

/// The value of one parameter at which a property first fails.
#[derive(Clone, Debug)]
pub struct Threshold {
    /// The parameter, as the model spells it.
    pub parameter: String,
    /// Its value there.
    pub value: f64,
    /// Whether the property fails above it, and not below.
    pub above: bool,
}

/// The largest error of a solve, as a share of the size of the state that has it.
#[derive(Clone, Debug)]
pub struct Accuracy {
    /// The error.
    pub error: f64,
    /// The state.
    pub state: String,
    /// Whether the reference came from the `ode_solvers` crate, and not from a tighter solve.
    pub independent: bool,
}

impl Checked {
    /// Whether every property is proved or held.
    pub fn holds(&self) -> bool {
        self.findings
            .iter()
            .all(|finding| matches!(finding.verdict, Verdict::Proved | Verdict::Held))
    }

    /// For use in a test.
    ///
    /// # Panics
    /// With the report, unless every property is proved or held.
    #[track_caller]
    pub fn assert_holds(&self) {
        assert!(self.holds(), "\n{self}");
    }
}

impl Verdict {
    /// The verdict as one word.
    pub fn name(self) -> &'static str {
        ["proved", "held", "undecided", "violated"][self as usize]
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.property, self.verdict.name())?;
        match (self.verdict, self.cases) {
            (Verdict::Proved | Verdict::Violated, _) => {}
            (_, 1) => write!(f, " in 1 case")?,
            (Verdict::Held, cases) => write!(f, " in {cases} cases")?,
            (Verdict::Undecided, cases) => write!(f, " after {cases} cases")?,
        }
        self.remark.iter().try_for_each(|remark| write!(f, "\n  {remark}"))?;
        if let Some(Counterexample { settings, account, .. }) = &self.counterexample {
            let with = if settings.is_empty() {
                "at the defaults".into()
            } else {
                format!("with {}", settings.join(", "))
            };
            write!(f, "\n  {}: {account}", with.replace('=', " = "))?;
        }
        self.thresholds.iter().try_for_each(|Threshold { parameter, value, above }| {
            let side = if *above { "above" } else { "below" };
            write!(
                f,
                "\n  threshold: it fails {side} {parameter} = {}, with the rest at their defaults",
                rounded(*value, 4)
            )
        })
    }
}

impl fmt::Display for Accuracy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reference = if self.independent { "the ode_solvers crate" } else { "a tighter solve" };
        write!(
            f,
            "accuracy: the largest relative error is {:.1e}, in {}, against {reference}",
            self.error, self.state
        )
    }
}

impl fmt::Display for Checked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings.iter().try_for_each(|finding| writeln!(f, "{finding}"))?;
        self.accuracy.iter().try_for_each(|accuracy| writeln!(f, "{accuracy}"))
    }
}
