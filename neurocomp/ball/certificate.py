"""Proving that a zero lies near a point."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.ball.balls import Ball
from neurocomp.ball.descent import units_of
from neurocomp.ball.intervals import (
    EPSILON,
    Intervals,
    norm_above,
    product,
    up,
)
from neurocomp.ball.operators import Contraction, rough_inverse
from neurocomp.ball.solutions import as_printed
from neurocomp.ball.system import System

_INFLATIONS = 5
_POLISHES = 12
_LOOSE = 1e-11
"""A relative radius above this is worth a second try in 128 bits, if that is quick."""
_QUICK, _BEARABLE = 100_000, 3_000_000
"""Operations for one evaluation in 128 bits."""
_LEAST_SCALE = 2.0**-450


class Zero(NamedTuple):
    box: Intervals
    """It holds a zero."""
    region: Intervals
    """It holds no other."""
    bits: int = 53


def certify(system: System, point: Floats) -> Zero | None:
    """The zero that Newton's method leads to from a point that is already close, if it can be proved."""
    point, inverse = _polished(system, point, False)
    zero = _inflate(system, point, inverse, False)
    if zero is None:
        is_worth_more = system.cost <= _BEARABLE and bool(np.isfinite(inverse).all())
    else:
        is_worth_more = system.cost <= _QUICK and bool((zero.box.width > _LOOSE * abs(point) + 1e-14).any())
    if is_worth_more:
        zero = _inflate(system, *_polished(system, point, True), True) or zero
    return zero


def exact_zeros(system: System, boxes: Intervals) -> Intervals:
    """Each box holds exactly one zero. If that is a round number, the box becomes just that point."""
    grid = 2.0 ** np.ceil(np.log2(np.maximum(boxes.width, _LEAST_SCALE)) + 1)
    points = Intervals.exactly(np.rint(boxes.mid / grid) * grid + 0.0)
    is_zero = (system.values(points).value.magnitude == 0).all(-1) & points.is_inside(boxes)
    return points.where(is_zero[:, None], boxes)


def _polished(system: System, point: Floats, precisely: bool) -> tuple[Floats, Floats]:
    """Newton's steps for as long as they shrink, and the Jacobian's inverse where they end."""
    best, least = (point, np.full((len(point), len(point)), np.nan)), np.inf
    for _ in range(_POLISHES):
        _, value, jacobian = system.linearised(Intervals.exactly(point[None]), strict=False)
        units = units_of(point)
        inverse = units[:, None] * rough_inverse(jacobian.mid[0] * units)
        step = inverse @ (system.at(point, precisely=True)[1] if precisely else value[0]).mid
        if not (length := float(np.linalg.norm(step))) < least:
            break
        best, least = (point, inverse), length
        if (abs(step) <= EPSILON * abs(point)).all():
            break
        point = point - step
    return best


def _inflate(system: System, point: Floats, inverse: Floats, precisely: bool) -> Zero | None:
    """Looks for a small ball, in scaled coordinates around the point, that holds its own Newton ball."""
    value = system.at(point, precisely=precisely)[1]
    step, doubt = product(inverse, value)
    needed = np.maximum(abs(step) + doubt + EPSILON * abs(point), _LEAST_SCALE)
    if not np.isfinite(needed).all():
        return None
    for scale in (needed, units_of(point), np.ones(len(point))):
        radius = 2 * norm_above(needed / scale)
        for _ in range(_INFLATIONS):
            region = Intervals.around(point, up(scale * radius))
            contraction = Contraction.of(system.linearised(region[None]).jacobian[0], scale)
            if not contraction.ratio < 1:
                break
            newton = -contraction.operator()(value)
            if newton <= Ball(np.zeros(len(point)), radius):
                box = contraction.narrowed(
                    contraction.newton_box(point, value) | Intervals.exactly(point), point, value
                )
                box = exact_zeros(system, box[None])[0]
                if as_printed(box).is_inside(region):
                    return Zero(box, region, 128 if precisely else 53)
            radius = 2 * np.maximum(radius, norm_above(newton.mid) + newton.rad)
    return None
