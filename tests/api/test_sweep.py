import csv
import json
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest

import neurocomp as nc
from tests.command_line import neurocomp, refusal

DOT = "const n = 8\ninput x[n] = 1\nparam w[n] = 0.3\noutput y = w @ x\n"


@pytest.fixture
def dot(tmp_path):
    (tmp_path / "dot.circuit").write_text(DOT)
    return tmp_path / "dot.circuit"


@pytest.fixture(scope="module")
def blobs():
    rng = np.random.default_rng(0)
    sides = np.arange(24) % 2
    return {"a": rng.normal(2 * sides), "b": rng.normal(size=24), "side": np.array(["left", "right"])[sides]}


def sweep(*arguments, **keywords):
    return nc.sweep(*arguments, processes=1, **keywords)


def test_a_machines_key_is_varied(dot):
    result = sweep(dot, vary={"multiplier.units": [2, None], "multiplier.latency": [1, 3]}, cycles="forward")
    ticks = {(point["multiplier.units"], point["multiplier.latency"]): point["ticks"] for point in result.points}
    assert ticks == {(2, 1): 5, (2, 3): 7, (None, 1): 2, (None, 3): 4}
    assert [row["ticks"] for row in result.front] == [2]


def test_formats_are_compared_with_float64_against_bits(dot):
    result = sweep(dot, formats=["float64", "q4.4", "Q4.4", "q6.2"], cycles="forward")
    errors = {point["format"]: point["output_error"] for point in result.points}
    assert errors == pytest.approx({"float64": 0, "q4.4": (5 / 16 - 0.3) / 0.3, "q6.2": (0.3 - 0.25) / 0.3})
    assert (result.against, [row["format"] for row in result.front]) == ("bits", ["q4.4", "float64"])


def test_consts_and_sources_are_set_and_varied(dot):
    result = sweep(dot, vary={"n": [2, 5]}, values={"x": 2})
    assert [(point["n"], point["loss"]) for point in result.points] == [(2, pytest.approx(1.2)), (5, pytest.approx(3))]


def test_a_const_named_like_a_figure_keeps_its_column(tmp_path):
    (tmp_path / "c.circuit").write_text("const bits = 1\nparam w = 1\nloss E = bits * w")
    point = sweep(tmp_path / "c.circuit", vary={"bits": 3}).points[0]
    assert (point["const bits"], point["bits"]) == (3, 64)


def test_each_seed_draws_its_own_weights_and_the_summary_averages_them():
    result = sweep("xor", seeds=3)
    losses = [nc.Emulator(nc.load("xor", seed=seed)).run().loss for seed in range(3)]
    assert [point["loss"] for point in result.points] == losses
    assert result.summary[0]["loss"] == pytest.approx(np.mean(losses))


def test_a_point_is_the_training_that_train_gives_and_all_take_one_method(blobs):
    result = sweep(None, blobs, hidden=[1, (2, 2)], formats=["float64", "q4.12"], seeds=[3], epochs=1)
    alone = nc.train(None, blobs, hidden="2x2", seed=3, epochs=1, method="backprop")
    assert {point["trained_by"] for point in result.points} == {"backprop"}
    point = next(point for point in result.points if (point["format"], point["hidden"]) == ("float64", "2x2"))
    score = alone.held_out
    assert (point["loss"], point["accuracy"], point["ticks"]) == (score.loss, score.accuracy, alone.ticks)


def test_a_source_that_is_set_needs_no_column_in_training(tmp_path):
    (tmp_path / "c.circuit").write_text("input x\ninput k\ntarget t\nparam w = 0\nloss E = (k * w * x - t)**2")
    result = sweep(tmp_path / "c.circuit", {"x": [1, 2], "t": [4, 8]}, values={"k": 2})
    assert (result.job, result.points[0]["loss"]) == ("train", pytest.approx(0, abs=1e-12))


def test_a_trained_model_is_run_not_trained_again(blobs):
    model = nc.train(None, blobs, hidden=1, epochs=3).model
    result = sweep(model, blobs, formats=["float64", "q4.4"], cycles="forward")
    right = np.mean(np.array(model.predict(blobs).classes) == blobs["side"])
    assert (result.job, result.points[0]["accuracy"]) == ("run", right)


def test_an_interrupted_sweep_goes_on_and_gives_the_same_files(dot, tmp_path):
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    grid = {"formats": ["float32", "float16", "q4.12", "q4.4"]}
    with pytest.raises(KeyboardInterrupt) as interruption:
        sweep(dot, **grid, output=tmp_path / "cut", on_point=interrupt)
    assert "2 of 4 points" in interruption.value.__notes__[0]
    assert len((tmp_path / "cut/sweep.csv").read_text().splitlines()) == 3
    with (tmp_path / "cut/sweep.jsonl").open("a") as journal:
        journal.write('\n{"key": "cut sho')

    assert sweep(dot, **grid, output=tmp_path / "cut").reused == 2
    assert sweep(dot, **grid, output=tmp_path / "cut").reused == 4
    sweep(dot, **grid, output=tmp_path / "whole.csv")
    for suffix in ("csv", "svg"):
        assert (tmp_path / f"cut/sweep.{suffix}").read_bytes() == (tmp_path / f"whole.{suffix}").read_bytes()


