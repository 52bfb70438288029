//! The syntax tree of a model.

use super::diagnostic::Span;

#[derive(Clone, Debug)]
pub struct Name {
    /// The name with Greek letters spelled out. The span has the spelling of the file.
    pub key: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub form: Form,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Form {
    Number(f64),
    Text(String),
    Reference(Box<Reference>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    /// Operators of one precedence, applied from the left. A flat list keeps long sums shallow.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    /// `sum`, `min`, `max` or `integral` over a range.
    Over(Name, Vec<Binder>, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Or,
    And,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

impl Operator {
    pub fn compares(self) -> bool {
        use Operator::*;
        matches!(self, Less | AtMost | Greater | AtLeast | Equal | Unequal)
    }
}

/// A name with all that may follow it: `G.speed[i]`, `q[s]'(t - τ)`, `sqrt(x)`.
#[derive(Clone, Debug)]
pub struct Reference {
    pub name: Name,
    pub attribute: Option<Name>,
    pub indices: Vec<Expr>,
    pub primed: bool,
    pub arguments: Option<Vec<Expr>>,
    pub span: Span,
}

/// `i in 1..m`
#[derive(Clone, Debug)]
pub struct Binder {
    pub name: Name,
    pub domain: Domain,
}

#[derive(Clone, Debug)]
pub enum Domain {
    Range(Range),
    /// The nodes of `G`, or the neighbours `G[i]`.
    Graph(Box<Reference>),
}

#[derive(Clone, Debug)]
pub struct Range {
    pub first: Expr,
    pub last: Expr,
}

/// What stands left of `=`: a name, one member of a family, or many.
#[derive(Clone, Debug)]
pub struct Target {
    pub name: Name,
    pub indices: Vec<Index>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Index {
    Each(Binder),
    One(Expr),
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub target: Target,
    pub value: Expr,
    /// The `in` of a parameter, or the `within` of a state.
    pub range: Option<Range>,
    /// The past of a state.
    pub history: Option<Expr>,
    /// The attribute files of a graph.
    pub joined: Vec<Expr>,
}

/// An equation, or an assignment in an event.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub target: Target,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Transition {
    pub label: Option<Target>,
    pub inputs: Vec<Amount>,
    pub outputs: Vec<Amount>,
    pub rate: Expr,
    pub delay: Option<Expr>,
    pub span: Span,
}

/// `2 a`, on one side of a transition.
#[derive(Clone, Debug)]
pub struct Amount {
    pub count: Option<Expr>,
    pub state: Reference,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub label: Option<Target>,
    pub trigger: Trigger,
    pub assignments: Vec<Assignment>,
    pub stops: bool,
    /// The trigger's place.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Trigger {
    At(Expr),
    Every(Expr),
    When(Expr),
    On(Reference),
}

#[derive(Clone, Debug)]
pub struct Property {
    pub claim: Claim,
    pub subjects: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Claim {
    Nonnegative,
    Conserved,
    Converges,
    Always,
}

impl Expr {
    pub fn reference(&self) -> Option<&Reference> {
        match &self.form {
            Form::Reference(reference) => Some(reference),
            _ => None,
        }
    }

    /// Whether `test` holds for this expression or any within it.
    pub fn any(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        test(self)
            || match &self.form {
                Form::Number(_) | Form::Text(_) => false,
                Form::Negate(inner) | Form::Not(inner) => inner.any(test),
                Form::Reference(reference) => reference.parts().any(|part| part.any(test)),
                Form::Chain(first, rest) => {
                    first.any(test) || rest.iter().any(|(_, operand)| operand.any(test))
                }
                Form::Over(_, binders, body) => {
                    let in_domain = |binder: &Binder| match &binder.domain {
                        Domain::Range(range) => range.first.any(test) || range.last.any(test),
                        Domain::Graph(graph) => graph.parts().any(|part| part.any(test)),
                    };
                    binders.iter().any(in_domain) || body.any(test)
                }
            }
    }

    pub fn mentions(&self, key: &str) -> bool {
        self.any(&mut |part| part.reference().is_some_and(|found| found.name.key == key))
    }
}

impl Reference {
    pub fn arguments(&self) -> &[Expr] {
        self.arguments.as_deref().unwrap_or_default()
    }

    /// Whether nothing follows the name.
    pub fn is_bare(&self) -> bool {
        self.span == self.name.span
    }

    fn parts(&self) -> impl Iterator<Item = &Expr> {
        self.indices.iter().chain(self.arguments())
    }
}

impl Name {
    /// The name as the file spells it.
    pub fn spelled(&self) -> &str {
        self.span.text()
    }
}

impl From<Reference> for Expr {
    fn from(reference: Reference) -> Self {
        Self { span: reference.span.clone(), form: Form::Reference(Box::new(reference)) }
    }
}
