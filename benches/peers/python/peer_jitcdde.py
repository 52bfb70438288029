"""JiTCDDE. Compiled modules are kept in the working directory, one per model."""

import shutil
import warnings
from pathlib import Path

import common
import numpy as np
from jitcdde import jitcdde, t, y
from symengine import Expr, Symbol, sqrt, symbols


def mackey_glass() -> dict[str, object]:
    return {"f_sym": [0.2 * y(0, t - 17) / (1 + y(0, t - 17) ** 10) - 0.1 * y(0)], "delays": [17]}


def queue_sweep() -> dict[str, object]:
    tau, lam, u = symbols("tau lam u")
    flow = [lam * u] + [0.005 * u * y(s) - 0.3 * y(s + 1) for s in range(7)] + [0]
    return {
        "f_sym": [flow[s] - flow[s + 1] for s in range(8)],
        "control_pars": [tau, lam],
        "helpers": [(u, 100 - sum((s + 1) * y(s, t - tau) for s in range(8)))],
        "delays": [tau],
    }


def torus_flow(n: int) -> dict[str, object]:
    def excess(x: Expr) -> Expr:
        return 0.5 * ((x - 1) + sqrt((x - 1) ** 2 + 0.01))

    sent = np.array([Symbol(f"sent{i}") for i in range(n * n)]).reshape(n, n)
    received = sum(np.roll(sent, shift, axis) for shift in (1, -1) for axis in (0, 1)).ravel()
    return {
        "f_sym": [-0.05 * y(i) - excess(y(i)) + 0.25 * received[i] for i in range(n * n)],
        "helpers": [(e, excess(y(i, t - 0.5))) for i, e in enumerate(sent.ravel())],
        "delays": [0.5],
    }


def prepare(workload: str, method: str, tol: float, points: common.Array) -> common.Solve:
    """Method `adaptive` takes a tolerance, `blind` (integrate_blindly) a step."""
    warnings.simplefilter("ignore")
    name, parameters = workload, []
    if workload == "mackey_glass":
        define, x0, delay, times = mackey_glass, [1.2], 17, range(10, 501, 10)
    elif workload == "queue_sweep":
        define, x0, delay, times = queue_sweep, np.zeros(8), 1, range(5, 51, 5)
        parameters = symbols("tau lam")
    else:
        n = int(points[0, 0])
        define, x0, delay, times = lambda: torus_flow(n), np.full(n * n, 0.5), 0.5, range(1, 21)
        name, x0[0] = f"{workload}_{n}", 50
    module = Path(f"jitcdde_{name}.so").absolute()
    if not module.exists():
        dde = jitcdde(**define(), max_delay=delay, automatic_anchor_helpers=True, verbose=False)
        dde.compile_C(simplify=False, modulename=module.stem)
        # save_compiled would compile again, under another name and without these options.
        shutil.copy(dde.jitced.__file__, module)
    dde = jitcdde(
        n=len(x0),
        module_location=str(module),
        max_delay=delay,
        control_pars=parameters,
        verbose=False,
    )

    def solve(point: common.Array) -> common.Array | list[common.Array]:
        tau = point[0] if parameters else delay
        dde.purge_past()
        dde.constant_past(x0)
        dde.set_integration_parameters(atol=tol, rtol=tol, first_step=1e-3, max_step=tau)
        if parameters:
            dde.set_parameters(*point)
        dde.adjust_diff(1e-7)
        if method == "blind":
            step = min(tau, 1) / np.ceil(min(tau, 1) / tol)  # steps land on the discontinuities
            states = [dde.integrate_blindly(time, step) for time in times]
        else:
            states = [dde.integrate(time) for time in times]
        return states[-1] if workload == "torus_flow" else states

    return lambda: [solve(point) for point in points]


common.main(prepare)
