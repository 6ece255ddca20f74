"""The memory that one thread runs a program in."""

from array import array
from collections.abc import Sequence
from ctypes import addressof, c_char
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neurocomp.arrays import Floats, Indices
from neurocomp.engines.compiled.native import Native
from neurocomp.engines.compiled.workbench import Frame
from neurocomp.engines.job import Page

CACHE_LINE = 64


class Workspace:
    def __init__(self, lanes: int, cell_count: int, cell_type: DTypeLike = np.float64) -> None:
        spare = np.zeros(cell_count + CACHE_LINE, cell_type)
        skipped = -address(spare) % CACHE_LINE // spare.itemsize
        self.cells = spare[skipped : skipped + cell_count]
        self._cells_address = address(self.cells)
        self.frame = array("q", [0] * Frame.TABLES)
        self.frame[Frame.LANES] = lanes

    def open(self, page: Page, tables: Sequence[Floats]) -> None:
        """The caller keeps the tables alive while it runs rows."""
        frame = self.frame
        frame[Frame.TABLES :] = array("q", map(address, tables))
        frame[Frame.FIRST_ROW], frame[Frame.SEED] = page.first_row & 0xFFFFFFFF, page.seed & 0xFFFFFFFF

    def run(self, driver: Native, kernels: Indices, words: Indices, start: int, stop: int) -> None:
        frame = self.frame
        frame[Frame.KERNELS], frame[Frame.START], frame[Frame.STOP] = address(kernels), start, stop
        driver(frame.buffer_info()[0], self._cells_address, address(words), 0)


def address(contiguous: NDArray[Any]) -> int:
    if contiguous.flags.writeable and contiguous.size:
        # Three times as fast, which a small page notices.
        return addressof(c_char.from_buffer(contiguous.data))
    return int(contiguous.ctypes.data)


def as_table(values: Floats) -> Floats:
    """In the layout that kernels read."""
    return values if values.flags.c_contiguous and values.flags.aligned else np.array(values, order="C")
