//! A new value for a dotted key of a TOML document, as an option gives it.

use std::fmt;

use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue};

/// No document that we read nests nearly so deep.
const LONGEST_KEY: usize = 8;

/// `nodes[2].speed` and `nodes.2.speed` are in the second `[[nodes]]`, and `nodes.speed` is in all.
/// The number after the last adds a table. A value that is not TOML is text, and needs no quotes.
#[derive(Clone, Debug)]
pub struct Change {
    pub option: &'static str,
    pub key: String,
    pub value: String,
}

type Entry<'a> = Spanned<DeValue<'a>>;

impl Change {
    /// Makes the change, and marks all that it adds as standing at `place`.
    pub(super) fn make<'a>(&'a self, table: &mut DeTable<'a>, place: usize) -> Result<(), String> {
        let steps: Vec<_> = self.key.split(['.', '[', ']']).filter(|it| !it.is_empty()).collect();
        if steps.len() > LONGEST_KEY {
            return Err("no key has so many parts; write one such as `network.latency`".into());
        }
        let as_text = |_| DeValue::String(self.value.as_str().into());
        let value = DeValue::parse(&self.value).map_or_else(as_text, Spanned::into_inner);
        set_in_table(table, &steps, &placed(value, place))
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}={}", self.option, self.key, self.value)
    }
}

fn placed(value: DeValue, place: usize) -> Entry {
    let again = |inner: Spanned<_>| placed(inner.into_inner(), place);
    let value = match value {
        DeValue::Array(items) => DeValue::Array(items.into_iter().map(again).collect()),
        DeValue::Table(table) => {
            DeValue::Table(table.into_iter().map(|(key, inner)| (key, again(inner))).collect())
        }
        plain => plain,
    };
    Spanned::new(place..place, value)
}

fn set_in_table<'a>(
    table: &mut DeTable<'a>,
    steps: &[&'a str],
    value: &Entry<'a>,
) -> Result<(), String> {
    let [key, rest @ ..] = steps else { return Err("the key is missing".into()) };
    let blank = match rest.first().is_some_and(|next| next.parse::<usize>().is_ok()) {
        true => DeValue::Array(DeArray::new()),
        false => DeValue::Table(DeTable::new()),
    };
    let entry = table.entry(Spanned::new(value.span(), (*key).into()));
    set(entry.or_insert(Spanned::new(value.span(), blank)), rest, value)
}

fn set<'a>(entry: &mut Entry<'a>, steps: &[&'a str], value: &Entry<'a>) -> Result<(), String> {
    let [step, rest @ ..] = steps else {
        *entry = value.clone();
        return Ok(());
    };
    match (entry.get_mut(), step.parse::<usize>()) {
        (DeValue::Table(table), Err(_)) => set_in_table(table, steps, value),
        (DeValue::Table(_), Ok(1)) => set(entry, rest, value),
        (DeValue::Array(items), number) => {
            if *number.as_ref().unwrap_or(&1) == items.len() + 1 {
                items.push(Spanned::new(value.span(), DeValue::Table(DeTable::new())));
            }
            match number {
                Ok(number) if (1..=items.len()).contains(&number) => items
                    .iter_mut()
                    .skip(number - 1)
                    .take(1)
                    .try_for_each(|item| set(item, rest, value)),
                Ok(number) => {
                    Err(format!("there is no number {number}; they run from 1 to {}", items.len()))
                }
                Err(_) => items.iter_mut().try_for_each(|item| set(item, steps, value)),
            }
        }
        _ => Err(format!("there is no `{step}` within that key; leave it out")),
    }
}
