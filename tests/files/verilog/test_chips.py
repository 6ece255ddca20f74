"""Exported chips under Icarus Verilog, Verilator's lint and Yosys."""

import numpy as np
import pytest

import neurocomp as nc
from neurocomp.engines.learner import Learner
from tests.files.verilog.random_chips import random_order
from tests.files.verilog.simulators import assert_lint_clean, assert_passes, run

XOR = {"x": [[0, 0], [0, 1], [1, 0], [1, 1]], "t": [0, 1, 1, 0]}


def export(text, folder, **options):
    return nc.export(nc.parse(text), folder, verilog=True, **options)


@pytest.mark.parametrize("seed", range(24))
def test_random_circuits_and_machines_match_the_emulator(tmp_path, seed):
    circuit, options = random_order(seed)
    nc.export(circuit, tmp_path, verilog=True, **options)
    assert_passes(tmp_path)
    if seed % 2 == seed // 8 % 2:
        assert_lint_clean(tmp_path)


@pytest.mark.parametrize(
    ("text", "machine", "rows", "ticks"),
    [
        ("input a\ninput b\ninput c\noutput y = a*b + c", {}, 100, 200),
        ("input a\ninput b\ninput c\noutput y = a*b + c", {"in_flight": 2}, 100, 101),
        ("input x[8]\nparam w[8] = 0.5\noutput y = w @ x", {"fan_in": 2}, 1, 4),
        ("input x\noutput y = x*x", {"branch": {"latency": 0}, "multiplier": {"latency": 5}}, 3, 15),
        ("input x\noutput y = x*x", {"in_flight": 9, "multiplier": {"interval": 4}}, 3, 10),
        ("input x\noutput y = x*x", {"multiplier": {"interval": 4}}, 3, 10),
        ("input x\noutput y = x*x + x", {"in_flight": 3, "multiplier": {"latency": 1000}}, 4, 2004),
    ],
)
def test_ticks_equal_a_hand_count(tmp_path, text, machine, rows, ticks):
    sources = nc.parse(text).sources
    values = {name: np.full((rows, *source.shape), 0.5) for name, source in sources.items() if name != "w"}
    chip = export(text, tmp_path, machine=machine, format="q4.4", cycles="forward", values=values)
    assert chip.ticks["total"] == ticks
    assert f" {ticks} ticks" in assert_passes(tmp_path)


@pytest.mark.parametrize("in_flight", [1, 3, 200])
def test_long_latencies_through_all_cycles(tmp_path, in_flight):
    machine = nc.Machine(format="q4.4", in_flight=in_flight, multiplier={"latency": 70}, summator={"latency": 64})
    nc.export("neuron", tmp_path, verilog=True, machine=machine, rows=7)
    assert_passes(tmp_path)
    assert_lint_clean(tmp_path)


@pytest.mark.parametrize("machine", [{}, {"in_flight": 3}, {"in_flight": 3, "summator": {"interval": 2}}])
@pytest.mark.parametrize(
    "text",
    [
        "param a = 0.5\nparam b = -1\nloss E = (1 - a)**2 + 3*(b - a*a)**2",
        "input x\nparam w = 1\noutput y = w*x\noutput same = x\noutput fixed = 0.25\nloss E = x",
        "input x\nparam w = 1\noutput y = w*x\nloss E = w",
        "input x\nparam w = 1\nloss E = x - w",
        "input x\ninput unread[2]\nparam w = 1\ndead = tanh(x)*x\nloss E = -(w*x)",
        "input x[2]\nparam w[2] = 0.5\nf = tanh(w @ x)\nloss E = sum(grad(f, x)**2)",
        "input x[2]\noutput y = x[0]*x[1]",
    ],
)
def test_odd_circuits(tmp_path, text, machine):
    export(text, tmp_path, machine={**machine, "branch": {"latency": 0}}, format="q4.4", rows=6, page=3)
    assert_passes(tmp_path)
    assert_lint_clean(tmp_path)


