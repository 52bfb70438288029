"""The baselines that are Python libraries, and the files that the cases read."""

from pathlib import Path

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from matplotlib.figure import Figure
from timing import Array

pa.set_cpu_count(1)

READ_TABLE = {"csv": pyarrow.csv.read_csv, "parquet": pyarrow.parquet.read_table}
WRITE_TABLE = {"csv": pyarrow.csv.write_csv, "parquet": pyarrow.parquet.write_table}
READ_GRAPH = {"graphml": nx.read_graphml, "gml": nx.read_gml, "edges": nx.read_edgelist}
WRITE_GRAPH = {
    "graphml": nx.write_graphml,
    "gml": nx.write_gml,
    "edges": lambda graph, file: nx.write_edgelist(graph, file, data=False),
}


def growth_chart(gains: Array, delays: Array, degree: int) -> Array:
    """The real part of the rightmost root of admission.lag, by Chebyshev collocation.

    The unknowns are the rate, and then the queue at each node from now back to one delay ago.
    """
    k, tau = (grid.ravel() for grid in np.meshgrid(gains, delays, indexing="ij"))
    q = (np.sqrt(1 + 4 * k**2) - 1) / (2 * k)

    nodes = np.cos(np.pi * np.arange(degree + 1) / degree)
    weights = np.r_[2, np.ones(degree - 1), 2] * (-1.0) ** np.arange(degree + 1)
    derivative = np.outer(weights, 1 / weights) / (nodes[:, None] - nodes + np.eye(degree + 1))
    derivative -= np.diag(derivative.sum(axis=1))

    matrices = np.zeros((len(k), degree + 2, degree + 2))
    matrices[:, 0, 0], matrices[:, 0, -1] = -0.5, -k
    matrices[:, 1, 0], matrices[:, 1, 1] = 1, -2 / (1 + q) ** 2
    matrices[:, 2:, 1:] = derivative[1:] * (2 / (tau + q / 4))[:, None, None]
    return np.linalg.eigvals(matrices).real.max(axis=1)


def draw(source: str, file: str) -> None:
    """Each column of a Parquet file against time, with the size and resolution of lagflow's."""
    table = pyarrow.parquet.read_table(source)
    figure = Figure(figsize=(89 / 25.4, 60 / 25.4), dpi=300)
    axes = figure.add_subplot(xlabel="t")
    for name in table.column_names[1:]:
        axes.plot(table["t"].to_numpy(), table[name].to_numpy(), label=name)
    axes.legend(loc="upper right")
    figure.savefig(file)


def network(nodes: int, extension: str) -> str:
    """Writes a graph with hubs, grown by preferential attachment."""
    file = f"network-{nodes}.{extension}"
    WRITE_GRAPH[extension](nx.barabasi_albert_graph(nodes, 2, seed=1), file)
    return file


def log(jobs: int, nodes: int) -> str:
    """Writes a log in the Standard Workload Format that keeps the nodes 80% busy."""
    file, random = f"log-{jobs}.swf", np.random.default_rng(1)
    arrivals = random.exponential(600 / (0.8 * nodes), jobs).cumsum().astype(int)
    works = random.geometric(1 / 600, jobs)
    lines = (
        f"{job} {arrival} 0 {work} 1 -1 -1 1 3600 -1 1 7 2 -1 1 -1 -1 -1\n"
        for job, (arrival, work) in enumerate(zip(arrivals, works, strict=True), 1)
    )
    Path(file).write_text("; Version: 2.2\n" + "".join(lines))
    return file
