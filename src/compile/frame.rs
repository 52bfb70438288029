//! The start, the end and the output times of a solve, checked against each other.

use super::limits::MOST_ROWS;
use super::lowering::{Lowered, Lowering};
use super::program::Fixed;
use super::request::Rows;
use super::scope::Scope;
use crate::language::Diagnostic;
use crate::table::rounded;
use crate::tape::{Binary, Unary};

/// The times that frame a solve.
pub struct Frame {
    pub start: Fixed,
    pub end: Fixed,
    pub span: Fixed,
    pub from: Fixed,
}

impl Lowering<'_> {
    pub fn frame(&mut self) -> Lowered<Frame> {
        let (request, top, any) = (self.request, Scope::top(), (f64::MIN, false));
        let last_row =
            if let Rows::At(times) = &request.rows { times.last().copied() } else { None };
        let own_end = match &self.model.time {
            Some(range) => {
                self.start = self.lower_above(&range.first, &top, "the start", any)?;
                let (start, end) =
                    (self.start, self.lower_above(&range.last, &top, "the end", any)?);
                self.require(
                    end,
                    |graph, end| graph.binary(Binary::Less, start, end),
                    |end| {
                        range
                            .last
                            .span
                            .error(format!("the end, {end}, is not after the start"))
                            .help("write `time START..END`")
                    },
                )?;
                end
            }
            None => self.graph.constant(request.until.or(last_row).ok_or_else(|| {
                Diagnostic::new("the model has no time span")
                    .help("add a line such as `time 0..50`, or pass --until")
            })?),
        };
        let (start, end) =
            (self.start, request.until.map_or(own_end, |until| self.graph.constant(until)));
        let whole = self.graph.subtract(end, start);
        let added = self.graph.with(Binary::Multiply, whole, request.stretch - 1.0);
        let end = self.graph.add(end, added);
        let from = request.from.map_or(start, |from| self.graph.constant(from));
        let first_row =
            if let Rows::At(times) = &request.rows { times.first().copied() } else { None };
        let (first_row, last_row) =
            (first_row.map(|t| self.graph.constant(t)), last_row.map(|t| self.graph.constant(t)));
        let orders = [
            (
                Some(start),
                Binary::Less,
                Some(end),
                "the end, {b}, is not after the start, {a}",
                "raise --until",
            ),
            (
                Some(start),
                Binary::AtMost,
                Some(from),
                "--from {b} is before the start, {a}",
                "raise it",
            ),
            (
                Some(from),
                Binary::AtMost,
                Some(end),
                "--from {a} is after the end, {b}",
                "lower it, or raise --until",
            ),
            (
                Some(start),
                Binary::AtMost,
                first_row,
                "--at {b} is before the start, {a}",
                "remove that time",
            ),
            (
                last_row,
                Binary::AtMost,
                Some(end),
                "--at {a} is after the end, {b}",
                "add `--until {a}`",
            ),
            (
                Some(from),
                Binary::AtMost,
                last_row,
                "every time of --at is before --from {a}",
                "lower --from",
            ),
        ];
        for (earlier, op, later, cause, remedy) in orders {
            let (Some(earlier), Some(later)) = (earlier, later) else { continue };
            let in_order = self.graph.binary(op, earlier, later);
            if self.pin(in_order)[0] != 1.0 {
                let [a, b] = [earlier, later].map(|time| self.peek(time)[0].to_string());
                let fill = |text: &str| text.replace("{a}", &a).replace("{b}", &b);
                return Err(Diagnostic::new(fill(cause)).help(fill(remedy)));
            }
        }
        let (size, whole) = (self.graph.unary(Unary::Abs, start), self.graph.subtract(end, start));
        let finest = self.graph.with(Binary::Multiply, size, 1e9 * f64::EPSILON);
        self.require(
            whole,
            |graph, whole| graph.binary(Binary::Less, finest, whole),
            |whole| {
                let cause = format!(
                    "at times so far from 0, rounding would blur a span of {}",
                    rounded(whole, 6)
                );
                Diagnostic::new(cause).help("count time from the start of the run")
            },
        )?;
        let length = self.graph.subtract(end, from);
        if let Rows::Every(step) = request.rows {
            self.require(
                length,
                |graph, length| graph.with(Binary::AtMost, length, step * MOST_ROWS),
                |length| {
                    let cause = format!(
                        "--every {step:e} makes {:e} rows, and the limit is {MOST_ROWS:e}",
                        rounded(length / step, 4)
                    );
                    Diagnostic::new(cause)
                        .help("write rows less often: they never change the solution")
                },
            )?;
        }
        let span = self.graph.subtract(own_end, start);
        Ok(Frame {
            start: self.fix(start),
            end: self.fix(end),
            span: self.fix(span),
            from: self.fix(from),
        })
    }
}
