//! Goes through a whole model, and makes its tapes.

use std::sync::{Arc, OnceLock};

use super::frame::Frame;
use super::lowering::{Lowered, Lowering};
use super::program::{Event, Program, Statistic, Written};
use super::request::{Mode, Request, Task};
use super::scope::ARRAY;
use super::watches::{Watches, taps};
use crate::language::{Diagnostics, Kind};
use crate::tape::{Binary, Fold, Graph, Layout, Node, Op, Source, Tape};

impl Program {
    /// Compiles a request for the point with these varied parameters.
    pub fn compile(request: &Request, varied: &[f64]) -> Result<Self, Diagnostics> {
        let mut lowering = Lowering::new(request, varied);
        lowering.refuse_oversized()?;
        lowering.parameters();
        lowering.faults.verdict()?;
        let frame = lowering.frame()?;
        let (mut events, conditions) = lowering.dynamics()?;
        let (names, columns) = lowering.results();
        lowering.faults.verdict()?;
        for node in events.iter_mut().flat_map(|event| &mut event.value_nodes) {
            *node = lowering.with_slopes(*node);
        }
        Ok(lowering.assemble(frame, events, &conditions, names.into(), columns)?)
    }
}

impl Lowering<'_> {
    fn parameters(&mut self) {
        for symbol in &self.model.symbols {
            let checked = match symbol.kind {
                Kind::Parameter if !self.request.takes_words(symbol.id) => {
                    self.all_defined(symbol).map(drop)
                }
                Kind::Graph => self.network(&symbol.target.name).map(drop),
                _ => self.family(symbol).map(drop),
            };
            self.faults.keep(checked);
        }
    }

    /// Lowers all that makes the states change. Gives the events and their conditions.
    fn dynamics(&mut self) -> Result<(Vec<Event>, Vec<Node>), Diagnostics> {
        let (model, mode) = (self.model, self.request.mode);
        self.number_states()?;
        let started = self.start_states();
        self.faults.keep(started);
        self.faults.verdict()?;

        self.states.takes_sums = matches!(self.request.task, Task::Results | Task::Goals(_));
        let mut rates = self.equations();
        if let Some(closures) = &self.request.closures {
            rates = self.foreign_rates(closures)?;
        }
        let is_whole = self.graph.total_len(&rates) == self.states.is_changed.len();
        if self.request.fires() && is_whole {
            let reactions = self.reactions(&mut rates);
            self.reactions = self.faults.keep(reactions);
        }
        for transition in model.transitions.iter().filter(|_| is_whole && mode == Mode::Fluid) {
            let added = self.add_fluid(transition, &mut rates);
            self.faults.keep(added);
        }
        self.states.takes_sums = false;
        let (mut events, mut conditions) = (Vec::new(), Vec::new());
        for event in &model.events {
            let added = self.event(event, &mut events, &mut conditions);
            self.faults.keep(added);
        }
        for symbol in &model.symbols {
            let checked = match symbol.kind {
                Kind::Let => self.all_defined(symbol).map(drop),
                Kind::Input | Kind::Process => self.family(symbol).and_then(|family| {
                    (0..family.members.len() as u32)
                        .try_for_each(|member| self.source(symbol, member).map(drop))
                }),
                _ => Ok(()),
            };
            self.faults.keep(checked);
        }
        self.faults.verdict()?;
        self.report_idle_states();
        self.faults.verdict()?;
        self.finish_rates(rates)?;
        Ok((events, conditions.into_iter().map(|condition| self.with_slopes(condition)).collect()))
    }

    /// The shortest and the longest constant delay under `roots`, and how far they may look back.
    fn lags(&mut self, roots: &[Node]) -> [Node; 3] {
        let graph = &mut self.graph;
        let (mut short, mut long, never) = (Vec::new(), Vec::new(), graph.constant(f64::INFINITY));
        let mut is_bounded = true;
        for tap in taps(graph, roots)
            .into_iter()
            .filter(|tap| !matches!(tap.source, Some(Source::Table(_))))
        {
            let lag = graph.constant_lag(tap.time).filter(|_| tap.is_bounded);
            is_bounded &= lag.is_some();
            long.extend(lag);
            if let (Some(lag), None) = (lag, tap.source) {
                let is_none = graph.with(Binary::Equal, lag, 0.0);
                short.push(if tap.integrals > 0 { lag } else { graph.select(is_none, never, lag) });
            }
        }
        long.push(graph.constant(0.0));
        let [shortest, longest] =
            [(short, Fold::Min), (long, Fold::Max)].map(|(mut lags, fold)| {
                lags.sort_unstable();
                lags.dedup();
                graph.fold_all(&lags, fold)
            });
        [shortest, longest, if is_bounded { longest } else { never }]
    }

    fn assemble(
        mut self,
        frame: Frame,
        mut events: Vec<Event>,
        written_conditions: &[Node],
        column_names: Arc<[String]>,
        column_nodes: Vec<Node>,
    ) -> Lowered<Program> {
        let mut signals: Vec<_> = self.measures.all.iter().map(|measure| measure.signal).collect();
        let exact = self.measures.all.iter().filter(|measure| {
            !matches!(measure.statistic, Statistic::Final | Statistic::Size | Statistic::Depth)
        });
        let breaks = self
            .graph
            .breaks(&exact.map(|measure| measure.signal).collect::<Vec<_>>(), |graph, node| {
                graph.moves(node) && !graph.has_unbound(node)
            });
        signals.extend(breaks.into_iter().filter(|&node| self.graph.len(node) < ARRAY));
        let mut watches = Watches::default();
        let rate_nodes = watches.lock(&mut self.graph, &self.states.rates, true);
        let conditions = watches.lock(&mut self.graph, written_conditions, false);
        self.refuse_fleeting(&conditions)?;
        watches.follow_sources(&mut self.graph, &signals);
        let mut reactions = self.reactions.take();
        let observed = [
            signals.as_slice(),
            &column_nodes,
            &events.iter().flat_map(|event| event.value_nodes.clone()).collect::<Vec<_>>(),
        ]
        .concat();
        watches.follow_delays(&mut self.graph, &observed);
        let jumps = reactions.as_mut().and_then(|reactions| {
            self.schedule_firings(reactions, &mut watches, &conditions, &observed)
        });
        let held = watches.held;
        let listed = watches.list(&mut self.graph);
        let settle =
            [listed.foreseen.as_slice(), &listed.sampled, &listed.slopes, &conditions].concat();

        let assigned = events.iter().flat_map(|event| &event.value_nodes);
        let everything: Vec<_> = assigned
            .chain(&rate_nodes)
            .chain(&settle)
            .chain(&signals)
            .chain(&column_nodes)
            .chain(reactions.iter().flat_map(|reactions| &reactions.rate_nodes))
            .copied()
            .collect();
        // Holding a source's piece hides the read, which the equations as written still show.
        let written = [&everything, &self.states.rates, written_conditions].concat();
        let ([shortest_lag, ..], [_, longest_lag, reach]) =
            (self.lags(&rate_nodes), self.lags(&written));
        let [shortest_lag, longest_lag, reach] =
            [shortest_lag, longest_lag, reach].map(|lag| self.fix(lag));

        let (states, given) = (self.states.count, self.measures.all.len().max(1));
        let mut layout = Layout::new(self.varied.len(), held, states, given);
        layout.store_reads(&self.graph, &everything);
        let mut initial = self.states.initial.clone();
        if !layout.stored.is_empty() {
            let past = self.history(&layout.stored.as_slice().into());
            initial.push(self.graph.widen(past, layout.stored.len()));
        }
        let written = Written {
            rates: self.states.rates.clone(),
            initial: self.states.initial.clone(),
            history: self.states.history.clone(),
            moving: self.states.moving(),
            fixed: self.fixed.iter().map(|&(node, _)| node).collect(),
            choices: std::mem::take(&mut self.choices),
        };
        let (proportional, divisors) =
            (self.proportional_states(), self.graph.divisors(&rate_nodes));
        let stores_equations = layout.stored.iter().any(|&state| !self.states.is_count(state));
        let (fed_back, is_neutral) = feedback(&self.graph, &layout, &rate_nodes);

        let Lowering { graph, pins, states, sources, measures, request, files, .. } = self;
        let mut pins: Vec<_> =
            pins.into_iter().filter(|&(node, _)| graph.is_varied(node)).collect();
        pins.sort_by_key(|&(node, _)| node);
        let pin_nodes: Vec<_> = pins.iter().map(|&(node, _)| node).collect();
        let pin_layout = Layout::new(layout.varied, 0, 0, 0);
        let jumps = jumps.map(|outputs| Tape::incremental(&graph, &layout, &outputs, layout.end()));
        let mut registers = jumps.as_ref().map_or(layout.end(), |code| code.tape.end());
        let mut tape = |outputs: &[Node]| {
            let tape = Tape::new(&graph, &layout, outputs, registers);
            registers = tape.end();
            tape
        };
        // The tapes that run on lanes come first, so that a batch needs the fewest registers.
        let [rates, divisors, guards, signals] =
            [&rate_nodes, &divisors, &listed.sampled, &signals].map(|outputs| tape(outputs));
        events.iter_mut().for_each(|event| event.values = tape(&event.value_nodes));
        if let Some(reactions) = &mut reactions {
            (reactions.rates, reactions.jumps) = (tape(&reactions.rate_nodes), jumps);
        }
        Ok(Program {
            pins: Tape::new(&graph, &pin_layout, &pin_nodes, pin_layout.end()),
            pinned: pins.iter().flat_map(|(_, values)| values.iter().copied()).collect(),
            fixed: tape(&written.fixed),
            start: frame.start,
            end: frame.end,
            span: frame.span,
            from: frame.from,
            shortest_lag,
            longest_lag,
            reach,
            initial: tape(&initial),
            rates,
            rate_nodes,
            divisors,
            fed_back,
            is_neutral,
            stores_equations,
            proportional,
            reactions,
            sums: tape(&states.sums),
            bounds: states.bounds,
            state_names: states.names,
            watches: listed.watches,
            foreseen: graph.total_len(&listed.foreseen),
            settle: tape(&settle),
            guards,
            events,
            conditions,
            processes: sources.processes,
            tables: sources.tables,
            files,
            rows: request.rows.clone(),
            column_names,
            columns: tape(&column_nodes),
            column_nodes,
            measures: measures.all,
            signals,
            written,
            jacobian: OnceLock::new(),
            series: OnceLock::new(),
            registers,
            layout,
            graph,
        })
    }
}

/// The channels that `rates` read, and whether they read any slope.
fn feedback(graph: &Graph, layout: &Layout, rates: &[Node]) -> (Vec<u32>, bool) {
    let (mut is_read, mut is_neutral) = (vec![false; layout.stored.len()], false);
    for node in graph.reachable(rates, |node| graph.follows_solution(node)) {
        if let Op::Past { states, derivative } = graph.op(node) {
            is_neutral |= derivative > 0;
            for &state in graph.pattern(states).indices.iter() {
                is_read[layout.channel(state) as usize] = true;
            }
        }
    }
    ((0..is_read.len() as u32).filter(|&channel| is_read[channel as usize]).collect(), is_neutral)
}
