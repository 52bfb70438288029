//! Keeps each watched value's piece, and the held registers that stand for it.

use super::failure::{Cause, Failure, Solved};
use super::machine::Machine;
use super::past::Breakpoint;
use crate::compile::{Watch, Watched};
use crate::tape::Bank;

/// Roughly the most stops that one breakpoint may lead to, through all delays.
const MOST_DESCENDANTS: f64 = 3000.0;

/// The values from `lower` up to but without `upper`. With NaN ends it holds NaN alone.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub lower: f64,
    pub upper: f64,
}

impl Interval {
    const EMPTY: Self = Self { lower: f64::INFINITY, upper: f64::NEG_INFINITY };

    #[inline]
    pub fn holds(&self, value: f64) -> bool {
        match value.is_nan() {
            true => self.lower.is_nan(),
            false => self.lower <= value && (value < self.upper || self.upper == f64::INFINITY),
        }
    }

    /// The distance to the nearer end, negative outside.
    #[inline]
    pub fn margin(&self, value: f64) -> f64 {
        (value - self.lower).min(self.upper - value)
    }
}

/// What the crossings at one time amount to.
#[derive(Default)]
pub struct Change {
    /// The roughest breakpoint that they make: its order and generation.
    pub roughest: Option<(u8, u8)>,
    /// Whether any held register has changed.
    pub is_held: bool,
    pub heralds: bool,
}

impl Change {
    pub fn roughen(&mut self, order: u8, generation: u8) {
        let old = self.roughest.unwrap_or((order, generation));
        self.roughest = Some((old.0.min(order), old.1.min(generation)));
    }
}

pub struct Switches {
    intervals: Vec<Interval>,
    /// The outputs of the settling tape.
    values: Vec<f64>,
    /// Breakpoints of higher order, or of this generation, are left to error control.
    smoothest: u8,
    generations: u8,
    /// The generations that a neutral term adds.
    neutral_ageing: u8,
}

impl Switches {
    /// Settles the switches at the start.
    pub fn new(machine: &mut Machine, method_order: u8) -> Solved<Self> {
        let program = machine.program;
        let count = program.foreseen + program.guards.outputs();
        let values = vec![0.0; program.settle.outputs()];
        let mut switches = Self {
            intervals: vec![Interval::EMPTY; count],
            values,
            smoothest: 0,
            generations: 0,
            neutral_ageing: 0,
        };
        switches.settle(machine, &mut Change::default())?;
        // With m delays, g generations make (m + g - 1 choose g) stops.
        let (delays, mut stops) = (switches.distinct_delays(machine) as f64, 1.0);
        // Delays that vary do not commute, so they make m^g.
        let is_tangled = delays > 1.0
            && program.watches.iter().any(|watch| watch.what == Watched::Past { held: true });
        switches.neutral_ageing = u8::from(is_tangled);
        // The jumps of states that have no equations are all that there is to follow in them.
        let generations = if program.stores_equations { method_order } else { 1 };
        while switches.generations < generations {
            let generation = f64::from(switches.generations);
            stops *= if is_tangled { delays } else { (delays + generation) / (generation + 1.0) };
            if stops > MOST_DESCENDANTS && switches.generations > 0 {
                break;
            }
            switches.generations += 1;
        }
        switches.smoothest = switches.generations.min(method_order - 1);
        Ok(switches)
    }

    fn distinct_delays(&self, machine: &Machine) -> usize {
        let reads = machine
            .program
            .watches
            .iter()
            .filter(|watch| matches!(watch.what, Watched::Past { .. }));
        let times = reads.flat_map(|watch| &self.values[watch.values.clone()]);
        let mut times: smallvec::SmallVec<_, 4> = times.map(|time| time.to_bits()).collect();
        times.sort_unstable();
        times.dedup();
        times.len()
    }

    /// The intervals of the values whose crossings must be searched for.
    pub fn sampled(&self, machine: &Machine) -> &[Interval] {
        &self.intervals[machine.program.foreseen..]
    }

    /// The conditions of the `when` events, as last settled.
    pub fn conditions(&self, machine: &Machine) -> &[f64] {
        &self.values[self.intervals.len() + machine.program.foreseen..]
    }

    /// Moves every value into the piece that it is in just after the machine's time. One switch may
    /// be part of another's value, so this goes on until nothing moves.
    pub fn settle(&mut self, machine: &mut Machine, change: &mut Change) -> Solved<()> {
        let program = machine.program;
        for _ in 0..=program.watches.len() {
            machine.run_into(&program.settle, &mut self.values);
            let mut is_stale = false;
            for watch in program.watches.iter().filter(|watch| watch.what != Watched::Delay) {
                for value in watch.values.clone() {
                    let position = self.position(machine, value);
                    if !self.intervals[value].holds(position) {
                        self.cross(machine, watch, value, position, change);
                        is_stale |= watch.what.fields() > 0;
                    }
                }
            }
            if !is_stale {
                break;
            }
            change.is_held = true;
        }
        self.check_delays(machine)
    }

