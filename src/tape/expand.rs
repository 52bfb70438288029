//! Multiplies out a graph of single numbers, to see whether its terms cancel.

use std::collections::BTreeMap;

use super::graph::{Graph, Node, NodeMap};
use super::op::{Binary, Op, Unary};

/// The terms that all expansions may have between them.
const MOST_TERMS: usize = 2_000_000;

const SHORT_FACTOR: usize = 8;

/// For each product of factors, its coefficient and the sum of the sizes that went into that.
/// A factor is a node that is not multiplied out, with whether it divides.
type Terms = BTreeMap<Vec<(Node, bool)>, [f64; 2]>;

impl Graph {
    /// Whether `root` is zero whatever the values in it. A no may only mean that this cannot tell.
    pub fn cancels(&self, root: Node) -> bool {
        // A long sum that is a factor most often cancels whole, which is far cheaper to see.
        [SHORT_FACTOR, MOST_TERMS].into_iter().any(|longest| self.cancels_up_to(root, longest))
    }

    /// A factor of more than `longest` terms is not multiplied out.
    fn cancels_up_to(&self, root: Node, longest: usize) -> bool {
        let is_uniform = |node| self.is_static(node) && !self.is_varied(node);
        let (mut known, mut budget) = (NodeMap::<Terms>::default(), MOST_TERMS);
        let single =
            |factors, coefficient: f64| Terms::from([(factors, [coefficient, coefficient.abs()])]);
        let whole = |node| single(vec![(node, false)], 1.0);
        let (nodes, mut uses) = (self.reachable(&[root], |_| true), NodeMap::<usize>::default());
        for &operand in nodes.iter().flat_map(|&node| self.operands(node).iter()) {
            *uses.entry(operand).or_default() += 1;
        }
        for node in nodes {
            let operands = self.operands(node);
            let operand = |position: usize| &known[&operands[position]];
            let factor = |position: usize| match operand(position) {
                terms if terms.len() > longest => whole(operands[position]),
                terms => terms.clone(),
            };
            let mut reused = 0;
            let terms = match self.op(node) {
                _ if is_uniform(node) => single(Vec::new(), self.evaluate(&[node], &[])[0]),
                Op::Parameter(_) => operand(0).clone(),
                Op::Unary(Unary::Negate) => sum(Terms::new(), operand(0), -1.0),
                Op::Binary(kind @ (Binary::Add | Binary::Subtract)) => {
                    // A chain of additions grows one table, and not a copy for each link.
                    let first = if uses[&operands[0]] == 1 {
                        reused = operand(0).len();
                        known.remove(&operands[0]).unwrap_or_default()
                    } else {
                        operand(0).clone()
                    };
                    sum(first, &known[&operands[1]], if kind == Binary::Add { 1.0 } else { -1.0 })
                }
                Op::Binary(Binary::Multiply) => match [factor(0), factor(1)] {
                    [a, b] if a.len() * b.len() <= budget => product(&a, &b),
                    _ => whole(node),
                },
                Op::Binary(Binary::Divide) => match operands[1] {
                    divisor if is_uniform(divisor) => {
                        sum(Terms::new(), operand(0), 1.0 / self.evaluate(&[divisor], &[])[0])
                    }
                    divisor => product(operand(0), &single(vec![(divisor, true)], 1.0)),
                },
                _ => whole(node),
            };
            let Some(left) = budget.checked_sub(terms.len() - reused) else { return false };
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

fn sum(mut total: Terms, b: &Terms, times: f64) -> Terms {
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
