import numpy as np
import pytest

import neurocomp as nc
from tests.learn.tasks import digits, iris, parity


def advice(*arguments, **settings):
    return dict(nc.train(*arguments, **settings).advice)


@pytest.mark.parametrize("settings", [{}, {"format": "q4.12"}, {"method": "adam"}])
def test_a_sound_training_gets_none(settings):
    assert advice(data=iris(), hidden=8, **settings) == {}


def test_paralysis():
    saturated = nc.load("xor").with_values({"w1": 40, "b1": 40})
    assert "80% of its sigmoid and tanh units" in advice(saturated, parity(2), rate=0.1, epochs=20)["paralysis"]
    assert "paralysis" not in advice("xor", parity(2), rate=0.001, epochs=20)


def test_too_few_rows():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(40, 20)), np.arange(40) % 2
    assert "32 rows are few for 177 weights" in advice(data=noise, hidden=8)["rows"]
    assert "No rows were held out" in advice(data=noise, hidden=8, test=0, validation=0)["rows"]


def test_capacity():
    # 64·2 + 2 + 2·10 + 10 = 160 weights for 10 outputs: 16, and 16 · log2(16).
    assert "between 16 and 64" in advice(data=digits(), hidden=2)["capacity"]


def test_updates_that_round_to_nothing():
    settings = {"data": iris(), "hidden": 4, "rate": 0.02, "epochs": 3}
    assert "q4.4 rounds 100% of the first updates" in advice(format="q4.4", **settings)["rounding"]
    assert "rounding" not in advice(machine=nc.Machine(format="q4.4", weight_format="q4.20"), **settings)


@pytest.mark.parametrize("numbers", [np.arange(150), 1860 + 4 * np.arange(150), np.arange(150) * 7 % 150])
def test_an_identifier(numbers):
    features, species = iris()
    table = {"id": numbers, "petal": features[:, 2], "rounded": features[:, 0].round(), "species": species}
    found = [text for topic, text in nc.train(data=table, hidden=2, epochs=1).advice if topic == "identifier"]
    assert [text.split()[0] for text in found] == ["'id'"]


def test_a_training_that_is_cut_short():
    assert "larger --epochs" in advice("textbook", rate=0.5, epochs=10)["epochs"]


def test_steps_that_only_do_harm():
    assert "--rate 0.012" in advice(nc.parse("param w = 1\nloss E = w**2"), rate=1.2)["progress"]


@pytest.mark.parametrize("target", [np.arange(600) % 4, np.sin(np.arange(600))], ids=["classes", "numbers"])
def test_inputs_that_say_nothing(target):
    assert list(advice(data=(np.random.default_rng(0).normal(size=600), target), hidden=2)) == ["baseline"]


def test_a_rare_class_that_is_missed():
    # Only the first of the two rare classes can be told from the common one.
    kinds = np.repeat(["common", "plain", "hidden"], [170, 15, 15])
    found = advice(data=(kinds == "plain", kinds), hidden=2)
    assert "of 3 held-out rows of 'hidden', the model gets 0 right" in found["imbalance"]


def test_an_outlier():
    features, species = iris()
    petals = np.where(np.arange(150) == 7, -9999, features[:, 2])
    table = {"petal": petals, "sepal": features[:, 0], "species": species}
    assert "'petal' is -9999 in row 8" in advice(data=table, hidden=2, epochs=1)["outlier"]
