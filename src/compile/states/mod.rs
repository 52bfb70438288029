//! The states: their numbering, starting values and histories.

mod rates;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::limits::Total;
use super::lowering::{Lowered, Lowering};
use super::members::{Members, in_order};
use super::program::{Bounds, StateNames};
use super::scope::{ARRAY, Scope};
use crate::language::syntax::Declaration;
use crate::language::{Kind, Span, Symbol};
use crate::tape::{Bank, Binary, Graph, Indices, Node, NodeMap, Op, Pieces, deep};

/// More sums than this would cost more as states than they save as history.
const MOST_SUMS: usize = 8;

#[derive(Default)]
pub struct States {
    pub count: usize,
    /// The first state of each symbol, and whether it changes continuously.
    blocks: FxHashMap<usize, (u32, Bank)>,
    pub names: Vec<StateNames>,
    /// End to end, the value of each state at the start.
    pub initial: Vec<Node>,
    /// The same before the start, as functions of time.
    pub history: Vec<Node>,
    history_pieces: Option<Pieces>,
    /// Linear expressions that are states of their own, the last ones, so that they are stored.
    pub sums: Vec<Node>,
    pub takes_sums: bool,
    /// The slope of each state, once all are known.
    pub rates: Vec<Node>,
    resolved: NodeMap<Node>,
    pub bounds: Vec<Bounds>,
    pub is_changed: Vec<bool>,
    /// For each declared state, whether it changes only in jumps.
    are_counts: Vec<bool>,
    /// The state that times the next firing, in the exact mode.
    pub hazard: Option<usize>,
}

impl States {
    pub fn have_past(&self) -> bool {
        self.history_pieces.is_some()
    }

    pub fn moving(&self) -> Vec<usize> {
        let blocks = self.names.iter().filter(|names| !self.is_count(names.first as u32));
        blocks.flat_map(|names| names.first..names.first + names.members.len()).collect()
    }

    pub fn are_all_counts(&self) -> bool {
        self.blocks.values().all(|&(_, bank)| bank == Bank::Discrete)
    }

    /// Whether a state has no equation.
    pub fn is_count(&self, state: u32) -> bool {
        self.are_counts.get(state as usize) == Some(&true)
    }

    /// The numbers among all states of some members of a symbol.
    pub fn numbers(&self, symbol: &Symbol, positions: &[u32]) -> Option<Indices> {
        let &(first, _) = self.blocks.get(&symbol.id)?;
        Some(positions.iter().map(|position| first + position).collect())
    }
}

impl<'a> Lowering<'a> {
    /// Numbers the declared states, and then the firings under way of named, delayed transitions.
    pub fn number_states(&mut self) -> Lowered<()> {
        let model = self.model;
        let amounts = model.transitions.iter().flat_map(|it| it.inputs.iter().chain(&it.outputs));
        let flowing: FxHashSet<_> = amounts.map(|amount| &amount.state.name.key).collect();
        let governed: FxHashSet<_> = model.equations.iter().map(|it| &it.target.name.key).collect();
        let delayed = model.transitions.iter().filter(|transition| transition.delay.is_some());
        let counted =
            delayed.filter_map(|transition| model.symbol(&transition.label.as_ref()?.name.key));
        for symbol in model.symbols_of(Kind::State).chain(counted) {
            let (key, members) = (&symbol.target.name.key, self.family(symbol)?.members.clone());
            let flows = symbol.kind == Kind::Transition || flowing.contains(key);
            let moves = (flows && !self.request.fires()) || governed.contains(key);
            let bank = if moves { Bank::State } else { Bank::Discrete };
            self.states.blocks.insert(symbol.id, (self.states.count as u32, bank));
            let name = match symbol.kind {
                Kind::State => symbol.spelled().into(),
                _ => format!("pending({})", symbol.spelled()),
            };
            self.add_states(name, members);
            Total::STATES.admit(self.states.count, &symbol.target.span)?;
            self.states.are_counts.resize(self.states.count, !moves);
        }
        self.states.is_changed = vec![false; self.states.count];
        if self.request.fires() {
            self.states.hazard = Some(self.states.count);
            self.add_states("the hazard".into(), Members::single().into());
            self.states.is_changed.push(true);
        }
        Ok(())
    }

    fn add_states(&mut self, name: String, members: Arc<Members>) {
        let first = self.states.count;
        self.states.count += members.len();
        self.states.names.push(StateNames { first, name, members });
    }

