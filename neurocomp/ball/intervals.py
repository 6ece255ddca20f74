"""Arrays of intervals, and the bounds on rounding errors that the linear algebra of a proof needs.

NaN is poison: it stands for a value that may not exist. Every comparison with it is false, so each test in this
package is written to be true only where something is proved.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Floats, Mask
from neurocomp.circuit.terms import is_plain

EPSILON = 2.0**-52
TINY = 2.0**-1000
"""More than all that underflow can lose in a sum of products."""


def up(rounded: ArrayLike) -> Floats:
    """An upper bound on the true result of the one operation that gave `rounded`."""
    bound: Floats = np.nextafter(rounded, np.inf)
    return bound


def down(rounded: ArrayLike) -> Floats:
    bound: Floats = np.nextafter(rounded, -np.inf)
    return bound


def slack(terms: int) -> float:
    """A bound on the relative error of a sum of so many products, in any order, and of a dozen more operations."""
    return (terms + 8) * EPSILON


def times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]


def above(sums: Floats, terms: int) -> Floats:
    """An upper bound on the true values of sums of products, none of which is negative."""
    return sums * (1 + slack(terms)) + TINY


def norm_above(vectors: Floats) -> Floats:
    """An upper bound on the Euclidean length, over the last axis."""
    return up(np.sqrt(above(np.add.reduce(vectors * vectors, -1), vectors.shape[-1])))


def norm_below(vectors: Floats) -> Floats:
    squares = np.minimum(np.add.reduce(vectors * vectors, -1), 1e308)
    return np.asarray(np.sqrt(np.maximum(squares - TINY, 0.0)) * (1 - slack(vectors.shape[-1])))


def spectral_norm_above(matrices: Floats) -> Floats:
    """For a square M with no negative entry, ‖M‖² ≤ max (MᵀMw)ᵢ / wᵢ with any w > 0. Power steps find a good w."""
    size, transposed = matrices.shape[-1], matrices.swapaxes(-1, -2)
    weights = np.ones((*matrices.shape[:-1], 1))
    for _ in range(3):
        weights = transposed @ (matrices @ weights) + TINY
        weights = weights / np.maximum.reduce(weights, -2, keepdims=True) + 2.0**-30
    images = above(transposed @ above(matrices @ weights, size), size)
    return up(np.sqrt(up(np.maximum.reduce(images / weights, (-2, -1)))))


@dataclass(slots=True)
class Intervals:
    """[low, high] for each element. Along its last axis it is a box."""

    low: Floats
    high: Floats

    @staticmethod
    def exactly(values: ArrayLike) -> Intervals:
        floats = np.asarray(values, np.float64)
        return Intervals(floats, floats)

    @staticmethod
    def written(values: ArrayLike) -> Intervals:
        """Holds each float, and the decimals that it may have been rounded from."""
        floats = np.asarray(values, np.float64)
        with np.errstate(invalid="ignore"):
            exact = is_plain(floats)
        return Intervals(np.where(exact, floats, down(floats)), np.where(exact, floats, up(floats)))

    @staticmethod
    def around(centre: Floats, radius: Floats) -> Intervals:
        return Intervals(down(centre - radius), up(centre + radius))

    @staticmethod
    def joined(parts: Iterable[Intervals]) -> Intervals:
        lows, highs = zip(*((part.low, part.high) for part in parts), strict=True)
        return Intervals(np.concatenate(lows), np.concatenate(highs))

    def __len__(self) -> int:
        return len(self.low)

    def __getitem__(self, index: Any) -> Intervals:
        return Intervals(self.low[index], self.high[index])

    def __setitem__(self, index: Any, value: Intervals) -> None:
        self.low[index], self.high[index] = value.low, value.high

    def __add__(self, other: Intervals) -> Intervals:
        return Intervals(down(self.low + other.low), up(self.high + other.high))

    def __and__(self, other: Intervals) -> Intervals:
        """What two enclosures of one thing have in common. Poison in one leaves the other."""
        return Intervals(np.fmax(self.low, other.low), np.fmin(self.high, other.high))

    def __or__(self, other: Intervals) -> Intervals:
        return Intervals(np.minimum(self.low, other.low), np.maximum(self.high, other.high))

    def reshape(self, *shape: int) -> Intervals:
        return Intervals(self.low.reshape(shape), self.high.reshape(shape))

    def where(self, condition: Mask, otherwise: Intervals) -> Intervals:
        return Intervals(np.where(condition, self.low, otherwise.low), np.where(condition, self.high, otherwise.high))

    @property
    def mid(self) -> Floats:
        """A float near the middle, and never outside."""
        return self.low + (self.high * 0.5 - self.low * 0.5)

    @property
    def width(self) -> Floats:
        """Not rounded outward: for choices, not for proofs."""
        return self.high - self.low

    @property
    def magnitude(self) -> Floats:
        return np.maximum(-self.low, self.high)

    def reach(self, centre: Floats) -> Floats:
        """An upper bound on the distance of each end from `centre`."""
        return np.maximum(centre - self.low, self.high - centre) * (1 + 2 * EPSILON)

    def hull(self) -> Intervals:
        """The least box around the boxes along the first axis."""
        return Intervals(self.low.min(0), self.high.max(0))

    def is_empty(self) -> Mask:
        return _any(self.low > self.high)

    def excludes_zero(self) -> Mask:
        return _any((self.low > 0) | (self.high < 0))

    def is_poisoned(self) -> Mask:
        return _any(np.isnan(self.low))

    def is_inside(self, other: Intervals) -> Mask:
        inside: Mask = np.logical_and.reduce((self.low >= other.low) & (self.high <= other.high), -1)
        return inside

    def is_apart(self, other: Intervals) -> Mask:
        return _any((self.low > other.high) | (self.high < other.low))


def product(matrices: Floats, vectors: Intervals) -> tuple[Floats, Floats]:
    """The centre and the radius of a box around each matrix times each vector of a box."""
    mid, terms = vectors.mid, matrices.shape[-1]
    doubt = vectors.reach(mid) + slack(terms) * abs(mid) + TINY
    return times(matrices, mid), above(times(abs(matrices), doubt), terms)


def matrix_product(matrices: Floats, mid: Floats, radius: Floats) -> tuple[Floats, Floats]:
    """The same for matrices within `radius` of `mid`. Each entry of the three may itself be a few roundings off."""
    terms = matrices.shape[-1]
    return matrices @ mid, above(abs(matrices) @ (radius + slack(terms) * abs(mid) + TINY), terms)


def _any(mask: Mask) -> Mask:
    some: Mask = np.logical_or.reduce(mask, -1)
    return some
