//! Builds nodes in their simplest form. No rule here reorders arithmetic.

use super::graph::{Graph, Node, Operands};
use super::op::{Binary, Fold, Op, Unary};
use super::pattern::{Indices, Pattern, Pieces, contiguous};

/// Whole powers up to this become products.
const HIGHEST_PRODUCT: f64 = 32.0;

impl Graph {
    pub fn unary(&mut self, op: Unary, x: Node) -> Node {
        match (op, self.op(x), self.as_constant(x)) {
            (_, _, Some(value)) => self.constant(op.apply(value)),
            (Unary::Negate, Op::Unary(Unary::Negate), _) => self.operands(x)[0],
            _ => self.elementwise(Op::Unary(op), &[x]),
        }
    }

    pub fn binary(&mut self, op: Binary, a: Node, b: Node) -> Node {
        use Binary::*;
        match (op, self.as_constant(a), self.as_constant(b)) {
            (_, Some(a), Some(b)) => self.constant(op.apply(a, b)),
            (Add, Some(0.0), _) | (Multiply, Some(1.0), _) | (Multiply, _, Some(0.0)) => b,
            (Add | Subtract, _, Some(0.0)) | (Multiply | Divide, _, Some(1.0)) => a,
            (Multiply, Some(0.0), _) => a,
            (Subtract, Some(0.0), _) => self.negate(b),
            (Power, _, Some(exponent)) if self.is_simple_power(b) => self.power(a, exponent),
            (Multiply, ..) => self.elementwise(Op::Binary(op), &[a.min(b), a.max(b)]),
            _ => self.elementwise(Op::Binary(op), &[a, b]),
        }
    }

    pub fn negate(&mut self, x: Node) -> Node {
        self.unary(Unary::Negate, x)
    }

    pub fn add(&mut self, a: Node, b: Node) -> Node {
        self.binary(Binary::Add, a, b)
    }

    pub fn subtract(&mut self, a: Node, b: Node) -> Node {
        self.binary(Binary::Subtract, a, b)
    }

    pub fn multiply(&mut self, a: Node, b: Node) -> Node {
        self.binary(Binary::Multiply, a, b)
    }

    pub fn divide(&mut self, a: Node, b: Node) -> Node {
        self.binary(Binary::Divide, a, b)
    }

    /// `op` of a node and a number.
    pub fn with(&mut self, op: Binary, a: Node, b: f64) -> Node {
        let b = self.constant(b);
        self.binary(op, a, b)
    }

    pub fn select(&mut self, condition: Node, then: Node, otherwise: Node) -> Node {
        match self.as_constant(condition) {
            Some(0.0) => otherwise,
            Some(truth) if !truth.is_nan() => then,
            _ if then == otherwise => then,
            _ => self.elementwise(Op::Select, &[condition, then, otherwise]),
        }
    }

    pub fn not(&mut self, condition: Node) -> Node {
        self.with(Binary::Equal, condition, 0.0)
    }

    /// A NaN in `b` does no harm where `a` is false.
    pub fn and(&mut self, a: Node, b: Node) -> Node {
        let no = self.constant(0.0);
        self.select(a, b, no)
    }

    /// Whether products and a square root can stand for this power.
    pub fn simple_power_test(&mut self, exponent: Node) -> Node {
        let twice = self.with(Binary::Multiply, exponent, 2.0);
        let (whole, size) = (self.unary(Unary::Floor, twice), self.unary(Unary::Abs, exponent));
        let is_small = self.with(Binary::AtMost, size, HIGHEST_PRODUCT);
        let is_half = self.binary(Binary::Equal, whole, twice);
        self.and(is_half, is_small)
    }

    fn is_simple_power(&mut self, exponent: Node) -> bool {
        let test = self.simple_power_test(exponent);
        self.as_constant(test) == Some(1.0)
    }

    fn power(&mut self, base: Node, exponent: f64) -> Node {
        match exponent {
            0.0 => self.constant(1.0),
            0.5 => self.unary(Unary::Sqrt, base),
            1.0 => base,
            ..0.0 => {
                let (one, inverse) = (self.constant(1.0), self.power(base, -exponent));
                self.divide(one, inverse)
            }
            _ => {
                let odd = exponent % 2.0;
                let part = if odd == 0.0 {
                    exponent / 2.0
                } else if odd == 1.0 {
                    1.0
                } else {
                    0.5
                };
                let (a, b) = (self.power(base, exponent - part), self.power(base, part));
                self.multiply(a, b)
            }
        }
    }

    /// An operation on values that are all picked alike from shorter arrays is done on those
    /// arrays: once for each node of a network, and not once for each link.
    fn elementwise(&mut self, op: Op, operands: &[Node]) -> Node {
        let narrow = |&x: &Node| if self.op(x) == Op::Repeat { self.operands(x)[0] } else { x };
        let operands: &Operands = &operands.iter().map(narrow).collect();
        let len = operands.iter().map(|&operand| self.len(operand)).max().unwrap_or(1);
        let picked_from = |node: Node| match self.op(node) {
            Op::Gather(id, _) if self.pattern(id).starts.is_none() => {
                Some((id, self.len(self.operands(node)[0])))
            }
            _ => None,
        };
        let mut arrays = operands.iter().filter(|&&operand| self.len(operand) > 1);
        let shared = arrays.next().and_then(|&first| picked_from(first));
        match shared {
            Some((id, shorter)) if shorter < len && arrays.all(|&x| picked_from(x) == shared) => {
                let source = |&x: &Node| if self.len(x) > 1 { self.operands(x)[0] } else { x };
                let sources: Operands = operands.iter().map(source).collect();
                match self.elementwise(op, &sources) {
                    number if self.len(number) == 1 => number,
                    array => self.insert(Op::Gather(id, Fold::Sum), &[array], len),
                }
            }
            _ => self.insert(op, operands, len),
        }
    }

