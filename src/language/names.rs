//! Checks that every name is declared, and is used as what it is.
//!
//! This looks at all of the text, so a slip in an empty family or an untaken branch is found too.

use super::builtin::Function;
use super::diagnostic::{Diagnostic, Diagnostics};
use super::model::{Contents, Kind, Symbol};
use super::syntax::{
    Assignment, Binder, Declaration, Domain, Event, Expr, Form, Index, Name, Property, Range,
    Reference, Target, Transition, Trigger,
};

/// The names that take a range, as in `sum(i in 1..n, x[i])`.
const OVER: [&str; 4] = ["sum", "min", "max", "integral"];

/// What turns a solution into one number, in a `--measure`.
const MEASURES: [&str; 9] =
    ["final", "min", "max", "mean", "integral", "first", "period", "damping", "settling"];

/// Where an expression stands, which decides what it may contain.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Value,
    /// A value, or a whole family by its bare name.
    Subject,
    /// Arithmetic on measures.
    Measure,
    /// A call such as `torus(n, n)` or `poisson(ν)`, whose function the compiler judges.
    Constructor,
}

type Checked = Result<(), Diagnostic>;

struct Checker<'a> {
    model: &'a Contents,
    /// Names whose declarations have syntax errors.
    broken: &'a [String],
    /// Indices and other local names, each with whether it is a time.
    bound: Vec<(String, bool)>,
    in_measure: bool,
    faults: &'a mut Diagnostics,
}

pub(super) fn check_model(model: &Contents, broken: &[String], faults: &mut Diagnostics) {
    let mut checker = Checker { model, broken, bound: Vec::new(), in_measure: false, faults };
    for symbol in &model.symbols {
        symbol.parts.iter().for_each(|part| checker.declaration(symbol.kind, part));
    }
    model.equations.iter().for_each(|equation| checker.assignment(equation));
    model.transitions.iter().for_each(|transition| checker.transition(transition));
    model.events.iter().for_each(|event| checker.event(event));
    model.time.iter().for_each(|range| checker.range(range));
    model.assumptions.iter().for_each(|condition| checker.value(condition));
    model.properties.iter().for_each(|property| checker.property(property));
}

impl Contents {
    /// Checks an expression that is not part of the file.
    pub fn check(&self, expr: &Expr, place: Place, faults: &mut Diagnostics) {
        Checker { model: self, broken: &[], bound: Vec::new(), in_measure: false, faults }
            .placed(expr, place);
    }

    /// The declaration of `name`, which must be of one of these kinds.
    pub fn expect(&self, name: &Name, kinds: &[Kind]) -> Result<&Symbol, Diagnostic> {
        let (spelled, wanted) = (name.spelled(), kinds[0].described());
        match self.symbol(&name.key) {
            Some(symbol) if kinds.contains(&symbol.kind) => Ok(symbol),
            Some(symbol) => {
                let cause = format!("`{spelled}` is {}, not {wanted}", symbol.kind.described());
                Err(name.span.error(cause).related(&symbol.target.span, "declared here"))
            }
            None => {
                let fitting = || self.symbols.iter().filter(|symbol| kinds.contains(&symbol.kind));
                let listed: Vec<_> = fitting().map(Symbol::spelled).take(20).collect();
                let remedy = match listed.is_empty() {
                    true => "the model declares none".into(),
                    false => format!("the model has {}", listed.join(", ")),
                };
                let error = name.span.error(format!("`{spelled}` is not {wanted} of this model"));
                Err(error.help(remedy).suggest(&name.key, fitting().flat_map(spellings)))
            }
        }
    }

    /// Whether a call is a measure. Its argument tells it from `min(a, b)` and `period(t - 1)`.
    pub fn is_measure(&self, call: &Reference) -> bool {
        let key = call.name.key.as_str();
        let is_pair = ["min", "max"].contains(&key) && call.arguments().len() > 1;
        MEASURES.contains(&key) && call.arguments.is_some() && call.indices.is_empty() && !is_pair
    }
}

fn spellings(symbol: &Symbol) -> [&str; 2] {
    [&symbol.target.name.key, symbol.spelled()]
}

