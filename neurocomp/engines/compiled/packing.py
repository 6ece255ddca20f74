"""Packing one row's automata into lanes: cells in segments, and runs whose operands step evenly through the cells.

A vector may reach past the end of its run. That is harmless where it lands on padding, or on cells that a later
instruction writes.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Indices, Mask, ranges, runs_of, starts_of
from neurocomp.engines.compiled.native import register_lanes
from neurocomp.engines.compiled.program import Instructions
from neurocomp.engines.compiled.workbench import Style

LONGEST_STRIDE = 1 << 14


class Segments(NamedTuple):
    """For each element: its cell, and how many cells from it on belong to its segment. And the first free cell."""

    cells: Indices
    rooms: Indices
    end: int


class Runs(NamedTuple):
    """For each run: its first row in a table, its length, and how each column steps from lane to lane."""

    starts: Indices
    counts: Indices
    steps: Indices

    def at(self, chosen: Indices) -> "Runs":
        return Runs(*(column[chosen] for column in self))

    def by_width(self, rooms: Indices, widest: int | None = None) -> Iterator[tuple[int, "Runs"]]:
        """Those for each width of vector, given how many cells the result of each row of the table may write."""
        widths = np.minimum(_widths_for(self.counts), widest or self.counts.max(initial=1) * 4 * register_lanes())
        for narrower in (register_lanes(), 1):
            widths = np.where(_padded(self.counts, widths) > rooms[self.starts], np.minimum(widths, narrower), widths)
        for width in np.unique(widths).tolist():
            yield width, self.at(np.flatnonzero(widths == width))


def packed(instructions: Instructions, counts: Indices | int, style: Style, width: int) -> Instructions:
    return instructions.preceded_by(counts)._replace(style=replace(style, widest=width, packed=True))


def lay_out(keys: Indices, first_cell: int) -> Segments:
    """Neighbours with equal keys form a segment, which is padded to whole vectors."""
    _, sizes = runs_of(keys)
    spans = _padded(sizes, _widths_for(sizes))
    # Lone cells come last, so that every vector is aligned.
    order = np.argsort(sizes == 1, kind="stable")
    starts = np.empty_like(sizes)
    starts[order] = first_cell + starts_of(spans[order])[:-1]
    cells = ranges(starts, sizes)
    return Segments(cells, np.repeat(starts + spans, sizes) - cells, aligned(first_cell + int(spans.sum())))


def aligned(cell: int) -> int:
    return -(-cell // register_lanes()) * register_lanes()


def find_runs(alike: Indices, table: Indices, allows: Callable[[Indices], Mask]) -> Runs:
    """Cuts rows into runs, within which `alike` stays the same and `table` steps evenly, as `allows` permits."""
    steps = np.diff(table, axis=0)
    valid = allows(steps) & (alike[1:] == alike[:-1]).all(axis=1)
    repeats = np.zeros(len(steps) + 1, bool)
    repeats[1:-1] = valid[1:] & valid[:-1] & (steps[1:] == steps[:-1]).all(axis=1)
    around = np.pad(valid, 1)
    # A step unlike both of its neighbours is the jump from one run to the next, unless it has no rival.
    joins = repeats[:-1] | repeats[1:] | (valid & ~around[:-2] & ~around[2:])
    joins[1:] &= repeats[1:-1] | ~joins[:-1]
    starts = np.flatnonzero(np.append(True, ~joins))[: len(table)]
    counts = np.diff(starts, append=len(table))
    run_steps = np.ones((len(starts), table.shape[1]), np.int64)
    run_steps[counts > 1] = steps[starts[counts > 1]]
    return Runs(starts, counts, run_steps)


def _widths_for(counts: Indices) -> Indices:
    return np.where(counts == 1, 1, np.where(counts > 2 * register_lanes(), 4, 1) * register_lanes())


def _padded(counts: Indices, widths: Indices) -> Indices:
    return np.asarray(-(-counts // widths) * widths)
