"""A page's results, gathered from the token engine as its rows leave."""

from collections.abc import Callable, Iterator
from random import Random

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.circuit import joined, parted
from neurocomp.circuit.graph import Wires
from neurocomp.circuit.operations import ARRAYS
from neurocomp.engines.automata import Network
from neurocomp.engines.events import Firing
from neurocomp.engines.job import BLOCK, STRETCH, TURNS, Flagged, Page, Task, canonical, flag_row
from neurocomp.engines.tokens import Row, TokenEngine
from neurocomp.hardware.arithmetic import Arithmetic, Mishap


class PageSums:
    """The page's accumulators, which add in the order that `job.BLOCK` describes."""

    def __init__(self, arithmetic: Arithmetic, count: int) -> None:
        self._add = arithmetic.accumulate
        self._turns, self._stretch, self.totals = np.zeros((TURNS, count)), np.zeros(count), np.zeros(count)

    def add(self, values: Floats, row: int, is_last: bool) -> None:
        self._turns[row % TURNS] = self._add(self._turns[row % TURNS], values)
        if is_last or (row + 1) % BLOCK == 0:
            level = self._turns
            while len(level) > 1:
                level = self._add(level[::2], level[1::2])
            self._stretch, self._turns[:] = self._add(self._stretch, level[0]), 0
        if is_last or (row + 1) % STRETCH == 0:
            self.totals, self._stretch[:] = self._add(self.totals, self._stretch), 0


class TokenPass:
    def __init__(
        self,
        task: Task,
        page: Page,
        network: Network | None = None,
        observer: Callable[[Firing], None] | None = None,
        shuffle: Random | None = None,
    ) -> None:
        self._task, self._page = task, page
        self._arithmetic = Arithmetic(task.machine.number_format, ARRAYS)
        self.collected = [np.empty((page.rows, *wires.shape)) for wires in task.collected]
        self._summed = joined(task.summed)
        self._page_sums = PageSums(self._arithmetic, len(self._summed.automata))
        self.overflows, self.finite = 0, True
        self._flagged: list[Flagged] = []
        self._firing_ticks: dict[int, Indices] = {}
        self._first_cycle_starts: list[int] = []
        self._overtakers: dict[int, Row] = {}
        self._recorded = 0
        self._negates = bool((joined((*task.collected, *task.summed)).signs < 0).any())

        engine = TokenEngine(task, page, network=network, on_leave=self._leave, shuffle=shuffle)
        if observer:
            for firing in engine.firings():
                observer(firing)
        engine.finish()
        self._total_ticks = engine.tick
        self.sums = parted(canonical(self._page_sums.totals), task.summed)
        self.collected = [canonical(table) for table in self.collected]

    def flagged(self, mishap: Mishap) -> Iterator[Flagged]:
        return iter(self._flagged)

    def total_ticks(self) -> int:
        return self._total_ticks

    def cycle_ticks(self) -> list[int]:
        if self._page.rows > 1 and self._task.machine.in_flight > 1:
            return TokenPass(self._task, self._page._replace(rows=1)).cycle_ticks()
        return [int(ticks) for ticks in np.diff(self._first_cycle_starts)]

    def firing_ticks(self, row: int) -> Indices:
        """Kept only for flagged rows, and only for their flagged automata, so that memory stays flat."""
        ticks = np.zeros(len(self._task.circuit.graph), np.int64)
        automata, fired = self._firing_ticks[row]
        ticks[automata] = fired
        return ticks

    def _leave(self, row: Row) -> None:
        """Rows are recorded in their own order, whatever the order in which they leave."""
        self._overtakers[row.number] = row
        with np.errstate(all="ignore"):
            while self._recorded in self._overtakers:
                self._record(self._overtakers.pop(self._recorded))
                self._recorded += 1

    def _record(self, row: Row) -> None:
        values = np.array(row.values, np.float64)
        for table, wires in zip(self.collected, self._task.collected, strict=True):
            table[row.number] = self._read(values, wires)
        self._page_sums.add(self._read(values, self._summed), row.number, row.number + 1 == self._page.rows)
        if row.number == 0:
            self._first_cycle_starts = row.cycle_starts
        if row.mishaps:
            automata, mishaps = np.array(sorted(row.mishaps.items())).T
            flagged = flag_row(self._task.circuit.graph, row.number, automata, mishaps, values)
            if len(flagged.automata):
                self._flagged.append(flagged)
                self._firing_ticks[row.number] = np.array(
                    [flagged.automata, np.array(row.firing_ticks)[flagged.automata]]
                )
                self.overflows += flagged.overflows
                self.finite &= not np.any(flagged.mishaps & Mishap.NOT_FINITE)

    def _read(self, values: Floats, wires: Wires) -> Floats:
        read = values[wires.automata]
        return np.where(wires.signs < 0, self._arithmetic.negate(read).value, read) if self._negates else read
