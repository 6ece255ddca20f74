"""The two engines give the same bits, ticks and incidents."""

from random import Random

import numpy as np
import pytest

import neurocomp as nc
from neurocomp.engines.compiled import engine as compiled_engine
from tests.engines.agreement import account
from tests.random_circuits import layers, moves, page_for, random_circuit, random_machine, random_network, random_page


@pytest.fixture(autouse=True)
def _threads_for_any_job(monkeypatch):
    monkeypatch.setattr(compiled_engine, "_WORK_FOR_A_THREAD", 1)


def assert_engines_agree(circuit, values, machine=None, **options):
    expected = account(nc.Emulator(circuit, machine, engine="tokens", **options).run(values))
    for threads in (1, 2):
        emulator = nc.Emulator(circuit, machine, engine="compiled", threads=threads, **options)
        assert account(emulator.run(values)) == expected


@pytest.mark.parametrize("seed", range(len(moves(nc.Builder()))))
def test_on_random_circuits(seed):
    circuit = random_circuit(seed)
    assert_engines_agree(circuit, {})
    assert_engines_agree(circuit, random_page(seed, rows=3 + seed % 12))
    # Only a page of several stretches is shared among threads.
    one, two = (nc.Emulator(circuit, engine="compiled", threads=n).run(random_page(seed, 2100)) for n in (1, 2))
    assert account(one) == account(two)


