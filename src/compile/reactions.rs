//! Transitions as firings, for the exact mode.

use std::sync::Arc;

use super::lowering::{Lowered, Lowering};
use super::members::Members;
use super::program::{Fixed, Statistic};
use super::transitions::Flow;
use super::watches::Watches;
use crate::language::Span;
use crate::language::syntax::Transition;
use crate::tape::{Bank, Binary, Fold, Graph, Incremental, Indices, Node, Op, Tape, deep};

/// A rate that a solved equation drives may dip this far below zero by that equation's error.
pub const RATE_SLACK: f64 = 1e-9;

/// A step has this many changes in a block of its own, padded with blanks, so that making them
/// takes no branch that the processor cannot foresee.
const BLOCK: usize = 3;

/// The members of all transitions, numbered in the order of the file.
#[derive(Debug, Default)]
pub struct Reactions {
    /// The state that counts down, at the sum of the rates, to the next firing.
    pub hazard: usize,
    /// The rates, as written.
    pub rate_nodes: Vec<Node>,
    pub rates: Tape,
    /// Present if nothing changes between firings and stops, so that no equation need be solved.
    /// Gives the rates, then the signals of the measures, and then the conditions of the events.
    pub jumps: Option<Incremental>,
    /// The reactions whose rates could be negative though no count is.
    pub doubtful: Vec<u32>,
    /// Whether every rate is known to vanish without the inputs of its reaction.
    pub is_supplied: bool,
    pub delays: Vec<Option<Fixed>>,
    /// For each reaction, its firing and then its completion.
    pub steps: Vec<Step>,
    /// Each state with no equation that a transition changes, and the first that does.
    pub counts: Vec<(u32, u32)>,
    /// A reaction that would change a count by an amount that is not whole.
    pub fractional: Option<(usize, Change)>,
    origins: Vec<Origin>,
}

#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub state: u32,
    /// How much of it there must be.
    pub need: f64,
    pub delta: f64,
}

#[derive(Debug)]
pub struct Step {
    pub block: [Change; BLOCK],
    pub rest: Box<[Change]>,
}

impl Step {
    fn new(mut changes: Vec<Change>, states: usize) -> Self {
        // Blanks name states that the others do not, so that no load waits for a store.
        for state in (0..states as u32).rev().cycle().take(2 * BLOCK) {
            if changes.len() < BLOCK
                && (states < BLOCK || changes.iter().all(|change| change.state != state))
            {
                changes.push(Change { state, need: f64::NEG_INFINITY, delta: 0.0 });
            }
        }
        Self {
            rest: changes.split_off(BLOCK).into(),
            block: std::array::from_fn(|index| changes[index]),
        }
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.block.iter().chain(&self.rest)
    }
}

#[derive(Debug)]
struct Origin {
    first: usize,
    place: Span,
    label: Option<(String, Arc<Members>)>,
}

impl Reactions {
    pub fn len(&self) -> usize {
        self.delays.len()
    }

    /// A reaction, for a message.
    pub fn cite(&self, reaction: usize) -> String {
        let Origin { first, place, label } =
            &self.origins[self.origins.partition_point(|origin| origin.first <= reaction) - 1];
        match label {
            Some((name, members)) => {
                format!("`{}` in {}", members.label(name, reaction - first), place.cite())
            }
            None => place.cite(),
        }
    }
}

/// The states of one side of a batch of transitions, with their amounts.
type Side = Vec<(Indices, Arc<[f64]>)>;

impl<'a> Lowering<'a> {
    /// Lists the firings of all transitions, and gives the hazard its slope among the `rates`.
    pub fn reactions(&mut self, rates: &mut [Node]) -> Lowered<Reactions> {
        let hazard = self.states.hazard.expect("the exact mode has a hazard");
        let (mut reactions, mut steps) = (Reactions { hazard, ..Reactions::default() }, Vec::new());
        for transition in &self.model.transitions {
            self.add_reactions(transition, &mut reactions, &mut steps)?;
        }
        let mut user = vec![None; self.states.count];
        for (step, changes) in steps.iter_mut().enumerate() {
            for change in changes {
                if !self.states.is_count(change.state) {
                    change.need = f64::NEG_INFINITY;
                    continue;
                }
                user[change.state as usize].get_or_insert(step as u32 / 2);
                if change.delta.fract() != 0.0 && reactions.fractional.is_none() {
                    reactions.fractional = Some((step / 2, *change));
                }
            }
        }
        reactions.counts =
            (0..).zip(user).filter_map(|(state, user)| Some((state, user?))).collect();
        reactions.steps = steps.into_iter().map(|changes| Step::new(changes, hazard + 1)).collect();
        let total = self.graph.fold_all(&reactions.rate_nodes, Fold::Sum);
        rates[self.graph.pieces(rates).locate(hazard as u32).0] = self.graph.negate(total);
        Ok(reactions)
    }

