//! One solve: it plans each step, judges the attempt, and acts on what it passed.

mod setback;
mod waiting;

use super::agenda::Agenda;
use super::clock::{Clock, Powers};
use super::crossing::Crossings;
use super::dense::{Dense, Strided, largest};
use super::explain::not_finite;
use super::failure::{Failure, Solved};
use super::firing::{Firings, check_counts, check_rates};
use super::health::{Growth, Stiffness, next_checkup};
use super::job::{Job, Outcome};
use super::machine::{Machine, Side};
use super::options::{Method, Options, Stepper, Work};
use super::overlap::{Agreement, Overlap};
use super::past::Breakpoint;
use super::probe::Probe;
use super::recorder::Recorder;
use super::statistics::Statistics;
use super::switches::{Change, Switches};
use crate::compile::{Program, Rows};

/// What a method found for a planned step.
pub struct Attempt<'a> {
    pub step: Dense<'a>,
    /// In units of the tolerance.
    pub error: f64,
    pub error_order: f64,
    pub powers: Powers,
    /// The largest state at its end.
    pub magnitude: f64,
    /// The latest time that it read.
    pub furthest: f64,
    /// The slopes at its start.
    pub slopes: Strided<'a>,
}

/// What a batch has sampled across the whole step, for the guards and for the signals.
pub type Samples<'a> = [Option<Strided<'a>>; 2];

/// The polynomial of an implicit step, which predicts the next.
pub struct Prediction {
    pub start: f64,
    pub length: f64,
    pub coefficients: Vec<f64>,
}

/// What the method is to do next.
#[derive(Clone, Copy, PartialEq)]
pub enum Next {
    /// Try the planned step from the same start.
    Retry,
    /// Go on from the end of the attempt.
    Proceed,
    /// Go on from the lane's own states, slopes and held registers.
    Restart,
    Done,
}

pub struct Lane<'a> {
    pub machine: Machine<'a>,
    /// The slopes that go with the machine's states, after a restart.
    pub slopes: Vec<f64>,
    pub clock: Clock,
    pub stepper: Stepper,
    /// Absent if the method was chosen by name.
    pub stiffness: Option<Stiffness>,
    /// Kept here while the lane moves between batches.
    pub prediction: Option<Prediction>,
    pub work: Work,
    pub recorder: Recorder<'a>,
    pub firings: Option<Box<Firings<'a>>>,
    options: &'a Options,
    pub overlap: Overlap,
    growth: Growth,
    switches: Switches,
    crossings: Option<Box<Crossings<'a>>>,
    agenda: Agenda,
    statistics: Statistics<'a>,
    follows_signals: bool,
    failure: Option<Box<Failure>>,
}

impl<'a> Lane<'a> {
    /// A lane that is ready for its first step, or else the outcome of a job that needs none.
    pub fn start(
        program: &'a Program,
        options: &'a Options,
        job: &Job,
    ) -> Result<Box<Self>, Outcome> {
        let (mut machine, jumps) = Machine::new(program, options, job);
        let [start, end, span, shortest_lag] =
            [program.start, program.end, program.span, program.shortest_lag]
                .map(|fixed| machine.get(fixed));
        let tableau = options.explicit(program).1;
        let mut recorder = Recorder::new(&machine);
        machine.past.breakpoints.push_back(Breakpoint {
            time: start,
            order: u8::from(!jumps),
            generation: 0,
        });
        let firings = program.reactions.as_ref().map(|reactions| {
            Firings::new(&mut machine, reactions, job.seed.unwrap_or(options.seed), job.run).into()
        });
        machine.guess_constant();
        let switches = match Switches::new(&mut machine, tableau.order) {
            Ok(switches) => switches,
            Err(failure) => {
                return Err(outcome(
                    program,
                    options,
                    &mut recorder,
                    Work::default(),
                    Some(failure),
                ));
            }
        };
        let magnitude = largest(machine.states());
        let mut slopes = vec![0.0; program.layout.states];
        machine.run_into(&program.rates, &mut slopes);
        if magnitude == 0.0 {
            machine.scale_by_slopes(options, largest(&slopes));
        }
        let time_scale = if magnitude > 0.0 { magnitude } else { 1.0 } / largest(&slopes);
        let first_step =
            (0.5 * options.rtol.powf(1.0 / tableau.error_order) * time_scale).min(1e-3 * span);
        let first_step = first_step.max(1e3 * machine.resolution(start));
        let mut lane = Box::new(Self {
            slopes,
            clock: Clock {
                end,
                span,
                shortest_lag,
                time_scale: machine.time_scale,
                ..Clock::new(start, first_step)
            },
            stepper: Stepper::RungeKutta,
            stiffness: (options.method == Method::Auto)
                .then(|| Stiffness::new(program.layout.states)),
            prediction: None,
            work: Work::default(),
            recorder,
            firings,
            options,
            overlap: Overlap::default(),
            growth: Growth::new(start, magnitude),
            crossings: (program.guards.outputs() > 0)
                .then(|| Crossings::new(&machine, first_step).into()),
            agenda: Agenda::new(&mut machine, &switches),
            statistics: Statistics::new(&machine, first_step),
            follows_signals: program.follows_signals(),
            switches,
            machine,
            failure: None,
        });
        if program.jumps().is_none() {
            lane.turn_to(options.first_stepper(program));
        }
        // Unless something happens at the start, the slopes just worked out are the right ones.
        let arrival = lane.arrive(!lane.slopes.iter().all(|slope| slope.is_finite()));
        if lane.conclude(arrival) == Next::Done { Err(lane.finish()) } else { Ok(lane) }
    }