    /// The present values of some members of a state.
    pub fn state(&mut self, symbol: &'a Symbol, positions: &Indices) -> Lowered<Node> {
        let len = self.family(symbol)?.members.len();
        // While sizes are worked out there are no numbers, but to use a state there is an error anyway.
        let (first, bank) = self.states.blocks.get(&symbol.id).copied().unwrap_or((0, Bank::State));
        let all = self.graph.register(bank, first as usize, len);
        Ok(self.graph.pick(all, positions.clone()))
    }

    /// All members of a state, in order.
    pub fn all_of_state(&mut self, symbol: &'a Symbol) -> Lowered<Vec<Node>> {
        let all: Vec<u32> = (0..self.family(symbol)?.members.len() as u32).collect();
        batches_of(&all).map(|positions| self.state(symbol, &positions)).collect()
    }

    /// Every state, with its name.
    pub fn state_columns(&mut self) -> (Vec<String>, Vec<Node>) {
        let labels = |names: &StateNames| {
            (0..names.members.len())
                .map(|member| names.members.label(&names.name, member))
                .collect::<Vec<_>>()
        };
        let all: Vec<u32> = (0..self.states.count as u32).collect();
        let nodes = batches_of(&all)
            .map(|states| self.graph.register(Bank::State, states[0] as usize, states.len()))
            .collect();
        (self.states.names.iter().flat_map(labels).collect(), nodes)
    }

    pub fn pending(&mut self, transition: &'a Symbol, positions: &Indices) -> Lowered<Node> {
        match self.states.blocks.contains_key(&transition.id) || self.states.count == 0 {
            true => self.state(transition, positions),
            false => Ok(self.graph.constant(0.0)),
        }
    }

    /// Lowers the starting values and the histories, which may refer to those of other states.
    pub fn start_states(&mut self) -> Lowered<()> {
        let (mut initial, mut history) = (Vec::new(), Vec::new());
        let mut symbols: Vec<_> =
            self.states.blocks.keys().map(|&id| &self.model.symbols[id]).collect();
        symbols.sort_by_key(|symbol| self.states.blocks[&symbol.id].0);
        for symbol in symbols {
            let (mut starts, mut pasts) = (Vec::new(), Vec::new());
            for batch in &self.family(symbol)?.batches {
                let [start, past] = match symbol.parts.get(batch.part) {
                    Some(part) => self.start_of(part, &batch.scope),
                    None => [self.graph.constant(0.0); 2],
                };
                starts.push((batch.positions.clone(), start));
                pasts.push((batch.positions.clone(), past));
            }
            initial.extend(in_order(&mut self.graph, starts));
            history.extend(in_order(&mut self.graph, pasts));
        }
        if let Some(closures) = &self.request.closures {
            [initial, history] = self.foreign_start(closures);
        }
        if self.states.hazard.is_some() {
            initial.push(self.graph.constant(1.0));
            history.push(self.graph.constant(1.0));
        }
        let banks = [Bank::State, Bank::Discrete];
        let circular = "starts from a value that depends on itself";
        self.states.initial = self.close(&initial, &banks, &mut NodeMap::default(), circular)?;
        self.states.history = self.close(&history, &banks, &mut NodeMap::default(), circular)?;
        let all = [self.states.initial.as_slice(), &self.states.history].concat();
        if let Some(&slope) = all.iter().find(|&&node| self.graph.follows_solution(node)) {
            let place = self.graph.origin(slope).unwrap_or(&self.model.text);
            return Err(place
                .error("a starting value cannot use a slope")
                .help("write out its value"));
        }
        self.states.history_pieces = Some(self.graph.pieces(&self.states.history));
        Ok(())
    }

    fn start_of(&mut self, part: &'a Declaration, scope: &Scope<'a>) -> [Node; 2] {
        let start = self.lower(&part.value, scope).and_then(|start| {
            let is_finite = |graph: &mut Graph, value| {
                let size = graph.unary(crate::tape::Unary::Abs, value);
                graph.with(Binary::Less, size, f64::INFINITY)
            };
            if self.graph.is_static(start) {
                self.require(start, is_finite, |value| {
                    part.value
                        .span
                        .error(format!("this starts at {value}"))
                        .help("a state must be finite")
                })?;
            }
            Ok(start)
        });
        let start = self.faults.keep(start).unwrap_or(self.start);
        let past = part.history.as_ref().map(|history| self.lower(history, scope));
        [start, past.and_then(|past| self.faults.keep(past)).unwrap_or(start)]
    }

    /// Some states before the start.
    pub fn history(&mut self, states: &Indices) -> Node {
        let pieces =
            self.states.history_pieces.as_ref().expect("reads are refused until there is a past");
        let (needed, places) = pieces.narrow(states);
        let parts: Vec<_> = needed.iter().map(|&piece| self.states.history[piece]).collect();
        let whole = self.graph.concat(&parts);
        self.graph.pick(whole, places)
    }

