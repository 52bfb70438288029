//! Why a figure cannot be made.

use std::path::PathBuf;

/// Why a figure cannot be made, and what to do about it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FigureError {
    /// The file's name does not say which format to write.
    #[error("cannot tell the format of the figure `{}`; end its name with .svg, .png or .pdf", .0.display())]
    UnknownFormat(PathBuf),
    /// The text is not a size.
    #[error(
        "`{0}` is not a size; write single, double, 120mm or 120x80mm, with sides of 20 to 600 mm"
    )]
    UnknownSize(String),
    /// A run that the figure needs has failed, or is too large.
    #[error("the figure cannot be made:\n{0}")]
    Unsolved(String),
    /// The labels leave no room for the data.
    #[error("the panels do not fit; choose a larger size, or fewer panels")]
    NoRoom,
    /// A column was asked for that the table lacks.
    #[error("there is no column `{name}`; {remedy}")]
    UnknownColumn {
        /// The name that was asked for.
        name: String,
        /// The nearest name, or some that exist.
        remedy: String,
    },
    /// A column cannot play its part.
    #[error("cannot draw the column `{name}`: {cause}")]
    UnfitColumn {
        /// The column.
        name: String,
        /// What is wrong with it, and the remedy.
        cause: &'static str,
    },
    /// The table is empty.
    #[error("nothing to draw: the result has no rows; check the times or the event in --at")]
    NoRows,
    /// The table has no column of values.
    #[error(
        "nothing to draw: the result has no variables or measures, or only one column of numbers"
    )]
    NoValues,
    /// The table lacks a column that its kind of result always has.
    #[error("cannot draw this result: it has no column `{0}`")]
    MissingColumn(&'static str),
    /// The sweep has no parameter to put on an axis.
    #[error("cannot draw a sweep that varies no parameter; add --vary")]
    NothingVaried,
    /// The sweep has more dimensions than its figure.
    #[error(
        "cannot draw {varied} varied parameters: {figure} shows at most {most}; \
         fix the others with --set, or leave out --plot and keep the table with -o"
    )]
    TooManyParameters {
        /// How many parameters take several values.
        varied: usize,
        /// The kind of figure, in words.
        figure: &'static str,
        /// How many it can show.
        most: usize,
    },
    /// The panels would be too many to read.
    #[error(
        "cannot draw {panels} panels: a figure holds at most {most}; \
         choose fewer columns with --show, or fewer measures"
    )]
    TooManyPanels {
        /// How many the result needs.
        panels: usize,
        /// How many a figure holds.
        most: usize,
    },
    /// A library refused the drawing.
    #[error("cannot encode the figure: {0}")]
    Encoding(String),
}

impl FigureError {
    pub(super) fn encoding(cause: impl ToString) -> Self {
        Self::Encoding(cause.to_string())
    }
}