impl<'a> Checker<'a> {
    fn declaration(&mut self, kind: Kind, declaration: &Declaration) {
        let Declaration { target, value, range, history, joined } = declaration;
        self.scoped(|checker| {
            checker.bind_indices(target);
            match kind {
                Kind::Process | Kind::Input | Kind::Graph => checker.constructor(value),
                _ => checker.value(value),
            }
            range.iter().for_each(|range| checker.range(range));
            history.iter().chain(joined).for_each(|expr| checker.value(expr));
        });
    }

    fn assignment(&mut self, Assignment { target, value }: &Assignment) {
        self.scoped(|checker| {
            checker.bind_indices(target);
            checker.member(&target.name, target.indices.len(), Kind::State);
            checker.value(value);
        });
    }

    fn transition(&mut self, transition: &Transition) {
        self.scoped(|checker| {
            transition.label.iter().for_each(|label| checker.bind_indices(label));
            for amount in transition.inputs.iter().chain(&transition.outputs) {
                amount.count.iter().for_each(|count| checker.value(count));
                checker.indexed(&amount.state, Kind::State);
            }
            checker.value(&transition.rate);
            transition.delay.iter().for_each(|delay| checker.value(delay));
        });
    }

    fn event(&mut self, event: &Event) {
        self.scoped(|checker| {
            event.label.iter().for_each(|label| checker.bind_indices(label));
            match &event.trigger {
                Trigger::At(expr) | Trigger::Every(expr) | Trigger::When(expr) => {
                    checker.value(expr);
                }
                Trigger::On(process) => {
                    checker.indexed(process, Kind::Process);
                    if checker.model.symbol("size").is_none() {
                        checker.bound.push(("size".into(), false));
                    }
                }
            }
            event.assignments.iter().for_each(|assignment| checker.assignment(assignment));
        });
    }

    fn property(&mut self, property: &Property) {
        property.subjects.iter().for_each(|subject| self.placed(subject, Place::Subject));
    }

    fn placed(&mut self, expr: &Expr, place: Place) {
        let bare = expr.reference().filter(|reference| reference.is_bare());
        let symbol = bare.and_then(|reference| self.model.symbol(&reference.name.key));
        let outer = std::mem::replace(&mut self.in_measure, place == Place::Measure);
        match (place, symbol.map(|symbol| symbol.kind)) {
            (Place::Subject, Some(Kind::State | Kind::Let)) => {}
            (Place::Constructor, _) => self.constructor(expr),
            _ => self.value(expr),
        }
        self.in_measure = outer;
    }

    fn constructor(&mut self, expr: &Expr) {
        match expr.reference() {
            Some(call) if call.arguments.is_some() && self.is_undeclared(&call.name) => {
                call.arguments().iter().for_each(|argument| self.constructor(argument));
            }
            Some(word) if word.name.key == "steps" => {}
            _ => self.value(expr),
        }
    }

    fn is_undeclared(&self, name: &Name) -> bool {
        let kind = self.model.symbol(&name.key).map(|symbol| symbol.kind);
        Function::named(&name.key).is_none() && kind.is_none_or(|kind| kind == Kind::Parameter)
    }

    fn scoped(&mut self, check: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        check(self);
        self.bound.truncate(outer);
    }

    fn bind_indices(&mut self, target: &Target) {
        for index in &target.indices {
            match index {
                Index::Each(binder) => self.bind(binder, false),
                Index::One(expr) => self.value(expr),
            }
        }
    }

    fn bind(&mut self, Binder { name, domain }: &Binder, is_time: bool) {
        match domain {
            Domain::Range(range) => self.range(range),
            Domain::Graph(graph) => {
                self.declared(&graph.name, Kind::Graph);
                graph.indices.iter().for_each(|index| self.value(index));
                if is_time || graph.indices.len() > 1 || graph.attribute.is_some() {
                    let remedy = "write `1..n`, `G` for a graph's nodes or `G[i]` for neighbours";
                    self.faults.push(graph.span.error("this is not a range").help(remedy));
                }
            }
        }
        if name.key == "t" {
            self.faults.push(name.span.error("`t` is the time").help("choose another name"));
        }
        self.bound.push((name.key.clone(), is_time));
    }

    fn range(&mut self, range: &Range) {
        self.value(&range.first);
        self.value(&range.last);
    }

