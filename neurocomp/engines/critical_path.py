"""The chain of firings that sets a row's ticks."""

from typing import NamedTuple

import numpy as np

from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.graph import FIRING_KINDS
from neurocomp.engines.timing import Timing
from neurocomp.hardware.machine import Machine


class Step(NamedTuple):
    automaton: int
    ready: int
    """The tick in which the step before it arrived. Until `tick` it waits for a unit."""
    tick: int
    arrival: int


def critical_path(circuit: Circuit, machine: Machine, timing: Timing | None = None) -> list[Step]:
    """For one row alone in a fitted circuit. Latencies and waits along the path add up to the row's ticks.

    It is found backwards: from each cycle's last result, through the token that reached each automaton last.
    """
    graph = circuit.graph
    ticks = (timing or Timing(circuit, machine)).firing_ticks(1, 0)
    arrivals = ticks + np.array(machine.latencies)[graph.kinds]
    fires = np.isin(graph.kinds, FIRING_KINDS)
    backwards: list[int] = []
    for cycle in reversed(range(len(circuit.duals) + 1)):
        candidates = np.flatnonzero(fires & (graph.cycles == cycle))
        while len(candidates):
            # Of equals the last, since a branch point with no latency arrives together with its writer.
            automaton = int(candidates[::-1][arrivals[candidates[::-1]].argmax()])
            backwards.append(automaton)
            ports = graph.ports(automaton)
            writers = graph.writers[ports]
            candidates = writers[graph.carries_tokens[ports] & fires[writers]]
    path = np.array(backwards[::-1], np.int64)
    ends = arrivals[path].tolist()
    return list(map(Step, path.tolist(), [0, *ends], ticks[path].tolist(), ends))
