//! A figure written as SVG.
//!
//! Lengths are in points. Each panel is drawn with the origin at the top left corner of its frame
//! and y pointing down.

mod axis;
mod canvas;
mod colours;
mod contour;
mod contour_labels;
mod geometry;
mod heat_map;
mod legend;
mod lettering;
mod marks;
mod page;
mod plot;
mod ruler;
mod style;
mod surround;
mod ticks;

pub use lettering::Lettering;
pub use page::svg;
pub use ruler::sort_distinct;
pub use style::{PIXELS_PER_POINT, SERIES_COUNT};
