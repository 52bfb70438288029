//! Takes one explicit step in each of `L` lanes at once. Each has its own time and step length.
//!
//! The batch keeps the clocks of its lanes. It deals with routine steps itself, and hands a lane
//! its clock for any other.

use std::ops::Range;

use super::clock::{Clock, Powers, resolution};
use super::dense::Strided;
use super::explicit::Stages;
use super::health::next_checkup;
use super::lane::{Attempt, Lane, Next};
use super::lanes::Lanes;
use super::lockstep::{Leaving, Lockstep};
use super::overlap::Agreement;
use super::polynomial::Points;
use super::tableau::Tableau;
use crate::compile::Program;
use crate::tape::{Bank, Choice, Layout, Row, Rows, Tape, each, mask, places, vectorized};

/// For this many lanes, one dense output for all is cheaper than one for each.
const SHARED_INTERPOLATION: u32 = 3;

pub struct Batch<'a, const L: usize> {
    program: &'a Program,
    lanes: Lanes<'a, L>,
    /// A bit for each place that has a lane.
    occupied: u32,
    clocks: Box<Clock<Row<L>>>,
    registers: Rows<L>,
    stages: Stages<L>,
    rtol: Row<L>,
    /// The guards and the signals, if they are followed, with their samples.
    probes: [Option<(&'a Tape, Rows<L>)>; 2],
    /// The runs of states whose dense output is stored.
    stored: Vec<Range<usize>>,
}

/// The steps that the lanes have tried, and what came of them.
struct Trial<const L: usize> {
    starts: Row<L>,
    ends: Row<L>,
    errors: Row<L>,
    magnitudes: Row<L>,
    furthest: Row<L>,
    powers: [Row<L>; 2],
}

impl<const L: usize> Trial<L> {
    #[inline(always)]
    fn powers(&self, place: usize) -> Powers {
        Powers { now: self.powers[0][place], later: self.powers[1][place] }
    }

    #[inline(always)]
    fn attempt<'s>(&self, stages: &'s Stages<L>, place: usize) -> Attempt<'s> {
        Attempt {
            step: stages.dense(place, self.starts[place], self.ends[place]),
            error: self.errors[place],
            error_order: stages.tableau.error_order,
            powers: self.powers(place),
            magnitude: self.magnitudes[place],
            furthest: self.furthest[place],
            slopes: Strided::new(stages.slope(0), place),
        }
    }
}

impl<'a, const L: usize> Batch<'a, L> {
    pub fn new(program: &'a Program, tableau: &'static Tableau) -> Self {
        let samples = |tape: &'a Tape| (tape, Rows::zeros(tape.outputs() * (tableau.degree() + 2)));
        let runs = program.layout.stored.chunk_by(|a, b| a + 1 == *b);
        Self {
            program,
            lanes: Lanes::new(program, tableau.degree()),
            occupied: 0,
            clocks: Clock::zeros().into(),
            registers: Rows::zeros(program.signals.end()),
            stages: Stages::new(tableau, program.layout.states),
            rtol: [1.0; L],
            probes: [
                (program.guards.outputs() > 0).then(|| samples(&program.guards)),
                program.follows_signals().then(|| samples(&program.signals)),
            ],
            stored: runs.map(|run| run[0] as usize..run[0] as usize + run.len()).collect(),
        }
    }

    fn restart(&mut self, place: usize) {
        let lane = self.lanes.at(place);
        scatter(
            lane.machine.bank(Bank::Held),
            &mut self.registers[self.program.layout.bank(Bank::Held)],
            place,
        );
        scatter(lane.machine.states(), &mut self.stages.before, place);
        scatter(&lane.slopes, self.stages.slope_mut(0), place);
    }

    #[inline(always)]
    fn step_inline(&mut self) -> Leaving {
        let (trial, routine) = self.try_steps();
        let mut next = [Next::Proceed; L];
        let gliding = if self.stored.is_empty() {
            routine
        } else {
            self.remember(routine, &trial, &mut next)
        };
        let others = self.occupied & !gliding;
        self.consult(self.occupied & !routine, &trial, &mut next);

        let (mut leaving, mut moving) = (Leaving { done: 0, stiff: 0 }, gliding);
        for place in places(others) {
            moving |= u32::from(next[place] == Next::Proceed) << place;
            leaving.done |= u32::from(next[place] == Next::Done) << place;
            leaving.stiff |= u32::from(self.lanes.at(place).is_implicit) << place;
            if next[place] == Next::Restart {
                self.restart(place);
            }
        }
        self.stages.advance(moving);
        self.glide(gliding, &trial);
        leaving
    }

