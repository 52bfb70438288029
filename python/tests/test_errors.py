"""Exceptions carry the place, the cause and the remedy."""

import pickle

import numpy as np
import pytest

import lagflow

EXPLOSIVE = "param a = 1; state x = 1; x' = a*x^2; time 0..2"


def test_each_fault_of_a_model_has_its_place():
    with pytest.raises(lagflow.InputError) as caught:
        lagflow.parse("param rate = 1\nstate x = 1\nx' = -rat*x + y\ntime 0..1")
    for error in [caught.value, pickle.loads(pickle.dumps(caught.value))]:
        first, second = error.diagnostics
        assert (first.line, first.column, first.remedy) == (3, 7, "did you mean `rate`?")
        assert (second.line, second.column) == (3, 15)
        assert "x' = -rat*x + y" in str(error)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda m: lagflow.load("qeue"), "did you mean `queue`"),
        (lambda m: lagflow.load("missing.lag"), "missing.lag"),
        (lambda m: m.run(tua=1), "did you mean `tau`"),
        (lambda m: m.set(tua=1), "did you mean `tau`"),
        (lambda m: m.run("tau=1"), "expected a dict"),
        (lambda m: m.run(tau=1, τ=2), "twice"),
        (lambda m: m.run(tau=None), "`tau` cannot be None"),
        (lambda m: m.run(tau=1j), "`tau` cannot be 1j"),
        (lambda m: m.run(tau=np.nan), "not a number"),
        (lambda m: m.run(tau=[1, 2]), "sweep it"),
        (lambda m: m.run(c=[1, 2]), "takes 4 numbers"),
        (lambda m: m.run(c=np.ones((2, 2))), "2 dimensions"),
        (lambda m: m.run(c=[[1], [1, 2]]), "`c`"),
        (lambda m: m.run(at=[2, 1]), "must rise, but 1 follows 2"),
        (lambda m: m.run(at=[1, 1]), "must rise"),
        (lambda m: m.run(at=[]), "at least 1"),
        (lambda m: m.run(at=[99]), "after the end"),
        (lambda m: m.run(at=[1], from_=2), "before"),
        (lambda m: m.run(at=[1], every=1), "cannot go with"),
        (lambda m: m.run(runs=-1), "`runs` cannot be -1"),
        (lambda m: m.run(seed=1.5), "`seed` cannot be 1.5"),
        (lambda m: m.run(mode="fast"), "one of 'fluid', 'exact'"),
        (lambda m: m.run(show=[1]), "`show` cannot be 1"),
        (lambda m: m.sweep(tau=1), "nothing is varied"),
        (lambda m: m.sweep(tau=[]), "no values"),
        (lambda m: m.sweep(tau=[1, np.inf]), "not a finite number"),
        (lambda m: m.sweep(tau="1:2"), "no count"),
        (lambda m: m.check(at=[1]), "`at`"),
        (lambda m: m.run().plot("z"), "no column `z`"),
        (lambda m: m.run().plot(log="z"), "`log` cannot be"),
        (lambda m: m.run().plot(size="huge"), "not a size"),
        (lambda m: m.run().plot().save("figure.gif"), "end its name with"),
        (lambda m: lagflow.Result({"t": [1, 2], "x": [1]}), "equally long"),
        (lambda m: lagflow.Result({"x": np.ones((2, 2))}), "not a column"),
    ],
)
def test_bad_input_is_refused(queue, call, words):
    with pytest.raises(lagflow.InputError, match=words):
        call(queue)


def test_a_failed_solve_says_when_and_keeps_its_rows():
    model = lagflow.parse(EXPLOSIVE)
    with pytest.raises(lagflow.SolveError, match="^diverged at t = ") as caught:
        model.run(at=[0.5, 0.75, 1.5])
    for error in [caught.value, pickle.loads(pickle.dumps(caught.value))]:
        assert error.time == pytest.approx(1, abs=1e-3) and error.subject == "`x`"
        assert error.result["x"] == pytest.approx([2, 4])
    with pytest.raises(lagflow.SolveError):
        model.run(measure="final(x)")
    with pytest.raises(lagflow.SolveError, match="no steady state"):
        lagflow.load("autoscaler").stability()


def test_a_sweep_marks_the_points_that_fail_and_warns():
    with pytest.warns(lagflow.SweepWarning, match="1 of 2 points failed.*at a = 1") as caught:
        sweep = lagflow.parse(EXPLOSIVE).sweep(a=[0.25, 1], measure="end=final(x)")
    assert caught[0].filename == __file__
    assert sweep["end"] == pytest.approx([2, np.nan], nan_ok=True)
    assert sweep["status"][0] == "ok" and sweep["status"][1].startswith("diverged")


def test_nothing_that_was_given_is_dropped():
    queue = lagflow.load("queue")
    with pytest.raises(lagflow.InputError, match="before `from_`"):
        queue.run(at=[1, 2, 45], from_=40)
    with pytest.raises(lagflow.InputError, match="twice"):
        queue.run({"tau": 1}, tau=2)
    with pytest.raises(lagflow.InputError, match="list or a range"):
        queue.sweep(vary="tau=1,2")
