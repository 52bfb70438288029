//! The figures of a scenario whose rows are its metrics.

use crate::cluster::Stint;
use crate::figure::{
    Axis, Curves, Figure, FigureError, Ink, Label, Layer, Mark, Panel, Point, Scale, Swatch,
};
use crate::{Error, Plan, Study, Table};

/// Those of the usual metrics that a sweep's figure shows, where they have values.
const TELLING: [&str; 6] =
    ["mean_response", "p95_response", "makespan", "advance_time", "utilization", "balance"];

/// The most nodes that get a line each, and the most that get a row of a map.
const MOST_LINES: usize = 4;
const MOST_MAPPED: usize = 1000;

/// A Gantt chart with more would be a blur.
const MOST_STINTS: usize = 2000;
const MOST_PROCESSORS: usize = 256;

/// The most words of a varied key that get a curve each.
const MOST_CURVES: u64 = 8;

impl Study {
    pub(super) fn figure_of_metrics(
        &self,
        plan: &Plan,
        rows: &Table,
    ) -> Result<Figure, FigureError> {
        if plan.axes().next().is_none() {
            return self.figure_of_one_run();
        }
        let is_chosen = !(self.request.show.is_empty() && self.request.measures.is_empty());
        let is_telling = |name: &&String| {
            TELLING.contains(&name.as_str())
                && rows.numbers(name).iter().flatten().any(|it| it.is_finite())
        };
        let shown: Vec<_> =
            plan.variables().iter().filter(|name| is_chosen || is_telling(name)).collect();
        let is_word = |column: usize| rows.rows().any(|row| row[column].text().is_some());
        let counts: Vec<_> = plan.axes().map(|(count, _)| count).collect();
        let by = (0..counts.len()).find(|&column| is_word(column) && counts[column] <= MOST_CURVES);
        let Some(by) =
            by.filter(|&by| counts.len() == 2 && !is_word(1 - by) && !plan.is_scattered())
        else {
            let panels = plan.figure(rows)?.panels.into_iter().zip(plan.variables());
            return Figure::new(
                panels.filter(|(_, name)| shown.contains(name)).map(|it| it.0).collect(),
            );
        };
        let panel = |metric: &String| {
            let [x, by] = [1 - by, by].map(|column| Some(rows.names()[column].clone()));
            let (mut panel, y) = (Panel::default(), vec![metric.clone()]);
            panel.add_curves(rows, &Curves { x, y, by, mark: Mark::Both, ..Curves::default() })?;
            Ok(panel)
        };
        Figure::new(shown.into_iter().map(panel).collect::<Result<_, _>>()?)
    }

    /// The load of each node and of all through time, and for a small run a Gantt chart.
    fn figure_of_one_run(&self) -> Result<Figure, FigureError> {
        let unsolved = |error: Error| FigureError::Unsolved(error.to_string());
        let setup = self
            .scenario("this")
            .and_then(|it| it.afresh().setup(&[]))
            .map_err(|it| unsolved(it.into()))?;
        let series = |columns| Ok(self.first_run().show(columns)?.solve()?.table);
        let mut panels = Vec::new();
        if setup.nodes() <= MOST_MAPPED {
            let (loads, mut panel) = (series("load").map_err(unsolved)?, Panel::default());
            if setup.nodes() <= MOST_LINES {
                panel.add_curves(&loads, &Curves::default())?;
                panel.y.label = Label::text("Jobs on the node");
            } else {
                panel.add_members(&loads, &["load".into()])?;
                panel.y.label = Label::text("Node");
            }
            panels.push(panel);
        }
        if setup.nodes() > MOST_LINES {
            let (totals, mut panel) = (series("placed,y").map_err(unsolved)?, Panel::default());
            for (column, label) in [("placed", "on nodes"), ("y", "not placed")] {
                let (y, label) = (vec![column.into()], Some(Label::text(label)));
                panel.add_curves(&totals, &Curves { y, label, ..Curves::default() })?;
            }
            panel.y.label = Label::text("Jobs");
            panels.push(panel);
        }
        if setup.processors() <= MOST_PROCESSORS {
            panels.extend(self.stints(MOST_STINTS).map_err(unsolved)?.map(|stints| gantt(&stints)));
        }
        Figure::new(panels)
    }
}

fn gantt(stints: &[Stint]) -> Panel {
    let axis = |label| Axis::new(label, Scale::Linear);
    let mut panel = Panel::new(axis(Label::name("t")), axis(Label::text("Processor")));
    for (is_wasted, meaning) in [(false, "running"), (true, "lost or duplicate")] {
        let bars_of = |stint: &Stint| {
            let bar = |&processor: &u32| {
                let y = f64::from(processor) + 1.0;
                [Point { x: stint.start, y: y - 0.4 }, Point { x: stint.end, y: y + 0.4 }]
            };
            stint.processors.iter().map(bar).collect::<Vec<_>>()
        };
        let bars = stints.iter().filter(|stint| stint.is_wasted == is_wasted).flat_map(bars_of);
        let ink = Ink::Series(is_wasted.into());
        panel.layers.push(Layer::Bars(bars.collect(), ink));
        if stints.iter().any(|stint| stint.is_wasted) {
            panel.explain(Swatch::Bar(ink), Label::text(meaning));
        }
    }
    panel
}
