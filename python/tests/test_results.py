"""Arrays, frames, files and figures."""

import hashlib
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lagflow


def test_columns_and_families_are_arrays_of_their_own(queue):
    run = queue.run(at=[0, 5, 10])
    assert len(run) == 3 and "q[2]" in run and run["q"].shape == (3, 5)
    np.testing.assert_allclose(run["y"] + run["q"] @ np.arange(1, 6), 100)
    run["y"][:] = 0
    assert run["y"][0] == 100
    assert run.work.methods == ["tsit5"] and run.work.steps > 0
    with pytest.raises(KeyError, match="did you mean `total`"):
        run["totl"]


def test_a_grid_has_an_axis_for_each_parameter():
    model = lagflow.parse("param α = 0; param b = 0; state x = 10*α + b; x' = 0; time 0..1")
    sweep = model.sweep(alpha=[1, 2], b=[3, 4, 5], measure=["x=final(x)", "up=first(x > 20)"])
    assert sweep.grid("x").tolist() == [[13, 14, 15], [23, 24, 25]]
    assert sweep.grid("alpha")[:, 0].tolist() == [1, 2]
    assert np.isnan(sweep["up"]).tolist() == [True] * 3 + [False] * 3
    assert (sweep["status"] == "ok").all()
    with pytest.raises(lagflow.InputError, match="not a grid"):
        model.sweep(b="0:1", samples=4, measure="x=final(x)").grid("x")


def test_a_result_survives_a_file_a_frame_and_a_pickle(decay):
    sweep = decay.sweep(k=[0.1, 3], measure="half=first(x < 0.5)")
    sweep.save("sweep.csv")
    copies = [lagflow.Result(data) for data in ["sweep.csv", sweep.frame(), sweep]]
    for copy in [*copies, pickle.loads(pickle.dumps(sweep))]:
        pd.testing.assert_frame_equal(copy.frame(), sweep.frame(), check_exact=True)


def test_the_provenance_of_a_sweep_repeats_it(queue, command):
    sweep = queue.set(m=3).sweep(tau=np.linspace(1, 2, 4), at=[1 / 3, 5], from_=0.25, threads=1)
    sweep.save("sweep.csv")
    options = json.loads(command("provenance sweep.csv"))["options"]
    assert options["seed"] == 1 and "threads" not in options
    listed = {
        name: value if isinstance(value, list) else [value] for name, value in options.items()
    }
    words = " ".join(f"--{name}={value}" for name in listed for value in listed[name])
    assert command(f"sweep queue {words}") == Path("sweep.csv").read_text()


def test_the_provenance_does_not_vouch_for_data_that_have_changed(command):
    data = b"t,a\n0,1\n1,1\n"
    Path("a.csv").write_bytes(data)
    run = lagflow.parse('input a = table("a.csv", "a"); state x = 0; x\' = a; time 0..1').run()
    for digest in [hashlib.sha256(data).hexdigest(), None]:
        run.save("run.parquet")
        assert json.loads(command("provenance run.parquet"))["files"][0]["sha256"] == digest
        Path("a.csv").write_bytes(data + b"2,1\n")


def test_figures_and_tables_show_inline(queue):
    run = queue.run()
    image, metadata = run.plot()._repr_png_()
    assert image.startswith(b"\x89PNG") and 300 < metadata["width"] < 900
    assert "<th>q[5]</th>" in run._repr_html_() and "1001 rows" in repr(run)


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("-y y,q --log x --size double", {"y": "y,q", "log": "x", "size": "double"}),
        ("-x y -y q[1] --dots", {"x": "y", "y": ["q[1]"], "dots": True}),
        ("-y y --delay 3", {"y": "y", "delay": 3}),
    ],
)
def test_the_choices_of_plot_are_those_of_the_command(queue, command, options, arguments):
    run = queue.run(tau=3, from_=1)
    run.save("run.csv")
    command(f"plot run.csv {options} -o command.svg")
    assert run.plot(**arguments).render("svg") == Path("command.svg").read_bytes()


def test_measurements_are_laid_over_a_figure(queue, command):
    run, measured = queue.run(show="y"), pd.DataFrame({"t": [1, 5, 9], "y": [80, 20, 5.5]})
    run.save("run.csv")
    measured.to_csv("lab.csv", index=False)
    command("plot run.csv lab.csv -o command.svg")
    for data in [measured, measured.to_dict("list"), "lab.csv"]:
        assert run.plot().overlay(data, "lab").render("svg") == Path("command.svg").read_bytes()
    assert b">Hours<" in run.plot(xlabel="Hours").render("svg")


def test_a_failed_save_leaves_the_old_file(queue):
    Path("old.png").write_text("old")
    with pytest.raises(lagflow.InputError, match="do not fit"):
        queue.run(m=50, until=1).plot(size="20x20mm").save("old.png")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("old.png", "old")]
    with pytest.raises(FileNotFoundError, match="cannot write missing/run.csv"):
        queue.run().save("missing/run.csv")
