//! The only code that knows SVG's syntax.

use base64::prelude::{BASE64_STANDARD, Engine};
use colorous::Color;
use resvg::tiny_skia::{IntSize, Pixmap};

use super::geometry::{FRAME, Rect};
use super::style::{PIXELS_PER_POINT, Pen};
use crate::figure::label::Face;
use crate::figure::{Label, Point, font};

/// Rasterisers slow down badly on one path with very many parts.
const PARTS_PER_PATH: usize = 500;

/// Which part of a text's baseline is placed.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

/// How a text is set.
#[derive(Clone, Copy)]
pub struct Setting {
    pub size: f64,
    pub anchor: Anchor,
    /// Degrees, anticlockwise.
    pub angle: f64,
}

impl Setting {
    pub fn level(size: f64, anchor: Anchor) -> Self {
        Self { size, anchor, angle: 0.0 }
    }
}

/// A drawing in progress.
#[derive(Default)]
pub struct Canvas {
    body: String,
}

impl Canvas {
    /// The finished document, on a white page of this size.
    pub fn finish(self, width: f64, height: f64) -> String {
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{width}pt" height="{height}pt" viewBox="0 0 {width} {height}" font-family="{}, Verdana, sans-serif" stroke-linejoin="round">
<clipPath id="frame"><rect {}/></clipPath>
<rect width="{width}" height="{height}" fill="white"/>
{}</svg>
"#,
            font::FAMILY,
            placement(FRAME),
            self.body
        )
    }

    /// Draws with the origin moved to `origin`.
    pub fn moved(&mut self, origin: Point, draw: impl FnOnce(&mut Self)) {
        self.element(format!(r#"<g transform="translate({})">"#, pair(origin)));
        draw(self);
        self.element("</g>".to_owned());
    }

    pub fn lines(&mut self, lines: &[impl AsRef<[Point]>], pen: Pen) {
        for batch in lines.chunks(PARTS_PER_PATH) {
            let path: String = batch.iter().map(|line| path(line.as_ref())).collect();
            self.element(format!(r#"<path d="{path}" fill="none" {}/>"#, stroke(pen)));
        }
    }

    /// Draws dots as very short lines with round ends, at a fraction of the size of circles.
    pub fn dots(&mut self, centres: &[Point], radius: f64, colour: Color) {
        let stroke = stroke(Pen::solid(colour, 2.0 * radius));
        for batch in centres.chunks(PARTS_PER_PATH) {
            let path: String = batch.iter().map(|at| format!("M{}h.01", pair(*at))).collect();
            self.element(format!(r#"<path d="{path}" {stroke} stroke-linecap="round"/>"#));
        }
    }

    /// Fills the part of a polygon that lies inside the frame.
    pub fn area(&mut self, outline: &[Point], colour: Color, opacity: f64) {
        self.element(format!(
            r##"<path d="{}Z" fill="#{colour:x}" fill-opacity="{opacity}" clip-path="url(#frame)"/>"##,
            path(outline)
        ));
    }

    pub fn patch(&mut self, rect: Rect, colour: Color, opacity: f64) {
        let rect = placement(rect);
        self.element(format!(r##"<rect {rect} fill="#{colour:x}" fill-opacity="{opacity}"/>"##));
    }

    pub fn outline(&mut self, rect: Rect, pen: Pen) {
        self.element(format!(r#"<rect {} fill="none" {}/>"#, placement(rect), stroke(pen)));
    }

    /// Fills a rectangle with an image, given the colour at each column and row. Viewers leave
    /// seams between adjacent vector cells, but none in an image.
    pub fn image(&mut self, rect: Rect, colour: impl Fn(usize, usize) -> Color) {
        let (columns, rows) = (pixels(rect.width), pixels(rect.height));
        let colours = (0..columns * rows).map(|index| colour(index % columns, index / columns));
        let bytes = colours.flat_map(|Color { r, g, b }| [r, g, b, u8::MAX]).collect();
        let png = IntSize::from_wh(columns as u32, rows as u32)
            .and_then(|size| Pixmap::from_vec(bytes, size)?.encode_png().ok())
            .expect("the rectangle holds at least one pixel");
        self.element(format!(
            r#"<image {} preserveAspectRatio="none" image-rendering="optimizeSpeed" xlink:href="data:image/png;base64,{}"/>"#,
            placement(rect),
            BASE64_STANDARD.encode(png)
        ));
    }

    pub fn text(&mut self, label: &Label, at: Point, Setting { size, anchor, angle }: Setting) {
        let anchor = match anchor {
            Anchor::Start => "start",
            Anchor::Middle => "middle",
            Anchor::End => "end",
        };
        let turn = if angle == 0.0 { String::new() } else { format!(" rotate({})", -angle) };
        self.element(format!(
            r#"<text transform="translate({}){turn}" text-anchor="{anchor}" xml:space="preserve">{}</text>"#,
            pair(at),
            spans(label, size)
        ));
    }

    fn element(&mut self, element: String) {
        self.body += &element;
        self.body.push('\n');
    }
}

/// The number of pixels in a length.
pub fn pixels(length: f64) -> usize {
    (length * PIXELS_PER_POINT).round() as usize
}

fn spans(label: &Label, size: f64) -> String {
    let mut markup = String::new();
    let mut drop = 0.0;
    for span in label.spans.iter().filter(|span| !span.text.is_empty()) {
        let face = match span.face {
            Face::Upright => "",
            Face::Italic => r#" font-style="oblique""#,
            Face::Bold => r#" font-weight="bold""#,
        };
        // Browsers disagree about `baseline-shift`, so each span steps from the one before.
        let step = rounded(size * (span.level.drop() - drop));
        drop = span.level.drop();
        let size = rounded(size * span.level.size());
        let text = span.text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        markup += &format!(r#"<tspan font-size="{size}" dy="{step}"{face}>{text}</tspan>"#);
    }
    markup
}

fn stroke(Pen { colour, width, dashes }: Pen) -> String {
    let solid = format!(r##"stroke="#{colour:x}" stroke-width="{}""##, rounded(width));
    if dashes.is_empty() { solid } else { format!(r#"{solid} stroke-dasharray="{dashes}""#) }
}

fn placement(rect: Rect) -> String {
    let [x, y, width, height] = [rect.left, rect.top, rect.width, rect.height].map(rounded);
    format!(r#"x="{x}" y="{y}" width="{width}" height="{height}""#)
}

fn path(points: &[Point]) -> String {
    format!("M{}", points.iter().copied().map(pair).collect::<Vec<_>>().join(" "))
}

fn pair(point: Point) -> String {
    format!("{},{}", rounded(point.x), rounded(point.y))
}

/// Hundredths of a point are far finer than a printer, and keep files small.
fn rounded(length: f64) -> f64 {
    (length * 100.0).round() / 100.0
}
