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
