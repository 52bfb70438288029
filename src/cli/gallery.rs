//! `lagflow figures`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::gallery::{Data, Spec};

use super::destinations::{Picture, check_distinct};
use super::exit::{Exit, say};

/// Builds the specs that are named, or lie in the folders that are named, or else in `figures`.
pub fn build(named: &[PathBuf]) -> Result<(), Exit> {
    let mut paths = Vec::new();
    if named.is_empty() {
        paths = specs_in(Path::new("figures"))?;
    }
    for path in named {
        paths.extend(if path.is_dir() { specs_in(path)? } else { vec![path.clone()] });
    }
    let specs: Result<Vec<_>, _> = paths.iter().map(|path| Spec::read(path)).collect();
    specs
        .map_err(Exit::bad_input)?
        .iter()
        .zip(&paths)
        .try_for_each(|(spec, path)| write(spec, path))
}

fn specs_in(folder: &Path) -> Result<Vec<PathBuf>, Exit> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut specs: Vec<_> =
        entries.filter(|path| path.extension() == Some("toml".as_ref())).collect();
    specs.sort();
    if specs.is_empty() {
        let cause = format!("there is no spec in {}", folder.join("*.toml").display());
        return Err(Exit::bad_input(
            cause + "\n  = help: name one, as in `lagflow figures a.toml`",
        ));
    }
    Ok(specs)
}

fn write(spec: &Spec, path: &Path) -> Result<(), Exit> {
    let data = spec.solve().map_err(Exit::bad_input)?;
    let figure = spec.figure(&data).map_err(Exit::bad_input)?;
    let outputs = data.iter().flat_map(|each| &each.path).chain(spec.images());
    let outputs: Vec<_> = outputs.map(PathBuf::as_path).collect();
    check_distinct(spec.inputs().chain([path]), &outputs)?;
    for image in spec.images() {
        Picture::open(image, None)?.draw(figure.clone())?;
        say(&format!("wrote {}", image.display()));
    }
    data.iter().try_for_each(write_data)
}

fn write_data(Data { path, table, .. }: &Data) -> Result<(), Exit> {
    let Some(path) = path else { return Ok(()) };
    // If the folder cannot be made, opening the file says so.
    _ = path.parent().map(fs::create_dir);
    Ok(table.write(path)?)
}
