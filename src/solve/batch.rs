//! Takes one step in each of `L` lanes at once. Each has its own time and step length.
//!
//! The batch keeps the clocks of its lanes. It deals with routine steps itself, and hands a lane
//! its clock for any other.

use super::clock::Clock;
use super::dense::Strided;
use super::explicit::RungeKutta;
use super::health::next_checkup;
use super::implicit::Radau;
use super::lane::{Attempt, Lane, Next};
use super::lanes::Lanes;
use super::lockstep::{Leaving, Lockstep};
use super::lookout::Lookout;
use super::options::{Options, Stepper};
use super::overlap::Agreement;
use super::poles::Poles;
use super::polynomial::Points;
use super::steps::{Bench, Trial, prepare, scatter};
use super::taylor::{Taylor, order_for};
use crate::compile::Program;
use crate::tape::{Bank, Choice, Rows, each, mask, on_lanes, places};

pub struct Batch<'a, const L: usize> {
    bench: Bench<'a, L>,
    stepper: Stepper,
    scheme: Scheme<'a, L>,
    /// A bit for each place that has a lane.
    occupied: u32,
    poles: Option<Poles<'a, L>>,
    /// For the guards and for the signals, if they are followed.
    lookouts: [Option<Lookout<'a, L>>; 2],
    /// The lanes for which those have gathered something.
    uninformed: u32,
}

