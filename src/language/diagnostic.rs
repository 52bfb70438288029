//! Errors that point at a place in a model file or a command-line option.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::table::{FileError, nearest};

/// More than this would bury the first errors, which often cause the rest.
const MOST_SHOWN: usize = 20;

/// A text that is parsed: a file, or the value of an option.
#[derive(Debug)]
pub(crate) struct Source {
    name: String,
    text: String,
    /// File names in the text are relative to this.
    folder: PathBuf,
    is_built_in: bool,
}

impl Source {
    /// The whole of a text that has no file of its own.
    pub fn typed(name: &str, text: &str) -> Span {
        Self { name: name.into(), text: text.into(), folder: PathBuf::new(), is_built_in: false }
            .whole()
    }

    /// The whole of a built-in model.
    pub fn built_in(name: &str, text: &str) -> Span {
        Self { name: name.into(), text: text.into(), folder: PathBuf::new(), is_built_in: true }
            .whole()
    }

    /// The whole of a file.
    pub fn file(path: &Path, text: String) -> Span {
        let folder = path.parent().unwrap_or(Path::new("")).into();
        Self { name: path.display().to_string(), text, folder, is_built_in: false }.whole()
    }

    fn whole(mut self) -> Span {
        if self.text.contains('\r') {
            self.text = self.text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Span { range: 0..self.text.len(), source: Arc::new(self) }
    }
}

/// A stretch of a [`Source`].
#[derive(Clone)]
pub(crate) struct Span {
    source: Arc<Source>,
    pub range: Range<usize>,
}

impl Span {
    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    /// The text with each run of spaces and line breaks as one space.
    pub fn one_line(&self) -> String {
        self.text().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// A part of this span, by offsets from its start.
    pub fn part(&self, part: Range<usize>) -> Span {
        let start = self.range.start;
        Span { source: self.source.clone(), range: start + part.start..start + part.end }
    }

    /// From the start of this span to the end of `last`.
    pub fn through(&self, last: &Span) -> Span {
        Span { source: self.source.clone(), range: self.range.start..last.range.end }
    }

    /// Whether this is part of a built-in model, whose data files are built in too.
    pub fn is_built_in(&self) -> bool {
        self.source.is_built_in
    }

    /// The file that a name written here refers to.
    pub fn resolve(&self, file: &str) -> PathBuf {
        self.source.folder.join(file)
    }

    /// The name of the file or option that this is in.
    pub fn source_name(&self) -> &str {
        &self.source.name
    }

    /// Another text, whose file names are relative to the same folder or else to the working one.
    pub fn beside(&self, text: &str, shares_folder: bool) -> Span {
        let folder = if shares_folder { self.source.folder.clone() } else { PathBuf::new() };
        Source { name: self.source.name.clone(), text: text.into(), folder, is_built_in: false }
            .whole()
    }

    /// The text and where it stands, for messages of one line.
    pub fn cite(&self) -> String {
        format!("`{}` ({}:{})", self.one_line(), self.source.name, self.line_and_column().0)
    }

    fn line_and_column(&self) -> (usize, usize) {
        let mut lines = self.source.text[..self.range.start].rsplit('\n');
        let column = 1 + lines.next().map_or(0, |start| start.chars().count());
        (1 + lines.count(), column)
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        let mut diagnostic = Diagnostic::new(message);
        diagnostic.0.place = Some(self.clone());
        diagnostic
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source) && self.range == other.range
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cite())
    }
}

/// One fault in the input: its cause, its place and a remedy.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic(Box<Fault>);

#[derive(Clone, Debug, PartialEq)]
struct Fault {
    message: String,
    place: Option<Span>,
    related: Option<(Span, String)>,
    help: Option<String>,
    /// Whether the remedy is to declare a name.
    is_undeclared: bool,
}

