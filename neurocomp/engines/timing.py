"""Exact ticks without values, for the compiled engine."""

from functools import cached_property

import numpy as np

from neurocomp.arrays import Indices
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.graph import FIRING_KINDS
from neurocomp.hardware.machine import Machine


class Timing:
    """When the automata of a fitted circuit fire. Timing never depends on values."""

    def __init__(self, circuit: Circuit, machine: Machine) -> None:
        self._circuit, self._machine = circuit, machine
        if any(each.units or each.interval > 1 for each in map(machine.units_for, FIRING_KINDS)):
            raise NotImplementedError("shared units")

    def cycle_ticks(self) -> list[int]:
        """For one row alone."""
        return self._lone_row[0]

    def total_ticks(self, rows: int) -> int:
        return self._entry(rows - 1) + sum(self.cycle_ticks())

    def firing_ticks(self, rows: int, row: int) -> Indices:
        """When each automaton fires for one row of a page."""
        return self._lone_row[1] + self._entry(row)

    def _entry(self, row: int) -> int:
        in_flight = self._machine.in_flight
        return row // in_flight * max(sum(self.cycle_ticks()), in_flight) + row % in_flight

    @cached_property
    def _lone_row(self) -> tuple[list[int], Indices]:
        graph = self._circuit.graph
        latencies = np.array(self._machine.latencies)[graph.kinds]
        arrivals = graph.longest_paths(latencies)
        lengths = np.zeros(len(self._circuit.duals) + 1, np.int64)
        np.maximum.at(lengths, graph.cycles, arrivals)
        firings = arrivals - latencies + (np.cumsum(lengths) - lengths)[graph.cycles]
        return lengths.tolist(), firings[graph.owners]
