//! The data of one panel, drawn into its frame.

use colorous::Color;

use super::canvas::{Anchor, Canvas, Setting};
use super::colours::ColourBar;
use super::contour::Field;
use super::contour_labels::Labeller;
use super::geometry::{distinct, point};
use super::heat_map::HeatMap;
use super::marks::{self, DOT_RADIUS};
use super::ruler::{Fit, Ruler};
use super::style::{BLACK, GREY, Pen, SMALL_TEXT, contrasting, shade};
use crate::figure::{Ink, Interval, Label, Layer, Panel, Point, Reading, Sample, Side};

/// A panel whose ranges are settled.
pub struct Plot<'a> {
    pub panel: &'a Panel,
    pub x: Ruler<'a>,
    pub y: Ruler<'a>,
    pub colour_bar: Option<ColourBar<'a>>,
}

impl<'a> Plot<'a> {
    pub fn new(panel: &'a Panel) -> Self {
        let layers = &panel.layers;
        let (x_fit, y_fit) = fits(layers);
        let x = Ruler::of(&panel.x, layers.iter().flat_map(extent).map(|at| at.x), x_fit);
        let y = Ruler::of(&panel.y, layers.iter().flat_map(extent).map(|at| at.y), y_fit);
        let coloured: Vec<f64> = layers.iter().flat_map(coloured_values).collect();
        let colouring = panel.colouring.as_ref().filter(|_| !coloured.is_empty());
        let colour_bar = colouring.map(|colouring| ColourBar::new(colouring, &coloured));
        Self { panel, x, y, colour_bar }
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let mut labeller = Labeller::default();
        for layer in &self.panel.layers {
            self.draw_layer(canvas, layer, &mut labeller);
        }
        if !self.panel.layers.iter().flat_map(extent).any(|at| at.is_finite()) {
            let centre = point(canvas.frame.width / 2.0, canvas.frame.height / 2.0);
            let setting = Setting::level(SMALL_TEXT, Anchor::Middle);
            canvas.text(&Label::text("no finite values"), centre, setting);
        }
    }

    fn draw_layer(&self, canvas: &mut Canvas, layer: &Layer, labeller: &mut Labeller) {
        let frame = canvas.frame;
        let place = |at: Point| {
            point(self.x.fraction(at.x) * frame.width, (1.0 - self.y.fraction(at.y)) * frame.height)
        };
        let places = |points: &[Point]| points.iter().copied().map(place).collect::<Vec<_>>();
        let placed = |samples: &[Sample]| {
            let placed = samples.iter().map(|sample| Sample { at: place(sample.at), ..*sample });
            placed.filter(|sample| sample.at.is_finite()).collect::<Vec<_>>()
        };
        let ends = |intervals: &[Interval]| {
            intervals.iter().map(|each| each.ends().map(place)).collect::<Vec<_>>()
        };
        let colour = |ink: &Ink| self.pen(*ink).colour;
        match layer {
            Layer::Line(points, ink) => marks::line(canvas, &places(points), self.pen(*ink)),
            Layer::Band(intervals, ink) => marks::band(canvas, &ends(intervals), colour(ink)),
            Layer::Dots(points, ink) => {
                marks::dots(
                    canvas,
                    places(points),
                    marks::dot_radius(points.len()),
                    self.pen(*ink),
                );
            }
            Layer::ErrorBars(bars, ink) => marks::error_bars(canvas, &ends(bars), colour(ink)),
            Layer::Bars(bars, ink) => {
                marks::bars(canvas, bars.iter().map(|corners| corners.map(place)), colour(ink));
            }
            Layer::HorizontalRule(y) => {
                let y = place(point(0.0, *y)).y;
                marks::line(canvas, &[point(0.0, y), point(frame.width, y)], Pen::FAINT);
            }
            Layer::VerticalRule(x) => {
                let x = place(point(*x, 0.0)).x;
                marks::line(canvas, &[point(x, 0.0), point(x, frame.height)], Pen::FAINT);
            }
            Layer::Failures(points) => {
                let foot = frame.height - 2.0 * DOT_RADIUS;
                let grounded = |at: Point| if at.y.is_nan() { point(at.x, foot) } else { at };
                let places = distinct(places(points).into_iter().map(grounded), frame, DOT_RADIUS);
                marks::crosses(canvas, &places, DOT_RADIUS);
            }
            Layer::ColouredDots(samples) => self.draw_coloured_dots(canvas, &placed(samples)),
            Layer::HeatMap(samples) => {
                HeatMap::new(&placed(samples), frame).draw(canvas, |value| self.colour(value));
            }
            Layer::Contours(samples, levels) => {
                let field = Field::new(&placed(samples));
                for (level, label) in levels {
                    let ground = self.colour_bar.as_ref().map(|bar| bar.colour(*level));
                    let pen = Pen { colour: ground.map_or(BLACK, contrasting), ..Pen::BOUNDARY };
                    labeller.draw(canvas, field.border(Side::Below, *level).lines, label, pen);
                }
            }
            Layer::Region { samples, side, level, shade: number } => {
                let border = Field::new(&placed(samples)).border(*side, *level);
                canvas.area(&border.outlines, shade(*number), 1.0);
                border.lines.iter().for_each(|line| marks::line(canvas, line, Pen::BOUNDARY));
            }
        }
    }

