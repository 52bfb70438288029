//! The file formats. PNG and PDF are both made from the SVG, so the three always agree.

use std::io;
use std::path::Path;

use krilla::page::PageSettings;
use krilla_svg::{SurfaceExt, SvgSettings};
use resvg::{tiny_skia, usvg};

use super::draw::{self, Lettering};
use super::{Figure, FigureError, font, raster};
use crate::table::OutputFile;

/// The kind of file that a figure is written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Vectors, with letters as outlines under searchable text.
    Svg,
    /// Pixels, 300 to the inch.
    Png,
    /// Vectors, with the font embedded.
    Pdf,
}

impl Format {
    /// The format that a file's extension names, in any letter case.
    pub fn of(path: &Path) -> Result<Format, FigureError> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => Ok(Self::Svg),
            Some("png") => Ok(Self::Png),
            Some("pdf") => Ok(Self::Pdf),
            _ => Err(FigureError::UnknownFormat(path.to_owned())),
        }
    }
}

impl Figure {
    /// The bytes of the figure's file, which are the same on every run.
    pub fn render(&self, format: Format) -> Result<Vec<u8>, FigureError> {
        let tree = || parse(&draw::svg(self, Lettering::Text)?);
        match format {
            Format::Svg => Ok(draw::svg(self, Lettering::Outlines)?.into_bytes()),
            Format::Png => png(&tree()?),
            Format::Pdf => pdf(&tree()?),
        }
    }

    /// Writes the figure in the format that the file's extension names. A failure leaves an existing
    /// file whole. If the figure is at fault, the error holds a [`FigureError`].
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let drawn = Format::of(path.as_ref()).and_then(|format| self.render(format));
        OutputFile::save(path.as_ref(), &drawn.map_err(io::Error::other)?)
    }
}

fn parse(svg: &str) -> Result<usvg::Tree, FigureError> {
    // At 72 to the inch, the tree's unit is the point.
    let mut options = usvg::Options { dpi: 72.0, ..Default::default() };
    for file in font::files() {
        options.fontdb_mut().load_font_data(file.to_vec());
    }
    usvg::Tree::from_str(svg, &options).map_err(FigureError::encoding)
}

fn png(tree: &usvg::Tree) -> Result<Vec<u8>, FigureError> {
    let zoom = draw::PIXELS_PER_POINT as f32;
    let pixels = |points: f32| (points * zoom).round() as u32;
    let mut image =
        tiny_skia::Pixmap::new(pixels(tree.size().width()), pixels(tree.size().height()))
            .ok_or_else(|| FigureError::encoding("the image is too large"))?;
    image.fill(tiny_skia::Color::WHITE);
    resvg::render(tree, tiny_skia::Transform::from_scale(zoom, zoom), &mut image.as_mut());
    let opaque = image.pixels().iter().flat_map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]);
    raster::png(image.width(), image.height(), &opaque.collect::<Vec<_>>())
        .map_err(FigureError::encoding)
}

fn pdf(tree: &usvg::Tree) -> Result<Vec<u8>, FigureError> {
    let size = krilla::geom::Size::from_wh(tree.size().width(), tree.size().height())
        .expect("a parsed SVG has a positive size");
    let mut document = krilla::Document::new();
    let mut page = document.start_page_with(PageSettings::new(size));
    let mut surface = page.surface();
    surface.draw_svg(tree, size, SvgSettings::default());
    surface.finish();
    page.finish();
    document.finish().map_err(|cause| FigureError::encoding(format!("{cause:?}")))
}
