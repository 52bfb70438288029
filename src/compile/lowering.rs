//! The state of one compilation, and the pins that record what it assumed.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::definitions::Family;
use super::delay::Shifts;
use super::measures::Measures;
use super::program::Fixed;
use super::reactions::Reactions;
use super::request::Request;
use super::scope::Scope;
use super::sources::Sources;
use super::states::States;
use crate::language::syntax::Expr;
use crate::language::{Contents, Diagnostic, Diagnostics, Span};
use crate::network::Network;
use crate::tape::{Elements, Graph, Node, NodeMap, deep};

pub type Lowered<T> = Result<T, Diagnostic>;

/// Something that is worked out when it is first needed.
#[derive(Clone, Default)]
pub enum Lazy<T> {
    #[default]
    Untouched,
    /// To need it now is to have found a cycle.
    Underway,
    Done(Lowered<T>),
}

pub struct Lowering<'a> {
    pub request: &'a Request,
    pub model: &'a Contents,
    /// The varied parameters of the point that decides the structure.
    pub varied: &'a [f64],
    pub graph: Graph,
    pub faults: Diagnostics,
    pub pins: NodeMap<Arc<[f64]>>,
    /// The pins that decide the form of the equations, and depend on varied parameters.
    pub choices: Vec<Node>,
    pub fixed: Vec<(Node, Fixed)>,
    /// The start time, once it is known.
    pub start: Node,
    /// By symbol number.
    pub families: Vec<Lazy<Arc<Family<'a>>>>,
    /// By symbol number and batch.
    pub values: FxHashMap<(usize, usize), Lazy<Node>>,
    /// The symbols that are being worked out, outermost first.
    pub trail: Vec<usize>,
    pub networks: FxHashMap<usize, Lazy<Arc<Network>>>,
    pub states: States,
    pub shifts: Shifts,
    pub sources: Sources,
    pub measures: Measures,
    pub reactions: Option<Reactions>,
    pub elements: Elements,
    /// The integrals of the model, whose positions here number their variables.
    pub integrals: Vec<Span>,
    /// The terms of all sums so far.
    pub terms: usize,
    pub files: Vec<PathBuf>,
}

impl<'a> Lowering<'a> {
    pub fn new(request: &'a Request, varied: &'a [f64]) -> Self {
        let (model, mut graph) = (request.model.contents(), Graph::default());
        Self {
            request,
            model,
            varied,
            start: graph.constant(0.0),
            graph,
            faults: Diagnostics::default(),
            pins: NodeMap::default(),
            choices: Vec::new(),
            fixed: Vec::new(),
            families: vec![Lazy::Untouched; model.symbols.len()],
            values: FxHashMap::default(),
            trail: Vec::new(),
            networks: FxHashMap::default(),
            states: States::default(),
            shifts: Shifts::default(),
            sources: Sources::default(),
            measures: Measures::default(),
            reactions: None,
            elements: Elements::default(),
            integrals: Vec::new(),
            terms: 0,
            files: Vec::new(),
        }
    }

    /// Works out the value in `slot` once, on behalf of `symbol`.
    pub fn lazily<T: Clone>(
        &mut self,
        symbol: usize,
        slot: impl for<'s> Fn(&'s mut Self) -> &'s mut Lazy<T>,
        work: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        match slot(self) {
            Lazy::Done(result) => return result.clone(),
            Lazy::Underway => return Err(self.cycle(symbol)),
            untouched => *untouched = Lazy::Underway,
        }
        self.trail.push(symbol);
        let result = deep(|| work(self));
        self.trail.pop();
        *slot(self) = Lazy::Done(result.clone());
        result
    }

    fn cycle(&self, symbol: usize) -> Diagnostic {
        let entered = self.trail.iter().rposition(|&other| other == symbol).unwrap_or(0);
        let names = self.trail[entered..].iter().chain([&symbol]);
        let mut names: Vec<_> = names.map(|&id| self.model.symbols[id].spelled()).collect();
        if names.len() > 12 {
            names.splice(6..names.len() - 5, ["…"]);
        }
        let cause = format!("`{}` is defined in terms of itself: {}", names[0], names.join(" → "));
        let remedy = "define one of these by a number, or make it a state with an equation";
        self.model.symbols[symbol].target.span.error(cause).help(remedy)
    }

    /// The values of a static node at the present point, without relying on them.
    pub fn peek(&self, node: Node) -> Arc<[f64]> {
        self.graph.evaluate(&[node], self.varied).into()
    }

    /// The values of a static node. The program will serve only points where they are the same.
    pub fn pin(&mut self, node: Node) -> Arc<[f64]> {
        if let Some(known) = self.pins.get(&node) {
            return known.clone();
        }
        let values = self.peek(node);
        if self.graph.len(node) == 1 || self.graph.is_varied(node) {
            self.pins.insert(node, values.clone());
        }
        values
    }

    /// Pins a value that decides the form of the equations.
    pub fn choose(&mut self, node: Node) -> Arc<[f64]> {
        if self.graph.is_varied(node) && self.choices.last() != Some(&node) {
            self.choices.push(node);
        }
        self.pin(node)
    }

    /// Pins that a static condition holds for `value`, or gives the fault for the first number of
    /// which it does not.
    pub fn require(
        &mut self,
        value: Node,
        condition: impl FnOnce(&mut Graph, Node) -> Node,
        fault: impl FnOnce(f64) -> Diagnostic,
    ) -> Lowered<()> {
        let holds = condition(&mut self.graph, value);
        match self.pin(holds).iter().position(|&truth| truth != 1.0) {
            Some(row) => {
                let values = self.peek(value);
                Err(fault(values[row % values.len()]))
            }
            None => Ok(()),
        }
    }

    /// Lowers an expression that may depend on parameters alone.
    pub fn lower_static(&mut self, expr: &'a Expr, scope: &Scope<'a>, what: &str) -> Lowered<Node> {
        let node = self.lower(expr, scope)?;
        if !self.graph.is_static(node) {
            let error = expr.span.error(format!("{what} cannot change in time"));
            return Err(error.help("use only numbers and parameters here"));
        }
        Ok(node)
    }

    /// Lowers a static expression that must be finite and not below `lowest`, nor equal to it
    /// if `strictly`.
    pub fn lower_above(
        &mut self,
        expr: &'a Expr,
        scope: &Scope<'a>,
        what: &str,
        (lowest, strictly): (f64, bool),
    ) -> Lowered<Node> {
        use crate::tape::Binary::{AtMost, Less};
        let node = self.lower_static(expr, scope, what)?;
        let in_range = |graph: &mut Graph, value| {
            let (bound, finite) = (graph.constant(lowest), graph.with(Less, value, f64::INFINITY));
            let above = graph.binary(if strictly { Less } else { AtMost }, bound, value);
            graph.and(above, finite)
        };
        self.require(node, in_range, |value| {
            let bound = if strictly { "above" } else { "at least" };
            let remedy = format!("it must be finite and {bound} {lowest}");
            expr.span.error(format!("{what} cannot be {value}")).help(remedy)
        })?;
        Ok(node)
    }

    /// Has each solve compute a static node.
    pub fn fix(&mut self, node: Node) -> Fixed {
        let position = self.fixed.last().map_or(0, |&(last, Fixed(at))| at + self.graph.len(last));
        self.fixed.push((node, Fixed(position)));
        Fixed(position)
    }
}
