//! Equations whose right-hand side is a Rust closure on `nalgebra` vectors.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, OVector, U1};

use crate::compile::{Closures, Delays};
use crate::language::{Diagnostic, Diagnostics};
use crate::solve::{Method, Work};
use crate::study::{Error, Study};
use crate::table::Table;
use crate::tape::Foreign;

/// Runs the examples of the manual's page as tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/closures.md")]
struct Manual;

/// Ordinary or delay equations that are written as a closure.
///
/// The state is a column vector of fixed size, such as `Vector3<f64>`, or a `DVector<f64>`.
///
/// ```
/// use lagflow::Equations;
/// use lagflow::nalgebra::vector;
///
/// let spring = Equations::new(vector![1.0, 0.0], |_t, x| vector![x[1], -x[0]]);
/// let path = spring.at([1.0, 2.0]).solve(0.0..2.0)?;
/// assert!((path.states[1][0] - 2.0_f64.cos()).abs() < 1e-6);
/// # Ok::<(), lagflow::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Equations<D: Dim> {
    closures: Closures,
    vectors: Vectors<D>,
    times: Option<Vec<f64>>,
    rtol: Option<f64>,
    atol: Option<f64>,
    method: Method,
}

/// The solution of some [`Equations`] at its output times.
#[derive(Clone, Debug)]
pub struct Trajectory<D: Dim>
where
    DefaultAllocator: Allocator<D>,
{
    /// The output times, ascending.
    pub times: Vec<f64>,
    /// The state at each.
    pub states: Vec<OVector<f64, D>>,
    /// What the solve took.
    pub work: Work,
    /// The same values in the columns `t`, `x[0]`, `x[1]` and so on, for files and figures.
    pub table: Table,
}

