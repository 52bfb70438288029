//! Properties as measures of how narrowly they hold, and the ranges that they are checked over.

use super::lowering::{Lowered, Lowering};
use super::program::{Measure, Statistic};
use super::request::Request;
use super::scope::Scope;
use crate::language::syntax::{Claim, Expr, Form, Operator, Property};
use crate::language::{Diagnostic, Kind, Span};
use crate::tape::{Bank, Binary, Fold, Node, Unary};

/// The columns that one subject of a property has.
pub const GOAL_COLUMNS: usize = 6;

/// A parameter that declares a range, or a family that does, as one.
#[derive(Clone, Debug)]
pub struct DeclaredRange {
    pub symbol: usize,
    pub bounds: [f64; 2],
    /// Its value as the model stands, or that of its first member.
    pub default: f64,
}

impl Request {
    /// The ranges of all parameters, as the settings leave them.
    pub fn ranges(&self) -> Result<Vec<DeclaredRange>, Diagnostic> {
        let unknown = vec![f64::NAN; self.settings.len()];
        let (mut lowering, mut ranges) = (Lowering::new(self, &unknown), Vec::new());
        for symbol in lowering.model.symbols_of(Kind::Parameter) {
            let Some(range) = &symbol.parts[0].range else { continue };
            let family = lowering.family(symbol)?;
            let Some(batch) = family.batches.first() else { continue };
            let mut bound = |expr| {
                lowering
                    .lower_above(expr, &batch.scope, "the end of a range", (f64::MIN, false))
                    .map(|node| lowering.peek(node)[0])
            };
            let bounds = [bound(&range.first)?, bound(&range.last)?];
            if bounds[0] > bounds[1] {
                return Err(range
                    .first
                    .span
                    .through(&range.last.span)
                    .error("this range is reversed")
                    .help("put the smaller end first"));
            }
            let default = lowering.defined(symbol, &[0])?;
            ranges.push(DeclaredRange {
                symbol: symbol.id,
                bounds,
                default: lowering.peek(default)[0],
            });
        }
        Ok(ranges)
    }

