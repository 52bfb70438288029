//! Decides what each instruction of a tape computes, and in which order.

use smallvec::SmallVec;

use super::graph::{Graph, Node, NodeMap};
use super::op::{Binary, Op, Unary};
use super::pattern::contiguous;

/// A product of two nodes, or one node alone, with its sign.
#[derive(Clone, Copy)]
pub(super) struct Product {
    pub first: Node,
    pub second: Option<Node>,
    pub negative: bool,
}

/// One node to compute. The products and partial sums inside a sum are not tasks of their own.
pub(super) struct Task {
    pub node: Node,
    /// The terms, if the node is a sum of products.
    pub products: Vec<Product>,
    pub inputs: SmallVec<Node, 4>,
    /// Whether it is done inside a loop over elements.
    pub looped: bool,
    /// The number of loops that must end between this task and the outputs.
    depth: usize,
}

impl Task {
    /// Tasks with the same key, if they are looped, share a loop.
    pub fn group(&self, graph: &Graph) -> (usize, bool, usize) {
        (usize::MAX - self.depth, self.looped, if self.looped { graph.len(self.node) } else { 0 })
    }
}

/// The tasks that compute `outputs` from the nodes that are `given`, in an order that works.
///
/// Each is done as late as it can be, which puts it in the loop that needs it.
pub(super) fn schedule(graph: &Graph, outputs: &[Node], given: impl Fn(Node) -> bool) -> Vec<Task> {
    let nodes = graph.reachable(outputs, |node| !given(node));
    let mut uses: NodeMap<usize> = NodeMap::default();
    for &used in nodes.iter().flat_map(|&node| graph.operands(node)).chain(outputs) {
        *uses.entry(used).or_default() += 1;
    }
    let mut depths: NodeMap<usize> = outputs.iter().map(|&node| (node, 0)).collect();
    let mut tasks = Vec::new();
    for &node in nodes.iter().rev() {
        let Some(&depth) = depths.get(&node) else { continue };
        // Parameters are not fused, so that `1 - 10*0.1` is the zero that a calculator gives.
        let fuses = |inner: Node| {
            !given(inner) && !graph.is_static(inner) && graph.len(inner) == graph.len(node)
        };
        let products = products(graph, node, fuses, |inner| uses[&inner] == 1);
        let inputs: SmallVec<_, _> = match graph.op(node) {
            Op::Integral(variable) => {
                let (limits, inside) = graph.operands(node).split_at(2);
                limits.iter().copied().chain(captured(graph, inside, variable)).collect()
            }
            _ if products.is_empty() => graph.operands(node).into(),
            _ => products.iter().flat_map(|p| std::iter::once(p.first).chain(p.second)).collect(),
        };
        let looped = is_looped(graph, node);
        let same_turn = looped && !matches!(graph.op(node), Op::Gather(..) | Op::Past { .. });
        for &input in &inputs {
            let needed = depth + usize::from(is_looped(graph, input) && !same_turn);
            depths.entry(input).and_modify(|known| *known = needed.max(*known)).or_insert(needed);
        }
        tasks.push(Task { node, products, inputs, looped, depth });
    }
    tasks.sort_by_key(|task| (task.group(graph), task.node));
    tasks
}

fn is_looped(graph: &Graph, node: Node) -> bool {
    let is_elementwise = |op| match op {
        Op::Past { states, derivative: 0 } => {
            let is_one_time = graph.operands(node).iter().all(|&time| graph.len(time) == 1);
            is_one_time && contiguous(&graph.pattern(states).indices).is_some()
        }
        _ => matches!(
            op,
            Op::Unary(_) | Op::Binary(_) | Op::Select | Op::Parameter(_) | Op::Gather(..)
        ),
    };
    graph.len(node) > 1 && is_elementwise(graph.op(node))
}

/// The largest parts of an integrand that do not depend on its variable.
pub(super) fn captured(graph: &Graph, inside: &[Node], variable: u8) -> Vec<Node> {
    let mut outside = Vec::new();
    let mut inner_variables = Vec::new();
    graph.reachable(inside, |node| {
        let is_inside = |variable: &u8| graph.uses_variable(node, *variable);
        let enters = is_inside(&variable) || inner_variables.iter().any(is_inside);
        match graph.op(node) {
            _ if !enters => outside.push(node),
            Op::Integral(inner) => inner_variables.push(inner),
            _ => {}
        }
        enters
    });
    outside
}

/// The terms of `node`, if it is a sum. Taking in the sum on its left changes no rounding, and
/// products are always taken in, so a node has the same value in every tape.
fn products(
    graph: &Graph,
    node: Node,
    fuses: impl Fn(Node) -> bool,
    used_once: impl Fn(Node) -> bool,
) -> Vec<Product> {
    let unsigned = |node: Node, negative: &mut bool| match graph.op(node) {
        Op::Unary(Unary::Negate) if fuses(node) => {
            *negative ^= true;
            graph.operands(node)[0]
        }
        _ => node,
    };
    let product = |term: Node, mut negative: bool| {
        let term = unsigned(term, &mut negative);
        let mut factors: SmallVec<Node, 2> = SmallVec::from([term]);
        if graph.op(term) == Op::Binary(Binary::Multiply) && fuses(term) {
            factors = graph.operands(term).iter().map(|&x| unsigned(x, &mut negative)).collect();
        }
        Product { first: factors[0], second: factors.get(1).copied(), negative }
    };
    let (mut terms, mut left) = (Vec::new(), node);
    while let Op::Binary(op @ (Binary::Add | Binary::Subtract)) = graph.op(left) {
        if left != node && !(fuses(left) && used_once(left)) {
            break;
        }
        terms.push(product(graph.operands(left)[1], op == Binary::Subtract));
        left = graph.operands(left)[0];
    }
    if !terms.is_empty() || (graph.op(node) == Op::Binary(Binary::Multiply) && fuses(node)) {
        terms.push(product(left, false));
    }
    terms.reverse();
    terms
}
