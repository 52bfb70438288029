//! Columns against a column: time series, sweep curves, and phase and delay portraits.

use crate::figure::automatic::{ENSEMBLE_BAND, Parameter};
use crate::figure::columns::{
    CI, QUANTILES, abscissa, chosen, column, companion, failures, grouped, numbers, quantities,
    unfit, widened,
};
use crate::figure::draw::SERIES_COUNT;
use crate::figure::label::shared_name;
use crate::figure::{
    Axis, Colouring, FigureError, Ink, Interval, Label, Layer, Panel, Point, Scale, Swatch,
};
use crate::table::Table;

/// Up to this many points, a curve shows its uncertainty as bars, and beyond it as a band.
pub const MOST_MARKED_POINTS: usize = 40;
pub const CONFIDENCE: &str = "95% confidence";

/// Which columns of a table to draw against which, and how.
#[derive(Clone, Debug, Default)]
pub struct Curves {
    /// The column that goes across. The default is time, or else the first.
    pub x: Option<String>,
    /// The columns or families that go up. The default is all other columns of numbers.
    pub y: Vec<String>,
    /// A column that splits the rows, giving a curve for each of its values.
    pub by: Option<String>,
    /// Makes a delay portrait: each of `y` against its own value this much earlier in `x`.
    pub delay: Option<f64>,
    /// Lines, dots or both.
    pub mark: Mark,
    /// The name in the legend, or the start of each if there are several curves.
    pub label: Option<Label>,
    /// The number of the first curve's series. The default follows those in the panel.
    pub series: Option<usize>,
}

/// How the points of a curve are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mark {
    /// Joined in the order of their rows.
    #[default]
    Line,
    /// Each on its own.
    Dots,
    /// Dots on a line.
    Both,
}

impl Panel {
    /// Adds curves, with the confidence intervals or the ensemble's quantiles if the table has any.
    pub fn add_curves(&mut self, table: &Table, curves: &Curves) -> Result<(), FigureError> {
        let table = &*widened(table);
        let named = |name: &Option<String>| name.as_ref().map(|n| column(table, n)).transpose();
        let (x, by) = (named(&curves.x)?.unwrap_or(abscissa(table)), named(&curves.by)?);
        let columns = match &curves.y[..] {
            [] => quantities(table).filter(|y| *y != x && Some(*y) != by).collect(),
            names => chosen(table, names)?,
        };
        let title = shared_name(columns.iter().map(|y| table.names()[*y].as_str()));
        let title = Label::name(title.ok_or(FigureError::NoValues)?);
        let mut across = Parameter::inferred(table, x);
        if let Some(delay) = curves.delay {
            let time = across.axis.label.then(" − ").join(Label::number(delay));
            across.axis = Axis::new(title.clone().then("(").join(time).then(")"), Scale::Linear);
        }
        self.x.adopt(across.axis.clone());
        self.y.adopt(Axis::new(title, Scale::Linear));

        let by = by.map(|by| Parameter::inferred(table, by));
        let key = |row: usize| by.as_ref().map(|by| by.values[row].to_bits());
        let groups = grouped((0..table.rows().len()).map(|row| (key(row), row)));
        let shading = by.as_ref().filter(|_| groups.len() > SERIES_COUNT);
        if let Some(by) = shading {
            self.colouring = Some(Colouring::Sequential(by.axis.clone()));
        }
        let mut series = curves.series.unwrap_or_else(|| self.next_series());
        for &y in &columns {
            let (values, spread) = (numbers(table, y), Spread::of(table, y));
            for (_, rows) in &groups {
                let point = |row: &usize| Point { x: across.values[*row], y: values[*row] };
                let mut line: Vec<_> = rows.iter().map(point).collect();
                let ink = shading.map_or(Ink::Series(series), |by| Ink::Value(by.values[rows[0]]));
                series = series.saturating_add(1);
                if shading.is_none() {
                    let name = (columns.len() > 1).then(|| Label::name(&table.names()[y]));
                    let setting = by.as_ref().map(|by| by.setting(rows[0]));
                    let parts = [curves.label.clone(), name, setting].into_iter().flatten();
                    self.explain(curves.mark.swatch(ink), Label::listed(parts));
                }
                if let Some(delay) = curves.delay {
                    let cause = "a delay portrait needs times that never decrease";
                    line = delayed(&line, delay).ok_or_else(|| unfit(table, x, cause))?;
                } else if let Some(spread) = &spread {
                    self.add_spread(spread, rows, &line, ink);
                }
                self.add_marks(line, curves.mark, ink);
            }
        }
        if table.position("t").is_none() {
            let failed = across.values.iter().zip(failures(table)).filter(|(_, failed)| *failed);
            self.add_failures(failed.map(|(&x, _)| Point { x, y: f64::NAN }).collect());
        }
        Ok(())
    }

