//! What is special to the sweep of a scenario, which its table alone shows.

use super::SweepLayout;
use super::sweep_table::{Parameter, Quantity, SweepTable};
use crate::cluster::{METRICS, USUAL_METRICS};
use crate::figure::draw::SERIES_COUNT;
use crate::figure::{Curves, FigureError, Mark, Panel};
use crate::table::Table;

const UNTELLING: [&str; 4] = ["jobs", "completed", "migrations", "messages"];

/// Of a scenario's usual metrics, keeps those that judge a policy and are not zero throughout.
pub fn keep_telling(quantities: &mut Vec<Quantity>) {
    if quantities.iter().map(|quantity| quantity.name).eq(METRICS[..USUAL_METRICS].iter().copied())
    {
        quantities.retain(|quantity| {
            !UNTELLING.contains(&quantity.name) && quantity.values.iter().any(|it| it.abs() > 0.0)
        });
    }
}

/// For a sweep over a number and a few words of a dotted key, such as policies: a curve for each word.
pub fn curves_by_word(
    rows: &Table,
    layout: &SweepLayout,
    table: &SweepTable,
) -> Option<Result<Vec<Panel>, FigureError>> {
    let all = (0..layout.varied.len()).map(|it| (&rows.names()[it], Parameter::inferred(rows, it)));
    let mut varied: Vec<_> = all.filter(|(_, parameter)| parameter.count() > 1).collect();
    varied.sort_by_key(|(_, parameter)| parameter.is_text());
    let [(x, number), (by, words)] = &varied[..] else { return None };
    let suits =
        !number.is_text() && words.is_text() && by.contains('.') && words.count() <= SERIES_COUNT;
    let panel = |quantity: &Quantity| {
        let (x, y, by) = (Some(x.to_string()), vec![quantity.name.into()], Some(by.to_string()));
        let mut panel = Panel::default();
        panel.add_curves(rows, &Curves { x, y, by, mark: Mark::Both, ..Curves::default() })?;
        Ok(panel)
    };
    (suits && !layout.scattered && table.times.is_none())
        .then(|| table.quantities.iter().map(panel).collect())
}
