//! `lagflow merge` and `lagflow provenance`.

use std::path::{Path, PathBuf};

use crate::figure::Size;
use crate::store::{Provenance, Shards};
use clap::Args;

use super::delivery::conclude;
use super::destinations::{Picture, check_distinct, print};
use super::exit::Exit;

#[derive(Args)]
pub struct Merge {
    /// The files that --shard wrote, in any order
    #[arg(required = true)]
    shards: Vec<PathBuf>,
    /// Write FILE.csv or FILE.parquet [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the results: FILE.svg, FILE.png or FILE.pdf
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// The figure's size on paper: single, double, 120mm or 120x80mm
    #[arg(long, requires = "plot")]
    size: Option<Size>,
}

pub fn merge(Merge { shards, output, plot, size }: &Merge) -> Result<(), Exit> {
    let outputs: Vec<_> = output.iter().chain(plot).map(PathBuf::as_path).collect();
    check_distinct(shards.iter().map(PathBuf::as_path), &outputs)?;
    let picture = plot.as_deref().map(|path| Picture::open(path, *size)).transpose()?;
    let shards = Shards::open(shards)?;
    let (mut kept, is_kept) = (shards.header(), picture.is_some());
    if let Some(path) = output {
        shards.write(path, is_kept.then_some(&mut kept))?;
    } else {
        print(&kept.csv_header(), is_kept)?;
        shards.stream(|rows| {
            print(&rows.csv_rows(), is_kept)?;
            if is_kept {
                kept.append(rows);
            }
            Ok(())
        })?;
    }
    let whole = shards.provenance();
    conclude(whole.points, &whole.failures, picture, || shards.form().figure(&kept))
}

pub fn provenance(result: &Path) -> Result<(), Exit> {
    let provenance = Provenance::read(result).map_err(Exit::bad_input)?;
    provenance.verify(result).map_err(Exit::bad_input)?;
    Ok(print(provenance.to_json().as_bytes(), false)?)
}
