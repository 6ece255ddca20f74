"""A lowered task made ready to run stretches of rows, on any number of threads at once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.engines.compiled.driver import page_driver, stretch_adder
from neurocomp.engines.compiled.hope import Hopes
from neurocomp.engines.compiled.kernels import address_of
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
        self._hopes = (Hopes.highest(number_format),) * len(lowering.listing.kernels)
        """For each kernel."""
        self._kernels: dict[tuple[Hopes, ...], Indices] = {}
        self._idle: list[Workspace] = []

    def run(self, page: Page, tables: Sequence[Floats], sources: Floats, start: int, stop: int) -> Floats:
        """The sums over each stretch, a row for each. The last column is the tally."""
        try:
            space = self._idle.pop()
        except IndexError:
            space = Workspace(self._lanes, self._cell_count, np.float32 if self._style.narrow_cells else np.float64)
            space.frame[Frame.ACCUMULATOR_COUNT] = self.lowering.accumulator_count
            space.frame[Frame.ROW_BYTES], space.frame[Frame.WIDEST_TABLE] = self.lowering.widest_table
        space.open(page, tables)
        space.cells[MOST_LANES : MOST_LANES + len(sources)] = sources
        sums = np.empty((-(-(stop - start) // STRETCH), self.lowering.accumulator_count))
        hopes = self._hopes
        if self._expects_small_factors(hopes) and not self._has_small_weights(sources):
            hopes = _lowered(hopes, 0)
        self._run(space, hopes, sums, start, stop)
        if any(hopes) and len(dashed := np.flatnonzero(~np.isfinite(sums[:, -1]))):
            for stretch in dashed.tolist():
                first = start + stretch * STRETCH
                while (culprit := self._run(space, hopes, sums[stretch], first, min(first + STRETCH, stop))) >= 0:
                    hopes = _lowered(hopes, culprit)
            if 8 * len(dashed) > len(sums):
                self._hopes = hopes
        self._idle.append(space)
        return sums

    def add_up(self, totals: Floats, sums: Floats) -> None:
        self._adder(address(totals), address(sums), len(totals), len(sums))

    def _expects_small_factors(self, hopes: tuple[Hopes, ...]) -> bool:
        return self.lowering.dense_weights is not None and hopes[0] == Hopes.EVERYTHING

    def _has_small_weights(self, sources: Floats) -> bool:
        return not self._style.format.exceeds(np.square(sources[self.lowering.dense_weights]).max(initial=0))

    def _run(self, space: Workspace, hopes: tuple[Hopes, ...], sums: Floats, start: int, stop: int) -> int:
        """Returns the number of the first kernel that hoped in vain, or -1."""
        if hopes not in self._kernels:
            small = self._expects_small_factors(hopes)
            addresses = [
                address_of(kernel, replace(self._style, hopes=each, small_factors=small and kernel.is_dense))
                for (kernel, _), each in zip(self.lowering.listing.kernels, hopes, strict=True)
            ]
            self._kernels[hopes] = np.array(addresses, np.int64)
        space.frame[Frame.ACCUMULATORS], space.frame[Frame.DASHED] = address(sums), -1
        space.run(self._driver, self._kernels[hopes], self._words, start, stop)
        return space.frame[Frame.DASHED]


def _lowered(hopes: tuple[Hopes, ...], kernel: int) -> tuple[Hopes, ...]:
    return (*hopes[:kernel], Hopes(hopes[kernel] - 1), *hopes[kernel + 1 :])
