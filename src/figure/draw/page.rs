//! Panels arranged in a grid that fills a page of a given size, with their frames aligned.

use super::canvas::{Anchor, Canvas, Setting};
use super::geometry::{Rect, point};
use super::lettering::Lettering;
use super::plot::Plot;
use super::style::{GAP, LETTER_TEXT, TITLE_TEXT};
use super::surround::{Margins, Surround};
use crate::figure::label::{Face, Level};
use crate::figure::{Figure, FigureError, Label, Size, font};

const POINTS_PER_MILLIMETRE: f64 = 72.0 / 25.4;
/// The space around each panel.
const BORDER: f64 = 4.0;
/// The height of a frame over its width, unless the page's height is fixed.
const ASPECT: f64 = 0.72;
/// A frame wider than a column grows no taller than this.
const TALLEST_FRAME: f64 = 170.0;
const SMALLEST_FRAME: f64 = 30.0;
/// Panels stand side by side only if each gets this many millimetres.
const NARROWEST_PANEL: f64 = 58.0;
const HEADING_ROOM: f64 = LETTER_TEXT + GAP;

/// The figure as an SVG document.
pub fn svg(figure: &Figure, lettering: Lettering) -> Result<String, FigureError> {
    Figure::check_panel_count(figure.panels.len())?;
    let plots: Vec<Plot> = figure.panels.iter().map(Plot::new).collect();
    let page = Page::fitted(figure, &plots)?;
    let (lefts, width) = frame_starts(&page.across, page.frame.width);
    let (tops, height) = frame_starts(&page.down, page.frame.height);

    let mut canvas = Canvas::new(page.frame, lettering);
    for ((index, plot), letter) in plots.iter().enumerate().zip('a'..) {
        let (column, row) = page.cell(index);
        canvas.moved(point(lefts[column], tops[row]), |canvas| {
            plot.draw(canvas);
            Surround::new(plot, page.frame).draw(canvas, page.across[column].before);
            let baseline = LETTER_TEXT - GAP - page.down[row].before;
            let title = font::shortened(&plot.panel.title, TITLE_TEXT, page.frame.width);
            canvas.text(&title, point(0.0, baseline), Setting::level(TITLE_TEXT, Anchor::Start));
            if plots.len() > 1 {
                let letter =
                    Label::default().with(&letter.to_string(), Face::Bold, Level::Baseline);
                let at = point(-page.across[column].before, baseline);
                canvas.text(&letter, at, Setting::level(LETTER_TEXT, Anchor::Start));
            }
        });
    }
    Ok(canvas.finish(width, height))
}

/// The size that all frames share, and the room between them.
struct Page {
    frame: Rect,
    across: Vec<Track>,
    down: Vec<Track>,
}

impl Page {
    /// Labels depend on the frame, which gets what the labels leave. Tracks only ever widen, so
    /// measuring again and again settles.
    fn fitted(figure: &Figure, plots: &[Plot]) -> Result<Self, FigureError> {
        let columns = columns(figure);
        let size = figure.size.unwrap_or(Size::columns(columns));
        let mut page = Self {
            frame: Rect::sized(0.0, 0.0),
            across: vec![Track::default(); columns],
            down: vec![Track::default(); plots.len().div_ceil(columns)],
        };
        loop {
            let width = frame_length(&page.across, size.width);
            let free_height = (ASPECT * width).min(TALLEST_FRAME);
            let height = size.height.map_or(free_height, |side| frame_length(&page.down, side));
            if width.min(height) < SMALLEST_FRAME {
                return Err(FigureError::NoRoom);
            }
            page.frame = Rect::sized(width, height);
            if !page.make_room(plots) {
                return Ok(page);
            }
        }
    }

    /// Widens the tracks to hold what surrounds each frame, and tells whether any grew.
    fn make_room(&mut self, plots: &[Plot]) -> bool {
        let letter_room = if plots.len() > 1 { HEADING_ROOM } else { 0.0 };
        let mut grew = false;
        for (index, plot) in plots.iter().enumerate() {
            let Margins { left, right, top, bottom } = Surround::new(plot, self.frame).margins();
            let title_room = if plot.panel.title.is_empty() { 0.0 } else { HEADING_ROOM };
            let (column, row) = self.cell(index);
            grew |= self.across[column].widen(left, right);
            grew |= self.down[row].widen((top + title_room).max(letter_room).max(GAP), bottom);
        }
        grew
    }

    /// The column and the row of a panel.
    fn cell(&self, index: usize) -> (usize, usize) {
        (index % self.across.len(), index / self.across.len())
    }
}

fn columns(figure: &Figure) -> usize {
    let panels = figure.panels.len();
    let suited = match panels {
        ..=3 => 1,
        4..=8 => 2,
        9..=15 => 3,
        _ => 4,
    };
    let fitting = |size: Size| {
        let most = (size.width / NARROWEST_PANEL) as usize;
        // A short figure is one row if it can be, and four panels are better square than ragged.
        if panels <= most { panels } else { most.min(suited.max(2)) }
    };
    figure.columns.or(figure.size.map(fitting)).unwrap_or(suited).clamp(1, panels)
}

/// A row or a column of the grid: the room that its panels need on either side of their frames.
#[derive(Clone, Copy, Default, PartialEq)]
struct Track {
    before: f64,
    after: f64,
}

impl Track {
    /// Rounds up to whole points, so that a track can grow only so many times.
    fn widen(&mut self, before: f64, after: f64) -> bool {
        let wider =
            Self { before: self.before.max(before.ceil()), after: self.after.max(after.ceil()) };
        std::mem::replace(self, wider) != wider
    }
}

/// The length of each frame, when the tracks fill so many millimetres.
fn frame_length(tracks: &[Track], millimetres: f64) -> f64 {
    let (_, margins) = frame_starts(tracks, 0.0);
    (millimetres * POINTS_PER_MILLIMETRE - margins) / tracks.len() as f64
}

/// Where the frames of each track start, and the length of all the tracks together.
fn frame_starts(tracks: &[Track], frame: f64) -> (Vec<f64>, f64) {
    let mut end = 0.0;
    let place = |track: &Track| {
        let start = end + BORDER + track.before;
        end = start + frame + track.after + BORDER;
        start
    };
    (tracks.iter().map(place).collect(), end)
}