def test_points_are_reused_only_if_nothing_that_they_depend_on_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr("neurocomp.api.sweeping.outcome.Sweep.plot", lambda *_: None)
    circuit, chip = tmp_path / "c.circuit", tmp_path / "chip.toml"
    circuit.write_text("const k = 1\ninput x\nparam w = 1\noutput y = k * w * x")
    chip.write_text("in_flight = 1")

    def reused(rows=(1, 2), **changes):
        return sweep(circuit, {"x": rows}, machines=chip, output=tmp_path, **changes).reused

    assert [reused(), reused(), reused(engine="tokens"), reused(seeds=2)] == [0, 1, 1, 1]
    assert [reused((1, 3)), reused(values={"k": 2}), reused(values={"w": 2}), reused(cycles="forward")] == [0, 0, 0, 0]
    chip.write_text("in_flight = 2")
    assert reused() == 0
    circuit.write_text("const k = 1\ninput x\nparam w = 1\noutput y = k * w + x")
    assert reused() == 0


def test_a_point_that_fails_is_reported_and_the_others_are_done(dot, tmp_path):
    outcome = neurocomp("sweep", dot, "--vary", "n=2,1e9", "--processes", 1, "-o", tmp_path / "out", "--json")
    assert outcome.status == 1
    assert [point["status"] for point in outcome.json["points"]] == ["done", "failed"]
    assert "limit" in outcome.json["points"][1]["reason"]
    assert len((tmp_path / "out/sweep.jsonl").read_text().splitlines()) == 2


def test_values_that_are_not_finite_survive_the_journal_and_stay_off_the_front(dot, tmp_path):
    words = ("sweep", dot, "--format", "float16,float32", "--set", "x=1e6", "--processes", 1, "-o", tmp_path, "--json")
    first, again = neurocomp(*words), neurocomp(*words)
    assert (first.status, again.json["reused"], first.json["points"]) == (1, 2, again.json["points"])
    assert [row["format"] for row in again.json["front"]] == ["float32"]
    for line in (tmp_path / "sweep.jsonl").read_text().splitlines():
        json.loads(line, parse_constant=pytest.fail)


def test_names_stay_text_in_the_table_and_the_plot(dot, tmp_path):
    names = ["=1+1", "$\\frac$ <b>", "_\x1b[2J"]
    result = sweep(
        dot, machines=dict.fromkeys(names, nc.Machine()), formats=["q4.4", "q8.8"], output=tmp_path / "s.csv"
    )
    with (tmp_path / "s.csv").open() as table:
        assert [row["machine"] for row in csv.DictReader(table)][::2] == ["'=1+1", *names[1:]]
    words = "".join(ElementTree.parse(tmp_path / "s.svg").getroot().itertext())
    assert all(name in words for name in ("=1+1", "$\\frac$ <b>", "_\\x1b[2J"))
    assert "\x1b" not in str(result)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Give a circuit to sweep"),
        (["xor", "--hidden", "4"], "--vary NAME"),
        (["xor", "--vary", "multiplier.unit=2"], "Did you mean 'multiplier.units'"),
        (["xor", "--vary", "in_flight=0"], "'in_flight' must be a whole number"),
        (["xor", "--vary", "rate=1,-1"], "--rate must be a number above 0"),
        (["xor", "--vary", "rate=1,2", "--rate", "1"], "both given and varied"),
        (["xor", "--format", "q4.12,flaot32"], "float32"),
        (["xor", "--job", "run", "--epochs", "2"], "--epochs is for a sweep that trains"),
        (["xor", "--seeds", "1000000000000"], "the limit is 100,000"),
        (["xor", "--against", "tick"], "Did you mean 'ticks'"),
        (["xor", "--plot", "front.gif"], "must end in .svg, .png or .pdf"),
    ],
)
def test_bad_grids_are_refused_before_any_work(words, message):
    assert message in refusal("sweep", *words)


def test_files_that_no_sweep_wrote_are_left_alone(tmp_path):
    (tmp_path / "data.csv").write_text("precious")
    assert "no sweep wrote it" in refusal("sweep", "xor", "-o", tmp_path / "data.csv")
    assert (tmp_path / "data.csv").read_text() == "precious"


def test_the_defaults_for_a_table_and_for_a_model(blobs):
    model = nc.train(data=blobs, epochs=1).model
    assert sweep(data=blobs, epochs=1).points[0]["parameters"] == 2 * 16 + 16 + 16 + 1
    point = sweep(model, blobs).points[0]
    assert point["ticks"] == 24 * point["forward_ticks"]
