import csv
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest

import neurocomp as nc
from tests.command_line import neurocomp, refusal
from tests.learn.tasks import iris_file, table_file, weights_of


def test_one_step_of_the_textbook():
    words = "train", "textbook", "--method", "backprop", "--rate", 0.8, "--epochs", 1
    assert "0.862314" in neurocomp(*words).out
    assert neurocomp(*words, "--json").json["outputs"]["y"] == pytest.approx(0.862314, abs=5e-7)


def test_train_and_then_run(tmp_path):
    model = tmp_path / "model"
    report = neurocomp("train", "--data", iris_file(tmp_path), "--hidden", 8, "-o", model, "--json").json
    assert all({"loss", "accuracy"} <= report[name].keys() for name in ("train", "validation", "test"))
    with open(model / "history.csv") as file:
        history = list(csv.DictReader(file))
    assert float(history[report["best_epoch"]]["validation_loss"]) == report["validation"]["loss"]
    curves = ElementTree.parse(model / "curves.svg").findall(".//{*}polyline")
    assert [len(curve.get("points").split()) for curve in curves] == [len(history)] * 4

    header = ["petal width", "petal length", "garden", "sepal width", "sepal length"]
    new = table_file(tmp_path / "new.csv", header, [[0.2, 1.4, "north", 3.5, 5.1], [2.3, 6.0, "south", 3.1, 7.0]])
    assert neurocomp("run", model, "--data", new, "--json").json["classes"] == ["setosa", "virginica"]


@pytest.mark.parametrize("encoding", ["binary", "confidence"])
def test_run_takes_the_targets_of_any_encoding(tmp_path, encoding):
    table, model = iris_file(tmp_path), tmp_path / "model"
    neurocomp("train", "--data", table, "--hidden", 4, "--encoding", encoding, "-o", model)
    assert neurocomp("run", model, "--data", table, "--json").json["accuracy"] > 0.9


def test_run_takes_a_model_that_learnt_from_verdicts(tmp_path):
    table = table_file(tmp_path / "or.csv", ["a", "b", "either"], [[0, 0, "no"], [0, 1, "yes"], [1, 0, "yes"]])
    neurocomp("train", "--data", table, "--hidden", 8, "--method", "hebb", "-o", tmp_path / "model")
    assert neurocomp("run", tmp_path / "model", "--data", table, "--json").json["classes"] == ["no", "yes", "yes"]


def test_a_divergence_fails_but_saves(tmp_path):
    outcome = neurocomp("train", "rosenbrock", "--rate", 1, "-o", tmp_path, "--json")
    assert (outcome.status, outcome.json["stopped"]) == (1, "diverged")
    assert nc.load(tmp_path).value("x").tolist() == [-1.2, 1]


def test_set_changes_the_circuit_that_is_saved(tmp_path):
    neurocomp("train", "xor", "--set", "hidden=7", "--set", "t=0.25", "-o", tmp_path)
    result = neurocomp("run", tmp_path, "--json").json
    assert (len(result["gradient"]["w2"]), result["outputs"]["y"]) == (7, pytest.approx(0.25, abs=1e-6))


def test_set_holds_an_input_for_every_row(tmp_path):
    circuit, table = tmp_path / "gain.circuit", table_file(tmp_path / "rows.csv", ["x", "t"], [[1, 6], [2, 12]])
    circuit.write_text("input x\ninput k\ntarget t\nparam w = 0\noutput y = k * w * x\nloss E = (y - t)**2\n")
    report = neurocomp("train", circuit, "--data", table, "--set", "k=2", "-o", tmp_path / "model", "--json").json
    assert report["parameters"]["w"] == pytest.approx(3)
    assert neurocomp("run", tmp_path / "model", "--data", table, "--json").json["outputs"]["y"] == pytest.approx(
        [6, 12]
    )
    assert "both from --set and from" in refusal("train", circuit, "--data", table, "--set", "k=2", "--set", "t=1")


def test_labels_stay_text(tmp_path):
    rows = [[n, "</svg>" if n > 2 else "=1+1"] for n in range(6)]
    table = table_file(tmp_path / "odd.csv", ["<b>", "kind"], rows)
    outcome = neurocomp("train", "--data", table, "--hidden", 2, "-o", tmp_path / "model")
    assert "=1+1" in outcome.err
    assert nc.load_model(tmp_path / "model").predict([0, 5]).classes == ["=1+1", "</svg>"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Give a circuit to train"),
        (["--hidden", 8], "--data"),
        (["--hidden", "eight"], "--hidden must be"),
        (["textbook", "--resume"], "not a model"),
        (["textbook", "-o", __file__], "is a file"),
        (["textbook", "--set", "x=[[1,2,3],[4,5,6]]"], "has the shape [2, 3]"),
    ],
)
def test_refusals(words, message):
    assert message in refusal("train", *words)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_process_leaves_a_model_that_resumes_to_the_same_bits(tmp_path, stop):
    folder = tmp_path / "model"
    words = ["train", "textbook", "--rate", "0.01", "--epochs", "100000000", "-o", folder]
    with subprocess.Popen([sys.executable, "-m", "neurocomp", *words], stderr=subprocess.PIPE, text=True) as process:
        try:
            while not (folder / "weights.npz").exists() and process.poll() is None:
                time.sleep(0.02)
            process.send_signal(stop)
            complaint = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    if stop == signal.SIGINT:
        assert (process.returncode, "--resume" in complaint, "Traceback" in complaint) == (130, True, False)
    epochs = nc.train(folder, resume=True, epochs=0).epochs + 5
    resumed = nc.train(folder, resume=True, epochs=epochs)
    assert weights_of(resumed) == weights_of(nc.train("textbook", rate=0.01, epochs=epochs))
