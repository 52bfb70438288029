//! A bar on the terminal, for work that takes long enough to need one.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(200);
const TICKS: f64 = 1e6;

pub struct Progress {
    started: Instant,
    bar: OnceCell<ProgressBar>,
}

impl Progress {
    pub fn new() -> Self {
        Self { started: Instant::now(), bar: OnceCell::new() }
    }

    /// Shows the share that is done.
    pub fn show(&self, done: f64) {
        let position = (done * TICKS) as u64;
        let start = || {
            let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left{msg}")
                .expect("the template is sound");
            let bar = ProgressBar::new(TICKS as u64).with_style(style);
            // What an earlier command did says nothing of the speed.
            bar.set_position(position);
            bar.reset_eta();
            bar
        };
        if self.started.elapsed() > PATIENCE {
            self.bar.get_or_init(start).set_position(position);
        }
    }

    pub fn remark(&self, remark: &str) {
        self.bar.get().inspect(|bar| bar.set_message(format!("  {remark}")));
    }

    /// Keeps the bar out of the way of what `write` prints.
    pub fn around<T>(&self, write: impl FnOnce() -> T) -> T {
        match self.bar.get() {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.get().inspect(|bar| bar.finish_and_clear());
    }
}
