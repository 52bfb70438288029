//! Fires transitions in `L` lanes at once, for models in which nothing changes between firings.

use super::clock::larger;
use super::dense::Strided;
use super::dice::Dice;
use super::failure::{Cause, Failure, Solved};
use super::firing::{Firings, apply, check_rates, check_supply, rounding};
use super::lane::{Lane, Next};
use super::lockstep::{Leaving, Lockstep};
use super::machine::Side;
use super::propensities::Propensities;
use super::tickets::Tickets;
use crate::compile::{Program, Reactions};
use crate::tape::{Bank, Incremental, Row, each, mask, on_lanes, places};

/// Firings between looks at the rate of progress, and the most that a solve may need.
const STINT: f64 = (1 << 20) as f64;
const MOST_FIRINGS: f64 = 1e10;

/// Firings in each lane before the driver gets a turn.
const ROUNDS: usize = 256;

/// All that a firing changes in its lane, but for the counts.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Progress<const L: usize> {
    times: Row<L>,
    hazards: Row<L>,
    shares: Row<L>,
    /// The firings in the present stint.
    fired: Row<L>,
    dice: Dice<L>,
}

impl<const L: usize> Progress<L> {
    const IDLE: Self = Self {
        times: [0.0; L],
        hazards: [0.0; L],
        shares: [0.0; L],
        fired: [0.0; L],
        dice: Dice::IDLE,
    };

    #[inline(always)]
    fn copy<const M: usize>(&mut self, place: usize, other: &Progress<M>, from: usize) {
        (self.times[place], self.fired[place]) = (other.times[from], other.fired[from]);
        (self.hazards[place], self.shares[place]) = (other.hazards[from], other.shares[from]);
        self.dice.set(place, &other.dice.get(from));
    }
}

pub struct Jumps<'a, const L: usize> {
    program: &'a Program,
    reactions: &'a Reactions,
    code: &'a Incremental,
    lanes: [Option<Box<Lane<'a>>>; L],
    occupied: u32,
    propensities: Propensities<'a, L>,
    progress: Progress<L>,
    /// Where the progress of lanes that do not fire waits, while that of all moves on.
    resting: [Progress<1>; L],
    /// A firing before this time passes nothing else.
    calm_until: Row<L>,
    /// When the present stint began.
    stints: Row<L>,
    /// Whether a lane must hear of every firing, for its measures, conditions or completions.
    is_attentive: bool,
}

impl<'a, const L: usize> Jumps<'a, L> {
    pub fn new(program: &'a Program, reactions: &'a Reactions, code: &'a Incremental) -> Self {
        Self {
            program,
            reactions,
            code,
            lanes: std::array::from_fn(|_| None),
            occupied: 0,
            propensities: Propensities::new(
                reactions,
                code,
                program.layout.bank(Bank::State).start,
            ),
            progress: Progress::IDLE,
            resting: [Progress::IDLE; L],
            calm_until: [0.0; L],
            stints: [0.0; L],
            is_attentive: code.tape.outputs() > reactions.len()
                || reactions.delays.iter().any(Option::is_some),
        }
    }

    /// Takes over a lane's time, counts and random numbers.
    fn load(&mut self, place: usize) {
        let (layout, lane) =
            (&self.program.layout, self.lanes[place].as_mut().expect("the place has a lane"));
        for register in layout.bank(Bank::Held).start..layout.bank(Bank::State).end {
            self.propensities.registers[register][place] = lane.machine.registers[register][0];
        }
        (self.progress.times[place], self.progress.hazards[place]) =
            (lane.clock.time, lane.machine.states()[self.reactions.hazard]);
        let Firings { dice, share, .. } = lane.firings();
        self.progress.dice.set(place, dice);
        self.progress.shares[place] = *share;
        (self.calm_until[place], self.propensities.last_step) = (lane.next_appointment(), None);
    }

