"""A stream of rows through a network, which skips ahead once its state has repeated exactly."""

from __future__ import annotations

from copy import copy
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices, starts_of
from neurocomp.engines.scheduler import kernel
from neurocomp.engines.scheduler.execution import EXECUTOR
from neurocomp.engines.scheduler.kernel import (
    ARRIVED,
    FIRED,
    KINDS,
    NEVER,
    RELEASED,
    RING_SIZE,
    RING_START,
    Orders,
    State,
)
from neurocomp.engines.scheduler.network import Network

_FIRST_RING_SIZE = 64
_NO_LOG = np.empty((0, 1), np.int64)


class Stride(NamedTuple):
    """A stretch of the stream, from the entry of one row to that of another."""

    rows: int
    ticks: int
    waited: Floats


class _Mark(NamedTuple):
    fingerprint: int
    pattern: list[Indices]
    since_start: Stride


class Schedule:
    """Between calls it stands at the end of the tick in which its latest row entered."""

    def __init__(self, network: Network, *, counts_waiting: bool = False) -> None:
        self.period: Stride | None = None
        self._network, self._counts_waiting = network, counts_waiting
        self._state = _empty_state(network)
        self._skipped = Stride(0, 0, np.zeros_like(self._state.waited))
        self._mark: _Mark | None = None

    @property
    def entered(self) -> int:
        return self._simulated().rows + self._skipped.rows

    @property
    def tick(self) -> int:
        return self._simulated().ticks + self._skipped.ticks

    @property
    def left(self) -> int:
        return int(self._state.arrived[-1]) + self._skipped.rows

    @property
    def firings(self) -> int:
        """Those that were simulated, as against skipped."""
        return int(self._state.fired.sum())

    @property
    def waited(self) -> Floats:
        """By group: the ticks that firings have spent waiting for a unit."""
        return self._state.waited + self._skipped.waited

    @property
    def peaks(self) -> tuple[int, int]:
        """The most tokens that were waiting at the end of a tick, and the most rows that were inside."""
        return int(self._state.registers[kernel.PEAK_TOKENS]), int(self._state.registers[kernel.PEAK_ROWS])

    def overhang(self) -> Indices:
        """By group: for how many more ticks the units that are busy now will stay so."""
        ticks = np.zeros(len(self._state.waited), np.int64)
        for kind in range(1, KINDS):
            ages, nodes = self._pending(kind, RELEASED)
            np.add.at(ticks, self._network.groups[nodes], self._network.intervals[kind] - ages)
        return ticks

    def fork(self) -> Schedule:
        twin = copy(self)
        twin._state = State(*(array.copy() for array in self._state))
        return twin

    def admit_until(self, rows: int) -> None:
        """Runs until this many rows have entered. Brent's method finds the period: a mark moves on at doubling gaps."""
        while self.entered < rows:
            simulated, wanted = self._simulated().rows, rows - self.entered
            if self.period and wanted >= self.period.rows:
                count = wanted // self.period.rows
                self._skipped = Stride(*(a + count * b for a, b in zip(self._skipped, self.period, strict=True)))
            elif self.period:
                self._run(NEVER, simulated + wanted)
            else:
                next_mark = 2 * self._mark.since_start.rows if self._mark else 1
                pause_at = min(next_mark, simulated + wanted)
                self._run(NEVER, pause_at, self._mark.fingerprint if self._mark else -1)
                self._look_for_period(next_mark)

    def finish(self, rows: int) -> None:
        """Runs a page of this many rows until the last has left. Its end drains in its own way, and is not skipped."""
        self.admit_until(rows)
        self._run(rows - self._skipped.rows, -1)

    def log(self, rows: int, count: int) -> tuple[Indices, int]:
        """When each node fires for the next `count` rows of a page, and the ticks to add. This ends the schedule."""
        log = np.empty((count, len(self._network.kinds)), np.int64)
        first = self._simulated().rows
        # Rows that enter after those have left cannot change their ticks.
        last = min(rows - self._skipped.rows, first + count + self._network.in_flight)
        self._run(last, -1, log=log, first_logged=first)
        return log, self._skipped.ticks

    def _simulated(self) -> Stride:
        state = self._state
        return Stride(int(state.ready[self._network.first_gate]), int(state.registers[kernel.NOW]), state.waited)

    def _run(
        self, rows: int, pause_at: int, fingerprint: int = -1, log: Indices = _NO_LOG, first_logged: int = 0
    ) -> None:
        orders = Orders(rows, pause_at, fingerprint, self._counts_waiting, log, first_logged)
        rows_to_run = pause_at - self._simulated().rows if rows == NEVER else rows - int(self._state.arrived[-1])
        firings = rows_to_run * len(self._network.kinds)
        while (status := EXECUTOR.advance(self._network, self._state, orders, firings)) >= kernel.CRAMPED:
            firings = 0
            if status == kernel.CRAMPED:
                self._widen_rings()

    def _look_for_period(self, next_mark: int) -> None:
        """The fingerprint only says when to look. A period is accepted on the whole state."""
        mark, now, fingerprint = self._mark, self._simulated(), int(self._state.registers[kernel.FINGERPRINT])
        if mark and fingerprint == mark.fingerprint and all(map(np.array_equal, self._pattern(), mark.pattern)):
            self.period = Stride(*(a - b for a, b in zip(now, mark.since_start, strict=True)))
        elif now.rows == next_mark:
            self._mark = _Mark(fingerprint, self._pattern(), now._replace(waited=now.waited.copy()))

    def _pattern(self) -> list[Indices]:
        """All that decides the future, counted from this tick and this row."""
        pattern = [self._state.fired - self._state.fired[self._network.first_gate]]
        for kind in range(1, KINDS):
            for counter in (ARRIVED, RELEASED):
                ages, nodes = self._pending(kind, counter)
                pattern.append(np.sort(ages << 32 | nodes))
        return pattern

    def _pending(self, kind: int, counter: int) -> tuple[Indices, Indices]:
        """The ages and nodes of the firings that a counter has yet to pass."""
        state, counters = self._state, self._state.counters[kind]
        places = _places(counters, counters[counter])
        return state.registers[kernel.NOW] - state.ring_ticks[places], state.ring_nodes[places]

    def _widen_rings(self) -> None:
        old, counters = self._state, self._state.counters.copy()
        oldest = np.minimum(counters[:, ARRIVED], counters[:, RELEASED])
        counters[counters[:, FIRED] - oldest == counters[:, RING_SIZE], RING_SIZE] *= 2
        starts = starts_of(counters[:, RING_SIZE])
        counters[:, RING_START], size = starts[:-1], starts[-1]
        new = old._replace(ring_ticks=np.zeros(size, np.int64), ring_nodes=np.zeros(size, np.int32), counters=counters)
        for kind in range(KINDS):
            before, after = _places(old.counters[kind], oldest[kind]), _places(counters[kind], oldest[kind])
            new.ring_ticks[after], new.ring_nodes[after] = old.ring_ticks[before], old.ring_nodes[before]
        self._state = new


