//! Transitions as terms of the differential equations.

use super::lowering::{Lowered, Lowering};
use super::scope::Scope;
use crate::language::syntax::{Amount, Transition};
use crate::tape::{Binary, Fold, Indices, Node, Pattern, Pieces};

/// One batch of the members of a transition.
pub struct Flow {
    pub members: usize,
    pub rate: Node,
    /// How long the outputs take, unless that is no time at all.
    pub delay: Option<Node>,
    /// The states that each member takes from, and how much.
    pub inputs: Vec<(Indices, Node)>,
    pub outputs: Vec<(Indices, Node)>,
    /// The states that count the firings under way.
    pub pending: Option<Indices>,
}

impl<'a> Lowering<'a> {
    pub fn flows(&mut self, transition: &'a Transition) -> Lowered<Vec<Flow>> {
        let Some(label) = &transition.label else {
            return Ok(vec![self.flow(transition, &Scope::top(), None)?]);
        };
        let symbol = self.model.symbol(&label.name.key).expect("labels are declared");
        let family = self.family(symbol)?;
        let flow = |batch: &super::definitions::Batch<'a>| {
            let pending = self.states.numbers(symbol, &batch.positions);
            self.flow(transition, &batch.scope, pending)
        };
        family.batches.iter().map(flow).collect()
    }

    fn flow(
        &mut self,
        transition: &'a Transition,
        scope: &Scope<'a>,
        pending: Option<Indices>,
    ) -> Lowered<Flow> {
        let mut side = |amounts: &'a [Amount]| -> Lowered<Vec<_>> {
            amounts.iter().map(|amount| self.amount(amount, scope)).collect()
        };
        let (inputs, outputs) = (side(&transition.inputs)?, side(&transition.outputs)?);
        for &state in pending.iter().flat_map(|states| states.iter()) {
            self.states.is_changed[state as usize] = true;
        }
        let (rate, mut delay) = (self.lower(&transition.rate, scope)?, None);
        if let Some(after) = &transition.delay {
            let lag = self.lower_above(after, scope, "the delay of a transition", (0.0, false))?;
            let is_instant = self.graph.with(Binary::Equal, lag, 0.0);
            delay = self.pin(is_instant).contains(&0.0).then_some(lag);
        }
        Ok(Flow { members: scope.len, rate, delay, inputs, outputs, pending })
    }

    fn amount(&mut self, amount: &'a Amount, scope: &Scope<'a>) -> Lowered<(Indices, Node)> {
        let (symbol, positions) = self.resolve(&amount.state, scope)?;
        let states = self.states.numbers(symbol, &positions).expect("states are numbered first");
        states.iter().for_each(|&state| self.states.is_changed[state as usize] = true);
        let count = match &amount.count {
            Some(count) => self.lower_above(count, scope, "an amount", (0.0, false))?,
            None => self.graph.constant(1.0),
        };
        Ok((states, count))
    }

    /// Adds the mean effect of a transition to the slopes of the states.
    pub fn add_fluid(&mut self, transition: &'a Transition, rates: &mut [Node]) -> Lowered<()> {
        let amounts: Vec<_> = transition.inputs.iter().chain(&transition.outputs).collect();
        let is_bounded = |amount: &&&Amount| {
            self.symbol(&amount.state).parts.iter().any(|part| part.range.is_some())
        };
        if let Some(bounded) = amounts.iter().find(is_bounded).filter(|_| amounts.len() > 1) {
            let cause = "at its bound this state would rest, while the transition went on changing the others";
            return Err(bounded
                .state
                .span
                .error(cause)
                .help("drop `within`, and make the rate vanish at the bound"));
        }
        let pieces = self.graph.pieces(rates);
        for Flow { rate, delay, inputs, outputs, pending, .. } in self.flows(transition)? {
            let mut done = rate;
            if let Some(lag) = delay {
                let (now, zero) = (self.graph.time(), self.graph.constant(0.0));
                let then = self.graph.subtract(now, lag);
                let (is_early, past) =
                    (self.is_before_start(then), self.delayed(rate, then, &transition.span)?);
                done = self.graph.select(is_early, zero, past);
            }
            let one = self.graph.constant(1.0);
            let under_way = pending.filter(|_| delay.is_some()).map(|states| (states, one));
            let changes = [
                (inputs, rate, Binary::Subtract),
                (outputs, done, Binary::Add),
                (under_way.clone().into_iter().collect(), rate, Binary::Add),
                (under_way.into_iter().collect(), done, Binary::Subtract),
            ];
            for (amounts, rate, op) in changes {
                for (states, count) in amounts {
                    let flux = self.graph.multiply(count, rate);
                    self.scatter(op, flux, &states, rates, &pieces);
                }
            }
        }
        Ok(())
    }

    /// Adds or subtracts each element of `flux` at the slope of its state.
    fn scatter(
        &mut self,
        op: Binary,
        flux: Node,
        states: &[u32],
        rates: &mut [Node],
        pieces: &Pieces,
    ) {
        let mut entries: Vec<(u32, u32)> = states.iter().copied().zip(0..).collect();
        entries.sort_unstable();
        for entries in entries.chunk_by(|a, b| pieces.locate(a.0).0 == pieces.locate(b.0).0) {
            let piece = pieces.locate(entries[0].0).0;
            let range = pieces.range(piece);
            let before =
                |state: usize| entries.partition_point(|entry| (entry.0 as usize) < state) as u32;
            let starts = Some((range.start..=range.end).map(before).collect());
            let indices = entries.iter().map(|&(_, member)| member).collect();
            let total = self.graph.fold(flux, Pattern { indices, starts }, Fold::Sum);
            let rate = self.graph.binary(op, rates[piece], total);
            rates[piece] = self.graph.widen(rate, range.len());
        }
    }
}
