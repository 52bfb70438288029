//! One panel, measured and then drawn.

use colorous::Color;

use super::axis::{Facing, HorizontalAxis, PARTS, VerticalAxis};
use super::canvas::{Anchor, Canvas, Setting};
use super::colours::ColourBar;
use super::geometry::{FRAME, distinct, in_frame, point};
use super::heat_map::HeatMap;
use super::legend::Legend;
use super::marks::{self, DOT_RADIUS};
use super::ruler::{Fit, Ruler};
use super::style::{GREY, Pen, SMALL_TEXT};
use super::ticks::ticks;
use crate::figure::{Ink, Interval, Label, Layer, Panel, Point, Reading, Sample};

/// The room that a panel needs on each side of its frame.
#[derive(Clone, Copy)]
pub struct Margins {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

/// A panel whose ranges, ticks and legend are settled.
pub struct Plot<'a> {
    layers: &'a [Layer],
    x: Ruler<'a>,
    y: Ruler<'a>,
    x_axis: HorizontalAxis,
    y_axis: VerticalAxis,
    colour_bar: Option<ColourBar<'a>>,
    legend: Legend,
}

impl<'a> Plot<'a> {
    pub fn new(panel: &'a Panel) -> Self {
        let layers = &panel.layers;
        let (x_fit, y_fit) = fits(layers);
        let x = Ruler::of(&panel.x, layers.iter().flat_map(extent).map(|at| at.x), x_fit);
        let y = Ruler::of(&panel.y, layers.iter().flat_map(extent).map(|at| at.y), y_fit);
        let coloured: Vec<f64> = layers.iter().flat_map(coloured_values).collect();
        let colouring = panel.colouring.as_ref().filter(|_| !coloured.is_empty());
        Self {
            layers,
            x_axis: HorizontalAxis::new(&x, &panel.x.label),
            y_axis: VerticalAxis::new(ticks(&y, PARTS), &panel.y.label),
            x,
            y,
            colour_bar: colouring.map(|colouring| ColourBar::new(colouring, &coloured)),
            legend: Legend::new(&panel.legend),
        }
    }

    pub fn margins(&self) -> Margins {
        let (left, right) = self.x_axis.overhang();
        Margins {
            left: self.y_axis.depth().max(left),
            right: self.colour_bar.as_ref().map_or(0.0, ColourBar::depth).max(right),
            // The label of a tick at the very top stands out above the frame.
            top: self.legend.height().max(SMALL_TEXT),
            bottom: self.x_axis.depth(),
        }
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        for layer in self.layers {
            self.draw_layer(canvas, layer);
        }
        if !self.layers.iter().flat_map(extent).any(|at| at.is_finite()) {
            let centre = point(FRAME.width / 2.0, FRAME.height / 2.0);
            let setting = Setting::level(SMALL_TEXT, Anchor::Middle);
            canvas.text(&Label::text("no finite values"), centre, setting);
        }
        canvas.outline(FRAME, Pen::FRAME);
        self.x_axis.draw(canvas);
        self.y_axis.draw(canvas, 0.0, Facing::Left);
        if let Some(bar) = &self.colour_bar {
            bar.draw(canvas);
        }
        self.legend.draw(canvas, |ink| self.pen(ink));
    }

    fn draw_layer(&self, canvas: &mut Canvas, layer: &Layer) {
        let places = |points: &[Point]| points.iter().map(|at| self.place(*at)).collect::<Vec<_>>();
        let ends = |intervals: &[Interval]| {
            intervals.iter().map(|each| each.ends().map(|end| self.place(end))).collect::<Vec<_>>()
        };
        let colour = |ink: &Ink| self.pen(*ink).colour;
        match layer {
            Layer::Line(points, ink) => marks::line(canvas, &places(points), self.pen(*ink)),
            Layer::Band(intervals, ink) => marks::band(canvas, &ends(intervals), colour(ink)),
            Layer::Dots(points, ink) => {
                marks::dots(canvas, places(points), marks::dot_radius(points.len()), colour(ink));
            }
            Layer::ErrorBars(bars, ink) => marks::error_bars(canvas, &ends(bars), colour(ink)),
            Layer::ZeroLine => {
                let y = self.place(point(0.0, 0.0)).y;
                marks::line(canvas, &[point(0.0, y), point(FRAME.width, y)], Pen::FAINT);
            }
            Layer::Failures(points) => {
                let foot = FRAME.height - 2.0 * DOT_RADIUS;
                let grounded = |at: Point| if at.y.is_nan() { point(at.x, foot) } else { at };
                let places = distinct(places(points).into_iter().map(grounded), DOT_RADIUS);
                marks::crosses(canvas, &places, DOT_RADIUS);
            }
            Layer::ColouredDots(samples) => self.draw_coloured_dots(canvas, samples),
            Layer::HeatMap { samples, zero_boundary } => {
                let map = HeatMap::new(&self.placed(samples));
                map.draw(canvas, |value| self.colour(value));
                if *zero_boundary {
                    map.draw_zero_boundary(canvas);
                }
            }
        }
    }

