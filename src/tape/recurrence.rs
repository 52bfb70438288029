//! Derives, from ordinary equations, the rules that give each term of their Taylor series from the
//! terms before it (Jorba and Zou, 2005).

use super::code::{Layout, Tape};
use super::graph::{Graph, Node, NodeMap, deep};
use super::op::{Bank, Binary, Op, Unary};
use super::series::{Addend, Rule, Series};

/// Arrays with more elements than this between them are not taken apart.
const MOST_ELEMENTS: usize = 1_000_000;

/// A higher power can be flat in all its terms and still rise to a pulse within the step.
const HIGHEST_DEGREE: usize = 8;

impl Series {
    /// The series of the states whose slopes are `rates`, if those are analytic functions of the
    /// time and the present states. Its tape uses the registers from `first_free` on.
    pub fn new(graph: &Graph, layout: &Layout, rates: &[Node], first_free: usize) -> Option<Self> {
        let mut size = 0;
        for node in graph.reachable(rates, |_| true) {
            size += match graph.op(node) {
                Op::Past { .. } | Op::Integral(_) | Op::Foreign(_) => return None,
                Op::Gather(id, _) => graph.pattern(id).indices.len(),
                _ => graph.len(node),
            };
        }
        let mut graph = (size <= MOST_ELEMENTS).then(|| graph.clone())?;
        let rates = graph.elements(rates, &mut Default::default());
        if degree(&graph, &rates) > HIGHEST_DEGREE {
            return None;
        }
        let mut derivation = Derivation::new(graph, &rates);
        let slopes = rates.iter().map(|&rate| derivation.addends(rate)).collect::<Option<_>>()?;
        let mut next = 0;
        while let Some(&node) = derivation.moving.nodes.get(next) {
            derivation.require(node)?;
            next += 1;
        }
        let Derivation { graph, still, moving, rules, exponents, .. } = derivation;
        let outputs = [still.nodes.as_slice(), &moving.nodes].concat();
        let start = Tape::new(&graph, layout, &outputs, first_free);
        Some(Self {
            start,
            still: still.nodes.len(),
            width: moving.nodes.len(),
            rules,
            slopes,
            exponents,
        })
    }
}

/// The most changing factors that any product under `roots` has.
fn degree(graph: &Graph, roots: &[Node]) -> usize {
    let mut degrees = NodeMap::<usize>::default();
    for node in graph.reachable(roots, |node| graph.moves(node)) {
        let operands = graph.operands(node).iter().filter_map(|x| degrees.get(x).copied());
        let degree = match graph.op(node) {
            Op::Binary(Binary::Multiply) => operands.fold(0, usize::saturating_add),
            Op::Unary(op) if op != Unary::Negate => 1,
            _ => operands.max().unwrap_or(1),
        };
        degrees.insert(node, degree);
    }
    degrees.into_values().max().unwrap_or(0)
}

/// Nodes, numbered in the order in which they were first asked for.
#[derive(Default)]
struct Numbering {
    nodes: Vec<Node>,
    numbers: NodeMap<usize>,
}

impl Numbering {
    fn of(&mut self, node: Node) -> usize {
        *self.numbers.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }
}

struct Derivation {
    graph: Graph,
    uses: NodeMap<usize>,
    /// The values that are needed at the start of a step only.
    still: Numbering,
    /// The values that have a series, the states first.
    moving: Numbering,
    has_rule: NodeMap<()>,
    rules: Vec<(usize, Rule)>,
    exponents: Vec<usize>,
}

impl Derivation {
    fn new(mut graph: Graph, rates: &[Node]) -> Self {
        let (mut uses, mut moving) = (NodeMap::default(), Numbering::default());
        let nodes = graph.reachable(rates, |node| graph.moves(node));
        for &used in nodes.iter().flat_map(|&node| graph.operands(node)).chain(rates) {
            *uses.entry(used).or_default() += 1;
        }
        for state in 0..rates.len() {
            moving.of(graph.register(Bank::State, state, 1));
        }
        let has_rule = moving.nodes.iter().map(|&state| (state, ())).collect();
        Self {
            graph,
            uses,
            still: Numbering::default(),
            moving,
            has_rule,
            rules: Vec::new(),
            exponents: Vec::new(),
        }
    }

    /// The number of a series whose rule comes before any that is added later.
    fn require(&mut self, node: Node) -> Option<usize> {
        let series = self.moving.of(node);
        if self.has_rule.insert(node, ()).is_none() {
            let rule = deep(|| self.rule(node))?;
            self.rules.push((series, rule));
        }
        Some(series)
    }

