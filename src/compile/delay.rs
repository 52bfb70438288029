//! Moves an expression into the past: its states become reads of the history.

use rustc_hash::FxHashMap;

use super::lowering::{Lowered, Lowering};
use super::members::take;
use crate::language::Span;
use crate::tape::{Bank, Binary, Indices, Node, Op, Pattern, deep};

/// The results of [`Lowering::shift`], by node, chosen elements and time.
pub type Shifts = FxHashMap<(Node, Option<u32>, Node), Node>;

impl Lowering<'_> {
    /// `value` as it was at `time`.
    pub fn delayed(&mut self, value: Node, time: Node, place: &Span) -> Lowered<Node> {
        if self.graph.is_static(value) {
            return Ok(value);
        }
        let is_now =
            self.checked_lag(time, place)?.map(|lag| self.graph.with(Binary::Equal, lag, 0.0));
        let now = is_now.map(|is_now| self.pin(is_now)).unwrap_or_default();
        if !now.is_empty() && !now.contains(&0.0) {
            return Ok(value);
        }
        if !self.states.have_past() && !self.graph.is_free_of_states(value) {
            let error = place.error("a starting value or a history cannot read the past");
            return Err(error.help("write it in terms of `t` and parameters"));
        }
        let stored = self.stored_sum(value, place).unwrap_or(value);
        let past = self.shift_whole(stored, time);
        self.graph.credit(past, place);
        Ok(match is_now {
            Some(is_now) if now.contains(&1.0) => self.graph.select(is_now, value, past),
            _ => past,
        })
    }

    /// The delay of `time`, if it is constant. It must not be negative.
    pub fn checked_lag(&mut self, time: Node, place: &Span) -> Lowered<Option<Node>> {
        let Some(lag) = self.graph.constant_lag(time) else { return Ok(None) };
        let is_sound = |graph: &mut crate::tape::Graph, lag| {
            let (zero, finite) =
                (graph.constant(0.0), graph.with(Binary::Less, lag, f64::INFINITY));
            let nonnegative = graph.binary(Binary::AtMost, zero, lag);
            graph.and(nonnegative, finite)
        };
        self.require(lag, is_sound, |lag| {
            match lag < 0.0 {
                true => place.error(format!("negative delay: this reads {} into the future", -lag)),
                false => place.error(format!("this delay is {lag}")),
            }
            .help("a delay must be finite and at least 0")
        })?;
        Ok(Some(lag))
    }

    /// Whether `time` is before the start, on the side of it that a step there reads.
    pub fn is_before_start(&mut self, time: Node) -> Node {
        let anchor = self.anchor(time);
        self.graph.binary(Binary::Before, anchor, self.start)
    }

    fn anchor(&mut self, time: Node) -> Node {
        let nudge = self.graph.register(Bank::Nudge, 0, 1);
        self.graph.insert(Op::Binary(Binary::Anchor), &[time, nudge], self.graph.len(time))
    }

    fn shift_whole(&mut self, node: Node, time: Node) -> Node {
        let (times, last) = (self.graph.len(time) as u32, self.graph.len(node) as u32 - 1);
        let rows = (times > 1).then(|| (0..times).map(|row| row.min(last)).collect());
        self.shift(node, rows.as_ref(), time)
    }

    /// `node` at `time`. With one time, the shape of the expression is kept, so that a `let` is
    /// evaluated once for each member. With an array of times, `rows` names the element for each.
    fn shift(&mut self, node: Node, rows: Option<&Indices>, time: Node) -> Node {
        if self.graph.is_static(node) {
            return rows.map_or(node, |rows| self.graph.pick(node, rows.clone()));
        }
        let key = (node, rows.map(|rows| self.graph.intern(Pattern::picks(rows.clone()))), time);
        if let Some(&known) = self.shifts.get(&key) {
            return known;
        }
        let shifted = deep(|| match (self.graph.op(node), rows) {
            (Op::Register(Bank::Time, _), _) => time,
            (Op::Register(bank @ (Bank::State | Bank::Discrete | Bank::Slope), first), _) => {
                let states = match rows {
                    Some(rows) => rows.iter().map(|row| first + row).collect(),
                    None => (first..first + self.graph.len(node) as u32).collect(),
                };
                self.read(states, bank == Bank::Slope, time)
            }
            (Op::Register(..), _) => node,
            (Op::Integral(_), None) => {
                let operands = self.shift_operands(node, None, time);
                let scalars = self.graph.elements(&operands, &mut self.elements);
                self.graph.rebuild(node, &scalars)
            }
            (_, None) => {
                let operands = self.shift_operands(node, None, time);
                self.graph.rebuild(node, &operands)
            }
            (_, Some(rows)) => self.shift_each(node, rows, time),
        });
        self.shifts.insert(key, shifted);
        self.graph.inherit(shifted, node)
    }

    fn shift_operands(&mut self, node: Node, rows: Option<&Indices>, time: Node) -> Vec<Node> {
        let firsts = rows.map(|rows| Indices::from(vec![0; rows.len()]));
        let operands = self.graph.operands(node).to_vec();
        let shift = |operand| {
            let rows = if self.graph.len(operand) == 1 { firsts.as_ref() } else { rows };
            self.shift(operand, rows, time)
        };
        operands.into_iter().map(shift).collect()
    }

    fn shift_each(&mut self, node: Node, rows: &Indices, time: Node) -> Node {
        let operands = self.graph.operands(node).to_vec();
        match self.graph.op(node) {
            Op::Gather(id, fold) => {
                let pattern = self.graph.pattern(id).of_rows(rows);
                if pattern.indices.is_empty() {
                    return self.graph.constant(fold.identity());
                }
                let times = self.graph.pick(time, pattern.owners());
                let terms = self.shift(operands[0], Some(&pattern.indices), times);
                let indices = (0..pattern.indices.len() as u32).collect();
                self.graph.fold(terms, Pattern { indices, ..pattern }, fold)
            }
            Op::Concat => {
                let pieces = self.graph.pieces(&operands);
                let mut by_part = vec![Vec::new(); operands.len()];
                rows.iter()
                    .zip(0..)
                    .for_each(|(&row, place)| by_part[pieces.locate(row).0].push(place));
                let mut values = Vec::new();
                for (part, places) in
                    by_part.into_iter().enumerate().filter(|(_, places)| !places.is_empty())
                {
                    let start = pieces.range(part).start as u32;
                    let within = take(rows, &places).iter().map(|row| row - start).collect();
                    let times = self.graph.pick(time, places.as_slice().into());
                    values.push((places.into(), self.shift(operands[part], Some(&within), times)));
                }
                let parts = super::members::in_order(&mut self.graph, values);
                self.graph.concat(&parts)
            }
            Op::Integral(_) | Op::Lookup { .. } => {
                let each = |place| {
                    let time = self.graph.element(time, place, &mut self.elements);
                    self.shift(node, None, time)
                };
                let values: Vec<_> = (0..rows.len() as u32).map(each).collect();
                self.graph.concat(&values)
            }
            Op::Past { states, derivative } => {
                let operands = self.shift_operands(node, Some(rows), time);
                let states = self.graph.intern(self.graph.pattern(states).of_rows(rows));
                self.graph.insert(Op::Past { states, derivative }, &operands, rows.len())
            }
            _ => {
                let shifted = self.shift_operands(node, Some(rows), time);
                self.graph.rebuild(node, &shifted)
            }
        }
    }

    /// Some states, or their slopes, at `time`: one time for all, or one for each.
    fn read(&mut self, states: Indices, slope: bool, time: Node) -> Node {
        let (len, mut history) = (states.len(), self.history(&states));
        let (anchor, states) = (self.anchor(time), self.graph.intern(Pattern::picks(states)));
        let op = Op::Past { states, derivative: u8::from(slope) };
        let stored = self.graph.insert(op, &[time, anchor], len);
        if self.graph.is_static(history) {
            return stored;
        }
        if slope {
            history = self.graph.slope(history);
        }
        // Once the history is left behind its time stands still, and so do its switches.
        let is_early = self.is_before_start(time);
        let early_time = self.graph.select(is_early, time, self.start);
        let early = self.shift_whole(history, early_time);
        self.graph.select(is_early, early, stored)
    }
}
