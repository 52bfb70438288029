//! Declared names: their members, and the values of parameters and `let`s.

use std::path::Path;
use std::sync::Arc;

use super::limits::{MOST_MEMBERS, MOST_SINGLE_MEMBERS, too_many_members};
use super::lowering::{Lowered, Lowering};
use super::members::{Column, Members, in_order, label, take};
use super::request::{Setting, Value};
use super::scope::{Scope, has_integral};
use crate::language::syntax::{Expr, Form, Reference};
use crate::language::{Kind, Span, Symbol};
use crate::table::FileError;
use crate::tape::{Bank, Binary, Indices, Node, Op, Pieces};

/// A declared name with its members, in batches that are each lowered at once.
pub struct Family<'a> {
    pub members: Arc<Members>,
    pub batches: Vec<Batch<'a>>,
    pieces: Pieces,
    /// For each member, its place in the batches laid end to end.
    stored_at: Indices,
}

pub struct Batch<'a> {
    /// Which of the symbol's declarations it belongs to.
    pub part: usize,
    pub scope: Scope<'a>,
    pub positions: Indices,
}

impl Family<'_> {
    /// The batch of a member, and its row there.
    pub fn locate(&self, position: u32) -> (usize, u32) {
        self.pieces.locate(self.stored_at[position as usize])
    }
}

