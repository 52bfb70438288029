"""GillesPy2's compiled C++ solver, which runs in a child process."""

import common
import gillespy2 as gp
import numpy as np


def prepare(workload: str, method: str, tol: float, points: common.Array) -> common.Solve:
    model, names = gp.Model(name="queue"), ["y"] + [f"q{s}" for s in range(1, 9)]
    model.add_species([gp.Species(name=n, initial_value=1000 * (n == "y")) for n in names])
    reactions = [(200, [], [0]), (0.1, [0], [1])]
    reactions += [(0.002, [0, s], [s + 1]) for s in range(1, 8)]
    reactions += [(0.3, [s], [s - 1, 0]) for s in range(2, 9)]
    reactions += [(1, [1], [])] + [(1, [s], [s - 1]) for s in range(2, 9)]
    for i, (rate, reactants, products) in enumerate(reactions):
        model.add_parameter(gp.Parameter(name=f"k{i}", expression=rate))
        model.add_reaction(
            gp.Reaction(
                name=f"r{i}",
                rate=f"k{i}",
                reactants={names[s]: 1 for s in reactants},
                products={names[s]: 1 for s in products},
            )
        )
    model.timespan(np.array([0.0, 100.0]))
    solver = gp.SSACSolver(model=model)
    return lambda: [run["y"][-1] for run in solver.run(number_of_trajectories=len(points), seed=1)]


common.main(prepare)
