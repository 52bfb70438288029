//! Measurements laid over a figure.

use super::{Curves, Mark};
use crate::figure::columns::{abscissa, chosen, column, numbers, quantities, unfit, widened};
use crate::figure::{Figure, FigureError, Ink, Label, Layer, Panel, Scale, Swatch};
use crate::table::Table;

/// More rows than this, in order, are a record to be drawn as a line.
const MOST_DOTS: usize = 200;

impl Figure {
    /// Adds the columns of a table, with `source` as their name in the legend. Each goes in the
    /// panel and the colour of the quantity that has its name, or else in the first panel.
    ///
    /// If `only` names any columns of the table, the others are left out.
    pub fn overlay(
        &mut self,
        table: &Table,
        source: &str,
        only: &[String],
    ) -> Result<(), FigureError> {
        let (table, first) = (&*widened(table), self.panels.first().ok_or(FigureError::NoValues)?);
        let x = column(table, &first.x.label.to_string()).unwrap_or(abscissa(table));
        if matches!(first.x.scale, Scale::Categories(_)) || !quantities(table).any(|at| at == x) {
            return Err(unfit(table, x, "files can share only an axis of numbers"));
        }
        let shared = only.chunks(1).flat_map(|name| chosen(table, name).unwrap_or_default());
        let shared: Vec<_> = shared.collect();
        let is_wanted = |y: &usize| *y != x && (shared.is_empty() || shared.contains(y));
        let columns: Vec<_> = quantities(table).filter(is_wanted).collect();
        if columns.is_empty() {
            return Err(FigureError::NoValues);
        }
        let is_record = table.rows().len() > MOST_DOTS && numbers(table, x).is_sorted();
        let mark = if is_record { Mark::Line } else { Mark::Dots };
        self.panels.iter_mut().for_each(Panel::name_lone_curve);
        for y in columns {
            let name = Label::name(&table.names()[y]);
            let shows = |(index, panel): (usize, &Panel)| Some((index, panel.series_of(&name)?));
            let (panel, series) = self.panels.iter().enumerate().find_map(shows).unzip();
            let curves = Curves {
                x: Some(table.names()[x].clone()),
                y: vec![table.names()[y].clone()],
                mark,
                label: Some(name.clone().then(&format!(" ({source})"))),
                // A line in the same ink could not be told from the first.
                series: series.flatten().filter(|_| mark == Mark::Dots),
                ..Curves::default()
            };
            self.panels[panel.unwrap_or(0)].add_curves(table, &curves)?;
        }
        Ok(())
    }
}

impl Panel {
    /// A curve that only its axis names needs a legend once it has company.
    fn name_lone_curve(&mut self) {
        let is_named = |swatch| matches!(swatch, Swatch::Line(_) | Swatch::Dot(_));
        let swatch = self.layers.iter().find_map(|layer| match layer {
            Layer::Line(_, ink @ Ink::Series(_)) => Some(Swatch::Line(*ink)),
            Layer::Dots(_, ink @ Ink::Series(_)) => Some(Swatch::Dot(*ink)),
            _ => None,
        });
        if let Some(swatch) = swatch.filter(|_| !self.legend.iter().any(|e| is_named(e.swatch))) {
            self.explain(swatch, self.y.label.clone());
        }
    }

    /// Whether the panel shows this quantity, and if so the one series that does, if there is one.
    fn series_of(&self, name: &Label) -> Option<Option<usize>> {
        let is_it = |label: &Label| label == name || *label == name.clone().averaged();
        match self.legend.iter().find(|entry| is_it(&entry.label)).map(|entry| entry.swatch) {
            Some(Swatch::Line(Ink::Series(number))) => Some(Some(number)),
            Some(_) => Some(None),
            None => is_it(&self.y.label).then_some(None),
        }
    }
}
