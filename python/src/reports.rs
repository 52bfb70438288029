//! The library's reports, as the fields of the classes in `lagflow/_reports.py`.

use lagflow::{Checked, Counterexample, Critical, Finding, Report, Stability};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyComplex, PyDict};

type Fields<'py> = PyResult<Bound<'py, PyDict>>;

/// A dictionary of these fields of a value, and then of other entries.
macro_rules! fields {
    ($py:ident, $value:ident: $($field:ident),*; $($key:ident = $entry:expr),* $(,)?) => {{
        let fields = PyDict::new($py);
        $(fields.set_item(stringify!($field), &$value.$field)?;)*
        $(fields.set_item(stringify!($key), $entry)?;)*
        PyResult::Ok(fields)
    }};
}

fn each<'a, 'py, T: 'a>(
    items: impl IntoIterator<Item = &'a T>,
    fields: impl Fn(&T) -> Fields<'py>,
) -> PyResult<Vec<Bound<'py, PyDict>>> {
    items.into_iter().map(fields).collect()
}

pub fn report<'py>(py: Python<'py>, report: &Report) -> Fields<'py> {
    let work = &report.work;
    fields!(py, report: points, failed;
        first_failed = report.first_failure.as_ref().map(|(point, _)| point),
        work = fields!(py, work: steps, rejections, evaluations, jacobians, events, firings;
            methods = work.methods.iter().map(|method| method.name()).collect::<Vec<_>>(),
        )?,
    )
}

pub fn checked<'py>(py: Python<'py>, checked: &Checked) -> Fields<'py> {
    fields!(py, checked: ;
        holds = checked.holds(),
        findings = each(&checked.findings, |it| finding(py, it))?,
        accuracy = checked.accuracy.as_ref().map(|accuracy| accuracy.error),
        text = checked.to_string(),
    )
}

fn finding<'py>(py: Python<'py>, finding: &Finding) -> Fields<'py> {
    fields!(py, finding: property, cases, remark;
        verdict = finding.verdict.name(),
        counterexample = each(&finding.counterexample, |it| counterexample(py, it))?.pop(),
        thresholds = each(&finding.thresholds, |it| fields!(py, it: parameter, value, above;))?,
        text = finding.to_string(),
    )
}

fn counterexample<'py>(py: Python<'py>, found: &Counterexample) -> Fields<'py> {
    fields!(py, found: settings, seed, runs, until, show, time, value, account;
        parameters = found.parameters.clone().into_py_dict(py)?,
    )
}

pub fn stability<'py>(py: Python<'py>, stability: &Stability) -> Fields<'py> {
    let roots = stability.roots.iter();
    fields!(py, stability: stable, marginal, conserved, searched_to;
        equilibrium = stability.equilibrium.clone().into_py_dict(py)?,
        roots = roots.clone().map(|it| PyComplex::from_doubles(py, it.re, it.im)).collect::<Vec<_>>(),
        multiplicities = roots.map(|root| root.multiplicity).collect::<Vec<_>>(),
        period = stability.period(),
        damping = stability.damping(),
        text = stability.to_string(),
    )
}

pub fn critical<'py>(py: Python<'py>, critical: &Critical) -> Fields<'py> {
    fields!(py, critical: parameter, first_stable;
        value = critical.loss.map(|[value, _]| value),
        frequency = critical.loss.map(|[_, frequency]| frequency),
        text = critical.to_string(),
    )
}
