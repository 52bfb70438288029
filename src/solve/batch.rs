//! Takes one explicit step in each of `L` lanes at once. Each has its own time and step length.

use std::ops::Range;

use super::control::Powers;
use super::dense::Strided;
use super::explicit::Stages;
use super::health::Stiffness;
use super::lane::{Attempt, Lane, Next};
use super::lanes::Lanes;
use super::polynomial::Points;
use super::tableau::Tableau;
use crate::compile::Program;
use crate::tape::{Bank, Layout, Row, Rows, Tape, each, vectorized};

pub struct Batch<'a, const L: usize> {
    program: &'a Program,
    pub lanes: Lanes<'a, L>,
    registers: Rows<L>,
    stages: Stages<L>,
    /// The relative and the absolute tolerances.
    tolerances: [Row<L>; 2],
    /// The guards and the signals, if they are followed, with their samples.
    probes: [Option<(&'a Tape, Rows<L>)>; 2],
    /// The runs of states whose dense output is stored.
    stored: Vec<Range<usize>>,
}

/// The steps that the lanes have planned.
struct Plan<const L: usize> {
    starts: Row<L>,
    ends: Row<L>,
    lengths: Row<L>,
    resolutions: Row<L>,
}

/// What came of them.
struct Trial<const L: usize> {
    errors: Row<L>,
    magnitudes: Row<L>,
    powers: [Row<L>; 2],
    evaluations: u64,
}

impl<const L: usize> Trial<L> {
    #[inline(always)]
    fn attempt<'s>(&self, stages: &'s Stages<L>, plan: &Plan<L>, place: usize) -> Attempt<'s> {
        Attempt {
            step: stages.dense(place, plan.starts[place], plan.ends[place]),
            error: self.errors[place],
            error_order: stages.tableau.error_order,
            powers: Powers { now: self.powers[0][place], later: self.powers[1][place] },
            magnitude: self.magnitudes[place],
            slopes: Strided::new(stages.slope(0), place),
        }
    }
}

impl<'a, const L: usize> Batch<'a, L> {
    pub fn new(program: &'a Program, tableau: &'static Tableau) -> Self {
        let samples = |tape: &'a Tape| (tape, Rows::zeros(tape.outputs() * (tableau.degree() + 2)));
        let runs = program.layout.stored.chunk_by(|a, b| a + 1 == *b);
        let mut registers = Rows::zeros(program.signals.end());
        registers[Layout::ONE as usize] = [1.0; L];
        Self {
            program,
            lanes: Lanes::new(program, tableau.degree()),
            registers,
            stages: Stages::new(tableau, program.layout.states),
            tolerances: [[1.0; L]; 2],
            probes: [
                (program.guards.outputs() > 0).then(|| samples(&program.guards)),
                program.follows_signals().then(|| samples(&program.signals)),
            ],
            stored: runs.map(|run| run[0] as usize..run[0] as usize + run.len()).collect(),
        }
    }

    /// Puts a lane, which must have just started or restarted, into an empty place.
    pub fn insert(&mut self, place: usize, lane: Box<Lane<'a>>) {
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
        (self.tolerances[0][place], self.tolerances[1][place]) =
            (lane.machine.rtol, lane.machine.atol);
        self.lanes.insert(place, lane);
        self.restart(place);
    }

    fn restart(&mut self, place: usize) {
        let Some(lane) = &self.lanes.all[place] else { return };
        scatter(
            lane.machine.bank(Bank::Held),
            &mut self.registers[self.program.layout.bank(Bank::Held)],
            place,
        );
        scatter(lane.machine.states(), &mut self.stages.before, place);
        scatter(&lane.slopes, self.stages.slope_mut(0), place);
    }