enum Scheme<'a, const L: usize> {
    RungeKutta(Box<RungeKutta<'a, L>>),
    Taylor(Box<Taylor<'a, L>>),
    Radau(Box<Radau<'a, L>>),
}

impl<'a, const L: usize> Batch<'a, L> {
    /// A batch for the lanes that are with one stepper.
    pub fn new(program: &'a Program, options: &Options, stepper: Stepper) -> Self {
        let (states, mut registers) = (program.layout.states, program.signals.end());
        let (steps, scheme) = match stepper {
            Stepper::Taylor => {
                let series = program.series().expect("a lane has asked for them");
                let method = Taylor::new(series, order_for(options.rtol));
                registers = series.start.end();
                (method.steps(states), Scheme::Taylor(method.into()))
            }
            Stepper::RungeKutta => {
                let method = RungeKutta::new(program, options.explicit(program).1);
                (method.steps(states), Scheme::RungeKutta(method.into()))
            }
            Stepper::Radau => {
                let method = Radau::new(program.jacobian().expect("a lane has asked for it"));
                (Radau::steps(states), Scheme::Radau(method.into()))
            }
        };
        let lookout = |tape| Lookout::new(tape, Points::beyond(steps.degree));
        let lookouts = [
            (program.guards.outputs() > 0).then(|| lookout(&program.guards)),
            program.follows_signals().then(|| lookout(&program.signals)),
        ];
        let (lanes, clocks) = (Lanes::new(program), Clock::zeros().into());
        Self {
            bench: Bench { program, lanes, clocks, registers: Rows::zeros(registers), steps },
            stepper,
            scheme,
            occupied: 0,
            poles: (program.divisors.outputs() > 0).then(|| Poles::new(&program.divisors)),
            lookouts,
            uninformed: 0,
        }
    }

    /// Gives a lane its clock, and all that it has missed.
    #[inline(always)]
    fn brief(&mut self, place: usize) -> &mut Lane<'a> {
        let lane = self.bench.lanes.at(place);
        lane.clock = self.bench.clocks.get(place);
        if self.uninformed & 1 << place != 0 {
            self.uninformed &= !(1 << place);
            for (lookout, probe) in self.lookouts.iter().zip(lane.probes()) {
                lookout.iter().zip(probe).for_each(|(lookout, probe)| lookout.store(place, probe));
            }
            lane.catch_up();
        }
        lane
    }

    /// Takes back a lane's clock, with its orders for the routine steps to come.
    #[inline(always)]
    fn take_orders(&mut self, place: usize) {
        let lane = self.bench.lanes.at(place);
        self.bench.clocks.set(place, &lane.clock);
        for (index, lookout) in self.lookouts.iter_mut().enumerate() {
            if let Some(lookout) = lookout {
                lookout.load(place, lane.probes()[index].as_deref());
            }
        }
    }

    fn restart(&mut self, place: usize) {
        let lane = self.bench.lanes.at(place);
        scatter(
            lane.machine.bank(Bank::Held),
            &mut self.bench.registers[self.bench.program.layout.bank(Bank::Held)],
            place,
        );
        match &mut self.scheme {
            Scheme::RungeKutta(method) => {
                method.foresight.iter_mut().for_each(|foresight| foresight.restart(&lane.machine))
            }
            Scheme::Radau(method) => {
                method.restart(&mut self.bench.steps, place, lane.prediction.take())
            }
            Scheme::Taylor(_) => {}
        }
        scatter(lane.machine.states(), &mut self.bench.steps.before, place);
        scatter(&lane.slopes, self.bench.steps.slope_mut(0), place);
    }

    #[inline(always)]
    fn step_inline(&mut self) -> Leaving {
        let mut trial = match &mut self.scheme {
            Scheme::RungeKutta(method) => method.attempt(&mut self.bench),
            Scheme::Taylor(method) => method.attempt(&mut self.bench),
            Scheme::Radau(method) => method.attempt(&mut self.bench),
        };
        if let Some(poles) = &mut self.poles {
            poles.vet(&mut self.bench, &mut trial);
        }
        let is_routine =
            |i: usize| self.bench.clocks.get(i).is_routine(trial.errors[i], trial.magnitudes[i]);
        let routine = self.occupied & mask!(L, |i| is_routine(i));
        let watched = self.lookouts.iter().flatten().fold(0, |all, own| all | own.following);
        let mut next = [Next::Proceed; L];
        let writing = self.occupied & mask!(L, |i| self.bench.clocks.next_row[i] < trial.ends[i]);
        let is_remembered = self.interpolate(&trial, routine, watched | writing);
        let mut gliding =
            if is_remembered { routine } else { self.remember(routine, &trial, &mut next) };
        let mut accepted = self.consult(self.occupied & !routine, &trial, &mut next);
        // An accepted step is in the history before it is sampled, as it may be read there.
        if watched & (accepted | gliding) != 0 {
            let stirred = gliding & !self.look_out(gliding, &trial);
            for place in places(stirred).map(|place| place % L) {
                self.brief(place).clock.accept(trial.powers(place));
            }
            (gliding, accepted) = (gliding & !stirred, accepted | stirred);
            self.uninformed |= gliding & watched;
        }
        for place in places(accepted).map(|place| place % L) {
            let samples = self.lookouts.each_ref().map(|it| it.as_ref()?.samples_of(place));
            let attempt = trial.attempt(&self.bench.steps, place);
            next[place] = self.bench.lanes.at(place).advance(&attempt, samples);
            self.take_orders(place);
        }

        for place in places(gliding & writing).map(|place| place % L) {
            let lane = self.bench.lanes.at(place);
            next[place] = lane.record(&trial.dense(&self.bench.steps, place));
            self.bench.clocks.next_row[place] = lane.recorder.next;
            gliding &= !(u32::from(next[place] == Next::Done) << place);
        }

        let others = self.occupied & !gliding;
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

    /// Computes as much of the dense output as will be read, by these `readers` and at stops. Gives whether the histories have all
    /// that they need of the `routine` steps.
    #[inline(always)]
    fn interpolate(&mut self, trial: &Trial<L>, routine: u32, readers: u32) -> bool {
        let Bench { program, lanes, clocks, steps, .. } = &mut self.bench;
        let Scheme::RungeKutta(method) = &self.scheme else {
            return program.layout.stored.is_empty();
        };
        if L == 1 && trial.furthest[0] <= trial.starts[0] {
            let machine = &mut lanes.at(0).machine;
            if routine & !readers != 0 && machine.past.history.is_long_run {
                method.store(steps, trial, &mut machine.past.history);
                machine.past.history.accept(machine.horizon(trial.ends[0]));
                return true;
            } else if trial.errors[0] > 1.0 {
                return true;
            }
        }
        let readers = readers | self.occupied & mask!(L, |i| clocks.calm_until[i] < trial.ends[i]);
        method.interpolate(steps, trial, readers);
        program.layout.stored.is_empty()
    }

    /// Adds routine steps to their histories. Gives the lanes that have moved on. Each loop is short
    /// and free of branches, so that the processor works on several lanes at a time.
    #[inline(always)]
    fn remember(&mut self, routine: u32, trial: &Trial<L>, next: &mut [Next; L]) -> u32 {
        let Bench { lanes, clocks, steps, .. } = &mut self.bench;
        let overlapping = routine & mask!(L, |i| trial.furthest[i] > trial.starts[i]);
        let (mut gaps, mut unsettled, mut hopeless) = ([0.0; L], 0, 0);
        for place in places(overlapping).map(|place| place % L) {
            gaps[place] = lanes.at(place).gap(&trial.attempt(steps, place));
        }
        for place in places(overlapping).map(|place| place % L) {
            let lane = lanes.at(place);
            let agreement = lane.overlap.judge(gaps[place]);
            (clocks.worthwhile[place], next[place]) = (lane.worthwhile(), Next::Retry);
            unsettled |= u32::from(agreement != Agreement::Reached) << place;
            hopeless |= u32::from(agreement == Agreement::Hopeless) << place;
        }
        for place in places(routine & !hopeless).map(|place| place % L) {
            lanes.at(place).machine.past.history.guess(&trial.dense(steps, place));
        }
        for place in places(routine & !unsettled).map(|place| place % L) {
            let machine = &mut lanes.at(place).machine;
            machine.past.history.accept(machine.horizon(trial.ends[place]));
        }
        for place in places(hopeless).map(|place| place % L) {
            self.brief(place);
            next[place] =
                self.bench.lanes.at(place).abandon(&trial.attempt(&self.bench.steps, place));
            self.take_orders(place);
        }
        routine & !unsettled
    }

    /// Has some lanes judge steps that are not routine. Gives those that accept theirs, and which
    /// therefore still have their clocks.
    #[inline(always)]
    fn consult(&mut self, lanes: u32, trial: &Trial<L>, next: &mut [Next; L]) -> u32 {
        let mut accepted = 0u32;
        for place in places(lanes).map(|place| place % L) {
            let checkup = next_checkup(self.brief(place).clock.steps as u64);
            let lane = self.bench.lanes.at(place);
            if self.stepper == Stepper::Taylor && !trial.errors[place].is_finite() {
                lane.turn_to(Stepper::RungeKutta);
                next[place] = Next::Retry;
            } else if let Some(verdict) = lane.judge(&trial.attempt(&self.bench.steps, place)) {
                next[place] = verdict;
                self.take_orders(place);
            } else {
                accepted |= 1 << place;
                if lane.clock.steps as u64 == checkup {
                    self.weigh_method(place, trial);
                }
            }
        }
        accepted
    }

    /// Tells a lane how well its method suits it.
    #[inline(never)]
    fn weigh_method(&mut self, place: usize, trial: &Trial<L>) {
        let (lane, steps) = (self.bench.lanes.at(place), &self.bench.steps);
        let Attempt { step, slopes, .. } = trial.attempt(steps, place);
        let share = match &self.scheme {
            Scheme::RungeKutta(method) => method.stiffness(steps, place),
            Scheme::Taylor(method) => method.stiffness(&mut lane.machine, &step, slopes),
            Scheme::Radau(method) => return lane.weigh_reach(step.unit * method.fastest(place)),
        };
        lane.weigh_stiffness(share);
    }

    /// Moves the clocks of some lanes over their routine steps.
    #[inline(always)]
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

    /// Samples the guards and the signals. Gives those of the `routine` steps in which they were calm.
    #[inline(never)]
    fn look_out(&mut self, routine: u32, trial: &Trial<L>) -> u32 {
        on_lanes::<L, _>(
            #[inline(always)]
            || {
                self.sample(trial);
                let mut calm = routine;
                for lookout in self.lookouts.iter_mut().flatten() {
                    calm = lookout.calm(calm, trial);
                }
                for lookout in self.lookouts.iter_mut().flatten() {
                    lookout.gather(calm, trial);
                }
                calm
            },
        )
    }

    #[inline(always)]
    fn sample(&mut self, Trial { starts, ends, units, .. }: &Trial<L>) {
        let (points, bench) = (Points::beyond(self.bench.steps.degree), &mut self.bench);
        let last = points.fractions.len() - 1;
        bench.lanes.forget_guesses();
        for point in 0..=last {
            match point {
                0 => bench.visit_start(),
                _ if point == last => bench.visit_end(ends),
                _ => bench.visit_within(&each!(|i| points.time(point, starts[i], ends[i])), units),
            }
            for lookout in self.lookouts.iter_mut().flatten().filter(|it| it.following != 0) {
                lookout.tape.run(&mut bench.registers, lookout.room_at(point), &mut bench.lanes);
            }
        }
    }
}

impl<'a, const L: usize> Lockstep<'a> for Batch<'a, L> {
    fn insert(&mut self, place: usize, mut lane: Box<Lane<'a>>) {
        let Bench { program, registers, steps, .. } = &mut self.bench;
        let (machine, Program { layout, rates, divisors, guards, signals, .. }) =
            (&mut lane.machine, program);
        let prepared = [rates, divisors, guards, signals].map(|tape| tape.prepared());
        for range in prepared.into_iter().chain([layout.bank(Bank::Varied)]) {
            scatter(machine.registers[range.clone()].as_flattened(), &mut registers[range], place);
        }
        match &mut self.scheme {
            Scheme::Taylor(method) => prepare(&method.series.start, machine, registers, place),
            Scheme::Radau(method) => method.prepare(machine, place),
            Scheme::RungeKutta(_) => {}
        }
        (steps.rtol[place], steps.atol[place]) = (machine.rtol, machine.atol);
        scatter(&machine.floors, &mut steps.floors, place);
        self.bench.lanes.insert(place, lane);
        self.occupied |= 1 << place;
        self.take_orders(place);
        self.restart(place);
    }

    fn remove(&mut self, place: usize) -> Box<Lane<'a>> {
        self.brief(place);
        let (mut lane, steps) = (self.bench.lanes.remove(place), &self.bench.steps);
        Strided::new(&steps.before, place).copy_to(0, lane.machine.states_mut());
        Strided::new(steps.slope(0), place).copy_to(0, &mut lane.slopes);
        if let (Scheme::Radau(method), Stepper::Radau) = (&self.scheme, lane.stepper) {
            lane.prediction = Some(method.prediction(steps, place));
        }
        self.occupied &= !(1 << place);
        self.lookouts.iter_mut().flatten().for_each(|lookout| lookout.load(place, None));
        // An empty place takes steps of no length.
        self.bench.clocks.set(place, &Clock::default());
        lane
    }

    fn step(&mut self) -> Leaving {
        on_lanes::<L, _>(
            #[inline(always)]
            || self.step_inline(),
        )
    }

    fn lane(&mut self, place: usize) -> &mut Lane<'a> {
        self.bench.lanes.at(place)
    }
}
