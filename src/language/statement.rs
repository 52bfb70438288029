//! The grammar of statements. A keyword is one only in its place, so any word can be a name.

use super::diagnostic::{Diagnostic, Diagnostics, Span};
use super::lexer::{Lexeme, starts_equation, statements, target_length, tokenize};
use super::model::Kind;
use super::syntax::{
    Amount, Assignment, Claim, Declaration, Event, Expr, Index, Name, Property, Range, Target,
    Transition, Trigger,
};
use super::tokens::{Parsed, Tokens};

pub(super) enum Statement {
    Declaration(Kind, Declaration),
    Equation(Assignment),
    Transition(Transition),
    Event(Event),
    Time(Range),
    Check(Property),
    Assume(Expr),
    /// A declaration with a syntax error. Its name is known, so its uses are not errors too.
    Broken(Name),
}

const DECLARATIONS: [(&str, Kind); 6] = [
    ("param", Kind::Parameter),
    ("state", Kind::State),
    ("let", Kind::Let),
    ("process", Kind::Process),
    ("input", Kind::Input),
    ("graph", Kind::Graph),
];

const TRIGGERS: [&str; 4] = ["at", "every", "when", "on"];

const CLAIMS: [(&str, Claim); 4] = [
    ("nonnegative", Claim::Nonnegative),
    ("conserved", Claim::Conserved),
    ("converges", Claim::Converges),
    ("always", Claim::Always),
];

/// Parses every statement, going on after one that is broken.
pub(super) fn parse_file(text: &Span, faults: &mut Diagnostics) -> Vec<Statement> {
    let tokens = tokenize(text);
    let parse = |tokens| {
        faults.keep(Tokens::parse(tokens, Tokens::statement)).or_else(|| {
            let name = Tokens::parse(tokens.get(1..2)?, Tokens::name).ok()?;
            Some(Statement::Broken(name))
        })
    };
    statements(&tokens).into_iter().filter_map(parse).collect()
}

pub(crate) fn parse_property(text: &Span) -> Parsed<Property> {
    Tokens::parse_text(text, |tokens| tokens.property())
}

