//! The expression graph, in which equal subexpressions are one node.
//!
//! A node is a number or an array of them. A number stands for any length where an array is needed.

use std::cell::Cell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::foreign::Foreign;
use super::op::{Bank, Binary, Op};
use super::pattern::Pattern;
use crate::language::Span;

/// A node of a [`Graph`]. Its operands always have smaller numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

pub type NodeMap<T> = FxHashMap<Node, T>;
pub(super) type Operands = SmallVec<Node, 3>;

/// What a node can depend on, as bits.
const VARIED: u8 = 1;
const TIME: u8 = 2;
const SOLUTION: u8 = 4;
const STEPWISE: u8 = 8;
const PRESENT: u8 = 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Key {
    op: Op,
    operands: Operands,
    len: u32,
}

#[derive(Clone, Debug)]
struct Entry {
    key: Key,
    depends: u8,
    /// The variables of integrals that are not yet integrated over, as bits.
    unbound: u64,
    origin: Option<Span>,
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    entries: Vec<Entry>,
    by_key: FxHashMap<Key, Node>,
    arrays: Vec<Arc<[f64]>>,
    array_ids: FxHashMap<u64, u32>,
    patterns: Vec<Pattern>,
    pattern_ids: FxHashMap<Pattern, u32>,
    pub(super) functions: Vec<Foreign>,
}

impl Graph {
    /// The number of nodes.
    pub fn size(&self) -> usize {
        self.entries.len()
    }

    pub fn op(&self, node: Node) -> Op {
        self.entry(node).key.op
    }

    pub fn operands(&self, node: Node) -> &[Node] {
        &self.entry(node).key.operands
    }

    pub fn len(&self, node: Node) -> usize {
        self.entry(node).key.len as usize
    }

    pub fn total_len(&self, nodes: &[Node]) -> usize {
        nodes.iter().map(|&node| self.len(node)).sum()
    }

