"""From a start: reach a zero or a minimum, and then prove it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.ball.answer import PROVED, UNCERTIFIED, Answer, Solution
from neurocomp.ball.certificate import certify
from neurocomp.ball.descent import Model, Reached, descend, loss_model, residual_model, units_of
from neurocomp.ball.fit import statistics
from neurocomp.ball.intervals import Intervals
from neurocomp.ball.solutions import blank_answer, loss_on, solutions_in
from neurocomp.ball.system import System

STEPS = 20_000
_ESCAPES = 5


def zero_from(system: System, start: Floats, steps: int = STEPS) -> Answer:
    blank, model_at = blank_answer(system, "local"), partial(residual_model, system)
    reached = descend(model_at, start, units_of(start), steps)
    zero = certify(system, reached.point)
    if zero is None and reached.has_settled:
        reached = descend(model_at, reached.point, _wider_units(reached.point), steps)
        zero = certify(system, reached.point)
    if zero is None and system.is_gradient:
        # The length of a gradient has hollows that the loss itself lacks.
        zero = certify(system, descend(partial(loss_model, system), start, units_of(start), steps).point)
    if zero:
        return replace(blank, status=PROVED, solutions=solutions_in(system, zero.box[None]), bits=zero.bits)
    is_small = reached.height <= 1e-20 * min(1.0, model_at(start).height)
    if reached.has_settled and not is_small and system.at(reached.point)[1].excludes_zero():
        return replace(blank, reason="stalled", stopped_at=system.unknowns.named(reached.point))
    return _unproved(blank, system, reached, model_at)


def minimum_from(system: System, start: Floats, steps: int = STEPS, units: Floats | None = None) -> Answer:
    blank, model_at = replace(blank_answer(system, "local"), task="minimum"), partial(loss_model, system)
    reached = descend(model_at, start, units_of(start) if units is None else units, steps)
    for attempt in range(_ESCAPES):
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
    return _unproved(blank, system, reached, model_at)


def _wider_units(point: Floats) -> Floats:
    """For a second try: a start such as 1e-20 says nothing about the size of the steps that are needed."""
    return np.maximum(abs(point), 1.0)


def _downhill(system: System, point: Floats) -> Floats | None:
    """A lower point along the direction of least curvature, which no gradient shows at a saddle."""
    units = _wider_units(point)
    if not (model := loss_model(system, point).scaled(units)).is_finite():
        return None
    direction = np.linalg.eigh(model.curvature).eigenvectors[:, 0] * units
    trials = point + np.outer([1, -1], 0.25 ** np.arange(1, 12)).reshape(-1, 1) * direction
    heights = np.nan_to_num(system.values(Intervals.exactly(trials)).loss.high, nan=np.inf)
    return trials[heights.argmin()] if heights.min() < model.height - model.noise else None


def _unproved(blank: Answer, system: System, reached: Reached, model_at: Callable[[Floats], Model]) -> Answer:
    point, units = system.unknowns.named(reached.point), _wider_units(reached.point)
    if not reached.has_settled:
        return replace(blank, reason="start" if np.isnan(reached.height) else "steps", stopped_at=point)
    is_smooth = not np.isnan(system.linearised(Intervals.around(reached.point, 1e-9 * units)[None]).jacobian.low).any()
    if is_smooth and not _is_stationary(model_at(reached.point).scaled(units)):
        return replace(blank, reason="runaway", stopped_at=point)
    solution = Solution(point, None, "unknown" if system.is_gradient else None)
    return replace(blank, status=UNCERTIFIED, solutions=[solution], reason="singular" if is_smooth else "domain")


def _is_stationary(model: Model) -> bool:
    """Whether Newton's step is short. Where a function only flattens out, as exp(-x) does, it stays long."""
    wanted = model.gradient if model.residuals is None else model.residuals
    return model.is_finite() and bool(abs(np.linalg.lstsq(model.curvature, wanted)[0]).max() < 1e-3)
