//! `lagflow stability`.

use std::fmt::Write as _;
use std::io::Write;
use std::path::PathBuf;

use crate::figure::{Figure, Size};
use crate::table::rounded;
use crate::{Critical, Stability, Study};
use clap::Args;
use serde_json::{Value, json};

use super::arguments::{ModelOptions, SolverOptions, apply};
use super::checking::by_name;
use super::destinations::{Picture, check_distinct};
use super::exit::Exit;
use super::solving::{Delivery, deliver};

/// The states that the report lists. JSON has them all.
const LISTED: usize = 20;

#[derive(Args)]
pub struct Steadiness {
    #[command(flatten)]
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
    /// Write the chart's CSV to this file [default: standard output]
    #[arg(short, long, value_name = "FILE", requires = "vary")]
    output: Option<PathBuf>,
    /// Draw the roots, or the chart with its boundary
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// The figure's size on paper: single, double, 120mm or 120x80mm
    #[arg(long, requires = "plot")]
    size: Option<Size>,
    #[command(flatten)]
    solver: SolverOptions,
}

pub fn stability(arguments: &Steadiness) -> Result<(), Exit> {
    let Steadiness { model, critical, vary, samples, json, output, plot, size, solver } = arguments;
    let study = solver.apply(model.study()?)?;
    if !vary.is_empty() {
        let study = apply(
            apply(study, vary.iter().map(String::as_str), Study::vary)?,
            *samples,
            Study::samples,
        )?;
        return deliver(
            &study.stability_chart()?,
            &Delivery { model: &model.model, output, plot, size: *size, stats: false, study: None },
        );
    }
    check_distinct([model.model.as_path()], plot.as_deref().as_slice())?;
    let picture = plot.as_deref().map(|path| Picture::open(path, *size)).transpose()?;
    let critical = critical.as_deref().map(|parameter| study.critical(parameter)).transpose()?;
    let stability = study.stability()?;
    let text = if *json {
        format!("{:#}\n", to_json(&stability, critical.as_ref()))
    } else {
        report(&stability, critical.as_ref())
    };
    picture
        .map(|picture| picture.draw(Figure::of_table(&stability.root_table(), &[])?))
        .transpose()?;
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

/// The period and the damping of the leading root.
fn leading(stability: &Stability) -> [Option<f64>; 2] {
    let root = stability.roots.first();
    [
        root.filter(|root| root.im > 0.0).map(|root| std::f64::consts::TAU / root.im),
        root.map(|root| -root.re),
    ]
}

fn to_json(stability: &Stability, critical: Option<&Critical>) -> Value {
    let roots = stability
        .roots
        .iter()
        .map(|root| json!({"re": root.re, "im": root.im, "multiplicity": root.multiplicity}));
    let [period, damping] = leading(stability);
    let mut report = json!({
        "equilibrium": by_name(&stability.equilibrium),
        "stable": stability.stable,
        "marginal": stability.marginal,
        "roots": roots.collect::<Vec<_>>(),
        "conserved": stability.conserved,
        "period": period,
        "damping": damping,
        "searched_to": stability.searched_to,
    });
    if let Some(critical) = critical {
        report["critical"] = json!(
            critical.loss.map(|[value, frequency]| json!({"value": value, "frequency": frequency}))
        );
    }
    report
}

/// Ten significant digits, without the zeros at their end.
fn brief(value: f64) -> String {
    format!("{:?}", rounded(value, 10) + 0.0).trim_end_matches(".0").into()
}

fn report(stability: &Stability, critical: Option<&Critical>) -> String {
    let mut text = String::from("steady state\n");
    for (name, value) in stability.equilibrium.iter().take(LISTED) {
        _ = writeln!(text, "  {name} = {}", brief(*value));
    }
    if let Some(more) = stability.equilibrium.len().checked_sub(LISTED).filter(|&more| more > 0) {
        _ = writeln!(text, "  and {more} more, which --json lists");
    }
    text += match stability {
        Stability { marginal: true, .. } => {
            "marginal: the rightmost root is on the axis, so the roots cannot decide\n"
        }
        Stability { stable: false, .. } => "not stable\n",
        Stability { searched_to: Some(_), .. } => "stable, as far as the search went\n",
        _ => "stable\n",
    };
    for (name, value) in ["period", "damping"].iter().zip(leading(stability)) {
        text.extend(value.map(|value| format!("  {name} {}\n", brief(value))));
    }
    text += "rightmost roots\n";
    for root in &stability.roots {
        let pair = if root.im > 0.0 { format!(" ± {}i", brief(root.im)) } else { String::new() };
        let times = if root.multiplicity > 1 {
            format!(", {} times", root.multiplicity)
        } else {
            String::new()
        };
        _ = writeln!(text, "  {}{pair}{times}", brief(root.re));
    }
    if stability.conserved > 0 {
        _ = writeln!(text, "  and {} at 0, from conservation", stability.conserved);
    }
    text.extend(stability.searched_to.map(|frequency| {
        format!("  roots above the frequency {frequency:.3e} were only probed for\n")
    }));
    text + &critical.map(loss_report).unwrap_or_default()
}

fn loss_report(
    Critical { parameter, range: [low, high], loss, first_stable }: &Critical,
) -> String {
    let Some(first) = first_stable else {
        return format!("no steady state is stable as {parameter} goes from {low} to {high}\n");
    };
    let gain = match first == low {
        true => String::new(),
        false => format!(
            "no steady state is stable from {parameter} = {low} to about {}\n",
            brief(*first)
        ),
    };
    gain + &match loss {
        Some([value, frequency]) => format!(
            "stability is lost at {parameter} = {}, with frequency {}\n",
            brief(*value),
            brief(*frequency)
        ),
        None => format!("it is stable as {parameter} goes from {} to {high}\n", brief(*first)),
    }
}