    /// The elements of `source` at `indices`.
    pub fn pick(&mut self, source: Node, indices: Indices) -> Node {
        let run = contiguous(&indices);
        match (self.op(source), run) {
            _ if self.len(source) == 1 => source,
            (_, Some(run)) if run.len() == self.len(source) => source,
            (Op::Register(bank, first), Some(run)) => {
                self.register(bank, first as usize + run.start, run.len())
            }
            (Op::Repeat, _) => self.operands(source)[0],
            (Op::Data(id), Some(run)) => self.data(self.array(id)[run].into()),
            (Op::Gather(id, _), _) if self.pattern(id).starts.is_none() => {
                self.pick(self.operands(source)[0], self.pattern(id).of_rows(&indices).indices)
            }
            (Op::Concat, _) => {
                let parts = self.operands(source).to_vec();
                let (needed, moved) = self.pieces(&parts).narrow(&indices);
                match needed.len() < parts.len() {
                    true => {
                        let fewer =
                            self.concat(&needed.iter().map(|&i| parts[i]).collect::<Vec<_>>());
                        self.pick(fewer, moved)
                    }
                    false => self.gather(source, Pattern::picks(indices), Fold::Sum),
                }
            }
            _ => self.gather(source, Pattern::picks(indices), Fold::Sum),
        }
    }

    /// Folds the elements of `source` in each row of `pattern`.
    pub fn fold(&mut self, source: Node, pattern: Pattern, fold: Fold) -> Node {
        let Pattern { indices, starts } = pattern;
        let is_count = |starts: &Indices| contiguous(starts).is_some();
        match self.op(source) {
            _ if starts.as_ref().is_none_or(is_count) => self.pick(source, indices),
            _ if indices.is_empty() || self.as_constant(source) == Some(fold.identity()) => {
                self.constant(fold.identity())
            }
            _ if self.len(source) == 1
                && starts.as_ref().is_some_and(|starts| starts.len() == 2) =>
            {
                let times = if fold == Fold::Sum { indices.len() as f64 } else { 1.0 };
                self.with(Binary::Multiply, source, times)
            }
            _ if self.len(source) == 1 => self.gather(
                source,
                Pattern { indices: vec![0; indices.len()].into(), starts },
                fold,
            ),
            Op::Gather(id, _) if self.pattern(id).starts.is_none() => {
                let indices = self.pattern(id).of_rows(&indices).indices;
                self.gather(self.operands(source)[0], Pattern { indices, starts }, fold)
            }
            _ => self.gather(source, Pattern { indices, starts }, fold),
        }
    }

    /// Folds all the elements of `parts` into one number.
    pub fn fold_all(&mut self, parts: &[Node], fold: Fold) -> Node {
        let mut total = None;
        for &part in parts {
            let len = self.len(part) as u32;
            let whole = Pattern { indices: (0..len).collect(), starts: Some([0, len].into()) };
            let part = if len == 1 { part } else { self.fold(part, whole, fold) };
            total = Some(total.map_or(part, |total| self.binary(fold.binary(), total, part)));
        }
        total.unwrap_or_else(|| self.constant(fold.identity()))
    }

    fn gather(&mut self, source: Node, pattern: Pattern, fold: Fold) -> Node {
        let (rows, id) = (pattern.rows(), self.intern(pattern));
        self.insert(Op::Gather(id, fold), &[source], rows)
    }

    /// `node` with exactly `len` elements.
    pub fn widen(&mut self, node: Node, len: usize) -> Node {
        if self.len(node) == len { node } else { self.insert(Op::Repeat, &[node], len) }
    }

    /// `parts` end to end.
    pub fn concat(&mut self, parts: &[Node]) -> Node {
        match parts {
            [only] => *only,
            _ => self.insert(Op::Concat, parts, self.total_len(parts)),
        }
    }

    pub fn pieces(&self, parts: &[Node]) -> Pieces {
        Pieces::new(parts.iter().map(|&part| self.len(part)))
    }

    /// The operation of `node` on other operands.
    pub fn rebuild(&mut self, node: Node, operands: &[Node]) -> Node {
        if self.operands(node) == operands {
            return node;
        }
        let new = match (self.op(node), operands) {
            (Op::Unary(op), &[x]) => self.unary(op, x),
            (Op::Binary(op), &[a, b]) => self.binary(op, a, b),
            (Op::Select, &[condition, a, b]) => self.select(condition, a, b),
            (Op::Gather(id, fold), &[source]) => self.fold(source, self.pattern(id).clone(), fold),
            (Op::Repeat, &[number]) => number,
            (op @ Op::Parameter(_), &[value]) => self.insert(op, operands, self.len(value)),
            (Op::Concat, _) if operands.iter().all(|&part| self.is_zero(part)) => operands[0],
            (Op::Concat, _) => {
                let lengths: Vec<_> =
                    self.operands(node).iter().map(|&old| self.len(old)).collect();
                let parts: Vec<_> = operands
                    .iter()
                    .zip(lengths)
                    .map(|(&part, len)| self.widen(part, len))
                    .collect();
                self.concat(&parts)
            }
            (op, _) => self.insert(op, operands, self.len(node)),
        };
        self.inherit(new, node)
    }
}
