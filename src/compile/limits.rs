//! The limits on the size of a model, tested as far as can be before its members take any memory.

use super::lowering::{Lowered, Lowering};
use super::scope::Scope;
use crate::language::syntax::{Binder, Domain, Index, Target};
use crate::language::{Diagnostic, Kind, Span, Symbol};

/// The members of one family, and those of a family that must be lowered member by member.
pub const MOST_MEMBERS: usize = 10_000_000;
pub const MOST_SINGLE_MEMBERS: usize = 100_000;

/// The terms of one sum, over a whole family.
pub const MOST_TERMS: usize = 50_000_000;

/// The rows of one run.
pub const MOST_ROWS: f64 = 1e8;

/// A limit on something in the whole model.
#[derive(Clone, Copy)]
pub struct Total(usize, &'static str);

impl Total {
    pub const STATES: Self = Self(20_000_000, "states");
    pub const MEMBERS: Self = Self(100_000_000, "members in all its families");
    pub const TERMS: Self = Self(200_000_000, "terms in all its sums");

    pub fn admit(self, count: usize, place: &Span) -> Lowered<()> {
        let Self(most, what) = self;
        let fault = || place.error(format!("a model may have at most {most} {what}"));
        if count <= most { Ok(()) } else { Err(fault().help("make its families smaller")) }
    }
}

pub fn too_many_members(symbol: &Symbol, members: usize, place: &Span) -> Diagnostic {
    let cause = format!("`{}` has {members} members, which is too many", symbol.spelled());
    place.error(cause).help(match members > MOST_MEMBERS {
        true => format!("the limit is {MOST_MEMBERS}"),
        false => format!(
            "the limit is {MOST_SINGLE_MEMBERS} if they use each other, hold integrals, \
             or are events, inputs or processes"
        ),
    })
}

impl<'a> Lowering<'a> {
    /// Refuses a model whose ranges alone show that it is too large.
    pub fn refuse_oversized(&mut self) -> Lowered<()> {
        let (mut states, mut all) = (0, 0);
        for symbol in &self.model.symbols {
            let (members, place) = (self.least_members(symbol), &symbol.target.span);
            if members > MOST_MEMBERS {
                return Err(too_many_members(symbol, members, place));
            }
            all += members;
            states += if symbol.kind == Kind::State { members } else { 0 };
            Total::STATES.admit(states, place)?;
            Total::MEMBERS.admit(all, place)?;
        }
        Ok(())
    }

    /// The members in those parts of a family whose indices do not depend on each other.
    pub fn least_members(&mut self, symbol: &'a Symbol) -> usize {
        let sizes = symbol.targets().map(|target| self.plain_size(target).unwrap_or(0));
        sizes.fold(0, usize::saturating_add)
    }

    /// A fault in a range is left to be reported when the family is built.
    fn plain_size(&mut self, target: &'a Target) -> Option<usize> {
        let (mut size, mut bound) = (1usize, Vec::new());
        for index in &target.indices {
            let Index::Each(Binder { name, domain }) = index else { continue };
            size = size.saturating_mul(match domain {
                Domain::Range(range) => {
                    let [first, last] = [&range.first, &range.last].map(|end| {
                        bound.iter().all(|key: &&str| !end.mentions(key)).then_some(())?;
                        Some(i64::from(self.integers(end, &Scope::top()).ok()?[0]))
                    });
                    usize::try_from(last? - first? + 1).ok()?
                }
                Domain::Graph(graph) if graph.indices.is_empty() => {
                    self.network(&graph.name).ok()?.node_count()
                }
                Domain::Graph(_) => return None,
            });
            bound.push(name.key.as_str());
        }
        Some(size)
    }
}
