import numpy as np
import pytest

import neurocomp as nc
from neurocomp.circuit.graph import Kind
from neurocomp.views.readings import Excerpt
from neurocomp.views.viewer.moments import moments
from tests.random_circuits import random_circuit, random_machine, random_page
from tests.views.viewer.pages import Trace


@pytest.mark.parametrize("seed", range(8))
def test_the_recorded_ticks_and_values_equal_the_token_engines_events(seed):
    circuit, machine, page = random_circuit(seed, steps=2), random_machine(seed), random_page(seed, 5)
    trace = Trace(circuit, page, machine, seed=seed)
    excerpt = Excerpt(nc.Emulator(circuit, machine, seed=seed).run(page), 2, 8, by_gradient=True)
    assert list(excerpt.rows) == [2, 3, 4]
    drawn = np.flatnonzero(trace.graph.kinds != Kind.LATCH)
    for row, when, held in zip(excerpt.rows, moments(excerpt), excerpt.readings, strict=True):
        firings = [trace.rows[row][automaton] for automaton in drawn]
        recorded = np.stack([when.ready, when.fired, when.arrival, held.values], axis=1)[drawn]
        np.testing.assert_array_equal(recorded, [(f.ready, f.tick, f.arrival, f.value) for f in firings])
