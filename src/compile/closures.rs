//! Equations that are Rust closures, in the place of those in a model's text.

use std::sync::Arc;

use super::lowering::{Lowered, Lowering};
use crate::language::Source;
use crate::tape::{Bank, Foreign, Node};

#[derive(Clone, Debug)]
pub struct Closures {
    pub start: Arc<[f64]>,
    /// Gives the states before the start, from the time.
    pub history: Option<Foreign>,
    pub delays: Delays,
    /// Gives the slopes from the time, the states, and the states at each delay.
    pub rates: Foreign,
}

#[derive(Clone, Debug)]
pub enum Delays {
    Constant(Vec<f64>),
    /// So many, from the time and the states.
    Varying(usize, Foreign),
}

impl Lowering<'_> {
    /// The starting values and the history.
    pub fn foreign_start(&mut self, closures: &Closures) -> [Vec<Node>; 2] {
        let (graph, states) = (&mut self.graph, closures.start.len());
        let (now, start) = (graph.time(), graph.data(closures.start.clone()));
        let start = graph.widen(start, states);
        let history = closures.history.clone().map(|past| graph.foreign(past, &[now], states));
        [vec![start], vec![history.unwrap_or(start)]]
    }

    pub fn foreign_rates(&mut self, closures: &Closures) -> Lowered<Vec<Node>> {
        let graph = &mut self.graph;
        let (now, states) = (graph.time(), graph.register(Bank::State, 0, closures.start.len()));
        let delays: Vec<_> = match &closures.delays {
            Delays::Constant(delays) => delays.iter().map(|&delay| graph.constant(delay)).collect(),
            Delays::Varying(count, function) => {
                let all = graph.foreign(function.clone(), &[now, states], *count);
                (0..*count as u32).map(|index| graph.pick(all, [index].into())).collect()
            }
        };
        let mut operands = vec![now, states];
        for (index, delay) in delays.into_iter().enumerate() {
            let place = Source::typed("closure", &format!("t - delays[{index}]"));
            let time = self.graph.subtract(now, delay);
            self.graph.credit(time, &place);
            operands.push(self.delayed(states, time, &place)?);
        }
        Ok(vec![self.graph.foreign(closures.rates.clone(), &operands, closures.start.len())])
    }
}
