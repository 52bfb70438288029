//! Text with italics, subscripts and exponents.
//!
//! Labels are built from parts, so no character is special, except braces in [`Label::marked`].

use std::fmt;

const GREEK: &str = "alpha α beta β gamma γ delta δ epsilon ε zeta ζ eta η theta θ iota ι kappa κ \
    lambda λ mu μ nu ν xi ξ omicron ο pi π rho ρ sigma σ tau τ upsilon υ phi φ chi χ psi ψ omega ω \
    Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Upsilon Υ Phi Φ Psi Ψ Omega Ω";

/// One line of text in a figure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Label {
    pub(super) spans: Vec<Span>,
}

/// A stretch of a label in one style.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Span {
    pub text: String,
    pub face: Face,
    pub level: Level,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Face {
    Upright,
    Italic,
    Bold,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Level {
    Baseline,
    Subscript,
    Exponent,
}

impl Level {
    /// The size of the letters, relative to those on the baseline.
    pub fn size(self) -> f64 {
        if self == Self::Baseline { 1.0 } else { 0.72 }
    }

    /// How far the letters sit below the baseline, relative to the font's size.
    pub fn drop(self) -> f64 {
        match self {
            Self::Baseline => 0.0,
            Self::Subscript => 0.2,
            Self::Exponent => -0.4,
        }
    }
}

impl Label {
    /// Text that is shown as it is written.
    pub fn text(text: &str) -> Self {
        Self::default().then(text)
    }

    /// A column's name as a paper would set it: `tau` is an italic τ, and `q[2]`, `k1` and `x_max`
    /// have subscripts. Words stay upright, and anything that is not a name stays as it is.
    pub fn name(column: &str) -> Self {
        let (stem, indices) = split_indices(column);
        let head_end = stem.find(|c: char| c == '_' || c.is_ascii_digit()).unwrap_or(stem.len());
        let (head, tail) = stem.split_at(head_end);
        let suffix = tail.strip_prefix('_').unwrap_or(tail);
        // In `p95_response` the letter is no symbol.
        let is_phrase =
            suffix.len() == tail.len() && tail.split('_').skip(1).any(|word| word.len() > 3);
        let (mut label, suffix) = match symbol(head) {
            Some(letter) if tail.is_empty() || is_word(suffix) && !is_phrase => {
                (Self::default().with(letter, Face::Italic, Level::Baseline), suffix)
            }
            _ => (Self::text(stem), ""),
        };
        let subscripts = [suffix].into_iter().chain(indices).filter(|part| !part.is_empty());
        for (position, part) in subscripts.enumerate() {
            if position > 0 {
                label = label.with(",", Face::Upright, Level::Subscript);
            }
            label = match symbol(part) {
                Some(letter) => label.with(letter, Face::Italic, Level::Subscript),
                None => label.with(part, Face::Upright, Level::Subscript),
            };
        }
        label
    }

    /// Text in which `{tau}` is set as a [name](Self::name), `{_max}` as a subscript and `{^-1}` as
    /// an exponent. All else is shown as it is written.
    pub fn marked(text: &str) -> Self {
        let (mut label, mut rest) = (Self::default(), text);
        while let Some((before, after)) = rest.split_once('{')
            && let Some((inside, after)) = after.split_once('}')
        {
            label = label.then(before);
            label = match inside.split_at_checked(1) {
                Some(("_", text)) => label.with(text, Face::Upright, Level::Subscript),
                Some(("^", text)) => label.with(&with_minus(text), Face::Upright, Level::Exponent),
                _ => label.join(Self::name(inside)),
            };
            rest = after;
        }
        label.then(rest)
    }

    /// Whether the label has no letters.
    pub fn is_empty(&self) -> bool {
        self.spans.iter().all(|span| span.text.is_empty())
    }

    /// This label followed by plain text.
    pub fn then(self, text: &str) -> Self {
        self.with(text, Face::Upright, Level::Baseline)
    }

    /// This label followed by another.
    pub fn join(mut self, other: Self) -> Self {
        self.spans.extend(other.spans);
        self
    }

    /// The labels with commas between them.
    pub(super) fn listed(labels: impl Iterator<Item = Self>) -> Self {
        labels.reduce(|all, next| all.then(", ").join(next)).unwrap_or_default()
    }

    /// The name of this quantity's mean over an ensemble.
    pub(super) fn averaged(self) -> Self {
        Self::text("mean ").join(self)
    }

    /// A number to six significant digits, without trailing zeros.
    pub(super) fn number(value: f64) -> Self {
        let scientific = format!("{value:.5e}");
        let parts = scientific.split_once('e').and_then(|(mantissa, exponent)| {
            Some((mantissa.parse().ok()?, exponent.parse().ok()?))
        });
        match parts {
            Some((mantissa, exponent)) if !is_everyday(exponent) => {
                Self::scientific(mantissa, exponent)
            }
            _ => Self::text(&with_minus(scientific.parse().unwrap_or(value))),
        }
    }

    /// `mantissa × 10^exponent`, leaving out a mantissa of one.
    pub(super) fn scientific(mantissa: f64, exponent: i32) -> Self {
        let base = match mantissa {
            1.0 => "10".to_owned(),
            -1.0 => with_minus(-10),
            _ => with_minus(mantissa) + "×10",
        };
        Self::text(&base).with(&with_minus(exponent), Face::Upright, Level::Exponent)
    }

    pub(super) fn with(mut self, text: &str, face: Face, level: Level) -> Self {
        // XML cannot hold these, even escaped.
        let unprintable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
        self.spans.push(Span { text: text.replace(unprintable, " "), face, level });
        self
    }
}

/// The letters alone, without their styles.
impl fmt::Display for Label {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.spans.iter().try_for_each(|span| formatter.write_str(&span.text))
    }
}

/// Whether numbers of this order of magnitude read best without an exponent.
pub(super) fn is_everyday(exponent: i32) -> bool {
    (-3..=5).contains(&exponent)
}

/// A number's text with a true minus sign.
pub(super) fn with_minus(number: impl ToString) -> String {
    number.to_string().replace('-', "−")
}

/// Splits `P[2][1]` into `P` and its indices. Anything else is all stem.
pub(super) fn split_indices(column: &str) -> (&str, Vec<&str>) {
    let split = column.strip_suffix(']').and_then(|open| open.split_once('['));
    split
        .map(|(stem, indices)| (stem, indices.split("][").collect::<Vec<_>>()))
        .filter(|(stem, indices)| {
            is_word(stem) && indices.iter().all(|index| is_word(index.trim_start_matches('-')))
        })
        .unwrap_or((column, Vec::new()))
}

/// What to call some columns together, if there are any: the one's name, or their family's.
pub(super) fn shared_name<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let first = names.next()?;
    Some(names.fold(first, |shared, name| match split_indices(shared).0 {
        stem if stem == split_indices(name).0 => stem,
        _ => "value",
    }))
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// The single letter that a word is, or that it spells in Greek.
fn symbol(word: &str) -> Option<&str> {
    if word.chars().count() == 1 {
        return word.starts_with(char::is_alphabetic).then_some(word);
    }
    GREEK.split(' ').skip_while(|spelling| *spelling != word).nth(1)
}
