"""Python gives what the command gives, to the last bit."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lagflow

WRITERS = ["python", "command"]
CASES = {
    "run queue --set tau=3 --set lambda=0.3": lambda m: m.run(tau=3, lambda_=0.3),
    "run queue --set m=3 --set c[1]=0.01 --set c[2]=0.03 --at 5,10 --show y,q": lambda m: m.run(
        m=3, c=[0.01, 0.03], at=[5, 10], show=["y", "q"]
    ),
    "run queue --set d[2]=tau/4 --until 20 --from 5 --every 2 --rtol 1e-9 --atol 1e-8": lambda m: (
        m.run({"d[2]": "tau/4"}, until=20, from_=5, every=2, rtol=1e-9, atol=1e-8)
    ),
    "run queue --set nu=0.3 --seed 7 --method radau --until 5": lambda m: m.run(
        ν=0.3, seed=7, method="radau", until=5
    ),
    "run queue-reserved --set tau=2 --mode exact --runs 50 --show y": lambda m: m.run(
        tau=2, mode="exact", runs=50, show="y"
    ),
    "run load-flow --set G=ring(6) --set weighted=1 --show x": lambda m: m.run(
        G="ring(6)", weighted=True, show="x"
    ),
    "run mackey-glass --at peak": lambda m: m.run(at="peak"),
    "sweep queue --vary tau=0.25:3:12 --vary m=2,5 --measure low=min(y)": lambda m: m.sweep(
        tau="0.25:3:12", m=np.array([2, 5]), measure={"low": "min(y)"}
    ),
    "sweep queue --vary tau=0.1:3 --samples 20 --measure first(y<0)": lambda m: m.sweep(
        tau="0.1:3", samples=20, measure="first(y<0)"
    ),
    "sweep load-flow --vary G=torus(3,3),star(4) --set k=2 --measure max(total)": lambda m: m.sweep(
        G=["torus(3,3)", "star(4)"], k=2, measure="max(total)"
    ),
    "sweep queue-reserved --vary tau=1,2 --mode exact --runs 9 --every 10 --show y": lambda m: (
        m.sweep(tau=range(1, 3), mode="exact", runs=9, every=10, show="y", threads=1)
    ),
    "run farmer-worker --set workload.applications=1": lambda m: m.run(
        {"workload.applications": 1}
    ),
    "run cluster --set load=0.5 --every 5 --until 50 --runs 3 --show y": lambda m: m.run(
        load=0.5, every=5, until=50, runs=3, show="y"
    ),
    "sweep cluster --vary policy.name=mpiab,pcddb --vary network.latency=0,1 --until 20": (
        lambda m: m.sweep(
            {"policy.name": ["mpiab", "pcddb"], "network.latency": np.arange(2)}, until=20
        )
    ),
    "sweep grid-agents --vary policy.agents=true,false --set workload.jobs=20": lambda m: m.sweep(
        {"policy.agents": np.array([True, False]), "workload.jobs": 20}
    ),
    "stability queue --vary tau=1:8:5": lambda m: m.stability_chart(tau="1:8:5"),
}


def cell(text):
    try:
        return float(text or "nan")
    except ValueError:
        return text


@pytest.mark.parametrize("words", CASES)
def test_tables_and_figures_are_those_of_the_command(words, command):
    written = command(f"{words} --plot command.svg")
    result = CASES[words](lagflow.load(words.split()[1]))

    header, *rows = csv.reader(written.splitlines())
    frame = pd.DataFrame([[cell(text) for text in row] for row in rows], columns=header)
    pd.testing.assert_frame_equal(result.frame(), frame, check_exact=True)
    result.save("python.csv")
    assert Path("python.csv").read_text() == written
    result.save("python.parquet")
    command(f"{words} -o command.parquet")
    ours, theirs = (json.loads(command(f"provenance {name}.parquet")) for name in WRITERS)
    # The two spell some values differently, such as an array and its members.
    assert ours.pop("options").keys() == theirs.pop("options").keys() and ours == theirs
    result.plot().save("python.svg")
    assert Path("python.svg").read_bytes() == Path("command.svg").read_bytes()


def test_a_check_is_that_of_the_command(queue, command):
    expected = json.loads(command("check queue --set S=100 --samples 16 --json", status=1))
    check = queue.check(S=100, samples=16)

    assert not check
    assert check.accuracy == expected["accuracy"]["error"]
    for finding, entry in zip(check.findings, expected["properties"], strict=True):
        assert (finding.property, finding.verdict) == (entry["property"], entry["verdict"])
        assert [threshold._asdict() for threshold in finding.thresholds] == entry["thresholds"]
        for key in ["parameters", "seed", "time", "account"]:
            assert getattr(finding.counterexample, key) == entry["counterexample"][key]


def test_stability_reads_as_that_of_the_command(queue, command):
    report = f"{queue.stability(m=3)}\n{queue.critical('tau', m=3)}\n"
    assert report == command("stability queue --set m=3 --critical tau")


def test_the_models_are_those_of_the_command(command):
    listed = dict(line.split(maxsplit=1) for line in command("models").splitlines())
    assert lagflow.models() == listed
    assert lagflow.load("queue").text == command("models queue")
