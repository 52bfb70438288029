//! GraphML files.

use std::collections::BTreeMap;
use std::path::Path;

use roxmltree::{Document, Node, ParsingOptions};

use super::listing::{ListedLink, ListedNode, Listing, MAX_DEPTH, Value};
use crate::table::{DecimalMark, FileError, read_text};

/// Lists the nodes and links of a file's one graph.
pub(super) fn read(path: &Path) -> Result<Listing, FileError> {
    let text = read_text(path)?;
    // Old files name a DTD, which is harmless unless it has entities to expand.
    let options = ParsingOptions { allow_dtd: !text.contains("<!ENTITY"), ..Default::default() };
    let document = Document::parse_with_options(&text, options).map_err(|error| {
        use roxmltree::Error::{NodesLimitReached, UnclosedRootNode, UnexpectedEndOfStream};
        let line = match error {
            NodesLimitReached => return FileError::new(path, 1, too_deep()),
            UnclosedRootNode | UnexpectedEndOfStream => text.lines().count(),
            _ => error.pos().row as usize,
        };
        FileError::new(path, line, format!("invalid XML: {error}; mend it or export it again"))
    })?;
    let root = document.root_element();
    let reader = Reader {
        path,
        line_ends: text.match_indices('\n').map(|(at, _)| at).collect(),
        keys: children(root, "key").filter_map(|key| Some((key.attribute("id")?, key))).collect(),
    };
    reader.list(reader.only_graph(root)?)
}

fn too_deep() -> String {
    format!("elements nest more than {MAX_DEPTH} deep; flatten them")
}

struct Reader<'a> {
    path: &'a Path,
    /// The parser would count lines from the top for every element.
    line_ends: Vec<usize>,
    /// The declarations of attributes, by id.
    keys: BTreeMap<&'a str, Node<'a, 'a>>,
}

impl<'a> Reader<'a> {
    fn only_graph(&self, root: Node<'a, 'a>) -> Result<Node<'a, 'a>, FileError> {
        let graph = children(root, "graph")
            .next()
            .ok_or_else(|| self.error(root, "there is no <graph>; export the file as GraphML"))?;
        for element in root.descendants().filter(Node::is_element) {
            let message = match element.tag_name().name() {
                "graph" if element != graph => "there is a second graph; keep one, without groups",
                "hyperedge" => "a hyperedge is not a link; replace it with edges",
                _ if element.ancestors().nth(MAX_DEPTH + 1).is_some() => &too_deep(),
                _ => continue,
            };
            return Err(self.error(element, message));
        }
        Ok(graph)
    }

    fn list(&self, graph: Node<'a, 'a>) -> Result<Listing, FileError> {
        let node = |element| {
            let id = self.required(element, "id")?;
            Ok(ListedNode { line: self.line(element), id, values: self.values(element)? })
        };
        let link = |element: Node<'a, 'a>| {
            let directed = match element.attribute("directed") {
                Some(directed) => matches!(directed, "true" | "1"),
                None => graph.attribute("edgedefault") == Some("directed"),
            };
            let ends = [self.required(element, "source")?, self.required(element, "target")?];
            Ok(ListedLink {
                line: self.line(element),
                ends,
                directed,
                values: self.values(element)?,
            })
        };
        Ok(Listing {
            nodes: children(graph, "node").map(node).collect::<Result<_, _>>()?,
            links: children(graph, "edge").map(link).collect::<Result<_, _>>()?,
        })
    }

    /// An element's data, then the defaults of the keys that it leaves out.
    fn values(&self, element: Node<'a, 'a>) -> Result<Vec<(String, Value)>, FileError> {
        let mut values = Vec::new();
        let mut left_out = self.keys.clone();
        for data in children(element, "data") {
            let id = self.required(data, "key")?;
            let key = self.keys.get(id.as_str()).ok_or_else(|| {
                self.error(data, &format!("the key `{id}` is not declared; add a <key> for it"))
            })?;
            values.push(named_value(*key, data));
            left_out.remove(id.as_str());
        }
        let applies = |key: &Node| match key.attribute("for") {
            None | Some("all") => true,
            Some(kind) => kind == element.tag_name().name(),
        };
        let default = |key| Some(named_value(key, children(key, "default").next()?));
        values.extend(left_out.into_values().filter(applies).filter_map(default));
        Ok(values)
    }

    fn required(&self, element: Node, attribute: &str) -> Result<String, FileError> {
        element.attribute(attribute).map(|value| value.trim().to_owned()).ok_or_else(|| {
            let tag = element.tag_name().name();
            self.error(element, &format!("this <{tag}> has no `{attribute}`; add one"))
        })
    }

    fn line(&self, element: Node) -> usize {
        1 + self.line_ends.partition_point(|&end| end < element.range().start)
    }

    fn error(&self, element: Node, message: &str) -> FileError {
        FileError::new(self.path, self.line(element), message)
    }
}

fn children<'a>(parent: Node<'a, 'a>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    parent.children().filter(move |child| child.tag_name().name() == tag)
}

/// The name that `key` declares, and the value inside `holder`.
fn named_value(key: Node, holder: Node) -> (String, Value) {
    let name = key.attribute("attr.name").or(key.attribute("id")).unwrap_or_default();
    let text: String =
        holder.children().filter(Node::is_text).filter_map(|part| part.text()).collect();
    let value = match (key.attribute("attr.type"), text.trim().to_lowercase().parse::<bool>()) {
        (Some("boolean"), Ok(truth)) => Ok(f64::from(truth)),
        _ => DecimalMark::Point.parse(text.trim()),
    };
    (name.to_owned(), value)
}
