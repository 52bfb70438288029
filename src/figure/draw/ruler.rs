//! An axis with its range settled: from values to fractions of its length.

use crate::figure::{Axis, Scale};

/// Differences below this are treated as none, which keeps tick steps clear of underflow.
pub const SMALLEST_SPAN: f64 = 1e-290;
/// A range narrower than this, relative to its values, is rounding noise and is drawn flat.
const FLAT: f64 = 1e-10;
const MARGIN: f64 = 0.04;

/// How far an axis reaches beyond its data.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    /// Not at all.
    Tight,
    /// A little, so that marks stay clear of the frame.
    Padded,
    /// To the outer edges of the cells that are centred on the data.
    Cells,
}

/// Its ends are *levels*: values transformed so that they are evenly spaced on the page.
pub struct Ruler<'a> {
    pub scale: &'a Scale,
    pub low: f64,
    pub high: f64,
    /// Whether all the data are whole numbers, so that ticks should be too.
    pub whole: bool,
}

impl<'a> Ruler<'a> {
    /// The ruler that shows an axis's limits, or else all of `values`.
    pub fn of(axis: &'a Axis, values: impl Iterator<Item = f64>, fit: Fit) -> Self {
        match axis.limits {
            Some((low, high)) => Self::between(&axis.scale, low, high),
            None => Self::around(&axis.scale, values, fit),
        }
    }

    pub fn between(scale: &'a Scale, low: f64, high: f64) -> Self {
        Self { whole: false, ..Self::around(scale, [low, high].into_iter(), Fit::Tight) }
    }

    fn around(scale: &'a Scale, values: impl Iterator<Item = f64>, fit: Fit) -> Self {
        if let Scale::Categories(names) = scale {
            return Self { scale, low: -0.5, high: names.len().max(1) as f64 - 0.5, whole: true };
        }
        let levels = values.map(|value| level(scale, value)).filter(|level| level.is_finite());
        let mut levels: Vec<f64> = levels.collect();
        let whole = *scale == Scale::Linear && levels.iter().all(|level| level.fract() == 0.0);
        let low = levels.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let high = levels.iter().copied().reduce(f64::max).unwrap_or(0.0);

        let size = low.abs().max(high.abs());
        let (low, high) = if high - low < (FLAT * size).max(SMALLEST_SPAN) {
            let is_sized = *scale == Scale::Linear && size >= SMALLEST_SPAN;
            let reach = if is_sized { 0.1 * size } else { 1.0 };
            (low - reach, high + reach)
        } else if fit == Fit::Cells {
            sort_distinct(&mut levels);
            let edges = cell_edges(&levels);
            (edges[0], edges[levels.len()])
        } else {
            let margin = if fit == Fit::Padded { MARGIN * high - MARGIN * low } else { 0.0 };
            (low - margin, high + margin)
        };
        Self { scale, low: low.max(f64::MIN), high: high.min(f64::MAX), whole }
    }

    /// Where a value lies, from 0 at the low end to 1 at the high end. NaN if it has no place.
    pub fn fraction(&self, value: f64) -> f64 {
        let level = level(self.scale, value);
        if !level.is_finite() {
            return f64::NAN;
        }
        // Halves cannot overflow, and the clamp leaves room for the arithmetic of clipping.
        ((level / 2.0 - self.low / 2.0) / self.half_span()).clamp(-1e9, 1e9)
    }

    pub fn half_span(&self) -> f64 {
        self.high / 2.0 - self.low / 2.0
    }
}

fn level(scale: &Scale, value: f64) -> f64 {
    match *scale {
        Scale::Linear | Scale::Categories(_) => value,
        Scale::Log => value.log10(),
        Scale::SymmetricLog { linear_decade } => {
            let decades = value.abs().log10() - f64::from(linear_decade);
            if decades > 0.0 { 1.0 + decades } else { 10_f64.powf(decades) }.copysign(value)
        }
    }
}

pub fn sort_distinct(values: &mut Vec<f64>) {
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
}

/// The edges of the cells around sorted centres. A lone cell has no bounds.
pub fn cell_edges(centres: &[f64]) -> Vec<f64> {
    let inner: Vec<f64> = centres.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect();
    let mirrored = |centre: Option<&f64>, edge: Option<&f64>| Some(centre? + (centre? - edge?));
    let first = mirrored(centres.first(), inner.first()).unwrap_or(f64::NEG_INFINITY);
    let last = mirrored(centres.last(), inner.last()).unwrap_or(f64::INFINITY);
    [first].into_iter().chain(inner).chain([last]).collect()
}
