"""What the two searches of a box share: the box as written, its cells, and how they are cut, widened and joined."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from neurocomp import limits
from neurocomp.arrays import Floats, Indices, Mask
from neurocomp.ball.intervals import Intervals

_BUDGET = 200_000
_DEFAULT_WORK = 5 * 10**10
"""Cells that take long are allowed fewer by default: about this many operations in all."""
_FEW = 128
"""A round costs much the same for this many cells as for one, so the box is cut into as many at once."""
_MOST_CLUSTERS = 100


class Progress(NamedTuple):
    examined: int
    waiting: int
    budget: int


Watcher = Callable[[Progress], None]


class Domain:
    """A box whose ends are decimals. They lie between those of `inner` and `outer`."""

    def __init__(self, low: Floats, high: Floats) -> None:
        lows, highs = Intervals.written(low), Intervals.written(high)
        self.outer, self.inner = Intervals(lows.low, highs.high), Intervals(lows.high, highs.low)
        self.width = self.outer.width
        self._finest = 2.0**-100 * np.minimum(self.width, 1.0) + 2.0**-1000

    def can_cut(self, cells: Intervals) -> Mask:
        """For each side of each cell."""
        return cells.width > 2.0**-46 * cells.magnitude + self._finest

    def cut(self, cells: Intervals) -> Intervals:
        """Two parts of each, across its relatively longest side. 49% keeps round numbers off the new faces."""
        width = cells.width
        places = np.arange(len(cells)), np.argmax(self.can_cut(cells) * width / self.width, axis=1)
        lower_highs, upper_lows = cells.high.copy(), cells.low.copy()
        lower_highs[places] = upper_lows[places] = cells.low[places] + 0.49 * width[places]
        return Intervals(np.concatenate([cells.low, upper_lows]), np.concatenate([lower_highs, cells.high]))


class Queue:
    """Cells, oldest first, handed out many at a time until the budget is spent."""

    def __init__(self, domain: Domain, budget: int | None, cost: int, watcher: Watcher | None) -> None:
        """`cost` counts the operations for the values on one cell."""
        size = len(domain.width)
        work = (cost + size**2 // 50 + 1) * size
        limits.require_within((budget or 0) * size, limits.CELL_SIDES, "cells times unknowns")
        self._domain, self._watcher = domain, watcher
        self._budget = budget or max(_FEW, min(_BUDGET, _DEFAULT_WORK // work))
        # A round takes little memory, and too little time to hold up the progress display or Ctrl-C.
        self._batch = max(1, min(4096, 2**20 // size**2, 2**26 // work))
        self.examined = 0
        self._next = domain.outer[None]
        self._later: list[Intervals] = []
        while 2 * len(self._next) <= min(_FEW, self._budget) and domain.can_cut(self._next).any(1).all():
            self._next = domain.cut(self._next)

    def __iter__(self) -> Iterator[Intervals]:
        while count := min(len(self._next), self._batch, self._budget - self.examined):
            cells, self._next = self._next[:count], self._next[count:]
            self.examined += count
            yield cells
            if len(self._next) < self._batch:
                self._next, self._later = self.waiting(), []
            if self._watcher:
                self._watcher(Progress(self.examined, len(self._next) + sum(map(len, self._later)), self._budget))

    def waiting(self) -> Intervals:
        return Intervals.joined([self._next, *self._later])

    def put(self, before: Intervals, after: Intervals) -> Mask:
        """Takes back cells that have been narrowed, and cuts those that gained little. Tells which are too small."""
        can_cut = self._domain.can_cut(after)
        is_large = can_cut.any(1)
        old, new = (np.maximum.reduce(can_cut * cells.width / self._domain.width, 1) for cells in (before, after))
        has_shrunk = new < 0.7 * old
        parts = self._domain.cut(after[is_large & ~has_shrunk])
        self._later += [after[has_shrunk], parts]
        return np.asarray(~is_large)


def clusters(cells: Intervals, most: int | None = _MOST_CLUSTERS) -> list[Indices]:
    """Groups of neighbouring cells, parted along gaps that run right through. Past `most`, groups stay unparted."""
    groups: list[Indices] = []
    pending = [np.arange(len(cells))] if len(cells) else []
    padded = Intervals(cells.low - cells.width, cells.high + cells.width)
    while pending:
        members = pending.pop()
        room = len(members) if most is None else most - len(groups) - len(pending) - 1
        for axis in range(cells.low.shape[1] if len(members) > 1 else 0):
            members = members[np.argsort(padded.low[members, axis])]
            reached = np.maximum.accumulate(padded.high[members, axis])
            if len(gaps := np.flatnonzero(padded.low[members[1:], axis] > reached[:-1])[:room]):
                pending += np.split(members, gaps + 1)[::-1]
                break
        else:
            groups.append(members)
    return groups


def hulls(cells: Intervals, groups: list[Indices]) -> Intervals:
    return Intervals.joined([cells[:0], *(cells[members].hull()[None] for members in groups)])