    pub fn finish(&mut self) -> Outcome {
        if self.failure.is_some() && self.options.measures_failure {
            self.recorder.rows =
                [&[self.clock.time], self.statistics.so_far(&mut self.machine, self.clock.time)]
                    .concat();
        }
        let Clock { steps, evaluations, jacobians, .. } = self.clock;
        let [steps, evaluations, jacobians] = [steps, evaluations, jacobians].map(|it| it as u64);
        let firings = self.firings.as_ref().map_or(0, |firings| firings.count);
        let work =
            Work { steps, evaluations, jacobians, firings, ..std::mem::take(&mut self.work) };
        outcome(self.machine.program, self.options, &mut self.recorder, work, self.failure.take())
    }

    /// The share of the time span that is done.
    pub fn progress(&self) -> f64 {
        (self.clock.time - self.clock.start) / (self.clock.end - self.clock.start)
    }

    /// Decides on an attempt. Gives what comes next, unless it is accepted.
    #[inline(always)]
    pub fn judge(&mut self, attempt: &Attempt) -> Option<Next> {
        let overlaps = attempt.error.is_finite() && attempt.furthest > attempt.step.start;
        match if overlaps { self.overlap.judge(self.gap(attempt)) } else { Agreement::Reached } {
            Agreement::Reached if attempt.error <= 1.0 && attempt.magnitude < f64::INFINITY => {}
            Agreement::Reached => {
                return Some(
                    self.reject(
                        attempt,
                        if attempt.error > 1.0 { attempt.error } else { f64::NAN },
                    ),
                );
            }
            Agreement::Closer => {
                self.machine.past.history.guess(&attempt.step);
                return Some(Next::Retry);
            }
            Agreement::Hopeless => return Some(self.abandon(attempt)),
        }
        self.clock.accept(attempt.powers);
        self.machine.past.history.guess(&attempt.step);
        None
    }

    /// How far an attempt is from what it read of itself.
    #[inline(always)]
    pub fn gap(&self, attempt: &Attempt) -> f64 {
        self.overlap.gap(&self.machine, &attempt.step, attempt.furthest, attempt.magnitude)
    }

    /// The length from which it pays to take a step that is longer than the shortest delay.
    #[inline(always)]
    pub fn worthwhile(&self) -> f64 {
        self.overlap.cost * self.clock.shortest_lag
    }

    /// Halves a step whose passes do not agree.
    pub fn abandon(&mut self, attempt: &Attempt) -> Next {
        self.reject(attempt, attempt.error_order.exp2())
    }

    /// Writes the rows in a routine step.
    pub fn record(&mut self, step: &Dense) -> Next {
        let written = self.recorder.cover(&mut self.machine, step, step.end);
        self.note(written.map(|()| Next::Proceed))
    }

    /// Turns to the implicit method if steps keep using such a `share` of the explicit one's stability.
    pub fn weigh_stiffness(&mut self, share: f64) {
        let share = if std::mem::take(&mut self.overlap.has_failed) || self.overlap.cost > 5.0 {
            1.0
        } else {
            share
        };
        let steps_in_span = self.clock.span / self.clock.length();
        if self
            .stiffness
            .as_mut()
            .is_some_and(|stiffness| stiffness.wants_implicit(share, steps_in_span))
            && self.machine.program.jacobian().is_some()
        {
            self.turn_to(Stepper::Radau);
        }
    }

