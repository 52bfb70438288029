"""Clusters, against schedules that can be worked out by hand."""

from pathlib import Path

import numpy as np
import pytest

import lagflow

# Jobs of length 3 arrive faster than the one node can serve them.
BUSY = """
[[nodes]]
count = 1

[workload]
jobs = 4
arrivals = "every(1)"
work = 3

[policy]
name = "random"
"""


@pytest.fixture
def busy():
    return lagflow.parse(BUSY)


def test_jobs_wait_their_turn(busy):
    Path("busy.toml").write_text(BUSY)
    for scenario in [busy, lagflow.load("busy.toml")]:
        assert scenario.jobs()["response"].tolist() == [3, 5, 7, 9]
        assert scenario.jobs()["status"].tolist() == ["completed"] * 4
        assert scenario.run()["mean_response"].tolist() == [6]


def test_dotted_keys_are_set_and_varied(busy):
    sweep = busy.set({"workload.jobs": 2}).sweep(
        {"nodes.speed": np.array([1, 3]), "network.latency": "0:1:2"}, show="mean_response"
    )
    assert sweep.grid("mean_response").tolist() == [[4, 5], [1, 2]]


def test_lists_and_tables_are_values_too(busy):
    needy = busy.set({"workload.needs": ["gpu"]})
    with pytest.warns(lagflow.Note, match="rejected"):
        sweep = needy.sweep({"nodes.offers": [["disk"], ["disk", "gpu"]]})
    assert sweep["completed"].tolist() == [0, 4]
    slow = busy.jobs(faults=[{"node": 1, "at": 0, "speed": 0.5}], policy={"name": "static"})
    assert slow["response"].tolist() == [6, 11, 16, 21]


def test_skipped_lines_of_a_log_are_reported(busy):
    rest = " -1" * 13
    Path("log.swf").write_text(f"1 0 0 2 1{rest}\n2 1 0 -1 1{rest}\n")
    with pytest.warns(lagflow.Note, match="skipped") as caught:
        assert busy.run({"workload.trace": Path("log.swf")})["jobs"].tolist() == [1]
    assert caught[0].filename == __file__


def test_a_check_audits_a_scenario_and_finds_a_breach(busy):
    assert busy.check(samples=4)
    found = busy.check(property="always mean_response < 5").findings[-1].counterexample
    assert found.run()["mean_response"].tolist() == [6]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda s: s.run({"network.latncy": 1}), "did you mean `latency`"),
        (lambda s: s.run({"policy.name": "mpaib"}), "did you mean `mpiab`"),
        (lambda s: s.run({"network.latency": None}), "cannot be None"),
        (lambda s: s.stability(), "needs equations"),
        (lambda s: lagflow.load("queue").jobs(), "needs a scenario"),
    ],
)
def test_bad_input_is_refused(busy, call, words):
    with pytest.raises(lagflow.InputError, match=words):
        call(busy)