    /// All the arithmetic of the steps. Also gives the lanes for which they are routine.
    #[inline(always)]
    fn try_steps(&mut self) -> (Trial<L>, u32) {
        let (program, &Tableau { nodes, error_order, .. }) = (self.program, self.stages.tableau);
        let (clocks, registers) = (&mut *self.clocks, &mut *self.registers);
        let (starts, ends) = (clocks.time, clocks.target);
        let lengths: Row<L> = each!(|i| ends[i] - starts[i]);
        // The dense output is left out where nothing will read it.
        let is_sampled = self.probes.iter().any(Option::is_some);
        let readers = self.occupied & mask!(L, |i| clocks.calm_until[i] < ends[i]);
        let last = nodes.len() - 1;

        self.lanes.forget_guesses();
        registers[Layout::NUDGE] = each!(|i| -resolution(ends[i], clocks.time_scale[i]));
        // The `take` drops nothing, but the loop compiles to faster code with it.
        for (stage, &node) in nodes.iter().enumerate().take(last + 1).skip(1) {
            registers[Layout::TIME] =
                if node == 1.0 { ends } else { each!(|i| starts[i] + node * lengths[i]) };
            self.stages.stage_states(
                stage,
                program.controlled(),
                &lengths,
                &mut registers[program.layout.bank(Bank::State)],
            );
            program.rates.run_inline(
                registers,
                self.stages.slope_mut(stage),
                &mut self.lanes,
                node == nodes[stage - 1],
            );
        }
        clocks.evaluations = each!(|i| clocks.evaluations[i] + last as f64);
        let [errors, magnitudes] = self.stages.errors(program.controlled(), &lengths, &self.rtol);

        let (all, is_shared) = (
            0..program.layout.states,
            is_sampled || readers.count_ones() >= SHARED_INTERPOLATION.min(L as u32),
        );
        for run in if is_shared { std::slice::from_ref(&all) } else { &self.stored } {
            self.stages.interpolate(run.clone(), &lengths);
        }
        for place in places(if is_shared { 0 } else { readers }) {
            self.stages.interpolate_lane(place, lengths[place % L]);
        }
        let mut powers = [[0.0; L]; 2];
        for i in 0..L {
            Powers { now: powers[0][i], later: powers[1][i] } = Powers::of(errors[i], error_order);
        }
        let routine =
            self.occupied & mask!(L, |i| clocks.get(i).is_routine(errors[i], magnitudes[i]));
        (
            Trial { starts, ends, errors, magnitudes, furthest: self.lanes.furthest(), powers },
            routine,
        )
    }

    /// Adds routine steps to their histories. Gives the lanes that have moved on.
    #[inline(always)]
    fn remember(&mut self, mut routine: u32, trial: &Trial<L>, next: &mut [Next; L]) -> u32 {
        let overlapping = routine & mask!(L, |i| trial.furthest[i] > trial.starts[i]);
        for place in places(overlapping).map(|place| place % L) {
            let lane = self.lanes.at(place);
            let agreement = lane.agreement(&trial.attempt(&self.stages, place));
            routine &= !(u32::from(agreement != Agreement::Reached) << place);
            next[place] = Next::Retry;
            if agreement == Agreement::Hopeless {
                lane.clock = self.clocks.get(place);
                next[place] = lane.abandon(&trial.attempt(&self.stages, place));
                self.clocks.set(place, &lane.clock);
            }
        }
        for place in places(routine).map(|place| place % L) {
            self.lanes.at(place).remember(&self.stages.dense(
                place,
                trial.starts[place],
                trial.ends[place],
            ));
        }
        routine
    }

