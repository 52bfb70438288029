//! Text to tokens, and tokens to statements' worth of tokens.

use super::diagnostic::{Diagnostic, Span};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Lexeme {
    Name,
    Number(f64),
    Text,
    /// Punctuation or an operator, in its ASCII spelling.
    Sign(&'static str),
    /// A character, or an unclosed text, that means nothing in the language.
    Stray,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub lexeme: Lexeme,
    pub span: Span,
    starts_line: bool,
}

/// Longer spellings stand before those that they begin with.
const SIGNS: [&str; 25] = [
    "->", "..", "<=", ">=", "==", "!=", "**", "+", "-", "*", "/", "^", "<", ">", "=", "(", ")",
    "[", "]", ",", ":", "@", "'", ".", ";",
];

/// What text pasted from a paper has in place of ASCII signs.
const TYPESET_SIGNS: [(&str, &str); 9] = [
    ("−–‐‑", "-"),
    ("×·⋅∙∗", "*"),
    ("÷∕", "/"),
    ("′’", "'"),
    ("≤⩽", "<="),
    ("≥⩾", ">="),
    ("≠", "!="),
    ("→⟶", "->"),
    ("…", ".."),
];

const GREEK: [(&str, &str); 24] = [
    ("αΑ", "alpha"),
    ("βΒ", "beta"),
    ("γΓ", "gamma"),
    ("δΔ∆", "delta"),
    ("εϵΕ", "epsilon"),
    ("ζΖ", "zeta"),
    ("ηΗ", "eta"),
    ("θϑΘ", "theta"),
    ("ιΙ", "iota"),
    ("κΚ", "kappa"),
    ("λΛ", "lambda"),
    ("μµΜ", "mu"),
    ("νΝ", "nu"),
    ("ξΞ", "xi"),
    ("οΟ", "omicron"),
    ("πΠ", "pi"),
    ("ρϱΡ", "rho"),
    ("σςΣ", "sigma"),
    ("τΤ", "tau"),
    ("υΥ", "upsilon"),
    ("φϕΦ", "phi"),
    ("χΧ", "chi"),
    ("ψΨ", "psi"),
    ("ωΩ\u{2126}", "omega"),
];

/// The form in which names are compared: Greek letters spelled out.
pub(crate) fn canonical(name: &str) -> String {
    let mut key = String::with_capacity(name.len());
    for letter in name.chars() {
        match GREEK.iter().find(|(forms, _)| !letter.is_ascii() && forms.contains(letter)) {
            Some((_, spelled)) if letter.is_lowercase() => key += spelled,
            Some((_, spelled)) => key += &(spelled[..1].to_uppercase() + &spelled[1..]),
            None if letter == '∞' => key += "inf",
            None => key.push(letter),
        }
    }
    key
}

impl Token {
    /// Whether this is the given sign or word.
    pub fn is(&self, spelling: &str) -> bool {
        match self.lexeme {
            Lexeme::Sign(sign) => sign == spelling,
            Lexeme::Name => self.span.text() == spelling,
            _ => false,
        }
    }

    pub fn is_any(&self, spellings: &[&str]) -> bool {
        spellings.iter().any(|spelling| self.is(spelling))
    }

    /// How this token changes the number of open brackets.
    pub fn nesting(&self) -> isize {
        isize::from(self.is_any(&["(", "["])) - isize::from(self.is_any(&[")", "]"]))
    }

    pub fn stray_error(&self) -> Diagnostic {
        match self.span.text() {
            text if text.starts_with(is_quote) => {
                self.span.error("this text has no closing quote").help("end it with `\"`")
            }
            "&" | "|" | "!" => {
                self.span.error("unknown operator").help("write `and`, `or` or `not`")
            }
            "%" => self
                .span
                .error("unknown operator")
                .help("a remainder is `a - b*floor(a/b)`, and a comment starts with `#`"),
            "√" => self.span.error("unknown operator").help("write `sqrt(x)`"),
            "⁻" | "⁺" => {
                self.span.error("unknown operator").help("write a power with `^`, as in `x^-1`")
            }
            text => {
                let cause = format!("`{}` has no meaning in a model", text.escape_debug());
                self.span
                    .error(cause)
                    .help("spell it in plain signs; brackets are `( )` and indices `[ ]`")
            }
        }
    }

    fn is_operator(&self) -> bool {
        let joins = |sign| !["(", ")", "[", "]", "'", ".", ";"].contains(&sign);
        matches!(self.lexeme, Lexeme::Sign(sign) if joins(sign)) || self.is_any(&["and", "or"])
    }
}

pub(super) fn tokenize(whole: &Span) -> Vec<Token> {
    let text = whole.text();
    let (mut tokens, mut at, mut starts_line) = (Vec::new(), 0, true);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        if first == '#' {
            at += rest.find('\n').unwrap_or(rest.len());
        } else if first.is_whitespace() || ['\u{feff}', '\u{200b}'].contains(&first) {
            starts_line |= first == '\n';
            at += first.len_utf8();
        } else {
            let (lexeme, length) = next_lexeme(rest, first);
            let span = whole.part(at..at + length);
            if is_superscript(first) {
                tokens.push(Token { lexeme: Lexeme::Sign("^"), span: span.clone(), starts_line });
            }
            tokens.push(Token { lexeme, span, starts_line });
            (at, starts_line) = (at + length, false);
        }
    }
    tokens
}