@pytest.mark.parametrize("seed", range(12))
def test_on_random_networks(seed):
    circuit = random_network(seed)
    machine = random_machine(seed, ["float64", "q6.10", "float64", "float32"], pools=False)
    assert_engines_agree(
        circuit, page_for(circuit, rows=(2, 9, 33)[seed % 3]), machine, wrt=["x", "s0"][: seed % 5 // 3 * 2]
    )


@pytest.mark.parametrize("number_format", ["float64", "bfloat16", "q4.12"])
def test_on_a_page_of_several_stretches(number_format):
    circuit = nc.parse("input x[2]\ntarget t\nparam w[2] = [0.3, -0.7]\nloss E = (tanh(w @ x) - t)**2")
    rng = np.random.default_rng(0)
    values = {"x": rng.normal(size=(1101, 2)), "t": rng.normal(size=1101)}
    assert_engines_agree(circuit, values, {"format": number_format}, cycles="backward")


@pytest.mark.parametrize(
    "machine",
    [{}, {"format": "float32"}, {"format": "q6.10"}, {"format": "q6.10", "rounding": "floor"}, {"format": "q2.6"}]
    + [{"format": name, "fan_in": fan_in} for name, fan_in in (("float16", 2), ("q6.10", 3), ("q2.6", 2))],
    ids=str,
)
def test_on_dense_layers_of_odd_widths(machine):
    rng = np.random.default_rng(0)
    values = {"x": rng.uniform(-1, 1, (11, 9)), "t": rng.uniform(-1, 1, (11, 3))}
    assert_engines_agree(layers((9, 15, 3)), values, machine)


def test_when_one_stretch_alone_has_a_product_out_of_range():
    x = np.full((1100, 2), 0.5)
    x[600, 1] = -7
    circuit = nc.parse("input x[2]\nparam w[2] = [1, 2]\noutput y = w @ x")
    assert nc.Emulator(circuit, {"format": "q4.4"}, cycles="forward", engine="compiled").run({"x": x}).overflows == 1
    assert_engines_agree(circuit, {"x": x}, {"format": "q4.4"}, cycles="backward")


DENSE = nc.parse("input x[16]\ntarget t[24]\nparam w[24, 16] = 0\noutput y = w @ x\nloss E = t @ y")


@pytest.mark.parametrize("machine", [{}, {"rounding": "floor"}, {"fan_in": 4}], ids=str)
@pytest.mark.parametrize(
    ("x", "w", "t", "overflows"),
    [(2.8125, 2.8125, 2.8125, 0), (4.5, 2, 0, 1), (2, -4.5, 0, 1), (2, 0, 4.5, 1), (-2.875, -2.875, 0, 1)],
)
def test_a_dense_layer_counts_the_one_product_that_is_out_of_range(x, w, t, overflows, machine):
    """q4.4 ends just below 8, whose square root lies between the neighbours 2.8125 and 2.875."""
    values = {"x": np.zeros((520, 16)), "t": np.zeros((520, 24)), "w": np.zeros((24, 16))}
    values["x"][515, 3], values["w"][5, 3], values["t"][515, 7] = x, w, t
    # A second product brings the sum back into range, so that only a check of the first can see it.
    values["x"][515, 2], values["w"][5, 2] = 1, -2 * np.sign(x * w)
    emulator = nc.Emulator(DENSE, {"format": "q4.4", **machine}, cycles="backward", engine="compiled")
    result = emulator.run(values)
    assert result.overflows == overflows
    assert result.outputs["y"][515, 5] == pytest.approx(np.clip(x * w, -8, 8) - 2 * np.sign(x * w), abs=1 / 16)
    assert result.gradient["w"][7, 3] == pytest.approx(np.clip(x * t, -8, 8), abs=1 / 16)


def test_each_neuron_of_a_dense_layer_can_overflow_by_a_large_weight():
    for neuron in range(24):
        w = np.zeros((24, 16))
        w[neuron, neuron % 16], w[neuron, neuron % 16 - 1] = 4.5, -1
        # A new emulator each time, since one that has met an overflow stops hoping.
        emulator = nc.Emulator(DENSE, {"format": "q4.4"}, cycles="backward", engine="compiled")
        assert emulator.run({"x": np.full((1, 16), 2), "t": np.zeros((1, 24)), "w": w}).overflows == 1


@pytest.mark.parametrize("seed", range(8))
def test_on_a_dense_layer_with_a_few_large_factors(seed):
    rng = np.random.default_rng(seed)
    values = {"x": rng.normal(0, 0.3, (3, 16)), "t": rng.normal(0, 0.3, (3, 24)), "w": rng.normal(0, 0.3, (24, 16))}
    for value in values.values():
        value.flat[rng.choice(value.size, 6)] = rng.uniform(-1, 1, 6) * rng.choice([2.8, 6])
    assert_engines_agree(DENSE, values, {"format": "q4.8", "fan_in": (None, 3)[seed % 2]})


@pytest.mark.parametrize("poison", [np.nan, np.inf, 1e300])
@pytest.mark.parametrize("number_format", ["float64", "float16", "q8.8"])
@pytest.mark.parametrize("source", ["x", "w", "unused"])
def test_on_values_that_are_not_finite(source, number_format, poison):
    circuit = random_circuit(0, steps=1)
    values = random_page(0, 5) | circuit.parameters
    values[source].flat[-1] = poison
    assert_engines_agree(circuit, values, {"format": number_format})


def test_on_derivatives_by_a_source_that_has_rows():
    assert_engines_agree(nc.parse("input x\noutput y = x * x * x"), {"x": [1.0, 2.0, -3.0]})


def test_on_tables_that_are_strided_or_read_only():
    table = np.random.default_rng(0).normal(size=(20, 4))
    table.flags.writeable = False
    assert_engines_agree(random_circuit(1, steps=1), {"x": table[:, :3], "t": table[::-1, 3]})


@pytest.mark.parametrize("seed", range(6))
def test_the_order_of_firing_within_a_tick_is_irrelevant(seed):
    emulator, page = nc.Emulator(random_circuit(seed), nc.Machine(in_flight=3), engine="tokens"), random_page(seed, 4)
    plain, shuffled = [], []
    expected = account(emulator.run(page, observer=lambda _, firing: plain.append(firing)))
    assert (
        account(emulator.run(page, observer=lambda _, firing: shuffled.append(firing), shuffle=Random(seed)))
        == expected
    )
    assert shuffled != plain
    assert sorted(shuffled) == sorted(plain)
