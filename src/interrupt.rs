//! Stops long work from outside, as Ctrl-C must in an interpreter.
//!
//! Stopping unwinds the stack. So no caller between a solver's loop and [`interruptible`] has to
//! know of it, and none can take half a solve for a whole one.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The time between questions.
pub(crate) const PATIENCE: Duration = Duration::from_millis(50);

/// The effort between looks at the clock.
const ALLOWANCE: usize = 1 << 14;

thread_local! {
    static WATCH: Cell<Option<Watch>> = const { Cell::new(None) };
    static ALLOWANCE_LEFT: Cell<usize> = const { Cell::new(ALLOWANCE) };
}

struct Watch {
    is_stopped: Arc<AtomicBool>,
    /// Only the thread that began the work asks. Its helpers see the answer.
    question: Option<Question>,
}

struct Question {
    should_stop: Box<dyn FnMut() -> bool>,
    due: Instant,
}

/// What the stack unwinds with.
struct Stopped;

/// Does `work`, unless `should_stop` says so first: then lagflow's threads end, and there is no
/// result. `should_stop` is called on this thread, about 20 times a second while lagflow computes.
///
/// ```
/// use std::time::{Duration, Instant};
///
/// let endless = lagflow::Study::load("mackey-glass")?.until(1e9)?;
/// let deadline = Instant::now() + Duration::from_millis(100);
/// assert!(lagflow::interruptible(move || Instant::now() > deadline, || endless.solve()).is_none());
/// # Ok::<(), lagflow::Error>(())
/// ```
///
/// It needs the default `panic = "unwind"`.
pub fn interruptible<T>(
    should_stop: impl FnMut() -> bool + 'static,
    work: impl FnOnce() -> T,
) -> Option<T> {
    let question = Question { should_stop: Box::new(should_stop), due: Instant::now() + PATIENCE };
    let outer = WATCH.replace(Some(Watch { is_stopped: Arc::default(), question: Some(question) }));
    let done = catch_unwind(AssertUnwindSafe(work));
    WATCH.set(outer);
    match done {
        Ok(result) => Some(result),
        Err(cause) if cause.is::<Stopped>() => None,
        Err(panic) => resume_unwind(panic),
    }
}

/// A point at which the work may be stopped.
#[cold]
pub(crate) fn checkpoint() {
    ALLOWANCE_LEFT.set(ALLOWANCE);
    // The watch is out of its place during the question, which may itself call lagflow.
    let Some(mut watch) = WATCH.take() else { return };
    if let Some(question) = watch.question.as_mut().filter(|it| it.due <= Instant::now()) {
        watch.is_stopped.fetch_or((question.should_stop)(), Relaxed);
        question.due = Instant::now() + PATIENCE;
    }
    let is_stopped = watch.is_stopped.load(Relaxed);
    WATCH.set(Some(watch));
    if is_stopped {
        resume_unwind(Box::new(Stopped));
    }
}

/// A [`checkpoint`] for a hot loop, whose turn computes about `effort` numbers.
#[inline]
pub(crate) fn spend(effort: usize) {
    match ALLOWANCE_LEFT.get().checked_sub(effort) {
        Some(left) => ALLOWANCE_LEFT.set(left),
        None => checkpoint(),
    }
}

/// Makes the `work` of a new thread stop when that of this thread does.
pub(crate) fn inherited<T>(work: impl FnOnce() -> T + Send) -> impl FnOnce() -> T + Send {
    let watch = WATCH.take();
    let is_stopped = watch.as_ref().map(|watch| watch.is_stopped.clone());
    WATCH.set(watch);
    move || {
        WATCH.set(is_stopped.map(|is_stopped| Watch { is_stopped, question: None }));
        work()
    }
}
