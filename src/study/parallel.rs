//! Spreads work over threads, and takes the results in order.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, mpsc};

use crate::interrupt::{PATIENCE, checkpoint, inherited};

/// Results that may wait for an earlier one, for each thread. This bounds the memory.
const BACKLOG: usize = 4;

/// Does `work` on each task, and gives the results to `take` in the order of the tasks.
pub fn in_order<T: Send, R: Send, E>(
    threads: usize,
    tasks: impl Iterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
    mut take: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    if threads == 1 {
        return tasks.inspect(|_| checkpoint()).map(work).try_for_each(take);
    }
    let (task_sender, task_receiver) = mpsc::channel();
    let (result_sender, results) = mpsc::channel();
    let task_receiver = Mutex::new(task_receiver);
    std::thread::scope(|scope| {
        // These end with this closure, which is what lets the workers end.
        let (task_sender, results) = (task_sender, results);
        let (mut tasks, mut waiting) = (tasks.enumerate(), BTreeMap::new());
        let mut issued = 0;
        for (number, task) in tasks.by_ref().take(threads * BACKLOG) {
            issued += usize::from(task_sender.send((number, task)).is_ok());
            if number < threads {
                let (result_sender, task_receiver, work) =
                    (result_sender.clone(), &task_receiver, &work);
                scope.spawn(inherited(move || {
                    let next = || task_receiver.lock().ok()?.recv().ok();
                    while let Some((number, task)) = next()
                        && result_sender
                            .send((number, catch_unwind(AssertUnwindSafe(|| work(task)))))
                            .is_ok()
                    {}
                }));
            }
        }
        let mut taken = 0;
        while taken < issued {
            checkpoint();
            waiting.extend(results.recv_timeout(PATIENCE));
            while let Some(result) = waiting.remove(&taken) {
                issued +=
                    tasks.next().map_or(0, |task| usize::from(task_sender.send(task).is_ok()));
                take(result.unwrap_or_else(|panic| resume_unwind(panic)))?;
                taken += 1;
            }
        }
        Ok(())
    })
}
