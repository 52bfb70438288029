//! The values of indices, for one member of a family or for many at once.

use super::limits::MOST_MEMBERS;
use super::lowering::{Lowered, Lowering};
use super::members::{Column, take};
use crate::language::Span;
use crate::language::syntax::{Binder, Domain, Expr, Form, Index, Target};
use crate::tape::{Indices, Node, Pieces};

/// From this many members on, a family is one array and its tape has a loop. A smaller one is
/// written out member by member, which lets solves share vector instructions instead.
pub const ARRAY: usize = 64;

/// How often nested small families may write out the same expression.
const MOST_COPIES: usize = 4096;

#[derive(Clone, Debug)]
pub enum Binding {
    Index(Column),
    /// The variable of an integral, or the size of an arrival.
    Value(Node),
}

/// The local names, for `len` members side by side.
#[derive(Clone, Debug)]
pub struct Scope<'a> {
    pub len: usize,
    bindings: Vec<(&'a str, Binding)>,
    /// How many times the enclosing families have been written out.
    copies: usize,
    /// Whether this is within a branch that may never be taken.
    pub doubtful: bool,
}

impl<'a> Scope<'a> {
    pub fn top() -> Self {
        Self { len: 1, bindings: Vec::new(), copies: 1, doubtful: false }
    }

    pub fn get(&self, key: &str) -> Option<&Binding> {
        self.bindings.iter().rev().find(|(bound, _)| *bound == key).map(|(_, binding)| binding)
    }

    pub fn with(mut self, key: &'a str, binding: Binding) -> Self {
        self.bindings.push((key, binding));
        self
    }

    /// Whether an expression may differ between its members.
    pub fn affects(&self, expr: &Expr) -> bool {
        let varies = |binding: &Binding| matches!(binding, Binding::Index(_));
        self.bindings.iter().any(|(key, binding)| varies(binding) && expr.mentions(key))
    }

    /// The scope of these members only. They may repeat.
    pub fn of_rows(&self, rows: &[u32]) -> Self {
        let narrow = |(key, binding): &(&'a str, Binding)| match binding {
            Binding::Index(column) => (*key, Binding::Index(take(column, rows))),
            value => (*key, value.clone()),
        };
        Self { len: rows.len(), bindings: self.bindings.iter().map(narrow).collect(), ..*self }
    }

    /// One scope for each member.
    pub fn singles(&self) -> Vec<Self> {
        let copies = self.copies.saturating_mul(self.len);
        (0..self.len as u32).map(|row| Self { copies, ..self.of_rows(&[row]) }).collect()
    }

    /// The scopes to lower an expression in: one for each member, or this one for all.
    pub fn batches(&self, one_by_one: bool) -> Vec<Self> {
        let is_small = self.len < ARRAY && self.copies.saturating_mul(self.len) <= MOST_COPIES;
        if one_by_one || is_small || self.len == 0 { self.singles() } else { vec![self.clone()] }
    }

    /// The indices of one member, for a message.
    pub fn describe(&self, row: usize) -> String {
        let indices = self.bindings.iter().filter_map(|(key, binding)| match binding {
            Binding::Index(column) => Some(format!("{key} = {}", column[row])),
            Binding::Value(_) => None,
        });
        let listed = indices.collect::<Vec<_>>().join(", ");
        if listed.is_empty() { listed } else { format!(", at {listed}") }
    }
}

impl<'a> Lowering<'a> {
    /// The scope inside `binders`, and where in it the rows of each member of `outer` start. It may
    /// have at `most` so many.
    pub fn expand(
        &mut self,
        outer: &Scope<'a>,
        binders: impl IntoIterator<Item = &'a Binder>,
        most: usize,
    ) -> Lowered<(Scope<'a>, Indices)> {
        let (mut scope, mut starts) = (outer.clone(), (0..=outer.len as u32).collect::<Indices>());
        for binder in binders {
            let (counts, values) = self.domain(&scope, binder, most)?;
            let owners =
                counts.iter().enumerate().flat_map(|(row, &n)| std::iter::repeat_n(row as u32, n));
            scope = scope
                .of_rows(&owners.collect::<Vec<_>>())
                .with(&binder.name.key, Binding::Index(values));
            starts = take(Pieces::new(counts).starts(), &starts);
        }
        Ok((scope, starts))
    }

