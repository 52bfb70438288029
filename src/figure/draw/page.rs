//! Panels arranged in a grid, with their frames aligned.

use super::canvas::{Anchor, Canvas, Setting};
use super::geometry::point;
use super::plot::{Margins, Plot};
use super::style::{FRAME_HEIGHT, FRAME_WIDTH, GAP, LETTER_TEXT};
use crate::figure::label::{Face, Level};
use crate::figure::{Figure, FigureError, Label};

/// The space around each panel.
const BORDER: f64 = 5.0;

/// The figure as an SVG document.
pub fn svg(figure: &Figure) -> Result<String, FigureError> {
    Figure::check_panel_count(figure.panels.len())?;
    let plots: Vec<Plot> = figure.panels.iter().map(Plot::new).collect();
    let lettered = plots.len() > 1;
    let letter_room = if lettered { LETTER_TEXT + GAP } else { 0.0 };
    let columns = match plots.len() {
        ..=3 => 1,
        4..=8 => 2,
        9..=15 => 3,
        _ => 4,
    };

    let mut across = vec![Track::default(); columns];
    let mut down = vec![Track::default(); plots.len().div_ceil(columns)];
    for (index, plot) in plots.iter().enumerate() {
        let Margins { left, right, top, bottom } = plot.margins();
        across[index % columns].widen(left, right);
        down[index / columns].widen(top.max(letter_room), bottom);
    }
    let (lefts, width) = frame_starts(&across, FRAME_WIDTH);
    let (tops, height) = frame_starts(&down, FRAME_HEIGHT);

    let mut canvas = Canvas::default();
    for ((index, plot), letter) in plots.iter().enumerate().zip('a'..) {
        let (column, row) = (index % columns, index / columns);
        canvas.moved(point(lefts[column], tops[row]), |canvas| {
            plot.draw(canvas);
            if lettered {
                let letter =
                    Label::default().with(&letter.to_string(), Face::Bold, Level::Baseline);
                let at = point(-across[column].before, -1.5 * GAP);
                canvas.text(&letter, at, Setting::level(LETTER_TEXT, Anchor::Start));
            }
        });
    }
    Ok(canvas.finish(width, height))
}

/// A row or a column of the grid: the room that its panels need on either side of their frames.
#[derive(Clone, Copy, Default)]
struct Track {
    before: f64,
    after: f64,
}

impl Track {
    fn widen(&mut self, before: f64, after: f64) {
        self.before = self.before.max(before);
        self.after = self.after.max(after);
    }
}

/// Where the frames of each track start, and the length of all the tracks together.
fn frame_starts(tracks: &[Track], frame: f64) -> (Vec<f64>, f64) {
    let mut end = 0.0;
    let place = |track: &Track| {
        let start = end + BORDER + track.before;
        end = start + frame + track.after + BORDER;
        start
    };
    (tracks.iter().map(place).collect(), end.ceil())
}
