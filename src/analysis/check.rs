//! Settles each property: by a proof, by a counterexample, or by saying how many cases held.

use super::accuracy::accuracy;
use super::convergence::{Convergence, RUNS};
use super::counterexample::Shrinker;
use super::judge::{Breach, Case, Judge, Ruling};
use super::margins::Margins;
use super::proof::proves;
use super::report::{Checked, Counterexample, Finding, Verdict};
use super::space::Space;
use crate::compile::{Program, Request, Rows};
use crate::language::syntax::{Claim, Property};
use crate::language::{Diagnostic, Diagnostics, Place, Source, parse_property};
use crate::study::{Error, Study};
use crate::table::rounded;

/// The Sobol points that are drawn, unless told otherwise. Each is an ensemble for `converges`
/// under noise, which draws fewer.
const SAMPLES: u64 = 256;
const ENSEMBLES: u64 = 8;
const MOST_SAMPLES: u64 = 10_000_000;

/// Cases that are tried together, before looking whether one has failed.
const ROUND: usize = 128;

/// How often the search toward the smallest margin looks around, and its first stride.
const MOVES: usize = 24;
const STRIDE: f64 = 0.125;

impl Study {
    /// Adds a property to those of the model's file: `always y <= S`, `conserved total`.
    pub fn property(mut self, property: &str) -> Result<Self, Diagnostics> {
        let property = parse_property(&Source::typed("--property", property))?;
        for subject in &property.subjects {
            self.request.checked(subject.clone(), Place::Subject)?;
        }
        self.properties.push(property);
        Ok(self)
    }

    /// Tests the properties over the ranges of all parameters that are not set.
    ///
    /// ```
    /// use lagflow::{Model, Study};
    ///
    /// let model = Model::parse("param r = 1 in 0..1.5; state x = 0.5; x' = r*x*(1 - x(t-1)); time 0..50")?;
    /// Study::new(model).property("nonnegative x")?.property("always x < 3")?.check()?.assert_holds();
    /// # Ok::<(), lagflow::Error>(())
    /// ```
    pub fn check(&self) -> Result<Checked, Error> {
        if self.samples.is_some_and(|samples| samples > MOST_SAMPLES) {
            let cause = format!("a check may draw at most {MOST_SAMPLES} cases");
            return Err(Diagnostic::new(cause).help("lower --samples").into());
        } else if let Some(scenario) = &self.scenario {
            return self.check_scenario(&scenario.afresh());
        }
        self.refuse_axes("param NAME = VALUE in FIRST..LAST")?;
        let properties: Vec<_> =
            self.request.model.contents().properties.iter().chain(&self.properties).collect();
        if properties.is_empty() {
            let remedy =
                "add a line such as `check nonnegative x` to the model, or pass --property";
            return Err(Diagnostic::new("there is nothing to check").help(remedy).into());
        }
        let space = Space::of(self)?;
        Program::compile(&Request { rows: Rows::AtEnd, ..self.request.clone() }, &[])?;
        let findings = properties
            .into_iter()
            .map(|property| self.settle(&space, property))
            .collect::<Result<_, _>>()?;
        Ok(Checked { findings, accuracy: accuracy(&self.request, &self.options) })
    }

