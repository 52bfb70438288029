//! Holds every switch in the equations still, so that each step solves a smooth problem.
//!
//! A comparison, a kink, a piece of a source and a stretch of the past between two breakpoints are
//! all the same thing: a value that lies in one piece of the number line. The piece goes into held
//! registers, and the value is watched.

use rustc_hash::FxHashMap;

use super::program::{Watch, Watched};
use crate::tape::{Bank, Binary, Graph, Node, NodeMap, Op, Source, Unary};

/// In a larger array, kinks come so thick that error control is cheaper than stopping at each.
const MOST_WATCHED_KINKS: usize = 1000;

/// The derivative of the states that jumps when their slopes jump, or have a kink.
const JUMP: u8 = 1;
const KINK: u8 = 2;

#[derive(Default)]
pub struct Watches {
    all: Vec<Watch>,
    known: FxHashMap<(Node, Watched), usize>,
    pub held: usize,
    locked: NodeMap<Node>,
    /// Whether what is being locked is part of the equations.
    in_equations: bool,
}

/// The watches in their final order, with what the tapes must compute for them.
pub struct Listed {
    pub watches: Vec<Watch>,
    pub foreseen: Vec<Node>,
    pub slopes: Vec<Node>,
    pub sampled: Vec<Node>,
}

/// A time at which something is read.
#[derive(Clone, Copy)]
pub struct Tap {
    pub time: Node,
    /// `None` is the solution.
    pub source: Option<Source>,
    pub derivative: u8,
    /// How many integrals it is a limit of.
    pub integrals: u8,
    /// Whether the times between those limits are known to lie between the taps.
    pub is_bounded: bool,
}

impl Watches {
    /// `roots` with their switches held.
    pub fn lock(&mut self, graph: &mut Graph, roots: &[Node], in_equations: bool) -> Vec<Node> {
        self.in_equations = in_equations;
        let mut locked = std::mem::take(&mut self.locked);
        let lock = |&root: &Node| {
            let new = graph.rewrite(root, &mut locked, |graph, node, operands| {
                let moves = operands.iter().any(|&operand| graph.moves(operand));
                let is_read = matches!(
                    graph.op(node),
                    Op::Past { .. } | Op::Lookup { .. } | Op::Binary(Binary::Anchor)
                );
                ((moves || is_read) && !graph.has_unbound(node))
                    .then(|| self.hold(graph, node, operands))?
            });
            graph.widen(new, graph.len(root))
        };
        let roots = roots.iter().map(lock).collect();
        self.locked = locked;
        roots
    }

    /// Has steps end where a source that `roots` read has a break.
    pub fn follow_sources(&mut self, graph: &mut Graph, roots: &[Node]) {
        self.in_equations = false;
        for tap in taps(graph, roots) {
            if let Some(source) = tap.source {
                self.watch(graph, tap.time, Watched::Time(source), JUMP, tap.time);
            }
        }
    }

    /// Has the solve fail if `roots` come to read the future.
    pub fn follow_delays(&mut self, graph: &mut Graph, roots: &[Node]) {
        self.in_equations = false;
        for tap in taps(graph, roots)
            .into_iter()
            .filter(|tap| !matches!(tap.source, Some(Source::Table(_))))
        {
            self.watch_delay(graph, tap.time);
        }
    }

    pub fn watch_hazard(&mut self, graph: &mut Graph, hazard: Node) {
        self.in_equations = false;
        self.watch(graph, hazard, Watched::Hazard, 0, hazard);
    }

    /// Whether every crossing can be foreseen, whatever the states do.
    pub fn follow_time_alone(&self, graph: &mut Graph) -> bool {
        self.all.iter().all(|watch| {
            graph.is_free_of_states(watch.value) && steady_slope(graph, watch.value).is_some()
        })
    }