impl<D: Dim> Equations<D>
where
    DefaultAllocator: Allocator<D>,
{
    /// The ordinary equations `x' = rates(t, x)`.
    pub fn new(
        start: OVector<f64, D>,
        rates: impl Fn(f64, &OVector<f64, D>) -> OVector<f64, D> + Send + Sync + 'static,
    ) -> Self {
        Self::delayed(start, [], move |t, x, []| rates(t, x))
    }

    /// The delay equations `x' = rates(t, x, [x(t - delays[0]), x(t - delays[1]), …])`.
    ///
    /// ```
    /// # use lagflow::{Equations, nalgebra::vector};
    /// let decay = Equations::delayed(vector![1.0], [1.0], |_t, _x, [before]| -before);
    /// assert!((decay.at([2.0]).solve(0.0..2.0)?.states[0][0] + 0.5).abs() < 1e-9);
    /// # Ok::<(), lagflow::Error>(())
    /// ```
    pub fn delayed<const K: usize>(
        start: OVector<f64, D>,
        delays: [f64; K],
        rates: impl Fn(f64, &OVector<f64, D>, &[OVector<f64, D>; K]) -> OVector<f64, D>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let vectors = Vectors { size: start.shape_generic().0, misfit: Arc::default() };
        let own = vectors.clone();
        let rates = Foreign::new(move |operands, slopes| {
            let past = std::array::from_fn(|delay| own.read(&operands[1..], 1 + delay));
            own.write(&rates(operands[0], &own.read(&operands[1..], 0), &past), slopes);
        });
        let (start, delays) = (start.as_slice().into(), Delays::Constant(delays.into()));
        let closures = Closures { start, history: None, delays, rates };
        Self { closures, vectors, times: None, rtol: None, atol: None, method: Method::Auto }
    }

    /// The same as [`Self::delayed`], with delays that depend on the time and the state.
    pub fn with_varying_delays<const K: usize>(
        start: OVector<f64, D>,
        delays: impl Fn(f64, &OVector<f64, D>) -> [f64; K] + Send + Sync + 'static,
        rates: impl Fn(f64, &OVector<f64, D>, &[OVector<f64, D>; K]) -> OVector<f64, D>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let mut equations = Self::delayed(start, [0.0; K], rates);
        let vectors = equations.vectors.clone();
        let delays = Foreign::new(move |operands, out| {
            out.copy_from_slice(&delays(operands[0], &vectors.read(&operands[1..], 0)));
        });
        equations.closures.delays = Delays::Varying(K, delays);
        equations
    }

    /// Gives the state before the start, which is otherwise the starting value. The two may differ.
    pub fn history(
        mut self,
        past: impl Fn(f64) -> OVector<f64, D> + Send + Sync + 'static,
    ) -> Self {
        let vectors = self.vectors.clone();
        self.closures.history =
            Some(Foreign::new(move |time, out| vectors.write(&past(time[0]), out)));
        self
    }

    /// Chooses the output times. By default there are enough, evenly spaced, for a smooth picture.
    pub fn at(self, times: impl IntoIterator<Item = f64>) -> Self {
        Self { times: Some(times.into_iter().collect()), ..self }
    }

    /// Sets the relative tolerance. The default is 1e-7.
    pub fn rtol(self, tolerance: f64) -> Self {
        Self { rtol: Some(tolerance), ..self }
    }

    /// Sets the absolute tolerance. The default follows the relative one and the starting values.
    pub fn atol(self, tolerance: f64) -> Self {
        Self { atol: Some(tolerance), ..self }
    }

    /// Chooses the numerical method.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Solves from the start of `span` to its end.
    pub fn solve(&self, span: Range<f64>) -> Result<Trajectory<D>, Error> {
        let results = self.study(span)?.solve();
        self.vectors.check()?;
        let results = results?;
        let number = |cell: &crate::Cell| cell.number().unwrap_or(f64::NAN);
        let state = |row: &[crate::Cell]| {
            OVector::from_iterator_generic(self.vectors.size, U1, row[1..].iter().map(number))
        };
        Ok(Trajectory {
            times: results.table.rows().map(|row| number(&row[0])).collect(),
            states: results.table.rows().map(state).collect(),
            work: results.report.work,
            table: results.table,
        })
    }

    /// A study of a model that has the right states and span, and the closures for its equations.
    fn study(&self, Range { start, end }: Range<f64>) -> Result<Study, Diagnostics> {
        let refuse = |cause: String, remedy: &str| Err(Diagnostic::new(cause).help(remedy).into());
        let values = &self.closures.start;
        let Some(last) = values.len().checked_sub(1) else {
            return refuse("the starting vector is empty".into(), "give it at least one state");
        };
        if let Some(bad) = values.iter().position(|value| !value.is_finite()) {
            let cause = format!("`x[{bad}]` starts at {}", values[bad]);
            return refuse(cause, "a state must be finite");
        }
        if !(start < end && (end - start).is_finite()) {
            let cause = format!("the span cannot be {start}..{end}");
            return refuse(cause, "give two finite times, the earlier first");
        }
        let text = format!("state x[i in 0..{last}] = 0\nx[i in 0..{last}]' = 0");
        let mut study = Study::parse(&format!("{text}\ntime {start:?}..{end:?}"))?;
        study.request.closures = Some(self.closures.clone());
        study = self.rtol.into_iter().try_fold(study, Study::rtol)?;
        study = self.atol.into_iter().try_fold(study, Study::atol)?;
        study = self.times.as_deref().into_iter().try_fold(study, Study::at_times)?;
        study.method(self.method).threads(1)
    }
}

/// Turns registers into vectors, and back.
#[derive(Clone, Debug)]
struct Vectors<D> {
    size: D,
    /// The length of a vector that a closure gave, if it was wrong.
    misfit: Arc<OnceLock<usize>>,
}

impl<D: Dim> Vectors<D>
where
    DefaultAllocator: Allocator<D>,
{
    /// One of several vectors that lie end to end.
    fn read(&self, values: &[f64], position: usize) -> OVector<f64, D> {
        let len = self.size.value();
        OVector::from_column_slice_generic(self.size, U1, &values[position * len..][..len])
    }

    /// A vector of the wrong length is written as NaN, which ends the solve.
    fn write(&self, vector: &OVector<f64, D>, out: &mut [f64]) {
        if vector.len() == out.len() {
            out.copy_from_slice(vector.as_slice());
        } else {
            self.misfit.get_or_init(|| vector.len());
            out.fill(f64::NAN);
        }
    }

    fn check(&self) -> Result<(), Diagnostic> {
        self.misfit.get().map_or(Ok(()), |len| {
            let cause = format!("a closure gave {len} values for {} states", self.size.value());
            Err(Diagnostic::new(cause).help("give one value for each state"))
        })
    }
}
