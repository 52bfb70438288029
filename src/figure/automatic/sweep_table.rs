//! The table of a sweep, sorted out into parameters, quantities and failures.

use std::ops::Range;

use super::{SweepLayout, SweepRows, grouped, numbers, require_rows};
use crate::figure::draw::sort_distinct;
use crate::figure::{Axis, Figure, FigureError, Label, Panel, Point, Scale};
use crate::table::{Cell, Table};

/// The most values that can each have a label along an axis.
const LONGEST_LIST: usize = 8;

/// Each list of values has one entry for each row.
pub struct SweepTable<'a> {
    /// The one or two parameters that the figure shows.
    pub parameters: Vec<Parameter>,
    pub scattered: bool,
    /// The column `t`, unless the rows are measures.
    pub times: Option<Vec<f64>>,
    pub quantities: Vec<Quantity<'a>>,
    pub failed: Vec<bool>,
    /// The rows that belong to each point of the sweep.
    pub points: Vec<Range<usize>>,
}

/// A varied parameter. Text values are numbered, as the categories of its axis.
pub struct Parameter {
    pub axis: Axis,
    pub values: Vec<f64>,
}

/// A measure or a variable.
pub struct Quantity<'a> {
    pub name: &'a str,
    pub values: Vec<f64>,
    /// The half-widths of its 95% confidence intervals.
    pub confidence: Option<Vec<f64>>,
}

impl<'a> SweepTable<'a> {
    pub fn new(table: &'a Table, layout: &SweepLayout) -> Result<Self, FigureError> {
        let names = table.names();
        if names.last().is_none_or(|name| name != "status") {
            return Err(FigureError::MissingColumn("status"));
        }
        let status = names.len() - 1;
        let after_varied = layout.varied.len();
        let is_timed = layout.rows != SweepRows::Measures;
        if is_timed && names.get(after_varied).is_none_or(|name| name != "t") {
            return Err(FigureError::MissingColumn("t"));
        }
        let quantities = quantities(table, after_varied + usize::from(is_timed)..status)?;
        require_rows(table)?;

        let parameters = shown_parameters(table, layout)?;
        let times = is_timed.then(|| numbers(table, after_varied));
        let failed: Vec<_> = table.rows().map(|row| row[status].text() != Some("ok")).collect();
        let points = points(&parameters, times.as_deref(), failed.len());
        Ok(Self { parameters, scattered: layout.scattered, times, quantities, failed, points })
    }

    /// Whether no point has a course through time to show.
    pub fn has_one_time(&self, times: &[f64]) -> bool {
        let has_course =
            |rows: &Range<usize>| times[rows.clone()].windows(2).any(|pair| pair[0] < pair[1]);
        !self.points.iter().any(has_course)
    }

    /// Puts a cross where `place` says for each failed point, given its rows, and explains it.
    pub fn mark_failures(&self, panel: &mut Panel, place: impl Fn(&Range<usize>) -> Point) {
        panel.add_failures(self.failed_points().map(place).collect());
    }

    fn failed_points(&self) -> impl Iterator<Item = &Range<usize>> {
        self.points.iter().filter(|rows| self.failed[rows.start..rows.end].contains(&true))
    }
}

impl Parameter {
    /// A column as a parameter, which is logarithmic if its values rise in equal ratios.
    pub fn inferred(table: &Table, column: usize) -> Self {
        let mut parameter = Self::new(table, column, false);
        if parameter.values.iter().all(|value| *value > 0.0) {
            let values = parameter.distinct();
            let ratios: Vec<_> = values.array_windows().map(|[a, b]| (b / a).ln()).collect();
            let are_equal = ratios.iter().all(|ratio| (ratio / ratios[0] - 1.0).abs() < 1e-3);
            // Over a narrow range, equal steps have nearly equal ratios too.
            if ratios.len() > 1 && are_equal && ratios.iter().sum::<f64>() > 0.1 {
                parameter.axis.scale = Scale::Log;
            }
        }
        parameter
    }