    fn hold(&mut self, graph: &mut Graph, node: Node, operands: &[Node]) -> Option<Node> {
        let watches_kinks = graph.len(node) <= MOST_WATCHED_KINKS;
        let held = match (graph.op(node), operands) {
            (Op::Binary(op @ (Binary::Less | Binary::AtMost)), &[a, b]) => {
                let gap = graph.subtract(b, a);
                self.watch(graph, gap, Watched::Sign { strict: op == Binary::Less }, JUMP, node)[0]
            }
            (Op::Binary(op @ (Binary::Min | Binary::Max)), &[a, b]) if watches_kinks => {
                let gap = graph.subtract(a, b);
                let is_greater =
                    self.watch(graph, gap, Watched::Sign { strict: true }, KINK, node)[0];
                if op == Binary::Max {
                    graph.select(is_greater, a, b)
                } else {
                    graph.select(is_greater, b, a)
                }
            }
            (Op::Unary(Unary::Abs), &[x]) if watches_kinks => {
                let is_positive =
                    self.watch(graph, x, Watched::Sign { strict: true }, KINK, node)[0];
                let negated = graph.negate(x);
                graph.select(is_positive, x, negated)
            }
            (Op::Unary(Unary::Exp | Unary::Tanh) | Op::Binary(Binary::Power), _) => {
                self.herald_pulse(graph, graph.op(node), operands);
                return None;
            }
            (Op::Unary(Unary::Floor), &[x]) => self.watch(graph, x, Watched::Floor, JUMP, node)[0],
            (Op::Lookup { source, slope }, &[time, _]) => {
                if let Source::Process(_) = source {
                    self.watch_delay(graph, time);
                }
                match *self.watch(graph, time, Watched::Time(source), JUMP, node) {
                    [_, rate, _] if slope => rate,
                    [value, rate, since] => {
                        let elapsed = graph.subtract(time, since);
                        let gained = graph.multiply(rate, elapsed);
                        graph.add(value, gained)
                    }
                    [total] if !slope => total,
                    _ => graph.constant(0.0),
                }
            }
            (Op::Binary(Binary::Anchor), &[time, _]) => {
                let [earliest, latest] = *self.watch_past(graph, time, 1, false) else {
                    return None;
                };
                let late_enough = graph.binary(Binary::Max, time, earliest);
                graph.binary(Binary::Min, late_enough, latest)
            }
            (Op::Past { derivative: 1.., .. }, &[time, _]) => {
                self.watch_past(graph, time, 0, false);
                return None;
            }
            (Op::Integral(_), _) => {
                let integral = graph.rebuild(node, operands);
                for tap in taps(graph, &[integral]).into_iter().filter(|tap| tap.integrals > 0) {
                    let smoothing = (1 + tap.integrals).saturating_sub(tap.derivative);
                    match tap.source {
                        Some(source) => {
                            _ = self.watch(graph, tap.time, Watched::Time(source), KINK, node)
                        }
                        None if tap.time == graph.time() => {}
                        None => _ = self.watch_past(graph, tap.time, smoothing, true),
                    }
                }
                integral
            }
            _ => return None,
        };
        Some(graph.inherit(held, node))
    }

    /// A bell `exp(-(t - 50)^2)` or a ramp `tanh(t - 50)` is flat to the last bit until it is near,
    /// so a long step could pass it unaware. Its argument, though, is seen coming from afar.
    fn herald_pulse(&mut self, graph: &mut Graph, op: Op, operands: &[Node]) {
        const FLAT: f64 = 30.0;
        let x = operands[0];
        let is_bell = op == Op::Unary(Unary::Exp) && !graph.squared_in(x).is_empty();
        if (graph.follows_solution(x) && !is_bell) || graph.len(x) > MOST_WATCHED_KINKS {
            return;
        }
        let onset = match (op, operands) {
            (Op::Unary(op), _) => graph.constant(if op == Unary::Exp { FLAT } else { 0.5 * FLAT }),
            (_, &[_, exponent]) if graph.is_static(exponent) => {
                let flat = graph.constant(-FLAT);
                let logarithm = graph.divide(flat, exponent);
                graph.unary(Unary::Exp, logarithm)
            }
            _ => return,
        };
        for op in [Binary::Add, Binary::Subtract].into_iter().take(if is_bell { 1 } else { 2 }) {
            let (gap, what) = (graph.binary(op, x, onset), Watched::Sign { strict: true });
            self.watch(graph, gap, what, u8::MAX, x);
            self.all[self.known[&(gap, what)]].heralds = true;
        }
    }

    /// Gives the bounds for the anchor, if the delay varies and this is not the end of a window.
    fn watch_past(
        &mut self,
        graph: &mut Graph,
        time: Node,
        smoothing: u8,
        is_window: bool,
    ) -> Vec<Node> {
        let held = self.watch_delay(graph, time) && !is_window;
        self.watch(graph, time, Watched::Past { held }, smoothing, time)
    }

    /// Gives whether the delay varies. A constant one has been checked already.
    fn watch_delay(&mut self, graph: &mut Graph, time: Node) -> bool {
        let varies = graph.constant_lag(time).is_none();
        if varies {
            let now = graph.time();
            let delay = graph.subtract(now, time);
            self.watch(graph, delay, Watched::Delay, 0, time);
        }
        varies
    }

