//! The jobs of one run, made as they arrive.

use std::sync::Arc;

use rand::RngExt;

use super::distribution::{Distribution, Random};
use super::workload::{Timing, Workload};
use crate::cluster::task::Task;

pub struct Source {
    workload: Arc<Workload>,
    random: Random,
    arrived: u64,
    next_time: f64,
    bursts: u64,
    left_in_burst: u64,
    /// For each task of an application, the work that its jitter multiplies.
    usual_work: Vec<f64>,
}

impl Source {
    pub fn new(workload: Arc<Workload>, mut random: Random) -> Self {
        let tasks = workload.components.iter().flat_map(|it| it.tasks.clone().map(move |_| it));
        let usual_work = tasks.map(|component| component.profile.draw_work(&mut random)).collect();
        let mut source = Self {
            workload,
            random,
            arrived: 0,
            next_time: 0.0,
            bursts: 0,
            left_in_burst: 0,
            usual_work,
        };
        source.look_ahead();
        source
    }

    #[inline]
    pub fn next_time(&self) -> Option<f64> {
        (self.arrived < self.workload.arrivals).then_some(self.next_time)
    }

    /// Makes a plain task the next job. It is changed in place, as copying it would stall.
    #[inline(always)]
    pub fn describe_next(&mut self, task: &mut Task) {
        let Workload { timing, classes, origin, .. } = &*self.workload;
        let (random, arrival) = (&mut self.random, self.next_time);
        let kind = match classes.len() - 1 {
            0 => 0,
            last => {
                let drawn: f64 = random.random();
                classes[..last].partition_point(|&(through, _)| through <= drawn)
            }
        };
        match timing {
            Timing::Drawn { .. } => {
                (task.arrival, task.work) = (arrival, classes[kind].1.draw_work(random));
            }
            Timing::Logged { log, .. } => {
                *task = log.tasks[self.arrived as usize];
                (task.arrival, task.deadline) = (arrival, task.deadline + (arrival - task.arrival));
            }
        }
        classes[kind].1.complete(task, random);
        self.arrived += 1;
        (task.batch, task.kind, task.origin) = (self.arrived, kind as u32, origin.or(task.origin));
        self.look_ahead();
    }

    pub fn next_application(&mut self) -> Vec<Task> {
        self.arrived += 1;
        let (random, mut tasks) = (&mut self.random, Vec::new());
        for component in &self.workload.components {
            for place in component.tasks.clone() {
                let work = match &component.jitter {
                    Some(jitter) => self.usual_work[place] * jitter.draw(random),
                    None => component.profile.draw_work(random),
                };
                let mut task = Task::plain(self.next_time, work);
                (task.batch, task.kind, task.origin) =
                    (self.arrived, place as u32, self.workload.origin);
                component.profile.complete(&mut task, random);
                tasks.push(task);
            }
        }
        self.look_ahead();
        tasks
    }

    #[inline(always)]
    fn look_ahead(&mut self) {
        match &self.workload.timing {
            Timing::Drawn { .. } if self.left_in_burst > 0 => self.left_in_burst -= 1,
            Timing::Drawn { gap, burst } => {
                self.next_time = match gap {
                    Distribution::Constant(gap) => self.bursts as f64 * gap,
                    _ => self.next_time + gap.draw(&mut self.random),
                };
                self.bursts += 1;
                self.left_in_burst =
                    burst.as_ref().map_or(0, |it| it.draw(&mut self.random) as u64 - 1);
            }
            Timing::Logged { log, pace } => {
                let next = log.tasks.get(self.arrived as usize);
                self.next_time = next.map_or(f64::INFINITY, |task| task.arrival / pace);
            }
        }
    }
}
