//! The hand-written baselines: `plain CASE ARGUMENT... SETTING` prints the answer, a number on each line.
//! The setting is the tolerance, or for a random case the seed.

mod cluster;
mod dopri;
mod models;
mod random;
mod rodas;

use cluster::Policy;
use random::Random;
use std::io::{BufWriter, Write, stdout};

fn parse<T: std::str::FromStr>(text: &str) -> T {
    text.parse().unwrap_or_else(|_| panic!("`{text}` is not a number"))
}

/// Solves at each point of `FIRST:LAST:COUNT`.
fn sweep<const N: usize>(range: &str, solve: impl FnMut(f64) -> [f64; N]) -> Vec<f64> {
    let parts: Vec<f64> = range.split(':').map(parse).collect();
    let [first, last, count] = parts[..] else { panic!("`{range}` is not FIRST:LAST:COUNT") };
    let point = |i| first + (last - first) * i as f64 / (count - 1.);
    (0..count as usize).map(point).flat_map(solve).collect()
}

fn policy(name: &str) -> Policy {
    match name {
        "random" => Policy::Random,
        "round-robin" | "static" => Policy::RoundRobin,
        "shortest-queue" => Policy::ShorterOfTwo,
        "centralized" => Policy::Shortest,
        "work-stealing" => Policy::Stealing,
        _ => panic!("unknown policy `{name}`"),
    }
}

fn main() -> std::io::Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (setting, words) = words.split_last().expect("usage: plain CASE ARGUMENT... SETTING");
    let tolerance: f64 = parse(setting);
    let answer = match *words {
        ["exp-log", range] => sweep(range, |x| models::routing(x, 0., tolerance, |_| ())),
        ["exp-log-delay", range] => sweep(range, |x| models::routing(x, 1., tolerance, |_| ())),
        ["switches", range] => sweep(range, |x| models::overflow(x, tolerance)),
        ["events", range] => sweep(range, |x| models::scaling(x, tolerance)),
        ["state-delay", range] => sweep(range, |x| models::admission(x, tolerance)),
        ["stiff", range] => sweep(range, |x| models::dispatch(x, tolerance)),
        ["measures", range] => sweep(range, |x| models::measures(x, 1., tolerance)),
        ["noise", range, runs, tolerance] => {
            let (runs, tolerance, mut random) =
                (parse(runs), parse(tolerance), Random(parse(setting)));
            sweep(range, |k| models::bursts(k, runs, tolerance, &mut random))
        }
        ["graph", file] => models::diffusion(&std::fs::read_to_string(file)?, tolerance),
        ["check", cases, limit] => {
            Vec::from_iter(models::check(parse(cases), parse(limit), tolerance))
        }
        ["cluster", name, nodes, jobs] => {
            let (n, seed): (usize, u64) = (parse(nodes), parse(setting));
            let jobs = cluster::poisson_jobs(parse(jobs), 0.8 * n as f64, Random(seed));
            vec![cluster::mean_response(jobs, n, policy(name), Random(!seed))]
        }
        ["swf", file, nodes] => {
            let log = std::fs::read_to_string(file)?;
            let jobs = cluster::logged_jobs(&log);
            vec![cluster::mean_response(jobs, parse(nodes), Policy::RoundRobin, Random(0))]
        }
        _ => panic!("unknown case {words:?}"),
    };
    let mut out = BufWriter::new(stdout().lock());
    answer.iter().try_for_each(|value| writeln!(out, "{value}"))?;
    out.flush()
}
