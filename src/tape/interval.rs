//! Bounds on the values of a graph of single numbers, for proofs.

use super::graph::{Graph, Node, NodeMap};
use super::op::{Binary, Op, Unary};

/// All finite values from `low` to `high`. An infinite end means only that there is no bound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    pub const ANY: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);
    pub const NONNEGATIVE: Self = Self::new(0.0, f64::INFINITY);
    const TRUTH: Self = Self::new(0.0, 1.0);

    pub const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    pub const fn point(value: f64) -> Self {
        Self::new(value, value)
    }

    fn around(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let widen = |all: Self, value: f64| {
            (!value.is_nan()).then(|| Self::new(all.low.min(value), all.high.max(value)))
        };
        values.into_iter().try_fold(Self::new(f64::INFINITY, f64::NEG_INFINITY), widen)
    }

    fn corners(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Option<Self> {
        Self::around(
            [self.low, self.high]
                .into_iter()
                .flat_map(|a| [combine(a, other.low), combine(a, other.high)]),
        )
    }

    fn times(self, other: Self) -> Option<Self> {
        self.corners(other, |a, b| if a == 0.0 || b == 0.0 { 0.0 } else { a * b })
    }

    fn magnitude(self) -> Self {
        Self::new(self.low.max(-self.high).max(0.0), self.high.max(-self.low))
    }
}

impl Graph {
    /// Bounds on `root`, given those that `leaf` knows for registers, reads and lookups.
    ///
    /// There are none where the value may be undefined or, as a function of the solution, have an
    /// unbounded slope. A switch on the solution may take either branch, however near it is.
    pub fn bounds(&self, root: Node, leaf: impl Fn(Node) -> Option<Bounds>) -> Option<Bounds> {
        self.bounds_of_each(&[root], leaf)[&root]
    }

    /// The same for every node under `roots`.
    pub(super) fn bounds_of_each(
        &self,
        roots: &[Node],
        leaf: impl Fn(Node) -> Option<Bounds>,
    ) -> NodeMap<Option<Bounds>> {
        let mut known: NodeMap<Option<Bounds>> = NodeMap::default();
        for node in self.reachable(roots, |_| true) {
            let operand = |position: usize| known[&self.operands(node)[position]];
            let bounds = match self.op(node) {
                Op::Constant(bits) => Bounds::around([f64::from_bits(bits)]),
                Op::Parameter(_) => operand(0),
                Op::Unary(op) => operand(0).and_then(|x| unary(op, x, self.follows_solution(node))),
                Op::Binary(Binary::Multiply)
                    if self.operands(node)[0] == self.operands(node)[1] =>
                {
                    operand(0).and_then(|x| x.magnitude().times(x.magnitude()))
                }
                Op::Binary(op) => operand(0)
                    .zip(operand(1))
                    .and_then(|(a, b)| binary(op, a, b, self.follows_solution(node))),
                Op::Select => match operand(0) {
                    Some(condition) if condition == Bounds::point(0.0) => operand(2),
                    Some(condition) if condition.low > 0.0 => operand(1),
                    condition => condition
                        .and(operand(1).zip(operand(2)))
                        .and_then(|(a, b)| Bounds::around([a.low, a.high, b.low, b.high])),
                },
                Op::Register(..) | Op::Past { .. } | Op::Lookup { .. } => leaf(node),
                _ => None,
            };
            known.insert(node, bounds);
        }
        known
    }
}

fn unary(op: Unary, x: Bounds, follows_solution: bool) -> Option<Bounds> {
    match op {
        Unary::Abs => Some(x.magnitude()),
        Unary::Sin | Unary::Cos => Some(Bounds::new(-1.0, 1.0)),
        Unary::Tan => None,
        Unary::Floor if follows_solution => Some(Bounds::new(x.low - 1.0, x.high)),
        Unary::Log if x.low <= 0.0 => None,
        Unary::Sqrt if x.low <= 0.0 && follows_solution => None,
        monotone => Bounds::around([monotone.apply(x.low), monotone.apply(x.high)]),
    }
}

fn binary(op: Binary, a: Bounds, b: Bounds, follows_solution: bool) -> Option<Bounds> {
    match op {
        Binary::Add | Binary::Anchor | Binary::Min | Binary::Max => {
            Bounds::around([op.apply(a.low, b.low), op.apply(a.high, b.high)])
        }
        Binary::Subtract => Bounds::around([a.low - b.high, a.high - b.low]),
        Binary::Multiply => a.times(b),
        Binary::Divide if b.low > 0.0 || b.high < 0.0 => {
            a.times(Bounds::new(1.0 / b.high, 1.0 / b.low))
        }
        Binary::Power if a.low > 0.0 || (a.low == 0.0 && b.low >= 1.0) => a.corners(b, f64::powf),
        Binary::Divide | Binary::Power => None,
        Binary::Before => Some(Bounds::TRUTH),
        _ if follows_solution => Some(Bounds::TRUTH),
        Binary::Less | Binary::AtMost => a.corners(b, |a, b| op.apply(a, b)),
        Binary::Equal if a.high < b.low || b.high < a.low => Some(Bounds::point(0.0)),
        Binary::Equal => {
            Some(if a.low == a.high && a == b { Bounds::point(1.0) } else { Bounds::TRUTH })
        }
    }
}
