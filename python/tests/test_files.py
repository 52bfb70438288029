"""pandas reads what lagflow writes, and Slurm starts the package's command."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import lagflow


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("run queue --show y,y,0.5*y,q", 0),
        ("run queue --mode exact --runs 3", 0),
        ("sweep queue --set lambda=0.9 --vary tau=0.5,8 --measure low=min(y)", 3),
    ],
)
def test_pandas_reads_both_formats_with_no_options(command, words, status):
    command(f"{words} -o x.csv", status)
    command(f"{words} -o x.parquet", status)
    frame = pd.read_parquet("x.parquet")
    pd.testing.assert_frame_equal(frame, pd.read_csv("x.csv"), check_dtype=False, rtol=1e-12)


def test_parquet_goes_to_pandas_and_back(command):
    lagflow.load("queue").run(at=[0, 5, 10]).save("run.parquet")
    frame = pd.read_parquet("run.parquet").astype({"t": "int64"})
    assert list(frame["t"]) == [0, 5, 10] and frame["y"][0] == 100
    frame.to_parquet("theirs.parquet")
    command("plot run.parquet -o ours.svg")
    command("plot theirs.parquet -o theirs.svg")
    assert Path("theirs.svg").read_bytes() == Path("ours.svg").read_bytes()


@pytest.mark.skipif("LAGFLOW_TEST_SLURM" not in os.environ, reason="needs .ci/with-slurm")
def test_slurm_starts_the_command_of_the_package(command):
    sweep = "sweep queue --vary tau=1,2,3 --measure low=min(y)"
    words = f"{sweep} -o x.csv --on slurm --shards 2".split()
    subprocess.run([sys.executable, "-m", "lagflow", *words], check=True)
    assert Path("x.csv").read_text() == command(sweep)
