//! Functions that are written in Rust, and so are opaque to the graph.

use std::fmt;
use std::sync::Arc;

use super::graph::{Graph, Node};
use super::op::Op;

type Function = dyn Fn(&[f64], &mut [f64]) + Send + Sync;

/// Fills its results from its operands, which lie end to end.
#[derive(Clone)]
pub struct Foreign(Arc<Function>);

impl Foreign {
    pub fn new(function: impl Fn(&[f64], &mut [f64]) + Send + Sync + 'static) -> Self {
        Self(Arc::new(function))
    }

    pub(super) fn call(&self, operands: &[f64], results: &mut [f64]) {
        self.0(operands, results);
    }

    /// The function of the operands and their rates that gives the rates of the results, by a
    /// forward difference.
    fn tangent(self) -> Self {
        Self::new(move |both, results| {
            let (operands, rates) = both.split_at(both.len() / 2);
            let largest = |values: &[f64]| values.iter().fold(0.0, |a, b| b.abs().max(a));
            let moving = operands.iter().zip(rates).filter(|&(_, &rate)| rate != 0.0);
            let size = moving.fold(1e-5 * largest(operands), |size, (x, _)| x.abs().max(size));
            let step = f64::EPSILON.sqrt() * if size > 0.0 { size } else { 1.0 } / largest(rates);
            if step.is_infinite() {
                return results.fill(0.0);
            }
            let moved: Vec<_> = operands.iter().zip(rates).map(|(x, v)| x + step * v).collect();
            let mut before = vec![0.0; results.len()];
            self.call(operands, &mut before);
            self.call(&moved, results);
            results.iter_mut().zip(before).for_each(|(new, old)| *new = (*new - old) / step);
        })
    }
}

impl fmt::Debug for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Foreign")
    }
}

impl Graph {
    /// The `len` results of a function.
    pub fn foreign(&mut self, function: Foreign, operands: &[Node], len: usize) -> Node {
        self.functions.push(function);
        self.insert(Op::Foreign(self.functions.len() as u32 - 1), operands, len)
    }

    pub(super) fn foreign_rule(&mut self, function: u32, node: Node, rates: &[Node]) -> Node {
        let mut operands = self.operands(node).to_vec();
        for (position, &rate) in rates.iter().enumerate() {
            operands.push(self.widen(rate, self.len(operands[position])));
        }
        let tangent = self.functions[function as usize].clone().tangent();
        self.foreign(tangent, &operands, self.len(node))
    }
}
