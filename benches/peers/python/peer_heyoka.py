"""heyoka in batch (SIMD) mode. The method `batchN` solves N sweep points at once."""

import common
import heyoka as hy
import numpy as np


def prepare(workload: str, method: str, tol: float, points: common.Array) -> common.Solve:
    width = int(method.removeprefix("batch"))
    x, y, z = hy.make_vars("x", "y", "z")
    system = [(x, 10 * (y - x)), (y, x * (hy.par[0] - z) - y), (z, x * y - 8 / 3 * z)]
    start = np.outer([1.0, 0, 0], np.ones(width))
    taylor = hy.taylor_adaptive_batch(system, start, tol=tol, fast_math=True)
    grid = np.outer(np.arange(11.0), np.ones(width))
    batches = np.resize(points, (-(-len(points) // width), width))
    state, pars = taylor.state, taylor.pars

    def solve() -> common.Array:
        out = np.empty((len(batches), 11, 3, width))
        for i, rho in enumerate(batches):
            taylor.set_time(0.0)
            state[:], pars[0] = start, rho
            out[i] = taylor.propagate_grid(grid)[-1]
        return out[:, 1:].transpose(0, 3, 1, 2).reshape(-1, 30)[: len(points)]

    return solve


common.main(prepare)
