//! Sweeps, ensembles, checks and figures of scenarios.

use lagflow::figure::{Figure, Format, Layer};
use lagflow::{BUILT_IN_SCENARIOS, Study, Verdict};

use super::{POLICIES, metric, scenario};
use crate::support::Outcome;

#[test]
fn a_row_of_a_sweep_is_the_single_run_whatever_the_threads() -> Outcome {
    let base = scenario("cluster", "workload.jobs=300 workload.slack=5")?;
    let sweep = base
        .clone()
        .vary(&format!("policy.name={}", POLICIES.join(",")))?
        .vary("network.latency=0:1:3")?;
    let table = sweep.clone().threads(1)?.solve()?.table;
    assert_eq!(table, sweep.threads(3)?.solve()?.table);
    for row in table.rows() {
        let (policy, latency) = (row[0].text().unwrap(), row[1].number().unwrap());
        let single = base
            .clone()
            .set(&format!("policy.name={policy}"))?
            .set(&format!("network.latency={latency}"))?;
        assert_eq!(single.solve()?.table.rows().next().unwrap(), &row[2..14]);
    }
    Ok(())
}

#[test]
fn every_policy_meets_the_same_jobs_and_every_one_that_communicates_feels_the_latency() -> Outcome {
    let base = scenario("cluster", "workload.jobs=3000 workload.slack=2 policy.late=run")?;
    let work = |study: &Study| study.jobs().unwrap().numbers("work");
    for policy in POLICIES {
        let study = base.clone().set(&format!("policy.name={policy}"))?;
        assert_eq!(work(&study), work(&base), "{policy}");
        let responses = metric(&study.vary("network.latency=0,2")?, "mean_response")?;
        assert!(responses[1] > responses[0] + 0.5, "{policy}: {responses:?}");
    }
    Ok(())
}

#[test]
fn the_series_counts_every_job_that_is_present() -> Outcome {
    for policy in POLICIES {
        let settings =
            format!("workload.jobs=400 network.latency=0.3 policy.copies=1 policy.name={policy}");
        let study = scenario("cluster", &format!("{settings} nodes.count=6 series.longest=400"))?;
        let (series, jobs) = (study.clone().every(2.0)?.show("y,q")?.solve()?.table, study.jobs()?);
        let [arrivals, ends] = ["arrival", "end"].map(|name| jobs.numbers(name).unwrap());
        for row in series.rows() {
            let row: Vec<_> = row.iter().map(|cell| cell.number().unwrap()).collect();
            let queued: f64 =
                row[2..].iter().zip(1..).map(|(nodes, length)| nodes * f64::from(length)).sum();
            let present =
                arrivals.iter().zip(&ends).filter(|&(&a, &b)| a <= row[0] && row[0] < b).count();
            assert_eq!(row[1] + queued, present as f64, "{policy} at {}", row[0]);
        }
    }
    Ok(())
}

#[test]
fn a_measure_is_a_formula_in_the_metrics() -> Outcome {
    let study = scenario("cluster", "workload.jobs=100")?;
    let table = study
        .clone()
        .measure("each=messages/jobs")?
        .measure("slack=2*advance_time")?
        .solve()?
        .table;
    // Two questions, two answers, and the job.
    assert_eq!(table.numbers("each").unwrap(), [5.0]);
    assert!(table.numbers("slack").unwrap()[0].is_nan());
    let checked = study
        .property("always completed == jobs")?
        .property("always mean_response < 1")?
        .check()?;
    let verdicts: Vec<_> = checked.findings.iter().map(|finding| finding.verdict).collect();
    assert_eq!(verdicts[3..], [Verdict::Held, Verdict::Violated]);
    Ok(())
}

#[test]
fn each_built_in_scenario_passes_its_check_and_has_a_figure() -> Outcome {
    for built_in in BUILT_IN_SCENARIOS {
        let study = Study::load(built_in.name)?;
        study.clone().samples(2)?.check()?.assert_holds();
        let plan = study.plan()?;
        let figure = study.figure(&plan, &plan.solve()?.table, |warning| panic!("{warning}"))?;
        let has_gantt =
            figure.panels.iter().flat_map(|it| &it.layers).any(|it| matches!(it, Layer::Bars(..)));
        assert_eq!(
            has_gantt,
            !["cluster", "oscillation"].contains(&built_in.name),
            "{}",
            built_in.name
        );
        assert!(figure.render(Format::Svg)?.starts_with(b"<"));
    }
    Ok(())
}

#[test]
fn the_table_of_a_sweep_alone_gives_a_curve_for_each_policy() -> Outcome {
    let study = scenario("cluster", "workload.jobs=100 workload.cores=choice(1,2)")?;
    let study = study.vary("policy.name=random,pcddb")?.vary("load=0.2,0.5,0.6")?;
    let (plan, table) = (study.plan()?, study.solve()?.table);
    let figure = Figure::of_table(&table, &[])?;
    assert_eq!(figure, study.figure(&plan, &table, |_| ())?);
    // The rejections, three times, and two shares.
    assert!(figure.panels.len() == 6 && figure.panels.iter().all(|panel| panel.legend.len() == 2));
    Ok(())
}
