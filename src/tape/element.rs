//! One element of an array, as a graph of single numbers.

use rustc_hash::FxHashMap;

use super::graph::{Graph, Node, Operands, deep};
use super::op::Op;
use super::pattern::Pattern;

impl Graph {
    /// Element `index` of `node`, with no array anywhere under it. `done` remembers the results.
    pub fn element(&mut self, node: Node, index: u32, done: &mut Elements) -> Node {
        let index = if self.len(node) == 1 { 0 } else { index };
        if let Some(&known) = done.get(&(node, index)) {
            return known;
        }
        let new = deep(|| self.new_element(node, index, done));
        done.insert((node, index), new);
        self.inherit(new, node)
    }

    /// Every element of `nodes`, in order.
    pub fn elements(&mut self, nodes: &[Node], done: &mut Elements) -> Vec<Node> {
        let mut all = Vec::new();
        for &node in nodes {
            all.extend((0..self.len(node) as u32).map(|index| self.element(node, index, done)));
        }
        all
    }

    fn new_element(&mut self, node: Node, index: u32, done: &mut Elements) -> Node {
        let operands = Operands::from(self.operands(node));
        match self.op(node) {
            Op::Data(_) | Op::Register(..) => self.pick(node, [index].into()),
            Op::Concat => {
                let (part, within) = self.pieces(&operands).locate(index);
                self.element(operands[part], within, done)
            }
            Op::Gather(id, fold) => {
                let row = self.pattern(id).row(index as usize).to_vec();
                let mut parts: Vec<_> =
                    row.iter().map(|&at| self.element(operands[0], at, done)).collect();
                // In a tree, a change to one element reaches the result in few steps.
                while parts.len() > 8 {
                    parts = parts.chunks(8).map(|branch| self.fold_all(branch, fold)).collect();
                }
                self.fold_all(&parts, fold)
            }
            op => {
                let parts: Operands =
                    operands.iter().map(|&x| self.element(x, index, done)).collect();
                match op {
                    Op::Past { states, derivative } => {
                        let state = Pattern::picks(self.pattern(states).row(index as usize).into());
                        let states = self.intern(state);
                        self.insert(Op::Past { states, derivative }, &parts, 1)
                    }
                    Op::Repeat => parts[0],
                    _ => self.rebuild(node, &parts),
                }
            }
        }
    }
}

pub type Elements = FxHashMap<(Node, u32), Node>;