    fn draw_coloured_dots(&self, canvas: &mut Canvas, samples: &[Sample]) {
        // Larger than plain dots, because colour is hard to read from a speck.
        let radius = (60.0 / (samples.len() as f64).sqrt()).clamp(0.6, 2.4);
        let (mut missing, mut failed) = (Vec::new(), Vec::new());
        let frame = canvas.frame;
        for &Sample { at, reading } in samples.iter().filter(|sample| frame.contains(sample.at)) {
            match reading {
                Reading::Value(value) => canvas.dots(&[at], radius, self.colour(value)),
                Reading::Missing => missing.push(at),
                Reading::Failed => failed.push(at),
            }
        }
        marks::rings(canvas, &missing, radius);
        marks::crosses(canvas, &failed, 0.75 * radius);
    }

    pub fn pen(&self, ink: Ink) -> Pen {
        match ink {
            Ink::Series(number) => Pen::series(number),
            Ink::Value(value) => Pen::solid(self.colour(value), 0.8),
        }
    }

    fn colour(&self, value: f64) -> Color {
        self.colour_bar.as_ref().map_or(GREY, |bar| bar.colour(value))
    }
}

/// Lines run from one side of the frame to the other, while separate marks and orbits need some air.
fn fits(layers: &[Layer]) -> (Fit, Fit) {
    let needs_air = |layer: &Layer| match layer {
        Layer::Line(points, _) => points.array_windows().any(|[a, b]| b.x < a.x),
        Layer::Dots(..) | Layer::ErrorBars(..) | Layer::ColouredDots(_) | Layer::Failures(_) => {
            true
        }
        _ => false,
    };
    // Contours end at the outermost samples, so the frame does too.
    if layers.iter().any(|layer| matches!(layer, Layer::Contours(..) | Layer::Region { .. })) {
        (Fit::Tight, Fit::Tight)
    } else if layers.iter().any(|layer| matches!(layer, Layer::HeatMap(_))) {
        (Fit::Cells, Fit::Cells)
    } else if layers.iter().any(needs_air) {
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
        Layer::ColouredDots(samples)
        | Layer::HeatMap(samples)
        | Layer::Contours(samples, _)
        | Layer::Region { samples, .. } => Box::new(samples.iter().map(|sample| sample.at)),
        Layer::Bars(bars, _) => Box::new(bars.iter().flatten().copied()),
        Layer::HorizontalRule(y) => Box::new([point(f64::NAN, *y)].into_iter()),
        Layer::VerticalRule(x) => Box::new([point(*x, f64::NAN)].into_iter()),
    }
}

/// The values that the colour bar must cover to show a layer.
fn coloured_values(layer: &Layer) -> Vec<f64> {
    match layer {
        Layer::Line(_, Ink::Value(value))
        | Layer::Band(_, Ink::Value(value))
        | Layer::Dots(_, Ink::Value(value))
        | Layer::ErrorBars(_, Ink::Value(value)) => vec![*value],
        Layer::ColouredDots(samples) | Layer::HeatMap(samples) => {
            samples.iter().filter_map(|sample| sample.reading.value()).collect()
        }
        _ => Vec::new(),
    }
}