    fn new(table: &Table, column: usize, log: bool) -> Self {
        let label = Label::name(&table.names()[column]);
        let mut values = numbers(table, column);
        let cells = table.rows().map(|row| &row[column]);
        if !cells.clone().any(|cell| cell.text().is_some()) {
            let is_log = log && values.iter().all(|value| *value > 0.0);
            let scale = if is_log { Scale::Log } else { Scale::Linear };
            return Self { axis: Axis::new(label, scale), values };
        }
        let name = |cell: &Cell| match cell {
            Cell::Number(value) => value.to_string(),
            _ => cell.text().unwrap_or_default().to_owned(),
        };
        let texts: Vec<String> = cells.map(name).collect();
        let mut names = Vec::new();
        for (name, rows) in grouped(texts.iter().zip(0..)) {
            for row in rows {
                values[row] = names.len() as f64;
            }
            names.push(Label::text(name));
        }
        Self { axis: Axis::new(label, Scale::Categories(names)), values }
    }

    /// The values that it takes, from low to high.
    fn distinct(&self) -> Vec<f64> {
        let mut values = self.values.clone();
        sort_distinct(&mut values);
        values
    }

    pub fn count(&self) -> usize {
        self.distinct().len()
    }

    /// The parameter as categories, if it is a short list of round numbers such as `1,2,10,100`.
    /// A map then has equal cells, each labelled with its own value.
    pub fn as_list(&self) -> Option<Self> {
        let distinct = self.distinct();
        let is_round = |value: &f64| format!("{value:.2e}").parse() == Ok(*value);
        let is_list = distinct.len() <= LONGEST_LIST && distinct.iter().all(is_round);
        (is_list && !self.is_text()).then(|| {
            let names = distinct.iter().copied().map(Label::number).collect();
            let rank = |value: &f64| distinct.partition_point(|other| other < value) as f64;
            Self {
                axis: Axis::new(self.axis.label.clone(), Scale::Categories(names)),
                values: self.values.iter().map(rank).collect(),
            }
        })
    }

    pub fn is_log(&self) -> bool {
        self.axis.scale == Scale::Log
    }

    pub fn is_text(&self) -> bool {
        matches!(self.axis.scale, Scale::Categories(_))
    }

    /// The parameter's value in a row, written as `τ = 1.5`.
    pub fn setting(&self, row: usize) -> Label {
        let value = match &self.axis.scale {
            Scale::Categories(names) => names[self.values[row] as usize].clone(),
            _ => Label::number(self.values[row]),
        };
        // `policy.name = pcddb` would say no more than `pcddb`.
        match self.is_text() && self.axis.label == Label::name("policy.name") {
            true => value,
            false => self.axis.label.clone().then(" = ").join(value),
        }
    }
}

/// The parameters that take several values, or the first if none does.
fn shown_parameters(table: &Table, layout: &SweepLayout) -> Result<Vec<Parameter>, FigureError> {
    let varied = layout.varied.iter().enumerate();
    let mut parameters: Vec<_> =
        varied.map(|(column, varied)| Parameter::new(table, column, varied.log)).collect();
    let counts: Vec<_> = parameters.iter().map(Parameter::count).collect();
    layout.check(&counts)?;
    if counts.iter().any(|count| *count > 1) {
        parameters.retain(|parameter| parameter.count() > 1);
    } else {
        parameters.truncate(1);
    }
    Ok(parameters)
}

/// The quantities in these columns, each with the `_ci` column that follows it, if one does.
fn quantities(table: &Table, columns: Range<usize>) -> Result<Vec<Quantity<'_>>, FigureError> {
    let names = table.names();
    let mut columns = columns.peekable();
    let mut quantities = Vec::new();
    while let Some(column) = columns.next() {
        let name = names[column].as_str();
        let interval = columns.next_if(|next| names[*next].strip_suffix("_ci") == Some(name));
        let confidence = interval.map(|column| numbers(table, column));
        quantities.push(Quantity { name, values: numbers(table, column), confidence });
    }
    Figure::check_panel_count(quantities.len())?;
    Ok(quantities)
}

/// Splits the rows where a parameter changes, or where time runs back because a value is repeated.
fn points(parameters: &[Parameter], times: Option<&[f64]>, row_count: usize) -> Vec<Range<usize>> {
    let same_point = |&a: &usize, &b: &usize| {
        times.is_some_and(|times| times[a] <= times[b] || times[b].is_nan())
            && parameters.iter().all(|parameter| parameter.values[a] == parameter.values[b])
    };
    let rows: Vec<usize> = (0..row_count).collect();
    rows.chunk_by(same_point).map(|rows| rows[0]..rows[0] + rows.len()).collect()
}
