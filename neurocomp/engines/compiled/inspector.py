"""A slower program that keeps every automaton's value and mishaps, to find where something happened."""

from collections.abc import Iterator

import numpy as np

from neurocomp.engines.compiled.driver import row_driver
from neurocomp.engines.compiled.lowering import Lowering
from neurocomp.engines.compiled.workbench import Frame, Style
from neurocomp.engines.compiled.workspace import Workspace
from neurocomp.engines.job import TURNS, Page, Snapshot, Task

_CELLS_AT_ONCE = 1 << 20


class Inspector:
    def __init__(self, task: Task) -> None:
        self._size = size = len(task.circuit.graph)
        self._lowering = Lowering(task, observing=True)
        self._lanes = min(max(_CELLS_AT_ONCE // size // TURNS * TURNS, TURNS), 128)
        self._words = self._lowering.words(np.arange(size), self._lanes)
        self._kernels = self._lowering.listing.addresses(
            Style(task.machine.number_format, widest=TURNS, observing=True)
        )

    def snapshots(self, page: Page, start: int, stop: int) -> Iterator[Snapshot]:
        lowering, lanes = self._lowering, self._lanes
        space = Workspace(lanes, lowering.first_slot_cell + 2 * self._size * lanes)
        tables = lowering.tables(page)
        space.open(page, tables)
        space.frame[Frame.MISHAPS] = self._size * lanes
        values, mishaps = space.cells[lowering.first_slot_cell :].reshape(2, self._size, lanes)
        for row in range(start, stop, lanes):
            rows = min(lanes, stop - row)
            space.run(row_driver(), self._kernels, self._words, row, row + rows)
            yield Snapshot(row, values[lowering.flow.carried, :rows], mishaps[:, :rows].astype(np.int8))
