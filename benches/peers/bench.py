"""Benchmark driver; run.sh starts it: bench.py DIR [OPTION...] [WORKLOAD...]

A peer is a program called as `PEER WORKLOAD METHOD TOL POINTS OUT BUDGET`. It solves one problem
per line of the file POINTS, repeats that until it has used BUDGET CPU seconds, writes the compared
values to OUT as float64, and prints its best CPU time and the VmHWM line of its process.
"""

import argparse
import csv
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
RUST_PEERS = ("differential-equations", "rebop")
FIXED_STEP = ("rk4", "blind")
DIR: Path  # set by main

Array = NDArray[np.float64]
Points = Array | NDArray[np.int_] | list[list[int]]
Indices = NDArray[np.int_] | list[int] | slice


def table(name: str) -> Array:
    return np.loadtxt(HERE / "reference" / f"{name}.csv", delimiter=",", skiprows=1, ndmin=2)


def error(got: Array, reference: Array) -> float:
    if got.size != reference.size or not np.isfinite(got).all():
        return np.inf
    return np.max(np.abs(got.reshape(reference.shape) - reference) / (1 + np.abs(reference)))


def problem(workload: str, stride: int) -> tuple[Points, Indices, Array]:
    """Gives the points to solve, the indices of those with reference values, and these values."""
    if workload == "mackey_glass":
        return [[0]], [0], table(workload)[:, 1]
    if workload == "queue_sweep":
        rows = table(workload)
        rows = rows[(rows[:, 0] + rows[:, 1]) % stride == 0]  # diagonals: every tau, every lam
        i, j = rows[:, :2].astype(int).T
        points = np.c_[np.linspace(0.05, 1.0, 32)[i], np.linspace(0.05, 0.95, 32)[j]]
        return points, slice(None), rows[:, 2:]
    if workload == "lorenz_sweep":
        rows, index = table(workload), np.arange(0, 4096, stride)
        rows = rows[rows[:, 0] % stride == 0]
        return np.linspace(0, 21, 4096)[index, None], rows[:, 0].astype(int) // stride, rows[:, 1:]
    if workload.startswith("torus_flow"):
        n = int(workload.split("_")[-1])
        # A change moves one hop per delay, 40 in all, so larger tori look like n = 100.
        offset = np.minimum(np.minimum(np.arange(n), n - np.arange(n)), 50)
        return [[n]], [0], table(f"torus_flow_{min(n, 100)}")[:, 1:][np.ix_(offset, offset)]
    if workload == "queue_ssa":
        return np.arange(0, 200, stride)[:, None], slice(None), table(workload)[0, 0]
    return [[200_000 // stride]], [0], table(workload)[0, 0]


def call(
    workload: str, peer: str, method: str, tol: str | float, points: Points, budget: float
) -> tuple[Array, float, float]:
    """Gives values by point, CPU seconds per point and peak MB."""
    if peer in RUST_PEERS:
        command = [DIR / "target/release/peers", peer]
    elif peer == "deSolve":
        command = [DIR / "r/bin/Rscript", HERE / "r/peer_desolve.R"]
    else:
        command = [sys.executable, HERE / f"python/peer_{peer.lower()}.py"]
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(f"{folder}/points", points, "%.17g")
        name = "torus_flow" if workload.startswith("torus_flow") else workload
        command += [name, method, str(tol), f"{folder}/points", f"{folder}/out", str(budget)]
        done = subprocess.run(
            command, cwd=DIR / "scratch", capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise RuntimeError(f"{peer} {method} {tol}: {done.stderr.strip()[-400:]}")
        values = np.fromfile(f"{folder}/out", "<f8")
    seconds, _, peak_kb, _ = done.stdout.split()[-4:]
    return values.reshape(len(points), -1), float(seconds) / len(points), int(peak_kb) / 1024


def measure(
    workload: str, peer: str, method: str, tol: str | float, stride: int, budget: float
) -> tuple[float, float, str]:
    """Gives error, CPU seconds and notes."""
    if workload == "cold_start":
        return cold_start(peer, method, tol)
    points, checked, reference = problem(workload, stride)
    values, seconds, peak_mb = call(workload, peer, method, tol, points, budget)
    if workload == "queue_ssa":
        notes = f"runs={len(points)} ns_per_event={seconds / table(workload)[0, 2] * 1e9:.1f}"
        return error(values.mean(), reference), seconds, f"{notes} mean_y={values.mean():.1f}"
    if workload == "jsq2":
        jobs = points[0][0]
        notes = f"jobs={jobs} jobs_per_s={jobs / seconds:.0f} mean_response={values.mean():.3f}"
        return error(values.mean(), reference), seconds / jobs, notes
    notes = f"peak_mb={peak_mb:.0f}" if "torus" in workload else f"points={len(points)}"
    return error(values[checked], reference), seconds, notes


def cold_start(peer: str, method: str, tol: str | float) -> tuple[float, float, str]:
    """Best of three fresh processes in fresh folders, compilation included."""
    r, runs = DIR / "r", []
    libraries = " ".join(f'-L "{out}"' for out in DIR.glob("target/debug/build/*/*/out"))
    command = {
        ("JiTCDDE", "compiled"): f'"{sys.executable}" with_jitcdde.py {tol}',
        ("deSolve", "interpreted"): f'"{r}/bin/Rscript" with_desolve.R {tol}',
        (
            "deSolve",
            "compiled",
        ): f'cc -O2 -shared -fPIC -I"{r}/lib/R/include" with_desolve.c -o with_desolve.so && '
        f'"{r}/bin/Rscript" with_desolve.R {tol} compiled',
        (
            "differential-equations",
            "dependencies-prebuilt",
        ): f"rustc --edition 2024 {libraries} --extern differential_equations with_rust.rs && "
        f"./with_rust {tol}",
    }[peer, method]
    for _ in range(3):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(
                HERE / "cold_start", folder, dirs_exist_ok=True, copy_function=shutil.copyfile
            )
            os.chmod(folder, 0o700)
            cpu, wall = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
            done = subprocess.run(
                command, shell=True, cwd=folder, capture_output=True, text=True, check=False
            )
            runs.append(
                (
                    sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu,
                    time.perf_counter() - wall,
                )
            )
        if done.returncode:
            raise RuntimeError(f"{peer} {method}: {done.stderr.strip()[-400:]}")
    got = np.loadtxt(done.stdout.splitlines(), delimiter=",", skiprows=1)[:, 1]
    cpu, wall = np.min(runs, axis=0)
    return error(got, table("mackey_glass")[:, 1]), cpu, f"wall_seconds={wall:.3f}"


def scan(workload: str, target: float, peer: str, method: str, stride: int) -> float:
    """The loosest tolerance (half-decades) or step (16 per decade) that meets the target."""
    fixed = method in FIXED_STEP
    per_decade, order = (16, 4) if fixed else (2, 1)
    k = (0 if workload == "mackey_glass" else 8) if fixed else round(-2 * np.log10(target)) - 3
    while k <= (5 if fixed else 15) * per_decade:
        tol = float(f"{10 ** (-k / per_decade):.3g}")
        found = measure(workload, peer, method, tol, stride, 0)[0]
        if found <= target:
            return tol
        # Skip half of the distance that the error suggests.
        k += max(1, int(min(np.log10(found / target), 4) * per_decade / order / 2))
    return tol


def main() -> None:
    global DIR
    parser = argparse.ArgumentParser("run.sh")
    parser.add_argument("dir", type=Path)
    parser.add_argument("workloads", nargs="*")
    parser.add_argument("--scan", action="store_true", help="search for the tolerances again")
    parser.add_argument("--full", action="store_true", help="no subsamples")
    parser.add_argument("--only", metavar="PEER", help="leave out the other peers")
    args = parser.parse_intermixed_args()
    DIR = args.dir.resolve()
    rows = list(csv.DictReader((HERE / "settings.csv").read_text().splitlines()))
    for name in args.workloads:
        if not any(
            name in (row["workload"], row["workload"].rstrip("_0123456789")) for row in rows
        ):
            parser.error(f"unknown workload {name}")
    print("workload,target,peer,setting,error,cpu_seconds,notes", flush=True)
    failed = False
    for workload, target, peer, method, tol, stride in map(dict.values, rows):
        if args.workloads and not {workload, workload.rstrip("_0123456789")} & {*args.workloads}:
            continue
        if args.only not in (None, peer):
            continue
        stride = 1 if args.full else int(stride)
        try:
            if args.scan and target and workload != "cold_start":
                tol = scan(workload, float(target), peer, method, stride)
            found, seconds, notes = measure(workload, peer, method, tol or 0, stride, 1.5)
        except (RuntimeError, OSError) as failure:
            print(f"{workload}: {failure}", file=sys.stderr)
            found, seconds, notes, failed = np.nan, np.nan, "FAILED", True
        if target and found > float(target):
            notes += " MISSES_TARGET"
        setting = f"{method} {'step' if method in FIXED_STEP else 'tol'}={tol}" if tol else method
        print(f"{workload},{target},{peer},{setting},{found:.2e},{seconds:.3e},{notes}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
