//! Labels in SVG's syntax: as text, and as outlines that need no font.

use std::collections::BTreeMap;

use ttf_parser::OutlineBuilder;

use super::canvas::rounded;
use crate::figure::label::Face;
use crate::figure::{Label, font};

/// How a document shows its labels.
#[derive(Clone, Copy, PartialEq)]
pub enum Lettering {
    /// As text, for a renderer that has the font.
    Text,
    /// As outlines, under invisible text that can be searched and copied. Unlike an embedded font,
    /// which only browsers load, outlines work in every program.
    Outlines,
}

/// The outline of each glyph that a document uses, by its id.
#[derive(Default)]
pub struct Glyphs(BTreeMap<String, String>);

impl Glyphs {
    /// The label as references to outlines, with its baseline starting at `left`.
    pub fn set(&mut self, label: &Label, size: f64, left: f64) -> String {
        let mut markup = String::new();
        for glyph in font::glyphs(label) {
            let id = format!("g{}-{}", glyph.face as usize, glyph.id.0);
            let metrics = font::metrics(glyph.face);
            let outline = self.0.entry(id.clone()).or_insert_with(|| {
                let mut outline = Outline::default();
                metrics.outline_glyph(glyph.id, &mut outline);
                outline.0
            });
            if !outline.is_empty() {
                let scale = size * glyph.level.size() / f64::from(metrics.units_per_em());
                let [x, y] = [left + size * glyph.left, size * glyph.level.drop()].map(rounded);
                markup += &format!(
                    r##"<use xlink:href="#{id}" transform="matrix({scale:.6} 0 0 -{scale:.6} {x} {y})"/>"##
                );
            }
        }
        markup
    }

    pub fn definitions(&self) -> String {
        let drawn = self.0.iter().filter(|(_, outline)| !outline.is_empty());
        drawn.map(|(id, outline)| format!("<path id=\"{id}\" d=\"{outline}\"/>\n")).collect()
    }
}

#[derive(Default)]
struct Outline(String);

impl OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0 += &format!("M{x},{y}");
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0 += &format!("L{x},{y}");
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0 += &format!("Q{x1},{y1} {x},{y}");
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0 += &format!("C{x1},{y1} {x2},{y2} {x},{y}");
    }

    fn close(&mut self) {
        self.0.push('Z');
    }
}

/// The label as the contents of a `text` element.
pub fn spans(label: &Label, size: f64) -> String {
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
