"""The ticks at which things happen to each automaton in one row. They count from the start of the run, as a trace's."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Indices
from neurocomp.engines.timing import Timing
from neurocomp.views.readings import Excerpt


class Moments(NamedTuple):
    first_token: Indices
    ready: Indices
    """When it has all its tokens, and needs only a unit."""
    fired: Indices
    arrival: Indices
    cycle_starts: list[int]
    """And at last the tick in which the row leaves."""


def moments(excerpt: Excerpt) -> Iterator[Moments]:
    graph, timing = excerpt.circuit.graph, Timing(excerpt.circuit, excerpt.machine)
    start = sum(stage.outcome.total_ticks() for stage in excerpt.result.stages[:-1])
    latencies = np.array(excerpt.machine.latencies)[graph.kinds[graph.owners]]
    writers, readers = graph.writers[graph.carries_tokens], graph.readers[graph.carries_tokens]
    for row in excerpt.rows:
        fired = timing.firing_ticks(excerpt.stage.page.rows, row).astype(np.int64) + start
        arrival = fired + latencies
        cycle_starts = np.full(len(excerpt.circuit.duals) + 2, fired.min())
        np.maximum.at(cycle_starts, graph.cycles + 1, arrival)
        cycle_starts = np.maximum.accumulate(cycle_starts)
        ready = cycle_starts[graph.cycles]
        np.maximum.at(ready, readers, arrival[writers])
        first_token = ready.copy()
        np.minimum.at(first_token, readers, arrival[writers])
        yield Moments(first_token, ready, fired, arrival, cycle_starts.tolist())
