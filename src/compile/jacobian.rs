//! The derivative of the equations, as an implicit method needs it.

use crate::tape::{Bank, Binary, Graph, Layout, Node, Op, Pattern, Tape};

/// The most entries of a Jacobian that is worth factoring.
const DENSEST: usize = 20_000_000;

/// A total over more terms would fill the matrix. Newton's method does without it.
const LARGEST_TOTAL: usize = 200;

/// A read that is within this share of a step of the present moves with it.
const NEAR: f64 = 0.1;

/// The derivative of the rates by the states.
#[derive(Debug)]
pub struct Jacobian {
    /// For each equation, the states that it depends on.
    pub sparsity: Pattern,
    pub layout: Layout,
    /// Gives the change of the rates along the direction in the given bank, whose last register
    /// holds the length of the step.
    pub tangent: Tape,
}

impl Jacobian {
    /// There is none if it would be too dense.
    pub(super) fn new(graph: &Graph, layout: &Layout, written: &[Node]) -> Option<Self> {
        let (mut graph, states) = (graph.clone(), layout.states);
        let rates = without_large_totals(&mut graph, written);
        let sparsity = graph.sparsity(&rates, true, DENSEST)?;
        let tangents = graph.tangents(&rates, |graph, leaf| match graph.op(leaf) {
            Op::Register(Bank::State, first) => {
                Some(graph.register(Bank::Given, first as usize, graph.len(leaf)))
            }
            Op::Past { states: read, derivative: 0 } if !graph.has_unbound(leaf) => {
                let direction = graph.register(Bank::Given, 0, states);
                let direction = graph.pick(direction, graph.pattern(read).indices.clone());
                let (now, step) = (graph.time(), graph.register(Bank::Given, states, 1));
                let lag = graph.subtract(now, graph.operands(leaf)[0]);
                let share = graph.divide(lag, step);
                let is_near = graph.with(Binary::Less, share, NEAR);
                Some(graph.and(is_near, direction))
            }
            _ => None,
        });
        let widened = |(tangent, &rate)| graph.widen(tangent, graph.len(rate));
        let tangents: Vec<_> = tangents.into_iter().zip(written).map(widened).collect();
        let mut layout = layout.clone();
        layout.given = states + 1;
        let tangent = Tape::new(&graph, &layout, &tangents, layout.end());
        Some(Self { sparsity, layout, tangent })
    }
}

/// `rates` with each large total hidden from derivatives.
fn without_large_totals(graph: &mut Graph, rates: &[Node]) -> Vec<Node> {
    let hide = |graph: &mut Graph, node, _: &[Node]| {
        let Op::Gather(id, _) = graph.op(node) else { return None };
        let is_large = graph.len(node) == 1 && graph.pattern(id).indices.len() > LARGEST_TOTAL;
        is_large.then(|| graph.insert(Op::Parameter(0), &[node], 1))
    };
    let mut done = Default::default();
    let rewritten = |&rate: &Node| {
        let new = graph.rewrite(rate, &mut done, hide);
        graph.widen(new, graph.len(rate))
    };
    rates.iter().map(rewritten).collect()
}
