//! When each event fires, and what it does.

use super::explain::not_finite;
use super::failure::{Cause, Failure, Solved};
use super::machine::Machine;
use super::switches::{Change, Switches};
use crate::compile::{Event, Trigger};
use crate::tape::Bank;

/// Firings of one event that close in on each other, to within this share of the time so far, will
/// never let the solve get past.
const CROWDED: f64 = 1e-9;

#[derive(Clone)]
struct Entry {
    /// Its next time, if that is known.
    next: f64,
    firings: usize,
    was_true: bool,
    is_due: bool,
    last_fired: f64,
    last_gap: f64,
    crowded: u8,
}

pub struct Agenda {
    entries: Vec<Entry>,
}

impl Agenda {
    /// A condition that is true at the start has not turned true.
    pub fn new(machine: &mut Machine, switches: &Switches) -> Self {
        let blank = Entry {
            next: 0.0,
            firings: 0,
            was_true: true,
            is_due: false,
            last_fired: f64::MIN,
            last_gap: 0.0,
            crowded: 0,
        };
        let events = &machine.program.events;
        let mut agenda = Self { entries: vec![blank; events.len()] };
        for (entry, event) in agenda.entries.iter_mut().zip(events) {
            entry.plan(machine, event);
            if let Trigger::When(condition) = event.trigger {
                entry.was_true = switches.conditions(machine)[condition] != 0.0;
            }
        }
        agenda
    }

    pub fn next_time(&self) -> f64 {
        self.entries.iter().map(|entry| entry.next).fold(f64::INFINITY, f64::min)
    }

    /// The first event in the file that is due at the machine's time.
    pub fn due(&mut self, machine: &mut Machine, switches: &Switches) -> Solved<Option<usize>> {
        let (program, time) = (machine.program, machine.time());
        for (entry, event) in self.entries.iter_mut().zip(&program.events) {
            entry.is_due |= entry.next <= time + machine.resolution(time);
            if let Trigger::When(condition) = event.trigger {
                let truth = switches.conditions(machine)[condition];
                if truth.is_nan() {
                    return Err(not_finite(
                        machine,
                        event.origin.cite(),
                        &[program.conditions[condition]],
                        0,
                    ));
                }
                entry.is_due |= truth != 0.0 && !entry.was_true;
                entry.was_true = truth != 0.0;
            }
        }
        Ok(self.entries.iter().position(|entry| entry.is_due))
    }

    /// Makes the assignments of an event.
    pub fn fire(&mut self, machine: &mut Machine, index: usize, change: &mut Change) -> Solved<()> {
        let (program, time) = (machine.program, machine.time());
        let (entry, event) = (&mut self.entries[index], &program.events[index]);
        entry.firings += 1;
        match event.trigger {
            Trigger::On(process) => {
                machine.bank_mut(Bank::Given)[0] =
                    machine.past.processes[process].nth(entry.firings).size;
            }
            _ => {
                let (gap, resolution) = (time - entry.last_fired, machine.resolution(time));
                let is_closing = gap <= CROWDED * (time - machine.get(program.start))
                    && gap < entry.last_gap - 4.0 * resolution;
                let is_crowded = is_closing || gap <= 100.0 * resolution;
                entry.last_gap = gap;
                entry.crowded = if is_crowded { entry.crowded + 1 } else { 0 };
                let is_instant = time == entry.last_fired;
                if entry.crowded >= if is_instant { 100 } else { 1 + u8::from(entry.firings < 4) } {
                    return Err(Failure::new(time, event.origin.cite(), Cause::Accumulating));
                }
            }
        }
        (entry.is_due, entry.last_fired) = (false, time);
        entry.plan(machine, event);

        let values = machine.run(&event.values).to_vec();
        if let Some(bad) = values.iter().position(|value| !value.is_finite()) {
            let subject =
                format!("the new value of `{}`", program.state_name(event.targets[bad] as usize));
            return Err(not_finite(machine, subject, &event.value_nodes, bad));
        }
        for (&state, value) in event.targets.iter().zip(values) {
            if std::mem::replace(&mut machine.states_mut()[state as usize], value) != value {
                change.roughen(0, 0);
            }
        }
        if let Some((state, value)) = machine.project() {
            let subject = format!("{} sets `{}`", event.origin.cite(), program.state_name(state));
            return Err(Failure::new(time, subject, Cause::OutOfBounds(value)));
        }
        machine.update_sums();
        Ok(())
    }
}

impl Entry {
    fn plan(&mut self, machine: &mut Machine, event: &Event) {
        let start = machine.get(machine.program.start);
        self.next = match event.trigger {
            Trigger::At(time) if self.firings == 0 && machine.get(time) >= start => {
                machine.get(time)
            }
            Trigger::At(_) | Trigger::When(_) => f64::INFINITY,
            Trigger::Every(period) => start + (self.firings + 1) as f64 * machine.get(period),
            Trigger::On(process) => machine.past.processes[process].nth(self.firings + 1).time,
        };
    }
}
