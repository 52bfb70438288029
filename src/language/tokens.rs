//! A cursor over the tokens of one statement.

use super::diagnostic::{Diagnostic, Span};
use super::lexer::{Lexeme, Token, canonical, tokenize};
use super::syntax::Name;

pub(super) type Parsed<T> = Result<T, Diagnostic>;

pub(super) struct Tokens<'a> {
    all: &'a [Token],
    next: usize,
    /// How many expressions enclose the one being parsed.
    pub depth: usize,
}

impl<'a> Tokens<'a> {
    /// Applies `rule` to a statement, which it must use up.
    pub fn parse<T>(all: &'a [Token], rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if let Some(stray) = all.iter().find(|token| token.lexeme == Lexeme::Stray) {
            return Err(stray.stray_error());
        }
        let mut tokens = Self { all, next: 0, depth: 0 };
        let parsed = rule(&mut tokens)?;
        match tokens.peek() {
            None => Ok(parsed),
            Some(_) => Err(tokens.expected_after_operand("the end of the statement")),
        }
    }

    /// Applies `rule` to the value of an option.
    pub fn parse_text<T>(text: &Span, rule: impl FnOnce(&mut Tokens) -> Parsed<T>) -> Parsed<T> {
        let all = tokenize(text);
        if all.is_empty() {
            return Err(text.error("a value is missing"));
        }
        Tokens::parse(&all, rule)
    }

    pub fn rest(&self) -> &'a [Token] {
        &self.all[self.next..]
    }

    pub fn peek(&self) -> Option<&'a Token> {
        self.rest().first()
    }

    /// Whether the token `ahead` places on is the given sign or word.
    pub fn sees(&self, ahead: usize, spelling: &str) -> bool {
        self.rest().get(ahead).is_some_and(|token| token.is(spelling))
    }

    pub fn sees_name(&self, ahead: usize) -> bool {
        self.rest().get(ahead).is_some_and(|token| token.lexeme == Lexeme::Name)
    }

    pub fn skip(&mut self) {
        self.next += 1;
    }

    pub fn eat(&mut self, spelling: &str) -> bool {
        let found = self.sees(0, spelling);
        self.next += usize::from(found);
        found
    }

    /// Applies `rule` if the given sign or word comes next.
    pub fn after<T>(
        &mut self,
        spelling: &str,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.eat(spelling).then(|| rule(self)).transpose()
    }

    pub fn expect(&mut self, spelling: &str) -> Parsed<()> {
        if self.eat(spelling) {
            return Ok(());
        }
        Err(self.expected_after_operand(&format!("`{spelling}`")))
    }

    /// Applies `rule` between the opening bracket that comes next and `closing`.
    pub fn bracketed<T>(
        &mut self,
        closing: &str,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        let opening = self.here();
        self.skip();
        let inside = rule(self)?;
        if self.peek().is_none() {
            let remedy = format!("add `{closing}` where it should end");
            return Err(opening.error("this bracket is never closed").help(remedy));
        }
        self.expect(closing).map(|()| inside)
    }

    /// One or more of `rule`, with `separator` between them.
    pub fn list<T>(
        &mut self,
        separator: &str,
        mut rule: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![rule(self)?];
        while self.eat(separator) {
            items.push(rule(self)?);
        }
        Ok(items)
    }

    pub fn name(&mut self) -> Parsed<Name> {
        if !self.sees_name(0) {
            return Err(self.expected("a name"));
        }
        let span = self.here();
        self.skip();
        Ok(Name { key: canonical(span.text()), span })
    }

    /// The place of the next token, or of the last at the end.
    pub fn here(&self) -> Span {
        self.all[self.next.min(self.all.len() - 1)].span.clone()
    }

    /// From `start` through the last token taken.
    pub fn since(&self, start: &Span) -> Span {
        start.through(&self.all[self.next - 1].span)
    }

    pub fn expected(&self, wanted: &str) -> Diagnostic {
        self.here().error(match self.peek() {
            Some(token) => format!("expected {wanted}, found `{}`", token.span.text()),
            None => format!("expected {wanted} after this"),
        })
    }

    /// As [`Self::expected`], with a remedy for the slips that usually follow an operand.
    fn expected_after_operand(&self, wanted: &str) -> Diagnostic {
        let error = self.expected(wanted);
        let Some(token) = self.peek() else { return error };
        match token.lexeme {
            Lexeme::Sign("**") => error.help("write a power with `^`"),
            Lexeme::Sign("=") => error.help("to compare two values, write `==`"),
            Lexeme::Sign("'") => error.help("write x'' as two equations: `x' = v` and `v' = …`"),
            Lexeme::Sign(")" | "]") => error.help("no bracket of this kind is open here"),
            Lexeme::Sign(",") => error.help("a decimal number takes a point, as in `0.5`"),
            Lexeme::Name | Lexeme::Number(_) | Lexeme::Sign("(") if wanted != "`=`" => error
                .help("to multiply, write `*`")
                .suggest(token.span.text(), ["history", "within", "after"]),
            _ => error,
        }
    }
}
