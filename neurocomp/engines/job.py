"""What an engine is asked to do, and what it gives back: one pass of a page through a circuit."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.circuit import Circuit, cycle_name
from neurocomp.circuit.graph import Graph, Wires
from neurocomp.hardware.arithmetic import Mishap
from neurocomp.hardware.machine import Machine

TURNS, BLOCK, STRETCH = 8, 128, 512
"""The order of sums over a page. The rows of a block are dealt in turn to accumulators, which are then added as a tree
of neighbours. The blocks of a stretch are added in order, and so are the stretches."""


class Task(NamedTuple):
    """The part of a job that stays the same from run to run."""

    circuit: Circuit
    """Fitted to the machine."""
    machine: Machine
    varying: tuple[str, ...]
    """The sources that have a value for each row."""
    collected: tuple[Wires, ...]
    """Wires whose value is wanted for each row."""
    summed: tuple[Wires, ...]
    """Wires whose sum over the page is wanted."""
    is_update: bool = False

    def cycle_name(self, cycle: int) -> str:
        return "update" if self.is_update else cycle_name(cycle)


class Page(NamedTuple):
    rows: int
    values: Mapping[str, Floats]
    """For the sources that are fed. Those that vary have a leading axis of rows."""
    seed: int = 0
    first_row: int = 0
    """The number by which stochastic rounding knows the first row."""


class Flagged(NamedTuple):
    """The automata that overflowed or gave something not finite in one row."""

    row: int
    automata: Indices
    mishaps: Indices

    @property
    def overflows(self) -> int:
        return int(np.count_nonzero(self.mishaps & Mishap.OVERFLOW))


class Snapshot(NamedTuple):
    """Some consecutive rows of a pass. The arrays are indexed [automaton, row]."""

    first_row: int
    values: Floats
    mishaps: Indices


class Pass(Protocol):
    collected: list[Floats]
    """For each array of collected wires: its values, with a leading axis of rows."""
    sums: list[Floats]

    @property
    def overflows(self) -> int: ...

    @property
    def finite(self) -> bool:
        """Whether every value of every automaton was finite."""

    def flagged(self, mishap: Mishap) -> Iterator[Flagged]:
        """In order, the rows in which this happened. Other rows may come too."""

    def total_ticks(self) -> int: ...

    def cycle_ticks(self) -> list[int]:
        """For one row alone."""

    def firing_ticks(self, row: int) -> Indices:
        """When each automaton fired. A source fires when its cycle begins, and a latch with its converter."""


def flag_row(graph: Graph, row: int, automata: Indices, mishaps: Indices, values: Floats) -> Flagged:
    """Keeps the mishaps that are the automata's own: an infinity that is only passed on is no overflow."""
    ports = graph.ports_of(automata)
    inherited = np.isin(automata, graph.readers[ports[~np.isfinite(values[graph.writers[ports]])]])
    own = np.where(inherited, 0, mishaps & (Mishap.OVERFLOW | Mishap.NOT_FINITE))
    return Flagged(row, automata[own != 0], own[own != 0])


def canonical(values: Floats) -> Floats:
    """Processors differ in which of the many NaNs they make, so all become the same one."""
    values = np.asarray(values)
    if np.isnan(values.min(initial=0.0)):
        values[np.isnan(values)] = np.nan
    return values