    fn draw_coloured_dots(&self, canvas: &mut Canvas, samples: &[Sample]) {
        // Larger than plain dots, because colour is hard to read from a speck.
        let radius = (60.0 / (samples.len() as f64).sqrt()).clamp(0.6, 2.4);
        let (mut missing, mut failed) = (Vec::new(), Vec::new());
        for Sample { at, reading } in self.placed(samples).into_iter().filter(|s| in_frame(&s.at)) {
            match reading {
                Reading::Value(value) => canvas.dots(&[at], radius, self.colour(value)),
                Reading::Missing => missing.push(at),
                Reading::Failed => failed.push(at),
            }
        }
        marks::rings(canvas, &missing, radius);
        marks::crosses(canvas, &failed, 0.75 * radius);
    }

    /// Where a point of the data is on the page.
    fn place(&self, at: Point) -> Point {
        point(self.x.fraction(at.x) * FRAME.width, (1.0 - self.y.fraction(at.y)) * FRAME.height)
    }

    fn placed(&self, samples: &[Sample]) -> Vec<Sample> {
        let placed = samples.iter().map(|sample| Sample { at: self.place(sample.at), ..*sample });
        placed.filter(|sample| sample.at.is_finite()).collect()
    }

    fn pen(&self, ink: Ink) -> Pen {
        match ink {
            Ink::Series(number) => Pen::series(number),
            Ink::Value(value) => Pen::solid(self.colour(value), 0.8),
        }
    }

    fn colour(&self, value: f64) -> Color {
        self.colour_bar.as_ref().map_or(GREY, |bar| bar.colour(value))
    }
}

/// Lines run from one side of the frame to the other, while separate marks need some air.
fn fits(layers: &[Layer]) -> (Fit, Fit) {
    let is_separate = |layer: &Layer| {
        matches!(
            layer,
            Layer::Dots(..) | Layer::ErrorBars(..) | Layer::ColouredDots(_) | Layer::Failures(_)
        )
    };
    if layers.iter().any(|layer| matches!(layer, Layer::HeatMap { .. })) {
        (Fit::Cells, Fit::Cells)
    } else if layers.iter().any(is_separate) {
        (Fit::Padded, Fit::Padded)
    } else {
        (Fit::Tight, Fit::Padded)
    }
}

/// The points that the axes must cover to show a layer.
fn extent(layer: &Layer) -> Box<dyn Iterator<Item = Point> + '_> {
    match layer {
        Layer::Line(points, _) | Layer::Dots(points, _) | Layer::Failures(points) => {
            Box::new(points.iter().copied())
        }
        Layer::Band(intervals, _) | Layer::ErrorBars(intervals, _) => {
            Box::new(intervals.iter().flat_map(Interval::ends))
        }
        Layer::ColouredDots(samples) | Layer::HeatMap { samples, .. } => {
            Box::new(samples.iter().map(|sample| sample.at))
        }
        Layer::ZeroLine => Box::new(std::iter::empty()),
    }
}

/// The values that the colour bar must cover to show a layer.
fn coloured_values(layer: &Layer) -> Vec<f64> {
    match layer {
        Layer::Line(_, Ink::Value(value))
        | Layer::Band(_, Ink::Value(value))
        | Layer::Dots(_, Ink::Value(value))
        | Layer::ErrorBars(_, Ink::Value(value)) => vec![*value],
        Layer::ColouredDots(samples) | Layer::HeatMap { samples, .. } => {
            samples.iter().filter_map(|sample| sample.reading.value()).collect()
        }
        _ => Vec::new(),
    }
}
