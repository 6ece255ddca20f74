"""Every zero in a box, by subdivision."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Mask
from neurocomp.ball.cells import Domain, Queue, Watcher, clusters, hulls
from neurocomp.ball.certificate import certify, exact_zeros
from neurocomp.ball.intervals import Intervals, norm_above, times, up
from neurocomp.ball.operators import Contraction
from neurocomp.ball.solutions import as_printed
from neurocomp.ball.system import System

_TIGHTENINGS = 60


class Zeros(NamedTuple):
    boxes: Intervals
    """Each holds exactly one, and no two hold the same."""
    may_be_outside: Mask
    leftover: Intervals
    """Any other zero lies in one of these."""
    reason: str | None
    cells: int


def all_zeros(system: System, domain: Domain, budget: int | None, watcher: Watcher | None = None) -> Zeros:
    search = _Search(system, domain, Queue(domain, budget, system.cost, watcher))
    for cells in search.queue:
        search.examine(cells)
    return search.outcome()


class _Search:
    def __init__(self, system: System, domain: Domain, queue: Queue) -> None:
        self.system, self.domain, self.queue = system, domain, queue
        self._boxes = self._regions = nothing = domain.outer[None][:0]
        """Each box holds a zero, and its region holds no other. One zero may be recorded several times."""
        self._small = [nothing]

    def examine(self, cells: Intervals) -> None:
        count, centres = len(cells), cells.mid
        values = self.system.values(Intervals.joined([cells, Intervals.exactly(centres)])).value
        kept = np.flatnonzero(~(values[:count].excludes_zero() | self._are_known(cells)))
        if not len(kept):
            return
        cells, centres, value = cells[kept], centres[kept], values[count + kept]

        # Zeros on a face can be proved only in a wider set. No side of it is much thinner than the others.
        reach = cells.reach(centres)
        least = 0.02 * np.maximum.reduce(reach / self.domain.width, 1, keepdims=True) * self.domain.width
        scale = 1.05 * np.maximum(reach, least) + 2.0**-50 * abs(centres)
        regions = Intervals.around(centres, scale)
        jacobian = self.system.linearised(regions).jacobian
        contraction = Contraction.of(jacobian, scale)
        newton = contraction.newton_box(centres, value)
        narrowed = contraction.narrowed(cells, centres, value) & newton

        is_proved = newton.is_inside(regions)
        if is_proved.any():
            self._record(newton[is_proved], regions[is_proved])
        is_open = ~(is_proved | narrowed.is_empty() | contraction.rules_out(value, norm_above(up(reach / scale))))
        # Where b changes over a cell by less than its rounding error, smaller cells would show nothing more.
        is_blurred = is_open & (times(jacobian.magnitude, reach) <= value.width / 4).all(1)
        is_open &= ~is_blurred
        remaining = _eased(narrowed[is_open], cells[is_open])
        self._small += [cells[is_blurred], remaining[self.queue.put(cells[is_open], remaining)]]

    def outcome(self) -> Zeros:
        small = Intervals.joined(self._small)
        small = self._without_lone_zeros(small[~self._are_known(small)])
        boxes, doubtful = self._distinct()
        boxes = boxes[~boxes.is_apart(self.domain.outer)]
        boxes = boxes[np.lexsort(_rounded_for_sorting(boxes, self.domain.width).T[::-1])]
        may_be_outside = ~boxes.is_inside(self.domain.inner)
        waiting = self.queue.waiting()
        leftover = Intervals.joined([small, doubtful, waiting])
        reason = None
        if len(leftover):
            is_poisoned = np.isnan(self.system.linearised(leftover[:: 1 + len(leftover) // 64]).jacobian.low).any()
            reason = "domain" if is_poisoned else "budget" if len(waiting) else "singular"
        elif may_be_outside.any():
            reason = "boundary"
        return Zeros(boxes, may_be_outside, hulls(leftover, clusters(leftover)), reason, self.queue.examined)

    def _record(self, boxes: Intervals, regions: Intervals) -> None:
        self._boxes, self._regions = Intervals.joined([self._boxes, boxes]), Intervals.joined([self._regions, regions])

    def _are_known(self, cells: Intervals) -> Mask:
        """Whether each lies in the region of a recorded zero. The latest regions are the likeliest."""
        if not len(self._regions):
            return np.zeros(len(cells), bool)
        return np.asarray(cells[:, None].is_inside(self._regions[-64:]).any(1))

    def _without_lone_zeros(self, small: Intervals) -> Intervals:
        """A zero that rounding errors hid from the search may yet be proved from a point, in 128 bits."""
        is_left = np.ones(len(small), bool)
        for members in clusters(small):
            hull = small[members].hull()
            if not (zero := certify(self.system, hull.mid)):
                continue
            region = hull | zero.region
            if Contraction.of(self.system.linearised(region[None]).jacobian[0], region.width).ratio < 1:
                self._record(zero.box[None], region[None])
                is_left[members] = False
        return small[is_left]

    def _distinct(self) -> tuple[Intervals, Intervals]:
        """One tight box for each recorded zero; and those that can be neither merged nor told apart."""
        boxes = exact_zeros(self.system, tightened(self.system, self._boxes))
        printed = as_printed(boxes)
        is_alone = printed.is_inside(self._regions)
        distinct: list[int] = []
        doubtful: list[int] = []
        for members in clusters(printed, None):
            while len(members):
                first = members[np.argmax(is_alone[members])]
                members = members[members != first]
                if len(members):
                    members = members[~boxes[members].is_inside(self._regions[first])]
                is_clear = not len(members) or printed[members].is_apart(printed[first]).all()
                (distinct if is_alone[first] and is_clear else doubtful).append(first)
        return boxes[np.array(distinct, np.intp)], boxes[np.array(doubtful, np.intp)]


def tightened(system: System, boxes: Intervals) -> Intervals:
    """Boxes around the same zeros, narrowed for as long as that gains much."""
    for _ in range(_TIGHTENINGS if len(boxes) else 0):
        centres, width = boxes.mid, boxes.width
        _, values, jacobians = system.linearised(Intervals.joined([boxes, Intervals.exactly(centres)]))
        value = values[len(boxes) :]
        contraction = Contraction.of(jacobians[: len(boxes)], width + 2.0**-50 * abs(centres) + 2.0**-450)
        boxes = contraction.narrowed(boxes, centres, value)
        if not ((boxes.width < 0.9 * width) & (boxes.width > 2.0**-50 * abs(centres) + 2.0**-100)).any():
            break
    return boxes


def _eased(narrowed: Intervals, cells: Intervals) -> Intervals:
    """A cell keeps a 16th of each side. One that shrank to its rounding errors at once could not hold a Newton ball."""
    margin = np.maximum(cells.width / 16 - narrowed.width, 0.0) / 2
    return cells & Intervals(narrowed.low - margin, narrowed.high + margin)


def _rounded_for_sorting(boxes: Intervals, width: Floats) -> Floats:
    """Coordinates that differ only by rounding errors count as equal."""
    return np.asarray(np.round(boxes.mid / width, 12))