    /// Gives them back.
    fn store(&mut self, place: usize) {
        let lane = self.lanes[place].as_mut().expect("the place has a lane");
        let states = &self.propensities.registers[self.program.layout.bank(Bank::State)];
        Strided::new(states, place).copy_to(0, lane.machine.states_mut());
        lane.machine.states_mut()[self.reactions.hazard] = self.progress.hazards[place];
        lane.machine.set_time(self.progress.times[place], Side::Right);
        lane.clock.time = self.progress.times[place];
        let firings = lane.firings();
        (firings.dice, firings.share) =
            (self.progress.dice.get(place), self.progress.shares[place]);
    }

    #[inline(always)]
    fn round(&mut self) -> u32 {
        let [totals, lowest] = self.propensities.refresh();
        let due: Row<L> =
            each!(|i| self.progress.times[i] + self.progress.hazards[i] / larger(totals[i], 0.0));
        let chosen = self.propensities.choose(&each!(|i| self.progress.shares[i] * totals[i]));
        let plain = mask!(L, |i| (lowest[i] >= 0.0)
            & (totals[i] < f64::INFINITY)
            & (due[i] < self.calm_until[i]));
        let mut firing = self.occupied & plain;
        let mut done = 0;
        for place in places(if self.is_attentive { self.occupied } else { self.occupied & !firing })
        {
            let (total, lowest) = (totals[place % L], lowest[place % L]);
            let is_sound = lowest >= -2.0 * rounding(total) && total < f64::INFINITY;
            let next = self.attend(place, is_sound, total, due[place % L]);
            let next = self.lane(place).note(next);
            firing = firing & !(1 << place) | u32::from(next == Next::Proceed) << place;
            done |= u32::from(next == Next::Done) << place;
        }
        let troubled = self.fire(firing, &chosen, &due);
        if L == 1 && firing != 0 {
            self.propensities.last_step = Some(2 * Tickets::reaction(&chosen, 0));
        }
        for place in
            places(if self.is_attentive { firing } else { troubled }).map(|place| place % L)
        {
            let next = self.follow_up(
                place,
                Tickets::reaction(&chosen, place),
                troubled & 1 << place != 0,
            );
            done |= u32::from(self.lane(place).note(next) == Next::Done) << place;
        }
        done
    }

    /// Fires the `chosen` reactions in some lanes. Gives those that fell short or have ended a stint.
    #[inline(always)]
    fn fire(&mut self, firing: u32, chosen: &Row<L>, due: &Row<L>) -> u32 {
        let (reactions, bank) = (self.reactions, self.program.layout.bank(Bank::State));
        let (states, mut short) = (&mut self.propensities.registers[bank], 0);
        // Where its answer is not wanted, the test for a shortage is compiled away.
        let (sure, unsure) = if reactions.is_supplied { (firing, 0) } else { (0, firing) };
        let tickets = self.propensities.tickets.as_ref().filter(|_| L > 1);
        let step = |place: usize| 2 * Tickets::reaction(chosen, place);
        match tickets {
            Some(tickets) if tickets.apply(chosen, sure, states) => {}
            _ => places(sure)
                .for_each(|place| _ = apply(reactions, step(place % L), states, place % L)),
        }
        for place in places(unsure).map(|place| place % L) {
            short |= u32::from(!apply(reactions, step(place), states, place)) << place;
        }
        let (progress, resting) = (&mut self.progress, self.occupied & !firing);
        for place in places(resting).map(|place| place % L) {
            self.resting[place].copy(0, progress, place);
        }
        [progress.hazards, progress.shares] = progress.dice.draw();
        (progress.times, progress.fired) = (*due, each!(|i| progress.fired[i] + 1.0));
        for place in places(resting).map(|place| place % L) {
            progress.copy(place, &self.resting[place], 0);
        }
        short | firing & mask!(L, |i| progress.fired[i] == STINT)
    }

