//! Small schedules, worked out in the tests.

use super::{POLICIES, metric, scenario, statuses, with_log};
use crate::support::{Outcome, assert_near};

#[test]
fn the_metrics_match_a_schedule_worked_out_here() -> Outcome {
    // Node 1 runs job 1 over 0..4 and job 3 over 4..6. Node 2, twice as fast, runs job 2 over 1..2
    // and job 4 over 7..8.
    let log = "arrival,work,deadline\n0,4,5\n1,2,4\n2,2,5\n7,2,12";
    let text = "[[nodes]]\n[[nodes]]\nspeed = 2\n[policy]\nname = 'round-robin'";
    let (study, _folder) = with_log(text, log)?;
    let table = study.solve()?.table;
    let names = "jobs,completed,rejected,unfinished,makespan,mean_response,p95_response,\
                 advance_time,utilization,balance,migrations,messages";
    assert_eq!(table.names().join(","), names);
    // ε = (1 + 2 - 1 + 4)/4. The busy shares are 6/8 and 2/8, so v = 1/2, d = 1/4 and β = 1/2.
    let expected = [4.0, 4.0, 0.0, 0.0, 8.0, 2.5, 4.0, 1.5, 0.5, 0.5, 0.0, 4.0];
    for (name, expected) in table.names().iter().zip(expected) {
        assert_near(name, table.numbers(name).unwrap()[0], expected, 1e-14);
    }
    assert_eq!(metric(&study, "speedup")?, [10.0 / 8.0]);
    assert_eq!(metric(&study, "late")?, [1.0]);
    assert_eq!(study.jobs()?.numbers("start").unwrap(), [0.0, 1.0, 4.0, 7.0]);

    let series = study.clone().at("1.5,3,6.5")?.solve()?.table;
    assert_eq!(series.numbers("load[1]").unwrap(), [1.0, 2.0, 0.0]);
    assert_eq!(series.numbers("q[1]").unwrap(), [2.0, 0.0, 0.0]);
    assert_eq!(series.numbers("q[2]").unwrap(), [0.0, 1.0, 0.0]);

    // From 2 to 5 only job 3 arrives, and node 1 alone is busy.
    let window = study.from(2.0)?.until(5.0)?;
    for (name, expected) in
        [("jobs", 1.0), ("unfinished", 1.0), ("utilization", 0.5), ("balance", 0.0)]
    {
        assert_eq!(metric(&window, name)?, [expected], "{name}");
    }
    Ok(())
}

#[test]
fn each_message_takes_the_latency_and_a_job_its_size_over_the_bandwidth() -> Outcome {
    let lone = "workload.jobs=1 workload.arrivals=0 workload.work=1 workload.size=6 \
                network.latency=10 network.bandwidth=2 nodes.count=2";
    // A probe goes out and back before the job. PCDDB's start-up node takes the job itself.
    for (policy, response) in [
        ("random", 14.0),
        ("centralized policy.decision_cost=0.5", 14.5),
        ("mpiab", 14.0),
        ("farmer-worker policy.preparation=2", 16.0),
        ("shortest-queue", 34.0),
        ("shortest-queue policy.refresh=1", 14.0),
        ("pcddb workload.origin=2", 14.0),
        ("work-stealing", 1.0),
    ] {
        let study = scenario("cluster", &format!("{lone} policy.name={policy}"))?;
        assert_eq!(metric(&study, "mean_response")?, [response], "{policy}");
    }
    // The front end hangs on node 1, and node 5 of a ring of 8 is four links further.
    let far = "nodes=[{count=4},{count=1,offers='x'},{count=3}] workload.needs=x policy.name=random \
               network.topology=ring(n) network.routed=true";
    let study = scenario("cluster", &format!("{lone} {far}"))?;
    assert_eq!(
        (metric(&study, "mean_response")?, metric(&study, "messages")?),
        (vec![54.0], vec![5.0])
    );
    Ok(())
}

#[test]
fn a_failure_restarts_a_job_and_a_slow_spell_stretches_it() -> Outcome {
    let lone = "workload.jobs=1 workload.arrivals=0 workload.work=10 nodes.count=1";
    for policy in POLICIES {
        for (trouble, end) in [
            ("faults=[{node=1,at=4,until=7}]", 17.0),
            ("faults=[{node=1,at=4,until=8,speed=0.5}]", 12.0),
            ("nodes.joins=3", 13.0),
            ("outside={off=6,on=100,processes=3}", 22.0),
        ] {
            let study = scenario("cluster", &format!("{lone} {trouble} policy.name={policy}"))?;
            assert_eq!(metric(&study, "makespan")?, [end], "{policy} with {trouble}");
        }
    }
    Ok(())
}

