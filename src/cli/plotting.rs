//! `lagflow plot`.

use std::path::{Path, PathBuf};

use crate::Table;
use crate::figure::{Figure, FigureError, Scale, Size, View};
use clap::Args;

use super::destinations::{Picture, check_distinct};
use super::exit::{Exit, say};

#[derive(Args)]
pub struct Plot {
    /// The CSV or Parquet file to draw
    file: PathBuf,
    /// More files, such as measurements, to lay over it
    overlays: Vec<PathBuf>,
    /// The figure: FILE.svg, FILE.png or FILE.pdf [default: the first file's name, with .png]
    #[arg(short, long, visible_alias = "plot", value_name = "FILE")]
    output: Option<PathBuf>,
    /// The size on paper: single, double, 120mm or 120x80mm
    #[arg(long)]
    size: Option<Size>,
    /// The column that goes across [default: time, or the first]
    #[arg(short, long, value_name = "NAME")]
    x: Option<String>,
    /// The columns or families that go up: y,q [default: all]
    #[arg(short, long, visible_alias = "show", value_name = "NAMES", value_delimiter = ',')]
    y: Vec<String>,
    /// Draw a curve for each value in this column
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Draw each column against its own value this long before
    #[arg(long, value_name = "T")]
    delay: Option<f64>,
    /// Draw dots in place of lines
    #[arg(long)]
    dots: bool,
    /// Draw a map of this column, over the plane of -x and -y
    #[arg(long, alias = "color", value_name = "NAME", conflicts_with_all = ["by", "delay", "dots"])]
    colour: Option<String>,
    /// Make an axis logarithmic
    #[arg(long, value_name = "AXIS", value_delimiter = ',', value_parser = ["x", "y"])]
    log: Vec<String>,
}

impl Plot {
    pub fn run(&self) -> Result<(), Exit> {
        let output = self.output.clone().unwrap_or_else(|| self.file.with_extension("png"));
        check_distinct(self.overlays.iter().chain([&self.file]).map(PathBuf::as_path), &[&output])?;
        let picture = Picture::open(&output, self.size)?;
        let mut figure = self.view().figure(&self.read(&self.file)?).map_err(about(&self.file))?;
        for path in &self.overlays {
            let source = path.file_stem().unwrap_or_default().to_string_lossy();
            figure.overlay(&self.read(path)?, &source, &self.y).map_err(about(path))?;
        }
        for panel in &mut figure.panels {
            for (name, axis) in [("x", &mut panel.x), ("y", &mut panel.y)] {
                if self.log.iter().any(|given| given == name) {
                    axis.scale = Scale::Log;
                }
            }
        }
        picture.draw(figure)?;
        if self.output.is_none() {
            say(&format!("wrote {}", output.display()));
        }
        Ok(())
    }

    /// Reads a file, and points out text that may tell its rows apart.
    fn read(&self, path: &Path) -> Result<Table, Exit> {
        let table = Table::read(path).map_err(Exit::bad_input)?;
        if let Some(name) = Figure::unused_text(&table).filter(|_| self.view().is_automatic()) {
            let path = path.display();
            say(&format!("note: {path}: `{name}` holds text, and is left out; see --by and -x"));
        }
        Ok(table)
    }

    fn view(&self) -> View {
        let (x, y, by, colour) =
            (self.x.clone(), self.y.clone(), self.by.clone(), self.colour.clone());
        View { x, y, by, delay: self.delay, dots: self.dots, colour }
    }
}

fn about(path: &Path) -> impl Fn(FigureError) -> Exit {
    move |fault| Exit::bad_input(format!("{}: {fault}", path.display()))
}
