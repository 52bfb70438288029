//! Proves properties from the form of the equations, for all parameters in their ranges.
//!
//! A state stays nonnegative if its slope is not negative while it is zero and the others that
//! stay so are not negative, now or in the past (Smith, 1995). A total is conserved if the terms
//! of its slope cancel. In any doubt there is no proof.

use super::space::Space;
use crate::compile::{Event, Program, Request, Rows, Size, Task, Trigger};
use crate::language::syntax::{Claim, Property};
use crate::tape::{Bank, Binary, Bounds, Elements, Graph, Node, NodeMap, Op, Source, Unary};

/// Each state's equation is examined once for each state that is given up.
const MOST_STATES: usize = 2000;

struct Prover<'a> {
    program: &'a Program,
    graph: Graph,
    elements: Elements,
    ranges: Vec<Bounds>,
    rates: Vec<Node>,
    /// The events that can fire, with the new value of each target.
    events: Vec<(&'a Event, Vec<Node>)>,
}

pub fn proves(space: &Space, property: &Property) -> bool {
    if space.request.fires() || !matches!(property.claim, Claim::Nonnegative | Claim::Conserved) {
        return false;
    }
    // At a point that is in no way special, no delay or rate vanishes. Where one does, the
    // equations are a case of these.
    let request = Request {
        task: Task::Subjects(property.clone()),
        rows: Rows::AtEnd,
        ..space.request.clone()
    };
    let program =
        Program::compile(&request, &space.point(|index| 0.382 + 0.2 * (1.0 + index as f64).sin()));
    let Some(program) = program.ok().filter(|program| program.layout.states <= MOST_STATES) else {
        return false;
    };
    let mut prover = Prover {
        program: &program,
        graph: program.graph.clone(),
        elements: Elements::default(),
        ranges: space
            .dimensions
            .iter()
            .map(|dimension| Bounds::new(dimension.bounds[0], dimension.bounds[1]))
            .collect(),
        rates: Vec::new(),
        events: Vec::new(),
    };
    let choices = prover.single(&program.written.choices);
    if !choices.iter().all(|&choice| {
        prover.bounds(choice, |_, _| None).is_some_and(|bounds| bounds.low == bounds.high)
    }) {
        return false;
    }
    prover.rates = prover.single(&program.written.rates);
    for event in &program.events {
        if !matches!(event.trigger, Trigger::At(time) if prover.fixed(time.0).is_some_and(|time| time.low == f64::INFINITY))
        {
            let values = prover.single(&event.value_nodes);
            prover.events.push((event, values));
        }
    }
    let subjects = prover.single(&program.column_nodes);
    if property.claim == Claim::Conserved {
        subjects.len() == 1 && prover.is_conserved(subjects[0])
    } else {
        prover.are_nonnegative(&subjects)
    }
}

