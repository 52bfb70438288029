//! Round values along a ruler, and their labels.

use std::ops::RangeInclusive;

use super::ruler::Ruler;
use crate::figure::label::{is_everyday, with_minus};
use crate::figure::{Label, Scale};

/// Lets a tick that rounding has put just past the end of its ruler count as inside.
const SLACK: f64 = 1e-6;

pub struct Tick {
    /// The place along the ruler, from 0 to 1.
    pub fraction: f64,
    /// A minor tick has no label.
    pub label: Option<Label>,
}

/// The ticks that divide a ruler into at most about `parts` parts, from low to high.
pub fn ticks(ruler: &Ruler, parts: usize) -> Vec<Tick> {
    let values = match ruler.scale {
        Scale::Linear => linear(ruler.low, ruler.high, parts, ruler.whole),
        Scale::Log => logarithmic(ruler, parts),
        Scale::SymmetricLog { linear_decade } => symmetric(ruler, (*linear_decade).into(), parts),
        Scale::Categories(names) => categories(names, parts),
    };
    let mut ticks: Vec<Tick> = values
        .into_iter()
        .map(|(value, label)| Tick { fraction: ruler.fraction(value), label })
        .filter(|tick| (-SLACK..=1.0 + SLACK).contains(&tick.fraction))
        .collect();
    ticks.sort_by(|a, b| a.fraction.total_cmp(&b.fraction));
    ticks
}

type Values = Vec<(f64, Option<Label>)>;

/// Multiples of 1, 2 or 5 times a power of ten.
fn linear(low: f64, high: f64, parts: usize, whole: bool) -> Values {
    let least_step = (high / parts as f64 - low / parts as f64).max(if whole { 1.0 } else { 0.0 });
    let decade = decade_of(least_step);
    let (digit, exponent) = [1, 2, 5]
        .into_iter()
        .find(|digit| decimal(*digit, decade) >= least_step * (1.0 - SLACK))
        .map_or((1, decade + 1), |digit| (digit, decade));
    let step = decimal(digit, exponent);
    let multiples = (low / step - SLACK).ceil() as i64..=(high / step + SLACK).floor() as i64;
    let everyday = is_everyday(decade_of(low.abs().max(high.abs())));
    let tick = |digits: i64| {
        let value = decimal(digits, exponent);
        let label = if everyday {
            Label::text(&with_minus(format!("{value:.*}", (-exponent).max(0) as usize)))
        } else {
            scientific(digits, exponent)
        };
        (value, Some(label))
    };
    multiples.map(|multiple| tick(multiple * digit)).collect()
}

/// Powers of ten, or finer round values where the range holds too few of them.
fn logarithmic(ruler: &Ruler, parts: usize) -> Values {
    let span = ruler.high - ruler.low;
    if span < 1.0 {
        let [low, high] = [ruler.low, ruler.high].map(|level| 10_f64.powf(level));
        return linear(low.max(f64::MIN_POSITIVE), high.clamp(1e-300, f64::MAX), parts, false);
    }
    let stride = stride(span, parts);
    let mut values = Values::new();
    for decade in decades(ruler.low, ruler.high) {
        if span < 2.0 {
            let tick = |digit| {
                let value = decimal(digit, decade);
                (value, matches!(digit, 1 | 2 | 5).then(|| Label::number(value)))
            };
            values.extend((1..10).map(tick));
            continue;
        }
        if decade % stride == 0 {
            values.push((decimal(1, decade), Some(Label::scientific(1.0, decade))));
        }
        if stride == 1 {
            values.extend((2..10).map(|digit| (decimal(digit, decade), None)));
        }
    }
    values
}

/// Zero, and powers of ten with both signs.
fn symmetric(ruler: &Ruler, linear_decade: i32, parts: usize) -> Values {
    let stride = stride(ruler.high - ruler.low, parts);
    // The first labelled decade keeps about a stride away from zero.
    let first = f64::from(linear_decade + stride * 2 / 3);
    let last = f64::from(linear_decade) + ruler.high.max(-ruler.low);
    let mut values = vec![(0.0, Some(Label::text("0")))];
    for decade in decades(first, last).filter(|decade| decade % stride == 0) {
        values.extend([-1, 1].map(|sign| (decimal(sign, decade), Some(scientific(sign, decade)))));
    }
    values
}

fn categories(names: &[Label], parts: usize) -> Values {
    // Unlike a number, a name that is left out cannot be guessed, so names are packed closer.
    let stride = names.len().div_ceil(2 * parts).max(1);
    let ticks = names.iter().enumerate().step_by(stride);
    ticks.map(|(index, name)| (index as f64, Some(name.clone()))).collect()
}

/// The round number of decades between labels.
fn stride(decades: f64, parts: usize) -> i32 {
    let strides = [1, 2, 3, 4, 5, 10, 20, 50, 100, 200];
    strides.into_iter().find(|stride| f64::from(*stride) * parts as f64 >= decades).unwrap_or(300)
}

fn decades(low: f64, high: f64) -> RangeInclusive<i32> {
    low.floor() as i32..=high.ceil() as i32
}

fn decade_of(size: f64) -> i32 {
    size.log10().floor().clamp(-323.0, 308.0) as i32
}

/// The number nearest to `digits × 10^exponent`, which multiplying would often miss.
fn decimal(digits: i64, exponent: i32) -> f64 {
    format!("{digits}e{exponent}").parse().expect("two integers make a number")
}

fn scientific(digits: i64, exponent: i32) -> Label {
    match digits.unsigned_abs().checked_ilog10() {
        Some(shift) => Label::scientific(decimal(digits, -(shift as i32)), exponent + shift as i32),
        None => Label::text("0"),
    }
}
