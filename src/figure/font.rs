//! The one font family, built into the binary so that a figure looks the same on every machine.
//!
//! Its licence is in `licenses/DejaVu.txt`.

use std::sync::LazyLock;

use super::label::{Face, Label, Span};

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

/// The width of a label at a font size.
pub fn width(label: &Label, size: f64) -> f64 {
    let span_width = |span: &Span| {
        span.level.size() * span.text.chars().map(|c| advance(c, span.face)).sum::<f64>()
    };
    size * label.spans.iter().map(span_width).sum::<f64>()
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

/// The width of a letter, relative to the font's size.
fn advance(letter: char, face: Face) -> f64 {
    let metrics = &METRICS[face as usize];
    let glyph = metrics.glyph_index(letter).unwrap_or_default();
    f64::from(metrics.glyph_hor_advance(glyph).unwrap_or(0)) / f64::from(metrics.units_per_em())
}
