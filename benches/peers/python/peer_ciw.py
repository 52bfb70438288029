"""Ciw: node 1 is a dispatcher with no service time, nodes 2..101 are the servers."""

import random
from statistics import fmean

import ciw
import common

SERVERS = 100


class ShorterOfTwo(ciw.routing.NodeRouting):
    def next_node(self, ind: ciw.Individual) -> ciw.Node:
        pair = (self.simulation.nodes[i] for i in random.sample(range(2, SERVERS + 2), 2))
        return min(pair, key=lambda node: node.number_of_individuals)


def simulate(jobs: int) -> list[float]:
    ciw.seed(1)
    routers = [ShorterOfTwo()] + [ciw.routing.Leave() for _ in range(SERVERS)]
    simulation = ciw.Simulation(
        ciw.create_network(
            arrival_distributions=[ciw.dists.Exponential(90)] + [None] * SERVERS,
            service_distributions=[ciw.dists.Deterministic(0)]
            + [ciw.dists.Exponential(1)] * SERVERS,
            number_of_servers=[float("inf")] + [1] * SERVERS,
            routing=ciw.routing.NetworkRouting(routers=routers),
        )
    )
    simulation.simulate_until_max_customers(jobs)
    return [fmean(r.exit_date - r.arrival_date for r in simulation.get_all_records() if r.node > 1)]


common.main(lambda workload, method, tol, points: lambda: simulate(int(points[0, 0])))
