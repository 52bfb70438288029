//! The figure of one run of a scenario.

use crate::cluster::Stint;
use crate::figure::{
    Axis, Curves, Figure, FigureError, Ink, Label, Layer, Panel, Point, Scale, Swatch,
};
use crate::{Error, Study};

/// The most nodes that get a line each, and the most that get a row of a map.
const MOST_LINES: usize = 4;
const MOST_MAPPED: usize = 1000;

/// A Gantt chart with more would be a blur.
const MOST_STINTS: usize = 2000;
const MOST_PROCESSORS: usize = 256;

impl Study {
    /// The load of each node and of all through time, and for a small run a Gantt chart.
    pub(super) fn figure_of_one_run(&self) -> Result<Figure, FigureError> {
        let unsolved = |error: Error| FigureError::Unsolved(error.to_string());
        let setup = self
            .scenario("this")
            .and_then(|it| it.afresh().setup(&[]))
            .map_err(|it| unsolved(it.into()))?;
        let columns = if setup.nodes() <= MOST_MAPPED { "load,placed,y" } else { "placed,y" };
        let series = self.first_run().show(columns).map_err(Error::from).and_then(|it| it.solve());
        let (series, mut panels) = (series.map_err(unsolved)?.table, Vec::new());
        if setup.nodes() <= MOST_MAPPED {
            let (mut panel, loads) = (Panel::default(), vec!["load".into()]);
            if setup.nodes() <= MOST_LINES {
                panel.add_curves(&series, &Curves { y: loads, ..Curves::default() })?;
                panel.y.label = Label::text("Jobs on the node");
            } else {
                panel.add_members(&series, &loads)?;
                panel.y.label = Label::text("Node");
            }
            panels.push(panel);
        }
        if setup.nodes() > MOST_LINES {
            let mut panel = Panel::default();
            for (column, label) in [("placed", "on nodes"), ("y", "not placed")] {
                let (y, label) = (vec![column.into()], Some(Label::text(label)));
                panel.add_curves(&series, &Curves { y, label, ..Curves::default() })?;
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
