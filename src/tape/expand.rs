//! Multiplies out a graph of single numbers, to see whether its terms cancel.

use std::collections::BTreeMap;

use super::graph::{Graph, Node, NodeMap};
use super::op::{Binary, Op, Unary};

/// The terms that all expansions may have between them.
const MOST_TERMS: usize = 2_000_000;

/// For each product of factors, its coefficient and the sum of the sizes that went into that.
/// A factor is a node that is not multiplied out, with whether it divides.
type Terms = BTreeMap<Vec<(Node, bool)>, [f64; 2]>;

impl Graph {
    /// Whether `root` is zero whatever the values in it. A no may only mean that this cannot tell.
    pub fn cancels(&self, root: Node) -> bool {
        let is_uniform = |node| self.is_static(node) && !self.is_varied(node);
        let (mut known, mut budget) = (NodeMap::<Terms>::default(), MOST_TERMS);
        let single =
            |factors, coefficient: f64| Terms::from([(factors, [coefficient, coefficient.abs()])]);
        for node in self.reachable(&[root], |_| true) {
            let operand = |position: usize| &known[&self.operands(node)[position]];
            let terms = match self.op(node) {
                _ if is_uniform(node) => single(Vec::new(), self.evaluate(&[node], &[])[0]),
                Op::Parameter(_) => operand(0).clone(),
                Op::Unary(Unary::Negate) => sum(&Terms::new(), operand(0), -1.0),
                Op::Binary(Binary::Add) => sum(operand(0), operand(1), 1.0),
                Op::Binary(Binary::Subtract) => sum(operand(0), operand(1), -1.0),
                Op::Binary(Binary::Multiply) if operand(0).len() * operand(1).len() <= budget => {
                    product(operand(0), operand(1))
                }
                Op::Binary(Binary::Divide) => match self.operands(node)[1] {
                    divisor if is_uniform(divisor) => {
                        sum(&Terms::new(), operand(0), 1.0 / self.evaluate(&[divisor], &[])[0])
                    }
                    divisor => product(operand(0), &single(vec![(divisor, true)], 1.0)),
                },
                _ => single(vec![(node, false)], 1.0),
            };
            let Some(left) = budget.checked_sub(terms.len()) else { return false };
            budget = left;
            known.insert(node, terms);
        }
        known[&root].values().all(|&[coefficient, size]| {
            size.is_finite() && coefficient.abs() <= 8.0 * f64::EPSILON * size
        })
    }
}

fn add(terms: &mut Terms, factors: Vec<(Node, bool)>, [coefficient, size]: [f64; 2]) {
    let term = terms.entry(factors).or_default();
    *term = [term[0] + coefficient, term[1] + size];
}

fn sum(a: &Terms, b: &Terms, times: f64) -> Terms {
    let mut total = a.clone();
    b.iter().for_each(|(factors, [coefficient, size])| {
        add(&mut total, factors.clone(), [times * coefficient, times.abs() * size])
    });
    total
}

fn product(a: &Terms, b: &Terms) -> Terms {
    let mut total = Terms::new();
    for (left, x) in a {
        for (right, y) in b {
            let mut factors = [left.as_slice(), right].concat();
            factors.sort_unstable();
            add(&mut total, factors, [x[0] * y[0], x[1] * y[1]]);
        }
    }
    total
}
