//! Ticks, their labels and a title along one side of a panel, with the room that they need.

use super::canvas::{Anchor, Canvas, Setting};
use super::geometry::point;
use super::ruler::Ruler;
use super::style::{GAP, Pen, SMALL_TEXT, TITLE_TEXT};
use super::ticks::{Tick, ticks};
use crate::figure::font::{self, DIGIT_HEIGHT};
use crate::figure::{Label, Scale};

/// The most parts into which ticks divide a side of the frame that is this long.
pub fn parts(length: f64) -> usize {
    ((length / 12.0) as usize).clamp(3, 8)
}

const TICK_LENGTH: f64 = 2.8;
/// The distance from the axis to the labels of its ticks.
const LABEL_OFFSET: f64 = TICK_LENGTH + 2.0;
const WIDEST_LABEL: f64 = 90.0;
/// The angle, in degrees, of labels too long to stand side by side.
const SLANT: f64 = 40.0;
/// The room for a title, with the gap that parts it from the labels.
const TITLE_ROOM: f64 = GAP + 1.3 * TITLE_TEXT;
const LABEL_HEIGHT: f64 = DIGIT_HEIGHT * SMALL_TEXT;

/// The axis under a frame.
pub struct HorizontalAxis {
    ticks: Vec<Tick>,
    title: Label,
    slanted: bool,
    width: f64,
}

impl HorizontalAxis {
    /// Takes the most ticks whose labels do not touch, or slants the labels.
    pub fn new(ruler: &Ruler, title: &Label, width: f64) -> Self {
        let most = parts(width);
        let fewest = if matches!(ruler.scale, Scale::Categories(_)) { most } else { 3 };
        let level = (fewest..=most).rev().map(|parts| ticks(ruler, parts)).find(|ticks| {
            let placed: Vec<_> = widths(ticks).collect();
            let apart = |[(a, a_width), (b, b_width)]: &[(f64, f64); 2]| {
                (b - a) * width >= a_width.midpoint(*b_width) + 2.0 * GAP
            };
            placed.len() >= 2 && placed.array_windows().all(apart)
        });
        let slanted = level.is_none();
        let ticks = level.unwrap_or_else(|| ticks(ruler, most));
        Self {
            slanted: slanted && widths(&ticks).count() > 1,
            ticks,
            title: font::shortened(title, TITLE_TEXT, width),
            width,
        }
    }

    /// The room needed below the frame.
    pub fn depth(&self) -> f64 {
        let slant = if self.slanted { widest(&self.ticks) * SLANT.to_radians().sin() } else { 0.0 };
        LABEL_OFFSET + SMALL_TEXT + slant + TITLE_ROOM
    }

    /// How far the labels reach beyond the left and the right of the frame.
    pub fn overhang(&self) -> (f64, f64) {
        let (before, after) =
            if self.slanted { (SLANT.to_radians().cos(), 0.0) } else { (0.5, 0.5) };
        widths(&self.ticks).fold((0.0, 0.0), |(left, right), (fraction, width)| {
            let x = fraction * self.width;
            (left.max(before * width - x), right.max(x + after * width - self.width))
        })
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let height = canvas.frame.height;
        let setting = if self.slanted {
            Setting { size: SMALL_TEXT, anchor: Anchor::End, angle: SLANT }
        } else {
            Setting::level(SMALL_TEXT, Anchor::Middle)
        };
        let line = |tick: &Tick| {
            [0.0, length(tick)].map(|out| point(tick.fraction * self.width, height + out))
        };
        canvas.lines(&self.ticks.iter().map(line).collect::<Vec<_>>(), Pen::FRAME);
        let baseline = height + LABEL_OFFSET + LABEL_HEIGHT + 1.0;
        for (fraction, label) in labels(&self.ticks) {
            canvas.text(&label, point(fraction * self.width, baseline), setting);
        }
        let at = point(self.width / 2.0, height + self.depth() - GAP);
        canvas.text(&self.title, at, Setting::level(TITLE_TEXT, Anchor::Middle));
    }
}

/// The way that the ticks of a vertical axis point.
#[derive(Clone, Copy)]
pub enum Facing {
    Left,
    Right,
}

/// The axis to the left of a frame, or to the right of a colour bar.
pub struct VerticalAxis {
    ticks: Vec<Tick>,
    title: Label,
}

impl VerticalAxis {
    pub fn new(ticks: Vec<Tick>, title: &Label, height: f64) -> Self {
        // A title may reach a little past the frame, into the room that the other axis keeps.
        Self { ticks, title: font::shortened(title, TITLE_TEXT, height + 4.0 * GAP) }
    }

    /// The room needed beside the axis.
    pub fn depth(&self) -> f64 {
        LABEL_OFFSET + widest(&self.ticks) + TITLE_ROOM
    }

    /// Draws the axis at `x`, with its title at the far side of `room`.
    pub fn draw(&self, canvas: &mut Canvas, x: f64, facing: Facing, room: f64) {
        // The title reads upwards on both sides, so its baseline is always on its right.
        let (outwards, anchor, title_x) = match facing {
            Facing::Left => (-1.0, Anchor::End, x - room + DIGIT_HEIGHT * TITLE_TEXT),
            Facing::Right => (1.0, Anchor::Start, x + room - GAP),
        };
        let height = canvas.frame.height;
        let y = |fraction: f64| (1.0 - fraction) * height;
        let line = |tick: &Tick| {
            [0.0, length(tick)].map(|out| point(x + outwards * out, y(tick.fraction)))
        };
        canvas.lines(&self.ticks.iter().map(line).collect::<Vec<_>>(), Pen::FRAME);
        for (fraction, label) in labels(&self.ticks) {
            let at = point(x + outwards * LABEL_OFFSET, y(fraction) + LABEL_HEIGHT / 2.0);
            canvas.text(&label, at, Setting::level(SMALL_TEXT, anchor));
        }
        let upwards = Setting { size: TITLE_TEXT, anchor: Anchor::Middle, angle: 90.0 };
        canvas.text(&self.title, point(title_x, height / 2.0), upwards);
    }
}

fn length(tick: &Tick) -> f64 {
    if tick.label.is_some() { TICK_LENGTH } else { TICK_LENGTH / 2.0 }
}

/// The place and text of each label.
fn labels(ticks: &[Tick]) -> impl Iterator<Item = (f64, Label)> {
    ticks.iter().filter_map(|tick| {
        Some((tick.fraction, font::shortened(tick.label.as_ref()?, SMALL_TEXT, WIDEST_LABEL)))
    })
}

/// The place and width of each label.
fn widths(ticks: &[Tick]) -> impl Iterator<Item = (f64, f64)> {
    labels(ticks).map(|(fraction, label)| (fraction, font::width(&label, SMALL_TEXT)))
}

fn widest(ticks: &[Tick]) -> f64 {
    widths(ticks).map(|(_, width)| width).fold(0.0, f64::max)
}
