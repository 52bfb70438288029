//! The one font family, built into the binary so that a figure looks the same on every machine.
//!
//! Its licence is in `licenses/DejaVu.txt`.

use std::sync::LazyLock;

use ttf_parser::GlyphId;

use super::label::{Face, Label, Level, Span};

pub const FAMILY: &str = "DejaVu Sans";

/// The height of a digit, relative to the font's size.
pub const DIGIT_HEIGHT: f64 = 0.73;

/// The font files, in the order of [`Face`].
pub fn files() -> [&'static [u8]; 3] {
    [dejavu::sans::regular(), dejavu::sans::oblique(), dejavu::sans::bold()]
}

static METRICS: LazyLock<[ttf_parser::Face; 3]> = LazyLock::new(|| {
    files().map(|file| ttf_parser::Face::parse(file, 0).expect("the built-in fonts are valid"))
});

pub fn metrics(face: Face) -> &'static ttf_parser::Face<'static> {
    &METRICS[face as usize]
}

/// A letter in its place along a label. Lengths are relative to the font's size.
pub struct Glyph {
    pub id: GlyphId,
    pub face: Face,
    pub level: Level,
    pub left: f64,
    right: f64,
}

/// The letters of a label, kerned within each span.
pub fn glyphs(label: &Label) -> Vec<Glyph> {
    let (mut glyphs, mut right) = (Vec::new(), 0.0);
    for &Span { ref text, face, level } in &label.spans {
        let mut previous = None;
        for letter in text.chars() {
            let id = metrics(face).glyph_index(letter).unwrap_or_default();
            let kerning = previous.replace(id).map_or(0.0, |before| kerning(before, id, face));
            let left = right + level.size() * kerning;
            right = left + level.size() * advance(letter, face);
            glyphs.push(Glyph { id, face, level, left, right });
        }
    }
    glyphs
}

/// The width of a label at a font size.
pub fn width(label: &Label, size: f64) -> f64 {
    glyphs(label).last().map_or(0.0, |last| size * last.right)
}

/// The label, cut short with an ellipsis if it is wider than `room`.
pub fn shortened(label: &Label, size: f64, room: f64) -> Label {
    if width(label, size) <= room {
        return label.clone();
    }
    let mut room_left = room / size - advance('…', Face::Upright);
    let mut short = label.clone();
    for Span { text, face, level } in &mut short.spans {
        text.retain(|letter| {
            room_left -= level.size() * advance(letter, *face);
            room_left >= 0.0
        });
    }
    short.then("…")
}

fn kerning(left: GlyphId, right: GlyphId, face: Face) -> f64 {
    let mut tables = metrics(face).tables().kern.into_iter().flat_map(|kern| kern.subtables);
    let units = tables.find_map(|table| table.glyphs_kerning(left, right)).unwrap_or(0);
    f64::from(units) / f64::from(metrics(face).units_per_em())
}

/// The width of a letter, relative to the font's size.
fn advance(letter: char, face: Face) -> f64 {
    let metrics = metrics(face);
    let glyph = metrics.glyph_index(letter).unwrap_or_default();
    f64::from(metrics.glyph_hor_advance(glyph).unwrap_or(0)) / f64::from(metrics.units_per_em())
}
