//! The slopes of the states: their equations, and the bounds that hold them.

use super::{Closing, States, batches_of};
use crate::compile::lowering::{Lowered, Lowering};
use crate::compile::members::{in_order, take};
use crate::compile::program::Bounds;
use crate::compile::scope::{Scope, has_integral};
use crate::language::syntax::{Assignment, Range};
use crate::language::{Kind, Symbol, canonical};
use crate::tape::{Bank, Binary, Graph, Indices, Node, NodeMap};

impl<'a> Lowering<'a> {
    /// The slope of every state but the sums, by its equation, or zero.
    pub fn equations(&mut self) -> Vec<Node> {
        let mut equation_of: Vec<Option<&Assignment>> = vec![None; self.states.is_changed.len()];
        let mut rates = Vec::new();
        for equation in &self.model.equations {
            let lowered = self.assigned(equation, &Scope::top()).and_then(|values| {
                for &state in values.iter().flat_map(|(states, _)| states.iter()) {
                    if let Some(earlier) = equation_of[state as usize].replace(equation) {
                        let cause = format!(
                            "`{}` has two equations",
                            self.declaration_of(state as usize).0
                        );
                        let error = equation
                            .target
                            .span
                            .error(cause)
                            .help("remove one, or narrow its range");
                        return Err(error.related(&earlier.target.span, "the first is here"));
                    }
                }
                Ok(values)
            });
            rates.extend(self.faults.keep(lowered).unwrap_or_default());
        }
        let zero = self.graph.constant(0.0);
        for names in self.states.names.iter().filter(|names| names.first < equation_of.len()) {
            let states = (names.first..names.first + names.members.len())
                .filter(|&state| equation_of[state].is_none());
            let states: Vec<_> = states.map(|state| state as u32).collect();
            rates.extend(batches_of(&states).map(|states| (states, zero)));
        }
        in_order(&mut self.graph, rates)
    }

    /// The states that an equation or an assignment is for, in batches, with their values.
    pub fn assigned(
        &mut self,
        assignment: &'a Assignment,
        outer: &Scope<'a>,
    ) -> Lowered<Vec<(Indices, Node)>> {
        let Assignment { target, value } = assignment;
        let symbol =
            self.model.symbol(&target.name.key).expect("names are checked before compiling");
        let (scope, indices) = self.expand_target(outer, target)?;
        let positions = self.positions(symbol, &indices, &scope, &target.span)?;
        let states = self.states.numbers(symbol, &positions).expect("states are numbered first");
        states.iter().for_each(|&state| self.states.is_changed[state as usize] = true);
        let (mut values, mut rest) = (Vec::new(), &states[..]);
        for batch in scope.batches(has_integral(value)) {
            let (own, later) = rest.split_at(batch.len);
            values.push((own.into(), self.lower(value, &batch)?));
            rest = later;
        }
        Ok(values)
    }

    /// Makes bounded states rest, adds the slopes of the sums, and puts equations for slopes.
    pub fn finish_rates(&mut self, mut rates: Vec<Node>) -> Lowered<()> {
        for symbol in self.model.symbols_of(Kind::State) {
            for batch in &self.family(symbol)?.batches {
                if let Some(range) = &symbol.parts[batch.part].range {
                    self.bound(symbol, &batch.positions, range, &batch.scope, &mut rates)?;
                }
            }
        }
        for sum in self.states.sums.clone() {
            rates.push(self.graph.slope(sum));
        }
        let mut resolved = NodeMap::default();
        let circular = "has a slope that depends on itself, with no delay";
        self.states.rates = self.close(&rates, &[Bank::Slope], &mut resolved, circular)?;
        self.states.resolved = resolved;
        Ok(())
    }

    /// The states whose slopes are multiples of themselves, by a factor that changes.
    pub fn proportional_states(&mut self) -> Vec<std::ops::Range<usize>> {
        let (graph, rates) = (&mut self.graph, &self.states.rates);
        let pieces = graph.pieces(rates);
        let mut is_proportional = |&(piece, &rate): &(usize, &Node)| {
            let own = graph.register(Bank::State, pieces.range(piece).start, graph.len(rate));
            graph.has_factor(rate, own) && !graph.is_linear(rate, |bank| bank == Bank::State)
        };
        rates
            .iter()
            .enumerate()
            .filter(|piece| is_proportional(piece))
            .map(|(piece, _)| pieces.range(piece))
            .collect()
    }

