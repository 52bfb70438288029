//! One `[[panel]]` of a spec.

use super::layer::{self, label, located};
use super::spec::Data;
use crate::figure::{Axis, Colouring, Figure, Panel, Scale};
use crate::table::Section;
use crate::table::{FileError, Table};

/// The panel that a section describes. One with no layers gives all the panels of its data's
/// automatic figure.
pub fn panels(section: &Section, data: &[Data]) -> Result<Vec<Panel>, FileError> {
    let layers = section.sections("layer")?;
    let content = if layers.is_empty() { "show" } else { "layer" };
    section.allow(&["title", "data", "x", "y", "colour", "legend", "layer", content])?;
    let mut panels = if layers.is_empty() {
        let figure = Figure::of_table(table(section, data)?, &section.list("show")?);
        figure.map_err(|fault| located(section, &fault))?.panels
    } else {
        let mut panel = Panel::default();
        for layer in &layers {
            let holder = if layer.has("data") || !section.has("data") { layer } else { section };
            layer::add(&mut panel, layer, || table(holder, data))?;
        }
        vec![panel]
    };
    panels.iter_mut().try_for_each(|panel| dress(panel, section))?;
    Ok(panels)
}

/// The table that `data` names. A spec with only one need not name it.
fn table<'a>(section: &Section, data: &'a [Data]) -> Result<&'a Table, FileError> {
    let named: Vec<_> = data.iter().map(|each| (each.name.as_str(), &each.table)).collect();
    match (section.choice("data", &named)?, data) {
        (Some(table), _) | (None, [Data { table, .. }]) => Ok(table),
        _ => Err(section.error("", "`data` is missing; name one of the spec's [data.NAME] tables")),
    }
}

fn dress(panel: &mut Panel, section: &Section) -> Result<(), FileError> {
    panel.title = label(section, "title")?.unwrap_or_default();
    if section.get("legend")? == Some(false) {
        panel.legend.clear();
    }
    adjust(&mut panel.x, &section.section("x")?)?;
    adjust(&mut panel.y, &section.section("y")?)?;
    let colour = section.section("colour")?;
    match &mut panel.colouring {
        Some(Colouring::Diverging { .. }) if colour.has("log") => {
            Err(colour.error("log", "values of both signs choose their own scales; remove `log`"))
        }
        Some(Colouring::Sequential(axis) | Colouring::Diverging { axis, .. }) => {
            adjust(axis, &colour)
        }
        None if section.has("colour") => {
            Err(section.error("colour", "this panel has no colour bar; remove `colour`"))
        }
        None => Ok(()),
    }
}

fn adjust(axis: &mut Axis, section: &Section) -> Result<(), FileError> {
    section.allow(&["label", "log", "limits"])?;
    if let Some(label) = label(section, "label")? {
        axis.label = label;
    }
    if let Some(log) = section.get("log")? {
        axis.scale = if log { Scale::Log } else { Scale::Linear };
    }
    axis.limits = match section.list("limits")?[..] {
        [] => return Ok(()),
        [low, high] if low < high && (low > 0.0 || axis.scale != Scale::Log) => Some((low, high)),
        _ => {
            let cause = "`limits` must be [LOW, HIGH], and above 0 on a logarithmic axis";
            return Err(section.error("limits", cause));
        }
    };
    Ok(())
}
