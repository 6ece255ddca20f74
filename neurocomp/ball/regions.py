"""Answers for a whole region: a ball, by the pure method, or a box, by subdivision."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.ball.answer import PROVED, UNDECIDED, Answer, Solution
from neurocomp.ball.cells import Domain, Watcher
from neurocomp.ball.certificate import certify, exact_zeros
from neurocomp.ball.fit import statistics
from neurocomp.ball.intervals import Intervals
from neurocomp.ball.iteration import iterate
from neurocomp.ball.lowest import lowest
from neurocomp.ball.solutions import blank_answer, kinds, loss_on, printable, solutions_in
from neurocomp.ball.system import System
from neurocomp.ball.zeros import all_zeros


def zero_in_ball(system: System, centre: Floats, radius: float, *, refreshed: bool, budget: int) -> Answer:
    steps, count, reason = iterate(system, centre, radius, refreshed=refreshed, budget=budget)
    solutions = solutions_in(system, steps[-1].ball.hull()[None]) if count else []
    status = UNDECIDED if count is None else PROVED
    return replace(blank_answer(system, "ball"), status=status, solutions=solutions, reason=reason, steps=steps)


def minimum_in_ball(system: System, centre: Floats, radius: float, *, refreshed: bool, budget: int) -> Answer:
    answer = replace(zero_in_ball(system, centre, radius, refreshed=refreshed, budget=budget), task="minimum")
    if not answer.solutions:
        return answer
    if answer.solutions[0].kind != "minimum":
        return replace(answer, status=UNDECIDED, reason="kind")
    box = answer.steps[-1].ball.hull()
    return replace(answer, minimum=loss_on(system, box), fit=statistics(system, box.mid))


def zeros_in_box(system: System, domain: Domain, budget: int | None, watcher: Watcher | None) -> Answer:
    boxes, may_be_outside, leftover, reason, cells = all_zeros(system, domain, budget, watcher)
    return _searched(system, domain, solutions_in(system, boxes, may_be_outside), leftover, reason, cells)


def minimum_in_box(system: System, domain: Domain, budget: int | None, watcher: Watcher | None) -> Answer:
    minimum, boxes, leftover, reason, cells = lowest(system, domain, budget, watcher)
    touches = np.asarray(((boxes.low <= domain.inner.low) | (boxes.high >= domain.inner.high)).any(1))
    is_stationary = np.zeros(len(boxes), bool)
    for index in np.flatnonzero(~touches):
        zero = certify(system, boxes[index].mid)
        if zero and not zero.box.is_apart(boxes[index]):
            both = boxes[index] | zero.box
            # Where the Hessian is positive definite there is one stationary point at most.
            if kinds(system.linearised(both[None]).jacobian) == ["minimum"]:
                boxes[index], is_stationary[index] = exact_zeros(system, zero.box[None])[0], True
    # A lone candidate holds the lowest point, though it be on a face or a kink. Among several, some may hold none.
    is_minimum = is_stationary | (len(boxes) == 1)
    solutions = [
        solution._replace(kind="minimum" if known else "unknown")
        for solution, known in zip(solutions_in(system, boxes, touches), is_minimum, strict=True)
    ]
    fit = statistics(system, boxes[0].mid) if len(boxes) == 1 and is_stationary[0] else None
    answer = _searched(system, domain, solutions, leftover, reason, cells)
    return replace(answer, task="minimum", minimum=printable(minimum), fit=fit)


def _searched(
    system: System, domain: Domain, solutions: list[Solution], leftover: Intervals, reason: str | None, cells: int
) -> Answer:
    status, blank = UNDECIDED if reason else PROVED, blank_answer(system, "box")
    return replace(
        blank, status=status, solutions=solutions, reason=reason, box=domain.outer, undecided=leftover, cells=cells
    )
