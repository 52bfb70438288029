//! The values of one varied parameter.

use std::sync::Arc;

use crate::compile::{Request, Setting, Value};
use crate::language::{Diagnostics, Span};
use crate::table::{Cell, Steps, rounded};

#[derive(Clone, Debug)]
pub struct Axis {
    /// The parameter as the model spells it.
    pub name: String,
    pub place: Span,
    values: Values,
}

#[derive(Clone, Debug)]
enum Values {
    List(Vec<f64>),
    /// Graphs or file names. The number that stands for one is its position.
    Words(Vec<Arc<str>>),
    Range {
        first: f64,
        last: f64,
        count: Option<u64>,
        is_log: bool,
        steps: Steps,
    },
}

impl Axis {
    /// Reads `NAME=VALUES`. Also gives the setting that ties the parameter to a varied register.
    pub fn parse(
        request: &Request,
        text: &str,
        register: usize,
    ) -> Result<(Self, Setting), Diagnostics> {
        let (target, symbol, place) = request.split_setting("--vary", text)?;
        let mut name = request.model.contents().symbols[symbol].spelled().to_string();
        name.extend(target.indices.iter().map(|index| format!("[{}]", index.span.one_line())));
        let items = split(&place, ',');
        let (values, value) = if request.takes_words(symbol) {
            let choices = items
                .iter()
                .map(|item| request.value_for(symbol, item))
                .collect::<Result<_, _>>()?;
            let words = items.iter().map(|item| item.one_line().trim_matches('"').into()).collect();
            (Values::Words(words), Value::Choice(register, choices))
        } else {
            (numbers(request, &place)?, Value::Varied(register))
        };
        Ok((Self { name, place, values }, Setting { target, symbol, value }))
    }

    /// The values of a scenario's key, which are words unless they begin with a number.
    pub fn of_key(name: &str, place: Span, request: &Request) -> Result<Self, Diagnostics> {
        let items = split(&place, ',');
        let is_number = |text: &Span| request.number(text).is_ok();
        let is_range =
            place.text().starts_with(|it: char| it.is_ascii_digit()) && place.text().contains("..");
        let values = match is_range || items.iter().all(|item| is_number(&split(item, ':')[0])) {
            true => numbers(request, &place)?,
            false => Values::Words(items.iter().map(|item| item.text().trim().into()).collect()),
        };
        Ok(Self { name: name.into(), place, values })
    }

    /// The number of values on a grid. A range that is only sampled needs none.
    pub fn count(&self) -> Option<u64> {
        match &self.values {
            Values::List(values) => Some(values.len() as u64),
            Values::Words(words) => Some(words.len() as u64),
            Values::Range { count, .. } => *count,
        }
    }

    pub fn is_log(&self) -> bool {
        matches!(self.values, Values::Range { is_log: true, .. })
    }

    /// The value at a position of the grid.
    pub fn value(&self, position: u64) -> f64 {
        match &self.values {
            Values::List(values) => values[position as usize],
            Values::Words(_) => position as f64,
            Values::Range { first, .. } if position == 0 => *first,
            Values::Range { last, count, .. } if Some(position + 1) == *count => *last,
            Values::Range { is_log: false, steps, .. } => steps.get(position as usize),
            Values::Range { count, .. } => {
                rounded(self.sample(position as f64 / (count.unwrap_or(2) - 1) as f64), 14)
            }
        }
    }

    /// The value that lies a `fraction` of the way along.
    pub fn sample(&self, fraction: f64) -> f64 {
        match self.values {
            Values::Range { first, last, is_log: true, .. } => {
                first * (last / first).powf(fraction)
            }
            Values::Range { first, last, .. } => first + fraction * (last - first),
            _ => self.value((fraction * self.count().unwrap_or(1) as f64) as u64),
        }
    }

    pub fn cell(&self, value: f64) -> Cell {
        match &self.values {
            Values::Words(words) => Cell::Text(words[value as usize].clone()),
            _ => Cell::Number(value),
        }
    }
}

fn numbers(request: &Request, place: &Span) -> Result<Values, Diagnostics> {
    if place.text().contains(':') || place.text().contains("..") {
        return range(request, place);
    }
    let items = split(place, ',');
    items.iter().map(|item| request.number(item)).collect::<Result<_, _>>().map(Values::List)
}

fn range(request: &Request, place: &Span) -> Result<Values, Diagnostics> {
    let mut parts = split(place, ':');
    let is_log = parts.pop_if(|last| last.one_line().eq_ignore_ascii_case("log")).is_some();
    if !(2..=3).contains(&parts.len()) || split(place, ',').len() > 1 {
        let remedy = "write FIRST:LAST:COUNT, FIRST:LAST:COUNT:log, or a list such as 2,5,8";
        return Err(place.error("this is not a range").help(remedy).into());
    }
    let (first, last) = (request.number(&parts[0])?, request.number(&parts[1])?);
    if is_log && (first.signum() != last.signum() || first == 0.0 || last == 0.0) {
        return Err(place
            .error("a logarithmic range cannot reach zero")
            .help("start it above 0")
            .into());
    }
    let count = parts.get(2).map(|count| request.number(count)).transpose()?;
    if let Some(count) = count
        .filter(|&count| count < 1.0 || count.fract() != 0.0 || (count == 1.0 && first != last))
    {
        let error = parts[2].error(format!("a range cannot have {count} values"));
        return Err(error
            .help("the third number is the count of values, both ends included, and not a step")
            .into());
    }
    let steps = Steps::new(first, (last - first) / (count.unwrap_or(2.0) - 1.0).max(1.0));
    Ok(Values::Range { first, last, count: count.map(|count| count as u64), is_log, steps })
}

/// The parts between the separators that are not within brackets or quotes.
pub fn split(text: &Span, separator: char) -> Vec<Span> {
    let (mut parts, mut start, mut depth, mut is_quoted) = (Vec::new(), 0, 0, false);
    for (at, letter) in text.text().char_indices() {
        match letter {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ if letter == separator && depth == 0 => {
                parts.push(text.part(start..at));
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.push(text.part(start..text.range.len()));
    parts
}