    /// Deals with all that comes before a lane's next firing. Gives `Proceed` if that can now fire.
    fn attend(&mut self, place: usize, is_sound: bool, total: f64, due: f64) -> Solved<Next> {
        let (reactions, time) = (self.reactions, self.progress.times[place]);
        let values = Strided::new(&self.propensities.values[reactions.len()..], place);
        let lane = self.lanes[place].as_mut().expect("the place has a lane");
        if lane.has_news(values) {
            return self.arrive(place, time);
        }
        if !is_sound {
            self.store(place);
            check_rates(&mut self.lane(place).machine, reactions)?;
            return Err(Failure::new(time, "the sum of the rates", Cause::Overflow));
        }
        let (stop, completion) =
            (lane.clock.stop.min(lane.clock.end), lane.firings().next_completion());
        let until = due.min(stop).min(completion);
        if lane.hold(values, time..until) {
            return self.arrive(place, time);
        }
        if lane.recorder.next < until {
            self.store(place);
            self.lane(place).write_rows_before(until)?;
        }
        if until < due {
            self.progress.hazards[place] =
                (self.progress.hazards[place] - total * (until - time)).max(f64::MIN_POSITIVE);
            if stop <= completion {
                return self.arrive(place, until);
            }
            let step = self.lane(place).firings().receive().expect("a completion is due");
            apply(
                reactions,
                step,
                &mut self.propensities.registers[self.program.layout.bank(Bank::State)],
                place,
            );
            (self.progress.times[place], self.propensities.last_step) = (until, Some(step));
        }
        self.calm_until[place] = self.lane(place).next_appointment();
        Ok(if until < due { Next::Retry } else { Next::Proceed })
    }

    fn arrive(&mut self, place: usize, time: f64) -> Solved<Next> {
        self.progress.times[place] = time;
        self.store(place);
        let next = self.lane(place).arrive(false)?;
        self.load(place);
        Ok(if next == Next::Done { next } else { Next::Retry })
    }

    fn follow_up(&mut self, place: usize, reaction: usize, is_troubled: bool) -> Solved<Next> {
        let (reactions, time) = (self.reactions, self.progress.times[place]);
        if is_troubled {
            self.store(place);
            let fired = std::mem::take(&mut self.progress.fired[place]);
            let since = std::mem::replace(&mut self.stints[place], time);
            let lane = self.lane(place);
            lane.firings().count += fired as u64;
            check_supply(&lane.machine, reactions, 2 * reaction)?;
            if (lane.clock.end - time) * fired > MOST_FIRINGS * (time - since) {
                return Err(Failure::new(time, reactions.cite(reaction), Cause::Stalled));
            }
        }
        let Lane { firings, machine, .. } = self.lane(place);
        firings.iter_mut().for_each(|firings| firings.send(reaction, time, &machine.fixed));
        Ok(Next::Proceed)
    }
}

impl<'a, const L: usize> Lockstep<'a> for Jumps<'a, L> {
    fn insert(&mut self, place: usize, lane: Box<Lane<'a>>) {
        for range in [self.program.layout.bank(Bank::Varied), self.code.tape.prepared()] {
            range.for_each(|register| {
                self.propensities.registers[register][place] = lane.machine.registers[register][0]
            });
        }
        (self.progress.fired[place], self.stints[place]) = (0.0, lane.clock.time);
        self.lanes[place] = Some(lane);
        self.occupied |= 1 << place;
        self.load(place);
    }

    fn remove(&mut self, place: usize) -> Box<Lane<'a>> {
        self.store(place);
        self.occupied &= !(1 << place);
        let mut lane = self.lanes[place].take().expect("the place has a lane");
        lane.firings().count += self.progress.fired[place] as u64;
        lane
    }

    fn lane(&mut self, place: usize) -> &mut Lane<'a> {
        self.lanes[place].as_mut().expect("the place has a lane")
    }

    fn step(&mut self) -> Leaving {
        let done = on_lanes::<L, _>(
            #[inline(always)]
            || {
                for _ in 0..ROUNDS {
                    let done = self.round();
                    if done != 0 {
                        return done;
                    }
                }
                0
            },
        );
        Leaving { done, unsuited: 0 }
    }
}