impl Prover<'_> {
    fn single(&mut self, nodes: &[Node]) -> Vec<Node> {
        self.graph.elements(nodes, &mut self.elements)
    }

    fn fixed(&mut self, position: usize) -> Option<Bounds> {
        let (piece, within) =
            self.graph.pieces(&self.program.written.fixed).locate(position as u32);
        let node =
            self.graph.element(self.program.written.fixed[piece], within, &mut self.elements);
        self.bounds(node, |_, _| None)
    }

    /// `state` bounds a state by its number, and whether it is the present value.
    fn bounds(&self, node: Node, state: impl Fn(usize, bool) -> Option<Bounds>) -> Option<Bounds> {
        self.bounds_given(node, Bounds::ANY, state)
    }

    fn bounds_given(
        &self,
        node: Node,
        size: Bounds,
        state: impl Fn(usize, bool) -> Option<Bounds>,
    ) -> Option<Bounds> {
        self.graph.bounds(node, |leaf| match self.graph.op(leaf) {
            Op::Register(Bank::Varied, index) => Some(self.ranges[index as usize]),
            Op::Register(Bank::State | Bank::Discrete, index) => state(index as usize, true),
            Op::Register(Bank::Given, _) => Some(size),
            Op::Past { states, derivative: 0 } => {
                state(self.graph.pattern(states).indices[0] as usize, false)
            }
            Op::Lookup { source: Source::Table(table), slope: false } => {
                let values = || self.program.tables[table as usize].0.values.iter().copied();
                Some(Bounds::new(
                    values().fold(f64::MAX, f64::min),
                    values().fold(f64::MIN, f64::max),
                ))
            }
            _ => Some(Bounds::ANY),
        })
    }

    fn are_nonnegative(&mut self, subjects: &[Node]) -> bool {
        let is_nonnegative =
            |bounds: Option<Bounds>| bounds.is_some_and(|bounds| bounds.low >= 0.0);
        let (program, written) = (self.program, &self.program.written);
        let starts = self.single(&written.initial).into_iter().zip(self.single(&written.history));
        let mut stays: Vec<_> = starts
            .map(|start| {
                [start.0, start.1]
                    .iter()
                    .all(|&value| is_nonnegative(self.bounds(value, |_, _| None)))
            })
            .collect();
        let mut is_floored = vec![false; stays.len()];
        for bounds in &program.bounds {
            bounds.states.iter().enumerate().for_each(|(member, &state)| {
                is_floored[state as usize] = is_nonnegative(self.fixed(bounds.lower.0 + member))
            });
        }
        let mut are_gains = true;
        for process in &program.processes {
            if let Size::Constant(least) | Size::Uniform(least, _) = process.size {
                are_gains &= is_nonnegative(self.fixed(least.0));
            }
        }
        let size = if are_gains { Bounds::NONNEGATIVE } else { Bounds::ANY };
        loop {
            let known = |state: usize, _| {
                Some(if stays[state] { Bounds::NONNEGATIVE } else { Bounds::ANY })
            };
            let at_zero = |own: usize| {
                move |state: usize, is_present| {
                    if state == own && is_present {
                        Some(Bounds::point(0.0))
                    } else {
                        known(state, is_present)
                    }
                }
            };
            let sinks = (0..stays.len()).filter(|&own| {
                !is_floored[own] && !is_nonnegative(self.bounds(self.rates[own], at_zero(own)))
            });
            let assignments =
                self.events.iter().flat_map(|(event, values)| event.targets.iter().zip(values));
            let is_thrown = |&(_, &value): &(&u32, &Node)| {
                !is_nonnegative(self.bounds_given(value, size, known))
            };
            let thrown = assignments.filter(is_thrown).map(|(&state, _)| state as usize);
            let lost: Vec<_> = sinks.chain(thrown).filter(|&state| stays[state]).collect();
            if lost.is_empty() {
                return subjects.iter().all(|&subject| is_nonnegative(self.bounds(subject, known)));
            }
            lost.into_iter().for_each(|state| stays[state] = false);
        }
    }

    fn is_conserved(&mut self, total: Node) -> bool {
        let graph = &mut self.graph;
        let can_jump = |node| {
            matches!(
                graph.op(node),
                Op::Select
                    | Op::Past { .. }
                    | Op::Lookup { .. }
                    | Op::Integral(_)
                    | Op::Unary(Unary::Floor | Unary::Tan | Unary::Atan)
            ) || matches!(graph.op(node), Op::Binary(Binary::Less | Binary::AtMost | Binary::Equal))
        };
        if graph.reachable(&[total], |node| !graph.is_static(node)).into_iter().any(can_jump) {
            return false;
        }
        let slope = graph.tangents(&[total], |graph, leaf| match graph.op(leaf) {
            Op::Register(Bank::State, state) => Some(self.rates[state as usize]),
            Op::Register(Bank::Time, _) => Some(graph.constant(1.0)),
            _ => None,
        })[0];
        graph.cancels(slope)
            && self.events.iter().all(|(event, values)| {
                let mut new = NodeMap::default();
                for (&state, &value) in event.targets.iter().zip(values) {
                    new.extend(
                        [Bank::State, Bank::Discrete]
                            .map(|bank| (graph.register(bank, state as usize, 1), value)),
                    );
                }
                let after = graph.rewrite(total, &mut new, |_, _, _| None);
                let change = graph.subtract(after, total);
                graph.cancels(change)
            })
    }
}