#[test]
fn a_job_that_no_node_can_serve_is_rejected_with_its_cause() -> Outcome {
    let log = "arrival,work,cores,memory,needs\n0,1,3,,\n0,1,1,9,\n0,1,1,,tpu\n0,1,2,,GPU\n0,1,1,,gpu\n\
               2,5,1,,gpu\n9,1,1,,gpu\n9,1,2,8,";
    let text = "[[nodes]]\ncores = 2\nmemory = 8\n[[nodes]]\nmemory = 4\noffers = ['gpu']\n\
                [[faults]]\nnode = 2\nat = 4";
    let (study, _folder) = with_log(text, log)?;
    for policy in POLICIES {
        let jobs = study.clone().set(&format!("policy.name={policy}"))?.jobs()?;
        let expected = [
            "rejected: no node has enough cores",
            "rejected: no node has enough memory",
            "rejected: no node offers what it needs",
            "rejected: no one node has the cores, memory and services that it needs",
            "completed",
            "rejected: every node that could serve it has failed",
            "rejected: every node that could serve it has failed",
            "completed",
        ];
        assert_eq!(statuses(&jobs), expected, "{policy}");
    }
    Ok(())
}

#[test]
fn a_task_waits_for_its_inputs_and_shares_their_rejection() -> Outcome {
    let text = "[[nodes]]\ncores = 50\n[workload]\nwork = 'uniform(1, 9)'\ncomponents = [\
                {name = 'a', count = 5}, {name = 'b', count = 5, follows = 'a'}, \
                {name = 'c', after = ['a', 'b']}, {name = 'd', needs = 'none'}, {after = ['c', 'd']}]";
    for policy in POLICIES {
        let jobs = scenario(text, &format!("policy.name={policy}"))?.jobs()?;
        let [start, end] = ["start", "end"].map(|name| jobs.numbers(name).unwrap());
        assert_eq!((&start[..5], &start[5..10]), (&[0.0; 5][..], &end[..5]), "{policy}");
        assert_eq!(start[10], end[..10].iter().copied().fold(0.0, f64::max), "{policy}");
        assert_eq!(statuses(&jobs)[12], "rejected: one of its inputs was rejected");
    }
    Ok(())
}

#[test]
fn static_placement_follows_the_power_of_the_nodes() -> Outcome {
    let settings = "nodes=[{speed=3},{count=2,cores=3}] workload.jobs=900 policy.name=static";
    let nodes = scenario("cluster", settings)?.jobs()?.numbers("node").unwrap();
    for node in [1.0, 2.0, 3.0] {
        assert!(nodes.iter().filter(|&&it| it == node).count().abs_diff(300) <= 3);
    }
    Ok(())
}

#[test]
fn jobs_that_arrive_together_each_get_an_idle_node() -> Outcome {
    let all_at_once =
        "workload.arrivals=0 workload.work=1 policy.choices=32 policy.mt=1 policy.cluster_size=32";
    for jobs in ["workload.jobs=32", "workload={components=[{count=32,work=1}]}"] {
        for policy in [
            "farmer-worker",
            "mpiab",
            "pcddb",
            "round-robin",
            "static",
            "centralized",
            "shortest-queue",
        ] {
            let study = scenario("cluster", &format!("{all_at_once} {jobs} policy.name={policy}"))?;
            assert_eq!(metric(&study, "makespan")?, [1.0], "{policy} with {jobs}");
        }
    }
    Ok(())
}

#[test]
fn work_leaves_a_lone_origin_and_one_that_is_cut_off() -> Outcome {
    let stealing =
        "policy.name=work-stealing policy.retry=0.01 workload.origin=1 load=0.5 workload.jobs=2000";
    assert!(metric(&scenario("cluster", stealing)?, "mean_response")?[0] < 2.0);
    let cut_off = "policy.name=oscillation network.topology=ring(n) workload.jobs=500 faults[1]={node=5,count=3,at=1}";
    assert_eq!(metric(&scenario("cluster", cut_off)?, "completed")?, [500.0]);
    Ok(())
}

#[test]
fn a_warm_up_past_the_end_leaves_nothing() -> Outcome {
    assert_eq!(metric(&scenario("cluster", "workload.jobs=10")?.from(1000.0)?, "messages")?, [0.0]);
    Ok(())
}
