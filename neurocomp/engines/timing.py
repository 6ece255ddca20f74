"""Exact ticks without values: by formula where nothing waits for a unit, and otherwise from the scheduler."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.graph import FIRING_KINDS
from neurocomp.engines.scheduler.network import KINDS, Network, network_of
from neurocomp.engines.scheduler.schedule import Schedule
from neurocomp.hardware.machine import Machine

_TICKS_IN_A_LOG = 1 << 20
_FIRINGS_TO_FIND_A_PERIOD = 20_000_000
_ROWS_TO_MEASURE = 16


class Usage(NamedTuple):
    """What a page asks of the machine."""

    ticks: int
    busy: Floats
    """[cycle, kind]: the ticks for which units were taken, up to the end of the page."""
    waited: Floats
    """[cycle, kind]: the ticks that firings spent ready but without a unit."""
    peak_tokens: int
    peak_rows: int


class Pace(NamedTuple):
    """In an endless stream, this many rows pass in this many ticks."""

    rows: int
    ticks: int
    exact: bool
    """If not, no period was found, and this was measured over a long stretch."""


class _Log(NamedTuple):
    rows: int
    first_row: int
    ticks: Indices
    start: int


class Timing:
    """When the automata of a fitted circuit fire. Timing never depends on values."""

    def __init__(self, circuit: Circuit, machine: Machine) -> None:
        self._circuit, self._machine = circuit, machine
        counts = {kind: sum(cycle[kind.word] for cycle in circuit.counts.values()) for kind in FIRING_KINDS}
        used = {kind: machine.units_for(kind) for kind, count in counts.items() if count}
        self._is_row_contended = any(each.units and each.units < counts[kind] for kind, each in used.items())
        if machine.in_flight == 1:
            # A row can hold up the next only through a unit that stays busy after its result has arrived.
            self._rows_interfere = any(
                each.interval > (each.latency if each.units else max(each.latency, 1)) for each in used.values()
            )
        else:
            self._rows_interfere = any(each.units or each.interval > 1 for each in used.values())
        self._totals: dict[int, int] = {}
        self._log: _Log | None = None
        self._stream: Schedule | None = None

    def cycle_ticks(self) -> list[int]:
        """For one row alone."""
        return self._lone_row[0]

    def total_ticks(self, rows: int) -> int:
        if rows == 1 or not self._rows_interfere:
            return self._entry(rows - 1) + sum(self.cycle_ticks())
        if rows not in self._totals:
            self._totals[rows] = self._finished(rows).tick
        return self._totals[rows]

    def firing_ticks(self, rows: int, row: int) -> Indices:
        """When each automaton fires for one row of a page. Asking for rows in rising order costs one pass in all."""
        if rows == 1 or not self._rows_interfere:
            return self._lone_row[1] + self._entry(row)
        log = self._log
        if not (log and log.rows == rows and 0 <= row - log.first_row < len(log.ticks)):
            log = self._log = self._logged(rows, row, 2 * len(log.ticks) if log else 1)
        ticks: Indices = log.ticks[row - log.first_row][self._network[1]] + log.start
        return ticks

    def usage(self, rows: int) -> Usage:
        network, schedule = self._network[0], self._finished(rows)
        counts = np.bincount(network.groups, minlength=len(schedule.waited)).reshape(-1, KINDS)
        busy = np.asarray(
            counts * float(rows) * network.hardware[:, -1] - schedule.overhang().reshape(-1, KINDS), float
        )
        return Usage(schedule.tick, busy[:-1], schedule.waited.reshape(-1, KINDS)[:-1], *schedule.peaks)

    def pace(self) -> Pace:
        if not self._rows_interfere:
            return Pace(self._machine.in_flight, self._entry(self._machine.in_flight), True)
        schedule = self._stream if self._stream and self._stream.period else Schedule(self._network[0])
        while not schedule.period:
            left, tick = schedule.left, schedule.tick
            schedule.admit_until(2 * schedule.entered + 1)
            is_measured = schedule.firings > _FIRINGS_TO_FIND_A_PERIOD and schedule.left - left >= _ROWS_TO_MEASURE
            if is_measured and not schedule.period:
                # Rows are counted as they leave, since a roomy machine takes them in faster than it works them off.
                return Pace(schedule.left - left, schedule.tick - tick, False)
        return Pace(schedule.period.rows, schedule.period.ticks, True)

    def _entry(self, row: int) -> int:
        """The tick in which a row enters, if rows do not interfere."""
        in_flight = self._machine.in_flight
        return row // in_flight * max(sum(self.cycle_ticks()), in_flight) + row % in_flight

    def _logged(self, rows: int, row: int, count: int) -> _Log:
        count = max(1, min(count, rows - row, _TICKS_IN_A_LOG // len(self._network[0].kinds)))
        return _Log(rows, row, *self._after(row).log(rows, count))

    def _finished(self, rows: int) -> Schedule:
        schedule = self._after(rows)
        schedule.drain()
        return schedule

    def _after(self, rows: int) -> Schedule:
        """A copy of the endless stream when this many rows have entered. A later question carries on from there."""
        # It is kept only once it has got there, so that Ctrl-C leaves none half-way.
        stream, self._stream = self._stream, None
        if stream is None or stream.entered > rows:
            stream = Schedule(self._network[0])
        stream.admit_until(rows)
        self._stream = stream
        return stream.fork()

    @cached_property
    def _network(self) -> tuple[Network, Indices]:
        return network_of(self._circuit, self._machine)

    @cached_property
    def _lone_row(self) -> tuple[list[int], Indices]:
        if self._is_row_contended:
            network, nodes = self._network
            (ticks,), _ = Schedule(network).log(1, 1)
            return np.diff(ticks[network.first_gate :]).tolist(), ticks[nodes]
        graph = self._circuit.graph
        latencies = np.array(self._machine.latencies)[graph.kinds]
        arrivals = graph.longest_paths(latencies)
        lengths = np.zeros(len(self._circuit.duals) + 1, np.int64)
        np.maximum.at(lengths, graph.cycles, arrivals)
        firings = arrivals - latencies + (np.cumsum(lengths) - lengths)[graph.cycles]
        return lengths.tolist(), firings[graph.owners]
