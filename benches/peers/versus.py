"""Times lagflow beside the fastest peer: versus.py LAGFLOW SOLVER DIR [WORKLOAD...]

SOLVER is the built benches/mackey_glass.rs, and DIR is where install.sh put the peers. Each tool
runs on one core, at the loosest tolerance that meets the workload's error target. A machine's speed
drifts, so lagflow and the fastest peer take turns, and each keeps its best time.
"""

import csv
import io
import math
import os
import platform
import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
Rows = list[dict[str, str]]


def reference(name: str) -> Rows:
    return list(csv.DictReader((HERE / "reference" / f"{name}.csv").read_text().splitlines()))


def error(got: str, want: str) -> float:
    gap = abs(float(got) - float(want)) / (1 + abs(float(want)))
    return math.inf if math.isnan(gap) else gap


def sweep_error(rows: Rows, name: str, point: Callable[[dict], int], times: range) -> float:
    worst = 0.0
    for wanted in reference(name):
        for key in (k for k in wanted if "@" in k):
            variable, time = key.split("@")
            column = f"q[{variable[1]}]" if variable[0] == "q" else variable
            row = rows[point(wanted) * len(times) + times.index(int(time))]
            worst = max(worst, error(row[column], wanted[key]))
    return worst


def torus_error(rows: Rows, n: int) -> float:
    table = reference("torus_flow_100")
    hops = [min(i, n - i, 50) for i in range(n)]
    return max(
        error(rows[-1][f"x[{i * n + j + 1}]"], table[hops[i]][f"col{hops[j]}"])
        for i in range(n)
        for j in range(n)
    )


class Workload(NamedTuple):
    command: str
    units: int  # points, runs or jobs in one command
    error: Callable[[Rows], float]
    target: float
    has_tolerance: bool = True


def at(times: range) -> str:
    return "--at " + ",".join(map(str, times))


QUEUE, LORENZ, MACKEY = range(5, 51, 5), range(1, 11), range(10, 501, 10)
WORKLOADS = {
    "queue_sweep": Workload(
        f"sweep queue_sweep.lag --vary tau=0.05:1:32 --vary lam=0.05:0.95:32 --show q {at(QUEUE)}",
        1024,
        lambda rows: sweep_error(
            rows, "queue_sweep", lambda r: 32 * int(r["tau_index"]) + int(r["lam_index"]), QUEUE
        ),
        1e-6,
    ),
    "lorenz_sweep": Workload(
        f"sweep lorenz_sweep.lag --vary rho=0:21:4096 {at(LORENZ)}",
        4096,
        lambda rows: sweep_error(rows, "lorenz_sweep", lambda r: int(r["rho_index"]), LORENZ),
        1e-8,
    ),
    "torus_flow_100": Workload(
        "run torus_flow.lag --set n=100 --at 20 --show x",
        1,
        lambda rows: torus_error(rows, 100),
        1e-6,
    ),
    "torus_flow_316": Workload(
        "run torus_flow.lag --set n=316 --at 20 --show x",
        1,
        lambda rows: torus_error(rows, 316),
        1e-6,
    ),
    "queue_ssa": Workload(
        "run queue_ssa.lag --mode exact --runs 200 --at 100 --show y",
        200,
        lambda rows: error(rows[-1]["mean"], "507.9"),
        0.016,
        False,
    ),
    "jsq2": Workload(
        "run jsq2.toml", 200_000, lambda rows: error(rows[0]["mean_response"], "2.64"), 0.045, False
    ),
    "cold_start": Workload(
        f"run mackey_glass.lag {at(MACKEY)}",
        1,
        lambda rows: max(
            error(rows[i]["x"], r["x"]) for i, r in enumerate(reference("mackey_glass"))
        ),
        1e-6,
    ),
}


# Single solves through the library, and their targets.
SOLVES = {"mackey_glass_1e-6": 1e-6, "mackey_glass_1e-9": 1e-9}
TOLERANCES = [f"{10 ** (-half / 2):.2e}" for half in range(10, 27)]
TURNS = 5
# The CPU seconds for which a command is repeated in one turn, as the peers are.
BUDGET = 1.5