    fn value(&mut self, expr: &Expr) {
        match &expr.form {
            Form::Number(_) | Form::Text(_) => {}
            Form::Negate(inner) | Form::Not(inner) => self.value(inner),
            Form::Chain(first, rest) => {
                self.value(first);
                rest.iter().for_each(|(_, operand)| self.value(operand));
            }
            Form::Over(function, binders, body) => self.scoped(|checker| {
                if !OVER.contains(&function.key.as_str()) {
                    let error = function.span.error("this function does not take a range");
                    let remedy = "`sum`, `min`, `max` and `integral` do";
                    checker.faults.push(error.help(remedy).suggest(&function.key, OVER));
                }
                binders.iter().for_each(|binder| checker.bind(binder, function.key == "integral"));
                checker.value(body);
            }),
            Form::Reference(reference) => {
                let checked = self.reference(reference);
                self.faults.keep(checked);
            }
        }
    }

    fn reference(&mut self, reference: &Reference) -> Checked {
        let Reference { name, span, .. } = reference;
        let (key, spelled) = (name.key.as_str(), name.spelled());
        reference.indices.iter().for_each(|index| self.value(index));
        if self.in_measure && self.model.is_measure(reference) {
            reference.arguments().iter().for_each(|inner| self.placed(inner, Place::Subject));
            return Ok(());
        }
        if key == "t" || self.bound.iter().any(|(bound, _)| bound == key) {
            let error = || span.error(format!("`{spelled}` is a plain number"));
            return ensure(reference.is_bare(), || error().help("to multiply, write `*`"));
        }
        match (self.model.symbol(key), Function::named(key)) {
            (Some(symbol), _) => self.use_of(symbol, reference),
            (None, Some(function)) => self.call(function, reference),
            (None, None) if self.broken.contains(&name.key) => Ok(()),
            (None, None) => {
                reference
                    .arguments()
                    .iter()
                    .for_each(|argument| self.placed(argument, Place::Subject));
                Err(self.unknown(name))
            }
        }
    }

    fn unknown(&self, name: &Name) -> Diagnostic {
        let (key, spelled) = (name.key.as_str(), name.spelled());
        if OVER.contains(&key) {
            let error = name.span.error(format!("`{spelled}` needs a range"));
            return error.help(format!("write it as in `{key}(s in 1..m, …)`"));
        }
        let error = name.span.error(format!("unknown name `{spelled}`"));
        let declared = self.model.symbols.iter().flat_map(spellings);
        let bound = self.bound.iter().map(|(key, _)| key.as_str());
        let measures = MEASURES.into_iter().filter(|_| self.in_measure);
        let error = error.declare(&format!("as in `param {spelled} = 1`"));
        match key {
            "ln" => error.help("the natural logarithm is `log`"),
            "mod" => error.help("a remainder is `a - b*floor(a/b)`"),
            _ if MEASURES.contains(&key) => {
                error.help("a measure stands only at the outside of a --measure")
            }
            "i" | "j" => error.declare(&format!(
                "as an index in `x[{key} in 1..n]' = …`, or as in `param {key} = 1`"
            )),
            "e" => error.declare("or write `exp(x)` for e^x"),
            _ => error.suggest(key, declared.chain(bound).chain(measures).chain(Function::names())),
        }
    }

