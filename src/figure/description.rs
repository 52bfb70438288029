//! What a figure shows, in the units of its data and with no positions on the page.

use super::{FigureError, Label, Size};

/// One or more panels, lettered if there are several.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// The panels, in reading order.
    pub panels: Vec<Panel>,
    /// The size on paper. Without one, each panel gets a column of a journal's page.
    pub size: Option<Size>,
    /// How many panels stand side by side. Without a number, it suits the panels and the size.
    pub columns: Option<usize>,
}

impl Figure {
    /// A figure of these panels, unless there are none, or too many to read.
    pub fn new(panels: Vec<Panel>) -> Result<Self, FigureError> {
        Self::check_panel_count(panels.len())?;
        Ok(Self { panels, size: None, columns: None })
    }

    /// Refuses a figure with no panels, or with too many to read.
    pub(super) fn check_panel_count(panels: usize) -> Result<(), FigureError> {
        const MOST: usize = 24;
        match panels {
            0 => Err(FigureError::NoValues),
            1..=MOST => Ok(()),
            _ => Err(FigureError::TooManyPanels { panels, most: MOST }),
        }
    }
}

/// A pair of axes and what is drawn between them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Panel {
    /// A heading, which may be empty.
    pub title: Label,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// The data, from back to front.
    pub layers: Vec<Layer>,
    /// The key, which stands above the axes so that it covers no data.
    pub legend: Vec<LegendEntry>,
    /// How values become colours, shown as a colour bar.
    pub colouring: Option<Colouring>,
}

impl Panel {
    /// Axes with nothing between them yet.
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, ..Self::default() }
    }

    /// Adds an entry to the legend, unless its label is empty.
    pub fn explain(&mut self, swatch: Swatch, label: Label) {
        if !label.is_empty() {
            self.legend.push(LegendEntry { swatch, label });
        }
    }

    /// Adds a cross for each failed point, if there are any, and explains them.
    pub(super) fn add_failures(&mut self, crosses: Vec<Point>) {
        self.explain_failures(Swatch::Cross, crosses.len());
        self.layers.extend((!crosses.is_empty()).then_some(Layer::Failures(crosses)));
    }

    /// Says in the legend what marks the failed points and how many there are, if any.
    pub(super) fn explain_failures(&mut self, swatch: Swatch, count: usize) {
        if count > 0 {
            self.explain(swatch, Label::text(&format!("{count} failed")));
        }
    }
}

/// A named direction of a panel, or of its colour bar.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Axis {
    /// The title.
    pub label: Label,
    /// How values are spaced.
    pub scale: Scale,
    /// The lowest and highest value shown. Without them, the axis fits the data.
    pub limits: Option<(f64, f64)>,
}

impl Axis {
    /// An axis that fits the data.
    pub fn new(label: Label, scale: Scale) -> Self {
        Self { label, scale, limits: None }
    }
}

/// How values are spaced along an [`Axis`].
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Scale {
    /// Equal differences take equal room.
    #[default]
    Linear,
    /// Equal ratios take equal room. Values that are not positive are left out.
    Log,
    /// Logarithmic on either side of a linear stretch about zero.
    SymmetricLog {
        /// The linear stretch reaches ten to this power.
        linear_decade: i16,
    },
    /// The values 0, 1, 2, … stand for these names.
    Categories(Vec<Label>),
}

/// How values become colours.
#[derive(Clone, Debug, PartialEq)]
pub enum Colouring {
    /// From dark to light along one axis.
    Sequential(Axis),
    /// Red below zero and blue from zero up. Each side has half of the bar and a scale of its own,
    /// so that neither can swamp the other.
    Diverging {
        /// The title of the bar, and its limits.
        axis: Axis,
        /// The spacing below zero.
        negative: Scale,
        /// The spacing above zero.
        positive: Scale,
    },
}

