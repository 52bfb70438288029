//! Derivatives, as further nodes of the graph.

use super::graph::{Graph, Node, NodeMap, Operands};
use super::op::{Bank, Binary, Fold, Op, Unary};
use super::pattern::Pattern;

impl Graph {
    /// The rate at which each of `roots` changes, when what they depend on changes at the rates
    /// that `seed` gives. A register with no seed stands still. A seed for a read of the past adds
    /// to the change that comes from its time.
    pub fn tangents(
        &mut self,
        roots: &[Node],
        mut seed: impl FnMut(&mut Self, Node) -> Option<Node>,
    ) -> Vec<Node> {
        let zero = self.constant(0.0);
        let mut known = NodeMap::default();
        let rate = |known: &NodeMap<Node>, node| known.get(&node).copied().unwrap_or(zero);
        for node in self.reachable(roots, |node| !self.is_static(node)) {
            let rates: Operands = self.operands(node).iter().map(|&x| rate(&known, x)).collect();
            let still = rates.iter().all(|&rate| self.is_zero(rate));
            let mut tangent = if still { zero } else { self.chain_rule(node, &rates) };
            if let Op::Register(..) | Op::Past { .. } = self.op(node) {
                tangent = seed(self, node).map_or(tangent, |own| self.add(tangent, own));
            }
            known.insert(node, tangent);
        }
        roots.iter().map(|&root| rate(&known, root)).collect()
    }

    /// The derivative of `node` by one register, with all others fixed.
    pub fn partial(&mut self, node: Node, by: Node) -> Node {
        self.tangents(&[node], |graph, leaf| (leaf == by).then(|| graph.constant(1.0)))[0]
    }

    /// Whether `node` is a sum of registers that are `variable`, times and plus parameters.
    pub fn is_linear(&self, node: Node, variable: impl Fn(Bank) -> bool) -> bool {
        self.reachable(&[node], |node| !self.is_static(node)).into_iter().all(|node| {
            let is_static = |position: usize| self.is_static(self.operands(node)[position]);
            match self.op(node) {
                Op::Register(bank, _) => variable(bank),
                Op::Binary(Binary::Multiply) => is_static(0) || is_static(1),
                Op::Binary(Binary::Divide) => is_static(1),
                Op::Binary(Binary::Add | Binary::Subtract) | Op::Unary(Unary::Negate) => true,
                Op::Gather(_, Fold::Sum) | Op::Concat | Op::Repeat => true,
                _ => false,
            }
        })
    }

    /// How long before the present `time` is, if that depends on parameters alone.
    pub fn constant_lag(&mut self, time: Node) -> Option<Node> {
        let (now, zero) = (self.time(), self.constant(0.0));
        let rate =
            self.is_linear(time, |bank| bank == Bank::Time).then(|| self.partial(time, now))?;
        (self.as_constant(rate) == Some(1.0)).then(|| {
            let offset = self.substitute(time, now, zero);
            self.negate(offset)
        })
    }

    /// The rate of change in time, with [`Bank::Slope`] standing for the slopes of the states.
    pub fn slope(&mut self, node: Node) -> Node {
        self.tangents(&[node], |graph, leaf| match graph.op(leaf) {
            Op::Register(Bank::Time, _) => Some(graph.constant(1.0)),
            Op::Register(Bank::State, first) => {
                Some(graph.register(Bank::Slope, first as usize, graph.len(leaf)))
            }
            _ => None,
        })[0]
    }

    fn chain_rule(&mut self, node: Node, rates: &[Node]) -> Node {
        let operands = Operands::from(self.operands(node));
        match self.op(node) {
            Op::Unary(op) => self.unary_rule(op, node, operands[0], rates[0]),
            Op::Binary(op) => self.binary_rule(op, node, [operands[0], operands[1]], rates),
            Op::Select => self.select(operands[0], rates[1], rates[2]),
            Op::Gather(id, Fold::Min | Fold::Max) => self.extreme_rule(node, id, rates[0]),
            Op::Past { states, derivative } => {
                let next = Op::Past { states, derivative: derivative + 1 };
                let slope = self.insert(next, &operands, self.len(node));
                self.multiply(slope, rates[0])
            }
            Op::Lookup { source, slope: false } => {
                let slope = self.insert(Op::Lookup { source, slope: true }, &operands, 1);
                self.multiply(slope, rates[0])
            }
            Op::Lookup { .. } | Op::Parameter(_) => self.constant(0.0),
            Op::Integral(variable) => self.leibniz_rule(variable, &operands, rates),
            Op::Foreign(function) => self.foreign_rule(function, node, rates),
            _ => self.rebuild(node, rates),
        }
    }

