//! Shapes, images and text in SVG's syntax.

use base64::prelude::{BASE64_STANDARD, Engine};
use colorous::Color;

use super::geometry::Rect;
use super::lettering::{Glyphs, Lettering, spans};
use super::style::{PIXELS_PER_POINT, Pen};
use crate::figure::{Label, Point, font, raster};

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
pub struct Canvas {
    /// The rectangle between the axes, which is the same in every panel.
    pub frame: Rect,
    lettering: Lettering,
    glyphs: Glyphs,
    body: String,
}

impl Canvas {
    pub fn new(frame: Rect, lettering: Lettering) -> Self {
        Self { frame, lettering, glyphs: Glyphs::default(), body: String::new() }
    }

    /// The finished document, on a white page of this size.
    pub fn finish(self, width: f64, height: f64) -> String {
        let [width, height] = [width, height].map(rounded);
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{width}pt" height="{height}pt" viewBox="0 0 {width} {height}" font-family="{}, Verdana, sans-serif" stroke-linejoin="round">
<clipPath id="frame"><rect {}/></clipPath>
<defs>
{}</defs>
<rect width="{width}" height="{height}" fill="white"/>
{}</svg>
"#,
            font::FAMILY,
            placement(self.frame),
            self.glyphs.definitions(),
            self.body
        )
    }

    /// Draws with the origin moved to `origin`.
    pub fn moved(&mut self, origin: Point, draw: impl FnOnce(&mut Self)) {
        self.group(&format!(r#"transform="translate({})""#, pair(origin)), draw);
    }

    /// Draws with text in another colour than black.
    pub fn tinted(&mut self, colour: Color, draw: impl FnOnce(&mut Self)) {
        self.group(&format!(r##"fill="#{colour:x}""##), draw);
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

    /// Fills what lies inside the frame and inside outlines, where one that runs the other way
    /// round is a hole.
    pub fn area(&mut self, outlines: &[Vec<Point>], colour: Color, opacity: f64) {
        let style = format!(r#"fill-opacity="{opacity}" clip-path="url(#frame)""#);
        self.group(&style, |canvas| canvas.polygons(outlines, colour));
    }

    pub fn polygons(&mut self, outlines: &[Vec<Point>], colour: Color) {
        let path: String = outlines.iter().map(|outline| path(outline) + "Z").collect();
        self.element(format!(r##"<path d="{path}" fill="#{colour:x}"/>"##));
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
        let bytes: Vec<u8> = colours.flat_map(|colour| colour.into_array()).collect();
        let png = raster::png(columns as u32, rows as u32, &bytes)
            .expect("the rectangle holds at least one pixel");
        self.element(format!(
            r#"<image {} preserveAspectRatio="none" image-rendering="optimizeSpeed" xlink:href="data:image/png;base64,{}"/>"#,
            placement(rect),
            BASE64_STANDARD.encode(png)
        ));
    }

    pub fn text(&mut self, label: &Label, at: Point, Setting { size, anchor, angle }: Setting) {
        if label.is_empty() {
            return;
        }
        let (anchor, before) = match anchor {
            Anchor::Start => ("start", 0.0),
            Anchor::Middle => ("middle", 0.5),
            Anchor::End => ("end", 1.0),
        };
        let turn = if angle == 0.0 { String::new() } else { format!(" rotate({:.1})", -angle) };
        let mut style = format!(r#"transform="translate({}){turn}""#, pair(at));
        if self.lettering == Lettering::Outlines {
            let outlines = self.glyphs.set(label, size, -before * font::width(label, size));
            self.group(&style, |canvas| canvas.element(outlines));
            style += r#" fill-opacity="0""#;
        }
        self.element(format!(
            r#"<text {style} text-anchor="{anchor}" xml:space="preserve">{}</text>"#,
            spans(label, size)
        ));
    }

    fn group(&mut self, attributes: &str, draw: impl FnOnce(&mut Self)) {
        self.element(format!("<g {attributes}>"));
        draw(self);
        self.element("</g>".to_owned());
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

fn stroke(Pen { colour, width, dashes, .. }: Pen) -> String {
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
pub fn rounded(length: f64) -> f64 {
    (length * 100.0).round() / 100.0
}
