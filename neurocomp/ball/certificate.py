"""Proving that a zero lies near a point, and what kind of stationary point it is."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.ball.balls import Ball
from neurocomp.ball.decimals import is_exact
from neurocomp.ball.intervals import (
    EPSILON,
    Intervals,
    above,
    matrix_product,
    norm_above,
    product,
    spectral_norm_above,
    up,
)
from neurocomp.ball.operators import Contraction, rough_inverse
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
        is_worth_more = system.cost <= _BEARABLE and np.isfinite(inverse).all()
    else:
        is_worth_more = (
            system.cost <= _QUICK and ((zero.box.width > _LOOSE * abs(point)) & (zero.box.width > 1e-14)).any()
        )
    if is_worth_more:
        zero = _inflate(system, *_polished(system, point, True), True) or zero
    return zero


def centred(box: Intervals) -> tuple[Floats, Floats]:
    """A centre and radii that hold the box, whether they are read as floats or as the decimals that they print as."""
    centre = np.where((box.low <= 0) & (box.high >= 0) & (box.magnitude <= box.width * 0.75), 0.0, box.mid)
    is_plain = is_exact(centre)
    radius = box.reach(centre) + np.where(is_plain, 0.0, np.spacing(abs(centre)) / 2)
    return centre, np.where(is_plain & (radius == 0), 0.0, up(radius * (1 + EPSILON)))


def as_printed(box: Intervals) -> Intervals:
    """All that the box may grow to when it is centred and its digits are rounded outward."""
    centre, radius = centred(box)
    return Intervals.around(centre, 2 * radius)


def exact_zeros(system: System, boxes: Intervals) -> Intervals:
    """Each box holds exactly one zero. If that is a round number, the box becomes just that point."""
    grid = 2.0 ** np.ceil(np.log2(np.maximum(boxes.width, _LEAST_SCALE)) + 1)
    points = Intervals.exactly(np.rint(boxes.mid / grid) * grid + 0.0)
    is_zero = (system.values(points).value.magnitude == 0).all(-1) & points.is_inside(boxes)
    return points.where(is_zero[:, None], boxes)


def kinds(hessians: Intervals) -> list[str]:
    """If ‖S - W H Wᵀ‖ < 1 for a diagonal S of signs, then H has as many eigenvalues of each sign as S."""
    is_finite = np.isfinite(hessians.low).all((1, 2))
    hessians = hessians.where(is_finite[:, None, None], Intervals.exactly(0.0))
    mid, size = hessians.mid, hessians.low.shape[-1]
    diagonal = abs(np.diagonal(mid, axis1=1, axis2=2))
    units = 1 / np.sqrt(np.where(diagonal > 1e-30 * abs(mid).max(-1) + 1e-290, diagonal, 1.0))
    eigenvalues, vectors = np.linalg.eigh(np.nan_to_num(mid * units[:, None, :] * units[:, :, None]))
    change = vectors.swapaxes(1, 2) * units[:, None, :] / np.sqrt(abs(eigenvalues))[:, :, None]
    half, half_doubt = matrix_product(change, mid, hessians.reach(mid))
    whole, doubt = matrix_product(change, half.swapaxes(1, 2), half_doubt.swapaxes(1, 2))
    signs = np.where(eigenvalues > 0, 1.0, -1.0)
    is_proved = spectral_norm_above(above(abs(signs[:, None, :] * np.eye(size) - whole) + doubt, 2)) < 1
    words = np.where(signs.min(1) > 0, "minimum", np.where(signs.max(1) < 0, "maximum", "saddle"))
    return list(np.where(is_proved & is_finite, words, "unknown").tolist())


def loss_on(system: System, zero: Zero) -> Intervals:
    """The loss on a zero's box: the better of its plain enclosure and its mean-value form."""
    centre = zero.box.mid
    loss, gradient, _ = system.values(zero.box[None])
    if zero.bits > 53:
        # So close to a zero of the gradient, the Hessian bounds it far better than float64 can.
        bends = system.linearised(zero.box[None]).jacobian.magnitude[0]
        gradient = Intervals.exactly(above(bends @ up(zero.box.width), system.size)[None])
    height = system.at(centre, precisely=zero.bits > 53)[0]
    change = above(gradient.high.clip(-gradient.low)[0] @ zero.box.reach(centre), system.size)
    return loss[0] & (height + Intervals(-change, change))


def _polished(system: System, point: Floats, precisely: bool) -> tuple[Floats, Floats]:
    """Newton's steps for as long as they shrink, and the Jacobian's inverse where they end."""
    best, least = (point, np.full((len(point), len(point)), np.nan)), np.inf
    for _ in range(_POLISHES):
        _, value, jacobian = system.linearised(Intervals.exactly(point[None]), strict=False)
        units = np.where(point == 0, 1.0, abs(point))
        inverse = units[:, None] * rough_inverse(jacobian.mid[0] * units)
        step = inverse @ (system.at(point, precisely=True)[1] if precisely else value[0]).mid
        if not (length := np.linalg.norm(step)) < least:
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
    for scale in (needed, np.where(point == 0, abs(point).max() or 1.0, abs(point)), np.ones(len(point))):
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
