//! Where expressions change abruptly, and when they vanish.

use super::graph::{Graph, Node, deep};
use super::interval::Bounds;
use super::op::{Binary, Op, Unary};

impl Graph {
    /// Values that change sign wherever `roots` have a jump, a kink, the middle of a ramp or the
    /// peak of a bell. Only the nodes that `enter` admits are looked at.
    pub fn breaks(&mut self, roots: &[Node], enter: impl Fn(&Self, Node) -> bool) -> Vec<Node> {
        let mut breaks = Vec::new();
        for node in self.reachable(roots, |node| enter(self, node)) {
            match (self.op(node), self.operands(node)) {
                (
                    Op::Binary(Binary::Less | Binary::AtMost | Binary::Min | Binary::Max),
                    &[a, b],
                ) => breaks.push(self.subtract(a, b)),
                (Op::Unary(Unary::Abs | Unary::Tanh), &[x]) => breaks.push(x),
                (Op::Unary(Unary::Exp), &[x]) => match self.squared_in(x) {
                    bases if bases.is_empty() => {
                        breaks.extend(Some(x).filter(|&x| !self.follows_solution(x)))
                    }
                    bases => breaks.extend(bases),
                },
                (Op::Unary(Unary::Floor), &[x]) => {
                    let angle = self.with(Binary::Multiply, x, std::f64::consts::PI);
                    breaks.push(self.unary(Unary::Sin, angle));
                }
                _ => {}
            }
        }
        breaks.retain(|&node| enter(self, node));
        breaks.sort_unstable();
        breaks.dedup();
        breaks
    }

    /// The values that follow the present states, may change sign, and give `roots` a pole if they do.
    pub fn divisors(&mut self, roots: &[Node]) -> Vec<Node> {
        let is_present =
            |graph: &Self, node| graph.follows_present(node) && !graph.has_unbound(node);
        let mut divisors = Vec::new();
        for node in self.reachable(roots, |node| is_present(self, node)) {
            match (self.op(node), self.operands(node)) {
                (Op::Binary(Binary::Divide), &[_, below]) => divisors.push(below),
                (Op::Unary(Unary::Tan), &[angle]) => divisors.push(self.unary(Unary::Cos, angle)),
                _ => {}
            }
        }
        // A square hides the change of sign of its root.
        for divisor in &mut divisors {
            while let (Op::Binary(Binary::Multiply), &[a, b]) =
                (self.op(*divisor), self.operands(*divisor))
                && a == b
            {
                *divisor = a;
            }
        }
        divisors.retain(|&divisor| is_present(self, divisor));
        divisors.sort_unstable();
        divisors.dedup();
        let bounds = self.bounds_of_each(&divisors, |_| Some(Bounds::ANY));
        let may_change_sign =
            |divisor: &Node| bounds[divisor].is_none_or(|it| it.low < 0.0 && it.high > 0.0);
        divisors.into_iter().filter(may_change_sign).collect()
    }

    /// The changing values whose squares are part of `node`.
    pub fn squared_in(&self, node: Node) -> Vec<Node> {
        let base = |node| match (self.op(node), self.operands(node)) {
            (Op::Binary(Binary::Multiply), &[a, b]) if a == b => Some(a),
            _ => None,
        };
        self.reachable(&[node], |node| !self.is_static(node)).into_iter().filter_map(base).collect()
    }

    /// Whether `node` is `factor` times something, element by element, in every branch.
    pub fn has_factor(&self, node: Node, factor: Node) -> bool {
        let mut budget = 10_000;
        self.factors_out(node, factor, &mut budget)
    }

    fn factors_out(&self, node: Node, factor: Node, budget: &mut usize) -> bool {
        *budget = budget.saturating_sub(1);
        if node == factor || self.is_zero(node) || *budget == 0 {
            return *budget > 0;
        }
        let mut has = |position: usize| {
            deep(|| self.factors_out(self.operands(node)[position], factor, budget))
        };
        match self.op(node) {
            Op::Binary(Binary::Multiply) => has(0) || has(1),
            Op::Binary(Binary::Add | Binary::Subtract) => has(1) && has(0),
            Op::Binary(Binary::Divide) | Op::Unary(Unary::Negate) => has(0),
            Op::Select => has(1) && has(2),
            _ => false,
        }
    }
}
