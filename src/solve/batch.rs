//! Takes one explicit step in each of `L` lanes at once. Each has its own time and step length.
//!
//! The batch keeps the clocks of its lanes. It deals with routine steps itself, and hands a lane
//! its clock for any other.

use super::clock::{Clock, resolution};
use super::dense::Strided;
use super::explicit::RungeKutta;
use super::health::next_checkup;
use super::lane::{Attempt, Lane, Next};
use super::lanes::Lanes;
use super::lockstep::{Leaving, Lockstep};
use super::options::{Options, Stepper};
use super::overlap::Agreement;
use super::polynomial::Points;
use super::steps::{Bench, Trial};
use super::taylor::{Taylor, order_for};
use crate::compile::Program;
use crate::tape::{Bank, Choice, Layout, Row, Rows, Tape, each, mask, places, vectorized};

pub struct Batch<'a, const L: usize> {
    bench: Bench<'a, L>,
    stepper: Stepper,
    scheme: Scheme<'a, L>,
    /// A bit for each place that has a lane.
    occupied: u32,
    /// The guards and the signals, if they are followed, with their samples.
    probes: [Option<(&'a Tape, Rows<L>)>; 2],
}

enum Scheme<'a, const L: usize> {
    RungeKutta(Box<RungeKutta<'a, L>>),
    Taylor(Box<Taylor<'a, L>>),
}

impl<'a, const L: usize> Batch<'a, L> {
    /// A batch for the lanes that are with one of the explicit steppers.
    pub fn new(program: &'a Program, options: &Options, stepper: Stepper) -> Self {
        let (states, mut registers) = (program.layout.states, program.signals.end());
        let (steps, scheme) = match (stepper == Stepper::Taylor).then(|| program.series()).flatten()
        {
            Some(series) => {
                let taylor = Taylor::new(series, order_for(options.rtol));
                registers = series.start.end();
                (taylor.steps(states), Scheme::Taylor(taylor.into()))
            }
            None => {
                let method = RungeKutta::new(program, options.explicit(program).1);
                (method.steps(states), Scheme::RungeKutta(method.into()))
            }
        };
        let points = Points::beyond(steps.degree).fractions.len();
        let samples = |tape: &'a Tape| (tape, Rows::zeros(tape.outputs() * points));
        let (lanes, clocks) = (Lanes::new(program, steps.degree), Clock::zeros().into());
        Self {
            bench: Bench { program, lanes, clocks, registers: Rows::zeros(registers), steps },
            stepper,
            scheme,
            occupied: 0,
            probes: [
                (program.guards.outputs() > 0).then(|| samples(&program.guards)),
                program.follows_signals().then(|| samples(&program.signals)),
            ],
        }
    }

    fn restart(&mut self, place: usize) {
        let lane = self.bench.lanes.at(place);
        scatter(
            lane.machine.bank(Bank::Held),
            &mut self.bench.registers[self.bench.program.layout.bank(Bank::Held)],
            place,
        );
        if let Scheme::RungeKutta(method) = &mut self.scheme {
            method.foresight.iter_mut().for_each(|foresight| foresight.restart(&lane.machine));
        }
        scatter(lane.machine.states(), &mut self.bench.steps.before, place);
        scatter(&lane.slopes, self.bench.steps.slope_mut(0), place);
    }

    #[inline(always)]
    fn step_inline(&mut self) -> Leaving {
        let trial = match &mut self.scheme {
            Scheme::RungeKutta(method) => method.attempt(&mut self.bench),
            Scheme::Taylor(method) => method.attempt(&mut self.bench),
        };
        let is_routine =
            |i: usize| self.bench.clocks.get(i).is_routine(trial.errors[i], trial.magnitudes[i]);
        let routine = self.occupied & mask!(L, |i| is_routine(i));
        let mut next = [Next::Proceed; L];
        let is_remembered = self.interpolate(&trial, routine);
        let gliding =
            if is_remembered { routine } else { self.remember(routine, &trial, &mut next) };
        let others = self.occupied & !gliding;
        self.consult(self.occupied & !routine, &trial, &mut next);

        let (mut leaving, mut moving) = (Leaving { done: 0, unsuited: 0 }, gliding);
        for place in places(others) {
            moving |= u32::from(next[place] == Next::Proceed) << place;
            leaving.done |= u32::from(next[place] == Next::Done) << place;
            leaving.unsuited |=
                u32::from(self.bench.lanes.at(place).stepper != self.stepper) << place;
            if next[place] == Next::Restart {
                self.restart(place);
            }
        }
        self.bench.steps.advance(moving);
        self.glide(gliding, &trial);
        leaving
    }

    /// Computes as much of the dense output as will be read. Gives whether the histories have all
    /// that they need of the `routine` steps.
    #[inline(always)]
    fn interpolate(&mut self, trial: &Trial<L>, routine: u32) -> bool {
        let Bench { program, lanes, clocks, steps, .. } = &mut self.bench;
        let Scheme::RungeKutta(method) = &self.scheme else { return true };
        if L == 1 && trial.furthest[0] <= trial.starts[0] {
            let machine = &mut lanes.at(0).machine;
            if routine != 0 && machine.past.history.is_long_run {
                method.store(steps, trial, &mut machine.past.history);
                machine.past.history.accept(machine.horizon(trial.ends[0]));
                return true;
            } else if trial.errors[0] > 1.0 {
                return true;
            }
        }
        let readers = match self.probes.iter().any(Option::is_some) && routine != self.occupied {
            true => self.occupied,
            false => self.occupied & mask!(L, |i| clocks.calm_until[i] < trial.ends[i]),
        };
        method.interpolate(steps, trial, readers);
        program.layout.stored.is_empty()
    }

    /// Adds routine steps to their histories. Gives the lanes that have moved on.
    #[inline(always)]
    fn remember(&mut self, mut routine: u32, trial: &Trial<L>, next: &mut [Next; L]) -> u32 {
        let overlapping = routine & mask!(L, |i| trial.furthest[i] > trial.starts[i]);
        for place in places(overlapping).map(|place| place % L) {
            let lane = self.bench.lanes.at(place);
            let agreement = lane.agreement(&trial.attempt(&self.bench.steps, place));
            routine &= !(u32::from(agreement != Agreement::Reached) << place);
            next[place] = Next::Retry;
            if agreement == Agreement::Hopeless {
                lane.clock = self.bench.clocks.get(place);
                next[place] = lane.abandon(&trial.attempt(&self.bench.steps, place));
                self.bench.clocks.set(place, &lane.clock);
            }
        }
        for place in places(routine).map(|place| place % L) {
            self.bench.lanes.at(place).remember(&trial.dense(&self.bench.steps, place));
        }
        routine
    }

    /// Leaves steps that are not routine to their lanes.
    #[inline(always)]
    fn consult(&mut self, lanes: u32, trial: &Trial<L>, next: &mut [Next; L]) {
        let mut accepted = 0u32;
        for place in places(lanes).map(|place| place % L) {
            let lane = self.bench.lanes.at(place);
            lane.clock = self.bench.clocks.get(place);
            if self.stepper == Stepper::Taylor && !trial.errors[place].is_finite() {
                lane.turn_to(Stepper::RungeKutta);
                next[place] = Next::Retry;
                continue;
            }
            let checkup = next_checkup(lane.clock.steps as u64);
            match lane.judge(&trial.attempt(&self.bench.steps, place)) {
                Some(verdict) => next[place] = verdict,
                None => accepted |= 1 << place,
            }
            if lane.clock.steps as u64 == checkup {
                let Attempt { step, slopes, .. } = trial.attempt(&self.bench.steps, place);
                let share = match &self.scheme {
                    Scheme::RungeKutta(method) => method.stiffness(&self.bench.steps, place),
                    Scheme::Taylor(method) => method.stiffness(&mut lane.machine, &step, slopes),
                };
                lane.weigh_stiffness(share);
            }
        }
        // An accepted step is in the history before it is sampled, as it may be read there.
        if accepted != 0 && self.probes.iter().any(Option::is_some) {
            self.sample(trial);
        }
        for place in places(lanes).map(|place| place % L) {
            let lane = self.bench.lanes.at(place);
            if accepted & 1 << place != 0 {
                let samples = [0, 1].map(|probe| {
                    self.probes[probe].as_ref().map(|(_, rows)| Strided::new(rows, place))
                });
                next[place] = lane.advance(&trial.attempt(&self.bench.steps, place), samples);
            }
            self.bench.clocks.set(place, &lane.clock);
        }
    }

    /// Moves the clocks of some lanes over their routine steps.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "`i` is the lane in several arrays")]
    fn glide(&mut self, lanes: u32, trial: &Trial<L>) {
        let (clocks, mut moved) = (&mut *self.bench.clocks, [[0.0; L]; 6]);
        for i in 0..L {
            let mut clock = clocks.get(i);
            clock.accept(trial.powers(i));
            clock.time = clock.target;
            clock.plan();
            [moved[0][i], moved[1][i], moved[2][i], moved[3][i], moved[4][i], moved[5][i]] =
                [clock.time, clock.target, clock.proposal, clock.memory, clock.growth, clock.steps];
        }
        let Clock { time, target, proposal, memory, growth, steps, .. } = clocks;
        let choice = Choice::of(lanes);
        for (old, new) in [time, target, proposal, memory, growth, steps].into_iter().zip(&moved) {
            choice.update(old, new);
        }
    }

    #[inline(always)]
    fn sample(&mut self, Trial { starts, ends, units, .. }: &Trial<L>) {
        self.bench.lanes.forget_guesses();
        let (points, states) =
            (Points::beyond(self.bench.steps.degree), self.bench.program.layout.bank(Bank::State));
        let last = points.fractions.len() - 1;
        for point in 0..=last {
            let times: Row<L> = each!(|i| points.time(point, starts[i], ends[i]));
            let side = if point == 0 { 1.0 } else { -1.0 };
            self.bench.registers[Layout::TIME] = times;
            self.bench.registers[Layout::NUDGE] =
                each!(|i| side * resolution(times[i], self.bench.clocks.time_scale[i]));
            let own = &mut self.bench.registers[states.clone()];
            match point {
                0 => own.copy_from_slice(&self.bench.steps.before),
                _ if point == last => own.copy_from_slice(&self.bench.steps.after),
                _ => self.bench.steps.states_at(&each!(|i| (times[i] - starts[i]) / units[i]), own),
            }
            for (tape, samples) in self.probes.iter_mut().flatten() {
                tape.run(
                    &mut self.bench.registers,
                    &mut samples[point * tape.outputs()..],
                    &mut self.bench.lanes,
                );
            }
        }
    }
}

impl<'a, const L: usize> Lockstep<'a> for Batch<'a, L> {
    fn insert(&mut self, place: usize, lane: Box<Lane<'a>>) {
        let Program { layout, rates, guards, signals, .. } = self.bench.program;
        for range in
            [layout.bank(Bank::Varied), rates.prepared(), guards.prepared(), signals.prepared()]
        {
            scatter(
                lane.machine.registers[range.clone()].as_flattened(),
                &mut self.bench.registers[range],
                place,
            );
        }
        if let Scheme::Taylor(method) = &mut self.scheme {
            method.prepare(&lane.machine, &mut self.bench.registers, place);
        }
        self.bench.steps.rtol[place] = lane.machine.rtol;
        scatter(&lane.machine.floors, &mut self.bench.steps.floors, place);
        self.bench.clocks.set(place, &lane.clock);
        self.bench.lanes.insert(place, lane);
        self.occupied |= 1 << place;
        self.restart(place);
    }

    fn remove(&mut self, place: usize) -> Box<Lane<'a>> {
        let mut lane = self.bench.lanes.remove(place);
        lane.clock = self.bench.clocks.get(place);
        Strided::new(&self.bench.steps.before, place).copy_to(0, lane.machine.states_mut());
        Strided::new(self.bench.steps.slope(0), place).copy_to(0, &mut lane.slopes);
        self.occupied &= !(1 << place);
        // An empty place takes steps of no length.
        self.bench.clocks.set(place, &Clock::default());
        lane
    }

    fn step(&mut self) -> Leaving {
        vectorized(
            #[inline(always)]
            || self.step_inline(),
        )
    }

    fn lane(&mut self, place: usize) -> &mut Lane<'a> {
        self.bench.lanes.at(place)
    }
}

fn scatter<const L: usize>(values: &[f64], rows: &mut [Row<L>], place: usize) {
    rows.iter_mut().zip(values).for_each(|(row, &value)| row[place] = value);
}