    fn rule(&mut self, node: Node) -> Option<Rule> {
        let operands = self.graph.operands(node).to_vec();
        Some(match (self.graph.op(node), operands.as_slice()) {
            _ if !self.graph.moves(node) || self.is_sum(node) => Rule::Sum(self.expanded(node)?),
            (Op::Register(Bank::Time, _), _) => Rule::Time,
            (Op::Select, &[condition, a, b]) if !self.graph.moves(condition) => {
                Rule::Select(self.still.of(condition), self.require(a)?, self.require(b)?)
            }
            (Op::Binary(Binary::Divide), &[above, below]) => {
                self.root(node, above, below, below)?
            }
            (Op::Unary(Unary::Sqrt), &[square]) => {
                let twice = self.graph.add(node, node);
                self.root(node, square, node, twice)?
            }
            (Op::Binary(Binary::Power), &[base, exponent]) => {
                let logarithm = self.graph.unary(Unary::Log, base);
                let inner = self.graph.multiply(exponent, logarithm);
                let inner = self.require(inner)?;
                self.exponents.push(inner);
                Rule::Chain { inner, outer_slope: self.moving.of(node) }
            }
            (Op::Unary(op), &[inner]) if !matches!(op, Unary::Abs | Unary::Floor) => {
                let one = self.graph.constant(1.0);
                let slope = self.graph.unary_rule(op, node, inner, one);
                let inner = self.require(inner)?;
                self.exponents.extend(matches!(op, Unary::Exp | Unary::Tanh).then_some(inner));
                Rule::Chain { inner, outer_slope: self.moving.of(slope) }
            }
            _ => return None,
        })
    }

    /// The rule for the `unknown` of `unknown * factor = product`, whose slope by it is `pivot`.
    fn root(&mut self, unknown: Node, product: Node, factor: Node, pivot: Node) -> Option<Rule> {
        let mut residual = self.addends(product)?;
        residual.push(Addend::NegatedProduct(self.require(unknown)?, self.require(factor)?));
        let one = self.graph.constant(1.0);
        let inverse = self.graph.divide(one, pivot);
        Some(Rule::Root { residual, inverse: self.still.of(inverse) })
    }

    fn is_sum(&self, node: Node) -> bool {
        match self.graph.op(node) {
            Op::Binary(Binary::Add | Binary::Subtract | Binary::Multiply) => true,
            Op::Binary(Binary::Divide) => !self.graph.moves(self.graph.operands(node)[1]),
            op => op == Op::Unary(Unary::Negate),
        }
    }

    /// Whether a node is better worked out within the one sum that uses it.
    fn is_fused(&self, node: Node) -> bool {
        self.is_sum(node) && self.uses.get(&node).is_none_or(|&uses| uses == 1)
    }

    /// What adds up to each term of `node` after the first.
    fn addends(&mut self, node: Node) -> Option<Vec<Addend>> {
        match self.is_fused(node) || !self.graph.moves(node) {
            true => self.expanded(node),
            false => Some(vec![Addend::Scaled(self.require(node)?, 1.0)]),
        }
    }

    /// The same, without the series of `sum` itself.
    fn expanded(&mut self, sum: Node) -> Option<Vec<Addend>> {
        let (mut addends, mut pending) = (Vec::new(), vec![(sum, self.graph.constant(1.0))]);
        while let Some((node, weight)) = pending.pop() {
            let is_open = node == sum || self.is_fused(node);
            let (operands, graph) = (self.graph.operands(node).to_vec(), &mut self.graph);
            match (graph.op(node), operands.as_slice(), graph.as_constant(weight)) {
                _ if !graph.moves(node) => {}
                _ if !is_open => addends.push(self.weighted(node, weight)?),
                (Op::Binary(Binary::Add), &[a, b], _) => pending.extend([(b, weight), (a, weight)]),
                (Op::Binary(Binary::Subtract), &[a, b], _) => {
                    pending.extend([(b, graph.negate(weight)), (a, weight)]);
                }
                (Op::Unary(_), &[a], _) => pending.push((a, graph.negate(weight))),
                (Op::Binary(op), &[a, b], _) if !graph.moves(b) => {
                    pending.push((a, graph.binary(op, weight, b)));
                }
                (_, &[a, b], _) if !graph.moves(a) => pending.push((b, graph.multiply(weight, a))),
                (_, &[a, b], Some(1.0)) => {
                    addends.push(Addend::Product(self.require(a)?, self.require(b)?));
                }
                (_, &[a, b], Some(-1.0)) => {
                    addends.push(Addend::NegatedProduct(self.require(a)?, self.require(b)?));
                }
                _ => addends.push(self.weighted(node, weight)?),
            }
        }
        // Products are mostly made of earlier terms, and so can start before the newest are known.
        addends.sort_by_key(|addend| matches!(addend, Addend::Scaled(..) | Addend::Weighted(..)));
        Some(addends)
    }

    fn weighted(&mut self, node: Node, weight: Node) -> Option<Addend> {
        let series = self.require(node)?;
        Some(match self.graph.is_static(weight) && !self.graph.is_varied(weight) {
            true => Addend::Scaled(series, self.graph.evaluate(&[weight], &[])[0]),
            false => Addend::Weighted(series, self.still.of(weight)),
        })
    }
}
