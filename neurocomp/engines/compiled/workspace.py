"""The memory that one thread runs a program in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neurocomp.arrays import Floats, Indices
from neurocomp.engines.compiled.driver import Native
from neurocomp.engines.compiled.workbench import Frame
from neurocomp.engines.job import ACCUMULATORS, Page

_CACHE_LINE = 64


class Workspace:
    def __init__(self, lanes: int, cell_count: int, cell_type: DTypeLike, accumulator_count: int) -> None:
        self.cells = _aligned_zeros(cell_count, cell_type)
        self._accumulators = _aligned_zeros(accumulator_count * ACCUMULATORS, np.float64)
        self._settings = np.zeros(Frame.TABLES, np.int64)
        self._settings[[Frame.LANES, Frame.ACCUMULATORS, Frame.ACCUMULATOR_COUNT]] = (
            lanes,
            address(self._accumulators),
            accumulator_count,
        )
        self._cells_address = address(self.cells)

    def open(self, page: Page, tables: Sequence[Floats]) -> None:
        """The caller keeps the tables alive while it runs rows."""
        self.frame = np.concatenate([self._settings, np.array([address(table) for table in tables], np.int64)])
        self.frame[Frame.FIRST_ROW], self.frame[Frame.SEED] = page.first_row & 0xFFFFFFFF, page.seed & 0xFFFFFFFF

    def run(self, driver: Native, kernels: Indices, words: Indices, start: int, stop: int) -> None:
        frame = self.frame
        frame[Frame.KERNELS], frame[Frame.START], frame[Frame.STOP] = address(kernels), start, stop
        driver(address(frame), self._cells_address, address(words))


def address(array: NDArray[Any]) -> int:
    return int(array.ctypes.data)


def _aligned_zeros(count: int, dtype: DTypeLike) -> NDArray[Any]:
    spare = np.zeros(count + _CACHE_LINE, dtype)
    skipped = -address(spare) % _CACHE_LINE // spare.itemsize
    return spare[skipped : skipped + count]
