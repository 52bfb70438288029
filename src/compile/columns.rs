//! What a solve writes: its columns, or its measures.

use super::lowering::{Lowered, Lowering};
use super::request::{Rows, Task};
use super::scope::Scope;
use crate::language::syntax::{Expr, Reference};
use crate::language::{Diagnostic, Kind, Symbol};
use crate::tape::Node;

impl<'a> Lowering<'a> {
    /// The names and the values of the columns, or of the measures.
    pub fn results(&mut self) -> (Vec<String>, Vec<Node>) {
        let (request, model) = (self.request, self.model);
        let (mut names, mut nodes) = (Vec::new(), Vec::new());
        let mut add = |this: &mut Self, columns: Lowered<(Vec<String>, Vec<Node>)>| {
            let (more_names, more_nodes) = this.faults.keep(columns).unwrap_or_default();
            names.extend(more_names);
            nodes.extend(more_nodes.into_iter().map(|node| this.with_slopes(node)));
        };
        if let Task::Goals(property) = &request.task {
            let goals = self.goals(property).map(|goals| (vec![String::new(); goals.len()], goals));
            add(self, goals);
        } else if let Task::Subjects(property) = &request.task {
            for symbol in model.symbols_of(Kind::State).filter(|_| property.subjects.is_empty()) {
                let columns = self.family_columns(symbol);
                add(self, columns);
            }
            for subject in &property.subjects {
                let columns = self.shown_columns(subject);
                add(self, columns);
            }
        } else if let Task::States = request.task {
            let columns = self.state_columns();
            add(self, Ok(columns));
        } else if request.rows == Rows::Never {
            for (name, expr) in &request.measures {
                let formula = self.measure(expr).map(|formula| (vec![name.clone()], vec![formula]));
                add(self, formula);
            }
        } else if request.show.is_empty() {
            for symbol in model.symbols_of(Kind::State).chain(model.symbols_of(Kind::Let)) {
                let columns = self.family_columns(symbol);
                add(self, columns);
            }
        } else {
            for expr in &request.show {
                let columns = self.shown_columns(expr);
                add(self, columns);
            }
        }
        if model.symbols_of(Kind::State).chain(model.symbols_of(Kind::Let)).next().is_none() {
            let remedy = "declare one with its equation, as in `state x = 1` and `x' = -x`";
            self.faults.push(Diagnostic::new("the model has no state").help(remedy));
        }
        (names, nodes)
    }

    fn family_columns(&mut self, symbol: &'a Symbol) -> Lowered<(Vec<String>, Vec<Node>)> {
        let members = self.family(symbol)?.members.clone();
        let names = (0..members.len()).map(|member| members.label(symbol.spelled(), member));
        Ok((names.collect(), self.all_members(symbol)?))
    }

    fn shown_columns(&mut self, expr: &'a Expr) -> Lowered<(Vec<String>, Vec<Node>)> {
        if let Some(symbol) = self.whole_family(expr) {
            return self.family_columns(symbol);
        }
        let mut name = expr.span.one_line();
        let is_member = |member: &&Reference| {
            !member.indices.is_empty()
                && member.attribute.is_none()
                && member.arguments.is_none()
                && !member.primed
        };
        if let Some(member) = expr.reference().filter(is_member) {
            let (symbol, positions) = self.resolve(member, &Scope::top())?;
            name = self.family(symbol)?.members.label(symbol.spelled(), positions[0] as usize);
        }
        Ok((vec![name], vec![self.lower(expr, &Scope::top())?]))
    }
}
