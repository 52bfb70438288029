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
            cells
                .clone()
                .any(|cell| cell.contains(mark) && is_number(cell) && !may_group(cell, mark))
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
        with_either_mark(cell).ok_or_else(|| {
            format!("`{cell}` is not a number; write it like 1234.5, without units or grouping")
        })
    }
}

/// Whether a cell holds a number, with either decimal mark.
pub(crate) fn is_number(cell: &str) -> bool {
    with_either_mark(cell).is_some_and(f64::is_finite)
}

fn with_either_mark(cell: &str) -> Option<f64> {
    cell.parse().or_else(|_| cell.replace(',', ".").replace('−', "-").parse()).ok()
}

/// Whether `mark` could be a thousands separator here, as in `12,345` but not `0,345` or `12,34`.
fn may_group(cell: &str, mark: char) -> bool {
    let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    cell.trim_start_matches(['+', '-', '−']).split_once(mark).is_some_and(|(head, tail)| {
        let leads = matches!(head.len(), 1..=3) && !head.starts_with('0');
        leads && tail.len() == 3 && digits(head) && digits(tail)
    })
}