    /// Leaves steps that are not routine to their lanes.
    #[inline(always)]
    fn consult(&mut self, lanes: u32, trial: &Trial<L>, next: &mut [Next; L]) {
        let mut accepted = 0u32;
        for place in places(lanes).map(|place| place % L) {
            let lane = self.lanes.at(place);
            lane.clock = self.clocks.get(place);
            let checkup = next_checkup(lane.clock.steps as u64);
            match lane.judge(&trial.attempt(&self.stages, place)) {
                Some(verdict) => next[place] = verdict,
                None => accepted |= 1 << place,
            }
            if lane.clock.steps as u64 == checkup {
                lane.weigh_stiffness(self.stages.stiffness(place));
            }
        }
        // An accepted step is in the history before it is sampled, as it may be read there.
        if accepted != 0 && self.probes.iter().any(Option::is_some) {
            self.sample(trial);
        }
        for place in places(lanes).map(|place| place % L) {
            let lane = self.lanes.at(place);
            if accepted & 1 << place != 0 {
                let samples = [0, 1].map(|probe| {
                    self.probes[probe].as_ref().map(|(_, rows)| Strided::new(rows, place))
                });
                next[place] = lane.advance(&trial.attempt(&self.stages, place), samples);
            }
            self.clocks.set(place, &lane.clock);
        }
    }

    /// Moves the clocks of some lanes over their routine steps.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "`i` is the lane in several arrays")]
    fn glide(&mut self, lanes: u32, trial: &Trial<L>) {
        let (clocks, mut moved) = (&mut *self.clocks, [[0.0; L]; 6]);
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
    fn sample(&mut self, Trial { starts, ends, .. }: &Trial<L>) {
        self.lanes.forget_guesses();
        let (points, states) =
            (Points::beyond(self.stages.tableau.degree()), self.program.layout.bank(Bank::State));
        let last = points.fractions.len() - 1;
        for point in 0..=last {
            let times: Row<L> = each!(|i| points.time(point, starts[i], ends[i]));
            let side = if point == 0 { 1.0 } else { -1.0 };
            self.registers[Layout::TIME] = times;
            self.registers[Layout::NUDGE] =
                each!(|i| side * resolution(times[i], self.clocks.time_scale[i]));
            let own = &mut self.registers[states.clone()];
            match point {
                0 => own.copy_from_slice(&self.stages.before),
                _ if point == last => own.copy_from_slice(&self.stages.after),
                _ => self
                    .stages
                    .states_at(&each!(|i| (times[i] - starts[i]) / (ends[i] - starts[i])), own),
            }
            for (tape, samples) in self.probes.iter_mut().flatten() {
                tape.run(
                    &mut self.registers,
                    &mut samples[point * tape.outputs()..],
                    &mut self.lanes,
                );
            }
        }
    }
}

impl<'a, const L: usize> Lockstep<'a> for Batch<'a, L> {
    fn insert(&mut self, place: usize, lane: Box<Lane<'a>>) {
        let Program { layout, rates, guards, signals, .. } = self.program;
        for range in
            [layout.bank(Bank::Varied), rates.prepared(), guards.prepared(), signals.prepared()]
        {
            scatter(
                lane.machine.registers[range.clone()].as_flattened(),
                &mut self.registers[range],
                place,
            );
        }
        self.rtol[place] = lane.machine.rtol;
        scatter(&lane.machine.floors, &mut self.stages.floors, place);
        self.clocks.set(place, &lane.clock);
        self.lanes.insert(place, lane);
        self.occupied |= 1 << place;
        self.restart(place);
    }

    fn remove(&mut self, place: usize) -> Box<Lane<'a>> {
        let mut lane = self.lanes.remove(place);
        lane.clock = self.clocks.get(place);
        Strided::new(&self.stages.before, place).copy_to(0, lane.machine.states_mut());
        Strided::new(self.stages.slope(0), place).copy_to(0, &mut lane.slopes);
        self.occupied &= !(1 << place);
        // An empty place takes steps of no length.
        self.clocks.set(place, &Clock::default());
        lane
    }

    fn step(&mut self) -> Leaving {
        vectorized(
            #[inline(always)]
            || self.step_inline(),
        )
    }

    fn lane(&mut self, place: usize) -> &mut Lane<'a> {
        self.lanes.at(place)
    }
}

fn scatter<const L: usize>(values: &[f64], rows: &mut [Row<L>], place: usize) {
    rows.iter_mut().zip(values).for_each(|(row, &value)| row[place] = value);
}
