//! Nodes that fail, come back, slow down, and carry outside load.

use super::agenda::Event;
use super::jobs::Place;
use super::{Happening, Kernel};
use crate::cluster::record::Fate;

impl Kernel {
    pub(super) fn schedule_faults(&mut self) {
        let setup = self.setup.clone();
        for (number, fault) in (0..).zip(&setup.faults) {
            self.agenda.add(fault.at, Event::Fault(number, true));
            self.faults_to_come += 1;
            if fault.at == 0.0 && fault.speed.is_none() {
                fault.nodes.clone().for_each(|node| self.hosts[node].is_heard_up = false);
            }
        }
        // Ends come second, so that a node stays down where one fault follows another.
        for (number, fault) in (0..).zip(&setup.faults).filter(|(_, f)| f.until.is_finite()) {
            self.agenda.add(fault.until, Event::Fault(number, false));
            self.faults_to_come += 1;
        }
        if let Some(outside) = &setup.outside {
            for node in 0..self.hosts.len() as u32 {
                self.agenda.add(outside.off.draw(&mut self.outside_random), Event::Outside(node));
            }
        }
    }

    pub(super) fn apply_fault(&mut self, number: usize, begins: bool) {
        let fault = self.setup.faults[number].clone();
        (self.faults_to_come, self.fruitless_events) = (self.faults_to_come - 1, 0);
        let mut is_class_lost = false;
        for node in fault.nodes {
            let host = &mut self.hosts[node];
            if fault.speed.is_some() {
                self.update_speed(node);
                continue;
            }
            if begins && fault.until == f64::INFINITY && !std::mem::replace(&mut host.is_gone, true)
            {
                self.survivors[host.class as usize] -= 1;
                is_class_lost |= self.survivors[host.class as usize] == 0;
            }
            host.outages = if begins { host.outages + 1 } else { host.outages - 1 };
            if host.outages == u32::from(begins) {
                self.schedule(self.latency(), Event::Notice(node as u32, !begins));
                self.evict(node);
                self.untold.push_back(Happening::Changed(node as u32));
            }
        }
        if is_class_lost {
            self.reject_the_hopeless();
        }
    }

    fn evict(&mut self, node: usize) {
        let host = &mut self.hosts[node];
        let (running, waiting) = (host.running.clone(), std::mem::take(&mut host.waiting));
        running.iter().for_each(|&job| self.stop(job, node, true));
        for job in running.into_iter().chain(waiting) {
            self.leave(job, node);
            self.lose(job, node);
        }
    }

    /// The policy may hold these jobs, so they keep their slots until it next hands them over.
    fn reject_the_hopeless(&mut self) {
        for job in self.jobs.unsettled() {
            match self.jobs.get(job).and_then(|_| self.hopelessness(job)) {
                Some(cause) if self.jobs[job].place == Place::Blocked => self.reject(job, cause),
                Some(cause) => self.settle(job, Fate::Rejected(cause), None),
                None => {}
            }
        }
    }

    pub(super) fn announce(&mut self, node: u32, is_up: bool) {
        self.hosts[node as usize].is_heard_up = is_up;
        self.untold.push_back(Happening::Noticed(node));
        if is_up {
            for job in std::mem::take(&mut self.parked) {
                self.schedule(0.0, Event::Ready(job));
            }
        }
    }

    pub(super) fn toggle_outside_load(&mut self, node: usize) {
        let Some(outside) = &self.setup.outside else { return };
        let is_on = &mut self.hosts[node].has_outside_load;
        *is_on = !*is_on;
        let spell = if *is_on { &outside.on } else { &outside.off };
        self.agenda
            .add(self.now + spell.draw(&mut self.outside_random), Event::Outside(node as u32));
        self.update_speed(node);
    }

    fn update_speed(&mut self, node: usize) {
        let class = self.class_of(node);
        let in_force = self.setup.faults.iter().filter(|fault| fault.holds(node, self.now));
        let slowdown: f64 = in_force.filter_map(|fault| fault.speed).product();
        let cores = f64::from(class.cores);
        let own_share =
            cores / (cores + self.outside_load(node).map_or(0.0, |load| load.processes));
        self.hosts[node].speed = class.speed * slowdown * own_share;
        for job in self.hosts[node].running.clone() {
            self.set_work_left(job, self.work_left(job));
        }
        self.untold.push_back(Happening::Changed(node as u32));
    }
}
