//! How a steady state and its loss of stability read.

use std::fmt;

use super::{Critical, Stability};
use crate::table::rounded;

/// The states that the report lists.
const LISTED: usize = 20;

/// Ten significant digits, without the zeros at their end.
fn brief(value: f64) -> String {
    format!("{:?}", rounded(value, 10) + 0.0).trim_end_matches(".0").into()
}

impl Stability {
    /// The period of the rightmost root, if it oscillates.
    pub fn period(&self) -> Option<f64> {
        self.roots.first().filter(|root| root.im > 0.0).map(|root| std::f64::consts::TAU / root.im)
    }

    /// The rate at which the rightmost root decays, which is negative for growth.
    pub fn damping(&self) -> Option<f64> {
        self.roots.first().map(|root| -root.re)
    }
}

impl fmt::Display for Stability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "steady state")?;
        for (name, value) in self.equilibrium.iter().take(LISTED) {
            writeln!(f, "  {name} = {}", brief(*value))?;
        }
        if self.equilibrium.len() > LISTED {
            writeln!(f, "  and {} more, which --json lists", self.equilibrium.len() - LISTED)?;
        }
        f.write_str(match self {
            Self { marginal: true, .. } => {
                "marginal: the rightmost root is on the axis, so the roots cannot decide\n"
            }
            Self { stable: false, .. } => "not stable\n",
            Self { searched_to: Some(_), .. } => "stable, as far as the search went\n",
            _ => "stable\n",
        })?;
        for (name, value) in [("period", self.period()), ("damping", self.damping())] {
            value.iter().try_for_each(|&value| writeln!(f, "  {name} {}", brief(value)))?;
        }
        writeln!(f, "rightmost roots")?;
        for root in &self.roots {
            write!(f, "  {}", brief(root.re))?;
            if root.im > 0.0 {
                write!(f, " ± {}i", brief(root.im))?;
            }
            if root.multiplicity > 1 {
                write!(f, ", {} times", root.multiplicity)?;
            }
            writeln!(f)?;
        }
        if self.conserved > 0 {
            writeln!(f, "  and {} at 0, from conservation", self.conserved)?;
        }
        self.searched_to.iter().try_for_each(|frequency| {
            writeln!(f, "  roots above the frequency {frequency:.3e} were only probed for")
        })
    }
}

impl fmt::Display for Critical {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { parameter, range: [low, high], loss, first_stable } = self;
        let Some(first) = *first_stable else {
            return writeln!(
                f,
                "no steady state is stable as {parameter} goes from {low} to {high}"
            );
        };
        if first != *low {
            let first = brief(first);
            writeln!(f, "no steady state is stable from {parameter} = {low} to about {first}")?;
        }
        match loss.map(|loss| loss.map(brief)) {
            Some([value, frequency]) => {
                writeln!(
                    f,
                    "stability is lost at {parameter} = {value}, with frequency {frequency}"
                )
            }
            None => writeln!(f, "it is stable as {parameter} goes from {} to {high}", brief(first)),
        }
    }
}
