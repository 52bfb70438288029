//! Lowers expressions to nodes of the graph, for all the members of a scope at once.

use super::definitions::misplaced_text;
use super::limits::{MOST_TERMS, Total};
use super::lowering::{Lowered, Lowering};
use super::members::in_order;
use super::scope::{Binding, Scope, has_integral};
use crate::language::syntax::{Binder, Domain, Expr, Form, Name, Operator, Reference};
use crate::language::{Function, Kind, Span};
use crate::tape::{Bank, Binary, Fold, Graph, Indices, Node, Op, Pattern, Unary, deep};

/// The most operations in a model, counting an array as one.
const MOST_NODES: usize = 1_000_000;

/// Integrals are told apart by one bit each.
const MOST_INTEGRALS: usize = 64;

/// Marks the NaN that stands for a member out of range, in a branch that may not be taken.
pub const OUT_OF_RANGE: u32 = 1 << 31;

impl<'a> Lowering<'a> {
    pub fn lower(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Lowered<Node> {
        if self.graph.size() > MOST_NODES {
            let cause = format!("the model has more than {MOST_NODES} operations when written out");
            return Err(expr.span.error(cause).help("make its families smaller"));
        }
        let node = deep(|| match &expr.form {
            Form::Number(value) => Ok(self.graph.constant(*value)),
            Form::Text(_) => Err(misplaced_text(&expr.span)),
            Form::Negate(inner) => self.lower(inner, scope).map(|x| self.graph.negate(x)),
            Form::Not(inner) => self.lower(inner, scope).map(|x| self.graph.not(x)),
            Form::Chain(first, rest) if rest[0].0.compares() => {
                self.comparisons(first, rest, scope)
            }
            Form::Chain(first, rest) => self.chain(first, rest, scope),
            // A total that all members share is taken once, and not once for each.
            Form::Over(..) if scope.len > 1 && !scope.affects(expr) => {
                self.lower(expr, &scope.of_rows(&[0]))
            }
            Form::Over(function, binders, body) => self.over(function, binders, body, scope),
            Form::Reference(reference) => self.reference(reference, scope),
        })?;
        self.graph.credit(node, &expr.span);
        Ok(node)
    }

    fn chain(
        &mut self,
        first: &'a Expr,
        rest: &'a [(Operator, Expr)],
        scope: &Scope<'a>,
    ) -> Lowered<Node> {
        let mut total = self.lower(first, scope)?;
        for (operator, operand) in rest {
            let op = match operator {
                Operator::And | Operator::Or => {
                    let decides = *operator == Operator::Or;
                    total =
                        self.branch(total, scope, |this, holds, scope| match holds == decides {
                            true => Ok(this.graph.constant(f64::from(holds))),
                            false => this.truth(operand, scope),
                        })?;
                    continue;
                }
                Operator::Add => Binary::Add,
                Operator::Subtract => Binary::Subtract,
                Operator::Multiply => Binary::Multiply,
                Operator::Divide => Binary::Divide,
                _ => Binary::Power,
            };
            let mut next = self.lower(operand, scope)?;
            if op == Binary::Power && !self.graph.is_static(total) {
                next = self.exponent(next);
            }
            total = self.graph.binary(op, total, next);
            self.graph.credit(total, &first.span.through(&operand.span));
        }
        Ok(total)
    }

    /// An exponent such as the parameter in `x^d` is pinned if that turns the power into products.
    fn exponent(&mut self, exponent: Node) -> Node {
        if !self.graph.is_static(exponent) || self.graph.len(exponent) > 1 {
            return exponent;
        }
        let is_simple = self.graph.simple_power_test(exponent);
        if self.pin(is_simple)[0] != 1.0 {
            return exponent;
        }
        let value = self.pin(exponent)[0];
        self.graph.constant(value)
    }

    /// 1 where `expr` is not zero, and otherwise 0.
    pub fn truth(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Lowered<Node> {
        let (value, yes) = (self.lower(expr, scope)?, self.graph.constant(1.0));
        Ok(if is_condition(expr) { value } else { self.graph.and(value, yes) })
    }

    /// `a < b < c` means `a < b and b < c`.
    fn comparisons(
        &mut self,
        first: &'a Expr,
        rest: &'a [(Operator, Expr)],
        scope: &Scope<'a>,
    ) -> Lowered<Node> {
        let (mut left, mut all) = (self.lower(first, scope)?, self.graph.constant(1.0));
        for (operator, operand) in rest {
            let right = self.lower(operand, scope)?;
            let mut holds = match operator {
                Operator::Less => self.graph.binary(Binary::Less, left, right),
                Operator::AtMost => self.graph.binary(Binary::AtMost, left, right),
                Operator::Greater => self.graph.binary(Binary::Less, right, left),
                Operator::AtLeast => self.graph.binary(Binary::AtMost, right, left),
                _ => self.graph.binary(Binary::Equal, left, right),
            };
            if *operator == Operator::Unequal {
                holds = self.graph.not(holds);
            }
            self.graph.credit(holds, &first.span.through(&operand.span));
            (left, all) = (right, self.graph.and(all, holds));
        }
        Ok(all)
    }

    /// Chooses between the two values of `side`. If parameters decide, each side is lowered only
    /// for the members that take it.
    fn branch(
        &mut self,
        condition: Node,
        scope: &Scope<'a>,
        mut side: impl FnMut(&mut Self, bool, &Scope<'a>) -> Lowered<Node>,
    ) -> Lowered<Node> {
        if self.graph.is_static(condition) {
            let fails = self.graph.not(condition);
            let fails = self.choose(fails);
            if !fails.iter().any(|truth| truth.is_nan()) {
                let holds: Vec<_> = fails.iter().map(|&truth| truth == 0.0).collect();
                return self.by_member(&holds, scope, side);
            }
        }
        let mut doubtful = scope.clone();
        doubtful.doubtful = true;
        let (then, otherwise) = (side(self, true, &doubtful)?, side(self, false, &doubtful)?);
        Ok(self.graph.select(condition, then, otherwise))
    }

    fn by_member(
        &mut self,
        holds: &[bool],
        scope: &Scope<'a>,
        mut side: impl FnMut(&mut Self, bool, &Scope<'a>) -> Lowered<Node>,
    ) -> Lowered<Node> {
        if holds.iter().all(|&other| other == holds[0]) {
            return side(self, holds[0], scope);
        }
        let mut sides = Vec::new();
        for truth in [true, false] {
            let rows: Indices =
                (0..scope.len as u32).filter(|&row| holds[row as usize] == truth).collect();
            let value = side(self, truth, &scope.of_rows(&rows))?;
            sides.push((rows, value));
        }
        if sides.iter().all(|&(_, value)| self.graph.len(value) == 1) {
            let mask = self.graph.data(holds.iter().map(|&truth| f64::from(truth)).collect());
            return Ok(self.graph.select(mask, sides[0].1, sides[1].1));
        }
        let parts = in_order(&mut self.graph, sides);
        Ok(self.graph.concat(&parts))
    }

    fn over(
        &mut self,
        function: &'a Name,
        binders: &'a [Binder],
        body: &'a Expr,
        scope: &Scope<'a>,
    ) -> Lowered<Node> {
        let fold = match function.key.as_str() {
            "sum" => Fold::Sum,
            "min" => Fold::Min,
            "max" => Fold::Max,
            _ => return self.each_member(scope, |this, scope| this.integral(binders, body, scope)),
        };
        let (inner, starts) = self.expand(scope, binders, MOST_TERMS)?;
        self.terms += inner.len;
        Total::TERMS.admit(self.terms, &function.span)?;
        if scope.len == 1 {
            let mut terms = Vec::new();
            for batch in inner.batches(has_integral(body)) {
                let term = self.lower(body, &batch)?;
                terms.push(self.graph.widen(term, batch.len));
            }
            return Ok(self.graph.fold_all(&terms, fold));
        }
        if inner.len == 0 {
            return Ok(self.graph.constant(fold.identity()));
        }
        let terms = self.lower(body, &inner)?;
        let rows = Pattern { indices: (0..inner.len as u32).collect(), starts: Some(starts) };
        Ok(self.graph.fold(terms, rows, fold))
    }

    /// Lowers something that has no array form once for each member.
    pub fn each_member(
        &mut self,
        scope: &Scope<'a>,
        mut lower: impl FnMut(&mut Self, &Scope<'a>) -> Lowered<Node>,
    ) -> Lowered<Node> {
        let members = scope
            .singles()
            .iter()
            .map(|single| lower(self, single))
            .collect::<Lowered<Vec<_>>>()?;
        Ok(self.graph.concat(&members))
    }

    fn integral(
        &mut self,
        binders: &'a [Binder],
        body: &'a Expr,
        scope: &Scope<'a>,
    ) -> Lowered<Node> {
        let [Binder { name, domain: Domain::Range(range) }, inner @ ..] = binders else {
            let value = self.lower(body, scope)?;
            return Ok(self.graph.element(value, 0, &mut self.elements));
        };
        let variable = self.variable_of(&name.span)?;
        let mut operands = Vec::new();
        for limit in [&range.first, &range.last] {
            let node = self.lower(limit, scope)?;
            if self.graph.as_constant(node).is_some_and(f64::is_infinite) {
                let remedy = "end the window where the kernel has died away, as in `t-20..t`";
                return Err(limit.span.error("an integral needs finite limits").help(remedy));
            }
            operands.push(self.graph.element(node, 0, &mut self.elements));
        }
        let bound = Binding::Value(self.graph.register(Bank::Bound(variable), 0, 1));
        operands.push(self.integral(inner, body, &scope.clone().with(&name.key, bound))?);
        let is_direct = |graph: &Graph, node| {
            graph.uses_variable(node, variable) && !matches!(graph.op(node), Op::Integral(_))
        };
        let breaks = self.graph.breaks(&operands[2..], is_direct);
        operands.extend(breaks);
        Ok(self.graph.insert(Op::Integral(variable), &operands, 1))
    }

    fn variable_of(&mut self, binder: &Span) -> Lowered<u8> {
        let variable =
            self.integrals.iter().position(|known| known == binder).unwrap_or_else(|| {
                self.integrals.push(binder.clone());
                self.integrals.len() - 1
            });
        if variable >= MOST_INTEGRALS {
            let cause = format!("a model may have at most {MOST_INTEGRALS} integrals");
            return Err(binder.error(cause).help("write like ones as one family"));
        }
        Ok(variable as u8)
    }

    fn reference(&mut self, reference: &'a Reference, scope: &Scope<'a>) -> Lowered<Node> {
        let key = reference.name.key.as_str();
        if self.measures.is_open && self.model.is_measure(reference) {
            return self.each_member(scope, |this, scope| this.statistic(reference, scope));
        }
        match (scope.get(key), self.model.symbol(key), Function::named(key)) {
            (Some(Binding::Value(node)), ..) => Ok(*node),
            (Some(Binding::Index(column)), ..) => {
                Ok(self.graph.data(column.iter().map(|&index| f64::from(index)).collect()))
            }
            (None, Some(symbol), _) if symbol.kind == Kind::Graph => {
                self.attribute(reference, None, scope)
            }
            (None, Some(_), _) if scope.doubtful && !reference.indices.is_empty() => {
                let exists = self.rows_in_range(reference, scope)?;
                self.by_member(&exists, scope, |this, exists, scope| match exists {
                    true => this.declared(reference, scope),
                    false => Ok(out_of_range(&mut this.graph, &reference.span)),
                })
            }
            (None, Some(_), _) => self.declared(reference, scope),
            (None, None, Some(function)) => self.call(function, reference.arguments(), scope),
            (None, None, None) if key == "t" => Ok(self.graph.time()),
            _ => Err(reference
                .span
                .error(format!("`{key}` cannot be used here"))
                .help("write a number")),
        }
    }

    fn declared(&mut self, reference: &'a Reference, scope: &Scope<'a>) -> Lowered<Node> {
        let (symbol, positions) = self.resolve(reference, scope)?;
        let mut value = match symbol.kind {
            Kind::State => self.state(symbol, &positions)?,
            Kind::Input => self.input(symbol, &positions)?,
            Kind::Process => return self.arrived(reference, scope),
            _ => self.defined(symbol, &positions)?,
        };
        if reference.primed {
            value = self.graph.slope(value);
        }
        match reference.arguments() {
            [time] => {
                let node = self.lower(time, scope)?;
                self.graph.credit(node, &time.span);
                self.delayed(value, node, &reference.span)
            }
            _ => Ok(value),
        }
    }

    fn call(
        &mut self,
        function: Function,
        arguments: &'a [Expr],
        scope: &Scope<'a>,
    ) -> Lowered<Node> {
        let named = || arguments[0].reference().expect("names are checked before compiling");
        let op = match function {
            Function::Pi => return Ok(self.graph.constant(std::f64::consts::PI)),
            Function::Infinity => return Ok(self.graph.constant(f64::INFINITY)),
            Function::If => {
                let condition = self.lower(&arguments[0], scope)?;
                let side = |holds| &arguments[if holds { 1 } else { 2 }];
                return self
                    .branch(condition, scope, |this, holds, scope| this.lower(side(holds), scope));
            }
            Function::Min | Function::Max => {
                let op = if function == Function::Min { Binary::Min } else { Binary::Max };
                let mut best = self.lower(&arguments[0], scope)?;
                for argument in &arguments[1..] {
                    let next = self.lower(argument, scope)?;
                    best = self.graph.binary(op, best, next);
                }
                return Ok(best);
            }
            Function::Ceil => {
                let x = self.lower(&arguments[0], scope)?;
                let below = self.graph.negate(x);
                let floor = self.graph.unary(Unary::Floor, below);
                return Ok(self.graph.negate(floor));
            }
            Function::Degree => return self.degree(&named().name, &arguments[1], scope),
            Function::Nodes => {
                let nodes = self.network(&named().name)?.node_count();
                return Ok(self.graph.constant(nodes as f64));
            }
            Function::Default => return self.attribute(named(), Some(&arguments[1]), scope),
            Function::Pending => {
                let (symbol, positions) = self.resolve(named(), scope)?;
                return self.pending(symbol, &positions);
            }
            Function::Abs => Unary::Abs,
            Function::Floor => Unary::Floor,
            Function::Sqrt => Unary::Sqrt,
            Function::Exp => Unary::Exp,
            Function::Log => Unary::Log,
            Function::Sin => Unary::Sin,
            Function::Cos => Unary::Cos,
            Function::Tan => Unary::Tan,
            Function::Atan => Unary::Atan,
            Function::Tanh => Unary::Tanh,
        };
        let x = self.lower(&arguments[0], scope)?;
        Ok(self.graph.unary(op, x))
    }
}

/// Whether an expression is true or false by its form.
fn is_condition(expr: &Expr) -> bool {
    match &expr.form {
        Form::Not(_) => true,
        Form::Chain(_, rest) => {
            rest[0].0.compares() || matches!(rest[0].0, Operator::And | Operator::Or)
        }
        _ => false,
    }
}

fn out_of_range(graph: &mut Graph, place: &Span) -> Node {
    let nan = graph.constant(f64::NAN);
    let node = graph.insert(Op::Parameter(OUT_OF_RANGE | place.range.start as u32), &[nan], 1);
    graph.credit(node, place);
    node
}
