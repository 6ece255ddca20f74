"""``neurocomp export`` and `nc.export`: options, refusals and the folder."""

import json
import os

import numpy as np
import onnxruntime
import pytest

import neurocomp as nc
from tests.command_line import neurocomp, refusal
from tests.files.verilog.simulators import assert_passes

CHIP = ("--verilog", "--format", "q4.4", "-o", "chip")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "xor.csv").write_text("x0,x1,t\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    (tmp_path / "inputs.csv").write_text("x0,x1\n0,0\n0,1\n")
    return tmp_path


@pytest.mark.parametrize(
    ("table", "more"),
    [
        ((), ("--rows", 1)),
        (("--data", "xor.csv"), ()),
        (("--data", "inputs.csv"), ()),
        (("--data", "xor.csv", "--rate", 0.5), ("--page", 4)),
        (("--data", "xor.csv", "--along", "b2=1", "--set", "hidden=2"), ()),
    ],
)
def test_the_chip_has_the_ticks_and_automata_that_run_reports(folder, table, more):
    chip = neurocomp("export", "xor", *CHIP, *table, *more, "--json").json
    ran = neurocomp("run", "xor", "--format", "q4.4", *table, "--json").json
    assert chip["ticks"] == {cycle: ticks for cycle, ticks in ran["ticks"].items() if ticks is not None}
    assert chip["automata"] == ran["automata"]
    assert f" {ran['ticks']['total']} ticks" in assert_passes(folder / "chip")


def test_the_report_says_how_to_run_the_testbench_and_warns_of_overflows():
    outcome = neurocomp("export", "textbook", "--verilog", "--format", "q2.6", "-o", "my chip")
    assert outcome.status == 0
    assert "cd 'my chip' && iverilog -g2012 -s tb *.v && vvp a.out" in outcome.out
    assert "overflows in the testbench's rows" in outcome.err


@pytest.mark.parametrize(
    ("machine", "named"),
    [
        ("in_flight = 2", ["format = 'float64'"]),
        ('format = "q4.4"\nweight_format = "float32"', ["weight_format = 'float32'"]),
        ('format = "q4.4"\nrounding = "stochastic"', ["rounding = 'stochastic'"]),
        (
            'format = "bfloat16"\n[multiplier]\nunits = 8\n[branch]\nunits = 1',
            ["bfloat16", "multiplier.units", "branch."],
        ),
        ('format = "q8.24"', ["format = 'q8.24'", "'tanh'", "up to 20 bits"]),
        ('format = "q4.20"', ["format = 'q4.20'", "1,048,576 entries"]),
    ],
)
def test_a_machine_that_cannot_be_exported_is_refused_by_name(folder, machine, named):
    (folder / "machine.toml").write_text(machine)
    message = refusal("export", "xor", "--verilog", "--machine", "machine.toml", "-o", "chip")
    assert all(words in message for words in named), message
    assert not (folder / "chip").exists()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (("--momentum", 0.5), "needs a rate"),
        (("--epochs", 3), "needs a rate"),
        (("--rate", 0.001), "The rate 0.001 does not fit q4.4"),
        (("--rate", 9), "The rate 9 does not fit q4.4"),
        (("--rate", 1, "--cycles", "forward"), "A chip that learns"),
        (("--rate", 1, "--data", "inputs.csv"), "needs values for the target 't'"),
        (("--rate", 1, "--epochs", 10**9), "fewer rows or epochs"),
        (("--rows", 10**15), "fewer rows or epochs"),
        (("--page", 10**9), "rows in a chip's page"),
        (("--data", "xor.csv", "--rows", 5), "only 4"),
        (("--along", "b2=1", "--cycles", "backward"), "needs the back-back cycle"),
        (("--along", "b3=1"), "no derivative is taken by it"),
        (("--set", "b2=[1, 2]"), "'b2'"),
        (("-o", "xor.csv"), "there is a file of that name"),
        (("-o", "xor.csv/chip"), "Cannot write"),
        (("-o", "chip.v"), "a folder"),
        (("-o", ""), "it is empty"),
    ],
)
def test_bad_orders(folder, words, complaint):
    assert complaint in refusal("export", "xor", *CHIP, *words)
    assert sorted(os.listdir(folder)) == ["inputs.csv", "xor.csv"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"rat": 1}, "Did you mean 'rate'"),
        ({"rate": "1"}, "finite number"),
        ({"rate": 1, "epochs": None}, "whole number"),
        ({"page": 1.5}, "whole number"),
        ({"values": [1, 2]}, "mapping"),
        ({"values": {"z": 1}}, "no source named 'z'"),
    ],
)
def test_bad_orders_in_python(options, complaint):
    with pytest.raises(nc.NeurocompError, match=complaint):
        nc.export("xor", "chip", verilog=True, format="q4.4", **options)


