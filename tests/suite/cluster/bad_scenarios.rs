//! Each mistake in a scenario or in its options is reported with its place and a remedy.

use std::fs;

use crate::support::{assert_no_faults, lagflow};

const SOUND: &str = "[[nodes]]\ncount = 4\n[network]\ntopology = 'ring(4)'\nlatency = 0.5\n\
                     [workload]\njobs = 10\narrivals = 'poisson(2)'\nwork = 'exponential(1)'\n\
                     [[faults]]\nnode = 3\nat = 1\nuntil = 2\n[policy]\nname = 'pcddb'\nmt = 3\n";

fn refusal(text: &str, command: &str, expected: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("s.toml"), text).unwrap();
    let done = lagflow(folder.path(), command.split(' '));
    let is_right =
        done.status == Some(2) && done.stderr.contains(expected) && done.stdout.is_empty();
    let is_clean = fs::read_dir(folder.path()).unwrap().count() == 1;
    (!(is_right && is_clean)).then(|| format!("{command}: no `{expected}` in {done:?}"))
}

#[test]
fn a_mistake_in_the_file_is_reported_at_its_line() {
    let mistakes = [
        ("count = 4", "cuont = 4", ":2: unknown key `cuont`; did you mean `count`?"),
        ("count = 4", "count = 4.5", ":2: `count` cannot be 4.5"),
        ("count = 4", "count = 1e12", ":2: `count` cannot be"),
        ("count = 4", "count = 0", "there are no nodes"),
        ("count = 4", "count = 5", ":4: the topology has 4 nodes, and [[nodes]] has 5"),
        ("count = 4", "count = ", "s.toml:2: "),
        ("[network]", "[netwrok]", ":3: unknown key `netwrok`; did you mean `network`?"),
        ("ring", "rng", ":4: in `topology`, this is not a graph; did you mean `ring`?"),
        ("0.5", "-0.5", ":5: `latency` cannot be -0.5"),
        ("0.5", "nan", ":5: `latency` cannot be NaN"),
        ("0.5", "'tau'", ":5: in `latency`, "),
        ("jobs = 10\n", "", "`jobs` is missing"),
        ("jobs = 10", "trace = 'none.swf'", ":8: `arrivals` cannot go with `trace`"),
        ("poisson(2)", "poisson(0)", ":8: the arguments do not fit; write poisson(RATE)"),
        ("poisson", "poison", ":8: unknown process `poison`; did you mean `poisson`?"),
        ("exponential", "exponental", ":9: in `work`, `exponental` is not a distribution; did you"),
        ("exponential(1)", "uniform(-1, 1)", ":9: `work` could come out as -1"),
        ("exponential", "exp", ":9: in `work`, `exp` is ambiguous here"),
        ("exponential", "2*exponential", "write it alone"),
        ("ring(4)", "nets/a.gml", ":4: in `topology`, this is not a graph; write one such as"),
        ("node = 3", "node = 0", ":11: `node` cannot be 0; it must be a whole number from 1 to 4"),
        ("until = 2", "until = 0.5", ":13: the fault would end at 0.5, before it begins"),
        ("pcddb", "pcdb", ":15: unknown policy `pcdb`; did you mean `pcddb`?"),
        ("mt = 3", "mt = 0.5", ":16: `mt` must be at least `lt`"),
        ("mt = 3", "choises = 3", ":16: unknown key `choises`; did you mean `choices`?"),
        ("[[nodes]]", "format = 2\n[[nodes]]", ":1: this lagflow reads scenarios of `format = 1`"),
    ];
    assert_no_faults(mistakes.into_iter().filter_map(|(right, wrong, expected)| {
        refusal(&SOUND.replace(right, wrong), "run s.toml -o out.csv", expected)
    }));
}

#[test]
fn a_mistake_in_an_option_is_reported_with_the_option() {
    let mistakes = [
        (
            "run s.toml --set network.latancy=1",
            "--set network.latancy=1: unknown key `latancy`; did",
        ),
        ("run s.toml --set latency=1", "did you mean `network.latency`?"),
        ("run s.toml --set netwrok.latency=1", "did you mean `network`?"),
        ("run s.toml --set nodes[3].count=1", "there is no number 3"),
        ("run s.toml --set network.latency.x=1", "there is no `x` within"),
        ("run s.toml --set workload.trace=none.swf", "cannot read the file"),
        ("run cluster --set lod=1", "did you mean `load`?"),
        ("run mpiba", "did you mean `mpiab`?"),
        ("sweep s.toml --vary network.latency=1,-1", "`latency` cannot be -1"),
        ("sweep s.toml --vary policy.name=random,nope", "unknown policy `nope`"),
        ("sweep s.toml --vary policy.mt=2,3 --vary policy.mt=4", "is given values twice"),
        ("sweep s.toml --vary policy.mt=2,3 --jobs j.csv", "the table of jobs is of one run"),
        ("run s.toml --measure a=mean_respons", "did you mean `mean_response`?"),
        ("run s.toml --every 1 --show lod", "did you mean `load`?"),
        ("run s.toml --every 1 --runs 3", "add --until"),
        ("run s.toml --from 5 --until 2", "--until cannot be 2"),
        ("run s.toml --jobs s.toml", "is read or written by this command already"),
        ("run queue --jobs j.csv", "needs a scenario"),
        ("stability s.toml", "stability needs equations"),
        ("check s.toml --property converges", "cannot be asked of a scenario"),
    ];
    assert_no_faults(
        mistakes.into_iter().filter_map(|(command, expected)| refusal(SOUND, command, expected)),
    );
}