fn next_lexeme(rest: &str, first: char) -> (Lexeme, usize) {
    let width = first.len_utf8();
    if let Some(length) = number_length(rest.as_bytes()) {
        (rest[..length].parse().map_or(Lexeme::Stray, Lexeme::Number), length)
    } else if is_superscript(first) {
        (Lexeme::Number(if first == '²' { 2.0 } else { 3.0 }), width)
    } else if first.is_alphabetic() || "_∆∞".contains(first) {
        let ends = |c: char| !(c.is_alphanumeric() || c == '_') || is_superscript(c);
        (Lexeme::Name, rest[width..].find(ends).map_or(rest.len(), |end| width + end))
    } else if is_quote(first) {
        match rest[width..].char_indices().find(|&(_, c)| is_quote(c) || c == '\n') {
            Some((end, last)) if last != '\n' => (Lexeme::Text, width + end + last.len_utf8()),
            unclosed => (Lexeme::Stray, unclosed.map_or(rest.len(), |(end, _)| width + end)),
        }
    } else if let Some(sign) = SIGNS.iter().find(|sign| rest.starts_with(**sign)) {
        (Lexeme::Sign(sign), sign.len())
    } else {
        let typeset = TYPESET_SIGNS.iter().find(|(forms, _)| forms.contains(first));
        (typeset.map_or(Lexeme::Stray, |(_, sign)| Lexeme::Sign(sign)), width)
    }
}

fn is_quote(c: char) -> bool {
    "\"“”".contains(c)
}

fn is_superscript(c: char) -> bool {
    "²³".contains(c)
}

/// A point before another is a range, as in `1..m`, and an `E` without digits a name, as in `2E->P`.
fn number_length(text: &[u8]) -> Option<usize> {
    let digits =
        |from: usize| text.iter().skip(from).take_while(|byte| byte.is_ascii_digit()).count();
    let mut end = digits(0);
    let has_point = text.get(end) == Some(&b'.') && text.get(end + 1) != Some(&b'.');
    if has_point && end + digits(end + 1) > 0 {
        end += 1 + digits(end + 1);
    }
    if end > 0 && matches!(text.get(end), Some(b'e' | b'E')) {
        let exponent = end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
        if digits(exponent) > 0 {
            end = exponent + digits(exponent);
        }
    }
    (end > 0).then_some(end)
}

/// Cuts the tokens of a file into statements.
pub(super) fn statements(tokens: &[Token]) -> Vec<&[Token]> {
    let (mut statements, mut start, mut open) = (Vec::new(), 0, 0);
    for (index, token) in tokens.iter().enumerate() {
        if token.starts_line && index > start {
            let continues = open > 0 || token.is_operator() || tokens[index - 1].is_operator();
            // Without the second test, one unclosed bracket would swallow the rest of the file.
            if !continues || surely_starts_statement(&tokens[index..]) {
                statements.push(&tokens[start..index]);
                (start, open) = (index, 0);
            }
        }
        open += token.nesting();
        if token.is(";") {
            statements.push(&tokens[start..index]);
            (start, open) = (index + 1, 0);
        }
    }
    statements.push(&tokens[start..]);
    statements.retain(|statement| !statement.is_empty());
    statements
}

fn surely_starts_statement(tokens: &[Token]) -> bool {
    let keywords = ["param", "state", "let", "process", "input", "graph", "time", "check"];
    let second =
        tokens.get(1).filter(|token| !token.starts_line && !token.is_any(&["in", "after"]));
    let is_operand = |token: &Token| !matches!(token.lexeme, Lexeme::Sign(_));
    (tokens[0].is_any(&keywords) && second.is_some_and(is_operand)) || starts_equation(tokens)
}

/// The number of tokens in a leading name and the indices that follow it.
pub(super) fn target_length(tokens: &[Token]) -> usize {
    let mut open = 0;
    let within_indices = |token: &&Token| {
        let inside = !token.starts_line && (open > 0 || token.is("["));
        open += token.nesting();
        inside
    };
    1 + tokens.iter().skip(1).take_while(within_indices).count()
}

pub(super) fn starts_equation(tokens: &[Token]) -> bool {
    let rest = &tokens[target_length(tokens)..];
    tokens[0].lexeme == Lexeme::Name
        && matches!(rest, [prime, equals, ..] if prime.is("'") && equals.is("="))
}
