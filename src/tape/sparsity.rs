//! Which states each element of an expression depends on.

use super::graph::{Graph, Node, NodeMap};
use super::op::{Bank, Op};
use super::pattern::Pattern;

impl Graph {
    /// A row of states, ascending, for each element of `roots`. Reads of the past count if
    /// `with_past`. Gives up once any array has more than `most` entries.
    pub fn sparsity(&self, roots: &[Node], with_past: bool, most: usize) -> Option<Pattern> {
        let mut known: NodeMap<Pattern> = NodeMap::default();
        let mut rows = Rows::new(most);
        for node in self.reachable(roots, |node| {
            !self.is_static(node) && !matches!(self.op(node), Op::Parameter(_))
        }) {
            let operands = self.operands(node);
            let parts = self.pieces(operands);
            for index in 0..self.len(node) {
                let of = |node: Node, index: usize| row(&known, node, index);
                match self.op(node) {
                    Op::Register(Bank::State | Bank::Discrete, first) => {
                        rows.add(&[first + index as u32]);
                    }
                    Op::Gather(id, _) => {
                        let positions = self.pattern(id).row(index);
                        positions.iter().for_each(|&at| rows.add(of(operands[0], at as usize)));
                    }
                    Op::Concat => {
                        let (part, within) = parts.locate(index as u32);
                        rows.add(of(operands[part], within as usize));
                    }
                    Op::Foreign(_) => {
                        for &operand in operands {
                            (0..self.len(operand)).for_each(|at| rows.add(of(operand, at)));
                        }
                    }
                    op => {
                        operands.iter().for_each(|&operand| rows.add(of(operand, index)));
                        if let (Op::Past { states, .. }, true) = (op, with_past) {
                            rows.add(self.pattern(states).row(index));
                        }
                    }
                }
                rows.end_row()?;
            }
            known.insert(node, rows.take());
        }
        for &root in roots {
            for index in 0..self.len(root) {
                rows.add(row(&known, root, index));
                rows.end_row()?;
            }
        }
        Some(rows.take())
    }
}

fn row(known: &NodeMap<Pattern>, node: Node, index: usize) -> &[u32] {
    known.get(&node).map_or(&[], |rows| rows.row(if rows.rows() == 1 { 0 } else { index }))
}

/// Builds a pattern whose rows are sets.
struct Rows {
    indices: Vec<u32>,
    starts: Vec<u32>,
    open: Vec<u32>,
    most: usize,
}

impl Rows {
    fn new(most: usize) -> Self {
        Self { indices: Vec::new(), starts: vec![0], open: Vec::new(), most }
    }

    fn add(&mut self, states: &[u32]) {
        self.open.extend(states);
    }

    fn end_row(&mut self) -> Option<()> {
        self.open.sort();
        self.open.dedup();
        self.indices.append(&mut self.open);
        self.starts.push(self.indices.len() as u32);
        (self.indices.len() <= self.most).then_some(())
    }

    fn take(&mut self) -> Pattern {
        let Self { indices, starts, .. } = std::mem::replace(self, Self::new(self.most));
        Pattern { indices: indices.into(), starts: Some(starts.into()) }
    }
}