/// One set of marks. Anything with a coordinate that is not finite is left out.
#[derive(Clone, Debug, PartialEq)]
pub enum Layer {
    /// A line, with a gap wherever a point is left out.
    Line(Vec<Point>, Ink),
    /// A translucent area, with gaps like those of a line.
    Band(Vec<Interval>, Ink),
    /// Separate points.
    Dots(Vec<Point>, Ink),
    /// Vertical bars with caps.
    ErrorBars(Vec<Interval>, Ink),
    /// Rectangles, each by two opposite corners.
    Bars(Vec<[Point; 2]>, Ink),
    /// A faint line across the panel, at this height.
    HorizontalRule(f64),
    /// A faint line up the panel, at this place.
    VerticalRule(f64),
    /// Crosses where solves failed. One with no height sits just above the horizontal axis.
    Failures(Vec<Point>),
    /// Separate points, coloured by their readings.
    ColouredDots(Vec<Sample>),
    /// Coloured cells around samples in any order, each reaching half-way to its neighbours.
    HeatMap(Vec<Sample>),
    /// Lines where samples on a grid cross each level, with a label that may be empty.
    Contours(Vec<Sample>, Vec<(f64, Label)>),
    /// The area where samples on a grid are on one side of a level.
    Region {
        /// The samples, in any order.
        samples: Vec<Sample>,
        /// The side that is filled.
        side: Side,
        /// The value at the border.
        level: f64,
        /// The number of its fill, from 0. Later fills are darker.
        shade: usize,
    },
}

/// One side of a level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    /// Less than the level.
    Below,
    /// The level, or more.
    Above,
}

impl Side {
    pub(super) fn holds(self, value: f64, level: f64) -> bool {
        (value < level) == (self == Self::Below)
    }
}

/// The look of a layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ink {
    /// The colour and dashes of the series with this number, from 0.
    Series(usize),
    /// The colour that the panel's [`Colouring`] gives to this value.
    Value(f64),
}

/// A place in a panel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// The horizontal coordinate.
    pub x: f64,
    /// The vertical coordinate.
    pub y: f64,
}

impl Point {
    pub(super) fn is_finite(&self) -> bool {
        self.x.is_finite() && self.y.is_finite()
    }
}

/// A vertical stretch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The horizontal coordinate.
    pub x: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Interval {
    pub(super) fn ends(&self) -> [Point; 2] {
        [self.low, self.high].map(|y| Point { x: self.x, y })
    }
}

/// A place, and what was found there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// The place.
    pub at: Point,
    /// What was found.
    pub reading: Reading,
}

/// What was found at a [`Sample`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// A finite number.
    Value(f64),
    /// No number, although nothing went wrong.
    Missing,
    /// The solve failed.
    Failed,
}

impl Reading {
    /// The reading of a number, which is missing unless the number is finite.
    pub fn of(value: f64) -> Self {
        if value.is_finite() { Self::Value(value) } else { Self::Missing }
    }

    /// The number, if there is one.
    pub fn value(self) -> Option<f64> {
        match self {
            Self::Value(value) => Some(value),
            Self::Missing | Self::Failed => None,
        }
    }
}

/// One item of a panel's key.
#[derive(Clone, Debug, PartialEq)]
pub struct LegendEntry {
    /// The mark.
    pub swatch: Swatch,
    /// What it means.
    pub label: Label,
}

/// A specimen of a mark, for the legend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Swatch {
    /// A stretch of line.
    Line(Ink),
    /// A patch of band.
    Band(Ink),
    /// A solid patch.
    Bar(Ink),
    /// A dot.
    Dot(Ink),
    /// A stretch of line through a dot.
    DottedLine(Ink),
    /// The fill of the region with this number.
    Region(usize),
    /// An error bar.
    ErrorBar(Ink),
    /// The cross of a failed solve.
    Cross,
    /// The hollow dot of a missing reading.
    Ring,
    /// The hatched cell of a failed solve.
    FailedCell,
    /// The blank cell of a missing reading.
    EmptyCell,
    /// The line where a heat map changes sign.
    ZeroBoundary,
}