impl Tokens<'_> {
    fn statement(&mut self) -> Parsed<Statement> {
        if starts_equation(self.rest()) {
            let target = self.target()?;
            self.expect("'")?;
            return self.assignment_to(target).map(Statement::Equation);
        }
        if self.rest().iter().any(|token| token.is("->")) {
            return self.transition().map(Statement::Transition);
        }
        let label = self.label()?;
        if label.is_some() || TRIGGERS.iter().any(|word| self.sees(0, word)) {
            return self.event(label).map(Statement::Event);
        }
        if let Some(&(_, kind)) = DECLARATIONS.iter().find(|(word, _)| self.eat(word)) {
            Ok(Statement::Declaration(kind, self.declaration(kind)?))
        } else if self.eat("time") {
            self.range().map(Statement::Time)
        } else if self.eat("check") {
            self.property().map(Statement::Check)
        } else if self.eat("assume") {
            self.expression().map(Statement::Assume)
        } else {
            Err(self.unknown_statement())
        }
    }

    fn unknown_statement(&self) -> Diagnostic {
        let (place, after_target) = (self.here(), target_length(self.rest()));
        let word = place.text();
        let error = place.error(format!("a statement cannot start with `{word}` in this way"));
        let keywords = DECLARATIONS.iter().map(|(word, _)| *word).chain(TRIGGERS);
        if self.sees(after_target, "=") {
            error.help(format!("write `param {word} = …`, `let {word} = …` or `{word}' = …`"))
        } else if self.sees(after_target, "'") && self.sees(after_target + 1, "'") {
            error.help(format!("write {word}'' as two equations: `{word}' = v` and `v' = …`"))
        } else if self.sees(after_target, "'") || self.sees(after_target, "/") {
            error.help("an equation is written `x' = …`, or `q[s in 1..m]' = …` for a family")
        } else {
            error
                .help("start with `param`, `state`, `let` or `time`, or write `x' = …`")
                .suggest(word, keywords.chain(["time", "check", "assume"]))
        }
    }

    fn declaration(&mut self, kind: Kind) -> Parsed<Declaration> {
        let Assignment { target, value } = self.assignment()?;
        let (mut range, mut history, mut joined) = (None, None, Vec::new());
        match kind {
            Kind::Parameter => range = self.after("in", Self::range)?,
            Kind::State => {
                range = self.after("within", Self::range)?;
                history = self.after("history", Self::expression)?;
                if range.is_none() {
                    range = self.after("within", Self::range)?;
                }
            }
            Kind::Graph if self.eat("with") => joined = self.list(",", Self::expression)?,
            _ => {}
        }
        Ok(Declaration { target, value, range, history, joined })
    }

    fn target(&mut self) -> Parsed<Target> {
        let name = self.name()?;
        let indices = self.indices(|tokens| match tokens.sees_binder(0) {
            true => tokens.binder().map(Index::Each),
            false => tokens.expression().map(Index::One),
        })?;
        Ok(Target { span: self.since(&name.span), name, indices })
    }

    fn assignment(&mut self) -> Parsed<Assignment> {
        let target = self.target()?;
        self.assignment_to(target)
    }

    fn assignment_to(&mut self, target: Target) -> Parsed<Assignment> {
        self.expect("=")?;
        Ok(Assignment { target, value: self.expression()? })
    }

    /// The `name:` or `name[i in 1..n]:` before a transition or an event.
    fn label(&mut self) -> Parsed<Option<Target>> {
        if !(self.sees_name(0) && self.sees(target_length(self.rest()), ":")) {
            return Ok(None);
        }
        let label = self.target()?;
        self.expect(":").map(|()| Some(label))
    }

    fn transition(&mut self) -> Parsed<Transition> {
        let start = self.here();
        let label = self.label()?;
        let inputs = self.side()?;
        self.expect("->")?;
        let outputs = self.side()?;
        self.expect("@").map_err(|error| error.help("a transition ends with `@ RATE`"))?;
        let rate = self.expression()?;
        let delay = self.after("after", Self::expression)?;
        Ok(Transition { label, inputs, outputs, rate, delay, span: self.since(&start) })
    }

    fn side(&mut self) -> Parsed<Vec<Amount>> {
        if self.peek().is_some_and(|token| token.lexeme == Lexeme::Number(0.0)) {
            self.skip();
            return Ok(Vec::new());
        }
        if self.sees(0, "->") || self.sees(0, "@") {
            return Err(self.expected("a state").help("an empty side is written `0`"));
        }
        self.list("+", |tokens| {
            let after_name = target_length(tokens.rest());
            let counted = !tokens.sees_name(0)
                || tokens.sees_name(after_name)
                || tokens.sees(after_name, "*");
            let count = counted.then(|| tokens.operand()).transpose()?;
            tokens.eat("*");
            Ok(Amount { count, state: tokens.member()? })
        })
    }

    fn event(&mut self, label: Option<Target>) -> Parsed<Event> {
        let start = self.here();
        let trigger = match TRIGGERS.into_iter().find(|word| self.eat(word)) {
            Some("at") => Trigger::At(self.expression()?),
            Some("every") => Trigger::Every(self.expression()?),
            Some("when") => Trigger::When(self.expression()?),
            Some(_) if self.sees(1, "[") && self.sees_binder(2) => {
                return Err(start
                    .error("a family of events needs a name")
                    .help("write it as in `arrive[i in 1..n]: on J[i]: …`"));
            }
            Some(_) => Trigger::On(self.member()?),
            None => return Err(self.expected("`at`, `every`, `when`, `on` or a transition")),
        };
        let span = self.since(&start);
        let (mut assignments, mut stops) = (Vec::new(), false);
        if label.is_none() || self.peek().is_some() {
            self.expect(":")?;
            self.list(",", |tokens| {
                if !tokens.sees(1, "=") && !tokens.sees(1, "[") && tokens.eat("stop") {
                    stops = true;
                } else {
                    assignments.push(tokens.assignment()?);
                }
                Ok(())
            })?;
        }
        Ok(Event { label, trigger, assignments, stops, span })
    }

    fn property(&mut self) -> Parsed<Property> {
        let start = self.here();
        let Some(&(_, claim)) = CLAIMS.iter().find(|(word, _)| self.eat(word)) else {
            let error = self.expected("`nonnegative`, `conserved`, `converges` or `always`");
            let error = error.help("write a condition as in `always x < 3`");
            return Err(error.suggest(start.text(), CLAIMS.map(|(word, _)| word)));
        };
        let subjects = match claim {
            Claim::Converges if self.peek().is_none() => Vec::new(),
            Claim::Nonnegative | Claim::Converges => self.list(",", Self::expression)?,
            Claim::Conserved | Claim::Always => vec![self.expression()?],
        };
        Ok(Property { claim, subjects, span: self.since(&start) })
    }
}
