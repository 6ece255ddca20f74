"""No fixed-point product is out of range if no factor's square is.

A dense layer has far fewer factors than products, so it checks the squares and multiplies without checking.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neurocomp.arrays import Indices, Mask
from neurocomp.engines.compiled.hope import Hopes
from neurocomp.engines.compiled.kernels import Kernel
from neurocomp.engines.compiled.lanes import Value
from neurocomp.engines.compiled.program import READS, Instructions
from neurocomp.engines.compiled.selection import Sums
from neurocomp.engines.compiled.workbench import Workbench

_READS_WORTH_A_SQUARE = 4


@dataclass(frozen=True)
class Square(Kernel):
    """operand. It only hopes that the square is in range, and does nothing once that hope is dashed."""

    def execute(self, bench: Workbench, lanes: Value) -> None:
        (operand,) = bench.take(1)
        if bench.hope and bench.style.hopes == Hopes.EVERYTHING:
            for lane in bench.lanes(lanes):
                bench.hope.biased([bench.read(operand, lane)] * 2)


def square_instructions(batches: Sequence[Instructions], shared: Mask) -> Instructions | None:
    """For the dense instructions' operands that have lanes of their own, or None if that would save nothing.

    They must be listed before those instructions, whose times they take.
    """
    never = len(shared)
    first_read, read_count = np.full(never, never), 0
    for batch in batches:
        if batch.kernel.is_dense:
            reads = np.flatnonzero(batch.roles == READS)
            reads = reads[~shared[batch.words[reads]]]
            np.minimum.at(first_read, batch.words[reads], np.repeat(batch.times, batch.lengths)[reads])
            read_count += len(reads)
    operands = np.flatnonzero(first_read < never)
    if read_count <= _READS_WORTH_A_SQUARE * len(operands):
        return None
    return Instructions.table(Square(), first_read[operands], (READS, operands))


def dense_weights(groups: Sequence[Sums], cells: Indices) -> Indices:
    """The cells of their shared operands, for every member of a group."""
    is_read = np.zeros(len(cells), bool)
    for sums in groups:
        if (size := sums.results.shape[1]) > 1:
            terms = sums.first >= 0
            is_read[cells[sums.first[terms], None] + sums.strides[terms, None] * np.arange(size)] = True
    return np.flatnonzero(is_read)