    fn settle(&self, space: &Space, property: &Property) -> Result<Finding, Diagnostics> {
        let mut finding = Finding {
            property: property.span.one_line(),
            verdict: Verdict::Proved,
            cases: 0,
            remark: None,
            counterexample: None,
            thresholds: Vec::new(),
        };
        let (seed, threads, converges) =
            (self.options.seed, self.thread_count(), property.claim == Claim::Converges);
        let mut points = space.draw(self.samples.unwrap_or(SAMPLES), seed)?;
        if proves(space, property) {
            return Ok(finding);
        }
        let plain = Request { rows: Rows::AtEnd, ..space.request.clone() };
        let is_random = Program::compile(&plain, &points[points.len() - 1])
            .is_ok_and(|program| program.is_random());
        let judge: Box<dyn Judge> = match converges {
            true => Box::new(Convergence::new(
                &space.request,
                &self.options,
                threads,
                property,
                is_random,
            )),
            false => Box::new(Margins::new(&space.request, &self.options, threads, property)),
        };
        if is_random && converges {
            points = space.draw(self.samples.unwrap_or(ENSEMBLES), seed)?;
        } else if is_random && points.len() == 1 {
            points = vec![points[0].clone(); self.samples.unwrap_or(SAMPLES) as usize];
        }
        let cases: Vec<_> = points
            .into_iter()
            .zip(0..)
            .map(|(point, index)| Case {
                point,
                seed: seed.wrapping_add(index * u64::from(is_random)),
            })
            .collect();

        let mut trial = Trial { space, judge: &*judge, held: Vec::new(), undecided: Vec::new() };
        let mut failure = None;
        // The defaults go alone, and then the corners, where failures are likeliest.
        for cases in [&cases[..1], &cases[1..cases.len().min(17)]]
            .into_iter()
            .chain(cases[cases.len().min(17)..].chunks(ROUND))
        {
            failure = failure.map_or_else(|| trial.attempt(cases), |found| Ok(Some(found)))?;
        }
        for subject in (0..property.subjects.len()).filter(|_| !converges) {
            failure = failure.map_or_else(|| trial.descend(subject), |found| Ok(Some(found)))?;
        }
        finding.cases = trial.held.len() + trial.undecided.len();
        if let Some(failure) = failure {
            let shrinker = Shrinker { space, judge: &*judge };
            let (case, breach) = shrinker.shrink(failure);
            finding.thresholds =
                if converges || is_random { Vec::new() } else { shrinker.thresholds(seed) };
            (finding.verdict, finding.cases) = (Verdict::Violated, finding.cases + 1);
            finding.counterexample = Some(counterexample(space, property, case, breach, is_random));
        } else if let Some((case, why)) = trial.undecided.first() {
            let at = Some(settings(space, case).join(", ").replace('=', " = "))
                .filter(|at| !at.is_empty());
            let count = trial.undecided.len();
            finding.verdict = Verdict::Undecided;
            finding.remark = Some(format!(
                "{count} undecided; {}: {why}",
                at.map_or("at the defaults".into(), |at| format!("with {at}"))
            ));
        } else {
            let longest =
                trial.held.iter().map(|(_, settling)| settling[0]).fold(f64::MIN, f64::max);
            finding.verdict = Verdict::Held;
            finding.remark = converges.then(|| {
                let band = if is_random {
                    format!("1% and the noise of {RUNS} runs")
                } else {
                    "1%".into()
                };
                format!("settled to within {band} by t = {} at the latest", rounded(longest, 3))
            });
        }
        Ok(finding)
    }
}

/// The cases that have been tried for one property.
struct Trial<'a> {
    space: &'a Space,
    judge: &'a dyn Judge,
    held: Vec<(Case, Vec<f64>)>,
    undecided: Vec<(Case, String)>,
}

type Found = Result<Option<(Case, Breach)>, Diagnostics>;

impl Trial<'_> {
    fn attempt(&mut self, cases: &[Case]) -> Found {
        for (case, ruling) in cases.iter().cloned().zip(self.judge.rule(cases)?) {
            match ruling {
                Ruling::Holds(margins) => self.held.push((case, margins)),
                Ruling::Undecided(why) => self.undecided.push((case, why)),
                Ruling::Fails(breach) => return Ok(Some((case, breach))),
            }
        }
        Ok(None)
    }

    /// A pattern search from the case in which one subject held most narrowly.
    fn descend(&mut self, subject: usize) -> Found {
        let narrowest = |held: &[(Case, Vec<f64>)]| {
            let margins =
                held.iter().filter_map(|(case, margins)| Some((case, *margins.get(subject)?)));
            margins.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(case, _)| case.clone())
        };
        let (mut stride, mut centre) = (STRIDE, narrowest(&self.held));
        for _ in 0..MOVES {
            let Some(from) = centre.filter(|_| stride > 1e-3) else { break };
            let mut around = Vec::new();
            for (index, dimension) in self.space.dimensions.iter().enumerate() {
                for step in [-stride, stride] {
                    let mut case = from.clone();
                    case.point[index] = dimension.value(dimension.share(from.point[index]) + step);
                    around.extend((case != from && self.space.allows(&case.point)).then_some(case));
                }
            }
            if let Some(found) = self.attempt(&around)? {
                return Ok(Some(found));
            }
            centre = narrowest(&self.held);
            stride *= if centre.as_ref() == Some(&from) { 0.5 } else { 1.0 };
        }
        Ok(None)
    }
}

/// The parameters that are not at their defaults.
fn settings(space: &Space, case: &Case) -> Vec<String> {
    let changed = space
        .dimensions
        .iter()
        .zip(&case.point)
        .filter(|(dimension, value)| dimension.default != **value);
    changed.map(|(dimension, value)| format!("{}={value}", dimension.name)).collect()
}

fn counterexample(
    space: &Space,
    property: &Property,
    case: Case,
    breach: Breach,
    is_random: bool,
) -> Counterexample {
    let subjects: Vec<_> =
        property.subjects.iter().map(|subject| subject.span.one_line()).collect();
    Counterexample {
        parameters: space
            .dimensions
            .iter()
            .map(|dimension| dimension.name.clone())
            .zip(case.point.iter().copied())
            .collect(),
        settings: settings(space, &case),
        seed: case.seed,
        is_random,
        runs: (is_random && property.claim == Claim::Converges).then_some(RUNS),
        until: breach.until,
        show: (property.claim != Claim::Always && !subjects.is_empty()).then(|| subjects.join(",")),
        time: breach.time,
        value: breach.value,
        account: breach.account,
    }
}
