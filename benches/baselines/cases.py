"""The cases, and their table: cases.py LAGFLOW DIR [CASE...]

DIR holds the models and the compiled `plain`. A case takes a size, checks that lagflow and the
baseline agree at that size, and gives the pair of jobs to time.
"""

import json
import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import tools
from timing import (
    TOLERANCES,
    Disagreement,
    Pair,
    columns,
    loosest,
    numbers,
    output,
    require,
    require_close,
    require_likely,
    seconds,
)

LOOP = "Rust loop"
SIMPLE = ["random", "round-robin", "static", "shortest-queue", "centralized", "work-stealing"]
ELABORATE = ["mpiab", "grid-agents", "oscillation", "farmer-worker", "pcddb"]
SIGNATURES = {"svg": b"<svg", "png": b"\x89PNG", "pdf": b"%PDF"}


def lagflow(arguments: str) -> str:
    return f"./lagflow {arguments} --threads 1"


def at_like_error(size: str, arguments: str, names: str, plain: str) -> Pair:
    """Gives each side the loosest tolerance at which it agrees with a tight solve."""

    def command(tolerance: str) -> str:
        return lagflow(f"{arguments} --rtol {tolerance} --atol {tolerance}")

    reference = numbers(f"./plain {plain} 1e-11")
    ours = loosest(TOLERANCES, lambda tolerance: columns(command(tolerance), names), reference)
    theirs = loosest(TOLERANCES, lambda setting: numbers(f"./plain {plain} {setting}"), reference)
    return Pair(size, command(ours), LOOP, f"./plain {plain} {theirs}")


def sweep(case: str, model: str, vary: str, names: str, points: int) -> Pair:
    arguments = f"sweep {model} --vary {vary}:{points} --show {names}"
    plain = f"{case} {vary.split('=')[1]}:{points}"
    return at_like_error(f"{points:,} points", arguments, names, plain)


def measures(points: int) -> Pair:
    wanted = "--measure 'low=min(x[1])' --measure 'high=max(x[1])' --measure 'level=mean(x[1])'"
    arguments = f"sweep routing.lag --vary lambda=2:6:{points} {wanted}"
    return at_like_error(
        f"{points:,} points", arguments, "low,high,level", f"measures 2:6:{points}"
    )


def noise(runs: int) -> Pair:
    options = f"--runs {runs} --show a,b --rtol 1e-5 --atol 1e-5"
    command = lagflow(f"sweep bursts.lag --vary k=0.2:1:4 {options}")
    plain = f"./plain noise 0.2:1:4 {runs} 1e-5"
    require_likely(columns(command, "a,b"), plain)
    return Pair(f"4 points × {runs:,} runs", command, LOOP, f"{plain} 1")


def graph(nodes: int) -> Pair:
    file = tools.network(nodes, "edges")
    arguments = f"""run diffusion.lag --set 'G=file("{file}")' --at 20 --show x"""
    return at_like_error(f"{nodes:,} nodes", arguments, "x", f"graph {file}")


def check(limit: float, samples: int) -> Pair:
    options = f"--property 'always x[1] < {limit}' --samples {samples} --json"
    command = lagflow(f"check routing.lag {options}")
    [report] = json.loads(output(command))["properties"]
    plain = f"./plain check {max(samples, report['cases'])} {limit} 1e-7"
    threshold = numbers(plain)
    require(report["verdict"] == ("violated" if threshold.size else "held"), "the verdicts differ")
    found = [each["value"] for each in report["thresholds"] if each["parameter"] == "λ"]
    require_close(np.array(found), threshold)
    return Pair(f"{samples:,} samples", command, f"{LOOP}, with no search (floor)", plain)


def stability(side: int) -> Pair:
    command = lagflow(f"stability admission.lag --vary k=0.2:2:{side} --vary tau=0.5:3:{side}")
    chart = partial(tools.growth_chart, np.linspace(0.2, 2, side), np.linspace(0.5, 3, side))
    growth = columns(command, "growth")
    degree = loosest(map(str, range(3, 20)), lambda degree: chart(int(degree)), growth)
    return Pair(f"{side} × {side}", command, "NumPy", partial(chart, int(degree)))


def cluster(policy: str, jobs: int) -> Pair:
    nodes = 16 if jobs <= 10_000 else 256
    size = f"{jobs:,} jobs, {nodes} nodes"
    options = f"--set policy.name={policy} --set servers={nodes} --set workload.jobs={jobs}"
    command = lagflow(f"run farm.toml {options} --show mean_response,completed")
    response, completed = columns(command, "mean_response,completed")
    require(completed == jobs, f"{completed:.0f} jobs were completed")
    if policy in ELABORATE:
        floor = f"./plain cluster shortest-queue {nodes} {jobs} 1"
        return Pair(size, command, f"{LOOP} of shortest-queue (floor)", floor)
    plain = f"./plain cluster {policy} {nodes} {jobs}"
    require_likely(response, plain)
    return Pair(size, command, LOOP, f"{plain} 1")


def trajectory(rows: int, file: str) -> str:
    """The command that writes five columns, of a solve that takes next to no time."""
    return lagflow(f"run routing.lag --set tau=2 --every {30 / rows} --show x -o {file}")