# Takes one turn, and gives the best seconds for each unit of work.
Turn = Callable[[], float]


def timed(command: list[str]) -> tuple[float, str]:
    """Gives the command's CPU seconds and its output."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=HERE / "models", capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(f"{command[1]} exited {done.returncode}: {done.stderr}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def rows_of(text: str) -> Rows:
    return list(csv.DictReader(io.StringIO(text)))


def best_within_budget(command: list[str]) -> float:
    times: list[float] = []
    while sum(times) < BUDGET:
        times.append(timed(command)[0])
    return min(times)


def through_command(binary: str, name: str) -> tuple[Turn, float]:
    """Gives a turn, which counts start-up and output too, and the error."""
    work = WORKLOADS[name]
    for options in [["--rtol", t, "--atol", t] for t in TOLERANCES] if work.has_tolerance else [[]]:
        command = [binary, *work.command.split(), "--threads", "1", *options]
        if (gap := work.error(rows_of(timed(command)[1]))) <= work.target:
            break
    else:
        sys.exit(f"{name}: error {gap:.1e} misses {work.target:.0e}")
    return lambda: best_within_budget(command) / work.units, gap


def through_library(solver: str, name: str) -> tuple[Turn, float]:
    for tolerance in TOLERANCES:
        table = timed([solver, tolerance])[1].partition("\n")[2]
        if (gap := WORKLOADS["cold_start"].error(rows_of(table))) <= SOLVES[name]:
            break
    else:
        sys.exit(f"{name}: error {gap:.1e} misses {SOLVES[name]:.0e}")
    return lambda: float(timed([solver, tolerance])[1].partition("\n")[0]), gap


def peers(folder: str, name: str, *options: str) -> Rows:
    workload, _, target = name.rpartition("_") if name in SOLVES else (name, "", "")
    command = [str(HERE / "run.sh"), folder, workload, *options]
    rows = rows_of(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout)
    return [row for row in rows if target in ("", row["target"])]


def is_sound(row: dict[str, str]) -> bool:
    return "FAILED" not in row["notes"] and "MISSES" not in row["notes"]


def fastest(rows: Rows) -> tuple[float, str]:
    return min((float(row["cpu_seconds"]), row["peer"]) for row in rows if is_sound(row))


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return f"{next(names, platform.machine())}, {os.cpu_count()} cores, {platform.system()}"


def duration(seconds: float) -> str:
    units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (0.0, "ns")]
    scale, unit = next(pair for pair in units if seconds >= pair[0])
    return f"{seconds / (scale or 1e-9):.3g} {unit}"


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    binary, solver, folder = (str(Path(path).resolve()) for path in sys.argv[1:4])
    known = [*WORKLOADS, *SOLVES]
    if not set(sys.argv[4:]) <= set(known):
        sys.exit(f"the workloads are {', '.join(known)}")
    os.sched_setaffinity(0, {int(os.environ.get("PEER_CPU", "0"))})
    print(
        f"{hardware()}\n\n"
        "| Workload | Error | lagflow | Fastest peer | Speed-up |\n|---|---|---|---|---|"
    )
    absent = {"DifferentialEquations.jl", "R's dde"}
    for name in sys.argv[4:] or known:
        turn, gap = (
            through_library(solver, name) if name in SOLVES else through_command(binary, name)
        )
        seconds, rows = turn(), peers(folder, name)
        absent |= {f"{row['peer']} on {name}" for row in rows if not is_sound(row)}
        theirs = "none | "
        if any(map(is_sound, rows)):
            for _ in range(TURNS - 1):
                seconds = min(seconds, turn())
                rows += peers(folder, name, "--only", fastest(rows)[1])
            best, peer = fastest(rows)
            theirs = f"{peer}, {duration(best)} | {best / seconds:.3g}"
        print(f"| `{name}` | {gap:.0e} | {duration(seconds)} | {theirs} |", flush=True)
    print(f"\nNot run, or short of the error target: {', '.join(sorted(absent))}.")


if __name__ == "__main__":
    main()
