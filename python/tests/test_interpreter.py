"""Ctrl-C, other threads, and the command that the package installs."""

import os
import signal
import subprocess
import sys
import threading

import pytest

import lagflow

ENDLESS = {
    "run": lambda m: m.run(until=1e9),
    "ensemble": lambda m: lagflow.load("queue-reserved").run(
        nu=1, mu=1, mode="exact", runs=100, until=1e12, threads=3
    ),
    "sweep": lambda m: m.sweep(tau="17:20:500", until=1e9, threads=3),
    "check": lambda m: m.check(property="always x < 9", until=1e9),
    "scenario": lambda m: lagflow.load("cluster").run({"workload.jobs": 10**10}),
    "audit": lambda m: lagflow.load("cluster").check({"workload.jobs": 10**6}, samples=10**5),
    "chart": lambda m: m.stability_chart(tau="2:30:1000000"),
}


@pytest.fixture(autouse=True)
def listening():
    """A background job inherits deafness to Ctrl-C."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)


@pytest.mark.parametrize("kind", ENDLESS)
def test_ctrl_c_stops_work_that_would_take_hours(kind):
    model = lagflow.load("mackey-glass")
    expected = model.run(at=[100])["x"]
    # This thread can send the signal only if the interpreter is released.
    ctrl_c = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        ctrl_c.start()
        ENDLESS[kind](model)
    ctrl_c.join()
    assert model.run(at=[100])["x"] == expected


def test_the_command_gives_its_output_and_status():
    program = [sys.executable, "-X", "importtime", "-m", "lagflow"]
    done = subprocess.run([*program, "check", "queue"], capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "violated" in done.stdout
    assert "numpy" not in done.stderr


def test_ctrl_c_stops_the_command():
    words = [sys.executable, "-m", "lagflow", "run", "mackey-glass", "--until", "1e9"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"t,x\n"
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
