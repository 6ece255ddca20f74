import json

import numpy as np
import pytest

import neurocomp as nc
from tests.learn.tasks import iris, iris_file, parity, weights_of


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def interrupt_at(count):
    seen = []

    def on_epoch(epoch):
        seen.append(epoch)
        if len(seen) == count:
            raise KeyboardInterrupt

    return on_epoch


@pytest.mark.parametrize(
    "settings",
    [
        *({"method": name} for name in ("lbfgs", "newton", "adam", "random", "boltzmann", "cauchy", "specific-heat")),
        {"method": "hebb"},
        {"method": "ball-newton"},
        {"method": "backprop", "momentum": 0.5, "page": 16},
        {"machine": nc.Machine(format="q4.8", weight_format="q4.12", rounding="stochastic")},
    ],
    ids=str,
)
def test_resuming_gives_the_same_files(tmp_path, settings):
    common = {"data": iris(), "hidden": 3, "seed": 5, **settings}
    nc.train(output=tmp_path / "whole", epochs=5, **common)
    assert nc.train(output=tmp_path / "parts", epochs=2, **common).epochs == 2
    assert nc.train(tmp_path / "parts", iris(), resume=True, epochs=5).epochs == 5
    assert contents(tmp_path / "parts") == contents(tmp_path / "whole")


@pytest.mark.parametrize("count", [3, 8, 14, 30])
def test_an_interruption_while_choosing_or_cross_validating_loses_nothing(tmp_path, count):
    common = {"data": iris_file(tmp_path), "hidden": "1,4,2", "epochs": 6, "folds": 2}
    whole = nc.train(**common)
    with pytest.raises(KeyboardInterrupt):
        nc.train(output=tmp_path / "model", on_epoch=interrupt_at(count), **common)
    assert nc.load_model(tmp_path / "model").predict(common["data"]).accuracy > 0.6
    resumed = nc.train(tmp_path / "model", resume=True)
    assert weights_of(resumed) == weights_of(whole)
    assert (resumed.folds, resumed.ticks, resumed.history) == (whole.folds, whole.ticks, whole.history)


def test_a_written_circuit_resumes_with_kicks_and_folds(tmp_path):
    common = {"data": parity(2), "rate": 2.0, "kicks": 2, "patience": 3, "epochs": 60, "folds": 2, "seed": 3}
    whole = nc.train("xor", **common)
    with pytest.raises(KeyboardInterrupt):
        nc.train("xor", output=tmp_path / "model", on_epoch=interrupt_at(7), **common)
    resumed = nc.train("xor", output=tmp_path / "model", resume=True, **common)
    assert (weights_of(resumed), resumed.folds) == (weights_of(whole), whole.folds)


def test_the_seed_and_not_the_threads_decide_the_bits():
    one, two, other = (nc.train(data=iris(), hidden=4, seed=s, threads=n) for s, n in ((1, 1), (1, 2), (2, 1)))
    assert weights_of(one) == weights_of(two) != weights_of(other)


def test_a_divergence_keeps_the_best_model_and_resumes_from_it(tmp_path):
    circuit, folder = nc.parse("param w = 3\nloss E = w**4"), tmp_path / "model"
    training = nc.train(circuit, rate=0.1, output=folder)
    assert (training.diverged, training.best_epoch) == (True, 0)
    assert nc.load(folder).value("w") == 3
    resumed = nc.train(folder, resume=True, epochs=training.epochs + 1)
    assert resumed.circuit.value("w") == pytest.approx(3 - 0.01 * 4 * 3**3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": (iris()[0] + 1, iris()[1])}, "not the rows"),
        ({"data": None}, "give the table"),
        ({"seed": 9}, "--seed cannot change"),
        ({"format": "float32"}, "resumes only on that"),
        ({"circuit": "xor"}, "another circuit"),
        ({"overwrite": True}, "Give one"),
    ],
)
def test_resuming_something_else_is_refused(tmp_path, change, message):
    nc.train(data=iris(), hidden=2, epochs=1, output=tmp_path)
    before = contents(tmp_path)
    with pytest.raises(nc.NeurocompError, match=message):
        nc.train(**{"data": iris(), "output": tmp_path, "resume": True} | change)
    assert contents(tmp_path) == before


def test_a_model_can_start_a_new_training_with_its_own_scaling(tmp_path):
    first = nc.train(data=iris(), hidden=4, epochs=3, output=tmp_path)
    features, species = iris()
    second = nc.train(tmp_path, (features[::2], species[::2]), format="float32")
    assert np.array_equal(second.model.coding.scalings["x"], first.model.coding.scalings["x"])
    assert second.train.loss < second.history[0].loss < 0.8


def test_resuming_from_another_folder_into_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    common = {"data": iris_file(tmp_path).name, "hidden": 2}
    nc.train(epochs=2, output="first", **common)
    nc.train(epochs=4, output="whole", **common)
    first = contents(tmp_path / "first")
    monkeypatch.chdir("first")
    nc.train(".", output="../copy", resume=True, epochs=4)
    assert (contents(tmp_path / "first"), contents(tmp_path / "copy")) == (first, contents(tmp_path / "whole"))
    with pytest.raises(nc.NeurocompError, match="not empty"):
        nc.train(".", output=tmp_path, resume=True)


def test_a_model_of_a_table_is_never_trained_on_no_rows(tmp_path):
    nc.train(data=iris(), hidden=2, epochs=1, output=tmp_path)
    before = contents(tmp_path)
    with pytest.raises(nc.NeurocompError, match="learnt from a table"):
        nc.train(tmp_path, output=tmp_path, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("arguments", [{"circuit": "textbook"}, {"data": iris(), "hidden": 2}])
def test_saving_afterwards_gives_the_same_folder(tmp_path, arguments):
    training = nc.train(**arguments, epochs=2, output=tmp_path / "during")
    training.save(tmp_path / "after")
    assert contents(tmp_path / "after") == contents(tmp_path / "during")
    assert json.loads(json.dumps(training.to_json()))["epochs"] == 2
    with pytest.raises(nc.NeurocompError, match="not empty"):
        training.save(tmp_path / "after")