    /// Turns back if implicit steps keep to such a `reach`: their length times the fastest rate.
    pub fn weigh_reach(&mut self, reach: f64) {
        if self.stiffness.as_mut().is_some_and(|stiffness| stiffness.wants_explicit(reach)) {
            self.turn_to(Stepper::RungeKutta);
        }
    }

    /// The probes of the guards and of the signals, if they are at work.
    #[inline(always)]
    pub fn probes(&mut self) -> [Option<&mut Probe<'a>>; 2] {
        let is_measured = self.is_measured();
        [
            self.crossings.as_mut().map(|crossings| &mut crossings.probe),
            is_measured.then_some(&mut self.statistics.probe),
        ]
    }

    #[inline(always)]
    fn is_measured(&self) -> bool {
        self.follows_signals && self.clock.time >= self.machine.get(self.machine.program.from)
    }

    /// Takes in what the probes have been given of the steps that the lane did not see.
    pub fn catch_up(&mut self) {
        self.crossings.iter_mut().for_each(|crossings| crossings.catch_up());
        self.statistics.catch_up();
    }

    /// Has the next steps taken by this kind of method.
    pub fn turn_to(&mut self, stepper: Stepper) {
        if std::mem::replace(&mut self.stepper, stepper) == Stepper::Taylor {
            self.growth.forget_pace();
        }
        self.work.uses(match stepper {
            Stepper::Taylor => Method::Taylor,
            Stepper::RungeKutta => self.options.explicit(self.machine.program).0,
            Stepper::Radau => Method::Radau,
        });
    }

    /// Acts on an accepted step: its crossings, rows and measures, and whatever it arrives at.
    #[inline(always)]
    pub fn advance(&mut self, attempt: &Attempt, samples: Samples) -> Next {
        let result = self.pass(attempt, samples);
        self.conclude(result)
    }

    #[inline(always)]
    fn conclude(&mut self, result: Solved<Next>) -> Next {
        let next = self.note(result);
        if next != Next::Done {
            self.plan();
        }
        next
    }

    /// A failure is the end.
    #[inline(always)]
    pub fn note(&mut self, result: Solved<Next>) -> Next {
        result.unwrap_or_else(|failure| {
            self.failure = Some(failure);
            Next::Done
        })
    }

    /// Plans the next step, and says how long steps will be routine.
    #[inline(always)]
    fn plan(&mut self) {
        if let Some(crossings) = &mut self.crossings {
            crossings.grant(self.switches.sampled(&self.machine));
        }
        let mut calm_until = self.clock.stop.min(self.clock.end);
        if self.is_measured() {
            self.statistics.grant(&self.machine);
        } else if self.follows_signals {
            calm_until = calm_until.min(self.machine.get(self.machine.program.from));
        }
        (self.clock.worthwhile, self.clock.next_row) = (self.worthwhile(), self.recorder.next);
        let clock = &mut self.clock;
        (clock.calm_until, clock.calm_magnitude) = (calm_until, self.growth.record);
        clock.calm_steps = next_checkup(clock.steps as u64) as f64 - 1.0;
        clock.plan();
    }

    #[inline(always)]
    fn pass(&mut self, attempt: &Attempt, [guards, signals]: Samples) -> Solved<Next> {
        let (step, machine) = (&attempt.step, &mut self.machine);
        let crossing = match &mut self.crossings {
            Some(crossings) => {
                let intervals = self.switches.sampled(machine);
                crossings.first(machine, step, guards, intervals, attempt.magnitude)?
            }
            None => None,
        };
        let time = crossing.unwrap_or(step.end);
        self.recorder.cover(machine, step, time)?;
        if self.follows_signals {
            self.statistics.cover(machine, step, signals, time, attempt.magnitude)?;
        }
        let reach = machine.horizon(time);
        machine.past.history.accept(reach);
        machine.past.forget_before(reach);
        self.clock.time = time;
        if let Err(cause) =
            self.growth.check(time, self.clock.end, attempt.magnitude, self.clock.steps as u64)
        {
            machine.visit(step, time, Side::Left);
            return Err(self.blame(attempt, cause));
        }
        if crossing.is_some() {
            // Crossings that crowd together need steps on their own scale to be told apart.
            let scale = (8.0 * (time - step.start)).max((step.end - step.start) / 8.0);
            let proposal = &mut self.clock.proposal;
            *proposal = proposal.min(scale.max(100.0 * machine.resolution(time)));
        } else if time < self.clock.stop && time < self.clock.end && !self.statistics.are_decided()
        {
            return Ok(Next::Proceed);
        }
        machine.visit(step, time, Side::Right);
        self.arrive(time < step.end)
    }