impl Diagnostic {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        let (place, related, help, is_undeclared) = Default::default();
        Self(Box::new(Fault { message: message.into(), place, related, help, is_undeclared }))
    }

    /// The cause, without place or remedy.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do about it.
    pub fn remedy(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The name of the file or the option at fault, and the line and the column there, from 1.
    pub fn place(&self) -> Option<(&str, usize, usize)> {
        let span = self.0.place.as_ref()?;
        let (line, column) = span.line_and_column();
        Some((&span.source.name, line, column))
    }

    pub(crate) fn help(mut self, remedy: impl Into<String>) -> Self {
        (self.0.help, self.0.is_undeclared) = (Some(remedy.into()), false);
        self
    }

    /// Makes the remedy a declaration, written like this.
    pub(crate) fn declare(self, how: &str) -> Self {
        let mut fault = self.help(format!("declare it, {how}"));
        fault.0.is_undeclared = true;
        fault
    }

    /// Adds a remark to the cause, such as the point of a sweep at which it arose.
    pub(crate) fn noting(mut self, remark: &str) -> Self {
        self.0.message += &format!(" ({remark})");
        self
    }

    /// Points at the other end of a conflict too.
    pub(crate) fn related(mut self, place: &Span, label: impl Into<String>) -> Self {
        self.0.related = Some((place.clone(), label.into()));
        self
    }

    /// Replaces the remedy with the nearest of `known`, if one is close to `name`.
    pub(crate) fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(name, known) {
            Some(close) => self.help(format!("did you mean `{close}`?")),
            None => self,
        }
    }
}

impl From<FileError> for Diagnostic {
    fn from(error: FileError) -> Self {
        Self::new(error.to_string())
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Fault { message, place, related, help, .. } = &*self.0;
        let mut group = Group::with_title(Level::ERROR.primary_title(message));
        let mut related = related.as_ref();
        if let Some(place) = place {
            let primary = AnnotationKind::Primary.span(place.range.clone());
            let beside = related.take_if(|(span, _)| Arc::ptr_eq(&span.source, &place.source));
            group =
                group.element(snippet(place).annotation(primary).annotations(beside.map(context)));
        }
        if let Some(elsewhere) = related {
            group = group.element(snippet(&elsewhere.0).annotation(context(elsewhere)));
        }
        let group = group.elements(help.iter().map(|remedy| Level::HELP.message(remedy)));
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

fn snippet(span: &Span) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
    Snippet::source(&span.source.text).path(&span.source.name)
}

fn context((span, label): &(Span, String)) -> annotate_snippets::Annotation<'_> {
    AnnotationKind::Context.span(span.range.clone()).label(label)
}

/// Every fault found in the input. Displays as a compiler's report does.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// The faults, in the order of their places.
    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter()
    }

    /// The first cause and its remedy, for a text that has a place of its own and, in `declaring`,
    /// its own way to declare a name.
    pub(crate) fn in_brief(&self, declaring: &str) -> String {
        let parts = self.0.iter().take(1).flat_map(|it| {
            [Some(it.message()), if it.0.is_undeclared { Some(declaring) } else { it.remedy() }]
        });
        parts.flatten().collect::<Vec<_>>().join("; ")
    }

    /// Adds a fault, unless its place has one already: the members of a family fail alike.
    pub(crate) fn push(&mut self, fault: Diagnostic) {
        let repeats = |known: &Diagnostic| {
            *known == fault || (known.0.place.is_some() && known.0.place == fault.0.place)
        };
        if self.0.len() <= MOST_SHOWN && !self.0.iter().any(repeats) {
            self.0.push(fault);
        }
    }

    /// Gives the value, or notes the fault so that checking can go on.
    pub(crate) fn keep<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|fault| self.push(fault)).ok()
    }

    pub(crate) fn noting(self, remark: &str) -> Self {
        Self(self.0.into_iter().map(|fault| fault.noting(remark)).collect())
    }

    /// Fails if any fault was noted.
    pub(crate) fn verdict(&mut self) -> Result<(), Self> {
        self.0.sort_by_key(|fault| fault.0.place.as_ref().map(|place| place.range.start));
        if self.0.is_empty() { Ok(()) } else { Err(std::mem::take(self)) }
    }
}

impl<T: Into<Diagnostic>> From<T> for Diagnostics {
    fn from(fault: T) -> Self {
        Self(vec![fault.into()])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<_> = self.0.iter().take(MOST_SHOWN).map(Diagnostic::to_string).collect();
        f.write_str(&shown.join("\n\n"))?;
        if self.0.len() > MOST_SHOWN {
            write!(f, "\n\nOnly the first {MOST_SHOWN} errors are shown.")?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostics {}

impl std::error::Error for Diagnostic {}
