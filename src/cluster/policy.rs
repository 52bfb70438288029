//! What a policy is, and the loop that joins one to the kernel.

use std::ops::{Deref, DerefMut};

use slab::Slab;

use super::kernel::{Happening, Kernel};
use super::metrics::Metrics;
use super::record::Record;
use super::task::Job;

/// A way of placing jobs on nodes. Only [`arrive`](Self::arrive) must be written.
///
/// Each run starts from a clone of the policy. To be honest about latency, a policy looks at a node
/// only when it acts for that node: as a job or a message reaches it, or as one of its jobs ends.
#[allow(unused_variables)]
pub trait Policy: Clone + Send + Sync + 'static {
    /// What its messages and timers carry.
    type Message;

    /// The run is about to start.
    fn begin(&mut self, cluster: &mut Cluster<Self::Message>) {}

    /// A job is ready to be placed. Some node that has not failed for good can serve it.
    fn arrive(&mut self, job: Job, cluster: &mut Cluster<Self::Message>);

    /// A job that was sent has reached a working node.
    fn receive(&mut self, job: Job, node: usize, cluster: &mut Cluster<Self::Message>) {
        cluster.enqueue(job, node);
    }

    /// A message has arrived, or a timer has run out.
    fn hear(&mut self, message: Self::Message, cluster: &mut Cluster<Self::Message>) {}

    /// A job has ended on a node, and left it.
    fn finish(&mut self, job: Job, node: usize, cluster: &mut Cluster<Self::Message>) {}

    /// A job was on a node that failed, or was sent to one. It must start afresh.
    fn recover(&mut self, job: Job, node: usize, cluster: &mut Cluster<Self::Message>) {
        self.arrive(job, cluster);
    }

    /// A node has just failed, come back or changed its speed. So far only the node itself knows.
    fn change(&mut self, node: usize, cluster: &mut Cluster<Self::Message>) {}

    /// All have now heard that a node failed or came back, as [`Kernel::is_up`] tells.
    fn notice(&mut self, node: usize, cluster: &mut Cluster<Self::Message>) {}
}

/// The [`Kernel`], with the post for a policy's own messages.
pub struct Cluster<M> {
    kernel: Kernel,
    underway: Slab<M>,
}

impl<M> Cluster<M> {
    /// Sends a message between nodes, or to or from the [`FRONT`](super::FRONT) end.
    pub fn tell(&mut self, from: usize, to: usize, message: M) {
        let delay = self.kernel.signal(from, to);
        self.after(delay, message);
    }

    /// Sets a timer.
    pub fn after(&mut self, delay: f64, message: M) {
        let ticket = self.underway.insert(message);
        self.kernel.set_timer(delay, ticket);
    }

    /// Sets a timer that waits only for all else that happens at this instant, arrivals too.
    pub fn defer(&mut self, message: M) {
        let ticket = self.underway.insert(message);
        self.kernel.defer_timer(ticket);
    }

    /// Sets a timer for the next time after now that is `phase` past a multiple of `period`.
    pub fn at_next(&mut self, period: f64, phase: f64, message: M) {
        let delay = period - (self.now() - phase).rem_euclid(period);
        // Rounding may put a tick a hair before its time.
        self.after(if delay < 1e-6 * period { delay + period } else { delay }, message);
    }
}

impl<M> Deref for Cluster<M> {
    type Target = Kernel;

    fn deref(&self) -> &Kernel {
        &self.kernel
    }
}

impl<M> DerefMut for Cluster<M> {
    fn deref_mut(&mut self) -> &mut Kernel {
        &mut self.kernel
    }
}

/// Why a simulation could not go on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Overrun {
    pub time: f64,
    pub cause: &'static str,
}

/// A kernel under some policy.
pub(crate) trait Simulation {
    /// Does all that happens up to and at a time. `witness` gets the records, if any are kept, and
    /// says whether to go on.
    fn run_to(&mut self, time: f64, witness: &mut dyn FnMut(Record) -> bool)
    -> Result<(), Overrun>;

    fn kernel(&mut self) -> &mut Kernel;

    /// Runs to the end, and closes the accounts.
    fn run_out(&mut self, witness: &mut dyn FnMut(Record) -> bool) -> Result<Metrics, Overrun> {
        let until = self.kernel().until();
        self.run_to(until, witness)?;
        Ok(self.kernel().close(witness))
    }
}

/// A policy whose type is forgotten.
pub(crate) trait AnyPolicy: Send + Sync {
    fn govern(&self, kernel: Kernel) -> Box<dyn Simulation>;
}

impl<P: Policy> AnyPolicy for P {
    fn govern(&self, kernel: Kernel) -> Box<dyn Simulation> {
        let (mut policy, mut cluster) = (self.clone(), Cluster { kernel, underway: Slab::new() });
        policy.begin(&mut cluster);
        Box::new(Governed { policy, cluster })
    }
}

struct Governed<P: Policy> {
    policy: P,
    cluster: Cluster<P::Message>,
}

impl<P: Policy> Simulation for Governed<P> {
    fn run_to(
        &mut self,
        time: f64,
        witness: &mut dyn FnMut(Record) -> bool,
    ) -> Result<(), Overrun> {
        let Self { policy, cluster } = self;
        while let Some(happening) = cluster.advance(time) {
            match happening {
                Happening::Arrived(job) => policy.arrive(job, cluster),
                Happening::Received(job, node) => policy.receive(job, node as usize, cluster),
                Happening::Heard(ticket) => {
                    policy.hear(cluster.underway.remove(ticket as usize), cluster)
                }
                Happening::Finished(job, node) => {
                    policy.finish(job, node as usize, cluster);
                    cluster.forget(job);
                }
                Happening::Lost(job, node) => policy.recover(job, node as usize, cluster),
                Happening::Changed(node) => policy.change(node as usize, cluster),
                Happening::Noticed(node) => policy.notice(node as usize, cluster),
            }
            if !cluster.hand_over(witness) {
                return Ok(());
            }
        }
        cluster.hand_over(witness);
        cluster.overrun()
    }

    fn kernel(&mut self) -> &mut Kernel {
        &mut self.cluster.kernel
    }
}
