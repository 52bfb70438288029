//! Takes one explicit step in each of `L` lanes at once. Each has its own time and step length.

use std::ops::Range;

use super::dense::Strided;
use super::explicit::Stages;
use super::health::STIFFNESS_INTERVAL;
use super::lane::{Attempt, Lane, Next};
use super::polynomial::Points;
use super::tableau::Tableau;
use crate::compile::Program;
use crate::tape::{Bank, Layout, Owner, Read, Row, Source, Surroundings, Tape, each};

pub struct Batch<'a, const L: usize> {
    program: &'a Program,
    pub lanes: Lanes<'a, L>,
    registers: Vec<Row<L>>,
    stages: Stages<L>,
    /// The relative and the absolute tolerances.
    tolerances: [Row<L>; 2],
    /// The guards and the signals, if they are followed, with their samples.
    probes: [Option<(&'a Tape, Vec<Row<L>>)>; 2],
    /// The runs of states whose dense output is stored.
    stored: Vec<Range<usize>>,
}

pub struct Lanes<'a, const L: usize>(pub [Option<Box<Lane<'a>>>; L]);

/// The steps that the lanes have planned.
struct Plan<const L: usize> {
    starts: Row<L>,
    ends: Row<L>,
    lengths: Row<L>,
    resolutions: Row<L>,
}

impl<'a, const L: usize> Batch<'a, L> {
    pub fn new(program: &'a Program, tableau: &'static Tableau) -> Self {
        let samples =
            |tape: &'a Tape| (tape, vec![[0.0; L]; tape.outputs() * (tableau.degree() + 2)]);
        let runs = program.layout.stored.chunk_by(|a, b| a + 1 == *b);
        let mut registers = vec![[0.0; L]; program.signals.end()];
        registers[Layout::ONE as usize] = [1.0; L];
        Self {
            program,
            lanes: Lanes(std::array::from_fn(|_| None)),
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
        self.lanes.0[place] = Some(lane);
        self.restart(place);
    }

    fn restart(&mut self, place: usize) {
        let Some(lane) = &self.lanes.0[place] else { return };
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
        let mut lane = self.lanes.0[place].take()?;
        Strided::new(&self.stages.before, place).copy_to(0, lane.machine.states_mut());
        Strided::new(self.stages.slope(0), place).copy_to(0, &mut lane.slopes);
        Some(lane)
    }

    /// Tries the planned step in each lane. Gives which lanes are done.
    pub fn step(&mut self) -> [bool; L] {
        let (plan, needs_all) = self.plan();
        let Tableau { solution, nodes, .. } = *self.stages.tableau;
        self.evaluate(1..solution + 1, &plan);
        let [errors, magnitudes] =
            self.stages.errors(self.program.controlled(), &plan.lengths, &self.tolerances);
        let mut evaluations = solution as u64;
        if needs_all || !self.stored.is_empty() {
            self.evaluate(solution + 1..nodes.len(), &plan);
            evaluations = nodes.len() as u64 - 1;
        }
        if needs_all {
            self.stages.interpolate(0..self.program.layout.states, &plan.lengths);
        } else {
            self.stored.iter().for_each(|run| self.stages.interpolate(run.clone(), &plan.lengths));
        }
        fn attempt<'s, const L: usize>(
            stages: &'s Stages<L>,
            place: usize,
            plan: &Plan<L>,
            norms: [&Row<L>; 2],
        ) -> Attempt<'s> {
            let (step, slopes) = (
                stages.dense(place, plan.starts[place], plan.ends[place]),
                Strided::new(stages.slope(0), place),
            );
            Attempt { step, error: norms[0][place], magnitude: norms[1][place], slopes }
        }

        // An accepted step goes into the history before it is sampled, as it may be read there.
        let is_sampled = self.probes.iter().any(Option::is_some);
        let mut next = [Some(Next::Retry); L];
        for (place, lane) in self.lanes.iter() {
            lane.work.evaluations += evaluations;
            let attempt = attempt(&self.stages, place, &plan, [&errors, &magnitudes]);
            next[place] = lane.judge(&attempt);
            if next[place].is_none() && lane.work.steps.is_multiple_of(STIFFNESS_INTERVAL) {
                lane.weigh_stiffness(self.stages.stiffness(place));
            }
            if next[place].is_none() && !is_sampled {
                next[place] = Some(lane.advance(&attempt, [None; 2]));
            }
        }
        if next.contains(&None) {
            self.sample(&plan);
            for (place, lane) in self.lanes.iter() {
                let samples = [0, 1].map(|probe| {
                    self.probes[probe].as_ref().map(|(_, rows)| Strided::new(rows, place))
                });
                next[place].get_or_insert_with(|| {
                    lane.advance(
                        &attempt(&self.stages, place, &plan, [&errors, &magnitudes]),
                        samples,
                    )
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

    #[inline]
    fn evaluate(&mut self, stages: Range<usize>, plan: &Plan<L>) {
        let states = self.program.layout.bank(Bank::State);
        self.registers[Layout::NUDGE] = each(|i| -plan.resolutions[i]);
        for stage in stages {
            self.registers[Layout::TIME] = match self.stages.tableau.nodes[stage] {
                1.0 => plan.ends,
                node => each(|i| plan.starts[i] + node * plan.lengths[i]),
            };
            self.stages.stage_states(stage, &plan.lengths, &mut self.registers[states.clone()]);
            self.program.rates.run(
                &mut self.registers,
                self.stages.slope_mut(stage),
                &mut self.lanes,
            );
        }
    }

    fn sample(&mut self, plan: &Plan<L>) {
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

impl<'a, const L: usize> Lanes<'a, L> {
    #[inline]
    fn iter(&mut self) -> impl Iterator<Item = (usize, &mut Lane<'a>)> {
        self.0
            .iter_mut()
            .enumerate()
            .filter_map(|(place, lane)| Some((place, &mut **lane.as_mut()?)))
    }
}

impl<const L: usize> Surroundings for Lanes<'_, L> {
    fn past(&mut self, owner: Owner, read: &Read, times: &[f64], anchors: &[f64], out: &mut [f64]) {
        if let Owner::Lane(place) = owner {
            let lane = self.0[place].iter_mut();
            return lane.for_each(|lane| lane.machine.past.past(owner, read, times, anchors, out));
        }
        let (channel, times, anchors, out) =
            (read.channels[0] as usize, &times[..L], &anchors[..L], &mut out[..L]);
        for (place, lane) in self.iter() {
            out[place] = lane.machine.past.history.value(
                channel,
                read.derivative,
                read.cursor,
                times[place],
                anchors[place],
            );
        }
    }

    fn lookup(&mut self, place: usize, source: Source, time: f64, anchor: f64) -> [f64; 2] {
        self.0[place]
            .as_mut()
            .map_or([0.0; 2], |lane| lane.machine.past.lookup(0, source, time, anchor))
    }

    fn cuts(
        &mut self,
        place: usize,
        source: Option<Source>,
        window: Range<f64>,
        cuts: &mut Vec<f64>,
    ) {
        if let Some(lane) = &mut self.0[place] {
            lane.machine.past.cuts(0, source, window, cuts);
        }
    }

    fn tolerance(&self, place: usize) -> Option<[f64; 2]> {
        self.0[place].as_ref().map(|lane| lane.machine.past.tolerance)
    }
}