    /// A delay that vanishes may dip below zero by the error of the solution.
    fn check_delays(&mut self, machine: &Machine) -> Solved<()> {
        let (program, time) = (machine.program, machine.time());
        let slack = machine.rtol * machine.get(program.span) + 4.0 * machine.resolution(time);
        for watch in program.watches.iter().filter(|watch| watch.what == Watched::Delay) {
            for value in watch.values.clone() {
                let position = self.position(machine, value);
                if position < -slack {
                    return Err(Failure::new(time, watch.cite(), Cause::NegativeDelay));
                }
                let lower = if position.is_nan() { position } else { -2.0 * slack };
                self.intervals[value] = Interval { lower, upper: f64::INFINITY };
            }
        }
        Ok(())
    }

    fn slope(&self, machine: &Machine, value: usize) -> f64 {
        if value < machine.program.foreseen {
            self.values[self.intervals.len() + value]
        } else {
            0.0
        }
    }

    /// A value an instant from now, if that can be foreseen.
    fn position(&self, machine: &Machine, value: usize) -> f64 {
        let (now, slope) = (self.values[value], self.slope(machine, value));
        match now + slope * machine.resolution(machine.time()) {
            soon if soon != now && !soon.is_nan() => soon,
            _ if slope > 0.0 => now.next_up(),
            _ if slope < 0.0 => now.next_down(),
            _ => now,
        }
    }

    fn cross(
        &mut self,
        machine: &mut Machine,
        watch: &Watch,
        value: usize,
        position: f64,
        change: &mut Change,
    ) {
        let old = self.intervals[value];
        self.place(machine, watch, value, position);
        change.heralds |= watch.heralds;
        match (watch.what, watch.order) {
            (Watched::Past { .. }, order) if old.lower <= old.upper => {
                let (past, new) = (&machine.past, self.intervals[value]);
                let [first, last] = [old.lower, new.lower].map(|time| past.breakpoints_until(time));
                for passed in past.breakpoints.range(first.min(last)..first.max(last)) {
                    // Nothing smooths a neutral term, so its breakpoints last, unless they would multiply.
                    let Some(smoothing) = order else { continue };
                    change.roughen(
                        passed.order + smoothing,
                        passed.generation + smoothing.clamp(self.neutral_ageing, 1),
                    );
                }
            }
            (Watched::Past { .. }, _) | (_, None) => {}
            (_, Some(order)) => change.roughen(order, 0),
        }
    }

    fn place(&mut self, machine: &mut Machine, watch: &Watch, value: usize, position: f64) {
        let (below, above) = (f64::NEG_INFINITY, f64::INFINITY);
        let (lower, upper, fields) = match watch.what {
            _ if position.is_nan() => (position, position, [position; 3]),
            Watched::Sign { strict } => match if strict { 0.0f64.next_up() } else { 0.0 } {
                threshold if position >= threshold => (threshold, above, [1.0; 3]),
                threshold => (below, threshold, [0.0; 3]),
            },
            Watched::Hazard if position > 0.0 => (f64::MIN_POSITIVE.min(position), above, [0.0; 3]),
            Watched::Hazard => (below, 0.0f64.next_up(), [0.0; 3]),
            Watched::Floor => {
                let floor = position.floor();
                (floor, (floor + 1.0).max(floor.next_up()), [floor; 3])
            }
            Watched::Time(source) => {
                let piece = machine.past.piece(source, position);
                (piece.times.start, piece.times.end, [piece.value, piece.slope, piece.since])
            }
            Watched::Past { .. } | Watched::Delay => {
                let (next, breakpoints) =
                    (machine.past.breakpoints_until(position), &machine.past.breakpoints);
                let lower = next.checked_sub(1).map_or(below, |last| breakpoints[last].time);
                let upper = breakpoints.get(next).map_or(above, |next| next.time);
                (lower, upper, [lower, upper.next_down(), 0.0])
            }
        };
        self.intervals[value] = Interval { lower, upper };
        let held =
            machine.bank_mut(Bank::Held)[watch.held..].iter_mut().skip(value - watch.values.start);
        held.step_by(watch.values.len())
            .zip(&fields[..watch.what.fields()])
            .for_each(|(slot, field)| *slot = *field);
    }

    /// Makes the machine's time a breakpoint, if the change is rough enough to be followed.
    pub fn mark(&mut self, machine: &mut Machine, change: &mut Change) {
        let is_followed = |&(order, generation): &(u8, u8)| {
            order <= self.smoothest && generation < self.generations
        };
        let Some((order, generation)) = change.roughest.filter(is_followed) else { return };
        let (program, time) = (machine.program, machine.time());
        if !program.layout.stored.is_empty() {
            machine.past.breakpoints.push_back(Breakpoint { time, order, generation });
        }
        for watch in
            program.watches.iter().filter(|watch| matches!(watch.what, Watched::Past { .. }))
        {
            for value in watch.values.clone() {
                if self.intervals[value].upper == f64::INFINITY {
                    self.place(machine, watch, value, self.position(machine, value));
                    change.is_held |= watch.what.fields() > 0;
                }
            }
        }
    }

    /// When the next of the foreseen crossings comes.
    pub fn next_crossing(&self, machine: &Machine) -> f64 {
        let wait = |value: usize| {
            let (slope, Interval { lower, upper }) =
                (self.slope(machine, value), self.intervals[value]);
            let bound = if slope > 0.0 { upper } else { lower };
            if slope == 0.0 { f64::INFINITY } else { (bound - self.values[value]) / slope }
        };
        let time = machine.time();
        time + (0..machine.program.foreseen)
            .map(wait)
            .fold(f64::INFINITY, f64::min)
            .max(machine.resolution(time))
    }
}