    pub(super) fn unary_rule(&mut self, op: Unary, result: Node, x: Node, rate: Node) -> Node {
        let one = self.constant(1.0);
        let factor = match op {
            Unary::Negate => return self.negate(rate),
            Unary::Floor => return self.constant(0.0),
            Unary::Abs => {
                let (negative, minus) = (self.with(Binary::Less, x, 0.0), self.negate(one));
                self.select(negative, minus, one)
            }
            Unary::Sqrt => {
                let twice = self.with(Binary::Multiply, result, 2.0);
                self.divide(one, twice)
            }
            Unary::Exp => result,
            Unary::Log => self.divide(one, x),
            Unary::Sin => self.unary(Unary::Cos, x),
            Unary::Cos => {
                let sine = self.unary(Unary::Sin, x);
                self.negate(sine)
            }
            Unary::Tan | Unary::Tanh => {
                let square = self.multiply(result, result);
                self.binary(
                    if op == Unary::Tan { Binary::Add } else { Binary::Subtract },
                    one,
                    square,
                )
            }
            Unary::Atan => {
                let square = self.multiply(x, x);
                let below = self.add(one, square);
                self.divide(one, below)
            }
        };
        self.multiply(factor, rate)
    }

    fn binary_rule(&mut self, op: Binary, result: Node, [a, b]: [Node; 2], rates: &[Node]) -> Node {
        let (da, db) = (rates[0], rates[1]);
        match op {
            Binary::Add | Binary::Subtract => self.binary(op, da, db),
            Binary::Anchor => da,
            Binary::Multiply => {
                let (left, right) = (self.multiply(da, b), self.multiply(a, db));
                self.add(left, right)
            }
            Binary::Divide => {
                let lost = self.multiply(result, db);
                let above = self.subtract(da, lost);
                self.divide(above, b)
            }
            Binary::Power => {
                let lower = self.with(Binary::Subtract, b, 1.0);
                let (lowered, log) = (self.binary(op, a, lower), self.unary(Unary::Log, a));
                let (by_base, by_exponent) =
                    (self.multiply(b, lowered), self.multiply(result, log));
                let (left, right) = (self.multiply(by_base, da), self.multiply(by_exponent, db));
                self.add(left, right)
            }
            Binary::Min | Binary::Max => {
                let is_first = self.binary(Binary::Equal, result, a);
                self.select(is_first, da, db)
            }
            Binary::Less | Binary::AtMost | Binary::Equal | Binary::Before => self.constant(0.0),
        }
    }

    /// The mean rate of the elements that reach their row's extreme.
    fn extreme_rule(&mut self, extreme: Node, pattern: u32, rate: Node) -> Node {
        let pattern = self.pattern(pattern).clone();
        let values = self.pick(self.operands(extreme)[0], pattern.indices.clone());
        let (rates, best) =
            (self.pick(rate, pattern.indices.clone()), self.pick(extreme, pattern.owners()));
        let reaches = self.binary(Binary::Equal, values, best);
        let counted = self.and(reaches, rates);
        let rows = Pattern { indices: (0..pattern.indices.len() as u32).collect(), ..pattern };
        let total = self.fold(counted, rows.clone(), Fold::Sum);
        let count = self.fold(reaches, rows, Fold::Sum);
        self.divide(total, count)
    }

    fn leibniz_rule(&mut self, variable: u8, operands: &[Node], rates: &[Node]) -> Node {
        let mut total = rates[2];
        if !self.is_zero(total) {
            let integrand = self.element(total, 0, &mut Default::default());
            total = self.insert(
                Op::Integral(variable),
                &[&operands[..2], &[integrand], &operands[3..]].concat(),
                1,
            );
        }
        let bound = self.register(Bank::Bound(variable), 0, 1);
        for (end, op) in [(1, Binary::Add), (0, Binary::Subtract)] {
            let at_end = self.substitute(operands[2], bound, operands[end]);
            let swept = self.multiply(at_end, rates[end]);
            total = self.binary(op, total, swept);
        }
        total
    }
}
