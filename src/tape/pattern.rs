//! Which elements of one array make up each element of another.

use std::ops::Range;
use std::sync::Arc;

use super::op::Fold;

pub type Indices = Arc<[u32]>;

/// Rows of positions in a source array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub indices: Indices,
    /// Where each row starts, and where the last ends. Without these, each row has one position.
    pub starts: Option<Indices>,
}

impl Pattern {
    pub fn picks(indices: Indices) -> Self {
        Self { indices, starts: None }
    }

    pub fn rows(&self) -> usize {
        self.starts.as_ref().map_or(self.indices.len(), |starts| starts.len() - 1)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[u32] {
        match &self.starts {
            Some(starts) => &self.indices[starts[row] as usize..starts[row + 1] as usize],
            None => &self.indices[row..=row],
        }
    }

    /// The pattern with only these rows, in this order.
    pub fn of_rows(&self, rows: &[u32]) -> Self {
        let chosen = || rows.iter().map(|&row| self.row(row as usize));
        let starts = self.starts.as_ref().map(|_| running_total(chosen().map(<[u32]>::len)));
        Self { indices: chosen().flatten().copied().collect(), starts }
    }

    /// For each entry, the row that it is in.
    pub fn owners(&self) -> Indices {
        (0..self.rows()).flat_map(|row| self.row(row).iter().map(move |_| row as u32)).collect()
    }

    #[inline(always)]
    pub(super) fn fold_row(&self, row: usize, fold: Fold, source: &[f64]) -> f64 {
        let values = self.row(row).iter().map(|&index| source[index as usize]);
        match fold {
            Fold::Sum => values.fold(0.0, |total, value| total + value),
            _ => values.fold(fold.identity(), |best, value| fold.binary().apply(best, value)),
        }
    }
}

fn running_total(lengths: impl Iterator<Item = usize>) -> Indices {
    let ends = lengths.scan(0, |end, length| {
        *end += length as u32;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

/// The range that `indices` count through, if they do.
pub fn contiguous(indices: &[u32]) -> Option<Range<usize>> {
    let first = *indices.first()?;
    let counts_up = indices.iter().zip(first..).all(|(&index, next)| index == next);
    counts_up.then(|| first as usize..first as usize + indices.len())
}

/// The bounds of arrays that are laid end to end.
#[derive(Clone, Debug)]
pub struct Pieces(Indices);

impl Pieces {
    pub fn new(lengths: impl IntoIterator<Item = usize>) -> Self {
        Self(running_total(lengths.into_iter()))
    }

    pub fn starts(&self) -> &Indices {
        &self.0
    }

    pub fn range(&self, piece: usize) -> Range<usize> {
        self.0[piece] as usize..self.0[piece + 1] as usize
    }

    /// The piece that holds a position, and the position within it.
    pub fn locate(&self, position: u32) -> (usize, u32) {
        let piece = self.0.partition_point(|&start| start <= position) - 1;
        (piece, position - self.0[piece])
    }

    /// The pieces that hold any of `positions`, and the positions in just those laid end to end.
    pub fn narrow(&self, positions: &Indices) -> (Vec<usize>, Indices) {
        if self.0.len() == 2 {
            return (vec![0], positions.clone());
        }
        let mut needed: Vec<_> = positions.iter().map(|&at| self.locate(at).0).collect();
        needed.dedup();
        needed.sort_unstable();
        needed.dedup();
        let kept = Self::new(needed.iter().map(|&piece| self.range(piece).len()));
        let moved = positions.iter().map(|&position| {
            let (piece, within) = self.locate(position);
            kept.0[needed.partition_point(|&other| other < piece)] + within
        });
        let moved = moved.collect();
        (needed, moved)
    }
}
