//! Sizes in points, colours and dashes.

use colorous::Color;

pub const PIXELS_PER_POINT: f64 = 300.0 / 72.0;

/// The space between things that belong together, such as a tick and its label.
pub const GAP: f64 = 3.0;

pub const SMALL_TEXT: f64 = 7.0;
pub const TITLE_TEXT: f64 = 8.0;
pub const LETTER_TEXT: f64 = 10.0;

pub const BLACK: Color = rgb(0x000000);
pub const WHITE: Color = rgb(0xffffff);
pub const GREY: Color = rgb(0x8c8c8c);

/// The palette of Okabe and Ito, which colour-blind readers can tell apart, without its faint
/// yellow. The dashes do the same job in black and white.
const SERIES: [(u32, &str); 8] = [
    (0x0072b2, ""),
    (0xd55e00, "4.5 1.8"),
    (0x009e73, "1.2 1.2"),
    (0xcc79a7, "5 1.4 1.2 1.4"),
    (0xe69f00, "8 1.8"),
    (0x56b4e9, "2.6 1.4"),
    (0x000000, "4 1.2 1.2 1.2 1.2 1.2"),
    (0x8c8c8c, ""),
];

/// The corners of each series' dots, which tell them apart in black and white. A circle has none.
const CORNERS: [usize; 4] = [0, 3, 4, 5];

/// Fills that grow darker in turn, so that they differ in grey too.
const SHADES: [u32; 5] = [0xe3f0f9, 0xf5c873, 0xcf6a32, 0x2f6690, 0x3d2f4f];

/// The fill of the region with this number.
pub fn shade(number: usize) -> Color {
    rgb(SHADES[number % SHADES.len()])
}

/// Black or white, whichever stands out against a colour.
pub fn contrasting(Color { r, g, b }: Color) -> Color {
    let brightness = 0.3 * f64::from(r) + 0.59 * f64::from(g) + 0.11 * f64::from(b);
    if brightness < 115.0 { WHITE } else { BLACK }
}

/// How many series can be told apart.
pub const SERIES_COUNT: usize = SERIES.len();

/// How a line is drawn.
#[derive(Clone, Copy)]
pub struct Pen {
    pub colour: Color,
    pub width: f64,
    /// An SVG dash array, or nothing for a solid line.
    pub dashes: &'static str,
    /// The corners of a dot, or 0 for a round one.
    pub corners: usize,
}

impl Pen {
    pub const FRAME: Self = Self::solid(BLACK, 0.6);
    pub const FAINT: Self = Self::solid(GREY, 0.4);
    pub const BOUNDARY: Self = Self::solid(BLACK, 0.8);

    pub const fn solid(colour: Color, width: f64) -> Self {
        Self { colour, width, dashes: "", corners: 0 }
    }

    pub fn series(number: usize) -> Self {
        let (colour, dashes) = SERIES[number % SERIES_COUNT];
        Self { colour: rgb(colour), width: 1.1, dashes, corners: CORNERS[number % CORNERS.len()] }
    }
}

pub const fn rgb(hex: u32) -> Color {
    let [_, r, g, b] = hex.to_be_bytes();
    Color { r, g, b }
}
