"""A trained model means the same to Python's functions as to the commands."""

import numpy as np
import pytest

import neurocomp as nc
from tests.command_line import neurocomp


def test_a_model_brings_its_machine_and_takes_the_users_units(tmp_path):
    sizes, folder = np.linspace(1000, 2000, 12), tmp_path / "model"
    nc.train(None, {"size": sizes, "price": 50 * sizes + 7}, hidden=0, format="float32", output=folder)
    values, settings = {"x": [1100], "t": [60_000]}, ["--set", "x=[1100]", "--set", "t=[60000]"]
    neurocomp("draw", folder, *settings, "-o", tmp_path / "a.svg")
    neurocomp("view", folder, *settings, "-o", tmp_path / "a.html")
    checked = neurocomp("check", folder, *settings).out
    assert "float32" in checked
    for model in (folder, nc.load_model(folder)):
        assert nc.draw(model, values=values).svg == (tmp_path / "a.svg").read_text()
        assert nc.view(model, values=values).html == (tmp_path / "a.html").read_text()
        assert f"{nc.check(model, values)!r}\n" == checked


@pytest.mark.parametrize("function", [nc.draw, nc.view])
@pytest.mark.parametrize("options", [{"path": {"x": [1, 2]}}, {"open": 3}, {"feeding": ["s", "y"]}])
def test_an_argument_of_the_wrong_type_is_bad_input(function, options):
    with pytest.raises(nc.NeurocompError):
        function("neuron", **options)
