//! The grammar of expressions, from the loosest operator to the tightest.
//!
//! ```text
//! or  <  and  <  not  <  comparisons  <  + -  <  * /  <  leading -  <  ^
//! operand   = number | "text" | ( expression ) | reference | name( binder, …, expression )
//! reference = name [.name] [[expression, …]] ['] [(expression, …)]
//! binder    = name in first..last | name in graph | name in graph[node]
//! ```

use super::diagnostic::Span;
use super::lexer::Lexeme;
use super::syntax::{Binder, Domain, Expr, Form, Operator, Range, Reference};
use super::tokens::{Parsed, Tokens};

/// Far beyond any paper's formula, and shallow enough for every pass to recurse.
const DEEPEST: usize = 100;

const COMPARISONS: [(&str, Operator); 6] = [
    ("<", Operator::Less),
    ("<=", Operator::AtMost),
    (">", Operator::Greater),
    (">=", Operator::AtLeast),
    ("==", Operator::Equal),
    ("!=", Operator::Unequal),
];

pub(crate) fn parse_expression(text: &Span) -> Parsed<Expr> {
    Tokens::parse_text(text, |tokens| tokens.expression())
}

pub(crate) fn parse_list(text: &Span) -> Parsed<Vec<Expr>> {
    Tokens::parse_text(text, |tokens| tokens.list(",", Tokens::expression))
}

pub(crate) fn parse_reference(text: &Span) -> Parsed<Reference> {
    Tokens::parse_text(text, |tokens| tokens.member())
}

impl Tokens<'_> {
    pub fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|tokens| tokens.chain(&[("or", Operator::Or)], Self::conjunction))
    }

    pub fn range(&mut self) -> Parsed<Range> {
        let first = self.expression()?;
        self.expect("..")?;
        Ok(Range { first, last: self.expression()? })
    }

    pub fn sees_binder(&self, ahead: usize) -> bool {
        self.sees_name(ahead) && self.sees(ahead + 1, "in")
    }

    pub fn binder(&mut self) -> Parsed<Binder> {
        let name = self.name()?;
        self.expect("in")?;
        let first = self.expression()?;
        let domain = match (self.after("..", Self::expression)?, first) {
            (Some(last), first) => Domain::Range(Range { first, last }),
            (None, Expr { form: Form::Reference(graph), .. }) => Domain::Graph(graph),
            _ => return Err(self.expected("`..`").help("a range is written `1..m`")),
        };
        Ok(Binder { name, domain })
    }

    /// A name and its indices.
    pub fn member(&mut self) -> Parsed<Reference> {
        let name = self.name()?;
        let attribute = self.after(".", Self::name)?;
        let indices = self.indices(Self::expression)?;
        let span = self.since(&name.span);
        Ok(Reference { name, attribute, indices, primed: false, arguments: None, span })
    }

    /// `[a, b]` or `[a][b]`, or nothing.
    pub fn indices<T>(&mut self, index: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut indices = Vec::new();
        while self.sees(0, "[") {
            indices.extend(self.bracketed("]", |tokens| tokens.list(",", index))?);
        }
        Ok(indices)
    }

    fn nested(&mut self, rule: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        if self.depth == DEEPEST {
            let cause = format!("this expression is nested more than {DEEPEST} deep");
            return Err(self.here().error(cause).help("name a part of it with `let`"));
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    fn chain(
        &mut self,
        operators: &[(&str, Operator)],
        operand: fn(&mut Self) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let start = self.here();
        let first = operand(self)?;
        let mut rest = Vec::new();
        while let Some(&(_, operator)) = operators.iter().find(|(sign, _)| self.eat(sign)) {
            rest.push((operator, operand(self)?));
        }
        Ok(if rest.is_empty() { first } else { self.node(&start, Form::Chain(first.into(), rest)) })
    }

    fn conjunction(&mut self) -> Parsed<Expr> {
        self.chain(&[("and", Operator::And)], Self::negation)
    }

    fn negation(&mut self) -> Parsed<Expr> {
        let start = self.here();
        let operand_follows = self.rest().get(1).is_some_and(|token| {
            !matches!(token.lexeme, Lexeme::Sign(_)) || token.is_any(&["(", "-"])
        });
        if operand_follows && self.eat("not") {
            let inner = self.nested(Self::negation)?;
            return Ok(self.node(&start, Form::Not(inner.into())));
        }
        self.chain(&COMPARISONS, Self::sum)
    }

    fn sum(&mut self) -> Parsed<Expr> {
        self.chain(&[("+", Operator::Add), ("-", Operator::Subtract)], Self::product)
    }

    fn product(&mut self) -> Parsed<Expr> {
        self.chain(&[("*", Operator::Multiply), ("/", Operator::Divide)], Self::signed)
    }

    fn signed(&mut self) -> Parsed<Expr> {
        let start = self.here();
        if self.eat("-") {
            let inner = self.nested(Self::signed)?;
            return Ok(self.node(&start, Form::Negate(inner.into())));
        }
        if self.eat("+") {
            return self.nested(Self::signed);
        }
        let base = self.operand()?;
        Ok(match self.after("^", |tokens| tokens.nested(Self::signed))? {
            Some(power) => {
                self.node(&start, Form::Chain(base.into(), vec![(Operator::Power, power)]))
            }
            None => base,
        })
    }

    pub fn operand(&mut self) -> Parsed<Expr> {
        let start = self.here();
        let form = match self.peek().map(|token| token.lexeme) {
            Some(Lexeme::Number(value)) if value.is_infinite() => {
                return Err(start.error("this number is too large").help("the largest is 1e308"));
            }
            Some(Lexeme::Number(value)) => Form::Number(value),
            Some(Lexeme::Text) => {
                let mut letters = start.text().chars();
                letters.next();
                letters.next_back();
                Form::Text(letters.as_str().into())
            }
            Some(Lexeme::Sign("(")) => {
                let inner = self.bracketed(")", Self::expression)?;
                return Ok(self.node(&start, inner.form));
            }
            Some(Lexeme::Name) if self.sees(1, "(") && self.sees_binder(2) => return self.over(),
            Some(Lexeme::Name) => return self.reference().map(Expr::from),
            _ => return Err(self.expected("a number, a name or `(`")),
        };
        self.skip();
        Ok(self.node(&start, form))
    }

    fn over(&mut self) -> Parsed<Expr> {
        let function = self.name()?;
        let start = function.span.clone();
        let form = self.bracketed(")", |tokens| {
            let mut binders = Vec::new();
            while tokens.sees_binder(0) {
                binders.push(tokens.binder()?);
                tokens.expect(",")?;
            }
            Ok(Form::Over(function, binders, tokens.expression()?.into()))
        })?;
        Ok(self.node(&start, form))
    }

    fn reference(&mut self) -> Parsed<Reference> {
        let mut reference = self.member()?;
        reference.primed = self.eat("'");
        if self.sees(0, "(") {
            let arguments = self.bracketed(")", |tokens| tokens.list(",", Self::expression))?;
            reference.arguments = Some(arguments);
        }
        reference.span = self.since(&reference.span);
        Ok(reference)
    }

    fn node(&self, start: &Span, form: Form) -> Expr {
        Expr { form, span: self.since(start) }
    }
}
