"""Regular ball operators, and how one is found from an enclosure of a Jacobian."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Floats, Mask
from neurocomp.ball.balls import Ball
from neurocomp.ball.intervals import (
    Intervals,
    above,
    matrix_product,
    norm_above,
    norm_below,
    product,
    spectral_norm_above,
    times,
    up,
)
from neurocomp.errors import OptionError


class BallOperator:
    """L = ⟨⟨Λ, λ⟩⟩, which maps a vector v to the ball ⟨Λv, λ|Λv|⟩. `matrix` is Λ and `ratio` is λ.

    L belongs to a function b on a convex set if x - y lies in L(b(x) - b(y)) for all x and y of the set. Any zero of b
    in the set then lies in the Newton ball ``x - L(b(x))``; and if that ball lies in the set, it holds exactly one.
    """

    def __init__(self, matrix: ArrayLike, ratio: ArrayLike) -> None:
        self.matrix: Floats = np.atleast_2d(np.asarray(matrix, np.float64))
        self.ratio: Floats = np.asarray(ratio, np.float64)
        if ((self.ratio < 0) | (self.ratio >= 1)).any():
            raise OptionError("A regular ball operator needs a ratio λ from 0 up to, but not including, 1.")

    @staticmethod
    def from_jacobian(jacobian: Intervals) -> BallOperator | None:
        """An operator for every function whose Jacobian stays in these intervals, or None if λ would be 1 or more."""
        with np.errstate(all="ignore"):
            contraction = Contraction.of(jacobian)
            return contraction.operator() if contraction.ratio < 1 else None

    def __repr__(self) -> str:
        return f"BallOperator({self.matrix.tolist()}, {self.ratio.tolist()})"

    def __call__(self, vector: Intervals | ArrayLike) -> Ball:
        """L v, or a ball around L v for every v of a box."""
        box = vector if isinstance(vector, Intervals) else Intervals.exactly(np.atleast_1d(vector))
        centre, doubt = product(self.matrix, box)
        return Ball(centre, above(self.ratio * norm_above(centre) + (1 + self.ratio) * norm_above(doubt), 2))


class Contraction(NamedTuple):
    """How far y - R b(x₀ + scale ∘ y) can stretch a distance, on a convex set. Leading axes count sets."""

    scale: Floats
    inverse: Floats
    """R, which is near the inverse of the scaled Jacobian. No proof depends on how near."""
    defect: Floats
    """An upper bound on each entry of |E - R J|."""
    ratio: Floats
    """q, an upper bound on ‖E - R J‖. It is NaN where J is poisoned."""

    @staticmethod
    def of(jacobian: Intervals, scale: Floats | None = None) -> Contraction:
        mid, size = jacobian.mid, jacobian.low.shape[-1]
        scale = np.ones(mid.shape[:-1]) if scale is None else scale
        scaled = mid * scale[..., None, :]
        inverse = rough_inverse(scaled)
        centre, doubt = matrix_product(inverse, scaled, jacobian.reach(mid) * scale[..., None, :])
        defect = above(abs(np.eye(size) - centre) + doubt, 2)
        # The bound on the product already allows for rounding R into Λ; the last term does so where that underflows.
        return Contraction(scale, inverse, defect, up(spectral_norm_above(defect) + size * 2.0**-48))

    def operator(self) -> BallOperator:
        """Λ = R / (1 - q²) and λ = q, in the scaled coordinates. It is poison where q is not below 1."""
        ratio = np.where(self.ratio < 1, self.ratio, np.nan)
        return BallOperator(self.inverse / ((1 - ratio) * (1 + ratio))[..., None, None], ratio)

    def newton_box(self, centre: Floats, value: Intervals) -> Intervals:
        """The box around the Newton ball of `centre`, at which b lies in `value`."""
        step = self.operator()(value)
        return self._unscaled(centre, step.mid, step.rad[..., None])

    def narrowed(self, box: Intervals, centre: Floats, value: Intervals) -> Intervals:
        """The part of a box in the set that can hold zeros, coordinate by coordinate (Krawczyk). Any q will do."""
        step, doubt = product(self.inverse, value)
        stretch = times(self.defect, up(box.reach(centre) / self.scale))
        return box & self._unscaled(centre, step, above(doubt + stretch, centre.shape[-1]))

    def rules_out(self, value: Intervals, radius: Floats) -> Mask:
        """Whether b is too large at a point to reach 0 within a scaled `radius` of it. Any q will do."""
        step, doubt = product(self.inverse, value)
        return norm_below(step) > above((1 + self.ratio) * radius + norm_above(doubt), 2)

    def _unscaled(self, centre: Floats, step: Floats, radius: Floats) -> Intervals:
        shift = self.scale * step
        moved = centre - shift
        # Each of the two lines above is rounded by half a unit in its last place.
        box = Intervals.around(moved, above(self.scale * radius + 2.0**-53 * (abs(shift) + abs(moved)), 2))
        is_finite = np.isfinite(moved)
        return box if is_finite.all() else box.where(is_finite, Intervals.exactly(np.nan))


def rough_inverse(matrices: Floats) -> Floats:
    """The inverse in plain floats. For a singular matrix it is merely some matrix."""
    sizes = np.maximum.reduce(abs(matrices), -1, keepdims=True) + 2.0**-1000
    balanced = matrices / sizes
    try:
        inverse = np.linalg.inv(balanced)
    except np.linalg.LinAlgError:
        is_regular = abs(np.linalg.slogdet(balanced).sign) == 1
        inverse = np.linalg.inv(np.where(is_regular[..., None, None], balanced, np.eye(matrices.shape[-1])))
    return np.asarray(inverse / sizes.swapaxes(-1, -2))
