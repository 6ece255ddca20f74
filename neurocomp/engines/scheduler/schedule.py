"""A stream of rows through a network, which skips ahead once its state has repeated exactly."""

from __future__ import annotations

from copy import copy
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.engines.scheduler.network import KINDS, Network
from neurocomp.engines.scheduler.state import (
    ENTERED,
    HISTORY,
    INTERVAL,
    NEVER,
    NOW,
    PEAK_ROWS,
    PEAK_TOKENS,
    RELEASED,
    Orders,
    State,
    Status,
)

# Between looks for a period come an eighth more rows, but enough firings to be worth the call.
_FIRINGS_BETWEEN_LOOKS = 2000


class Stride(NamedTuple):
    """A stretch of the stream, from the entry of one row to that of another."""

    rows: int
    ticks: int
    waited: Floats

    def plus(self, other: Stride, times: int) -> Stride:
        waited = self.waited + float(times) * other.waited
        return Stride(self.rows + times * other.rows, self.ticks + times * other.ticks, waited)


class _Guess(NamedTuple):
    """The state may come back when `due` rows have entered."""

    due: int
    pattern: list[Indices]
    since_start: Stride


class Schedule:
    """Between calls it stands at the end of the tick in which its latest row entered."""

    def __init__(self, network: Network) -> None:
        self.period: Stride | None = None
        self._network, self._state = network, State.empty(network)
        self._skipped = Stride(0, 0, np.zeros_like(self._state.waited))
        self._guess: _Guess | None = None

    @property
    def entered(self) -> int:
        return self._simulated().rows + self._skipped.rows

    @property
    def left(self) -> int:
        return int(self._state.arrived[-1]) + self._skipped.rows

    @property
    def tick(self) -> int:
        return self._simulated().ticks + self._skipped.ticks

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
        return int(self._state.registers[PEAK_TOKENS]), int(self._state.registers[PEAK_ROWS])

    def overhang(self) -> Indices:
        """By group: for how many more ticks the units that are busy now will stay so."""
        ticks = np.zeros(len(self._state.waited), np.int64)
        for kind in range(1, KINDS):
            ages, nodes = self._state.pending(kind, RELEASED)
            np.add.at(ticks, self._network.groups[nodes], self._state.counters[kind, INTERVAL] - ages)
        return ticks

    def fork(self) -> Schedule:
        twin = copy(self)
        twin._state = State._make(array.copy() for array in self._state)
        return twin

    def admit_until(self, rows: int) -> None:
        """Runs until this many rows have entered."""
        while self.entered < rows:
            simulated, wanted = self._simulated().rows, rows - self.entered
            if self.period and wanted >= self.period.rows:
                self._skipped = self._skipped.plus(self.period, wanted // self.period.rows)
            elif self.period:
                self._run(Orders(NEVER, simulated + wanted))
            else:
                gap = 1 + max(simulated // 8, _FIRINGS_BETWEEN_LOOKS // len(self._network.kinds))
                next_look = self._guess.due if self._guess else simulated + gap
                self._run(Orders(NEVER, min(next_look, simulated + wanted)))
                self._look_for_period()

    def drain(self) -> None:
        """Ends the page here, and runs until its last row has left."""
        if self.left < self.entered:
            self._run(Orders(self._simulated().rows))

    def log(self, rows: int, count: int) -> tuple[Indices, int]:
        """When each node fires for the next `count` rows of a page, and the ticks to add. This ends the schedule."""
        log = np.empty((count, len(self._network.kinds)), np.int64)
        first = self._simulated().rows
        # Rows that enter after those have left cannot change their ticks.
        last = min(rows - self._skipped.rows, first + count + self._network.in_flight)
        self._run(Orders(last, log=log, first_logged=first))
        return log, self._skipped.ticks

    def _simulated(self) -> Stride:
        registers = self._state.registers
        return Stride(int(registers[ENTERED]), int(registers[NOW]), self._state.waited)

    def _run(self, orders: Orders) -> None:
        # Imported here so that a machine on which nothing waits never loads a compiler.
        from neurocomp.engines.scheduler.kernel import advance

        while (status := advance(self._network, self._state, orders)) != Status.DONE:
            if status == Status.CRAMPED:
                self._state = self._state.widened()

    def _look_for_period(self) -> None:
        """A fingerprint that has come before only suggests a period. It is accepted when the whole state repeats."""
        now, guess, history = self._simulated(), self._guess, self._state.fingerprints
        if guess is None:
            distances = (now.rows - np.flatnonzero(history[: now.rows] == history[now.rows % HISTORY])) % HISTORY
            if len(distances := distances[distances > 0]):
                due = now.rows + int(distances.min())
                self._guess = _Guess(due, self._state.pattern(), now._replace(waited=now.waited.copy()))
        elif now.rows == guess.due:
            self._guess = None
            if all(map(np.array_equal, self._state.pattern(), guess.pattern)):
                self.period = now.plus(guess.since_start, -1)
