"""Rebuild the reference values: make_reference.py OUT_DIR [WORKLOAD...]

Every workload is solved twice, by unrelated methods, and a file is written only if the two agree
100 times better than the tightest target. Takes a few minutes.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray
from scipy.integrate import solve_ivp

Array = NDArray[np.float64]
Integers = NDArray[np.int_]
Slope = Callable[[Array, Array], Array]


def collocation(
    f: Slope,
    x0: Array,
    tau: float,
    steps_per_delay: int,
    times: Integers | list[int],
    degree: int = 12,
) -> Array:
    """Piecewise Chebyshev collocation on a mesh that holds every multiple of tau.

    f(x, x_delayed) works on arrays whose leading axes are free; the history is x0.
    """
    nodes = -np.cos(np.pi * np.arange(degree + 1) / degree)
    to_coefficients = np.linalg.inv(chebyshev.chebvander(nodes, degree))
    antiderivative = chebyshev.chebint(to_coefficients, lbnd=-1)
    h = tau / steps_per_delay

    def weights(s: Array | float) -> Array:
        return h / 2 * chebyshev.chebvander(s, degree + 1) @ antiderivative

    w = weights(nodes)
    past = [np.broadcast_to(x0, (degree + 1, *x0.shape))] * steps_per_delay
    x, carry, out, step = x0, np.zeros_like(x0), [], 0
    while len(out) < len(times):
        delayed, change = past[step % steps_per_delay], np.zeros_like(past[0])
        for sweep in range(100):
            slope = f(x + change, delayed)
            previous, change = change, np.tensordot(w, slope, 1)
            moved = np.max(np.abs(change - previous) / (1 + np.abs(x)))
            if moved < (2e-16 if sweep < 30 else 1e-13):  # rounding may keep it from settling
                break
        else:
            raise RuntimeError("Picard iteration does not converge")
        while len(out) < len(times) and times[len(out)] <= (step + 1) * h:
            s = 2 * (times[len(out)] / h - step) - 1
            out.append(x + np.tensordot(weights(s)[0], slope, 1))
        past[step % steps_per_delay] = x + change
        increment = change[-1] + carry  # compensated summation
        x, carry = x + increment, increment - ((x + increment) - x)
        step += 1
    return np.array(out)


def method_of_steps(
    f: Slope, x0: Array, tau: float, times: Integers | list[int], max_step: float = np.inf
) -> Array:
    """SciPy's DOP853, restarted at every multiple of tau on its own dense output."""
    past, x, out, k = lambda t: x0, x0.ravel(), [], 0
    while len(out) < len(times):

        def rhs(t: float, y: Array, past: Callable[[float], Array] = past) -> Array:
            return f(y.reshape(x0.shape), past(t - tau).reshape(x0.shape)).ravel()

        sol = solve_ivp(
            rhs,
            (k * tau, (k + 1) * tau),
            x,
            "DOP853",
            dense_output=True,
            rtol=3e-14,
            atol=3e-14,
            max_step=max_step,
        )
        past, x, k = sol.sol, sol.y[:, -1], k + 1
        while len(out) < len(times) and times[len(out)] <= k * tau:
            out.append(past(times[len(out)]).reshape(x0.shape))
    return np.array(out)


def write(
    path: Path,
    header: list[str],
    keys: Integers | Sequence[tuple[int, int]],
    a: Array,
    b: Array,
    limit: float,
    decimals: int,
    every: int = 1,
) -> None:
    gap = np.max(np.abs(a - b) / (1 + np.abs(a)))
    print(f"{path.name}: solvers agree to {gap:.1e}; values in [{a.min():.3g}, {a.max():.3g}]")
    assert gap < limit
    with open(path, "w") as file:
        print(",".join(header), file=file)
        for key, row in zip(keys[::every], a[::every], strict=False):
            values = [
                np.format_float_positional(v + 0.0, decimals, trim="-") for v in row.round(decimals)
            ]
            print(",".join([*map(str, key), *values]), file=file)


