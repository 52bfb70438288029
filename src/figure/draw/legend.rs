//! The key to a panel, set in rows above its frame, where it can cover no data.

use super::canvas::{Anchor, Canvas, Setting};
use super::geometry::{Rect, point};
use super::heat_map::hatching;
use super::marks::{self, BAND_OPACITY, DOT_RADIUS};
use super::style::{GAP, Pen, SMALL_TEXT, shade};
use crate::figure::font::{self, DIGIT_HEIGHT};
use crate::figure::{Ink, Label, LegendEntry, Point, Swatch};

const ROW_HEIGHT: f64 = 1.45 * SMALL_TEXT;
const SWATCH_HEIGHT: f64 = 6.0;

pub struct Legend {
    entries: Vec<Placed>,
}

struct Placed {
    swatch: Swatch,
    label: Label,
    left: f64,
    row: usize,
}

impl Legend {
    /// Lets the entries flow like words, in rows no wider than the frame.
    pub fn new(entries: &[LegendEntry], room: f64) -> Self {
        let (mut left, mut row) = (0.0, 0);
        let place = |LegendEntry { swatch, label }: &LegendEntry| {
            let indent = swatch_width(*swatch) + GAP;
            let label = font::shortened(label, SMALL_TEXT, room - indent);
            let width = indent + font::width(&label, SMALL_TEXT);
            if left > 0.0 && left + width > room {
                (left, row) = (0.0, row + 1);
            }
            let placed = Placed { swatch: *swatch, label, left, row };
            left += width + 2.5 * GAP;
            placed
        };
        Self { entries: entries.iter().map(place).collect() }
    }

    /// The room needed above the frame.
    pub fn height(&self) -> f64 {
        self.entries.last().map_or(0.0, |last| (last.row + 1) as f64 * ROW_HEIGHT + GAP)
    }

    pub fn draw(&self, canvas: &mut Canvas, pen: impl Fn(Ink) -> Pen) {
        for Placed { swatch, label, left, row } in &self.entries {
            let middle = (*row as f64 + 0.5) * ROW_HEIGHT - self.height();
            let width = swatch_width(*swatch);
            draw_swatch(canvas, *swatch, point(left + width / 2.0, middle), &pen);
            let at = point(left + width + GAP, middle + DIGIT_HEIGHT * SMALL_TEXT / 2.0);
            canvas.text(label, at, Setting::level(SMALL_TEXT, Anchor::Start));
        }
    }
}

fn swatch_width(swatch: Swatch) -> f64 {
    match swatch {
        Swatch::Line(_) | Swatch::DottedLine(_) => 17.0,
        Swatch::Band(_) | Swatch::Bar(_) | Swatch::Region(_) | Swatch::ZeroBoundary => 11.0,
        _ => SWATCH_HEIGHT,
    }
}

fn draw_swatch(canvas: &mut Canvas, swatch: Swatch, centre: Point, pen: impl Fn(Ink) -> Pen) {
    let rect = Rect::around(centre, swatch_width(swatch), SWATCH_HEIGHT);
    let across = [rect.left, rect.left + rect.width].map(|x| point(x, centre.y));
    let down = [rect.top, rect.top + rect.height].map(|y| point(centre.x, y));
    match swatch {
        Swatch::Line(ink) => canvas.lines(&[across], pen(ink)),
        Swatch::Band(ink) => canvas.patch(rect, pen(ink).colour, BAND_OPACITY),
        Swatch::Bar(ink) => canvas.patch(rect, pen(ink).colour, 1.0),
        Swatch::Dot(ink) => marks::symbols(canvas, &[centre], DOT_RADIUS, pen(ink)),
        Swatch::DottedLine(ink) => {
            canvas.lines(&[across], pen(ink));
            marks::symbols(canvas, &[centre], DOT_RADIUS, pen(ink));
        }
        Swatch::Region(number) => {
            canvas.patch(rect, shade(number), 1.0);
            canvas.outline(rect, Pen::FAINT);
        }
        Swatch::ErrorBar(ink) => {
            canvas.lines(&marks::error_bar(down), marks::thin(pen(ink).colour))
        }
        Swatch::Cross => marks::crosses(canvas, &[centre], DOT_RADIUS),
        Swatch::Ring => marks::rings(canvas, &[centre], DOT_RADIUS),
        Swatch::FailedCell => canvas.image(rect, hatching),
        Swatch::EmptyCell => canvas.outline(rect, Pen::FAINT),
        Swatch::ZeroBoundary => canvas.lines(&[across], Pen::BOUNDARY),
    }
}
