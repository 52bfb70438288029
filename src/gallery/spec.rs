//! A whole spec, and the files that it makes.

use std::path::{Path, PathBuf};

use super::panel::panels;
use super::source::Source;
use crate::figure::{Figure, Format};
use crate::table::{Document, Section};
use crate::table::{FileError, Table, read_text};

/// The version of the spec's format that this lagflow reads.
const FORMAT: u64 = 1;

/// A TOML file that describes a figure, and the studies or files behind it.
pub struct Spec {
    path: PathBuf,
    text: String,
    sources: Vec<(String, Source)>,
    images: Vec<PathBuf>,
}

/// One of the tables behind a figure.
#[derive(Clone, Debug)]
pub struct Data {
    /// Its name in the spec.
    pub name: String,
    /// The CSV file to write it to, unless it was read from one.
    pub path: Option<PathBuf>,
    /// Its rows.
    pub table: Table,
}

impl Spec {
    /// Reads a spec and its models, without solving anything.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let text = read_text(path)?;
        let top = Document { path, text: &text, changes: &[] }.parse()?;
        if top.get("format")? != Some(FORMAT) {
            let cause = format!("this lagflow reads specs that begin with `format = {FORMAT}`");
            return Err(top.error("format", cause));
        }
        top.allow(&["format", "size", "columns", "images", "data", "panel"])?;
        let (sources, images) = (sources(&top, path)?, images(&top, path)?);
        drop(top);
        Ok(Self { path: path.into(), text, sources, images })
    }

    /// The figure's files, which lie beside the spec and share its name.
    pub fn images(&self) -> &[PathBuf] {
        &self.images
    }

    /// The CSV files that the spec names as its data.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().filter_map(|(_, source)| match source {
            Source::File(path) => Some(path.as_path()),
            Source::Study(..) => None,
        })
    }

    /// Runs the studies and reads the files.
    pub fn solve(&self) -> Result<Vec<Data>, FileError> {
        let data = self.top()?.section("data")?;
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let solve = |(name, source): &(String, Source)| {
            let path = self.path.with_file_name("data").join(format!("{stem}.{name}.csv"));
            Ok(Data {
                name: name.clone(),
                path: matches!(source, Source::Study(..)).then_some(path),
                table: source.table().map_err(|cause| data.error(name, cause))?,
            })
        };
        self.sources.iter().map(solve).collect()
    }

    /// The figure of these tables.
    pub fn figure(&self, data: &[Data]) -> Result<Figure, FileError> {
        let top = self.top()?;
        let mut all = Vec::new();
        for section in top.sections("panel")? {
            all.extend(panels(&section, data)?);
        }
        if all.is_empty() {
            return Err(top.error("panel", "there is nothing to draw; add a [[panel]]"));
        }
        let size = top.get::<String>("size")?.map(|size| size.parse()).transpose();
        Ok(Figure {
            size: size.map_err(|fault| top.error("size", fault))?,
            columns: top.get::<u64>("columns")?.map(|count| count as usize),
            ..Figure::new(all).map_err(|fault| top.error("panel", fault))?
        })
    }

    fn top(&self) -> Result<Section<'_>, FileError> {
        Document { path: &self.path, text: &self.text, changes: &[] }.parse()
    }
}

fn sources(top: &Section, spec: &Path) -> Result<Vec<(String, Source)>, FileError> {
    let data = top.section("data")?;
    let source = |name: &str| {
        // The name becomes part of a file's name.
        if !name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
            return Err(data.error(name, "name the data with only letters, digits, `-` and `_`"));
        }
        Ok((name.to_owned(), Source::read(&data, name, spec.parent().unwrap_or(spec))?))
    };
    data.keys().into_iter().map(source).collect()
}

fn images(top: &Section, spec: &Path) -> Result<Vec<PathBuf>, FileError> {
    let default = || ["png", "pdf"].map(String::from).to_vec();
    let extensions = if top.has("images") { top.list("images")? } else { default() };
    let image = |extension: &String| match Format::of(Path::new(&format!("figure.{extension}"))) {
        Ok(_) if extension.chars().all(char::is_alphabetic) => Ok(spec.with_extension(extension)),
        _ => Err(top.error("images", format!("`{extension}` is not one of svg, png and pdf"))),
    };
    extensions.iter().map(image).collect()
}