    /// Decides how firings are timed. If nothing changes between them, gives the outputs of the tape
    /// that jumps from one to the next. Otherwise has the solver watch the hazard and the rates.
    pub fn schedule_firings(
        &mut self,
        reactions: &mut Reactions,
        watches: &mut Watches,
        conditions: &[Node],
        observed: &[Node],
    ) -> Option<Vec<Node>> {
        reactions.rate_nodes =
            reactions.rate_nodes.iter().map(|&rate| self.with_slopes(rate)).collect();
        let graph = &mut self.graph;
        let rates = watches.lock(graph, &reactions.rate_nodes, true);
        let is_followed =
            self.measures.all.iter().any(|measure| !matches!(measure.statistic, Statistic::Final));
        let signals =
            self.measures.all.iter().filter(|_| is_followed).map(|measure| measure.signal);
        let outputs: Vec<_> =
            rates.iter().copied().chain(signals).chain(conditions.iter().copied()).collect();

        let uses = |roots: &[Node], test: fn(Op) -> bool| {
            graph.reachable(roots, |_| true).into_iter().any(|node| test(graph.op(node)))
        };
        let is_still = self.states.bounds.is_empty()
            && self.states.are_all_counts()
            && !uses(observed, |op| matches!(op, Op::Past { .. }))
            && !outputs.iter().any(|&output| graph.moves(output))
            && !uses(&outputs, |op| matches!(op, Op::Lookup { .. } | Op::Integral(_)))
            && watches.follow_time_alone(graph);
        if is_still {
            let outputs = graph.elements(&outputs, &mut self.elements);
            let is_doubtful = |&reaction: &u32| !is_mass_action(graph, outputs[reaction as usize]);
            reactions.doubtful = (0..reactions.len() as u32).filter(is_doubtful).collect();
            reactions.is_supplied =
                reactions.steps.iter().step_by(2).zip(&outputs).all(|(step, &rate)| {
                    step.changes().filter(|change| change.need > 0.0).all(|change| {
                        let count = graph.register(Bank::Discrete, change.state as usize, 1);
                        change.need == 1.0 && graph.has_factor(rate, count)
                    })
                });
            return Some(outputs);
        }
        for &rate in reactions
            .rate_nodes
            .iter()
            .zip(&rates)
            .filter(|&(_, &locked)| graph.moves(locked))
            .map(|(rate, _)| rate)
            .collect::<Vec<_>>()
        {
            let is_negative = graph.with(Binary::Less, rate, -2.0 * RATE_SLACK);
            watches.lock(graph, &[is_negative], false);
        }
        let hazard = graph.register(Bank::State, reactions.hazard, 1);
        watches.watch_hazard(graph, hazard);
        None
    }

    fn add_reactions(
        &mut self,
        transition: &'a Transition,
        reactions: &mut Reactions,
        steps: &mut Vec<Vec<Change>>,
    ) -> Lowered<()> {
        let symbol = transition.label.as_ref().and_then(|label| self.model.symbol(&label.name.key));
        let family = symbol
            .filter(|symbol| symbol.arity() > 0)
            .map(|symbol| self.family(symbol))
            .transpose()?;
        let label = symbol
            .zip(family)
            .map(|(symbol, family)| (symbol.spelled().into(), family.members.clone()));
        reactions.origins.push(Origin {
            first: reactions.len(),
            place: transition.span.clone(),
            label,
        });
        for Flow { members, rate, delay, inputs, outputs, pending } in self.flows(transition)? {
            let mut pinned = |side: Vec<(Indices, Node)>| -> Side {
                side.into_iter().map(|(states, count)| (states, self.pin(count))).collect()
            };
            let (inputs, outputs) = (pinned(inputs), pinned(outputs));
            let first_delay = delay.map(|lag| (self.fix(lag), self.graph.len(lag)));
            reactions.rate_nodes.push(self.graph.widen(rate, members));
            for member in 0..members {
                let amounts = |side: &Side| -> Vec<_> {
                    side.iter()
                        .map(|(states, counts)| (states[member], counts[member % counts.len()]))
                        .collect()
                };
                let (taken, given) = (amounts(&inputs), amounts(&outputs));
                let under_way: Vec<_> =
                    pending.iter().map(|states| (states[member], 1.0)).collect();
                steps.extend(match delay {
                    Some(_) => [merged(&taken, &under_way), merged(&under_way, &given)],
                    None => [merged(&taken, &given), Vec::new()],
                });
                reactions
                    .delays
                    .push(first_delay.map(|(Fixed(first), len)| Fixed(first + member % len)));
            }
        }
        Ok(())
    }
}

/// One change for each state that is taken from or given to.
fn merged(taken: &[(u32, f64)], given: &[(u32, f64)]) -> Vec<Change> {
    let mut changes: Vec<Change> = Vec::new();
    let taken = taken.iter().map(|&(state, count)| Change { state, need: count, delta: -count });
    for change in
        taken.chain(given.iter().map(|&(state, delta)| Change { state, need: 0.0, delta }))
    {
        match changes.iter_mut().find(|known| known.state == change.state) {
            Some(known) => {
                (known.need, known.delta) = (known.need + change.need, known.delta + change.delta)
            }
            None => changes.push(change),
        }
    }
    // What is only given to may be at any value.
    changes
        .iter_mut()
        .filter(|change| change.need == 0.0)
        .for_each(|change| change.need = f64::NEG_INFINITY);
    changes
}

/// Whether a rate is a product of counts and of numbers that are known not to be negative.
fn is_mass_action(graph: &Graph, rate: Node) -> bool {
    match graph.op(rate) {
        _ if graph.is_static(rate) => {
            !graph.is_varied(rate) && graph.evaluate(&[rate], &[])[0] >= 0.0
        }
        Op::Register(Bank::Discrete, _) => true,
        Op::Binary(Binary::Multiply) => {
            graph.operands(rate).iter().all(|&factor| deep(|| is_mass_action(graph, factor)))
        }
        _ => false,
    }
}
