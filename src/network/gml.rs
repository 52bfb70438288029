//! GML files: nested lists of keys and values.

use std::path::Path;

use super::listing::{ListedLink, ListedNode, Listing, MAX_DEPTH, Value};
use crate::table::{DecimalMark, FileError, read_text};

/// Lists the nodes and links of a file's one graph.
pub(super) fn read(path: &Path) -> Result<Listing, FileError> {
    let text = read_text(path)?;
    let file = Parser { path, rest: &text, line: 1 }.list(0, 1)?;
    let mut graphs = file.iter().filter(|pair| pair.is("graph"));
    let graph = graphs.next().ok_or_else(|| {
        FileError::new(path, None, "there is no `graph [ … ]`; export the file as GML")
    })?;
    if let Some(second) = graphs.next() {
        return Err(FileError::new(path, second.line, "there is a second graph; keep one"));
    }

    let directed = graph.text_of("directed") == Some("1");
    let mut listing = Listing::default();
    for item in graph.pairs() {
        let line = item.line;
        let required = |key| {
            item.text_of(key).map(str::to_owned).ok_or_else(|| {
                FileError::new(path, line, format!("this {} has no `{key}`; add one", item.key))
            })
        };
        if item.is("node") {
            listing.nodes.push(ListedNode { line, id: required("id")?, values: item.values() });
        } else if item.is("edge") {
            let ends = [required("source")?, required("target")?];
            listing.links.push(ListedLink { line, ends, directed, values: item.values() });
        }
    }
    Ok(listing)
}

struct Pair<'a> {
    line: usize,
    key: &'a str,
    content: Content<'a>,
}

enum Content<'a> {
    Text(&'a str),
    List(Vec<Pair<'a>>),
}

impl Pair<'_> {
    fn is(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }

    fn pairs(&self) -> &[Self] {
        match &self.content {
            Content::List(pairs) => pairs,
            Content::Text(_) => &[],
        }
    }

    fn text(&self) -> Option<&str> {
        match self.content {
            Content::Text(text) => Some(text),
            Content::List(_) => None,
        }
    }

    fn text_of(&self, key: &str) -> Option<&str> {
        self.pairs().iter().find(|pair| pair.is(key))?.text()
    }

    /// The attributes of a node or an edge. Inner lists, such as `graphics`, are not among them.
    fn values(&self) -> Vec<(String, Value)> {
        let value =
            |pair: &Self| Some((pair.key.to_owned(), DecimalMark::Point.parse(pair.text()?)));
        self.pairs().iter().filter_map(value).collect()
    }
}

struct Parser<'a> {
    path: &'a Path,
    rest: &'a str,
    line: usize,
}

impl<'a> Parser<'a> {
    /// The pairs of the list opened on line `start`. At depth 0 that is the whole file.
    fn list(&mut self, depth: usize, start: usize) -> Result<Vec<Pair<'a>>, FileError> {
        if depth > MAX_DEPTH {
            return Err(
                self.error(start, format!("lists nest more than {MAX_DEPTH} deep; flatten them"))
            );
        }
        let mut pairs = Vec::new();
        loop {
            match (self.token()?, depth) {
                (None, 0) | (Some("]"), 1..) => return Ok(pairs),
                (None, _) => return Err(self.error(start, "this `[` is never closed; add a `]`")),
                (Some(key), _) => pairs.push(self.pair(key, depth)?),
            }
        }
    }

    fn pair(&mut self, key: &'a str, depth: usize) -> Result<Pair<'a>, FileError> {
        let line = self.line;
        if !key.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            let key = key.lines().next().unwrap_or_default();
            return Err(
                self.error(line, format!("`{key}` is not a key; check the quotes and brackets"))
            );
        }
        let content = match self.token()? {
            Some("[") => Content::List(self.list(depth + 1, self.line)?),
            None | Some("]") => {
                return Err(self.error(line, format!("`{key}` has no value; add one")));
            }
            Some(text) => Content::Text(text.trim_matches('"').trim()),
        };
        Ok(Pair { line, key, content })
    }

    /// The next bracket, word, or string with its quotes.
    fn token(&mut self) -> Result<Option<&'a str>, FileError> {
        loop {
            self.take(self.rest.len() - self.rest.trim_start().len());
            if !self.rest.starts_with('#') {
                break;
            }
            self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
        }
        let ends_word = |c: char| c.is_whitespace() || matches!(c, '[' | ']' | '"');
        let length = match self.rest.chars().next() {
            None => return Ok(None),
            Some('[' | ']') => 1,
            Some('"') => match self.rest[1..].find('"') {
                Some(inside) => inside + 2,
                None => return Err(self.error(self.line, "a quote is never closed; close it")),
            },
            Some(_) => self.rest.find(ends_word).unwrap_or(self.rest.len()),
        };
        Ok(Some(self.take(length)))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.line += taken.matches('\n').count();
        taken
    }

    fn error(&self, line: usize, message: impl Into<String>) -> FileError {
        FileError::new(self.path, line, message)
    }
}
