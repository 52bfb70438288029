"""SciPy: a loop over `odeint` or `solve_ivp`, or `stacked`, the whole sweep as one system."""

from collections.abc import Callable

import common
import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import odeint, solve_ivp


def lorenz(_: float, v: common.Array, rho: float) -> tuple[float, float, float]:
    x, y, z = v.tolist()
    return 10 * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z


def stacked(_: float, v: common.Array, rho: common.Array) -> common.Array:
    x, y, z = v.reshape(3, -1)
    return np.concatenate([10 * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z])


def prepare(workload: str, method: str, tol: float, points: common.Array) -> common.Solve:
    times, rho, start = np.arange(11.0), points[:, 0], [1.0, 0, 0]

    def dop853(f: Callable[..., ArrayLike], v: ArrayLike, rho: ArrayLike) -> common.Array:
        return solve_ivp(f, (0, 10), v, "DOP853", times[1:], args=(rho,), rtol=tol, atol=tol).y

    def lsoda(rho: float) -> common.Array:
        return odeint(lorenz, start, times, (rho,), rtol=tol, atol=tol, tfirst=True, mxstep=10**6)

    return {
        "odeint": lambda: [lsoda(r)[1:] for r in rho.tolist()],
        "DOP853": lambda: [dop853(lorenz, start, r).T for r in rho.tolist()],
        "stacked": lambda: (
            dop853(stacked, np.repeat(start, len(rho)), rho).reshape(3, -1, 10).transpose(1, 2, 0)
        ),
    }[method]


common.main(prepare)
