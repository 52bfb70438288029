//! The mechanisms of the five published systems, and what each is meant to show.

use super::{metric, scenario, statuses, with_log};
use crate::support::{Outcome, assert_near, built_in};

#[test]
fn an_agent_leaves_a_host_only_after_the_dwell_and_keeps_its_progress() -> Outcome {
    // Both agents start on host 1, which is checked at 1, 2, … Host 2 joins at 0.2, idle.
    let text = "[[nodes]]\ncores = 2\n[[nodes]]\ncores = 2\njoins = 0.2\n[workload]\njobs = 2\n\
                arrivals = 0\nwork = 10\n[policy]\nname = 'mpiab'\nthreshold = 50\n\
                check_interval = 1\ndwell = 3";
    let moved_by = |settings: &str, time: f64| -> Outcome<f64> {
        Ok(metric(&scenario(text, settings)?.until(time)?, "migrations")?[0])
    };
    assert_eq!([moved_by("", 3.9)?, moved_by("", 4.1)?, moved_by("", 20.0)?], [0.0, 1.0, 1.0]);
    assert_eq!(moved_by("policy.threshold=55", 20.0)?, 0.0, "two agents are a load of 54.5%");
    assert_eq!(metric(&scenario(text, "")?, "makespan")?, [10.0]);
    // Twelve checks of 0.2 hold them up.
    let checked = scenario(text, "policy.migrate=false policy.check_cost=0.2")?;
    assert_near("the end", metric(&checked, "makespan")?[0], 12.4, 1e-12);
    Ok(())
}

#[test]
fn migration_beats_placing_once_and_the_best_check_interval_is_neither_short_nor_long() -> Outcome {
    let study = scenario("mpiab", "")?.runs(4)?;
    let means = metric(&study.clone().vary("policy.migrate=false,true")?, "mean_response")?;
    assert!(means[1] < 0.9 * means[0], "{means:?}");
    let means = metric(&study.vary("policy.check_interval=0.4,4,40")?, "mean_response")?;
    assert!(means[1] < 0.9 * means[0].min(means[2]), "{means:?}");
    Ok(())
}

#[test]
fn the_genetic_scheduler_finds_the_best_schedule_of_a_small_case() -> Outcome {
    // On three processors that are busy until 1, the two narrow jobs fit beside the two wide ones.
    let log = "arrival,work,cores\n0,1,3\n0,4,2\n0,4,2\n0,1,3\n0,4,1\n0,4,1";
    let (study, _folder) = with_log("[[nodes]]\ncores = 3\n[policy]\nname = 'grid-agents'", log)?;
    assert_eq!(metric(&study.vary("policy.scheduler=fcfs,genetic")?, "makespan")?, [14.0, 10.0]);
    Ok(())
}

#[test]
fn a_moldable_task_gets_the_processors_that_end_it_soonest() -> Outcome {
    // 0.1 + 0.9/k + 0.1(k - 1) is least at k = 3.
    let settings = "nodes.count=1 nodes.cores=16 workload.jobs=1 workload.arrivals=0 workload.work=10 \
                    workload.serial=0.1 workload.overhead=0.1 policy.name=grid-agents policy.scheduler=fcfs";
    assert_near("the end", metric(&scenario("cluster", settings)?, "makespan")?[0], 6.0, 1e-12);
    Ok(())
}

#[test]
fn discovery_goes_up_and_down_the_tree_and_fails_at_the_root() -> Outcome {
    // Nodes 2 and 3 are the root's children. Only node 3 is fast.
    let text = "[[nodes]]\ncount = 2\n[[nodes]]\nspeed = 4\n[policy]\nname = 'grid-agents'";
    let log = "arrival,work,deadline,origin\n0,8,9,2\n100,8,103,2\n200,8,201,2";
    let (study, _folder) = with_log(text, log)?;
    let jobs = study.jobs()?;
    assert_eq!(jobs.numbers("node").unwrap()[..2], [2.0, 3.0]);
    assert_eq!(jobs.numbers("moves").unwrap(), [0.0, 2.0, 1.0]);
    assert_eq!(statuses(&jobs)[2], "rejected: discovery found no resource that meets its deadline");
    assert_eq!(study.set("policy.late=run")?.jobs()?.numbers("end").unwrap()[2], 202.0);
    Ok(())
}

#[test]
fn the_three_measures_rise_with_the_genetic_scheduler_and_again_with_agents() -> Outcome {
    let stage = |settings| -> Outcome<[f64; 3]> {
        let table = scenario("grid-agents", settings)?.runs(6)?.solve()?.table;
        Ok(["advance_time", "utilization", "balance"].map(|name| table.numbers(name).unwrap()[0]))
    };
    let stages = [
        stage("policy.agents=false policy.scheduler=fcfs")?,
        stage("policy.agents=false")?,
        stage("")?,
    ];
    assert!(
        (0..3).all(|it| stages[0][it] < stages[1][it] && stages[1][it] < stages[2][it]),
        "{stages:?}"
    );
    Ok(())
}

#[test]
fn many_tasks_follow_the_equations_of_load_flow() -> Outcome {
    let tasks = scenario("oscillation", "tasks=40000")?
        .until(10.0)?
        .every(0.05)?
        .show("load")?
        .solve()?
        .table;
    let flow = built_in("load-flow", "load=40000 K=2000")?.until(10.0)?.every(0.05)?.solve()?.table;
    for node in 1..=2 {
        let [counted, solved] = [(&tasks, "load"), (&flow, "x")]
            .map(|(it, name)| it.numbers(&format!("{name}[{node}]")).unwrap());
        // A count of some 20,000 scatters by about 100.
        let gap = counted.iter().zip(solved).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        assert!(counted.len() == 201 && gap < 450.0, "{gap}");
    }
    Ok(())
}

