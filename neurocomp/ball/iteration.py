"""The pure ball Newton method: Z ← (Z ⊓ N(mid Z)) ⊓ B, from a ball B on which b has a regular operator."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.ball.answer import Step
from neurocomp.ball.balls import Ball
from neurocomp.ball.intervals import Intervals, down, norm_above, up
from neurocomp.ball.operators import BallOperator, Contraction
from neurocomp.ball.system import System

STEPS = 2_000


class Iteration(NamedTuple):
    steps: list[Step]
    """Any zero of the first ball lies in every one."""
    zeros: int | None
    """How many the first ball is proved to hold: 0 or 1."""
    reason: str | None = None


def iterate(system: System, centre: Floats, radius: float, *, refreshed: bool, budget: int = STEPS) -> Iteration:
    # The ball that the user wrote in decimals lies between these two.
    doubt = up(norm_above(Intervals.written(centre).width / 2) + Intervals.written(radius).width / 2)
    outer, inner = Ball(centre, up(radius + doubt)), Ball(centre, np.maximum(down(radius - doubt), 0.0))

    _, values, jacobian = system.linearised(outer.hull()[None])
    contraction = Contraction.of(jacobian[0])
    if not contraction.ratio < 1:
        steps = [Step(outer, float(contraction.ratio) if contraction.ratio >= 1 else None)]
        if values.excludes_zero()[0] or contraction.rules_out(system.at(centre)[1], outer.rad):
            return Iteration(steps, 0)
        return Iteration(steps, None, "ratio" if contraction.ratio >= 1 else "domain")

    fixed, ball, steps, exists = contraction.operator(), outer, [], False
    while len(steps) < budget:
        # A centre may leave B by a rounding error, and B's operator says nothing of points outside its box.
        point = ball.mid.clip(outer.hull().low, outer.hull().high)
        value = system.at(point)[1]
        operator, newton = fixed, point - fixed(value)
        exists |= bool(newton <= inner)
        # The balls are not nested, so an operator serves only the ball that it was found for.
        fresh = _operator(system, ball.hull() | Intervals.exactly(point)) if refreshed and steps else None
        if fresh and fresh.ratio < fixed.ratio:
            operator, newton = fresh, point - fresh(value)
            exists |= bool(newton <= ball and newton <= inner)
        steps.append(Step(ball, float(operator.ratio), newton))
        lens = ball & newton
        if lens is None or (smaller := lens & outer) is None:
            return Iteration(steps, 0)
        if not smaller.rad < (1 + operator.ratio) / 2 * ball.rad:
            break
        ball = smaller
        if exists and ball.rad <= _noise(fixed, point, value) + 2.0**-70 * radius:
            steps.append(Step(ball))
            break
    else:
        return Iteration([*steps, Step(ball)], 1 if exists else None, None if exists else "steps")
    return Iteration(steps, 1) if exists else Iteration(steps, None, "boundary")


def _noise(operator: BallOperator, point: Floats, value: Intervals) -> float:
    """A radius at which rounding errors leave little to gain."""
    return float(4 * operator(Intervals(-value.width / 2, value.width / 2)).rad + 2.0**-51 * np.linalg.norm(point))


def _operator(system: System, box: Intervals) -> BallOperator | None:
    return BallOperator.from_jacobian(system.linearised(box[None]).jacobian[0])