    /// `node` with the equations in the place of any present slopes.
    pub fn with_slopes(&mut self, node: Node) -> Node {
        let States { rates, resolved, .. } = &mut self.states;
        let closed = Closing::apply(&mut self.graph, rates, &[Bank::Slope], resolved, node);
        self.graph.widen(closed, self.graph.len(node))
    }

    fn bound(
        &mut self,
        symbol: &'a Symbol,
        positions: &Indices,
        range: &'a Range,
        scope: &Scope<'a>,
        rates: &mut Vec<Node>,
    ) -> Lowered<()> {
        let lower = self.lower_static(&range.first, scope, "a bound")?;
        let upper = self.lower_static(&range.last, scope, "a bound")?;
        let states = self.states.numbers(symbol, positions).expect("states are numbered first");
        let whole = self.graph.concat(&self.states.initial);
        let (now, start) = (self.graph.time(), self.graph.pick(whole, states.clone()));
        let start = self.graph.substitute(start, now, self.start);
        let place = range.first.span.through(&range.last.span);
        if self.graph.is_static(start) {
            let is_inside = |graph: &mut Graph, start| {
                let (above, below) = (
                    graph.binary(Binary::AtMost, lower, start),
                    graph.binary(Binary::AtMost, start, upper),
                );
                graph.and(above, below)
            };
            self.require(start, is_inside, |start| {
                let cause = format!("`{}` starts at {start}, outside its bounds", symbol.spelled());
                place.error(cause).help("start it within them")
            })?;
        }
        let (value, pieces) = (self.state(symbol, positions)?, self.graph.pieces(rates));
        let graph = &mut self.graph;
        let (needed, places) = pieces.narrow(&states);
        let old: Vec<_> = needed.iter().map(|&piece| rates[piece]).collect();
        let old = graph.concat(&old);
        let free = graph.pick(old, places.clone());
        let mut rate = free;
        for (bound, is_lower) in [(lower, true), (upper, false)] {
            if graph.as_constant(bound).is_some_and(f64::is_infinite) {
                continue;
            }
            let (zero, one) = (graph.constant(0.0), graph.constant(1.0));
            let (beyond, within) = if is_lower { (value, bound) } else { (bound, value) };
            let is_there = graph.binary(Binary::AtMost, beyond, within);
            let inward = if is_lower { free } else { graph.negate(free) };
            // The sign of the push matters, and so is watched, only at the bound.
            let push = graph.select(is_there, inward, one);
            let rests = graph.binary(Binary::Less, push, zero);
            [is_there, rests].into_iter().for_each(|switch| graph.credit(switch, &place));
            rate = graph.select(rests, zero, rate);
        }
        let numbers: Vec<u32> = needed
            .iter()
            .flat_map(|&piece| pieces.range(piece))
            .map(|state| state as u32)
            .collect();
        let mut is_kept = vec![true; numbers.len()];
        places.iter().for_each(|&place| is_kept[place as usize] = false);
        let kept: Indices =
            (0..numbers.len() as u32).filter(|&place| is_kept[place as usize]).collect();
        let mut values = vec![(states.clone(), rate)];
        if !kept.is_empty() {
            values.push((take(&numbers, &kept), graph.pick(old, kept)));
        }
        let others = (0..rates.len()).filter(|piece| !needed.contains(piece));
        values.extend(
            others.map(|piece| {
                (pieces.range(piece).map(|state| state as u32).collect(), rates[piece])
            }),
        );
        *rates = in_order(graph, values);
        let (lower, upper) = (graph.widen(lower, states.len()), graph.widen(upper, states.len()));
        let (lower, upper) = (self.fix(lower), self.fix(upper));
        self.states.bounds.push(Bounds { states, lower, upper });
        Ok(())
    }

    /// Notes each state that nothing changes. In a family with no equations, one changed member is enough.
    pub fn report_idle_states(&mut self) {
        for names in &self.states.names {
            let own = || {
                self.states
                    .is_changed
                    .get(names.first..)
                    .unwrap_or_default()
                    .iter()
                    .take(names.members.len())
            };
            let has_equation = || {
                let key = canonical(&names.name);
                self.model.equations.iter().any(|equation| equation.target.name.key == key)
            };
            let is_excused = || own().any(|&is_changed| is_changed) && !has_equation();
            if let Some(member) =
                own().position(|&is_changed| !is_changed).filter(|_| !is_excused())
            {
                let (name, place) = self.declaration_of(names.first + member);
                let error = place.error(format!("nothing changes the state `{name}`"));
                let remedy =
                    format!("give it an equation, such as `{name}' = 0`, or make it a `param`");
                self.faults.push(error.help(remedy));
            }
        }
    }
}