    /// Deals with all that happens at the machine's time. `is_fresh` says that the method does not
    /// have the slopes there.
    #[inline(never)]
    pub fn arrive(&mut self, is_fresh: bool) -> Solved<Next> {
        let (program, machine) = (self.machine.program, &mut self.machine);
        let (mut change, mut stops, mut rows) = (Change::default(), false, 0);
        machine.project();
        if self.clock.time > self.clock.start {
            self.switches.settle(machine, &mut change)?;
        }
        if let Some(firings) = &mut self.firings
            && firings.catch_up(machine, &mut change)?
        {
            machine.guess_constant();
            self.switches.settle(machine, &mut change)?;
            // Even a firing that changed nothing has renewed the hazard.
            change.is_held = true;
        }
        let events = self.work.events;
        while let Some(index) = self.agenda.due(machine, &self.switches)? {
            self.agenda.fire(machine, index, &mut change)?;
            machine.guess_constant();
            self.switches.settle(machine, &mut change)?;
            let event = &program.events[index];
            stops |= event.stops;
            rows +=
                usize::from(event.symbol.is_some_and(|symbol| program.rows == Rows::Event(symbol)));
            self.work.events += 1;
        }
        if let Some(reactions) = &program.reactions {
            if self.work.events > events || self.clock.time == self.clock.start {
                check_counts(machine, reactions)?;
            }
            check_rates(machine, reactions)?;
        }
        let is_shown = self.clock.time >= machine.get(program.from);
        for _ in 0..rows * usize::from(is_shown) {
            self.recorder.write(machine, self.clock.time)?;
        }
        if stops || self.clock.time >= self.clock.end || self.statistics.are_decided() {
            return self.close(is_shown).map(|()| Next::Done);
        }
        if self.clock.time > self.clock.start {
            self.switches.mark(machine, &mut change);
        }
        let (mut crossing, event) = (self.switches.next_crossing(machine), self.agenda.next_time());
        if let (Some(firings), None) = (&self.firings, program.jumps()) {
            crossing = crossing.min(firings.next_completion());
        }
        self.clock.stop = if event <= crossing + 0.5 * machine.resolution(event.min(self.clock.end))
        {
            event
        } else {
            crossing
        };
        if change.heralds {
            self.clock.limit(
                (1e-5 * self.clock.proposal).max(100.0 * machine.resolution(self.clock.time)),
            );
        }
        let is_rough = change.roughest.is_some_and(|(order, _)| order <= 1);
        if !(is_fresh || is_rough || change.is_held || !program.bounds.is_empty()) {
            return Ok(Next::Proceed);
        }
        machine.guess_constant();
        self.evaluate_slopes().map(|()| Next::Restart)
    }

    fn evaluate_slopes(&mut self) -> Solved<()> {
        let program = self.machine.program;
        self.machine.run_into(&program.rates, &mut self.slopes);
        self.clock.evaluations += 1.0;
        match self.slopes.iter().position(|slope| !slope.is_finite()) {
            Some(state) => {
                let subject = format!("the equation for `{}`", program.state_name(state));
                Err(not_finite(&mut self.machine, subject, &program.rate_nodes, state))
            }
            None => Ok(()),
        }
    }

    /// Writes the last rows, or the measures.
    fn close(&mut self, is_shown: bool) -> Solved<()> {
        let (machine, time) = (&mut self.machine, self.clock.time);
        match machine.program.rows {
            Rows::Never => {
                self.recorder.rows.push(time);
                self.recorder.rows.extend_from_slice(self.statistics.finish(machine)?);
            }
            Rows::Event(_) => {}
            _ if self.options.holds_after_stop => {
                _ = self.recorder.repeat_until(machine, self.clock.end)?
            }
            _ => {
                let is_written = self.recorder.repeat_until(machine, time)?;
                if time < self.clock.end && is_shown && !is_written {
                    self.recorder.write(machine, time)?;
                }
            }
        }
        Ok(())
    }
}

fn outcome(
    program: &Program,
    options: &Options,
    recorder: &mut Recorder,
    work: Work,
    failure: Option<Box<Failure>>,
) -> Outcome {
    if failure.is_some() && options.pads_failure {
        recorder.pad(program.column_names.len());
    }
    Outcome { rows: std::mem::take(&mut recorder.rows), failure, work }
}
