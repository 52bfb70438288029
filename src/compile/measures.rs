//! Measures: statistics of the continuous solution, and arithmetic on them.

use super::lowering::{Lowered, Lowering};
use super::program::{Measure, Statistic};
use super::scope::Scope;
use crate::language::syntax::{Expr, Reference};
use crate::language::{Kind, Symbol};
use crate::tape::{Bank, Fold, Node};

#[derive(Default)]
pub struct Measures {
    /// Whether the expression being lowered is arithmetic on measures.
    pub is_open: bool,
    pub all: Vec<Measure>,
}

impl<'a> Lowering<'a> {
    /// Lowers a measure to a function of the statistics, which are the given registers.
    pub fn measure(&mut self, expr: &'a Expr) -> Lowered<Node> {
        self.measures.is_open = true;
        let formula = self.lower(expr, &Scope::top());
        self.measures.is_open = false;
        let formula = formula?;
        if self.graph.moves(formula) || !self.graph.is_free_of_states(formula) {
            let remedy = "wrap what changes in final, min, max, mean, integral, first, period, damping or settling";
            return Err(expr
                .span
                .error("a measure must be one number for a whole run")
                .help(remedy));
        }
        Ok(formula)
    }

    pub fn statistic(&mut self, call: &'a Reference, scope: &Scope<'a>) -> Lowered<Node> {
        self.measures.is_open = false;
        let measure = self.new_statistic(call, scope);
        self.measures.is_open = true;
        self.measures.all.push(measure?);
        Ok(self.graph.register(Bank::Given, self.measures.all.len() - 1, 1))
    }

    fn new_statistic(&mut self, call: &'a Reference, scope: &Scope<'a>) -> Lowered<Measure> {
        let name = call.name.key.as_str();
        let statistic = match (name, call.arguments()) {
            ("final", [_]) => Statistic::Final,
            ("min", [_]) => Statistic::Min,
            ("max", [_]) => Statistic::Max,
            ("mean", [_]) => Statistic::Mean,
            ("integral", [_]) => Statistic::Integral,
            ("first", [_]) => Statistic::First,
            ("period", [_]) => Statistic::Period,
            ("damping", [_]) => Statistic::Damping,
            ("settling", [_, band]) => {
                let band = self.lower_above(band, scope, "a band", (0.0, true))?;
                Statistic::Settling { band: self.fix(band) }
            }
            _ => {
                let example = if name == "settling" { "x, 0.01" } else { "x" };
                let error = call.span.error(format!("`{name}` has the wrong number of arguments"));
                return Err(error.help(format!("write it as in `{name}({example})`")));
            }
        };
        let subject = &call.arguments()[0];
        let signal =
            match (self.whole_family(subject).filter(|symbol| symbol.arity() > 0), statistic) {
                (None, Statistic::First) => self.truth(subject, scope)?,
                (None, _) => self.lower(subject, scope)?,
                (Some(symbol), Statistic::Min | Statistic::Max) => {
                    let members = self.all_members(symbol)?;
                    self.graph.fold_all(&members, if name == "min" { Fold::Min } else { Fold::Max })
                }
                (Some(symbol), _) => {
                    let remedy = format!(
                        "name one member, as in `{}[1]`, or take a `sum`",
                        symbol.spelled()
                    );
                    return Err(subject
                        .span
                        .error(format!("`{name}` takes one value, not a family"))
                        .help(remedy));
                }
            };
        let signal = self.with_slopes(signal);
        let states = match statistic {
            Statistic::Period | Statistic::Damping => {
                self.graph.sparsity(&[signal], true, usize::MAX)
            }
            _ => None,
        };
        let states = states.map(|row| row.indices.to_vec()).unwrap_or_default();
        Ok(Measure { statistic, signal, states, origin: call.span.clone() })
    }

    /// The state or the `let` that an expression names with no index.
    pub fn whole_family(&self, expr: &Expr) -> Option<&'a Symbol> {
        let symbol =
            self.model.symbol(&expr.reference().filter(|name| name.is_bare())?.name.key)?;
        matches!(symbol.kind, Kind::State | Kind::Let).then_some(symbol)
    }

    pub fn all_members(&mut self, symbol: &'a Symbol) -> Lowered<Vec<Node>> {
        if symbol.kind == Kind::State {
            self.all_of_state(symbol)
        } else {
            self.all_defined(symbol)
        }
    }
}