    /// The held registers for `value`, one node for each field.
    fn watch(
        &mut self,
        graph: &mut Graph,
        value: Node,
        what: Watched,
        order: u8,
        origin: Node,
    ) -> Vec<Node> {
        let len = graph.len(value);
        let index = *self.known.entry((value, what)).or_insert_with(|| {
            let origin = graph.origin(origin).cloned();
            let (values, held) = (0..len, self.held);
            self.all.push(Watch {
                what,
                value,
                values,
                held,
                order: None,
                heralds: false,
                is_kink: true,
                origin,
            });
            self.held += what.fields() * len;
            self.all.len() - 1
        });
        let watch = &mut self.all[index];
        watch.is_kink &= order >= KINK && matches!(what, Watched::Sign { .. });
        if self.in_equations {
            watch.order = Some(watch.order.map_or(order, |known| known.min(order)));
        }
        (0..what.fields())
            .map(|field| graph.register(Bank::Held, watch.held + field * len, len))
            .collect()
    }

    /// Puts first the values that are linear in time during a step, whose crossings need no search.
    pub fn list(self, graph: &mut Graph) -> Listed {
        let mut listed = Listed {
            watches: Vec::new(),
            foreseen: Vec::new(),
            slopes: Vec::new(),
            sampled: Vec::new(),
        };
        let mut later = Vec::new();
        for watch in self.all {
            let value = watch.value;
            match steady_slope(graph, value) {
                Some(slope) => {
                    listed.slopes.push(graph.widen(slope, graph.len(value)));
                    listed.foreseen.push(value);
                    listed.watches.push(watch);
                }
                None => {
                    listed.sampled.push(value);
                    later.push(watch);
                }
            }
        }
        listed.watches.append(&mut later);
        let mut next = 0;
        for watch in &mut listed.watches {
            watch.values = next..next + watch.values.len();
            next = watch.values.end;
        }
        listed
    }
}

/// The slope of a value that is linear in time during a step.
fn steady_slope(graph: &mut Graph, value: Node) -> Option<Node> {
    let now = graph.time();
    let slope = (!graph.follows_solution(value)).then(|| graph.partial(value, now));
    slope.filter(|&slope| !graph.moves(slope) && is_piecewise_smooth(graph, value))
}

/// Whether a slope tells all about how a value moves: no switch is left loose in it.
fn is_piecewise_smooth(graph: &Graph, value: Node) -> bool {
    let is_loose = |node| {
        matches!(
            graph.op(node),
            Op::Unary(Unary::Floor)
                | Op::Binary(Binary::Less | Binary::AtMost | Binary::Equal)
                | Op::Lookup { .. }
        )
    };
    !graph.reachable(&[value], |node| graph.moves(node)).into_iter().any(is_loose)
}

/// Every time that `roots` read. A read within an integral counts at both of its limits.
pub fn taps(graph: &mut Graph, roots: &[Node]) -> Vec<Tap> {
    let mut integrals = Vec::new();
    let plain = graph.reachable(roots, |node| {
        let is_integral = matches!(graph.op(node), Op::Integral(_));
        integrals.extend(is_integral.then_some(node));
        !is_integral && !graph.is_static(node)
    });
    let tap = |node| {
        let (source, derivative) = match graph.op(node) {
            Op::Past { derivative, .. } => (None, derivative),
            Op::Lookup { source, slope } => (Some(source), u8::from(slope)),
            _ => return None,
        };
        Some(Tap {
            time: graph.operands(node)[0],
            source,
            derivative,
            integrals: 0,
            is_bounded: true,
        })
    };
    let mut found: Vec<_> = plain.into_iter().filter_map(tap).collect();
    for integral in integrals {
        let (Op::Integral(variable), operands) =
            (graph.op(integral), graph.operands(integral).to_vec())
        else {
            continue;
        };
        let bound = graph.register(Bank::Bound(variable), 0, 1);
        for inner in taps(graph, &operands) {
            if !graph.uses_variable(inner.time, variable) {
                found.push(inner);
                continue;
            }
            let is_linear =
                graph.is_linear(inner.time, |bank| matches!(bank, Bank::Time | Bank::Bound(_)));
            for &limit in &operands[..2] {
                let time = graph.substitute(inner.time, bound, limit);
                found.push(Tap {
                    time,
                    integrals: inner.integrals + 1,
                    is_bounded: inner.is_bounded && is_linear,
                    ..inner
                });
            }
        }
    }
    found
}
