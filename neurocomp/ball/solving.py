"""The three ways to an answer: from a start, on a ball, and on a box."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from neurocomp.arrays import Floats, Mask
from neurocomp.ball import descent
from neurocomp.ball.answer import PROVED, UNCERTIFIED, UNDECIDED, Answer, Solution
from neurocomp.ball.cells import Domain, Watcher
from neurocomp.ball.certificate import Zero, centred, certify, exact_zeros, kinds, loss_on
from neurocomp.ball.descent import Reached, descend, loss_model, residual_model
from neurocomp.ball.fit import statistics
from neurocomp.ball.intervals import Intervals
from neurocomp.ball.iteration import iterate
from neurocomp.ball.lowest import lowest
from neurocomp.ball.system import System
from neurocomp.ball.zeros import all_zeros

_ESCAPES = 5


def zero_from(system: System, start: Floats, steps: int = descent.STEPS) -> Answer:
    """Reaches a zero, and then proves it."""
    blank = _blank(system, "local")
    reached = descend(partial(residual_model, system), start, steps)
    zero = certify(system, reached.point)
    if zero is None and system.is_gradient:
        # The length of a gradient has hollows that the loss itself lacks.
        zero = certify(system, descend(partial(loss_model, system), start, steps).point)
    if zero:
        return replace(blank, status=PROVED, solutions=_solutions(system, zero.box[None]), bits=zero.bits)
    is_small = reached.height <= 1e-20 * min(1.0, residual_model(system, start).height)
    return _unproved(blank, system, reached, is_small or not system.at(reached.point)[1].excludes_zero())


def minimum_from(system: System, start: Floats, steps: int = descent.STEPS) -> Answer:
    """Reaches a local minimum, and then proves it."""
    blank = replace(_blank(system, "local"), task="minimum")
    reached = descend(partial(loss_model, system), start, steps)
    for _ in range(_ESCAPES):
        if zero := certify(system, reached.point):
            solutions, loss = _solutions(system, zero.box[None]), loss_on(system, zero)
            # Newton's steps may have leapt from a point that is no minimum to one that is higher.
            if solutions[0].kind == "minimum" and not loss.low > system.at(reached.point)[0].high:
                fit = statistics(system, zero.box.mid)
                return replace(blank, status=PROVED, solutions=solutions, minimum=_ends(loss), bits=zero.bits, fit=fit)
        if not reached.has_settled or (lower := _downhill(system, reached.point)) is None:
            break
        reached = descend(partial(loss_model, system), lower, steps)
    return _unproved(blank, system, reached, True)


def zero_in_ball(system: System, centre: Floats, radius: float, *, refreshed: bool, budget: int) -> Answer:
    steps, count, reason = iterate(system, centre, radius, refreshed=refreshed, budget=budget)
    solutions = _solutions(system, steps[-1].ball.hull()[None]) if count else []
    status = UNDECIDED if count is None else PROVED
    return replace(_blank(system, "ball"), status=status, solutions=solutions, reason=reason, steps=steps)


def minimum_in_ball(system: System, centre: Floats, radius: float, *, refreshed: bool, budget: int) -> Answer:
    answer = replace(zero_in_ball(system, centre, radius, refreshed=refreshed, budget=budget), task="minimum")
    if not answer.solutions:
        return answer
    if answer.solutions[0].kind != "minimum":
        return replace(answer, status=UNDECIDED, reason="kind")
    box = answer.steps[-1].ball.hull()
    return replace(answer, minimum=_ends(loss_on(system, Zero(box, box))), fit=statistics(system, box.mid))


def zeros_in_box(system: System, domain: Domain, budget: int, watcher: Watcher | None) -> Answer:
    boxes, may_be_outside, leftover, reason, cells = all_zeros(system, domain, budget, watcher)
    return _searched(system, domain, _solutions(system, boxes, may_be_outside), leftover, reason, cells)


def minimum_in_box(system: System, domain: Domain, budget: int, watcher: Watcher | None) -> Answer:
    minimum, boxes, leftover, reason, cells = lowest(system, domain, budget, watcher)
    touches = ~((boxes.low > domain.inner.low) & (boxes.high < domain.inner.high)).all(1)
    is_stationary = np.zeros(len(boxes), bool)
    for index in np.flatnonzero(~touches):
        zero = certify(system, boxes[index].mid)
        if zero and not zero.box.is_apart(boxes[index]):
            both = boxes[index] | zero.box
            # Where the Hessian is positive definite there is one stationary point at most.
            if _solutions(system, both[None])[0].kind == "minimum":
                boxes[index], is_stationary[index] = exact_zeros(system, zero.box[None])[0], True
    # A lone candidate holds the lowest point, though it be on a face or a kink. Among several, some may hold none.
    is_minimum = is_stationary | (len(boxes) == 1 and reason is None)
    solutions = [
        solution._replace(kind="minimum" if known else "unknown")
        for solution, known in zip(_solutions(system, boxes, touches), is_minimum, strict=True)
    ]
    fit = statistics(system, boxes[0].mid) if len(boxes) == 1 and is_stationary[0] and reason is None else None
    answer = _searched(system, domain, solutions, leftover, reason, cells)
    return replace(answer, task="minimum", minimum=_ends(minimum), fit=fit)


def _blank(system: System, scope: str) -> Answer:
    return Answer("stationary point" if system.is_gradient else "zero", scope, system.unknowns, UNDECIDED)  # type: ignore[arg-type]


def _searched(
    system: System, domain: Domain, solutions: list[Solution], leftover: Intervals, reason: str | None, cells: int
) -> Answer:
    status, blank = UNDECIDED if reason else PROVED, _blank(system, "box")
    return replace(
        blank, status=status, solutions=solutions, reason=reason, box=domain.outer, undecided=leftover, cells=cells
    )


def _solutions(system: System, boxes: Intervals, on_boundary: Mask | None = None) -> list[Solution]:
    words: list[str] | list[None] = [None] * len(boxes)
    if system.is_gradient and len(boxes):
        words = kinds(system.linearised(boxes).jacobian)
    flags = [False] * len(boxes) if on_boundary is None else on_boundary.tolist()
    named = system.unknowns.named
    return [
        Solution(named(centre), named(radius), kind, flag)
        for centre, radius, kind, flag in zip(*centred(boxes), words, flags, strict=True)
    ]


def _unproved(blank: Answer, system: System, reached: Reached, looks_right: bool) -> Answer:
    point = system.unknowns.named(reached.point)
    if np.isnan(reached.height):
        return replace(blank, reason="start", stopped_at=point)
    if not (reached.has_settled and looks_right):
        return replace(blank, reason="stalled" if reached.has_settled else "steps", stopped_at=point)
    nearby = Intervals.around(reached.point, 1e-9 * abs(reached.point) + 1e-12)
    reason = "domain" if np.isnan(system.linearised(nearby[None]).jacobian.low).any() else "singular"
    solution = Solution(point, None, "unknown" if system.is_gradient else None)
    return replace(blank, status=UNCERTIFIED, solutions=[solution], reason=reason)


def _downhill(system: System, point: Floats) -> Floats | None:
    """A lower point along the direction of least curvature, which no gradient shows at a saddle."""
    scale = np.where(point == 0, 1.0, abs(point))
    model = loss_model(system, point).scaled(scale)
    direction = np.linalg.eigh(model.curvature).eigenvectors[:, 0] * scale
    lengths = np.outer([1, -1], 0.25 ** np.arange(1, 12)).reshape(-1, 1)
    trials = point + lengths * direction
    heights = np.nan_to_num(system.values(Intervals.exactly(trials)).loss.high, nan=np.inf)
    return trials[heights.argmin()] if heights.min() < model.height - model.noise else None


def _ends(interval: Intervals) -> tuple[float, float]:
    """Ends that hold the interval even when they are read as the decimals that they print as."""
    return float(Intervals.written(interval.low).low) + 0.0, float(Intervals.written(interval.high).high) + 0.0
