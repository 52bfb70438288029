//! Broken models and options end with the right status, and a message that says what to do.

use std::fs;

use crate::support::{assert_no_faults, lagflow, with_file};

/// What is wrong with the refusal of a command, run beside `m.lag` and two broken data files.
fn fault(statements: &str, command: &str, status: i32, phrases: &[&str]) -> Option<String> {
    let done = with_file("m.lag", format!("state x = 1\n{statements}\ntime 0..2"), |model| {
        fs::write(model.with_file_name("rates.csv"), "t,rate\n0,1\n1,many\n").unwrap();
        fs::write(model.with_file_name("net.txt"), "1 2\n3\n").unwrap();
        lagflow(model.parent().unwrap(), command.split(' '))
    });
    let is_right = done.status == Some(status)
        && phrases.iter().all(|phrase| done.stderr.contains(phrase))
        && (status == 3 || done.stdout.is_empty());
    (!is_right).then(|| format!("{statements} {command}: {:?}, {}", done.status, done.stderr))
}

fn assert_models_end(status: i32, table: &[(&str, &[&str])]) {
    assert_no_faults(
        table.iter().filter_map(|(text, phrases)| fault(text, "run m.lag", status, phrases)),
    );
}

#[test]
fn broken_models_are_refused_at_their_place() {
    assert_models_end(
        2,
        &[
            ("x' = (x", &["never closed", "m.lag:2:6"]),
            ("x' = 2 x", &["write `*`", "m.lag:2:8"]),
            ("x' = x(1 - x)", &["not a time", "`x*(…)`"]),
            ("x' = x(t + 1)", &["negative delay", "m.lag:2:6"]),
            ("x' = sin(x, 1)", &["as in `sin(x)`"]),
            ("param rate = 1; x' = rtae", &["did you mean `rate`?", "m.lag:2:22"]),
            ("x' = one + two", &["`one`", "`two`"]),
            ("", &["nothing changes the state `x`", "m.lag:1:7"]),
            ("x' = 1; x' = 2", &["two equations", "m.lag:2:9"]),
            ("state x = 2; x' = 1", &["declared twice"]),
            ("let a = b; let b = a; x' = a", &["a → b → a"]),
            ("let q[i in 1..2] = i; x' = q[3]", &["`q[3]` is out of range", "q[1] to q[2]"]),
            ("process J = poisson(-1); x' = J(t-1, t)", &["rate", "at least 0"]),
            ("graph G = ring(0); x' = nodes(G)", &["no nodes"]),
            ("graph G = ring(3); x' = G.speed[1]", &["no node attribute `speed`"]),
            ("graph G = file(\"net.txt\"); x' = nodes(G)", &["net.txt:2"]),
            ("input a = table(\"rates.csv\", \"rate\"); x' = a", &["rates.csv:3", "`many`"]),
            ("input a = table(\"no.csv\", \"rate\"); x' = a", &["no.csv", "cannot read"]),
        ],
    );
}

#[test]
fn failed_solves_give_the_cause_the_time_and_the_subject() {
    assert_models_end(
        3,
        &[
            ("x' = x^2", &["diverged at t = 1:", "`x`"]),
            ("x' = 1000*x", &["overflow at t = 0.66", "`x`"]),
            ("x' = sqrt(1 - t)", &["not finite at t = 1:", "`x`", "square root"]),
            ("x' = x(t - 1 + t^2)", &["negative delay at t = 1:", "m.lag:2"]),
            ("x' = if(x > 0, -1, 1)", &["sliding at t = 1:", "`x > 0`", "`within`"]),
            ("x' = -1/x", &["no solution past t = 0.5:", "`x`"]),
            ("state q = 0 within 0..1; x' = 1; at 1: q = 2", &["out of bounds at t = 1:", "`q`"]),
            ("state v = 0; x' = v; v' = -50; when x < 0: v = -v/2", &["accumulate at t = 0.6:"]),
        ],
    );
}

#[test]
fn broken_options_are_refused() {
    let table = [
        ("run queu", "did you mean `queue`?"),
        ("run absent.lag", "cannot read"),
        ("run queue --set tua=1", "did you mean `tau`?"),
        ("run queue --set tau=-1", "negative delay"),
        ("run queue --set c[9]=1", "from c[1] to c[4]"),
        ("run queue --set m=2.5", "must be whole"),
        ("run queue --rtol 0", "from 1e-14 to 0.1"),
        ("run queue --every 0", "above 0"),
        ("run queue --runs 0", "at least 1"),
        ("run queue --threads 0", "from 1 to 4096"),
        ("run queue --at 99", "add `--until 99`"),
        ("run queue --from 60", "after the end"),
        ("run queue --until -1", "not after the start"),
        ("run queue --method euler", "tsit5, dop853, radau"),
        ("run queue --show z", "unknown name `z`"),
        ("run queue --measure y", "one number for a whole run"),
        ("run queue --measure min(y) --at 1", "cannot go with --at"),
        ("run queue --plot a.bmp", ".svg, .png or .pdf"),
        ("run queue -o absent/a.csv", "folder does not exist"),
        ("run m.lag -o m.lag", "choose another name"),
        ("sweep queue", "nothing is varied"),
        ("sweep queue --vary tau=1:2", "no count"),
        ("sweep queue --vary tau=0:2:3:log", "cannot reach zero"),
        ("sweep queue --vary tau=1,-1", "at τ = -1"),
        ("sweep queue --vary tau=1,2 --vary tau=3,4", "twice"),
    ];
    assert_no_faults(
        table.iter().filter_map(|(command, phrase)| fault("x' = 1", command, 2, &[phrase])),
    );
}

#[test]
fn a_model_past_a_limit_is_refused_by_its_ranges() {
    let each = |count: u32, line: &str| -> String {
        (0..count).map(|number| line.replace('#', &number.to_string()) + "\n").collect()
    };
    assert_models_end(
        2,
        &[
            (&each(3, "state y#[i in 1..2700, j in 1..2700] = 0"), &["at most 20000000 states"]),
            (&each(12, "let y#[i in 1..9e6] = i*x"), &["members in all its families"]),
            ("let y[i in 1..6e6] = x; let y[i in 6000001..12e6] = x", &["12000000 members"]),
            ("let y[i in 1..9000, j in 1..i] = x", &["the limit is 10000000"]),
        ],
    );
    assert_no_faults(
        [
            ("sweep queue --vary tau=1,2 --every 1e-6", "in a sweep or an ensemble"),
            ("run queue --every 1e-6 --plot y.png", "it would show"),
            ("check queue --samples 1000000000000", "lower --samples"),
        ]
        .into_iter()
        .filter_map(|(command, phrase)| fault("", command, 2, &[phrase])),
    );
}
