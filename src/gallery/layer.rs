//! One `[[panel.layer]]` of a spec.

use crate::figure::{Curves, FigureError, Label, Layer, Mark, Panel, Plane, Side};
use crate::table::Section;
use crate::table::{FileError, Table};

#[derive(Clone, Copy)]
enum Kind {
    Curves(Mark),
    Map,
    Contours,
    Region,
    Members,
    Roots,
    Rule,
}

const KINDS: [(&str, Kind); 9] = [
    ("line", Kind::Curves(Mark::Line)),
    ("dots", Kind::Curves(Mark::Dots)),
    ("dotted-line", Kind::Curves(Mark::Both)),
    ("map", Kind::Map),
    ("contours", Kind::Contours),
    ("region", Kind::Region),
    ("members", Kind::Members),
    ("roots", Kind::Roots),
    ("rule", Kind::Rule),
];

impl Kind {
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Curves(_) => &["kind", "data", "x", "y", "by", "delay", "label", "style"],
            Self::Map => &["kind", "data", "x", "y", "value"],
            Self::Contours => &["kind", "data", "x", "y", "value", "levels", "label"],
            Self::Region => &["kind", "data", "x", "y", "value", "below", "above", "label"],
            Self::Members => &["kind", "data", "value"],
            Self::Roots => &["kind", "data"],
            Self::Rule => &["kind", "x", "y"],
        }
    }
}

/// Adds a layer to a panel. `table` gives its data, if its kind needs any.
pub fn add<'a>(
    panel: &mut Panel,
    layer: &Section,
    table: impl Fn() -> Result<&'a Table, FileError>,
) -> Result<(), FileError> {
    let kind = layer.choice("kind", &KINDS)?.unwrap_or(Kind::Curves(Mark::Line));
    layer.allow(kind.keys())?;
    let plane = || {
        let (x, y) = (layer.get::<String>("x")?, layer.get::<String>("y")?);
        Plane::new(table()?, x.as_deref(), y.as_deref(), &layer.require::<String>("value")?)
            .map_err(|fault| located(layer, &fault))
    };
    let added = match kind {
        Kind::Curves(mark) => panel.add_curves(table()?, &curves(layer, mark)?),
        Kind::Map => {
            panel.add_map(&plane()?);
            Ok(())
        }
        Kind::Contours => {
            let levels = if layer.has("levels") { layer.list("levels")? } else { vec![0.0] };
            panel.add_contours(&plane()?, &levels, label(layer, "label")?.as_ref())
        }
        Kind::Region => {
            let (side, level) = bound(layer)?;
            panel.add_region(&plane()?, side, level, label(layer, "label")?.unwrap_or_default())
        }
        Kind::Members => panel.add_members(table()?, &[layer.require("value")?]),
        Kind::Roots => panel.add_roots(table()?),
        Kind::Rule => {
            panel.layers.extend(layer.list("x")?.into_iter().map(Layer::VerticalRule));
            panel.layers.extend(layer.list("y")?.into_iter().map(Layer::HorizontalRule));
            Ok(())
        }
    };
    added.map_err(|fault| located(layer, &fault))
}

pub fn label(section: &Section, key: &str) -> Result<Option<Label>, FileError> {
    Ok(section.get::<String>(key)?.as_deref().map(Label::marked))
}

/// An error at the line that names the column at fault, if one does.
pub fn located(section: &Section, fault: &FigureError) -> FileError {
    match fault {
        FigureError::UnknownColumn { name, .. } | FigureError::UnfitColumn { name, .. } => {
            section.error(section.key_holding(name), fault)
        }
        _ => section.error("", fault),
    }
}

fn curves(layer: &Section, mark: Mark) -> Result<Curves, FileError> {
    Ok(Curves {
        x: layer.get("x")?,
        y: layer.list("y")?,
        by: layer.get("by")?,
        delay: layer.get("delay")?,
        mark,
        label: label(layer, "label")?,
        series: layer.get::<u64>("style")?.map(|style| style.saturating_sub(1) as usize),
    })
}

/// A region with no bound is everywhere, as a ground for the others.
fn bound(layer: &Section) -> Result<(Side, f64), FileError> {
    match (layer.get("below")?, layer.get("above")?) {
        (Some(level), None) => Ok((Side::Below, level)),
        (None, level) => Ok((Side::Above, level.unwrap_or(f64::NEG_INFINITY))),
        _ => Err(layer.error("above", "a region has one bound; draw a second region over it")),
    }
}
