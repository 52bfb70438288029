"""SimPy: a Resource per server and a process per job, or the leaner `callbacks` on timeouts."""

import random
from collections import deque
from collections.abc import Iterator

import common
import simpy

SERVERS, RATE = 100, 90.0


def simulate(method: str, jobs: int) -> list[float]:
    env, rng, total = simpy.Environment(), random.Random(1), 0.0
    servers = [simpy.Resource(env) for _ in range(SERVERS)]
    queues = [deque() for _ in range(SERVERS)]

    def job(i: int) -> Iterator[simpy.Event]:
        nonlocal total
        with servers[i].request() as request:
            yield request
            yield env.timeout(rng.expovariate(1))
        total += env.now - queues[i].popleft()

    def start_service(queue: deque[float]) -> None:
        env.timeout(rng.expovariate(1), queue).callbacks.append(finish_service)

    def finish_service(event: simpy.Event) -> None:
        nonlocal total
        total += env.now - event.value.popleft()
        if event.value:
            start_service(event.value)

    def arrivals() -> Iterator[simpy.Event]:
        for _ in range(jobs):
            yield env.timeout(rng.expovariate(RATE))
            a = int(rng.random() * SERVERS)
            b = (a + 1 + int(rng.random() * (SERVERS - 1))) % SERVERS
            i = a if len(queues[a]) <= len(queues[b]) else b
            queues[i].append(env.now)
            if method == "resource":
                env.process(job(i))
            elif len(queues[i]) == 1:
                start_service(queues[i])

    env.process(arrivals())
    env.run()
    return [total / jobs]


common.main(lambda workload, method, tol, points: lambda: simulate(method, int(points[0, 0])))
