//! The members of a family, and how values for some of them are put in order.

use std::fmt::Write;
use std::sync::Arc;

use crate::tape::{Graph, Indices, Node};

/// One index of each of several members.
pub type Column = Arc<[i32]>;

/// The indices of a family's members, in ascending order. A plain name has one, with no index.
#[derive(Debug, PartialEq)]
pub struct Members {
    columns: Vec<Column>,
    len: usize,
}

impl Members {
    pub fn single() -> Self {
        Self { columns: Vec::new(), len: 1 }
    }

    /// Sorts `len` members. Also gives, for each in the new order, where it was.
    pub fn sorted(columns: Vec<Column>, len: usize) -> (Self, Indices) {
        let given = Self { columns, len };
        let mut order: Vec<u32> = (0..len as u32).collect();
        if order.is_sorted_by(|&a, &b| given.indices(a as usize).le(given.indices(b as usize))) {
            return (given, order.into());
        }
        order.sort_by(|&a, &b| given.indices(a as usize).cmp(given.indices(b as usize)));
        let columns = given.columns.iter().map(|column| take(column, &order)).collect();
        (Self { columns, len }, order.into())
    }

    pub fn len(&self) -> usize {
        self.len
    }

    fn indices(&self, member: usize) -> impl Iterator<Item = i32> {
        self.columns.iter().map(move |column| column[member])
    }

    /// A member that has the same indices as the one before it.
    pub fn repeated(&self) -> Option<usize> {
        (1..self.len).find(|&member| self.indices(member - 1).eq(self.indices(member)))
    }

    /// The position of the member whose indices are in row `row` of `wanted`.
    pub fn find(&self, wanted: &[Column], row: usize) -> Option<u32> {
        let mut range = 0..self.len;
        for (column, wanted) in self.columns.iter().zip(wanted) {
            let (index, candidates) = (wanted[row], &column[range.clone()]);
            let guess = usize::try_from(i64::from(index) - i64::from(*candidates.first()?)).ok()?;
            let is_last_index = std::ptr::eq(column, self.columns.last()?);
            if is_last_index && candidates.get(guess) == Some(&index) {
                return Some((range.start + guess) as u32);
            }
            range = range.start + candidates.partition_point(|&other| other < index)
                ..range.start + candidates.partition_point(|&other| other <= index);
        }
        (!range.is_empty()).then_some(range.start as u32)
    }

    /// A member as a column names it: `P[2][1]`.
    pub fn label(&self, name: &str, member: usize) -> String {
        label(name, &self.columns, member)
    }

    /// Says which members there are.
    pub fn describe(&self, name: &str) -> String {
        match self.len {
            0 => format!("`{name}` has no members"),
            1 => format!("its only member is {}", self.label(name, 0)),
            len => format!("it runs from {} to {}", self.label(name, 0), self.label(name, len - 1)),
        }
    }
}

pub fn label(name: &str, columns: &[Column], row: usize) -> String {
    let mut label = String::from(name);
    for column in columns {
        _ = write!(label, "[{}]", column[row]);
    }
    label
}

pub fn take<T: Copy>(values: &[T], positions: &[u32]) -> Arc<[T]> {
    positions.iter().map(|&position| values[position as usize]).collect()
}

/// Nodes that, end to end, hold the given values in the order of their positions.
/// The positions must not repeat.
pub fn in_order(graph: &mut Graph, mut values: Vec<(Indices, Node)>) -> Vec<Node> {
    values.retain(|(positions, _)| !positions.is_empty());
    values.sort_by_key(|(positions, _)| positions[0]);
    let nodes: Vec<_> =
        values.iter().map(|(positions, node)| graph.widen(*node, positions.len())).collect();
    let positions = || values.iter().flat_map(|(positions, _)| positions.iter().copied());
    if positions().is_sorted() {
        return nodes;
    }
    let mut sources: Vec<(u32, u32)> = positions().zip(0..).collect();
    sources.sort_unstable();
    let whole = graph.concat(&nodes);
    let sorted = graph.pick(whole, sources.iter().map(|&(_, source)| source).collect());
    vec![graph.widen(sorted, sources.len())]
}
