"""Order and height within the columns of one lane. Every search here takes a fixed number of sweeps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf
from statistics import fmean

import numpy as np

from neurocomp.views.diagram.symbols import Symbol

_SWEEPS = 6
_MOST_WIRES_COMPARED = 1_500


@dataclass(eq=False)
class Stop:
    """A symbol, or a place where a wire passes through a column."""

    symbol: Symbol | None = None
    y: float = 0.0
    x: float = 0.0
    before: list[Stop] = field(default_factory=list)
    after: list[Stop] = field(default_factory=list)
    """Its neighbours along the wires: those on its left, and those on its right."""
    turns: bool = False
    """Whether a wire changes lanes here."""

    @property
    def up(self) -> float:
        return self.symbol.up if self.symbol else 0.0

    @property
    def down(self) -> float:
        return self.symbol.down if self.symbol else 0.0


Column = list[Stop]


def settle(column: Column, wishes: Sequence[float], weights: Sequence[float] | None = None) -> None:
    """Moves the stops as near to the wished heights as their order and sizes allow, by pooling those that collide."""
    offsets = [0.0]
    for above, below in pairwise(column):
        offsets.append(offsets[-1] + _clearance(above, below))
    pools: list[tuple[float, float, int]] = []
    for index, (wish, offset) in enumerate(zip(wishes, offsets, strict=True)):
        mean, weight, count = wish - offset, weights[index] if weights else 1.0, 1
        while pools and pools[-1][0] > mean:
            other, other_weight, other_count = pools.pop()
            mean = (mean * weight + other * other_weight) / (weight + other_weight)
            weight, count = weight + other_weight, count + other_count
        pools.append((mean, weight, count))
    means = (mean for mean, _, count in pools for _ in range(count))
    for stop, mean, offset in zip(column, means, offsets, strict=True):
        stop.y = mean + offset


def untangle(columns: list[Column]) -> None:
    """Sorts each column by its neighbours' places. The written order stays unless another has far fewer crossings."""
    best, fewest = [list(column) for column in columns], float(_crossings(columns))
    for sweep in range(_SWEEPS):
        rightwards = sweep % 2 == 1
        for fixed, column in pairwise(columns if rightwards else columns[::-1]):
            ranks = {stop: rank / len(fixed) for rank, stop in enumerate(fixed)}
            neighbours = {stop: stop.before if rightwards else stop.after for stop in column}
            keys = {stop: fmean(ranks[each] for each in near) for stop, near in neighbours.items() if near}
            # A stop with no neighbour on that side keeps its place.
            movers = iter(sorted(keys, key=keys.__getitem__))
            column[:] = [next(movers) if stop in keys else stop for stop in column]
        if (crossings := _crossings(columns)) < 0.8 * fewest:
            best, fewest = [list(column) for column in columns], crossings
    columns[:] = best


def straighten(columns: list[Column]) -> None:
    """Centres each stop on those that feed it, and then each that only leads in on those that it feeds."""
    for column in columns:
        settle(column, [0.0] * len(column))
    leads_in: set[Stop] = set()
    for column in columns:
        for stop in column:
            if all(each in leads_in and len(each.after) == 1 for each in stop.before) and len(stop.before) < 2:
                leads_in.add(stop)
    for _ in range(_SWEEPS):
        for column in columns:
            feeders = [[each for each in stop.before if each not in leads_in] or stop.before for stop in column]
            _follow(column, feeders, leads_in)
        for column in reversed(columns):
            _follow(column, [stop.after if stop in leads_in else [] for stop in column], leads_in)


def level(columns: list[Column]) -> None:
    """Makes each wire that passes several columns as straight as its neighbours allow."""
    above = {lower: upper for column in columns for upper, lower in pairwise(column)}
    below = {upper: lower for lower, upper in above.items()}

    def room(stop: Stop) -> tuple[float, float]:
        top = above[stop].y + _clearance(above[stop], stop) if stop in above else -inf
        return top, below[stop].y - _clearance(stop, below[stop]) if stop in below else inf

    runs = []
    for stop in (stop for column in columns for stop in column):
        if not stop.symbol and all(each.symbol for each in stop.before):
            runs.append([stop])
            while (onward := runs[-1][-1].after) and not onward[0].symbol:
                runs[-1].append(onward[0])
    for run in [*runs, *reversed(runs)] * 2:
        start = 0
        while start < len(run):
            end, top, bottom = start, -inf, inf
            while end < len(run) and (end == start or (room(run[end])[0] <= bottom and room(run[end])[1] >= top)):
                top, bottom = max(top, room(run[end])[0]), min(bottom, room(run[end])[1])
                end += 1
            # Level with one of its ends if it can be, and otherwise as near to one as it can get.
            ends = [each.y for each in (*run[start].before, *run[end - 1].after)]
            nearest = min(ends, key=lambda y: max(top - y, y - bottom, 0))
            for stop in run[start:end]:
                stop.y = min(max(nearest, top), bottom)
            start = end


def _clearance(upper: Stop, lower: Stop) -> float:
    return upper.down + (11 if upper.symbol and lower.symbol else 9) + lower.up


def _follow(column: Column, leaders: list[list[Stop]], light: set[Stop]) -> None:
    wishes = []
    for stop, near in zip(column, leaders, strict=True):
        # The main path stays straight where a passing wire joins it.
        near = [each for each in near if each.symbol] or near
        wishes.append(fmean(each.y for each in near) if near else stop.y)
    settle(column, wishes, [0.02 if stop in light or not stop.symbol else 1.0 for stop in column])


def _crossings(columns: list[Column]) -> int:
    total = 0
    for left, right in pairwise(columns):
        ranks = {stop: rank for rank, stop in enumerate(right)}
        ends = np.array([end for stop in left for end in sorted(ranks[each] for each in stop.after)])
        ends = ends[:: len(ends) // _MOST_WIRES_COMPARED + 1]
        total += int(np.triu(ends[:, None] > ends[None, :]).sum())
    return total
