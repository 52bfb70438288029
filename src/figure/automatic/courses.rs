//! Variables against time: one run, or the spread of an ensemble.

use super::{grouped, linear_axis, number, numbers, points, position, require_rows, scales};
use crate::figure::columns::ensemble_columns;
use crate::figure::draw::SERIES_COUNT;
use crate::figure::label::{shared_name, split_indices};
use crate::figure::{
    Axis, Colouring, Figure, FigureError, Ink, Interval, Label, Layer, Panel, Point, Reading,
    Sample, Scale, Swatch,
};
use crate::table::{Cell, Table};

/// What the band about the mean of an ensemble holds.
pub const ENSEMBLE_BAND: &str = "5–95% of runs";

/// A family with more members than this is a tangle as lines, and becomes a map.
const MOST_SHADED_LINES: usize = 40;

/// One variable through time.
struct Course<'a> {
    name: &'a str,
    line: Vec<Point>,
    /// The spread of an ensemble about the line. Empty for a single run.
    band: Vec<Interval>,
}

impl<'a> Course<'a> {
    fn of(table: &'a Table, time: usize, column: usize) -> Self {
        let line = points(&numbers(table, time), &numbers(table, column));
        Self { name: &table.names()[column], line, band: Vec::new() }
    }
}

impl Figure {
    /// The figure of one run, from the columns `t` and variables: a line for each variable.
    pub fn of_run(table: &Table) -> Result<Figure, FigureError> {
        let time = position(table, "t")?;
        require_rows(table)?;
        let variables = (0..table.names().len()).filter(|column| *column != time);
        let courses = variables.map(|column| Course::of(table, time, column));
        Figure::new(panels(courses.collect()))
    }

    /// The figure of many runs, from the columns `t,variable,mean,sd,q05,q50,q95`: the mean of each
    /// variable, in a band from its 5% to its 95% quantile.
    pub fn of_ensemble(table: &Table) -> Result<Figure, FigureError> {
        let [time, variable, mean, low, high] = ensemble_columns(table)?;
        require_rows(table)?;
        let summary = |row: &[Cell]| {
            let [x, y, low, high] = [time, mean, low, high].map(|column| number(&row[column]));
            (Point { x, y }, Interval { x, low, high })
        };
        let rows = table.rows().filter_map(|row| Some((row[variable].text()?, summary(row))));
        let courses = grouped(rows).into_iter().map(|(name, summaries)| {
            let (line, band) = summaries.into_iter().unzip();
            Course { name, line, band }
        });
        Figure::new(panels(courses.collect()))
    }
}

/// One panel while the lines can be told apart. Beyond that, each family has a panel of its own,
/// after those that the lone variables share.
fn panels(courses: Vec<Course>) -> Vec<Panel> {
    if (1..=SERIES_COUNT).contains(&courses.len()) {
        return vec![named_lines(courses)];
    }
    let families =
        grouped(courses.into_iter().map(|course| (split_indices(course.name).0, course)));
    let (lone, families): (Vec<_>, Vec<_>) =
        families.into_iter().partition(|(_, members)| members.len() == 1);
    let mut lone = lone.into_iter().flat_map(|(_, members)| members).peekable();
    let mut panels = Vec::new();
    while lone.peek().is_some() {
        panels.push(named_lines(lone.by_ref().take(SERIES_COUNT).collect()));
    }
    panels.extend(families.into_iter().map(|(name, members)| family(name, members)));
    panels
}

/// Lines that a legend names, or the axis if there is only one.
fn named_lines(courses: Vec<Course>) -> Panel {
    let title = shared_name(courses.iter().map(|course| course.name)).unwrap_or_default();
    let mut panel = Panel::new(linear_axis("t"), linear_axis(title));
    let inks = (0..courses.len()).map(Ink::Series);
    if courses.len() > 1 {
        for (course, ink) in courses.iter().zip(inks.clone()) {
            let swatch = if course.line.len() == 1 { Swatch::Dot(ink) } else { Swatch::Line(ink) };
            panel.explain(swatch, Label::name(course.name));
        }
    }
    add_courses(&mut panel, courses, inks);
    panel
}

fn family(name: &str, members: Vec<Course>) -> Panel {
    if members.len() <= SERIES_COUNT {
        return named_lines(members);
    } else if members.len() > MOST_SHADED_LINES {
        return map_of(name, &members);
    }
    let (member_axis, indices, label) = numbered(name, &members);
    let mut panel = Panel::new(linear_axis("t"), Axis::new(label, Scale::Linear));
    panel.colouring = Some(Colouring::Sequential(member_axis));
    add_courses(&mut panel, members, indices.into_iter().map(Ink::Value));
    panel
}

/// An axis for the members of a family, their places on it, and the name of any one of them.
fn numbered(name: &str, members: &[Course]) -> (Axis, Vec<f64>, Label) {
    // Members with several indices have no one number, so they are counted in the table's order.
    let index = |member: &Course| match split_indices(member.name).1[..] {
        [index] => index.parse::<i32>().ok().map(f64::from),
        _ => None,
    };
    match members.iter().map(index).collect::<Option<Vec<_>>>() {
        Some(indices) => (linear_axis("i"), indices, Label::name(&format!("{name}[i]"))),
        None => {
            let counted = (1..=members.len()).map(|count| count as f64).collect();
            (linear_axis("member"), counted, Label::name(name))
        }
    }
}

/// The map of some columns through time, however few they are. There must be at least one.
pub fn member_map(table: &Table, time: usize, columns: &[usize]) -> Panel {
    let members: Vec<_> = columns.iter().map(|column| Course::of(table, time, *column)).collect();
    map_of(split_indices(members[0].name).0, &members)
}

/// Time across, members up, and their values as colours.
fn map_of(name: &str, members: &[Course]) -> Panel {
    let (member_axis, indices, label) = numbered(name, members);
    let mut samples = Vec::new();
    for (member, y) in members.iter().zip(indices) {
        let sample = |at: &Point| Sample { at: Point { x: at.x, y }, reading: Reading::of(at.y) };
        samples.extend(member.line.iter().map(sample));
    }
    let values: Vec<f64> = samples.iter().filter_map(|sample| sample.reading.value()).collect();
    let label = if members[0].band.is_empty() { label } else { label.averaged() };
    let mut panel = Panel::new(linear_axis("t"), member_axis);
    panel.colouring = Some(scales::colouring(label, &values));
    panel.layers.push(Layer::HeatMap(samples));
    panel
}

/// Adds every band and then every line, so that no band veils a line.
fn add_courses(panel: &mut Panel, courses: Vec<Course>, inks: impl Iterator<Item = Ink>) {
    let mut lines = Vec::new();
    let mut spread = None;
    for (Course { line, band, .. }, ink) in courses.into_iter().zip(inks) {
        let is_instant = line.len() == 1;
        if !band.is_empty() {
            spread.get_or_insert(if is_instant {
                Swatch::ErrorBar(ink)
            } else {
                Swatch::Band(ink)
            });
            panel.layers.push(Layer::Band(band, ink));
        }
        lines.push(if is_instant { Layer::Dots(line, ink) } else { Layer::Line(line, ink) });
    }
    panel.layers.extend(lines);
    if let Some(swatch) = spread {
        panel.explain(swatch, Label::text(ENSEMBLE_BAND));
        panel.y.label = std::mem::take(&mut panel.y.label).averaged();
    }
}
