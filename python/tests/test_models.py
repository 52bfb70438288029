"""Parameters, sweeps and analyses, against answers that are known."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares

import lagflow

LOGISTIC = "param r = 1 in 0.1..2; state x = 0.5; x' = r*x*(1 - x(t-1)); time 0..50"


def test_a_model_comes_from_a_name_a_path_or_a_text(queue):
    Path("mine.lag").write_text(queue.text)
    for source in ["mine.lag", Path("mine.lag"), queue.text]:
        assert np.array_equal(lagflow.load(source).run()["y"], queue.run()["y"])


@pytest.mark.parametrize("k", [2, 2.0, np.int64(2), np.float32(2), np.array(2.0), [2], "4/2"])
def test_any_kind_of_number_will_do(decay, k):
    run = decay.run(k=k)
    np.testing.assert_allclose(run["x"], np.exp(-2 * run.t), rtol=1e-6)


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series, iter])
def test_any_kind_of_sequence_is_swept(decay, kind):
    sweep = decay.sweep(k=kind([0.5, 1, 2]))
    np.testing.assert_allclose(sweep["x"], np.exp([-0.5, -1, -2]), rtol=1e-6)


def test_an_array_gives_each_member_its_value():
    model = lagflow.parse(
        "param n = 2; param k[i in 1..n] = 0\n"
        "state x[i in 1..n] = 1; x[i in 1..n]' = -k[i]*x[i]; time 0..1"
    )
    for rates in [np.linspace(0, 2, 10_000), np.linspace(3, 1, 20_000)[::2]]:
        for run in [model.run(k=rates, n=10_000, at=[1]), model.set(k=rates).run(n=10_000, at=1)]:
            np.testing.assert_allclose(run["x"], [np.exp(-rates)], rtol=1e-5)


def test_later_values_win_and_the_model_stays_as_it_was(queue):
    def end(model, **parameters):
        return model.run(at=[5], **parameters)["y"][0]

    slow, usual = queue.set(tau=3), end(queue)
    assert end(slow) == end(queue, τ=3) != usual
    assert end(slow, τ=1) == end(slow, τ="2/2") == end(slow.set(τ=1)) == end(queue) == usual
    assert slow.sweep(tau=[1, 3], at=[5])["y"][0] == end(slow, tau=1)


def test_formulas_follow_the_numbers_of_each_call(queue):
    for delay in [2, 3]:
        assert queue.run(tau=delay, at="2*tau").t.tolist() == [2 * delay]
        assert queue.sweep(S="tau:10:2", tau=delay)["S"].tolist() == [delay, 10]


def test_files_are_read_as_they_are_now():
    model = lagflow.parse(
        'param file = "a.csv"; input a = table(file, "a"); state x = 0; x\' = a; time 0..9'
    )
    for level in [1, 2, 3]:
        Path("b, c.csv").write_text(f"t,a\n0,{level}\n9,{level}\n")
        Path("times.csv").write_text(f"t\n{level}\n")
        assert model.run(file="b, c.csv", at=[1])["x"] == pytest.approx([level])
        assert model.run(file="b, c.csv", at=Path("times.csv"))["x"] == pytest.approx([level**2])
    assert model.sweep(file=[Path("b, c.csv")])["x"] == pytest.approx([27])


def test_a_parameter_may_have_the_name_of_an_option():
    model = lagflow.parse("param until = 2; state x = until; x' = 0; time 0..1")
    with pytest.raises(lagflow.InputError, match="both an option and a parameter"):
        model.run(until=3)
    run = model.run({"until": 5}, until=3)
    assert (run.t[-1], run["x"][-1]) == (3, 5)
    seeded = lagflow.parse("param seed = 2; state x = seed; x' = 0; time 0..1; check always x < 1")
    assert seeded.check().findings[0].counterexample.run()["x"][0] == 2


def test_scipy_recovers_a_delay_and_a_rate():
    model = lagflow.parse("param k = 1; param tau = 1; state x = 1; x' = -k*x(t - tau); time 0..3")
    times, k, tau = np.linspace(0, 3, 31), 0.7, 1.6
    exact = 1 - k * times + k**2 * np.maximum(times - tau, 0) ** 2 / 2
    fit = least_squares(lambda p: model.run(k=p[0], tau=p[1], at=times)["x"] - exact, [1, 1])
    assert fit.x == pytest.approx([k, tau], abs=1e-6)


def test_threads_and_other_processes_can_share_a_model(queue):
    model, sizes = queue.set(tau=2, until=20), [2, 3, 4, 5] * 25
    alone = [pickle.loads(pickle.dumps(model)).run(m=size)["y"] for size in sizes]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(lambda size: model.run(m=size)["y"], sizes)), alone)


def test_a_pickle_of_a_file_that_has_changed_is_refused(queue):
    Path("mine.lag").write_text(queue.text)
    pickled = pickle.dumps(lagflow.load("mine.lag"))
    Path("mine.lag").write_text(LOGISTIC)
    with pytest.raises(lagflow.InputError, match="has changed"):
        pickle.loads(pickled)


def test_stability_is_lost_where_hutchinson_says():
    logistic = lagflow.parse(LOGISTIC)
    critical = logistic.critical("r")
    assert (critical.value, critical.frequency) == pytest.approx((math.pi / 2, math.pi / 2))
    assert logistic.critical("r=0.1:1").value is None

    stability = logistic.stability(r=2)
    root = stability.roots[0]
    assert not stability.stable and stability.equilibrium == {"x": pytest.approx(1)}
    assert root + 2 * np.exp(-root) == pytest.approx(0, abs=1e-9)
    assert (stability.period, stability.damping) == (2 * math.pi / root.imag, -root.real)
    assert stability.plot().render("svg").startswith(b"<")


def test_a_counterexample_can_be_run():
    logistic = lagflow.parse(LOGISTIC)
    assert logistic.check(property="nonnegative x")
    proof, breach = logistic.check(property=["nonnegative x", "always x < 2"], until=30).findings
    assert (proof.verdict, proof.counterexample, breach.verdict) == ("proved", None, "violated")
    run = breach.counterexample.run()
    assert run["x"].max() >= 2 and run.t[-1] == 30


def test_a_counterexample_that_diverges_is_run_as_far_as_it_gets():
    model = lagflow.parse("param a = 0 in 0..1; state x = 1; x' = a*x^2; time 0..9")
    found = model.check(property="converges").findings[0].counterexample
    assert found.run().t[-1] == pytest.approx(1 / found.parameters["a"], rel=0.01)
