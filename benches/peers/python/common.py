"""The command line shared by the Python peers; bench.py describes it."""

import resource
import sys
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Solve = Callable[[], ArrayLike]


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def main(prepare: Callable[[str, str, float, Array], Solve]) -> None:
    """prepare(workload, method, tol, points) compiles, untimed, and returns the timed function."""
    workload, method, tol, points, out, budget = sys.argv[1:]
    solve = prepare(workload, method, float(tol), np.loadtxt(points, ndmin=2))
    begin, best = cpu_seconds(), np.inf
    while best == np.inf or cpu_seconds() - begin < float(budget):
        start = cpu_seconds()
        values = solve()
        best = min(best, cpu_seconds() - start)
    np.asarray(values, "<f8").tofile(out)
    with open("/proc/self/status") as status:
        print(best, next(line for line in status if line.startswith("VmHWM")))
