//! What the jobs of one class or component are like.

use super::distribution::{Distribution, Random};
use super::keys::{Bound, Keys, Read};
use super::machines::Services;
use crate::cluster::task::{Scaling, Task};

pub const PROFILE_KEYS: [&str; 9] =
    ["work", "cores", "memory", "size", "needs", "deadline", "slack", "serial", "overhead"];

/// Each part that is absent leaves a job as it is.
#[derive(Clone, Default)]
pub struct Profile {
    pub work: Option<Distribution>,
    cores: Option<Distribution>,
    memory: Option<Distribution>,
    size: Option<Distribution>,
    needs: u64,
    /// The time allowed is `deadline`, and `slack` times the work.
    deadline: Option<Distribution>,
    slack: Option<Distribution>,
    serial: Option<Distribution>,
    overhead: Option<f64>,
    /// Whether there is more to it than work.
    is_detailed: bool,
}

impl Profile {
    /// The keys of a table, with this profile's values for those that it lacks.
    pub fn amended(&self, table: &Keys, services: &Services) -> Read<Self> {
        let part = |key, bound, inherited: &Option<Distribution>| {
            table.distribution(key, bound).map(|own| own.or_else(|| inherited.clone()))
        };
        let cores = part("cores", Bound::Positive, &self.cores)?;
        if cores.as_ref().is_some_and(|cores| !cores.is_count()) {
            let remedy = "write a whole number, choice(1, 2, 4) or geometric(MEAN)";
            return Err(table.error("cores", format!("`cores` must be whole; {remedy}")));
        }
        let needs = services.bits(table.list::<String>("needs")?.iter().map(String::as_str));
        Ok(Self {
            work: part("work", Bound::NotNegative, &self.work)?,
            cores,
            memory: part("memory", Bound::NotNegative, &self.memory)?,
            size: part("size", Bound::NotNegative, &self.size)?,
            needs: if table.has("needs") { needs } else { self.needs },
            deadline: part("deadline", Bound::NotNegative, &self.deadline)?,
            slack: part("slack", Bound::NotNegative, &self.slack)?,
            serial: part("serial", Bound::Share, &self.serial)?,
            overhead: table.number("overhead", Bound::NotNegative)?.or(self.overhead),
            is_detailed: self.is_detailed || PROFILE_KEYS[1..].iter().any(|key| table.has(key)),
        })
    }

    /// Leaves a key to the jobs' own values.
    pub fn give_way(&mut self, key: &str) {
        match key {
            "cores" => self.cores = None,
            "memory" => self.memory = None,
            "size" => self.size = None,
            "needs" => self.needs = 0,
            "deadline" => self.deadline = None,
            "slack" => self.slack = None,
            _ => {}
        }
    }

    pub fn has_deadlines(&self) -> bool {
        self.deadline.is_some() || self.slack.is_some()
    }

    #[inline(always)]
    pub fn draw_work(&self, random: &mut Random) -> f64 {
        self.work.as_ref().map_or(0.0, |work| work.draw(random))
    }

    /// Draws all but the work.
    #[inline(always)]
    pub fn complete(&self, task: &mut Task, random: &mut Random) {
        if self.is_detailed {
            self.add_details(task, random);
        }
    }

    fn add_details(&self, task: &mut Task, random: &mut Random) {
        let mut draw = |part: &Option<Distribution>| part.as_ref().map(|part| part.draw(random));
        task.cores = draw(&self.cores).map_or(task.cores, |cores| cores as u32);
        task.memory = draw(&self.memory).unwrap_or(task.memory);
        task.size = draw(&self.size).unwrap_or(task.size);
        task.needs |= self.needs;
        if self.has_deadlines() {
            let [allowed, slack] = [&self.deadline, &self.slack].map(|it| draw(it).unwrap_or(0.0));
            task.deadline = task.arrival + allowed + slack * task.work;
        }
        if self.serial.is_some() || self.overhead.is_some() {
            let [serial, overhead] =
                [draw(&self.serial), self.overhead].map(|it| it.unwrap_or(0.0));
            task.scaling = Some(Scaling { serial, overhead });
        }
    }
}