@pytest.mark.parametrize(
    ("circuit", "complaint"),
    [
        (nc.parse("input x\noutput y = x"), "no automaton"),
        (nc.dual(nc.dual(nc.dual(nc.parse("input x\noutput y = x*x")))), "more than twice"),
    ],
)
def test_circuits_that_make_no_chip(circuit, complaint):
    with pytest.raises(nc.NeurocompError, match=complaint):
        nc.export(circuit, "chip", verilog=True, format="q4.4")


def test_a_machine_whose_chip_would_have_a_loop_of_logic_is_refused():
    circuit = nc.parse("input a\ninput b\ns = a + b\noutput g = grad(s, a)")
    machine = {"format": "q4.4", "in_flight": 4, "branch": {"latency": 0, "interval": 2}}
    with pytest.raises(nc.NeurocompError, match=r"branch\.latency = 0"):
        nc.export(circuit, "chip", verilog=True, machine=machine, cycles="forward")


def test_a_new_export_removes_the_old_one_and_keeps_other_files(folder):
    assert neurocomp("export", "xor", *CHIP).status == 0
    (folder / "chip" / "notes.txt").write_text("mine")
    files = neurocomp("export", "neuron", *CHIP, "--json").json["files"]
    assert sorted(os.listdir("chip")) == sorted([*files, "notes.txt"])
    assert_passes(folder / "chip")


def test_a_refused_export_leaves_the_old_one_whole(folder):
    assert neurocomp("export", "xor", *CHIP).status == 0
    before = {path.name: path.read_bytes() for path in (folder / "chip").iterdir()}
    refusal("export", "xor", *CHIP, "--format", "q8.24")
    assert {path.name: path.read_bytes() for path in (folder / "chip").iterdir()} == before


def test_the_users_own_files_are_not_overwritten(folder):
    (folder / "chip").mkdir()
    (folder / "chip" / "tb.v").write_text("mine")
    assert "not from an earlier export" in refusal("export", "xor", *CHIP)
    assert {path.name: path.read_text() for path in (folder / "chip").iterdir()} == {"tb.v": "mine"}


@pytest.fixture
def model(folder):
    rows = np.random.default_rng(0).uniform(100, 200, (30, 2))
    np.savetxt("sums.csv", np.column_stack([rows, rows.sum(axis=1)]), delimiter=",", header="a,b,sum", comments="")
    nc.train(None, "sums.csv", hidden=2, epochs=3, format="q4.8", output="model")
    return nc.load_model("model")


def test_a_model_folder_becomes_a_chip_on_its_own_machine(folder, model):
    outcome = neurocomp("export", "model", "--verilog", "--data", "sums.csv", "--cycles", "forward", "-o", "chip")
    assert "in q4.8" in outcome.out
    assert "scaled numbers" in outcome.out
    assert_passes(folder / "chip")
    (scaling,) = json.loads((folder / "chip" / "chip.json").read_text())["scaling"]["outputs"].values()
    facts = [line.split() for line in (folder / "chip" / "expected.txt").read_text().splitlines()]
    answers = np.array([int(code) / 256 for _, port, _, code in facts if port.startswith("out_")])
    (predicted,) = model.predict("sums.csv").outputs.values()
    np.testing.assert_allclose(answers * scaling["scale"] + scaling["offset"], predicted.ravel())


def test_a_model_folder_becomes_onnx_with_its_scaling(model):
    assert neurocomp("export", "model", "-o", "model.onnx").out == "Wrote model.onnx.\n"
    rows = np.array([[120, 180]], np.float32)
    served = onnxruntime.InferenceSession("model.onnx").run(None, {"x": rows})[0]
    (predicted,) = model.predict(rows).outputs.values()
    np.testing.assert_allclose(served.ravel(), predicted.ravel(), atol=1)


@pytest.mark.parametrize(("words", "element"), [((), "float"), (("--format", "float64"), "double")])
def test_onnx_formats(words, element):
    assert neurocomp("export", "xor", *words, "--json").json == {"path": "xor.onnx"}
    assert onnxruntime.InferenceSession("xor.onnx").get_inputs()[0].type == f"tensor({element})"


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (("-o", "chip"), "add --verilog"),
        (("--format", "q4.12"), "float32 or float64"),
        (("--rate", 1), "--rate is for --verilog"),
        (("--machine", "serial"), "--machine is for --verilog"),
    ],
)
def test_what_onnx_cannot_hold_is_refused(words, complaint):
    assert complaint in refusal("export", "xor", *words)


def test_an_onnx_file_is_not_exported_over_itself():
    neurocomp("export", "xor")
    assert "is being read" in refusal("export", "xor.onnx")