    /// Whether every `assume` holds at a point.
    pub fn assumes(&self, varied: &[f64]) -> Result<bool, Diagnostic> {
        let mut lowering = Lowering::new(self, varied);
        for condition in &lowering.model.assumptions {
            let holds = lowering.lower_static(condition, &Scope::top(), "an assumption")?;
            let truth = lowering.peek(holds)[0];
            if truth == 0.0 || truth.is_nan() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl<'a> Lowering<'a> {
    /// The values that a subject stands for: one, or a whole family.
    fn subject(&mut self, subject: &'a Expr) -> Lowered<Vec<Node>> {
        let values = match self.whole_family(subject) {
            Some(symbol) => self.all_members(symbol)?,
            None => vec![self.lower(subject, &Scope::top())?],
        };
        Ok(values.into_iter().map(|value| self.with_slopes(value)).collect())
    }

    /// For each subject: its least margin, which is negative where the property fails; the time of
    /// that; its size; its depth; the value to report; and when a condition first fails.
    pub fn goals(&mut self, property: &'a Property) -> Lowered<Vec<Node>> {
        let mut columns = Vec::new();
        for subject in &property.subjects {
            let (values, place) = (self.subject(subject)?, &subject.span);
            let (mut margin, mut size) =
                (self.graph.fold_all(&values, Fold::Min), self.largest(&values));
            let mut first_false = self.graph.constant(f64::NAN);
            if property.claim == Claim::Always {
                let fails = self.graph.not(margin);
                first_false = self.tally(Statistic::First, fails, place);
                let mut sides = Vec::new();
                let slack = self.slack(subject, &mut sides)?;
                let sides: Vec<_> = sides.into_iter().map(|side| self.with_slopes(side)).collect();
                (margin, size) = (self.with_slopes(slack), self.largest(&sides));
            }
            let [mut low, mut when] = [Statistic::Min, Statistic::TimeOfMin]
                .map(|statistic| self.tally(statistic, margin, place));
            let (mut value, mut shortfall) = (low, margin);
            if property.claim == Claim::Conserved {
                if self.graph.total_len(&values) != 1 {
                    return Err(place
                        .error("one value is conserved, not a family")
                        .help("take a `sum`"));
                }
                let negated = self.graph.negate(margin);
                let [high, when_high] = [Statistic::Min, Statistic::TimeOfMin]
                    .map(|statistic| self.tally(statistic, negated, place));
                // The later extreme is the one that it has moved to.
                let (is_rise, highest) =
                    (self.graph.binary(Binary::Less, when, when_high), self.graph.negate(high));
                (value, when) = (
                    self.graph.select(is_rise, highest, low),
                    self.graph.select(is_rise, when_high, when),
                );
                (low, shortfall) = (self.graph.add(low, high), self.graph.constant(0.0));
                // A total may be near zero while its terms are not.
                let terms = self.graph.reachable(&values, |_| true).into_iter().filter(|&node| {
                    matches!(
                        self.graph.op(node),
                        crate::tape::Op::Register(Bank::State | Bank::Discrete, _)
                    )
                });
                size = self.largest(&terms.chain(values).collect::<Vec<_>>());
            }
            columns.extend([
                low,
                when,
                self.tally(Statistic::Size, size, place),
                self.tally(Statistic::Depth, shortfall, place),
                value,
                first_false,
            ]);
        }
        Ok(columns)
    }

    fn tally(&mut self, statistic: Statistic, signal: Node, origin: &Span) -> Node {
        self.measures.all.push(Measure {
            statistic,
            signal,
            states: Vec::new(),
            origin: origin.clone(),
        });
        self.graph.register(Bank::Given, self.measures.all.len() - 1, 1)
    }

    /// The largest of some values and of their terms, whose rounding they keep where those cancel.
    fn largest(&mut self, values: &[Node]) -> Node {
        let terms: Vec<_> = values.iter().flat_map(|&value| self.graph.with_terms(value)).collect();
        let sizes: Vec<_> = terms.into_iter().map(|it| self.graph.unary(Unary::Abs, it)).collect();
        let zero = self.graph.constant(0.0);
        self.graph.fold_all(&[sizes, vec![zero]].concat(), Fold::Max)
    }

    /// By how much a condition holds, or else fails. Notes the values that it compares.
    fn slack(&mut self, condition: &'a Expr, sides: &mut Vec<Node>) -> Lowered<Node> {
        let (top, mut slacks) = (Scope::top(), Vec::new());
        match &condition.form {
            Form::Not(inner) => {
                return self.slack(inner, sides).map(|slack| self.graph.negate(slack));
            }
            Form::Chain(first, rest) if matches!(rest[0].0, Operator::And | Operator::Or) => {
                for part in std::iter::once(&**first).chain(rest.iter().map(|(_, part)| part)) {
                    slacks.push(self.slack(part, sides)?);
                }
                return Ok(self.graph.fold_all(
                    &slacks,
                    if rest[0].0 == Operator::And { Fold::Min } else { Fold::Max },
                ));
            }
            Form::Chain(first, rest) if rest[0].0.compares() => {
                let mut left = self.lower(first, &top)?;
                for (operator, operand) in rest {
                    let right = self.lower(operand, &top)?;
                    let rise = self.graph.subtract(right, left);
                    if *operator == Operator::Unequal && self.graph.moves(rise) {
                        return Err(condition
                            .span
                            .error("a continuous value passes a number in an instant")
                            .help("say which side it stays on, with `<` or `>`"));
                    }
                    let gap = if matches!(operator, Operator::Equal | Operator::Unequal) {
                        self.graph.unary(Unary::Abs, rise)
                    } else {
                        rise
                    };
                    let is_reversed =
                        matches!(operator, Operator::Greater | Operator::AtLeast | Operator::Equal);
                    slacks.push(if is_reversed { self.graph.negate(gap) } else { gap });
                    sides.extend([std::mem::replace(&mut left, right), right]);
                }
            }
            Form::Chain(..) => {
                return Err(condition
                    .span
                    .error("this is a number, and not a condition")
                    .help("compare it, as in `always x > 2`"));
            }
            _ => {
                let truth = self.truth(condition, &top)?;
                slacks.push(self.graph.with(Binary::Subtract, truth, 0.5));
            }
        }
        Ok(self.graph.fold_all(&slacks, Fold::Min))
    }
}
