//! All that one solve can look up by time: its history, its breakpoints, tables and processes.

use std::collections::VecDeque;
use std::ops::Range;

use super::arrivals::Arrivals;
use super::history::History;
use crate::compile::Program;
use crate::tape::{Owner, Read, Source, Stored, Surroundings};

/// A time at which some derivative of the solution jumps.
#[derive(Clone, Copy, Debug)]
pub struct Breakpoint {
    pub time: f64,
    /// Which derivative: 0 is the solution itself.
    pub order: u8,
    /// How many delays lie between it and its cause.
    pub generation: u8,
}

/// A stretch of a source in which it is linear.
pub struct Piece {
    pub times: Range<f64>,
    pub value: f64,
    pub slope: f64,
    /// When the source has that value.
    pub since: f64,
}

pub struct Past<'a> {
    program: &'a Program,
    pub history: History<'a>,
    pub breakpoints: VecDeque<Breakpoint>,
    pub processes: Vec<Arrivals>,
    pub tolerance: [f64; 2],
}

impl<'a> Past<'a> {
    pub fn new(program: &'a Program) -> Self {
        let history = History::new(&[], 0, 0, &[]);
        Self {
            program,
            history,
            breakpoints: VecDeque::with_capacity(8),
            processes: Vec::new(),
            tolerance: [1e-13, 0.0],
        }
    }

    /// The piece of a source that holds `time`. Beyond a table's end its value is NaN.
    pub fn piece(&mut self, source: Source, time: f64) -> Piece {
        let flat = |times, value| Piece { times, value, slope: 0.0, since: 0.0 };
        match source {
            _ if time.is_nan() => flat(time..time, time),
            Source::Process(number) => {
                match self.processes.get_mut(number as usize).map(|path| path.around(time)) {
                    Some(Some((last, next))) => flat(last.time..next, last.total),
                    Some(None) => flat(f64::NEG_INFINITY..f64::INFINITY, f64::NAN),
                    None => flat(time..time, 0.0),
                }
            }
            Source::Table(number) => {
                let (series, is_stepped, _) = &self.program.tables[number as usize];
                let (times, values) = (&series.times, &series.values);
                let (next, last) = (times.partition_point(|&knot| knot <= time), times.len() - 1);
                // A run that ends with the table reads a few ulps beyond it.
                let beyond =
                    times[last] + 1e-12 * times[last].abs().max(times[last] - times[0]).max(1e-100);
                if next == 0 {
                    flat(f64::NEG_INFINITY..times[0], values[0])
                } else if next <= last {
                    let (times, rise) =
                        (times[next - 1]..times[next], values[next] - values[next - 1]);
                    let slope = if *is_stepped { 0.0 } else { rise / (times.end - times.start) };
                    Piece { since: times.start, times, value: values[next - 1], slope }
                } else if time < beyond {
                    flat(times[last]..beyond, values[last])
                } else {
                    flat(beyond..f64::INFINITY, f64::NAN)
                }
            }
        }
    }

    /// The number of kept breakpoints up to `time`.
    pub fn breakpoints_until(&self, time: f64) -> usize {
        self.breakpoints.partition_point(|breakpoint| breakpoint.time <= time)
    }

    /// Forgets the breakpoints and arrivals that nothing after `time` needs.
    pub fn forget_before(&mut self, time: f64) {
        while self.breakpoints.get(1).is_some_and(|next| next.time < time) {
            self.breakpoints.pop_front();
        }
        self.processes.iter_mut().for_each(|path| path.forget_before(time));
    }
}

impl Surroundings for Past<'_> {
    #[inline(always)]
    fn past(&mut self, _: Owner, read: &Read, times: &[f64], anchors: &[f64], out: &mut [f64]) {
        match out {
            [only] => {
                *only = self.history.value(
                    read.channels[0] as usize,
                    read.derivative,
                    read.cursor,
                    times[0],
                    anchors[0],
                );
            }
            _ => self.history.read(read, times, anchors, out),
        }
    }

    fn locate(&mut self, read: &Read, time: f64, anchor: f64) -> Option<Stored> {
        Some(self.history.locate(read, time, anchor))
    }

    fn stored(&self) -> &[f64] {
        self.history.ring()
    }

    fn lookup(&mut self, _: usize, source: Source, time: f64, anchor: f64) -> [f64; 2] {
        let Piece { value, slope, since, .. } = self.piece(source, anchor);
        [value + slope * (time - since), slope]
    }

    fn cuts(&mut self, _: usize, source: Option<Source>, window: Range<f64>, cuts: &mut Vec<f64>) {
        let Some(source) = source else {
            let inside = self.breakpoints_until(window.start)..self.breakpoints_until(window.end);
            cuts.extend(
                self.breakpoints
                    .range(inside.start..inside.end.max(inside.start))
                    .map(|point| point.time),
            );
            return cuts.extend(self.history.landmarks(window));
        };
        let mut time = self.piece(source, window.start).times.end;
        while time < window.end && cuts.last() != Some(&time) {
            cuts.push(time);
            time = self.piece(source, time).times.end;
        }
    }

    fn tolerance(&self, _: usize) -> Option<[f64; 2]> {
        Some(self.tolerance)
    }
}