impl<'a> Lowering<'a> {
    pub fn family(&mut self, symbol: &'a Symbol) -> Lowered<Arc<Family<'a>>> {
        self.lazily(symbol.id, |this| &mut this.families[symbol.id], |this| this.new_family(symbol))
    }

    fn new_family(&mut self, symbol: &'a Symbol) -> Lowered<Arc<Family<'a>>> {
        let targets: Vec<_> = symbol.targets().collect();
        let one_by_one = symbol.arity() > 0 && self.needs_single_members(symbol);
        let (mut scopes, mut columns) = (Vec::new(), vec![Vec::new(); symbol.arity()]);
        let most = if one_by_one { MOST_SINGLE_MEMBERS } else { MOST_MEMBERS };
        let admit = |members: usize, place: &Span| {
            if members <= most { Ok(()) } else { Err(too_many_members(symbol, members, place)) }
        };
        admit(self.least_members(symbol), &symbol.target.span)?;
        let mut len = 0;
        for (part, target) in targets.iter().enumerate() {
            let (scope, indices) = self.expand_target(&Scope::top(), target)?;
            len += scope.len;
            admit(len, &target.span)?;
            columns.iter_mut().zip(indices).for_each(|(all, more)| all.extend_from_slice(&more));
            scopes.extend(scope.batches(one_by_one).into_iter().map(|scope| (part, scope)));
        }
        let pieces = Pieces::new(scopes.iter().map(|(_, scope)| scope.len));
        let (members, stored_at) =
            Members::sorted(columns.into_iter().map(Column::from).collect(), len);
        if let Some(member) = members.repeated() {
            let place = |member: usize| &targets[scopes[pieces.locate(stored_at[member]).0].0].span;
            let cause = format!("`{}` is declared twice", members.label(symbol.spelled(), member));
            let error = place(member).error(cause).related(place(member - 1), "first here");
            return Err(error.help("make the ranges disjoint"));
        }
        let mut positions = vec![0; len];
        stored_at.iter().zip(0..).for_each(|(&stored, member)| positions[stored as usize] = member);
        let batch = |(index, (part, scope))| Batch {
            part,
            scope,
            positions: positions[pieces.range(index)].into(),
        };
        let batches = scopes.into_iter().enumerate().map(batch).collect();
        Ok(Arc::new(Family { members: members.into(), batches, pieces, stored_at }))
    }

    fn needs_single_members(&self, symbol: &'a Symbol) -> bool {
        match symbol.kind {
            Kind::Process | Kind::Input | Kind::Event => true,
            Kind::Transition | Kind::Graph => false,
            Kind::Parameter | Kind::Let | Kind::State => {
                let mut parts = symbol.parts.iter();
                parts.any(|part| {
                    has_integral(&part.value) || part.history.as_ref().is_some_and(has_integral)
                }) || self.is_recursive(symbol)
            }
        }
    }

    /// Whether members are defined by other members, directly or through other names.
    fn is_recursive(&self, symbol: &'a Symbol) -> bool {
        let (mut pending, mut seen) = (vec![symbol], vec![false; self.model.symbols.len()]);
        while let Some(next) = pending.pop() {
            for part in &next.parts {
                part.value.any(&mut |expr| {
                    let used = expr.reference().and_then(|used| self.model.symbol(&used.name.key));
                    let defines = |used: &&Symbol| used.kind == symbol.kind;
                    pending.extend(
                        used.filter(defines)
                            .filter(|used| !std::mem::replace(&mut seen[used.id], true)),
                    );
                    false
                });
            }
        }
        seen[symbol.id]
    }

    /// The position of the member that `indices` name, for each row of `scope`.
    pub fn positions(
        &mut self,
        symbol: &'a Symbol,
        indices: &[Column],
        scope: &Scope<'a>,
        place: &Span,
    ) -> Lowered<Indices> {
        let members = self.family(symbol)?.members.clone();
        let mut positions = Vec::with_capacity(scope.len);
        for row in 0..scope.len {
            positions.push(members.find(indices, row).ok_or_else(|| {
                let wanted = label(symbol.spelled(), indices, row);
                let error =
                    place.error(format!("`{wanted}` is out of range{}", scope.describe(row)));
                error
                    .related(&symbol.target.span, "declared here")
                    .help(members.describe(symbol.spelled()))
            })?);
        }
        Ok(positions.into())
    }

    /// The symbol that a reference names, and the position of its member for each row of `scope`.
    pub fn resolve(
        &mut self,
        reference: &'a Reference,
        scope: &Scope<'a>,
    ) -> Lowered<(&'a Symbol, Indices)> {
        let (symbol, indices) = (self.symbol(reference), self.indices(reference, scope)?);
        Ok((symbol, self.positions(symbol, &indices, scope, &reference.span)?))
    }

    /// The rows of `scope` for which a reference names a member that exists.
    pub fn rows_in_range(
        &mut self,
        reference: &'a Reference,
        scope: &Scope<'a>,
    ) -> Lowered<Vec<bool>> {
        let (symbol, indices) = (self.symbol(reference), self.indices(reference, scope)?);
        let family = self.family(symbol)?;
        Ok((0..scope.len).map(|row| family.members.find(&indices, row).is_some()).collect())
    }

    fn indices(&mut self, reference: &'a Reference, scope: &Scope<'a>) -> Lowered<Vec<Column>> {
        reference.indices.iter().map(|index| self.integers(index, scope)).collect()
    }

    pub fn symbol(&self, reference: &Reference) -> &'a Symbol {
        self.model.symbol(&reference.name.key).expect("names are checked before compiling")
    }

    /// Some members of a parameter or a `let`.
    pub fn defined(&mut self, symbol: &'a Symbol, positions: &[u32]) -> Lowered<Node> {
        let family = self.family(symbol)?;
        let (needed, places) = family.pieces.narrow(&take(&family.stored_at, positions));
        let mut parts = Vec::new();
        for &batch in &needed {
            parts.push(self.batch_value(symbol, &family, batch)?);
        }
        if parts.len() > 1 {
            for (part, &batch) in parts.iter_mut().zip(&needed) {
                *part = self.graph.widen(*part, family.batches[batch].scope.len);
            }
        }
        let whole = self.graph.concat(&parts);
        Ok(self.graph.pick(whole, places))
    }

    /// All members of a parameter or a `let`, in order.
    pub fn all_defined(&mut self, symbol: &'a Symbol) -> Lowered<Vec<Node>> {
        let family = self.family(symbol)?;
        let mut values = Vec::new();
        for (index, batch) in family.batches.iter().enumerate() {
            values.push((batch.positions.clone(), self.batch_value(symbol, &family, index)?));
        }
        Ok(in_order(&mut self.graph, values))
    }

    fn batch_value(
        &mut self,
        symbol: &'a Symbol,
        family: &Family<'a>,
        index: usize,
    ) -> Lowered<Node> {
        let batch = &family.batches[index];
        self.lazily(
            symbol.id,
            |this| this.values.entry((symbol.id, index)).or_default(),
            |this| match symbol.kind {
                Kind::Parameter => this.parameter(symbol, batch),
                _ => this.lower(&symbol.parts[batch.part].value, &batch.scope),
            },
        )
    }

    fn parameter(&mut self, symbol: &'a Symbol, batch: &Batch<'a>) -> Lowered<Node> {
        let definition = &symbol.parts[batch.part].value;
        let mut value = match self
            .settings(symbol)
            .find(|setting| setting.target.indices.is_empty())
        {
            Some(setting) => self.setting(setting, batch)?,
            None => self.lower_static(definition, &batch.scope, "a parameter, unlike a `let`,")?,
        };
        for setting in self.settings(symbol).filter(|setting| !setting.target.indices.is_empty()) {
            let member = self.resolve(&setting.target, &Scope::top())?.1[0];
            let is_it = batch.positions.iter().map(|&position| f64::from(position == member));
            let (is_it, new) = (self.graph.data(is_it.collect()), self.setting(setting, batch)?);
            value = self.graph.select(is_it, new, value);
        }
        let value =
            self.graph.insert(Op::Parameter(symbol.id as u32), &[value], self.graph.len(value));
        self.require(
            value,
            |graph, value| graph.binary(Binary::Equal, value, value),
            |_| {
                let error =
                    definition.span.error(format!("`{}` is not a number", symbol.spelled()));
                error.help("look for 0/0, or the root or logarithm of a negative number")
            },
        )?;
        Ok(value)
    }

    fn settings(&self, symbol: &Symbol) -> impl Iterator<Item = &'a Setting> + use<'a> {
        let id = symbol.id;
        self.request.settings.iter().filter(move |setting| setting.symbol == id)
    }

    fn setting(&mut self, setting: &'a Setting, batch: &Batch<'a>) -> Lowered<Node> {
        match &setting.value {
            Value::Fixed(expr) => self.lower_static(expr, &Scope::top(), "a parameter"),
            Value::Varied(register) => Ok(self.graph.register(Bank::Varied, *register, 1)),
            Value::Choice(_, choices) => Err(misplaced_text(&choices[0].span)),
            Value::Members(values) => {
                self.require_members(setting, values.len())?;
                Ok(self.graph.data(take(values, &batch.positions)))
            }
            Value::VariedMembers(registers) => {
                self.require_members(setting, registers.len())?;
                let all = self.graph.register(Bank::Varied, registers.start, registers.len());
                Ok(self.graph.pick(all, batch.positions.clone()))
            }
        }
    }

    fn require_members(&mut self, setting: &Setting, count: usize) -> Lowered<()> {
        let symbol = &self.model.symbols[setting.symbol];
        let (members, name) = (self.family(symbol)?.members.clone(), symbol.spelled());
        let (wanted, remedy) = match (symbol.arity(), members.len()) {
            (_, len) if len == count => return Ok(()),
            (0, _) => ("one number".into(), "to try several, sweep it".into()),
            (_, len) => (format!("{len} numbers"), members.describe(name)),
        };
        let cause = format!("`{name}` takes {wanted}, and was given {count}");
        Err(setting.target.span.error(cause).help(remedy))
    }

    /// What was given on the command line for a graph or a text parameter, or else its definition.
    pub fn chosen(&mut self, symbol: &'a Symbol, position: u32) -> Lowered<&'a Expr> {
        let family = self.family(symbol)?;
        let mut chosen = &symbol.parts[family.batches[family.locate(position).0].part].value;
        let mut settings: Vec<_> = self.settings(symbol).collect();
        settings.sort_by_key(|setting| setting.target.indices.len());
        for setting in settings {
            let target = &setting.target;
            if target.indices.is_empty() || self.resolve(target, &Scope::top())?.1[0] == position {
                chosen = match &setting.value {
                    Value::Fixed(expr) => expr,
                    Value::Choice(register, choices) => {
                        let choice = self.graph.register(Bank::Varied, *register, 1);
                        &choices[self.pin(choice)[0] as usize]
                    }
                    Value::Varied(_) | Value::Members(_) | Value::VariedMembers(_) => chosen,
                };
            }
        }
        Ok(chosen)
    }

    /// Reads the file that an expression names.
    pub fn read_file<T>(
        &mut self,
        name: &'a Expr,
        scope: &Scope<'a>,
        read: impl FnOnce(&Path) -> Result<T, FileError>,
    ) -> Lowered<T> {
        let (file, place) = self.text(name, scope)?;
        self.files.push(place.resolve(file));
        read(&place.resolve(file)).map_err(|error| place.error(error.to_string()))
    }

    /// A file's or a column's name, with the place that wrote it.
    pub fn text(&mut self, mut expr: &'a Expr, scope: &Scope<'a>) -> Lowered<(&'a str, &'a Span)> {
        for _ in 0..=self.model.symbols.len() {
            match &expr.form {
                Form::Text(text) => return Ok((text, &expr.span)),
                Form::Reference(reference) if self.model.is_text(expr) => {
                    let (symbol, positions) = self.resolve(reference, scope)?;
                    expr = self.chosen(symbol, positions[0])?;
                }
                _ => break,
            }
        }
        Err(expr.span.error("expected text").help("put it in quotes, or name a text parameter"))
    }
}

pub fn misplaced_text(place: &Span) -> crate::language::Diagnostic {
    place.error("expected a number, found text").help("text can only name a file or a column")
}
