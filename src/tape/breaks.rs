//! Where expressions change abruptly, and when they vanish.

use super::graph::{Graph, Node, NodeMap, deep};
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
        let nodes = self.reachable(roots, |node| is_present(self, node));
        let (branches, mut found) = (self.branches(roots, &nodes), Vec::new());
        for node in nodes {
            let divisor = match (self.op(node), self.operands(node)) {
                (Op::Binary(Binary::Divide), &[_, below]) => self.unsquared(below),
                (Op::Unary(Unary::Tan), &[angle]) => self.unary(Unary::Cos, angle),
                _ => continue,
            };
            found.extend(is_present(self, divisor).then_some((divisor, branches[&node])));
        }
        let all: Vec<_> = found.iter().map(|&(divisor, _)| divisor).collect();
        let (bounds, one) = (self.bounds_of_each(&all, |_| Some(Bounds::ANY)), self.constant(1.0));
        found.retain(|(divisor, _)| bounds[divisor].is_none_or(|it| it.low < 0.0 && it.high > 0.0));
        let in_use = |(divisor, branch)| match branch {
            Some((condition, true)) => self.select(condition, divisor, one),
            Some((condition, false)) => self.select(condition, one, divisor),
            None => divisor,
        };
        let mut divisors: Vec<_> = found.into_iter().map(in_use).collect();
        divisors.sort_unstable();
        divisors.dedup();
        divisors
    }

    /// The root of a square, which hides its change of sign.
    fn unsquared(&self, mut node: Node) -> Node {
        while let (Op::Binary(Binary::Multiply), &[a, b]) = (self.op(node), self.operands(node))
            && a == b
        {
            node = a;
        }
        node
    }

    /// For each of the `nodes` under `roots` that only one side of a held switch uses, the switch's
    /// condition and that side.
    fn branches(&self, roots: &[Node], nodes: &[Node]) -> NodeMap<Option<(Node, bool)>> {
        let mut branches: NodeMap<_> = roots.iter().map(|&root| (root, None)).collect();
        for &node in nodes.iter().rev() {
            let (op, operands) = (self.op(node), self.operands(node));
            let is_elementwise = matches!(op, Op::Unary(_) | Op::Binary(_) | Op::Select);
            let own = branches[&node].filter(|_| is_elementwise);
            for (position, &operand) in operands.iter().enumerate() {
                let is_side = op == Op::Select && position > 0 && !self.moves(operands[0]);
                let branch = if is_side { Some((operands[0], position == 1)) } else { own };
                let known = branches.entry(operand).or_insert(branch);
                *known = branch.filter(|_| *known == branch);
            }
        }
        branches
    }

    /// `node`, and all that it is a sum or a difference of.
    pub fn with_terms(&self, node: Node) -> Vec<Node> {
        let is_sum = |node| {
            matches!(
                self.op(node),
                Op::Binary(Binary::Add | Binary::Subtract) | Op::Unary(Unary::Negate)
            )
        };
        let sums = self.reachable(&[node], is_sum);
        let terms = sums.iter().flat_map(|&sum| self.operands(sum)).filter(|&&term| !is_sum(term));
        terms.copied().chain([node]).collect()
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
