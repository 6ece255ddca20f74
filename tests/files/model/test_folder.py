import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import neurocomp as nc
from neurocomp.files.model import journal
from tests.learn.tasks import iris, parity, weights_of

SAMPLE = Path(__file__).with_name("version-1")


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(SAMPLE, tmp_path / "model"))


def test_a_folder_of_version_1_predicts_what_its_files_say():
    stored, weights = json.loads((SAMPLE / "model.json").read_text()), np.load(SAMPLE / "weights.npz")
    scaling = stored["scaling"]["sources"]["x"]
    # The weight, then the colours green, red and yellow, then whether it is soft.
    x = (np.array([[150, 0, 1, 0, 0], [120, 0, 0, 1, 1]]) - np.array(scaling["offset"])) / scaling["scale"]
    powers = np.exp(np.tanh(x @ weights["w1"].T + weights["b1"]) @ weights["w2"].T + weights["b2"])
    prediction = nc.load_model(SAMPLE).predict(
        {"soft": ["no", "yes"], "colour": ["red", "yellow"], "grams": [150, 120]}
    )
    assert prediction.outputs["y"] == pytest.approx(powers / powers.sum(axis=1, keepdims=True), rel=1e-12)
    assert prediction.classes == ["apple", "banana"]


def test_a_folder_of_version_1_resumes(folder):
    resumed = nc.train(folder, SAMPLE.with_name("fruit.csv"), resume=True, epochs=12)
    assert resumed.epochs == 12
    assert resumed.history[12].loss < resumed.history[8].loss


def test_saving_and_loading_keeps_every_bit(tmp_path):
    machine = nc.Machine(format="q5.11", rounding="stochastic", multiplier={"latency": 2})
    training = nc.train(data=iris(), hidden=3, epochs=2, machine=machine, seed=4, output=tmp_path)
    model = nc.load_model(tmp_path)
    assert (weights_of(model), model.machine, model.seed) == (weights_of(training), machine, 4)
    assert np.array_equal(model.predict(iris()[0]).outputs["y"], training.model.predict(iris()[0]).outputs["y"])


def built():
    builder = nc.Builder()
    x, t, w = builder.input("x", 2), builder.target("t"), builder.param("file", 2, 0.1)
    soft = builder.converter("soft", lambda s: s / (1 + abs(s)))
    builder.loss("E", (builder.output("y", soft(w @ x)) - t) ** 2)
    return builder.build()


def with_changes():
    text = "const n = 1\ninput x[2]\ninput gain ~ uniform(1, 2)\ntarget t\nparam w[n, 2] ~ normal(0, 1)\n"
    return nc.parse(text + "output y = gain * sum(w @ x)\nloss E = (y - t)**2", seed=7, constants={"n": 3})


@pytest.mark.parametrize(("make", "file"), [(built, "circuit.npz"), (with_changes, "model.circuit")])
def test_any_circuit_stands_alone_in_its_folder(tmp_path, make, file):
    inputs, wanted = parity(2)
    table = {"a": inputs[:, 0], "b": inputs[:, 1], "t": wanted + 0.25}
    values = {"gain": 1.25} if make is with_changes else {}
    training = nc.train(make(), table, columns={"x": "a,b"}, values=values, epochs=3, output=tmp_path)
    assert (tmp_path / file).exists()
    loaded, trained = (nc.Emulator(c).run({"x": inputs, "t": wanted}) for c in (nc.load(tmp_path), training.circuit))
    assert (loaded.loss, loaded.ticks) == (trained.loss, trained.ticks)


def test_a_folder_is_not_overwritten_unasked_and_keeps_other_files(folder):
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(nc.NeurocompError, match="--resume to go on training it, or --overwrite"):
        nc.train("textbook", output=folder)
    nc.train("textbook", epochs=1, output=folder, overwrite=True)
    assert "w3" in nc.load(folder).parameters
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("moves", range(6))
def test_a_kill_while_saving_leaves_a_whole_model(folder, monkeypatch, moves):
    def move_some(place):
        if (place / ".committed").exists():
            for path in sorted((place / ".committed").iterdir())[:moves]:
                path.replace(place / path.name)

    with monkeypatch.context() as patch:
        patch.setattr(journal, "_move_into_place", move_some)
        training = nc.train("textbook", epochs=1, output=folder, overwrite=True)
    assert weights_of(nc.load_model(folder)) == weights_of(training)
    assert nc.train(folder, resume=True, epochs=2).epochs == 2
    assert not (folder / ".committed").exists()


def test_a_full_disk_leaves_the_old_model(folder, monkeypatch):
    def fail(*arguments, **options):
        raise OSError(28, "No space left on device")

    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    monkeypatch.setattr(Path, "write_text", fail)
    with pytest.raises(nc.NeurocompError, match="No space left"):
        nc.train("textbook", epochs=1, output=folder, overwrite=True)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before
    with pytest.raises(nc.NeurocompError, match="No space left"):
        nc.train("textbook", epochs=1, output=folder / "new")
    assert not (folder / "new").exists()


@pytest.mark.parametrize("name", ["model.json", "model.circuit", "weights.npz", "checkpoint.npz"])
@pytest.mark.parametrize("share", [None, 0, 0.5])
def test_a_missing_or_cut_file_is_named(folder, name, share):
    path = folder / name
    whole = path.read_bytes()
    path.unlink()
    if share is not None:
        path.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(nc.NeurocompError, match=name):
        nc.train(data=SAMPLE.with_name("fruit.csv"), output=folder, resume=True)


def places_in(node, path=()):
    members = node.items() if isinstance(node, dict) else enumerate(node[:1]) if isinstance(node, list) else ()
    for key, member in members:
        yield (*path, key)
        yield from places_in(member, (*path, key))


@pytest.mark.parametrize("wrong", [None, "x", -1, [[]], {}])
def test_no_edit_of_the_description_gives_a_traceback(folder, wrong):
    whole = json.loads((folder / "model.json").read_text())
    del whole["training"]
    refused = 0
    for *parents, key in places_in(whole):
        node = edited = json.loads(json.dumps(whole))
        for parent in parents:
            node = node[parent]
        node[key] = wrong
        (folder / "model.json").write_text(json.dumps(edited))
        try:
            nc.load_model(folder).predict(SAMPLE.with_name("fruit.csv"))
        except nc.NeurocompError:
            refused += 1
    assert refused > 20


def test_a_later_version_is_refused(folder):
    (folder / "model.json").write_text('{"version": 2}')
    with pytest.raises(nc.NeurocompError, match="Upgrade"):
        nc.load_model(folder)