#[test]
fn excess_goes_only_to_neighbours_and_weighted_shares_avoid_full_ones() -> Outcome {
    let ring =
        "nodes.count=9 network.topology=ring(n) tasks=600 workload.work=1000 policy.capacity=100";
    // Nothing has had the time for a second link.
    let early = scenario("oscillation", ring)?.at("1.99")?.show("load")?.solve()?.table;
    let loads: Vec<_> = early.rows().flatten().skip(1).map(|cell| cell.number().unwrap()).collect();
    assert!(loads[1] >= 100.0 && loads[8] >= 100.0 && loads[2..8] == [0.0; 6], "{loads:?}");
    let study = scenario("oscillation", ring)?.vary("policy.shares=equal,weighted")?;
    let moves = metric(&study, "migrations")?;
    assert!(moves[1] < 0.6 * moves[0], "{moves:?}");
    Ok(())
}

#[test]
fn processes_fork_merge_and_change_their_demand() -> Outcome {
    let base = "nodes.count=1 nodes.cores=50 workload.jobs=4000 workload.arrivals=poisson(10) policy.name=oscillation";
    let with = |settings: &str| scenario("cluster", &format!("{base} {settings}"));
    // Each child may fork in turn, which makes 1/(1 - 0.5) processes of each.
    assert_near("jobs", metric(&with("policy.fork=0.5")?, "jobs")?[0], 8000.0, 0.04);
    // Halfway through on average, a new demand of mean 1 replaces the rest.
    assert_near("response", metric(&with("policy.interact=1")?, "mean_response")?[0], 1.5, 0.03);
    // Two that communicate end together, and take as long as one after the other.
    let pair = with("workload.jobs=2 workload.arrivals=0 workload.work=10 policy.communicate=1")?;
    let ends = pair.jobs()?.numbers("end").unwrap();
    assert!(ends[0] == ends[1] && ends[0] > 10.0, "{ends:?}");
    assert_near("work", metric(&pair, "utilization")?[0] * 50.0 * ends[0], 20.0, 1e-12);
    Ok(())
}

#[test]
fn the_dispatcher_takes_the_scarcest_then_the_longest_and_the_first_result_counts() -> Outcome {
    let text = "[[nodes]]\noffers = 'rare'\n[[nodes]]\n[workload]\napplications = 2\narrivals = 100\n\
                components = [{work = 1}, {work = 2}, {work = 4}, {work = 3, needs = 'rare'}]\n\
                [policy]\nname = 'farmer-worker'\ncopies = 1";
    let starts = scenario(text, "")?.jobs()?.numbers("start").unwrap();
    assert_eq!(starts, [0.0, 1.0, 3.0, 0.0, 104.0, 103.0, 100.0, 100.0]);

    // The worker with the lone subtask slows to a crawl, and its copy ends first.
    let slowed = "nodes.count=2 workload.jobs=1 workload.arrivals=0 workload.work=10 \
                  faults=[{node=1,at=1,speed=0.1}] policy.name=farmer-worker";
    let study = scenario("cluster", slowed)?.vary("policy.copies=1,2")?;
    assert_eq!(metric(&study, "makespan")?, [91.0, 10.0]);
    assert_eq!(
        (metric(&study, "completed")?, metric(&study, "duplicates")?),
        (vec![1.0; 2], vec![0.0, 1.0])
    );
    Ok(())
}

#[test]
fn the_nightly_suite_finishes_while_one_able_worker_survives_and_sooner_than_in_arrival_order()
-> Outcome {
    let study = scenario("farmer-worker", "nights=2")?;
    let completed = metric(&study.clone().vary("failed=0:8:9")?, "completed")?;
    assert!(completed[..8] == [192.0; 8] && completed[8] < 192.0, "{completed:?}");
    let ends = metric(&study.vary("policy.selection=scarcest,arrival")?.runs(8)?, "makespan")?;
    assert!(ends[0] - 1440.0 < 0.8 * (ends[1] - 1440.0), "{ends:?}");
    Ok(())
}

#[test]
fn a_node_takes_up_to_mt_for_each_core_and_asks_again_below_lt() -> Outcome {
    let text = "nodes = [{cores = 2}, {cores = 4}]\n[workload]\ncomponents = [{count = 100, work = 1}]\n\
                [policy]\nname = 'pcddb'\nlt = 1\nmt = 3";
    let series = scenario(text, "")?.at("0.5,1.5,2.5")?.solve()?.table;
    assert_eq!(series.numbers("load[1]").unwrap(), [6.0, 4.0, 2.0]);
    assert_eq!(series.numbers("load[2]").unwrap(), [12.0, 8.0, 4.0]);
    assert_eq!(series.numbers("y").unwrap(), [82.0; 3]);
    Ok(())
}

#[test]
fn clusters_formed_by_broadcast_are_compact() -> Outcome {
    let torus = "nodes=[{count=64,offers='gpu'}] network.topology=torus(8,8) network.routed=true policy.cluster_size=8";
    let study = scenario("pcddb", torus)?.vary("policy.clustering=broadcast,random")?.runs(4)?;
    let traffic = metric(&study, "messages")?;
    assert!(traffic[0] < 0.7 * traffic[1], "{traffic:?}");
    Ok(())
}