def mackey_glass(out: Path) -> None:
    def f(x: Array, xd: Array) -> Array:
        return 0.2 * xd / (1 + xd**10) - 0.1 * x

    x0, times = np.array([1.2]), np.arange(10, 501, 10)
    write(
        out / "mackey_glass.csv",
        ["t", "x"],
        times[:, None],
        collocation(f, x0, 17, 34, times),
        method_of_steps(f, x0, 17, times, max_step=0.25),
        1e-11,
        14,
    )


def queue_sweep(out: Path) -> None:
    lam, times, x0 = np.linspace(0.05, 0.95, 32), np.arange(5, 51, 5), np.zeros((32, 8))

    def f(q: Array, qd: Array) -> Array:
        u = 100 - qd @ np.arange(1.0, 9.0)
        up, down = 0.005 * u[..., None] * q[..., :7], 0.3 * q[..., 1:]
        dq = np.zeros_like(q)
        dq[..., 0] = lam * u
        dq[..., :7] += down - up
        dq[..., 1:] += up - down
        return dq

    keys, a, b = [], [], []
    for i, tau in enumerate(np.linspace(0.05, 1.0, 32)):
        keys += [(i, j) for j in range(32)]
        a.append(collocation(f, x0, tau, int(np.ceil(tau / 0.25)), times))
        b.append(method_of_steps(f, x0, tau, times))
    a, b = (np.array(v).transpose(0, 2, 1, 3).reshape(1024, 80) for v in (a, b))
    header = ["tau_index", "lam_index"] + [f"q{s}@{t}" for t in times for s in range(1, 9)]
    write(out / "queue_sweep.csv", header, keys, a, b, 1e-8, 9)


def lorenz_sweep(out: Path) -> None:
    import heyoka as hy

    rho, times, wide = np.linspace(0, 21, 4096), np.arange(1, 11), np.longdouble

    def f(v: Array, _: Array) -> Array:
        x, y, z = v[..., 0, :], v[..., 1, :], v[..., 2, :]
        return np.stack([10 * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z], axis=-2)

    b = collocation(f, np.outer([1.0, 0, 0], np.ones(4096)), 1 / 64, 1, times, degree=10)
    x, y, z = hy.make_vars("x", "y", "z")
    system = [(x, 10 * (y - x)), (y, x * (hy.par[0] - z) - y), (z, x * y - 8 / 3 * z)]
    taylor = hy.taylor_adaptive(system, np.zeros(3, wide), fp_type=wide)
    a = []
    for r in rho:
        taylor.time, taylor.state[:], taylor.pars[0] = wide(0), [1, 0, 0], r
        a.append(taylor.propagate_grid(np.arange(11, dtype=wide))[-1][1:].ravel())
    a, b = np.array(a, float), b.transpose(2, 0, 1).reshape(4096, 30)
    header = ["rho_index"] + [f"{v}@{t}" for t in times for v in "xyz"]
    write(out / "lorenz_sweep.csv", header, np.arange(4096)[:, None], a, b, 1e-10, 11, every=4)


def torus_flow(out: Path) -> None:
    def excess(x: Array) -> Array:
        return 0.5 * ((x - 1) + np.sqrt((x - 1) ** 2 + 0.01))

    def f(x: Array, xd: Array) -> Array:
        e = excess(xd)
        return (
            -0.05 * x - excess(x) + 0.25 * sum(np.roll(e, s, a) for s in (1, -1) for a in (-1, -2))
        )

    for n in (10, 100):
        x0 = np.full((n, n), 0.5)
        x0[0, 0] = 50
        a, b = collocation(f, x0, 0.5, 64, [20], degree=8), method_of_steps(f, x0, 0.5, [20])
        write(
            out / f"torus_flow_{n}.csv",
            ["row"] + [f"col{j}" for j in range(n)],
            np.arange(n)[:, None],
            a[0],
            b[0],
            1e-8,
            10,
        )


if __name__ == "__main__":
    for name in sys.argv[2:] or ["mackey_glass", "queue_sweep", "lorenz_sweep", "torus_flow"]:
        globals()[name](Path(sys.argv[1]))