    /// How many values a binder takes for each member of `scope`, and those values.
    fn domain(
        &mut self,
        scope: &Scope<'a>,
        binder: &'a Binder,
        most: usize,
    ) -> Lowered<(Vec<usize>, Column)> {
        if scope.len == 0 {
            return Ok((Vec::new(), Column::default()));
        }
        let (firsts, lasts) = match &binder.domain {
            Domain::Range(range) => {
                (self.integers(&range.first, scope)?, self.integers(&range.last, scope)?)
            }
            Domain::Graph(graph) => {
                let network = self.network(&graph.name)?;
                let Some(node) = graph.indices.first() else {
                    let all = |index| std::iter::repeat_n(index, scope.len).collect();
                    return ranges(
                        all(1),
                        all(network.node_count() as i32),
                        most,
                        &binder.name.span,
                    );
                };
                let nodes = self.nodes(&network, node, scope)?;
                let rows = || nodes.iter().map(|&node| network.neighbours(node as usize));
                let counts = limited(rows().map(<[u32]>::len).collect(), most, &binder.name.span)?;
                let mut values = Vec::with_capacity(counts.iter().sum());
                values.extend(rows().flatten().map(|&neighbour| neighbour as i32 + 1));
                return Ok((counts, values.into()));
            }
        };
        ranges(firsts, lasts, most, &binder.name.span)
    }

    /// The members that a target stands for: their scope, and their indices.
    pub fn expand_target(
        &mut self,
        outer: &Scope<'a>,
        target: &'a Target,
    ) -> Lowered<(Scope<'a>, Vec<Column>)> {
        let binders = target.indices.iter().filter_map(|index| match index {
            Index::Each(binder) => Some(binder),
            Index::One(_) => None,
        });
        let (scope, _) = self.expand(outer, binders, MOST_MEMBERS)?;
        let mut bound = scope.bindings[outer.bindings.len()..].iter().map(|(_, binding)| binding);
        let columns = target.indices.iter().map(|index| match index {
            Index::One(expr) => self.integers(expr, &scope),
            Index::Each(_) => match bound.next() {
                Some(Binding::Index(column)) => Ok(column.clone()),
                _ => unreachable!("each binder has bound an index"),
            },
        });
        let columns = columns.collect::<Lowered<_>>()?;
        Ok((scope, columns))
    }

    /// The value of an index or a size, for each member of `scope`.
    pub fn integers(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Lowered<Column> {
        match expr.reference().and_then(|reference| scope.get(&reference.name.key)) {
            Some(Binding::Index(column)) => return Ok(column.clone()),
            _ if scope.len == 0 => return Ok(Column::default()),
            _ => {}
        }
        let node = self.lower_static(expr, scope, "an index or a size")?;
        let values = self.choose(node);
        let whole = |row: usize| {
            let value = values[row % values.len()];
            if value.abs() > 1e9 {
                let cause = format!("{value:e} is too large for an index or a size");
                Err(expr.span.error(cause).help("the largest is 1e9"))
            } else if (value - value.round()).abs() <= 1e-9 {
                Ok(value.round() as i32)
            } else {
                let cause = format!(
                    "an index or a size must be whole, and `{}` is {value}",
                    expr.span.one_line()
                );
                let remedy = "round it with `floor(…)`, or vary it over a list such as `m=2,5,8`";
                Err(expr.span.error(cause + &scope.describe(row)).help(remedy))
            }
        };
        (0..scope.len).map(whole).collect()
    }
}

fn ranges(
    firsts: Column,
    lasts: Column,
    most: usize,
    place: &Span,
) -> Lowered<(Vec<usize>, Column)> {
    let ranges = || firsts.iter().zip(lasts.iter()).map(|(&first, &last)| first..last + 1);
    let counts = limited(ranges().map(|range| range.len()).collect(), most, place)?;
    Ok((counts, ranges().flatten().collect()))
}

fn limited(counts: Vec<usize>, most: usize, place: &Span) -> Lowered<Vec<usize>> {
    let total: usize = counts.iter().sum();
    if total > most {
        let cause = format!("this index takes {total} values, and the limit is {most}");
        return Err(place.error(cause).help("make the family smaller"));
    }
    Ok(counts)
}

/// An integral is evaluated for one member at a time.
pub fn has_integral(expr: &Expr) -> bool {
    expr.any(
        &mut |part| matches!(&part.form, Form::Over(function, ..) if function.key == "integral"),
    )
}
