//! What holds for every policy, on random clusters with random latencies and faults.

use lagflow::cluster::{Cluster, Job, Policy};
use lagflow::{Study, Verdict};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{POLICIES, scenario, statuses};
use crate::support::Outcome;

fn random_scenario(seed: u64) -> String {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut one_of = |choices: &[&str]| choices.choose(random).unwrap().to_string();
    let mut text = String::new();
    for least in ["1", "0", "0"] {
        text += &format!(
            "[[nodes]]\ncount = {}\ncores = {}\nspeed = {}\noffers = [{}]\nmemory = {}\njoins = {}\n",
            one_of(&[least, "1", "2", "5"]),
            one_of(&["1", "1", "2", "5"]),
            one_of(&["1", "0.3", "2.5"]),
            one_of(&["", "'gpu'", "'gpu', 'disk'"]),
            one_of(&["inf", "8"]),
            one_of(&["0", "0", "0", "6"]),
        );
    }
    text += &format!(
        "[network]\ntopology = '{}'\nrouted = {}\nlatency = {}\nbandwidth = {}\n",
        one_of(&["complete", "ring(n)", "star(n)"]),
        one_of(&["false", "true"]),
        one_of(&["0", "0", "0.01", "0.5", "3"]),
        one_of(&["inf", "2"]),
    );
    text += &one_of(&["", "", "[outside]\non = 'exponential(4)'\noff = 3\nprocesses = 3\n"]);
    text += &format!(
        "[workload]\nwork = '{}'\ncores = '{}'\nsize = '{}'\n{}\n{}\n{}\n",
        one_of(&["1", "exponential(2)", "choice(0, 1, 4)"]),
        one_of(&["1", "1", "choice(1, 1, 2, 3)"]),
        one_of(&["0", "uniform(0, 3)"]),
        one_of(&["", "slack = 4", "serial = 0.1\ndeadline = 6", "origin = 1"]),
        one_of(&["arrivals = 'poisson(3)'", "arrivals = 'every(0.5)'", "arrivals = 0"]),
        one_of(&[
            "jobs = 60",
            "jobs = 60\nburst = 4\nclasses = [{share = 0.3, needs = 'gpu'}, {share = 0.1, memory = 9}]",
            "applications = 4\ncomponents = [{name = 'a', count = 6, jitter = 'uniform(0.5, 2)'}, \
             {name = 'b', count = 6, follows = 'a', needs = 'gpu'}, {count = 3, after = ['a', 'b']}]",
        ]),
    );
    text += &format!(
        "[policy]\nmail_rate = 2\nthreshold = 50\ndwell = 0\ncheck_cost = 0.01\nrefresh = {}\n\
         decision_cost = {}\nlate = '{}'\nscheduler = '{}'\nshares = '{}'\n{}\ncopies = {}\n\
         preparation = {}\ncluster_size = {}\npopulation = 4\nretry = 2\ngenerations = 2\n",
        one_of(&["0", "1"]),
        one_of(&["0", "0.1"]),
        one_of(&["reject", "run"]),
        one_of(&["genetic", "fcfs"]),
        one_of(&["equal", "weighted"]),
        one_of(&["", "capacity = 1\nfork = 0.3\ncommunicate = 0.4\ninteract = 0.3"]),
        one_of(&["1", "2", "3"]),
        one_of(&["0", "0.2"]),
        one_of(&["1", "3", "20"]),
    );
    // Whole times, so that faults coincide with each other and with arrivals and completions.
    for _ in 0..random.random_range(0..6) {
        let (at, node) = (random.random_range(0..25), random.random::<f64>());
        let until = [at + 1, at + 7].map(|until| until.to_string());
        let until = [&until[0], &until[1], &until[1], "inf"].choose(random).unwrap().to_string();
        let speed = ["", "", "", "speed = 0.2"].choose(random).unwrap();
        text += &format!(
            "[[faults]]\nnode = '1 + floor({node}*n)'\nat = {at}\nuntil = {until}\n{speed}\n"
        );
    }
    text
}

/// Asserts the invariants by `check`, and the counts once more from the table of jobs. Gives the
/// letters that were read and those that were held.
fn assert_sound(study: &Study) -> Outcome<[f64; 2]> {
    let checked = study.clone().samples(2)?.check()?;
    checked.holds().then_some(()).ok_or(checked.to_string())?;
    let row = study
        .clone()
        .show("jobs,completed,rejected,unfinished,letters,letters_held")?
        .solve()?
        .table;
    let count = |name| row.numbers(name).unwrap()[0];
    let jobs = study.jobs()?;
    let numbers: Vec<_> = (1..=count("jobs") as u32).map(f64::from).collect();
    assert_eq!(jobs.numbers("job").unwrap(), numbers);
    for fate in ["completed", "rejected", "unfinished"] {
        let listed = statuses(&jobs).iter().filter(|status| status.starts_with(fate)).count();
        assert_eq!(listed as f64, count(fate), "{fate}");
    }
    Ok([count("letters"), count("letters_held")])
}

#[test]
fn no_policy_loses_a_job_or_counts_one_twice_and_the_relay_keeps_its_order() -> Outcome {
    let cases = std::env::var("LAGFLOW_CASES").map_or(Ok(120), |cases| cases.parse())?;
    let mut mail = [0.0; 2];
    for seed in 0..cases {
        let text = random_scenario(seed);
        for policy in POLICIES {
            let study = scenario(&text, &format!("policy.name={policy}"))?.seed(seed).threads(1)?;
            let letters = assert_sound(&study)
                .unwrap_or_else(|why| panic!("{policy}, {seed}: {why}\n{text}"));
            mail = [mail[0] + letters[0], mail[1] + letters[1]];
        }
    }
    assert!(mail[0] > 10_000.0 && mail[1] > 1000.0, "too little mail to tell: {mail:?}");
    Ok(())
}

/// Places jobs at random, and forgets those of a node that fails.
#[derive(Clone)]
struct Forgetful;

impl Policy for Forgetful {
    type Message = ();

    fn arrive(&mut self, job: Job, cluster: &mut Cluster<()>) {
        let node = cluster.random_node(job);
        cluster.send(job, node);
    }

    fn recover(&mut self, _: Job, _: usize, _: &mut Cluster<()>) {}
}

#[test]
fn check_finds_a_policy_that_loses_jobs_under_faults_and_says_which_faults() -> Outcome {
    let study = scenario("cluster", "workload.jobs=500")?.policy("forgetful", Forgetful)?;
    let finding = study.check()?.findings.remove(0);
    assert_eq!(finding.verdict, Verdict::Violated);
    let found = finding.counterexample.unwrap();
    let replayed =
        found.settings.iter().try_fold(study.seed(found.seed), |it, text| it.set(text))?;
    assert!(statuses(&replayed.jobs()?).contains(&"unfinished"));
    Ok(())
}

#[test]
fn a_run_that_takes_no_time_can_be_checked() -> Outcome {
    scenario("cluster", "workload.arrivals=0 workload.jobs=3 workload.cores=2")?
        .check()?
        .assert_holds();
    Ok(())
}