    /// Takes a lane out, with its states and slopes, so that it can go on elsewhere.
    pub fn remove(&mut self, place: usize) -> Option<Box<Lane<'a>>> {
        let mut lane = self.lanes.all[place].take()?;
        Strided::new(&self.stages.before, place).copy_to(0, lane.machine.states_mut());
        Strided::new(self.stages.slope(0), place).copy_to(0, &mut lane.slopes);
        Some(lane)
    }

    /// Tries the planned step in each lane. Gives which lanes are done.
    pub fn step(&mut self) -> [bool; L] {
        let (plan, needs_all) = self.plan();
        let trial = vectorized(
            #[inline(always)]
            || self.try_steps(&plan, needs_all),
        );

        // An accepted step goes into the history before it is sampled, as it may be read there.
        let is_sampled = self.probes.iter().any(Option::is_some);
        let mut next = [Some(Next::Retry); L];
        let furthest = self.lanes.furthest();
        for (place, lane) in self.lanes.iter() {
            lane.work.evaluations += trial.evaluations;
            lane.machine.past.history.note_read(furthest[place]);
            let attempt = trial.attempt(&self.stages, &plan, place);
            next[place] = lane.judge(&attempt);
            if next[place].is_none() && Stiffness::is_due(lane.work.steps) {
                lane.weigh_stiffness(self.stages.stiffness(place));
            }
            if next[place].is_none() && !is_sampled {
                next[place] = Some(lane.advance(&attempt, [None; 2]));
            }
        }
        if next.contains(&None) {
            vectorized(
                #[inline(always)]
                || self.sample(&plan),
            );
            for (place, lane) in self.lanes.iter() {
                let samples = [0, 1].map(|probe| {
                    self.probes[probe].as_ref().map(|(_, rows)| Strided::new(rows, place))
                });
                next[place].get_or_insert_with(|| {
                    lane.advance(&trial.attempt(&self.stages, &plan, place), samples)
                });
            }
        }
        self.stages.advance(&next.map(|next| next == Some(Next::Proceed)));
        (0..L)
            .filter(|&place| next[place] == Some(Next::Restart))
            .for_each(|place| self.restart(place));
        next.map(|next| next == Some(Next::Done))
    }

    /// Also gives whether any lane will look at all states within its step.
    #[inline]
    fn plan(&mut self) -> (Plan<L>, bool) {
        let (mut starts, mut ends, mut resolutions) = ([0.0; L], [0.0; L], [0.0; L]);
        let mut needs_all = self.probes.iter().any(Option::is_some);
        for (place, lane) in self.lanes.iter() {
            (starts[place], ends[place]) = (lane.time, lane.target);
            resolutions[place] = lane.machine.resolution(lane.target);
            needs_all |= lane.recorder.next < lane.target;
        }
        (Plan { starts, ends, lengths: each(|i| ends[i] - starts[i]), resolutions }, needs_all)
    }

    /// All the arithmetic of the steps. The dense output is left out if nothing will read it.
    #[inline(always)]
    fn try_steps(&mut self, plan: &Plan<L>, needs_all: bool) -> Trial<L> {
        let (program, &Tableau { solution, nodes, error_order, .. }) =
            (self.program, self.stages.tableau);
        let last = if needs_all || !self.stored.is_empty() { nodes.len() - 1 } else { solution };
        let (registers, states) = (&mut *self.registers, program.layout.bank(Bank::State));
        self.lanes.forget_guesses();
        registers[Layout::NUDGE] = each(|i| -plan.resolutions[i]);
        for (stage, &node) in nodes.iter().enumerate().take(last + 1).skip(1) {
            registers[Layout::TIME] = if node == 1.0 {
                plan.ends
            } else {
                each(|i| plan.starts[i] + node * plan.lengths[i])
            };
            self.stages.stage_states(stage, &plan.lengths, &mut registers[states.clone()]);
            program.rates.run_inline(registers, self.stages.slope_mut(stage), &mut self.lanes);
        }
        let [errors, magnitudes] =
            self.stages.errors(program.controlled(), &plan.lengths, &self.tolerances);
        let all = 0..program.layout.states;
        for run in if needs_all { std::slice::from_ref(&all) } else { &self.stored } {
            self.stages.interpolate(run.clone(), &plan.lengths);
        }
        let powers = |i: usize| Powers::of(errors[i], error_order);
        Trial {
            errors,
            magnitudes,
            powers: [each(|i| powers(i).now), each(|i| powers(i).later)],
            evaluations: last as u64,
        }
    }

    #[inline(always)]
    fn sample(&mut self, plan: &Plan<L>) {
        self.lanes.forget_guesses();
        let (points, states) =
            (Points::beyond(self.stages.tableau.degree()), self.program.layout.bank(Bank::State));
        let last = points.fractions.len() - 1;
        for point in 0..=last {
            let times: Row<L> = each(|i| points.time(point, plan.starts[i], plan.ends[i]));
            let side = if point == 0 { 1.0 } else { -1.0 };
            self.registers[Layout::TIME] = times;
            self.registers[Layout::NUDGE] = each(|i| side * plan.resolutions[i]);
            let own = &mut self.registers[states.clone()];
            match point {
                0 => own.copy_from_slice(&self.stages.before),
                _ if point == last => own.copy_from_slice(&self.stages.after),
                _ => self
                    .stages
                    .states_at(&each(|i| (times[i] - plan.starts[i]) / plan.lengths[i]), own),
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

fn scatter<const L: usize>(values: &[f64], rows: &mut [Row<L>], place: usize) {
    rows.iter_mut().zip(values).for_each(|(row, &value)| row[place] = value);
}