    /// Puts `values` in the place of the registers of `banks` within `values` themselves.
    fn close(
        &mut self,
        values: &[Node],
        banks: &[Bank],
        done: &mut NodeMap<Node>,
        circular: &str,
    ) -> Lowered<Vec<Node>> {
        let mut closing = Closing {
            values,
            pieces: self.graph.pieces(values),
            banks,
            done,
            underway: Vec::new(),
        };
        let closed = values.iter().map(|&value| {
            let closed = closing.close(&mut self.graph, value)?;
            Ok(self.graph.widen(closed, self.graph.len(value)))
        });
        closed.collect::<Result<_, u32>>().map_err(|state| {
            let (name, place) = self.declaration_of(state as usize);
            place
                .error(format!("`{name}` {circular}"))
                .help("solve for it by hand, and write the result")
        })
    }

    /// A state's name, and where it is declared.
    pub fn declaration_of(&self, state: usize) -> (String, &'a Span) {
        let names = self
            .states
            .names
            .iter()
            .rfind(|names| names.first <= state)
            .expect("state 0 has a name");
        let symbol = self.model.symbols.iter().find(|symbol| symbol.spelled() == names.name);
        let place = symbol.map_or(&self.model.text, |symbol| &symbol.target.span);
        (names.members.label(&names.name, state - names.first), place)
    }

    /// A state that stands for `value`, if that is a sum of several states. Its past then takes
    /// one channel of the history and one read, in place of one for each term.
    pub fn stored_sum(&mut self, value: Node, place: &Span) -> Option<Node> {
        let known = self.states.sums.iter().position(|&sum| sum == value);
        if known.is_none() {
            let graph = &self.graph;
            let has_room = self.states.takes_sums && self.states.sums.len() < MOST_SUMS;
            let is_sum = has_room
                && graph.len(value) == 1
                && graph.is_linear(value, |bank| bank == Bank::State);
            let terms = is_sum.then(|| graph.sparsity(&[value], false, usize::MAX))??;
            if terms.indices.len() < 3 {
                return None;
            }
            let past = Closing::apply(
                &mut self.graph,
                &self.states.history,
                &[Bank::State],
                &mut NodeMap::default(),
                value,
            );
            self.states.history.push(past);
            self.states.history_pieces = Some(self.graph.pieces(&self.states.history));
            self.states.sums.push(value);
            let name = place.text().split('(').next().unwrap_or_default();
            self.add_states(name.into(), Members::single().into());
        }
        let behind = self.states.sums.len() - known.unwrap_or(self.states.sums.len() - 1);
        Some(self.graph.register(Bank::State, self.states.count - behind, 1))
    }
}

/// Many states together, or a few one at a time.
fn batches_of(states: &[u32]) -> impl Iterator<Item = Indices> {
    states.chunks(if states.len() < ARRAY { 1 } else { states.len() }).map(Indices::from)
}

/// Replaces the registers of some banks by values, which may themselves use those registers.
struct Closing<'a> {
    values: &'a [Node],
    pieces: Pieces,
    banks: &'a [Bank],
    done: &'a mut NodeMap<Node>,
    underway: Vec<Node>,
}

impl Closing<'_> {
    /// For values that are closed already, and so have no cycle.
    fn apply(
        graph: &mut Graph,
        values: &[Node],
        banks: &[Bank],
        done: &mut NodeMap<Node>,
        node: Node,
    ) -> Node {
        let pieces = graph.pieces(values);
        Closing { values, pieces, banks, done, underway: Vec::new() }
            .close(graph, node)
            .unwrap_or(node)
    }

    /// Fails with a state whose value depends on itself.
    fn close(&mut self, graph: &mut Graph, node: Node) -> Result<Node, u32> {
        for register in graph
            .reachable(&[node], |node| !graph.is_static(node) && !self.done.contains_key(&node))
        {
            let Op::Register(bank, first) = graph.op(register) else { continue };
            if !self.banks.contains(&bank) || self.done.contains_key(&register) {
                continue;
            }
            if self.underway.contains(&register) {
                return Err(first);
            }
            self.underway.push(register);
            let (needed, places) =
                self.pieces.narrow(&(first..first + graph.len(register) as u32).collect());
            let mut parts = Vec::new();
            for value in needed.into_iter().map(|piece| self.values[piece]) {
                let closed = deep(|| self.close(graph, value))?;
                parts.push(graph.widen(closed, graph.len(value)));
            }
            self.underway.pop();
            let whole = graph.concat(&parts);
            self.done.insert(register, graph.pick(whole, places));
        }
        Ok(graph.rewrite(node, self.done, |_, _, _| None))
    }
}
