//! Events: their triggers and their assignments.

use super::lowering::{Lowered, Lowering};
use super::program::{Event, Trigger};
use super::scope::{Binding, Scope};
use crate::language::syntax;
use crate::tape::{Bank, Binary, Node, Op, Source, Tape};

impl<'a> Lowering<'a> {
    /// Adds each member of an event to `events`, and its condition, if it has one, to `conditions`.
    pub fn event(
        &mut self,
        event: &'a syntax::Event,
        events: &mut Vec<Event>,
        conditions: &mut Vec<Node>,
    ) -> Lowered<()> {
        let symbol = event.label.as_ref().and_then(|label| self.model.symbol(&label.name.key));
        let scopes = match symbol {
            Some(symbol) => {
                self.family(symbol)?.batches.iter().map(|batch| batch.scope.clone()).collect()
            }
            None => vec![Scope::top()],
        };
        for mut scope in scopes {
            let trigger = self.trigger(&event.trigger, &scope, conditions)?;
            if matches!(event.trigger, syntax::Trigger::On(_))
                && self.model.symbol("size").is_none()
            {
                scope = scope.with("size", Binding::Value(self.graph.register(Bank::Given, 0, 1)));
            }
            let (mut targets, mut value_nodes) = (Vec::new(), Vec::new());
            for assignment in &event.assignments {
                for (states, value) in self.assigned(assignment, &scope)? {
                    targets.extend_from_slice(&states);
                    value_nodes.push(self.graph.widen(value, states.len()));
                }
            }
            let mut sorted = targets.clone();
            sorted.sort_unstable();
            if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
                let cause = format!(
                    "this event assigns to `{}` twice",
                    self.declaration_of(pair[0] as usize).0
                );
                return Err(event
                    .span
                    .error(cause)
                    .help("its assignments are simultaneous: merge them"));
            }
            events.extend(trigger.map(|trigger| Event {
                symbol: symbol.map(|symbol| symbol.id),
                trigger,
                targets,
                value_nodes,
                values: Tape::default(),
                stops: event.stops,
                origin: event.span.clone(),
            }));
        }
        Ok(())
    }

    /// Refuses `when x == 1`, in conditions whose switches are held. Only a buffer rests on a value.
    pub fn refuse_fleeting(&self, conditions: &[Node]) -> Lowered<()> {
        let moving = self.graph.reachable(conditions, |node| self.graph.moves(node));
        let equality =
            moving.into_iter().find(|&node| self.graph.op(node) == Op::Binary(Binary::Equal));
        match equality
            .and_then(|node| self.graph.origin(node))
            .filter(|_| self.states.bounds.is_empty())
        {
            Some(place) => Err(place
                .error("a continuous value passes a number in an instant")
                .help("compare it with `>=` or `<=`, or use `at` for a time")),
            None => Ok(()),
        }
    }

    /// A process with no arrivals triggers nothing.
    fn trigger(
        &mut self,
        trigger: &'a syntax::Trigger,
        scope: &Scope<'a>,
        conditions: &mut Vec<Node>,
    ) -> Lowered<Option<Trigger>> {
        Ok(Some(match trigger {
            syntax::Trigger::At(expr) => {
                let time = self.lower_static(expr, scope, "the time of an event")?;
                let is_number =
                    |graph: &mut crate::tape::Graph, time| graph.binary(Binary::Equal, time, time);
                self.require(time, is_number, |_| expr.span.error("this time is not a number"))?;
                Trigger::At(self.fix(time))
            }
            syntax::Trigger::Every(expr) => {
                let period =
                    self.lower_above(expr, scope, "the period of an event", (0.0, true))?;
                Trigger::Every(self.fix(period))
            }
            syntax::Trigger::When(expr) => {
                conditions.push(self.truth(expr, scope)?);
                Trigger::When(conditions.len() - 1)
            }
            syntax::Trigger::On(process) => {
                let (symbol, positions) = self.resolve(process, scope)?;
                let Some(Source::Process(number)) = self.source(symbol, positions[0])? else {
                    return Ok(None);
                };
                Trigger::On(number as usize)
            }
        }))
    }
}
