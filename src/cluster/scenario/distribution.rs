//! Random quantities, and the streams that they are drawn from.

use rand::{Rng, RngExt, SeedableRng};
use rand_distr::{Exp1, Gamma, StandardNormal};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

use crate::compile::{Calculator, Size};
use crate::language::{Diagnostics, Function, Span, parse_expression};

pub type Random = Xoshiro256PlusPlus;

/// Each has random numbers of its own, so that all policies meet the same jobs and outside load.
#[derive(Clone, Copy)]
pub enum Stream {
    Workload,
    Origins,
    Outside,
    Policy,
    Faults,
}

impl Stream {
    pub fn of(self, seed: u64, run: u64) -> Random {
        let mix = |bits| SplitMix64::seed_from_u64(bits).next_u64();
        Random::seed_from_u64(mix(mix(mix(seed) ^ run) ^ self as u64))
    }
}

#[derive(Clone, Debug)]
pub enum Distribution {
    Constant(f64),
    Exponential {
        mean: f64,
    },
    Uniform(f64, f64),
    /// On 1, 2, …
    Geometric {
        mean: f64,
    },
    LogNormal {
        mu: f64,
        sigma: f64,
    },
    Pareto {
        scale: f64,
        shape: f64,
    },
    Gamma {
        sampler: Gamma<f64>,
        mean: f64,
    },
    Choice(Vec<f64>),
}

/// Each name, and what to write.
const FORMS: [(&str, &str); 8] = [
    ("constant", "constant(VALUE)"),
    ("exponential", "exponential(MEAN), with a mean above 0"),
    ("uniform", "uniform(LOW, HIGH), the lower first"),
    ("geometric", "geometric(MEAN), with a mean of at least 1"),
    ("lognormal", "lognormal(MU, SIGMA), the mean and the spread of its logarithm"),
    ("pareto", "pareto(LEAST, SHAPE), both above 0"),
    ("gamma", "gamma(SHAPE, SCALE), both above 0"),
    ("choice", "choice(A, B, …)"),
];

/// The name and the arguments of a call that is not one of the language's functions.
pub fn call(
    text: &Span,
    calculator: &Calculator,
) -> Result<Option<(String, Vec<f64>)>, Diagnostics> {
    let expr = parse_expression(text)?;
    let call = expr.reference().filter(|call| call.arguments.is_some());
    let Some(call) = call.filter(|call| Function::named(&call.name.key).is_none()) else {
        return Ok(None);
    };
    let arguments = call.arguments().iter().map(|argument| calculator.number(&argument.span));
    Ok(Some((call.name.spelled().to_lowercase(), arguments.collect::<Result<_, _>>()?)))
}

impl Distribution {
    pub fn parse(text: &Span, calculator: &Calculator) -> Result<Self, Diagnostics> {
        let Some((name, arguments)) = call(text, calculator)? else {
            if parse_expression(text)?.reference().is_some_and(|call| call.name.key == "exp") {
                let remedy =
                    "write `exponential(MEAN)` for the distribution, or `1*exp(…)` for the number";
                return Err(text.error("`exp` is ambiguous here").help(remedy).into());
            }
            return calculator.number(text).map(Self::Constant);
        };
        let made = match (name.as_str(), &arguments[..]) {
            ("constant", &[value]) => Some(Self::Constant(value)),
            ("exponential", &[mean]) if mean > 0.0 => Some(Self::Exponential { mean }),
            ("uniform", &[low, high]) if low <= high => Some(Self::Uniform(low, high)),
            ("geometric", &[mean]) if mean >= 1.0 => Some(Self::Geometric { mean }),
            ("lognormal", &[mu, sigma]) if sigma >= 0.0 => Some(Self::LogNormal { mu, sigma }),
            ("pareto", &[scale, shape]) if scale.min(shape) > 0.0 => {
                Some(Self::Pareto { scale, shape })
            }
            ("gamma", &[shape, scale]) => {
                let mean = shape * scale;
                Gamma::new(shape, scale).ok().map(|sampler| Self::Gamma { sampler, mean })
            }
            ("choice", _) => Some(Self::Choice(arguments)),
            _ => None,
        };
        made.ok_or_else(|| {
            let names = FORMS.map(|(name, _)| name);
            let fault = match FORMS.iter().find(|(known, _)| *known == name) {
                Some((_, form)) => {
                    text.error("the arguments do not fit").help(format!("write {form}"))
                }
                None => text
                    .error(format!("`{name}` is not a distribution"))
                    .help(format!("choose from {}", names.join(", ")))
                    .suggest(&name, names),
            };
            fault.into()
        })
    }

    #[inline(always)]
    pub fn draw(&self, random: &mut Random) -> f64 {
        match *self {
            Self::Constant(value) => value,
            Self::Exponential { mean } => mean * random.sample::<f64, _>(Exp1),
            _ => self.draw_rarer(random),
        }
    }

    fn draw_rarer(&self, random: &mut Random) -> f64 {
        let mut exponential = || random.sample::<f64, _>(Exp1);
        match *self {
            Self::Uniform(low, high) => low + (high - low) * random.random::<f64>(),
            Self::Geometric { mean } => Size::geometric(mean, exponential()),
            Self::LogNormal { mu, sigma } => {
                (mu + sigma * random.sample::<f64, _>(StandardNormal)).exp()
            }
            Self::Pareto { scale, shape } => scale * (exponential() / shape).exp(),
            Self::Gamma { sampler, .. } => random.sample(sampler),
            Self::Choice(ref values) => values[random.random_range(0..values.len())],
            Self::Constant(_) | Self::Exponential { .. } => self.draw(random),
        }
    }

    /// The mean or, where that is infinite, the least value.
    pub fn mean(&self) -> f64 {
        match *self {
            Self::Constant(mean)
            | Self::Exponential { mean }
            | Self::Geometric { mean }
            | Self::Gamma { mean, .. } => mean,
            Self::Uniform(low, high) => (low + high) / 2.0,
            Self::LogNormal { mu, sigma } => (mu + sigma * sigma / 2.0).exp(),
            Self::Pareto { scale, shape } if shape > 1.0 => scale * shape / (shape - 1.0),
            Self::Pareto { scale, .. } => scale,
            Self::Choice(ref values) => values.iter().sum::<f64>() / values.len() as f64,
        }
    }

    /// Values at least as far out as any that it gives.
    pub fn extremes(&self) -> Vec<f64> {
        match *self {
            Self::Constant(value) => vec![value],
            Self::Uniform(low, high) => vec![low, high],
            Self::Choice(ref values) => values.clone(),
            _ => vec![f64::MIN_POSITIVE, 1e300],
        }
    }

    /// Whether it gives only 1, 2, …
    pub fn is_count(&self) -> bool {
        let is_count = |value: &f64| value.fract() == 0.0 && (1.0..4e9).contains(value);
        match self {
            Self::Constant(_) | Self::Choice(_) => self.extremes().iter().all(is_count),
            _ => matches!(self, Self::Geometric { .. }),
        }
    }
}
