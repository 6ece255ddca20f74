"""The global minimum on a box, by branch and bound."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Mask
from neurocomp.ball.cells import Domain, Queue, Watcher, clusters, hulls
from neurocomp.ball.intervals import Intervals, above, down
from neurocomp.ball.operators import Contraction
from neurocomp.ball.system import System

_SHARP = 1e-9
"""A loss that changes by more over a cell too small to cut, or by more than this share of itself, jumps there."""


class Lowest(NamedTuple):
    minimum: Intervals
    candidates: Intervals
    """They hold every point at which the minimum is taken."""
    leftover: Intervals
    """The same, in their place, if the search could not be finished."""
    reason: str | None
    cells: int


def lowest(system: System, domain: Domain, budget: int | None, watcher: Watcher | None = None) -> Lowest:
    search = _Search(system, domain, Queue(domain, budget, system.cost, watcher))
    for cells in search.queue:
        search.examine(cells)
    return search.outcome()


class _Bounds(NamedTuple):
    centres: Floats
    loss: Intervals
    """Poisoned where the loss may not exist."""
    is_blurred: Mask
    """The loss changes over the cell by less than its rounding error."""
    centre_gradient: Intervals


class _Search:
    def __init__(self, system: System, domain: Domain, queue: Queue) -> None:
        self.system, self.domain, self.queue = system, domain, queue
        self._best = np.inf
        """The loss is surely no higher than this at some point of the box."""
        self._finished = [domain.outer[None][:0]]

    def examine(self, cells: Intervals) -> None:
        inner = self.domain.inner
        centres, loss, is_blurred, centre_gradient = self._bounds(cells)
        kept = ~(loss.low > self._best)
        if not kept.any():
            return
        cells, centres, is_blurred, value = cells[kept], centres[kept], is_blurred[kept], centre_gradient[kept]

        # To say that the loss falls on beyond a face of a cell takes its gradient a little beyond that face.
        is_flat = (cells.high <= inner.low) | (cells.low >= inner.high)
        regions = cells.where(is_flat, Intervals.around(centres, 1.001 * cells.reach(centres)) & self.domain.outer)
        _, gradient, hessian = self.system.linearised(regions)
        rises, falls = (gradient.low > 0) & ~is_flat, (gradient.high < 0) & ~is_flat
        # A cell in which the loss rises keeps only what it has of the box's lower face, which may be nothing.
        narrowed = cells & Intervals(np.where(falls, inner.high, -np.inf), np.where(rises, inner.low, np.inf))

        # Away from the faces, a minimum is a zero of the gradient. On a face, "x is on the face" takes its place.
        is_interior = (is_flat | ((cells.low > inner.low) & (cells.high < inner.high))).all(1, keepdims=True)
        jacobian = Intervals.exactly(np.eye(self.system.size)).where(is_flat[:, :, None], hessian)
        value = Intervals.around(np.zeros_like(centres), cells.reach(centres)).where(is_flat, value)
        contraction = Contraction.of(jacobian, regions.width + 2.0**-50 * abs(centres) + 2.0**-450)
        stationary = contraction.narrowed(cells, centres, value) & contraction.newton_box(centres, value)
        narrowed = (narrowed & stationary).where(is_interior & ~is_flat, narrowed)

        is_open = ~narrowed.is_empty()
        is_done = is_open & is_blurred & ~(narrowed.width < 0.5 * cells.width).any(1)
        is_open &= ~is_done
        remaining = narrowed[is_open]
        self._finished += [narrowed[is_done], remaining[self.queue.put(cells[is_open], remaining)]]

    def outcome(self) -> Lowest:
        finished = Intervals.joined(self._finished)
        cells = Intervals.joined([finished, self.queue.waiting()])
        # A minimum on a face may be too steep for any centre to come close.
        inner = self.domain.inner
        ends = np.where(
            finished.low <= inner.low, inner.low, np.where(finished.high >= inner.high, inner.high, finished.mid)
        )
        self._bounds(Intervals.exactly(ends))
        _, loss, is_blurred, _ = self._bounds(cells)
        # Beside a jump there may be no lowest point at all.
        doubt = _SHARP * max(1.0, abs(self._best)) if self.system.has_thresholds else np.inf
        is_live, is_waiting = ~(loss.low > self._best), np.arange(len(cells)) >= len(finished)
        is_sharp = ~is_waiting & (is_blurred | (loss.width <= doubt))
        low = np.nan_to_num(loss.low[is_live], nan=-np.inf).min(initial=self._best)
        minimum, live, examined = Intervals(np.array(low), np.array(self._best)), cells[is_live], self.queue.examined
        if is_sharp[is_live].all():
            return Lowest(minimum, hulls(live, clusters(live, None)), live[:0], None, examined)
        reason = "budget" if (is_live & is_waiting).any() and np.isfinite(low) else "domain"
        return Lowest(minimum, live[:0], hulls(live, clusters(live)), reason, examined)

    def _bounds(self, cells: Intervals) -> _Bounds:
        """Also lowers the best loss to that at the cells' centres, which are points of the box as it was written."""
        count, centres = len(cells), cells.mid.clip(self.domain.inner.low, self.domain.inner.high)
        loss, gradient, _ = self.system.values(Intervals.joined([cells, Intervals.exactly(centres)]))
        height = loss[count:]
        self._best = float(np.fmin.reduce(height.high, initial=self._best))
        change = above((gradient[:count].magnitude * cells.reach(centres)).sum(1), self.system.size)
        mean_value = Intervals(down(height.low - change), -down(-height.high - change))
        return _Bounds(centres, loss[:count] & mean_value, change <= height.width / 4 + 2.0**-900, gradient[count:])