@pytest.mark.parametrize("format", ["q1.0", "q1.1", "q1.31", "q32.0"])
def test_the_narrowest_and_widest_formats(tmp_path, format):
    export("input x[2]\nparam w[2] = -1\nloss E = relu(w @ x) * x[0] - w[1]", tmp_path, format=format)
    assert_passes(tmp_path)
    assert_lint_clean(tmp_path)


def test_minus_one_squared_saturates_and_is_counted(tmp_path):
    chip = export("input x = -1\noutput y = x*x", tmp_path, format="q1.7", cycles="forward", rows=1)
    assert chip.overflows == 1
    assert "2 out_y 0 127\n" in (tmp_path / "expected.txt").read_text()
    assert_passes(tmp_path)


@pytest.mark.parametrize("options", [{"cycles": "forward"}, {"rate": 0.5}])
def test_a_weight_that_does_not_fit_is_counted(tmp_path, options):
    chip = export("input x = 0\nparam w = 9\nloss E = w*x", tmp_path, format="q4.4", rows=1, **options)
    assert (chip.overflows, (tmp_path / "weights.hex").read_text()) == (1, "7f\n")


def test_a_dual_that_is_fed_from_outside(tmp_path):
    circuit = nc.dual(nc.parse("input x[2]\nparam w[2, 2] = 0.5\noutput y = tanh(w @ x)"), fed=True)
    nc.export(circuit, tmp_path, verilog=True, machine={"in_flight": 2}, format="q4.4")
    assert "in_mu_y" in (tmp_path / "circuit_chip.v").read_text()
    assert_passes(tmp_path)


def test_the_xor_chip_learns_to_the_emulators_very_weights(tmp_path):
    circuit, epochs = nc.load("xor"), 200
    machine = nc.Machine(format="q4.12", weight_format="q4.20", in_flight=4, multiplier={"latency": 2})
    rule = {"rate": 2, "momentum": 0.5, "page": 4}
    chip = nc.export(circuit, tmp_path, verilog=True, machine=machine, values=XOR, epochs=epochs, **rule)
    assert_passes(tmp_path)
    assert_lint_clean(tmp_path)

    all_epochs = {name: np.concatenate([rows] * epochs) for name, rows in XOR.items()}
    lesson = Learner(circuit, machine, engine="tokens").learn(all_epochs, {}, **rule)
    facts = [line.split() for line in (tmp_path / "expected.txt").read_text().splitlines()]
    last_weights = [int(code) / 2**20 for tick, port, _, code in facts if (int(tick), port) == (lesson.ticks, "weight")]
    assert last_weights == np.concatenate([value.ravel() for value in lesson.weights.values()]).tolist()
    last_answers = [int(code) / 2**12 for _, port, _, code in facts if port == "out_y"][-4:]
    assert last_answers == pytest.approx(XOR["t"], abs=0.1)
    assert chip.ticks["total"] == lesson.ticks
    assert (len(chip.losses), sum(chip.losses)) == (epochs, lesson.loss)


def test_yosys_synthesises_the_xor_chip_into_gates_that_pass_the_testbench(tmp_path):
    machine = nc.Machine(format="q3.4", weight_format="q3.6", in_flight=2)
    nc.export("xor", tmp_path, verilog=True, machine=machine, values=XOR, rate=1, page=2)
    steps = "read_verilog *.v; synth -top xor_chip; check -assert; select -assert-none t:$_DLATCH*; write_verilog gates"
    outcome = run(tmp_path, "yosys", "-q", "-p", steps)
    assert (outcome.returncode, outcome.stdout, outcome.stderr) == (0, "", "")
    for module in tmp_path.glob("xor_*"):
        module.unlink()
    (tmp_path / "gates").rename(tmp_path / "gates.v")
    assert_passes(tmp_path)
