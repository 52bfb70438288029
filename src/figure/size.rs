//! The size of a figure on paper.

use std::str::FromStr;

use super::FigureError;

/// The width of a figure in millimetres, and its height if that is fixed too.
///
/// It is parsed from `single`, `double`, `120mm` or `120x80mm`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub(super) width: f64,
    pub(super) height: Option<f64>,
}

impl Size {
    const COLUMN: f64 = 89.0;
    const GUTTER: f64 = 5.0;
    /// The longest side. A PNG of this size already has 50 million pixels.
    pub(super) const LONGEST: f64 = 600.0;

    /// As wide as so many columns of a journal's page.
    pub(super) fn columns(count: usize) -> Self {
        let width = count as f64 * (Self::COLUMN + Self::GUTTER) - Self::GUTTER;
        Self { width: width.min(Self::LONGEST), height: None }
    }
}

impl FromStr for Size {
    type Err = FigureError;

    fn from_str(text: &str) -> Result<Self, FigureError> {
        let length = |side: &str| {
            let millimetres = side.trim().trim_end_matches("mm").trim_end().parse().ok();
            millimetres
                .filter(|length| (20.0..=Self::LONGEST).contains(length))
                .ok_or_else(|| FigureError::UnknownSize(text.to_owned()))
        };
        let words = text.trim().to_lowercase();
        Ok(match (words.as_str(), words.split_once(['x', '×'])) {
            ("single", _) => Self::columns(1),
            ("double", _) => Self::columns(2),
            (_, Some((width, height))) => {
                Self { width: length(width)?, height: Some(length(height)?) }
            }
            (width, None) => Self { width: length(width)?, height: None },
        })
    }
}