    fn use_of(&mut self, symbol: &Symbol, reference: &Reference) -> Checked {
        let Reference { name, span, .. } = reference;
        let (spelled, arguments) = (name.spelled(), reference.arguments());
        let misuse = |remedy: &str| {
            span.error(format!("`{spelled}` is {}", symbol.kind.described())).help(remedy)
        };
        arguments.iter().for_each(|argument| self.value(argument));
        if symbol.kind == Kind::Graph {
            let is_attribute = reference.attribute.is_some()
                && (1..=2).contains(&reference.indices.len())
                && reference.arguments.is_none()
                && !reference.primed;
            let remedy = "read an attribute as `G.speed[i]` or `G.delay[i, j]`";
            return ensure(is_attribute, || misuse(remedy));
        }
        ensure(reference.attribute.is_none(), || misuse("only a graph has attributes"))?;
        check_arity(symbol, name, reference.indices.len())?;
        match symbol.kind {
            Kind::Parameter => ensure(reference.arguments.is_none() && !reference.primed, || {
                misuse("it has no past or slope; to multiply, write `*`")
            }),
            Kind::Process => ensure(arguments.len() == 2 && !reference.primed, || {
                misuse(&format!("`{spelled}(t - τ, t)` is the amount that arrived in that window"))
            }),
            Kind::Transition => Err(misuse(&format!("`pending({spelled})` counts its firings"))),
            Kind::Event | Kind::Graph => Err(misuse("it has no value")),
            Kind::State | Kind::Let | Kind::Input => match arguments {
                [] => Ok(()),
                [time] if self.is_time(time) => Ok(()),
                _ => Err(span.error(format!("`{}` is not a time", arguments[0].span.text())).help(
                    format!("to multiply, write `{spelled}*(…)`; for the past, `{spelled}(t - …)`"),
                )),
            },
        }
    }

    /// `x(1 - x)` is far likelier a product that lacks its `*` than a look at the past.
    fn is_time(&self, time: &Expr) -> bool {
        let names_a_time = |reference: &Reference| {
            let symbol = self.model.symbol(&reference.name.key);
            symbol.is_some_and(|symbol| symbol.parts.iter().any(|part| part.value.mentions("t")))
        };
        match &time.form {
            Form::Number(_) => true,
            Form::Negate(inner) if matches!(inner.form, Form::Number(_)) => true,
            Form::Reference(reference) if names_a_time(reference) => true,
            _ => {
                let variables = self.bound.iter().filter(|(_, is_time)| *is_time);
                variables.map(|(key, _)| key.as_str()).chain(["t"]).any(|key| time.mentions(key))
            }
        }
    }

    fn call(&mut self, function: Function, call: &Reference) -> Checked {
        let arguments = call.arguments();
        let misuse = || {
            let error = call.span.error(format!("`{}` is not used this way", call.name.spelled()));
            error.help(format!("write it as in `{}`", function.example()))
        };
        let is_plain = call.attribute.is_none() && call.indices.is_empty() && !call.primed;
        ensure(is_plain && function.takes(arguments.len()), misuse)?;
        let first = || arguments[0].reference().ok_or_else(misuse);
        let named = match function {
            Function::Pending => {
                self.indexed(first()?, Kind::Transition);
                1
            }
            Function::Degree | Function::Nodes => {
                ensure(first()?.is_bare(), misuse)?;
                self.declared(&first()?.name, Kind::Graph);
                1
            }
            Function::Default => ensure(first()?.attribute.is_some(), misuse).map(|()| 0)?,
            _ => 0,
        };
        arguments[named..].iter().for_each(|argument| self.value(argument));
        Ok(())
    }

    fn indexed(&mut self, reference: &Reference, kind: Kind) {
        reference.indices.iter().for_each(|index| self.value(index));
        self.member(&reference.name, reference.indices.len(), kind);
    }

    fn member(&mut self, name: &Name, indices: usize, kind: Kind) {
        if let Some(symbol) = self.declared(name, kind) {
            self.faults.keep(check_arity(symbol, name, indices));
        }
    }

    fn declared(&mut self, name: &Name, kind: Kind) -> Option<&'a Symbol> {
        if self.broken.contains(&name.key) {
            return None;
        }
        self.faults.keep(self.model.expect(name, &[kind]))
    }
}

fn check_arity(symbol: &Symbol, name: &Name, given: usize) -> Checked {
    ensure(given == symbol.arity(), || {
        let spelled = name.spelled();
        let (cause, remedy) = match symbol.arity() {
            0 => (
                format!("`{spelled}` is not a family"),
                format!("remove the index or, for a time, write `{spelled}(…)`"),
            ),
            1 => (format!("`{spelled}` takes one index"), format!("write `{spelled}[…]`")),
            n => (format!("`{spelled}` takes {n} indices"), format!("write `{spelled}[…, …]`")),
        };
        name.span.error(cause).related(&symbol.target.span, "declared here").help(remedy)
    })
}

fn ensure(holds: bool, fault: impl FnOnce() -> Diagnostic) -> Checked {
    if holds { Ok(()) } else { Err(fault()) }
}
