import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der

import neurocomp as nc
from neurocomp.api.loading import examples, load_with
from tests.command_line import refusal


def run(name, **options):
    return nc.Emulator(nc.load(name, **options)).run()


@pytest.mark.parametrize("name", ["textbook", "neuron", "xor", "recurrent", "digits", "rosenbrock"])
def test_an_example_runs_all_three_cycles_as_it_is(name):
    result = run(name)
    assert result.finite
    assert all(np.any(value) for value in result.back_back.values())
    assert examples()[name].summary.endswith(".")


def test_rosenbrock():
    result = run("rosenbrock")
    assert result.loss == pytest.approx(rosen([-1.2, 1]))
    assert result.gradient["x"] == pytest.approx(rosen_der([-1.2, 1]))


def test_broyden_of_any_size():
    assert run("broyden", constants={"n": 4}).outputs["f"].tolist() == [-2, -1, -1, -3]


def test_the_recurrent_net_shares_its_weights():
    circuit, h = nc.load("recurrent", seed=3, constants={"steps": 7}), np.zeros(4)
    for row in np.sin(np.arange(1, 15)).reshape(7, 2):
        s = circuit.value("W") @ h + circuit.value("U") @ row
        h = s / (1 + abs(s))
    assert nc.Emulator(circuit).run().outputs["y"] == pytest.approx(h.sum())


def test_a_file_wins_over_an_example_but_a_plain_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "xor").write_text("input mine\noutput mine")
    (tmp_path / "digits").mkdir()
    assert nc.load("xor").outputs == ("mine",)
    assert nc.load("digits").sources["x"].shape == (64,)


def test_a_model_folder_gives_its_trained_circuit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    training = nc.train("xor", ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]), epochs=2, output="model")
    np.testing.assert_equal(nc.load("model").parameters, training.model.circuit.parameters)


def test_settings_that_name_no_constant_are_handed_back():
    circuit, rest = load_with("broyden", {"n": 3, "x": 1})
    assert (circuit.sources["x"].shape, rest) == ((3,), {"x": 1})


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("textbok", {}, "Did you mean 'textbook'?"),
        ("textbook.circuit", {}, "Did you mean 'textbook'?"),
        ("input x\noutput x", {}, "Use nc.parse"),
        (3, {}, "not int"),
        ("broyden", {"constants": {"m": 3}}, "no const 'm'"),
        ("broyden", {"constants": {"n": "three"}}, "real number"),
        ("broyden", {"constants": {"n": 2.5}}, "whole number"),
        ("broyden", {"constants": [3]}, "mapping"),
        ("xor", {"seed": -1}, "0 or more"),
        ("broyden", {"loss": "squared"}, "write: loss E ="),
    ],
)
def test_bad_requests(source, options, message):
    with pytest.raises(nc.NeurocompError) as raised:
        nc.load(source, **options)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("name", "message"),
    [("table.csv", "--data"), ("net.pt", "ONNX"), ("chip.toml", "--machine"), ("model.json", "folder")],
)
def test_another_kind_of_file_in_place_of_the_circuit(name, message, tmp_path):
    (tmp_path / name).write_text("a,b\n1,2\n")
    assert message in refusal("run", tmp_path / name)
