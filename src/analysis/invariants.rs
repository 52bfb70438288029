//! `check` for a scenario: runs with other seeds, half of them with further faults.

use super::report::{Checked, Counterexample, Finding, Verdict};
use crate::cluster::{Audit, Invariant, Metrics, Scenario, Window};
use crate::language::syntax::{Claim, Property};
use crate::language::{Diagnostic, Diagnostics};
use crate::study::{Error, Metric, Study, in_order};
use crate::table::rounded;

/// The runs that are tried, unless told otherwise.
const SAMPLES: u64 = 16;

/// One run, and what it showed.
struct Trial {
    seed: u64,
    /// The faults that were added to the scenario's own, as settings.
    settings: Vec<String>,
    metrics: Metrics,
    end: f64,
    has_mail: bool,
    breaches: Vec<(Invariant, f64, String)>,
}

/// A property of the metrics, and for each of its subjects the text and the formula.
struct Demand<'a>(&'a Property, Vec<(String, Metric)>);

impl Study {
    pub(super) fn check_scenario(&self, scenario: &Scenario) -> Result<Checked, Error> {
        self.refuse_axes("sweep")?;
        let study =
            scenario.properties()?.iter().try_fold(self.clone(), |it, text| it.property(text))?;
        let demands = study.properties.iter().map(Demand::new).collect::<Result<Vec<_>, _>>()?;
        let first = self.trial(scenario, self.options.seed, None)?;
        let (length, invariants, mut has_mail) = (first.end, Invariant::ALL, false);
        let statements = invariants.iter().map(|invariant| invariant.statement().into());
        let statements = statements.chain(demands.iter().map(|demand| demand.0.span.one_line()));
        let mut findings: Vec<_> = statements.map(Finding::held).collect();
        let mut judge = |trial: Trial| -> Result<(), Error> {
            has_mail |= trial.has_mail;
            let (of_invariants, of_demands) = findings.split_at_mut(invariants.len());
            for (finding, invariant) in of_invariants.iter_mut().zip(&invariants) {
                let breach = trial.breaches.iter().find(|(broken, ..)| broken == invariant);
                finding.add(
                    &trial,
                    breach.map(|(_, time, account)| (*time, f64::NAN, account.clone())),
                );
            }
            // The user's properties are about the scenario as it stands.
            for (finding, demand) in
                of_demands.iter_mut().zip(&demands).filter(|_| trial.settings.is_empty())
            {
                finding.add(&trial, demand.breach(&trial)?);
            }
            Ok(())
        };
        judge(first)?;
        let attempt = |number: u64| {
            let seed = self.options.seed.wrapping_add(number);
            self.trial(scenario, seed, (number % 2 == 1).then_some(length))
        };
        in_order(self.thread_count(), 1..self.samples.unwrap_or(SAMPLES), attempt, |trial| {
            judge(trial?)
        })?;
        findings.retain(|finding| has_mail || finding.property != Invariant::Mail.statement());
        Ok(Checked { findings, accuracy: None })
    }

    /// Runs the scenario, with random faults if given the length of time to spread them over.
    fn trial(&self, scenario: &Scenario, seed: u64, length: Option<f64>) -> Result<Trial, Error> {
        let (mut setup, mut changes) = (scenario.setup(&[])?, Vec::new());
        let faults = length.map(|length| setup.random_faults(length, seed)).unwrap_or_default();
        for (number, (node, at, until)) in (scenario.fault_tables()? + 1..).zip(faults) {
            let fault = format!("{{node={node},at={at:?},until={until:?}}}");
            changes.push(scenario.change("--set", &format!("faults[{number}]"), &fault)?);
        }
        if !changes.is_empty() {
            setup = scenario.setup(&changes)?;
        }
        let run = |window: Window, audit: Option<&mut Audit>| {
            let mut simulation = setup.start(window, seed, 0);
            let mut audit = audit.inspect(|_| simulation.kernel().keep_records());
            let witness = &mut |record| audit.as_mut().map(|audit| audit.examine(record)).is_some();
            Ok::<_, Error>((simulation.run_out(witness)?, simulation.kernel().now()))
        };
        // The audit counts every job, those of the warm-up too.
        let window = self.window()?;
        let mut audit = Audit::new(&setup, window.until.is_finite());
        let (whole, end) = run(Window { from: 0.0, ..window }, Some(&mut audit))?;
        Ok(Trial {
            seed,
            settings: changes
                .iter()
                .map(|change| format!("{}={}", change.key, change.value))
                .collect(),
            metrics: if window.from > 0.0 { run(window, None)?.0 } else { whole },
            end,
            has_mail: audit.letters > 0,
            breaches: audit
                .conclude(&whole)
                .into_iter()
                .map(|it| (it.invariant, it.time, it.account))
                .collect(),
        })
    }
}

impl<'a> Demand<'a> {
    fn new(property: &'a Property) -> Result<Self, Diagnostics> {
        if !matches!(property.claim, Claim::Always | Claim::Nonnegative) {
            let fault: Diagnostic = property.span.error("this cannot be asked of a scenario");
            return Err(fault.help("ask about its metrics, as in `always unfinished == 0`").into());
        }
        let subjects =
            property.subjects.iter().map(|it| Ok((it.span.one_line(), Metric::new(it)?)));
        Ok(Self(property, subjects.collect::<Result<_, Diagnostics>>()?))
    }

    /// The time, the value and the account of a failure.
    fn breach(&self, trial: &Trial) -> Result<Option<(f64, f64, String)>, Diagnostics> {
        for (text, metric) in &self.1 {
            let value = metric.value(&trial.metrics)?;
            let verdict = match self.0.claim {
                _ if value.is_nan() => "has no value".into(),
                Claim::Always if value == 0.0 => "is false".into(),
                Claim::Nonnegative if value < 0.0 => format!("is {}", rounded(value, 7)),
                _ => continue,
            };
            let account = format!(
                "{text} {verdict} for seed {}{}",
                trial.seed,
                metric.grounds(&trial.metrics)
            );
            return Ok(Some((trial.end, value, account)));
        }
        Ok(None)
    }
}

impl Finding {
    fn held(property: String) -> Self {
        let (remark, counterexample, thresholds) = Default::default();
        Self { property, verdict: Verdict::Held, cases: 0, remark, counterexample, thresholds }
    }

    /// Counts a case, unless one has failed already.
    fn add(&mut self, trial: &Trial, breach: Option<(f64, f64, String)>) {
        if self.verdict == Verdict::Violated {
            return;
        }
        self.cases += 1;
        let Some((time, value, account)) = breach else { return };
        self.verdict = Verdict::Violated;
        self.counterexample = Some(Counterexample {
            parameters: Vec::new(),
            settings: trial.settings.clone(),
            seed: trial.seed,
            is_random: true,
            runs: None,
            until: None,
            show: None,
            time,
            value,
            account,
        });
    }
}