    fn add_marks(&mut self, points: Vec<Point>, mark: Mark, ink: Ink) {
        match mark {
            Mark::Line => self.layers.push(Layer::Line(points, ink)),
            Mark::Dots => self.layers.push(Layer::Dots(points, ink)),
            Mark::Both => {
                self.layers.extend([Layer::Line(points.clone(), ink), Layer::Dots(points, ink)]);
            }
        }
    }

    fn add_spread(&mut self, spread: &Spread, rows: &[usize], line: &[Point], ink: Ink) {
        let interval = |(row, at): (&usize, &Point)| {
            let (low, high) = spread.ends[*row];
            Interval { x: at.x, low, high }
        };
        let intervals = rows.iter().zip(line).map(interval).collect();
        let swatch = if rows.len() <= MOST_MARKED_POINTS {
            self.layers.push(Layer::ErrorBars(intervals, ink));
            Swatch::ErrorBar(ink)
        } else {
            // Behind the lines, so that it veils none.
            let lines = self.layers.iter().position(|layer| matches!(layer, Layer::Line(..)));
            self.layers.insert(lines.unwrap_or(self.layers.len()), Layer::Band(intervals, ink));
            Swatch::Band(ink)
        };
        // One entry serves all the curves, and follows them.
        let meaning = Label::text(spread.meaning);
        self.legend.retain(|entry| entry.label != meaning);
        self.explain(swatch, meaning);
    }

    /// The number of the first series after those in the panel.
    fn next_series(&self) -> usize {
        let after = |layer: &Layer| match layer {
            Layer::Line(_, Ink::Series(number)) | Layer::Dots(_, Ink::Series(number)) => {
                number.saturating_add(1)
            }
            _ => 0,
        };
        self.layers.iter().map(after).max().unwrap_or(0)
    }
}

impl Mark {
    fn swatch(self, ink: Ink) -> Swatch {
        match self {
            Self::Line => Swatch::Line(ink),
            Self::Dots => Swatch::Dot(ink),
            Self::Both => Swatch::DottedLine(ink),
        }
    }
}

/// The uncertainty of a column: its low and high end in each row.
struct Spread {
    ends: Vec<(f64, f64)>,
    meaning: &'static str,
}

impl Spread {
    fn of(table: &Table, column: usize) -> Option<Self> {
        let beside = |ending| companion(table, column, ending).map(|other| numbers(table, other));
        if let Some(half_widths) = beside(CI) {
            let rows = numbers(table, column).into_iter().zip(half_widths);
            let ends = rows.map(|(value, half)| (value - half, value + half)).collect();
            return Some(Self { ends, meaning: CONFIDENCE });
        }
        let [low, high] = QUANTILES.map(beside);
        Some(Self { ends: low?.into_iter().zip(high?).collect(), meaning: ENSEMBLE_BAND })
    }
}

/// Each value against the one a delay earlier, found by linear interpolation.
fn delayed(course: &[Point], delay: f64) -> Option<Vec<Point>> {
    let earlier = |now: &Point| {
        let time = now.x - delay;
        let next = course.partition_point(|at| at.x <= time);
        let (before, after) = (course[..next].last()?, course.get(next)?);
        let x = before.y + (after.y - before.y) * (time - before.x) / (after.x - before.x);
        Some(Point { x, y: now.y })
    };
    course.is_sorted_by_key(|at| at.x).then(|| course.iter().filter_map(earlier).collect())
}
