//! Edge lists: a link on each line.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::listing::{END_NAMES, ListedLink, ListedNode, Listing, names_link_ends};
use crate::table::{Dialect, FileError, Row, Sheet, is_number};

/// How far down the header is looked for.
const MAX_TITLE_ROWS: usize = 50;

/// Lists the links of a file, and its nodes in order of first mention.
pub(super) fn read(path: &Path) -> Result<Listing, FileError> {
    let sheet = Sheet::read(path, Dialect::Plain, find_header)?;
    if sheet.header.is_some() {
        // The third column needs no name.
        sheet.check_width(sheet.names().len().max(3))?;
    } else if starts_with_heading(&sheet.rows) {
        let message = format!(
            "`{}` looks like a heading, not a link; name the first columns `source` and `target`, \
             or start the line with `#`",
            sheet.top().cells.join(" ")
        );
        return Err(sheet.error(sheet.top(), message));
    }

    let mut listing = Listing::default();
    let mut seen = FxHashSet::default();
    for row in &sheet.rows {
        for id in [row.cell(0), row.cell(1)] {
            // An id like `2 3` is two cells with another separator between them.
            if id.is_empty() || id.contains(' ') && id.split_whitespace().all(is_number) {
                let message = format!(
                    "`{}` is not a link; give two node ids, with the same separator throughout",
                    row.cells.join(" ")
                );
                return Err(sheet.error(row, message));
            }
            if seen.insert(id) {
                listing.nodes.push(ListedNode {
                    line: row.line,
                    id: id.to_owned(),
                    values: Vec::new(),
                });
            }
        }
        listing.links.push(ListedLink::from_row(&sheet, row, false));
    }
    Ok(listing)
}

/// The row that names the ends, unless links come before it: nodes may be called `source` too.
fn find_header(rows: &[Row]) -> Option<usize> {
    let header = rows.iter().take(MAX_TITLE_ROWS + 1).position(names_link_ends)?;
    let is_title = |row: &Row| !is_number(row.cell(0)) && is_isolated(row, &rows[header..]);
    rows[..header].iter().all(is_title).then_some(header)
}

/// Whether the first row is isolated and unlike a link: it has a usual name for an end, or words
/// where the last row has a number or nothing.
fn starts_with_heading(rows: &[Row]) -> bool {
    let [first, .., last] = rows else { return false };
    let is_unlike = |(column, cell): (usize, &String)| {
        END_NAMES.as_flattened().iter().any(|name| cell.eq_ignore_ascii_case(name))
            || !is_number(cell) && (column >= last.cells.len() || is_number(last.cell(column)))
    };
    is_isolated(first, &rows[1..]) && first.cells.iter().enumerate().any(is_unlike)
}

/// Whether `row`, read as a link, would share no node with the others.
fn is_isolated(row: &Row, others: &[Row]) -> bool {
    let ends = [row.cell(0), row.cell(1)];
    !others.iter().any(|other| ends.contains(&other.cell(0)) || ends.contains(&other.cell(1)))
}
