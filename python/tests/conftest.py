import os
import subprocess
import sys

import pytest

import lagflow


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def queue():
    return lagflow.load("queue")


@pytest.fixture
def decay():
    return lagflow.parse("param k = 1; state x = 1; x' = -k*x; time 0..1")


@pytest.fixture
def command():
    """Runs the command that Cargo built, or else the package's own, and gives its output."""
    built = os.environ.get("LAGFLOW_COMMAND")
    program = [built] if built else [sys.executable, "-m", "lagflow"]

    def run(words, status=0):
        done = subprocess.run(program + words.split(), capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stdout

    return run
