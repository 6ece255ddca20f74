from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import neurocomp as nc
from neurocomp.circuit.converters import define
from neurocomp.files.stored_circuit import read_circuit, write_circuit
from tests.random_circuits import random_circuit

SAMPLE = Path(__file__).with_name("circuit-version-1.npz")


@pytest.mark.parametrize("seed", range(26))
def test_a_circuit_comes_back_with_the_same_bits(seed, tmp_path):
    circuit = random_circuit(seed)
    write_circuit(nc.dual(circuit), tmp_path / "c.npz")
    again = read_circuit(tmp_path / "c.npz")
    assert [bank[:6] for bank in again.graph.banks] == [bank[:6] for bank in circuit.graph.banks]
    before, after = (nc.Emulator(each, watch=circuit.wires).run() for each in (circuit, again))
    np.testing.assert_equal((after.wires, after.derivatives), (before.wires, before.derivatives))
    assert after.ticks == before.ticks


def test_a_converter_that_passes_no_signal_stays_so(tmp_path):
    b = nc.Builder()
    w, frozen = b.param("w", value=3), replace(define("frozen", lambda x: x * x), opaque=True)
    b.output("y", w * frozen(w))
    write_circuit(b.build(), tmp_path / "c.npz")
    assert nc.Emulator(read_circuit(tmp_path / "c.npz")).run().gradient["w"] == 9


def test_a_file_of_the_first_version_opens():
    circuit = read_circuit(SAMPLE)
    assert circuit.text.splitlines() == [
        "converter cube(s) = s * s * s",
        "derivative cube(s) = 3 * s**2",
        "const n = 2",
        "input x[n] = [1, 2]",
        "param w = 0.5",
        "output y = softmax(0 * x)",
        "loss E = grad(sum(cube(w * x)), w)",
    ]
    result = nc.Emulator(circuit).run()
    # E = 27 w²
    assert (result.loss, result.gradient["w"], result.back_back["w"]) == (6.75, 27, 54 * 27)
    assert (result.outputs["y"].tolist(), circuit.constants["n"]) == ([0.5, 0.5], 2)


@pytest.mark.parametrize("length", [0, 3, 500, -10])
def test_a_file_that_is_cut_short(length, tmp_path):
    (tmp_path / "c.npz").write_bytes(SAMPLE.read_bytes()[:length])
    with pytest.raises(nc.NeurocompError, match="damaged"):
        read_circuit(tmp_path / "c.npz")
