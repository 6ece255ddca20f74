"""What the two searches of a box share: the box as written, its cells, and how they are cut, widened and joined."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices, Mask
from neurocomp.ball.intervals import Intervals

BUDGET = 200_000
_FEW = 24
"""A round costs much the same for this many cells as for one, so fewer are cut again before they are looked at."""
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

    def __init__(self, domain: Domain, budget: int, cost: int, watcher: Watcher | None) -> None:
        self._domain, self._budget, self._watcher = domain, budget, watcher
        size = len(domain.width)
        # A round takes little memory, and too little time to hold up the progress display or Ctrl-C.
        self._batch = max(1, min(4096, 2**20 // size**2, 2**26 // ((cost + 1) * size)))
        self.examined = 0
        self.waiting = domain.outer[None]
        while 2 * len(self.waiting) <= min(_FEW, budget) and domain.can_cut(self.waiting).any(1).all():
            self.waiting = domain.cut(self.waiting)

    def __iter__(self) -> Iterator[Intervals]:
        while count := min(len(self.waiting), self._batch, self._budget - self.examined):
            cells, self.waiting = self.waiting[:count], self.waiting[count:]
            self.examined += count
            yield cells
            if self._watcher:
                self._watcher(Progress(self.examined, len(self.waiting), self._budget))

    def put(self, before: Intervals, after: Intervals) -> Mask:
        """Takes back cells that have been narrowed, and cuts those that gained little. Tells which are too small."""
        can_cut = self._domain.can_cut(after)
        is_large = can_cut.any(1)
        old, new = (np.maximum.reduce(can_cut * cells.width / self._domain.width, 1) for cells in (before, after))
        has_shrunk = new < 0.7 * old
        parts = self._domain.cut(after[is_large & ~has_shrunk])
        self.waiting = Intervals.joined([self.waiting, after[has_shrunk], parts])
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
