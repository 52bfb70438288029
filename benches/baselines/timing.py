"""Runs a job, times it, and finds the setting at which its answer is good enough."""

import csv
import io
import resource
import shlex
import subprocess
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
TARGET = 1e-5
TOLERANCES = [f"{10 ** (-k / 2):.2g}" for k in range(4, 23)]
SEEDS = range(2, 14)


class Disagreement(Exception):
    """lagflow and its baseline do not give the same answer."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Disagreement(complaint)


def output(command: str) -> str:
    done = subprocess.run(shlex.split(command), capture_output=True, text=True, check=False)
    # Status 1 is that of a violated property.
    require(done.returncode in (0, 1), f"`{command}` ended with status {done.returncode}")
    return done.stdout


def numbers(command: str) -> Array:
    """The answer of the hand-written program."""
    return np.array(output(command).split(), float)


def columns(command: str, names: str) -> Array:
    """The columns or families that are named, of lagflow's CSV, row by row."""
    header, *rows = csv.reader(io.StringIO(output(command)))
    wanted = [i for i, name in enumerate(header) if name.split("[")[0] in names.split(",")]
    return np.array([row[i] or "nan" for row in rows for i in wanted], float)


def seconds(job: str | Callable[[], object]) -> float:
    """The best CPU time of a whole command, or of a call in this process."""

    def clock() -> float:
        if isinstance(job, str):
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        return time.process_time()

    times: list[float] = []
    while len(times) < 2 or (len(times) < 7 and sum(times) < 0.3):
        start = clock()
        output(job) if isinstance(job, str) else job()
        times.append(clock() - start)
    return min(times)


def error(got: Array, reference: Array) -> float:
    if got.shape != reference.shape or not np.isfinite(got).all():
        return np.inf
    return float(np.max(np.abs(got - reference) / (1 + np.abs(reference)), initial=0))


def loosest(settings: Iterable[str], answer: Callable[[str], Array], reference: Array) -> str:
    """The first of the settings whose answer is within the target of the reference."""
    complaint = None
    for setting in settings:
        try:
            require_close(answer(setting), reference)
        except Disagreement as failure:
            complaint = failure
        else:
            return setting
    raise Disagreement(f"at the tightest setting, {complaint}")


def require_close(got: Array, reference: Array) -> None:
    require(error(got, reference) <= TARGET, f"the answers differ by {error(got, reference):.1e}")


def require_likely(got: Array, baseline: str) -> None:
    """Compares one random answer with the baseline's spread over several seeds."""
    samples = np.array([numbers(f"{baseline} {seed}") for seed in SEEDS])
    score = np.max(np.abs(got - samples.mean(axis=0)) / samples.std(axis=0, ddof=1))
    require(score < 5, f"the answers are {score:.1f} standard deviations apart")


class Pair(NamedTuple):
    """A lagflow command and a baseline that have been found to agree."""

    size: str
    command: str
    label: str
    baseline: str | Callable[[], object]
