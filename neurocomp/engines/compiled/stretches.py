"""A lowered task made ready to run stretches of rows, on any number of threads at once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.engines.compiled.driver import page_driver, stretch_adder
from neurocomp.engines.compiled.hope import can_hope
from neurocomp.engines.compiled.lowering import Lowering
from neurocomp.engines.compiled.workbench import MOST_LANES, Frame, Style
from neurocomp.engines.compiled.workspace import Workspace, address
from neurocomp.engines.job import STRETCH, Page

_WIDEST_VECTOR = 64


class Executable:
    def __init__(self, lowering: Lowering, lanes: int) -> None:
        number_format, (slots, slot_count) = lowering.task.machine.number_format, lowering.slots
        self.lowering = lowering
        self._style = Style(number_format, min(lanes, _WIDEST_VECTOR), narrow_cells=number_format.name == "float32")
        # Slots a power of two apart would crowd into a few of the cache's sets.
        pitch = lanes + (16 if self._style.narrow_cells else 8) * (lanes >= _WIDEST_VECTOR)
        self._lanes, self._cell_count = lanes, lowering.first_slot_cell + slot_count * pitch
        self._words = lowering.words(slots, pitch)
        self._driver, self._adder = page_driver(self._style), stretch_adder(self._style)
        self._is_hopeful = can_hope(number_format)
        self._idle: list[Workspace] = []

    def run(self, page: Page, tables: Sequence[Floats], sources: Floats, start: int, stop: int) -> Floats:
        """The sums over each stretch, a row for each. The last column is the tally."""
        try:
            space = self._idle.pop()
        except IndexError:
            space = Workspace(self._lanes, self._cell_count, np.float32 if self._style.narrow_cells else np.float64)
            space.frame[Frame.ACCUMULATOR_COUNT] = self.lowering.accumulator_count
        space.open(page, tables)
        space.cells[MOST_LANES : MOST_LANES + len(sources)] = sources
        sums, is_hopeful = np.empty((-(-(stop - start) // STRETCH), self.lowering.accumulator_count)), self._is_hopeful
        self._run(space, self._hopeful_kernels if is_hopeful else self._kernels, sums, start, stop)
        if is_hopeful and len(dashed := np.flatnonzero(~np.isfinite(sums[:, -1]))):
            self._is_hopeful = 2 * len(dashed) <= len(sums)
            for stretch in dashed.tolist():
                first = start + stretch * STRETCH
                self._run(space, self._kernels, sums[stretch], first, min(first + STRETCH, stop))
        self._idle.append(space)
        return sums

    def add_up(self, totals: Floats, sums: Floats) -> None:
        self._adder(address(totals), address(sums), len(totals), len(sums))

    def _run(self, space: Workspace, kernels: Indices, sums: Floats, start: int, stop: int) -> None:
        space.frame[Frame.ACCUMULATORS] = address(sums)
        space.run(self._driver, kernels, self._words, start, stop)

    @cached_property
    def _kernels(self) -> Indices:
        return self.lowering.listing.addresses(self._style)

    @cached_property
    def _hopeful_kernels(self) -> Indices:
        return self.lowering.listing.addresses(replace(self._style, hopeful=True))
