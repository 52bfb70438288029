//! Numbers as people write them.

/// How spreadsheets and statistics packages write that there is no value.
const MISSING: [&str; 7] = ["", "-", "na", "n/a", "#n/a", "null", "none"];

/// What parts a number from its fraction in one file, which settles the meaning of `1,234`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    /// The comma if some cell can only be read with it, and none only with the point.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Self {
        let proven = |mark| {
            cells.clone().any(|cell| match ungrouped(cell) {
                Some(plain) => plain.contains(mark),
                None => cell.contains(mark) && is_number(cell) && !may_group(cell, mark),
            })
        };
        if proven(',') && !proven('.') { Self::Comma } else { Self::Point }
    }

    /// The number in a cell, NaN if it has no value, or else the cause and the remedy.
    pub fn parse(self, cell: &str) -> Result<f64, String> {
        if MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word)) {
            return Ok(f64::NAN);
        }
        let other_mark = if self == Self::Point { ',' } else { '.' };
        if may_group(cell, other_mark) {
            let (whole, decimal) = (cell.replace(other_mark, ""), cell.replace(other_mark, "."));
            return Err(format!("`{cell}` is ambiguous; write {whole} or {decimal}0"));
        }
        with_either_mark(cell)
            .ok_or_else(|| format!("`{cell}` is not a number; write it like 1234.5, without units"))
    }
}

/// Whether a cell holds a number, with either decimal mark.
pub(crate) fn is_number(cell: &str) -> bool {
    with_either_mark(cell).is_some_and(f64::is_finite)
}

fn with_either_mark(cell: &str) -> Option<f64> {
    let plain = |cell: &str| cell.replace(',', ".").replace('−', "-").parse().ok();
    cell.parse().ok().or_else(|| plain(cell)).or_else(|| plain(&ungrouped(cell)?))
}

/// A number without its thousands separators, if they can be nothing else: `1,200.25`, `1.200.000`
/// or `1'200`, but not `1,200`.
fn ungrouped(cell: &str) -> Option<String> {
    let unsigned = cell.trim_start_matches(['+', '-', '−']);
    let (head, rest) = unsigned.split_at(unsigned.find(|c: char| !c.is_ascii_digit())?);
    let separator = rest.chars().next().filter(|c| ",.'’\u{a0}\u{202f}".contains(*c))?;
    let (groups, fraction) = rest
        .split_at(rest.find(|c| matches!(c, ',' | '.') && c != separator).unwrap_or(rest.len()));
    let groups: Vec<_> = groups.split(separator).skip(1).collect();
    let are_thousands = matches!(head.len(), 1..=3)
        && !head.starts_with('0')
        && groups
            .iter()
            .all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()))
        && !fraction.contains(separator);
    let is_clear = groups.len() > 1 || !fraction.is_empty() || !matches!(separator, ',' | '.');
    (are_thousands && is_clear).then(|| cell.replace(separator, ""))
}

/// Whether `mark` could be a thousands separator here, as in `12,345` but not `0,345` or `12,34`.
fn may_group(cell: &str, mark: char) -> bool {
    let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    cell.trim_start_matches(['+', '-', '−']).split_once(mark).is_some_and(|(head, tail)| {
        let leads = matches!(head.len(), 1..=3) && !head.starts_with('0');
        leads && tail.len() == 3 && digits(head) && digits(tail)
    })
}
