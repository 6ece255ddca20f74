"""Over random circuits, machines and formats, the engines agree in bits, ticks and overflows."""

import numpy as np
import pytest

import neurocomp as nc
from tests.engines.agreement import account
from tests.random_circuits import FIXED_FORMATS, FORMATS, random_circuit, random_machine, random_page

FORMAT_COUNT = len(FORMATS + FIXED_FORMATS)


def dense_circuit(seed):
    """Layers wide enough for the compiled engine to work on several neurons at once, each of them an output."""
    rng = np.random.default_rng(seed)
    b = nc.Builder()
    layer, t = b.input("x", 3), b.target("t")
    for number, width in enumerate(rng.integers(2, 12, 2).tolist()):
        w = b.param(f"w{number}", value=rng.uniform(-1, 1, (width, layer.size)))
        total = b.output(f"s{number}", w @ layer + b.param(f"b{number}", value=rng.uniform(-1, 1, width)))
        layer = b.tanh(total) if rng.random() < 0.5 else b.relu(total)
    b.loss("E", b.sum((layer - t) ** 2))
    return b.build()


def accounts(seed):
    """Of one random job, from each engine."""
    rng = np.random.default_rng([seed, 3])
    circuit = dense_circuit(seed) if rng.random() < 0.3 else random_circuit(int(rng.integers(10**6)), steps=3)
    machine = random_machine(seed).changed(weight_format=rng.choice([None, "q6.20", "float32"]))
    # Larger inputs make the narrow formats overflow.
    scale = rng.choice([1, 1, 20, 3000])
    page = {name: value * scale for name, value in random_page(seed, int(rng.integers(1, 10))).items()}
    name, value = next(iter(circuit.parameters.items()))
    options = rng.choice([{}, {}, {"rate": 0.1}, {"along": {name: value}}, {"decay": 0.01}])
    emulators = (nc.Emulator(circuit, machine, engine=engine, seed=seed) for engine in ("tokens", "compiled"))
    return [account(emulator.run(page, **options)) for emulator in emulators]


@pytest.mark.parametrize("seed", range(2 * FORMAT_COUNT))
def test_the_engines_agree(seed):
    tokens, compiled = accounts(seed)
    assert compiled == tokens


@pytest.mark.parametrize("width", [2, 5, 8, 19])
def test_every_neuron_of_a_dense_layer_reaches_the_outputs(width):
    w, x = np.arange(3.0 * width).reshape(width, 3), np.arange(18.0).reshape(6, 3)
    circuit = nc.parse(f"input x[3]\nparam w[{width}, 3]\noutput y = w @ x")
    np.testing.assert_array_equal(nc.Emulator(circuit, engine="compiled").run({"x": x, "w": w}).outputs["y"], x @ w.T)
