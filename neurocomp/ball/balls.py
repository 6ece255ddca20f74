"""Euclidean balls and their arithmetic. Every result is rounded outward, so it holds the exact one."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Floats, Mask
from neurocomp.ball.intervals import EPSILON, TINY, Intervals, down, norm_above, norm_below, up
from neurocomp.errors import OptionError


class Ball:
    """⟨mid, rad⟩: the points within `rad` of `mid`. With leading axes it is many balls, and its tests give arrays."""

    __slots__ = ("mid", "rad")
    __array_ufunc__ = None

    def __init__(self, mid: ArrayLike, rad: ArrayLike = 0.0) -> None:
        self.mid: Floats = np.atleast_1d(np.asarray(mid, np.float64))
        self.rad: Floats = np.asarray(rad, np.float64)
        if (self.rad < 0).any():
            raise OptionError("The radius of a ball cannot be below 0.")

    def __repr__(self) -> str:
        return f"Ball({self.mid.tolist()}, {self.rad.tolist()})"

    def __neg__(self) -> Ball:
        return Ball(-self.mid, self.rad)

    def __add__(self, other: Ball | ArrayLike) -> Ball:
        other = _as_ball(other)
        return _rounded(self.mid + other.mid, up(self.rad + other.rad))

    __radd__ = __add__

    def __sub__(self, other: Ball | ArrayLike) -> Ball:
        return self + -_as_ball(other)

    def __rsub__(self, other: ArrayLike) -> Ball:
        return -self + other

    def __mul__(self, factor: float) -> Ball:
        return _rounded(factor * self.mid, up(abs(factor) * self.rad))

    __rmul__ = __mul__

    def __le__(self, other: Ball) -> Mask:
        """Whether this ball surely lies in the other."""
        return up(_distance_above(self, other) + self.rad) <= other.rad

    def __contains__(self, point: ArrayLike) -> bool:
        return bool(Ball(point) <= self)

    def is_apart(self, other: Ball) -> Mask:
        """Whether the two surely have no point in common."""
        return _distance_below(self, other) > up(self.rad + other.rad)

    def __and__(self, other: Ball) -> Ball | None:
        """X ⊓ Y: the smallest ball around the intersection of two single balls, or None if they are apart."""
        if self.is_apart(other):
            return None
        smaller = other if other.rad < self.rad else self
        if len(self.mid) == 1:
            if (common := self.hull() & other.hull()).is_empty():
                return None
            lens = Ball(common.mid, common.reach(common.mid)[0])
            return lens if lens.rad < smaller.rad else smaller
        distance = _distance_below(self, other)
        with np.errstate(all="ignore"):
            share = (distance**2 + (self.rad - other.rad) * (self.rad + other.rad)) / (2 * distance**2)
        if not 0 < share < 1:
            return smaller
        # Every θ in [0, 1] gives a ball around the intersection, so take one for which 1 - θ is exact.
        rest = 1 - share
        share = 1 - rest
        weighted = up(up(rest * up(self.rad**2)) + up(share * up(other.rad**2)))
        square = up(weighted - down(down(share * rest) * down(distance**2)))
        lens = Ball(self.mid, up(np.sqrt(np.maximum(square, 0.0)))) + float(share) * (Ball(other.mid) - self.mid)
        return lens if lens.rad < smaller.rad else smaller

    def hull(self) -> Intervals:
        """The box around the ball."""
        return Intervals.around(self.mid, self.rad[..., None])


def _as_ball(value: Ball | ArrayLike) -> Ball:
    return value if isinstance(value, Ball) else Ball(value)


def _rounded(mid: Floats, rad: Floats) -> Ball:
    """The ball whose exact centre was rounded, once, to `mid`."""
    return Ball(mid, up(rad + (norm_above(mid * (EPSILON / 2)) + TINY)))


def _distance_above(a: Ball, b: Ball) -> Floats:
    # The norms' slack also covers the rounding of each difference.
    return norm_above(a.mid - b.mid)


def _distance_below(a: Ball, b: Ball) -> Floats:
    return norm_below(a.mid - b.mid)