def write_table(extension: str, rows: int) -> Pair:
    read, file = tools.READ_TABLE[extension], f"pyarrow.{extension}"
    for each in tools.READ_TABLE:
        output(trajectory(rows, f"table.{each}"))
    table = tools.READ_TABLE["parquet"]("table.parquet")
    write = partial(tools.WRITE_TABLE[extension], table, file)
    write()
    require(read(file).equals(read(f"table.{extension}")), "the files hold different numbers")
    return Pair(f"{rows:,} rows", trajectory(rows, f"table.{extension}"), "pyarrow", write)


def read_table(extension: str, rows: int) -> Pair:
    file = f"pyarrow-{rows}.{extension}"
    output(trajectory(rows, "table.parquet"))
    tools.WRITE_TABLE[extension](tools.READ_TABLE["parquet"]("table.parquet"), file)
    command = f"./lagflow plot {file} -o read.svg"
    output(command)
    output("./lagflow plot table.parquet -o own.svg")
    require(Path("read.svg").read_bytes() == Path("own.svg").read_bytes(), "the figures differ")
    read = partial(tools.READ_TABLE[extension], file)
    return Pair(f"{rows:,} rows", command, "pyarrow, with no figure (floor)", read)


def figure(extension: str, rows: int) -> Pair:
    source, file = f"table-{rows}.parquet", f"figure.{extension}"
    output(trajectory(rows, source))
    command = f"./lagflow plot {source} --size 89x60mm -o {file}"
    output(command)
    require(SIGNATURES[extension] in Path(file).read_bytes()[:200], f"{file} is of another format")
    draw = partial(tools.draw, source, f"matplotlib.{extension}")
    return Pair(f"{rows:,} rows", command, "Matplotlib", draw)


def read_graph(extension: str, nodes: int) -> Pair:
    file = tools.network(nodes, extension)
    command = lagflow(f"""run census.lag --set 'G=file("{file}")' --at 1""")
    read = partial(tools.READ_GRAPH[extension], file)
    squares = sum(degree**2 for _, degree in read().degree)
    require(columns(command, "squares") == squares, "the degrees differ")
    return Pair(f"{nodes:,} nodes", command, "NetworkX", read)


def read_log(jobs: int) -> Pair:
    file = tools.log(jobs, 16)
    command = lagflow(f"run farm.toml --set workload.trace={file} --show mean_response")
    plain = f"./plain swf {file} 16 0"
    require_close(columns(command, "mean_response"), numbers(plain))
    return Pair(f"{jobs:,} jobs", command, LOOP, plain)


SWEEPS = {
    "exp-log": ("routing.lag --set tau=0 --at 2,30", "lambda=2:6", "x"),
    "exp-log-delay": ("routing.lag --at 2,30", "lambda=2:6", "x"),
    "switches": ("overflow.lag", "lambda=2:3", "front,spare"),
    "events": ("scaling.lag", "lambda=1.2:1.8", "q,cost"),
    "state-delay": ("admission.lag", "k=0.2:1.5", "rate,q"),
    "stiff": ("dispatch.lag", "lambda=0.2:0.7", "waiting,busy,retrying"),
}
ROWS = (1_000, 200_000)
CASES: dict[str, tuple[Callable[[int], Pair], tuple[int, ...]]] = {
    **{name: (partial(sweep, name, *how), (20, 1_000)) for name, how in SWEEPS.items()},
    "measures": (measures, (20, 1_000)),
    "noise": (noise, (25, 1_000)),
    "graph": (graph, (100, 10_000)),
    "check-held": (partial(check, 100), (64, 2_048)),
    "check-violated": (partial(check, 3), (256,)),
    "stability": (stability, (5, 50)),
    **{name: (partial(cluster, name), (5_000, 200_000)) for name in SIMPLE + ELABORATE},
    **{f"write-{name}": (partial(write_table, name), ROWS) for name in tools.WRITE_TABLE},
    **{f"read-{name}": (partial(read_table, name), ROWS) for name in tools.READ_TABLE},
    **{name: (partial(figure, name), ROWS) for name in SIGNATURES},
    **{name: (partial(read_graph, name), (100, 5_000)) for name in tools.READ_GRAPH},
    "swf": (read_log, (1_000, 200_000)),
}


def row(name: str, pair: Pair) -> str:
    ours, theirs = seconds(pair.command), seconds(pair.baseline)
    print(f"{name}: {pair.command}", file=sys.stderr)
    if isinstance(pair.baseline, str):
        print(f"{name}: {pair.baseline}", file=sys.stderr)
    times = f"{ours * 1e3:.1f} ms | {pair.label}, {theirs * 1e3:.1f} ms"
    return f"| {name} | {pair.size} | {times} | {theirs / ours:.2f} |"


def main() -> None:
    binary, folder, *names = sys.argv[1:]
    if unknown := [name for name in names if name not in CASES]:
        sys.exit(f"unknown case {', '.join(unknown)}; the cases are {', '.join(CASES)}")
    if not (found := shutil.which(binary)):
        sys.exit(f"{binary} is not a program")
    # A copy, so that a build during the run does not change what is timed.
    shutil.copy(found, Path(folder) / "lagflow")
    os.chdir(folder)

    print("| Case | Size | lagflow | Baseline | Speed-up |\n|---|---|---|---|---|")
    failed = False
    for name in names or CASES:
        case, sizes = CASES[name]
        for size in sizes:
            try:
                print(row(name, case(size)), flush=True)
            except Disagreement as complaint:
                print(f"| {name} | {size:,} | | Failed: {complaint} | |", flush=True)
                failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
