//! A parsed model, with its declarations gathered by name.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::diagnostic::{Diagnostic, Diagnostics, Source, Span};
use super::library::BuiltInModel;
use super::names;
use super::statement::{Statement, parse_file};
use super::syntax::{
    Assignment, Declaration, Event, Expr, Form, Property, Range, Target, Transition,
};
use crate::table::read_text;

/// A model file of more bytes is surely something else.
const LONGEST: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Parameter,
    State,
    Let,
    Process,
    Input,
    Graph,
    Transition,
    Event,
}

impl Kind {
    pub fn described(self) -> &'static str {
        match self {
            Self::Parameter => "a parameter",
            Self::State => "a state",
            Self::Let => "a `let`",
            Self::Process => "a process",
            Self::Input => "an input",
            Self::Graph => "a graph",
            Self::Transition => "a transition",
            Self::Event => "an event",
        }
    }
}

/// A declared name.
#[derive(Debug)]
pub(crate) struct Symbol {
    /// Its position in the order of the file.
    pub id: usize,
    pub kind: Kind,
    /// Its first declaration.
    pub target: Target,
    /// A family may be declared in several parts. Transitions and events have none.
    pub parts: Vec<Declaration>,
}

impl Symbol {
    /// What each of its parts declares.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        let alone = self.parts.is_empty().then_some(&self.target);
        self.parts.iter().map(|part| &part.target).chain(alone)
    }

    pub fn spelled(&self) -> &str {
        self.target.name.spelled()
    }

    pub fn arity(&self) -> usize {
        self.target.indices.len()
    }
}

/// A model whose syntax and names are sound. Cloning it is cheap.
///
/// ```
/// let model = lagflow::Model::parse("state x = 1; x' = -x(t - 1); time 0..10")?;
/// assert!(model.text().starts_with("state x"));
/// # Ok::<(), lagflow::Diagnostics>(())
/// ```
#[derive(Clone, Debug)]
pub struct Model(Arc<Contents>);

#[derive(Debug)]
pub(crate) struct Contents {
    pub text: Span,
    pub symbols: Vec<Symbol>,
    by_key: FxHashMap<String, usize>,
    pub equations: Vec<Assignment>,
    pub transitions: Vec<Transition>,
    pub events: Vec<Event>,
    pub time: Option<Range>,
    pub properties: Vec<Property>,
    pub assumptions: Vec<Expr>,
}

impl Model {
    /// Reads a model from its text. File names in it are relative to the working directory.
    pub fn parse(text: &str) -> Result<Self, Diagnostics> {
        Self::from_source(Source::typed("model", text))
    }

    /// Reads a model file or, if no such file exists, the built-in model of that name.
    pub fn load(path_or_name: impl AsRef<Path>) -> Result<Self, Diagnostics> {
        let path = path_or_name.as_ref();
        let is_name = path.extension().is_none() && path.components().count() == 1;
        if is_name && !path.is_file() {
            let model = BuiltInModel::named(&path.to_string_lossy())?;
            return Self::from_source(Source::built_in(model.name, model.text));
        }
        Self::from_source(Source::file(path, read_text(path)?))
    }

    /// The text that the model was read from.
    pub fn text(&self) -> &str {
        self.0.text.text()
    }

    pub(crate) fn contents(&self) -> &Contents {
        &self.0
    }

    fn from_source(text: Span) -> Result<Self, Diagnostics> {
        if text.range.len() > LONGEST {
            let cause = format!("a model may be at most {} MB long", LONGEST >> 20);
            return Err(Diagnostic::new(cause).help("write repeated parts as families").into());
        }
        let mut faults = Diagnostics::default();
        let statements = parse_file(&text, &mut faults);
        let mut contents = Contents {
            text,
            symbols: Vec::new(),
            by_key: FxHashMap::default(),
            equations: Vec::new(),
            transitions: Vec::new(),
            events: Vec::new(),
            time: None,
            properties: Vec::new(),
            assumptions: Vec::new(),
        };
        let mut broken = Vec::new();
        for statement in statements {
            match statement {
                Statement::Broken(name) => broken.push(name.key),
                sound => _ = faults.keep(contents.add(sound)),
            }
        }
        names::check_model(&contents, &broken, &mut faults);
        faults.verdict().map(|()| Self(Arc::new(contents)))
    }
}

impl Contents {
    pub fn symbol(&self, key: &str) -> Option<&Symbol> {
        self.by_key.get(key).map(|&id| &self.symbols[id])
    }

    pub fn symbols_of(&self, kind: Kind) -> impl Iterator<Item = &Symbol> {
        self.symbols.iter().filter(move |symbol| symbol.kind == kind)
    }

    /// Whether an expression is text, or names a parameter that is.
    pub fn is_text(&self, expr: &Expr) -> bool {
        let definition =
            |expr: &&Expr| Some(&self.symbol(&expr.reference()?.name.key)?.parts.first()?.value);
        let mut chain = std::iter::successors(Some(expr), definition).take(self.symbols.len() + 1);
        chain.any(|expr| matches!(expr.form, Form::Text(_)))
    }

    fn add(&mut self, statement: Statement) -> Result<(), Diagnostic> {
        match statement {
            Statement::Declaration(kind, declaration) => {
                self.declare(kind, &declaration.target)?.parts.push(declaration);
            }
            Statement::Transition(transition) => {
                if let Some(label) = &transition.label {
                    self.declare(Kind::Transition, label)?;
                }
                self.transitions.push(transition);
            }
            Statement::Event(event) => {
                if let Some(label) = &event.label {
                    self.declare(Kind::Event, label)?;
                }
                self.events.push(event);
            }
            Statement::Time(range) => {
                if let Some(earlier) = &self.time {
                    let error = range.first.span.error("the time span is given twice");
                    return Err(error
                        .related(&earlier.first.span, "first here")
                        .help("remove one"));
                }
                self.time = Some(range);
            }
            Statement::Equation(equation) => self.equations.push(equation),
            Statement::Check(property) => self.properties.push(property),
            Statement::Assume(condition) => self.assumptions.push(condition),
            Statement::Broken(_) => {}
        }
        Ok(())
    }

    fn declare(&mut self, kind: Kind, target: &Target) -> Result<&mut Symbol, Diagnostic> {
        let name = &target.name;
        if name.key == "t" {
            return Err(name.span.error("`t` is the time").help("choose another name"));
        }
        let next = self.symbols.len();
        let id = *self.by_key.entry(name.key.clone()).or_insert(next);
        if id == next {
            self.symbols.push(Symbol { id, kind, target: target.clone(), parts: Vec::new() });
            return Ok(&mut self.symbols[id]);
        }
        let known = &mut self.symbols[id];
        let is_further_part = known.kind == kind
            && !known.parts.is_empty()
            && known.arity() > 0
            && known.arity() == target.indices.len();
        if !is_further_part {
            let error = name.span.error(format!("`{}` is declared twice", name.spelled()));
            return Err(error
                .related(&known.target.span, "first here")
                .help("rename or remove one"));
        }
        Ok(known)
    }
}
