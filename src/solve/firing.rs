//! The firings of transitions in one solve, by Gillespie's (1977) direct method.
//!
//! A unit exponential amount of hazard is drawn, and used up at the sum of the rates. That stays
//! exact when rates change between firings, for whatever reason.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::dice::Dice;
use super::explain::not_finite;
use super::failure::{Cause, Failure, Solved};
use super::machine::Machine;
use super::switches::Change;
use crate::compile::{RATE_SLACK, Reactions};
use crate::tape::Row;

pub struct Firings<'a> {
    reactions: &'a Reactions,
    pub dice: Dice<1>,
    /// Chooses the next firing.
    pub share: f64,
    /// The ordered bits of the time since the start, and the reaction, of each firing under way.
    completions: BinaryHeap<Reverse<(u64, u32)>>,
    start: f64,
    pub count: u64,
}

impl<'a> Firings<'a> {
    pub fn new(machine: &mut Machine, reactions: &'a Reactions, seed: u64, run: u64) -> Self {
        let mut dice = Dice::new(seed, run);
        let [[hazard], [share]] = dice.draw();
        machine.states_mut()[reactions.hazard] = hazard;
        Self {
            reactions,
            dice,
            share,
            completions: BinaryHeap::new(),
            start: machine.time(),
            count: 0,
        }
    }

    /// When the next firing under way completes.
    #[inline]
    pub fn next_completion(&self) -> f64 {
        self.completions
            .peek()
            .map_or(f64::INFINITY, |&Reverse((elapsed, _))| self.start + f64::from_bits(elapsed))
    }

    /// Notes when a delayed reaction that fires at `time` will complete.
    #[inline]
    pub fn send(&mut self, reaction: usize, time: f64, fixed: &[f64]) {
        if let Some(delay) = self.reactions.delays[reaction] {
            self.completions
                .push(Reverse(((time - self.start + fixed[delay.0]).to_bits(), reaction as u32)));
        }
    }

    /// The step that completes the next firing under way.
    pub fn receive(&mut self) -> Option<usize> {
        self.completions.pop().map(|Reverse((_, reaction))| 2 * reaction as usize + 1)
    }

    /// Does the completions and the firing that are due at the machine's time. Gives whether any was.
    pub fn catch_up(&mut self, machine: &mut Machine, change: &mut Change) -> Solved<bool> {
        let (reactions, time, mut is_changed) = (self.reactions, machine.time(), false);
        loop {
            let step = if self.next_completion() <= time + machine.resolution(time) {
                self.receive()
            } else if machine.states()[reactions.hazard] <= 0.0 {
                self.choose(machine)?
            } else {
                return Ok(is_changed);
            };
            let Some(step) = step else { return Ok(true) };
            apply::<1>(reactions, step, machine.states_mut().as_chunks_mut().0, 0);
            check_supply(machine, reactions, step)?;
            if let Some((state, value)) = machine.project() {
                let subject = format!(
                    "{} takes `{}`",
                    reactions.cite(step / 2),
                    machine.program.state_name(state)
                );
                return Err(Failure::new(time, subject, Cause::OutOfBounds(value)));
            }
            machine.update_sums();
            change.roughen(0, 0);
            is_changed = true;
        }
    }

    /// The step that fires now. There is none if the rates have just vanished.
    fn choose(&mut self, machine: &mut Machine) -> Solved<Option<usize>> {
        let (reactions, time) = (self.reactions, machine.time());
        check_rates(machine, reactions)?;
        let rates = machine.run(&reactions.rates);
        let mut left = self.share * rates.iter().sum::<f64>();
        let chosen = rates.iter().position(|&rate| {
            left -= rate;
            left < 0.0
        });
        [[machine.states_mut()[reactions.hazard]], [self.share]] = self.dice.draw();
        if let Some(reaction) = chosen {
            self.send(reaction, time, &machine.fixed);
            self.count += 1;
        }
        Ok(chosen.map(|reaction| 2 * reaction))
    }
}

/// Makes the changes of a step in one lane. Gives false, having made them, if a count fell short.
#[inline(always)]
pub fn apply<const L: usize>(
    reactions: &Reactions,
    step: usize,
    states: &mut [Row<L>],
    lane: usize,
) -> bool {
    let (step, mut is_enough) = (&reactions.steps[step], true);
    for changes in [&step.block[..], &step.rest] {
        for change in changes {
            let count = &mut states[change.state as usize][lane];
            is_enough &= *count >= change.need;
            *count += change.delta;
        }
    }
    is_enough
}

/// Fails if the step that has just been applied to the machine's states took more than there was.
pub fn check_supply(machine: &Machine, reactions: &Reactions, step: usize) -> Solved<()> {
    let mut changes = reactions.steps[step].changes();
    let short =
        changes.find(|change| machine.states()[change.state as usize] - change.delta < change.need);
    short.map_or(Ok(()), |change| {
        let cause = Cause::Shortage(machine.program.state_name(change.state as usize));
        Err(Failure::new(machine.time(), reactions.cite(step / 2), cause))
    })
}

/// How far a rate that is a difference of equal terms may be below zero, among rates of this sum.
#[inline(always)]
pub fn rounding(total: f64) -> f64 {
    1e-15 + 1e-12 * total.abs()
}

pub fn check_rates(machine: &mut Machine, reactions: &Reactions) -> Solved<()> {
    let (time, solved) = (machine.time(), if reactions.jumps.is_some() { 0.0 } else { RATE_SLACK });
    let rates = machine.run(&reactions.rates);
    let slack = solved + rounding(rates.iter().filter(|rate| rate.is_finite()).sum());
    match rates.iter().position(|&rate| !(rate >= -slack && rate.is_finite())) {
        Some(bad) if rates[bad].is_finite() => {
            Err(Failure::new(time, reactions.cite(bad), Cause::NegativeRate(rates[bad])))
        }
        Some(bad) => Err(not_finite(
            machine,
            format!("the rate of {}", reactions.cite(bad)),
            &reactions.rate_nodes,
            bad,
        )),
        None => Ok(()),
    }
}

pub fn check_counts(machine: &Machine, reactions: &Reactions) -> Solved<()> {
    let value = |state: u32| machine.states()[state as usize];
    let broken = reactions
        .counts
        .iter()
        .find(|&&(state, _)| value(state).fract() != 0.0 || value(state) < 0.0);
    let broken = broken.map(|&(state, reaction)| (reaction as usize, state, value(state)));
    let fractional = reactions
        .fractional
        .map(|(reaction, change)| (reaction, change.state, value(change.state) + change.delta));
    broken.or(fractional).map_or(Ok(()), |(reaction, state, value)| {
        let cause = Cause::NotWhole(machine.program.state_name(state as usize), value);
        Err(Failure::new(machine.time(), reactions.cite(reaction), cause))
    })
}
