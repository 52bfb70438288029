//! Tables drawn as SVG, PNG and PDF.
//!
//! A [`Figure`] is plain data: panels that hold layers. `automatic/` chooses the figure that suits
//! a result, `compose/` builds panels from chosen columns, `draw/` writes any figure as SVG, and
//! `format` makes the other formats from that SVG.

mod automatic;
mod columns;
mod compose;
mod description;
mod draw;
mod error;
mod font;
mod format;
mod label;
mod raster;
mod size;
mod view;

pub use automatic::{SweepLayout, SweepRows, Varied};
pub use compose::{Curves, Mark, Plane};
pub use description::{
    Axis, Colouring, Figure, Ink, Interval, Layer, LegendEntry, Panel, Point, Reading, Sample,
    Scale, Side, Swatch,
};
pub use error::FigureError;
pub use format::Format;
pub use label::Label;
pub use size::Size;
pub use view::View;