def _places(counters: Indices, first: int) -> Indices:
    places: Indices = counters[RING_START] + (np.arange(first, counters[FIRED]) & (counters[RING_SIZE] - 1))
    return places


def _empty_state(network: Network) -> State:
    size, groups = len(network.kinds), int(network.groups[-1])
    counters, registers = np.zeros((KINDS, kernel.COUNTERS), np.int64), np.zeros(kernel.REGISTERS, np.int64)
    counters[:, RING_START], counters[:, RING_SIZE] = np.arange(KINDS) * _FIRST_RING_SIZE, _FIRST_RING_SIZE
    registers[[kernel.CLOSED, kernel.LAST_ENTRY]] = -1
    return State(
        ready=np.zeros(size, np.int64),
        fired=np.zeros(size, np.int64),
        arrived=np.zeros(size, np.int64),
        missing=np.diff(network.writer_starts).astype(np.int32),
        held=np.zeros(size, np.int8),
        claims=np.zeros(size, np.int64),
        ring_ticks=np.zeros(KINDS * _FIRST_RING_SIZE, np.int64),
        ring_nodes=np.zeros(KINDS * _FIRST_RING_SIZE, np.int32),
        counters=counters,
        registers=registers,
        waiting=np.zeros(groups + KINDS, np.int64),
        waited=np.zeros(groups + KINDS),
    )
