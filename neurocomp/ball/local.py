"""From a start: reach a zero or a minimum, and then prove it."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.ball.answer import PROVED, UNCERTIFIED, Answer, Solution
from neurocomp.ball.certificate import certify
from neurocomp.ball.descent import Reached, descend, loss_model, residual_model, units_of
from neurocomp.ball.fit import statistics
from neurocomp.ball.intervals import Intervals
from neurocomp.ball.solutions import blank_answer, loss_on, solutions_in
from neurocomp.ball.system import System

_STEPS, _FEWEST_STEPS = 20_000, 200
_STEP_WORK = 2 * 10**10
"""Steps that take long are allowed fewer by default: about this many operations in all."""
_PROOF_WORK = 5 * 10**9
"""The most operations in one Hessian for which a proof is tried."""
_ESCAPES = 5


def zero_from(system: System, start: Floats, steps: int | None = None) -> Answer:
    steps = steps or _default_steps(system)
    blank, model_at = blank_answer(system, "local"), partial(residual_model, system)
    # The length of a gradient has hollows and long valleys that the loss itself lacks, so its turn is kept short.
    turn = min(steps, _FEWEST_STEPS) if system.is_gradient else steps
    reached = descend(model_at, start, units_of(start), turn)
    zero = certify(system, reached.point)
    if zero is None and reached.has_settled:
        # A start such as 0 for x² = 2 has no slope to follow.
        nudge = 0.01 * np.cos(np.arange(len(start))) * (reached.height > 0 and np.array_equal(reached.point, start))
        units = _wider_units(reached.point)
        again = descend(model_at, reached.point + nudge * units, units, turn)
        reached = again if again.height <= reached.height else reached
        zero = certify(system, reached.point)
    if zero is None and system.is_gradient:
        lowest = descend(partial(loss_model, system), start, units_of(start), steps)
        zero = certify(system, lowest.point)
        if lowest.has_settled and (height := model_at(lowest.point).height) < reached.height:
            reached = lowest._replace(height=height)
    if zero:
        return replace(blank, status=PROVED, solutions=solutions_in(system, zero.box[None]), bits=zero.bits)
    is_small = reached.height <= 1e-20 * min(1.0, model_at(start).height)
    if reached.has_settled and not is_small and system.at(reached.point)[1].excludes_zero():
        return replace(blank, reason="stalled", stopped_at=system.unknowns.named(reached.point))
    return _unproved(blank, system, reached)


def minimum_from(system: System, start: Floats, steps: int | None = None, units: Floats | None = None) -> Answer:
    steps = steps or _default_steps(system)
    blank, model_at = replace(blank_answer(system, "local"), task="minimum"), partial(loss_model, system)
    reached = descend(model_at, start, units_of(start) if units is None else units, steps)
    for attempt in range(_ESCAPES if is_within_reach(system) else 0):
        if zero := certify(system, reached.point):
            solutions, (low, high) = solutions_in(system, zero.box[None]), loss_on(system, zero.box, zero.bits)
            # From a point that is no minimum, Newton's steps may have leapt to a higher one.
            if solutions[0].kind == "minimum" and not low > system.at(reached.point)[0].high:
                fit = statistics(system, zero.box.mid)
                return replace(blank, status=PROVED, solutions=solutions, minimum=(low, high), bits=zero.bits, fit=fit)
        if not reached.has_settled:
            break
        lower = _downhill(system, reached.point)
        if lower is None and attempt:
            break
        reached = descend(model_at, reached.point if lower is None else lower, _wider_units(reached.point), steps)
    return _unproved(blank, system, reached)


def is_within_reach(system: System) -> bool:
    return system.cost * system.size <= _PROOF_WORK


def _default_steps(system: System) -> int:
    return min(_STEPS, max(_FEWEST_STEPS, _STEP_WORK // ((system.cost + 1) * min(system.size, 100))))


def _wider_units(point: Floats) -> Floats:
    """For a second try: a start such as 1e-20 says nothing about the size of the steps that are needed."""
    return np.maximum(abs(point), 1.0)


def _downhill(system: System, point: Floats) -> Floats | None:
    """A lower point along the direction of least curvature, which no gradient shows at a saddle."""
    units = _wider_units(point)
    loss, _, jacobian = system.linearised(Intervals.exactly(point[None]), strict=False)
    if not np.isfinite(hessian := jacobian.mid[0] * units * units[:, None]).all():
        return None
    direction = np.linalg.eigh(hessian).eigenvectors[:, 0] * units
    trials = point + np.outer([1, -1], 0.25 ** np.arange(1, 12)).reshape(-1, 1) * direction
    heights = np.nan_to_num(system.values(Intervals.exactly(trials)).loss.high, nan=np.inf)
    return trials[heights.argmin()] if heights.min() < loss.low[0] else None


def _unproved(blank: Answer, system: System, reached: Reached) -> Answer:
    point = system.unknowns.named(reached.point)
    if not reached.has_settled:
        return replace(blank, reason="start" if np.isnan(reached.height) else "steps", stopped_at=point)
    if (reason := _obstacle(system, reached.point) if is_within_reach(system) else "size") == "runaway":
        return replace(blank, reason=reason, stopped_at=point)
    solution = Solution(point, None, "unknown" if system.is_gradient else None)
    return replace(blank, status=UNCERTIFIED, solutions=[solution], reason=reason)


def _obstacle(system: System, point: Floats) -> str:
    units = _wider_units(point)
    boxes = Intervals.joined([Intervals.exactly(point[None]), Intervals.around(point, 1e-9 * units)[None]])
    _, value, jacobian = system.linearised(boxes)
    if not np.isfinite(slopes := jacobian.mid * units).all():
        return "domain"
    # Where a function only flattens out, as exp(-x) does, Newton's step stays long.
    return "singular" if abs(np.linalg.lstsq(slopes[0], value.mid[0])[0]).max() < 1e-3 else "runaway"
