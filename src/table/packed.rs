//! Cells as bytes: a tag, and then a little-endian number, or a length and UTF-8 text.
//!
//! Checkpoints and checksums are made of these, so they must never change.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use super::{Cell, Table};

const EMPTY: u8 = 0;
const NUMBER: u8 = 1;
const TEXT: u8 = 2;

/// As in a CSV file, a negative zero is zero and an empty text is an empty cell.
pub fn pack(rows: &Table) -> Vec<u8> {
    let mut out = Vec::with_capacity(rows.rows().len() * rows.names().len() * 9);
    for cell in rows.rows().flatten() {
        match cell {
            Cell::Number(value) => {
                out.push(NUMBER);
                out.extend_from_slice(&(value + 0.0).to_le_bytes());
            }
            Cell::Text(text) if !text.is_empty() => {
                out.push(TEXT);
                out.extend_from_slice(&(text.len() as u32).to_le_bytes());
                out.extend_from_slice(text.as_bytes());
            }
            _ => out.push(EMPTY),
        }
    }
    out
}

/// The text that each column had last. Most rows repeat it, and then share it.
pub struct LastTexts {
    columns: Vec<Arc<str>>,
    buffer: Vec<u8>,
}

impl LastTexts {
    pub fn new(width: usize) -> Self {
        Self { columns: vec!["".into(); width], buffer: Vec::new() }
    }
}

/// Adds the cells of the next row, if there is one.
pub fn unpack(
    bytes: &mut impl BufRead,
    LastTexts { columns, buffer }: &mut LastTexts,
    row: &mut Vec<Cell>,
) -> io::Result<()> {
    if bytes.fill_buf()?.is_empty() {
        return Ok(());
    }
    for last in columns {
        row.push(match next(bytes)? {
            [EMPTY] => Cell::Empty,
            [NUMBER] => Cell::Number(f64::from_le_bytes(next(bytes)?)),
            [TEXT] => {
                buffer.resize(u32::from_le_bytes(next(bytes)?) as usize, 0);
                bytes.read_exact(buffer)?;
                if buffer != last.as_bytes() {
                    *last = str::from_utf8(buffer).map_err(io::Error::other)?.into();
                }
                Cell::Text(last.clone())
            }
            _ => return Err(io::ErrorKind::InvalidData.into()),
        });
    }
    Ok(())
}

fn next<const N: usize>(bytes: &mut impl Read) -> io::Result<[u8; N]> {
    let mut next = [0; N];
    bytes.read_exact(&mut next).map(|()| next)
}
