//! What is asked of a model: changed parameters, a time span and the results wanted.

use std::ops::Range;
use std::sync::Arc;

use super::closures::Closures;
use super::lowering::Lowering;
use super::scope::Scope;
use crate::language::syntax::{Expr, Form, Property, Reference};
use crate::language::{
    Diagnostic, Diagnostics, Kind, Model, Place, Source, Span, parse_expression, parse_reference,
};

#[derive(Clone, Debug)]
pub struct Request {
    pub model: Model,
    pub settings: Vec<Setting>,
    pub until: Option<f64>,
    pub from: Option<f64>,
    /// The factor by which the time span is lengthened.
    pub stretch: f64,
    pub mode: Mode,
    pub task: Task,
    pub rows: Rows,
    /// The columns. With none named, every state and `let`.
    pub show: Vec<Expr>,
    pub measures: Vec<(String, Expr)>,
    /// What stands in for the model's starting values and equations.
    pub closures: Option<Closures>,
}

/// What the columns are.
#[derive(Clone, Debug)]
pub enum Task {
    /// Those that are shown, or the measures.
    Results,
    /// Every state, with nothing added for the solver's sake.
    States,
    /// The subjects of a property, or else the declared states, with nothing added either.
    Subjects(Property),
    /// How narrowly a property holds.
    Goals(Property),
}

/// What becomes of a model's transitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// They are terms of differential equations.
    #[default]
    Fluid,
    /// They fire at random, one at a time.
    Exact,
}

impl Mode {
    /// Each mode, under the name that `--mode` takes.
    pub const NAMED: [(&str, Self); 2] = [("fluid", Self::Fluid), ("exact", Self::Exact)];
}

/// When a solve writes rows.
#[derive(Clone, Debug, PartialEq)]
pub enum Rows {
    /// None: there are measures instead.
    Never,
    AtEnd,
    /// Evenly, often enough for a smooth picture.
    Throughout,
    Every(f64),
    /// Ascending times.
    At(Vec<f64>),
    /// At each firing of the event with this symbol number.
    Event(usize),
}

/// A new value for a parameter, a whole family, one member or a graph.
#[derive(Clone, Debug)]
pub struct Setting {
    pub target: Reference,
    pub symbol: usize,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    Fixed(Expr),
    /// The number in this varied register.
    Varied(usize),
    /// The file name or graph that the number in this varied register chooses.
    Choice(usize, Vec<Expr>),
    /// A number for each member of a family.
    Members(Arc<[f64]>),
    /// The same, from these varied registers.
    VariedMembers(Range<usize>),
}

impl Value {
    pub fn is_fixed(&self) -> bool {
        matches!(self, Self::Fixed(_) | Self::Members(_))
    }

    pub fn is_for_members(&self) -> bool {
        matches!(self, Self::Members(_) | Self::VariedMembers(_))
    }
}

impl Setting {
    /// Whether the two are for the same target.
    pub fn rivals(&self, other: &Self) -> bool {
        let indices = |setting: &Self| -> Vec<String> {
            setting.target.indices.iter().map(|index| index.span.one_line()).collect()
        };
        self.symbol == other.symbol && indices(self) == indices(other)
    }
}

impl Request {
    pub fn new(model: Model) -> Self {
        let (settings, show, measures) = Default::default();
        Self {
            model,
            settings,
            until: None,
            from: None,
            stretch: 1.0,
            mode: Mode::Fluid,
            task: Task::Results,
            rows: Rows::Never,
            show,
            measures,
            closures: None,
        }
    }

    /// Whether there are transitions to fire one at a time.
    pub fn fires(&self) -> bool {
        self.mode == Mode::Exact && !self.model.contents().transitions.is_empty()
    }

    /// Splits `NAME=VALUE`, as given to `option`, and finds the parameter.
    pub fn split_setting(
        &self,
        option: &str,
        text: &str,
    ) -> Result<(Reference, usize, Span), Diagnostics> {
        let whole = Source::typed(option, text);
        let Some(equals) = whole.text().find('=') else {
            let example = if option == "--vary" { "tau=0.1:2:20" } else { "tau=2" };
            let error = whole.error("expected NAME=VALUE");
            return Err(error.help(format!("for example, `{option} {example}`")).into());
        };
        let target = parse_reference(&whole.part(0..equals))?;
        let model = self.model.contents();
        let symbol = model.expect(&target.name, &[Kind::Parameter, Kind::Graph]).map_err(
            |error| match model.symbol(&target.name.key).map(|symbol| symbol.kind) {
                Some(Kind::State) => error.help("give it a parameter as its starting value"),
                _ => error,
            },
        )?;
        if !target.indices.is_empty() || target.attribute.is_some() {
            self.checked(target.clone().into(), Place::Value)?;
        }
        Ok((target, symbol.id, whole.part(equals + 1..whole.range.len())))
    }

    /// Whether the symbol is a graph or holds text, and so takes no numbers.
    pub fn takes_words(&self, symbol: usize) -> bool {
        let symbol = &self.model.contents().symbols[symbol];
        symbol.kind == Kind::Graph || self.model.contents().is_text(&symbol.parts[0].value)
    }

    /// Reads a value for a symbol. Text needs no quotes here.
    pub fn value_for(&self, symbol: usize, text: &Span) -> Result<Expr, Diagnostics> {
        match self.model.contents().symbols[symbol].kind {
            Kind::Graph => self.checked(parse_expression(text)?, Place::Constructor),
            _ if self.takes_words(symbol) => {
                let form = Form::Text(text.text().trim().trim_matches('"').into());
                Ok(Expr { form, span: text.clone() })
            }
            _ => self.checked(parse_expression(text)?, Place::Value),
        }
    }

    /// Reads a number, which may be a formula such as `pi/2`.
    pub fn number(&self, text: &Span) -> Result<f64, Diagnostics> {
        let value = match text.text().trim().parse() {
            Ok(value) => value,
            Err(_) => {
                let expr = self.checked(parse_expression(text)?, Place::Value)?;
                let unknown = vec![f64::NAN; self.settings.len()];
                let mut lowering = Lowering::new(self, &unknown);
                let node = lowering.lower_static(&expr, &Scope::top(), "this number")?;
                lowering.peek(node)[0]
            }
        };
        if !f64::is_finite(value) {
            return Err(text.error("this is not a finite number").into());
        }
        Ok(value)
    }

    pub fn checked(&self, expr: Expr, place: Place) -> Result<Expr, Diagnostics> {
        let mut faults = Diagnostics::default();
        self.model.contents().check(&expr, place, &mut faults);
        faults.verdict().map(|()| expr)
    }

    /// Adds a setting. One for the same target is an error unless both are fixed, when the later wins.
    pub fn add(&mut self, setting: Setting) -> Result<(), Diagnostic> {
        if let Some(position) = self.settings.iter().position(|other| other.rivals(&setting)) {
            let earlier = self.settings.remove(position);
            if !(earlier.value.is_fixed() && setting.value.is_fixed()) {
                let place = &setting.target.span;
                let error = place.error(format!("`{}` is given values twice", place.text()));
                return Err(error.related(&earlier.target.span, "first here").help("keep one"));
            }
        }
        self.settings.push(setting);
        Ok(())
    }
}
