//! `lagflow stability`.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use crate::figure::{Figure, Size};
use crate::{Critical, Stability, Study};
use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};

use super::arguments::{LongSweep, ModelOptions, SolverOptions, apply};
use super::checking::by_name;
use super::delivery::Delivery;
use super::destinations::{Picture, check_distinct};
use super::exit::Exit;

#[derive(Args, Serialize)]
pub struct Steadiness {
    #[command(flatten)]
    #[serde(flatten)]
    model: ModelOptions,
    /// Find the first loss of stability in this parameter's range, or in one given as tau=0:8
    #[arg(long, value_name = "PARAM", conflicts_with = "vary")]
    critical: Option<String>,
    /// Chart the rightmost root over these values, as for `sweep`
    #[arg(long, value_name = "NAME=VALUES")]
    vary: Vec<String>,
    /// Draw this many Sobol points from the ranges, in place of a grid
    #[arg(long, value_name = "N", requires = "vary")]
    samples: Option<u64>,
    /// Print JSON in place of the report
    #[arg(long, conflicts_with = "vary")]
    json: bool,
    /// Write the chart to FILE.csv or FILE.parquet [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE", requires = "vary")]
    #[serde(skip)]
    output: Option<PathBuf>,
    /// Draw the roots, or the chart with its boundary
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    plot: Option<PathBuf>,
    /// The figure's size on paper: single, double, 120mm or 120x80mm
    #[arg(long, requires = "plot")]
    #[serde(skip)]
    size: Option<Size>,
    #[command(flatten)]
    #[serde(flatten)]
    solver: SolverOptions,
    #[command(flatten)]
    #[serde(skip)]
    long: LongSweep,
}

pub fn stability(arguments: &Steadiness, words: &[OsString]) -> Result<(), Exit> {
    let Steadiness { model, critical, vary, samples, json, output, plot, size, solver, long } =
        arguments;
    let study = solver.apply(model.study()?)?;
    if !vary.is_empty() {
        let study = apply(
            apply(study, vary.iter().map(String::as_str), Study::vary)?,
            *samples,
            Study::samples,
        )?;
        let delivery = Delivery {
            study: &study,
            plan: &study.stability_chart()?,
            command: "stability",
            words,
            model: &model.model,
            output,
            plot,
            size: *size,
            stats: false,
            threads: solver.threads,
            long,
        };
        return delivery.deliver(arguments);
    }
    check_distinct([model.model.as_path()], plot.as_deref().as_slice())?;
    let picture = plot.as_deref().map(|path| Picture::open(path, *size)).transpose()?;
    let critical = critical.as_deref().map(|parameter| study.critical(parameter)).transpose()?;
    let stability = study.stability()?;
    let text = if *json {
        format!("{:#}\n", to_json(&stability, critical.as_ref()))
    } else {
        stability.to_string() + &critical.as_ref().map(Critical::to_string).unwrap_or_default()
    };
    picture
        .map(|picture| picture.draw(Figure::of_table(&stability.root_table(), &[])?))
        .transpose()?;
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

fn to_json(stability: &Stability, critical: Option<&Critical>) -> Value {
    let roots = stability
        .roots
        .iter()
        .map(|root| json!({"re": root.re, "im": root.im, "multiplicity": root.multiplicity}));
    let mut report = json!({
        "equilibrium": by_name(&stability.equilibrium),
        "stable": stability.stable,
        "marginal": stability.marginal,
        "roots": roots.collect::<Vec<_>>(),
        "conserved": stability.conserved,
        "period": stability.period(),
        "damping": stability.damping(),
        "searched_to": stability.searched_to,
    });
    if let Some(critical) = critical {
        report["critical"] = json!(
            critical.loss.map(|[value, frequency]| json!({"value": value, "frequency": frequency}))
        );
    }
    report
}