    pub fn as_constant(&self, node: Node) -> Option<f64> {
        match self.op(node) {
            Op::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn is_zero(&self, node: Node) -> bool {
        self.as_constant(node) == Some(0.0)
    }

    /// Whether the node depends on parameters alone.
    pub fn is_static(&self, node: Node) -> bool {
        self.entry(node).depends & !VARIED == 0 && !self.has_unbound(node)
    }

    /// Whether the node depends on a parameter that differs between solves.
    pub fn is_varied(&self, node: Node) -> bool {
        self.entry(node).depends & VARIED != 0
    }

    /// Whether the node can change within a step.
    pub fn moves(&self, node: Node) -> bool {
        self.entry(node).depends & (TIME | SOLUTION) != 0
    }

    /// Whether the node depends on continuous states, now or in the past.
    pub fn follows_solution(&self, node: Node) -> bool {
        self.entry(node).depends & SOLUTION != 0
    }

    /// Whether the node depends on the present values of continuous states.
    pub fn follows_present(&self, node: Node) -> bool {
        self.entry(node).depends & PRESENT != 0
    }

    /// Whether the node depends on no state of any kind.
    pub fn is_free_of_states(&self, node: Node) -> bool {
        let is_state = |node| matches!(self.op(node), Op::Register(Bank::Discrete, _));
        !self.follows_solution(node)
            && !self.reachable(&[node], |node| !self.is_static(node)).into_iter().any(is_state)
    }

    /// Whether the node is part of an integrand, and depends on its variable.
    pub fn has_unbound(&self, node: Node) -> bool {
        self.entry(node).unbound != 0
    }

    pub fn uses_variable(&self, node: Node, variable: u8) -> bool {
        self.entry(node).unbound & (1 << variable) != 0
    }

    /// The text that the node came from, for messages.
    pub fn origin(&self, node: Node) -> Option<&Span> {
        self.entry(node).origin.as_ref()
    }

    /// Gives the node an origin, unless it has one.
    pub fn credit(&mut self, node: Node, origin: &Span) {
        self.entries[node.0 as usize].origin.get_or_insert_with(|| origin.clone());
    }

    /// Gives `node` the origin of the node that it replaces.
    pub fn inherit(&mut self, node: Node, replaced: Node) -> Node {
        if let Some(origin) = self.origin(replaced).cloned() {
            self.credit(node, &origin);
        }
        node
    }

    pub fn array(&self, id: u32) -> &Arc<[f64]> {
        &self.arrays[id as usize]
    }

    pub fn pattern(&self, id: u32) -> &Pattern {
        &self.patterns[id as usize]
    }

    pub fn intern(&mut self, pattern: Pattern) -> u32 {
        *self.pattern_ids.entry(pattern).or_insert_with_key(|pattern| {
            self.patterns.push(pattern.clone());
            self.patterns.len() as u32 - 1
        })
    }

    pub fn constant(&mut self, value: f64) -> Node {
        self.insert(Op::Constant(value.to_bits()), &[], 1)
    }

    /// An array of numbers, or the one number that they all are.
    pub fn data(&mut self, values: Arc<[f64]>) -> Node {
        let bits = || values.iter().map(|value| value.to_bits());
        if bits().all(|other| other == values[0].to_bits()) {
            return self.constant(values[0]);
        }
        let mix = |hash: u64, bits: u64| {
            (hash.rotate_left(23) ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let (hash, len) = (bits().fold(0, mix), values.len());
        let same = |id: &u32| self.array(*id).iter().map(|value| value.to_bits()).eq(bits());
        let id =
            self.array_ids.get(&hash).copied().filter(same).unwrap_or(self.arrays.len() as u32);
        if id as usize == self.arrays.len() {
            self.arrays.push(values);
            self.array_ids.insert(hash, id);
        }
        self.insert(Op::Data(id), &[], len)
    }

    pub fn register(&mut self, bank: Bank, first: usize, len: usize) -> Node {
        self.insert(Op::Register(bank, first as u32), &[], len)
    }

    pub fn time(&mut self) -> Node {
        self.register(Bank::Time, 0, 1)
    }

    /// Adds a node as it is, without simplifying it.
    pub fn insert(&mut self, op: Op, operands: &[Node], len: usize) -> Node {
        let key = Key { op, operands: operands.into(), len: len as u32 };
        if let Some(&known) = self.by_key.get(&key) {
            return known;
        }
        let (mut depends, mut unbound) = (0, 0);
        for entry in operands.iter().map(|&operand| self.entry(operand)) {
            depends |= entry.depends;
            unbound |= entry.unbound;
        }
        match op {
            Op::Register(Bank::Varied, _) => depends = VARIED,
            Op::Register(Bank::Time, _) => depends = TIME,
            Op::Register(Bank::State | Bank::Slope, _) => depends = SOLUTION | PRESENT,
            Op::Past { .. } => depends |= SOLUTION,
            Op::Register(Bank::Bound(variable), _) => unbound = 1 << variable,
            Op::Register(..) | Op::Lookup { .. } => depends |= STEPWISE,
            Op::Binary(Binary::Before) => depends = depends & (VARIED | PRESENT) | STEPWISE,
            Op::Integral(variable) => unbound &= !(1 << variable),
            _ => {}
        }
        let node = Node(self.entries.len() as u32);
        self.by_key.insert(key.clone(), node);
        self.entries.push(Entry { key, depends, unbound, origin: None });
        node
    }

    /// The nodes under `roots`, operands first, leaving out those that `enter` refuses and all
    /// that only they lead to.
    pub fn reachable(&self, roots: &[Node], mut enter: impl FnMut(Node) -> bool) -> Vec<Node> {
        let (mut seen, mut found, mut pending) = (FxHashSet::default(), Vec::new(), roots.to_vec());
        while let Some(node) = pending.pop() {
            if seen.insert(node) && enter(node) {
                found.push(node);
                pending.extend(self.operands(node));
            }
        }
        found.sort_unstable();
        found
    }

    /// Rewrites what changes in time under `root`, operands first. `rule` is given each node and
    /// its new operands, and may give a replacement. `done` remembers the results.
    pub fn rewrite(
        &mut self,
        root: Node,
        done: &mut NodeMap<Node>,
        mut rule: impl FnMut(&mut Self, Node, &[Node]) -> Option<Node>,
    ) -> Node {
        let result = |done: &NodeMap<Node>, node| done.get(&node).copied().unwrap_or(node);
        for node in
            self.reachable(&[root], |node| !self.is_static(node) && !done.contains_key(&node))
        {
            let operands: Operands =
                self.operands(node).iter().map(|&old| result(done, old)).collect();
            let new = rule(self, node, &operands).unwrap_or_else(|| self.rebuild(node, &operands));
            done.insert(node, new);
        }
        result(done, root)
    }

    /// `root` with `new` in the place of `old`.
    pub fn substitute(&mut self, root: Node, old: Node, new: Node) -> Node {
        self.rewrite(root, &mut NodeMap::from_iter([(old, new)]), |_, _, _| None)
    }

    fn entry(&self, node: Node) -> &Entry {
        &self.entries[node.0 as usize]
    }
}

/// Runs one level of a recursion over expressions, on more stack if little is left. A family that
/// is defined member by member can be thousands of levels deep.
pub fn deep<T>(work: impl FnOnce() -> T) -> T {
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    // Asking how much stack is left costs more than compiling a small model.
    let depth = DEPTH.replace(DEPTH.get() + 1);
    let result = if depth < 16 { work() } else { stacker::maybe_grow(256 << 10, 4 << 20, work) };
    DEPTH.set(depth);
    result
}
