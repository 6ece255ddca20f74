"""Reaching a minimum or a zero from a start, by Newton's method within a trust ball.

The trust ball only limits each step. It encloses nothing, and nothing here is a proof.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.ball.intervals import EPSILON, Intervals
from neurocomp.ball.system import System

_FEW_UNKNOWNS = 60
_NEAR, _FAR = 1e-30, 1e50
"""Steps this short have arrived, and a trust ball this large is running away."""


class Model(NamedTuple):
    """A quadratic that stands in for the function near a point."""

    height: float
    noise: float
    """How much of the height may be rounding error."""
    gradient: Floats
    bent: Callable[[Floats], Floats]
    """The curvature times a vector."""
    newton: Callable[[], Floats] | None = None
    """The step to the quadratic's lowest point, if there is a better way to it than by conjugate gradients."""

    def scaled(self, scale: Floats) -> Model:
        bent, newton = self.bent, self.newton
        return self._replace(
            gradient=self.gradient * scale,
            bent=lambda vector: scale * bent(scale * vector),
            newton=None if newton is None else lambda: newton() / scale,
        )

    def gain(self, step: Floats) -> float:
        return -float(step @ (self.gradient + self.bent(step) / 2))

    def is_finite(self) -> bool:
        return bool(np.isfinite(self.height + self.gradient.sum()))


class Reached(NamedTuple):
    point: Floats
    height: float
    has_settled: bool
    """False if the steps ran out, or ran away, first."""


def loss_model(system: System, point: Floats) -> Model:
    """With many unknowns the Hessian is never formed: each product with it is one back-back cycle."""
    box = Intervals.exactly(point[None])

    @cache
    def hessian() -> Floats:
        return np.asarray(system.linearised(box, strict=False).jacobian.mid[0])

    def bent(vector: Floats) -> Floats:
        if system.size <= _FEW_UNKNOWNS:
            return hessian() @ vector
        return np.asarray(system.along(box, vector[None], strict=False).jacobian.mid[0, 0])

    loss, gradient, _ = system.along(box, None, strict=False)
    return Model(float(loss.mid[0]), float(loss.width[0]), gradient.mid[0], bent)


def residual_model(system: System, point: Floats) -> Model:
    """Of |b|² / 2, after Gauss and Newton."""
    _, value, jacobian = system.linearised(Intervals.exactly(point[None]), strict=False)
    residuals, slopes = value.mid[0], jacobian.mid[0]
    height = float(residuals @ residuals) / 2
    noise = float(value.magnitude[0] @ value.width[0]) + EPSILON * height

    @cache
    def newton() -> Floats:
        # Conjugate gradients would square the condition number.
        try:
            return np.asarray(np.linalg.solve(slopes, -residuals), np.float64)
        except np.linalg.LinAlgError:
            return np.full(len(point), np.inf)

    return Model(height, noise, residuals @ slopes, lambda vector: slopes @ vector @ slopes, newton)


def units_of(point: Floats) -> Floats:
    """Measuring each unknown by its own size makes the path independent of the units that the user chose."""
    return np.where(point == 0, 1.0, abs(point))


def descend(model_at: Callable[[Floats], Model], start: Floats, scale: Floats, steps: int) -> Reached:
    """The trust ball is round when each unknown is divided by its `scale`."""
    point, model, radius = start, model_at(start).scaled(scale), 1.0
    if not model.is_finite():
        return Reached(start, np.nan, False)
    for _ in range(steps):
        step = _step(model, radius)
        gain, length = model.gain(step), float(np.linalg.norm(step))
        moved = point + scale * step
        if not gain > model.noise / 16 or length < _NEAR or np.array_equal(moved, point):
            return Reached(point, model.height, True)
        trial = model_at(moved).scaled(scale)
        share = (model.height - trial.height) / gain if trial.is_finite() else -np.inf
        if share < 0.25:
            radius = length / 4
        elif share > 0.75 and length > 0.99 * radius:
            radius *= 2
        if share > 0.15:
            point, model = moved, trial
        if radius > _FAR or model.height < -1e150:
            break
    return Reached(point, model.height, False)


def _step(model: Model, radius: float) -> Floats:
    size = len(model.gradient)
    if not model.newton:
        return _conjugate_gradients(model, radius, 10 * size + 10)
    if (length := np.linalg.norm(newton := model.newton())) <= radius:
        return newton
    step, shortened = _conjugate_gradients(model, radius, min(10 * size, 50)), newton * (radius / length)
    return shortened if model.gain(shortened) > model.gain(step) else step


def _conjugate_gradients(model: Model, radius: float, most: int) -> Floats:
    """Steihaug's method: it stops at the surface of the ball, on negative curvature, or when nearly done."""
    step, rest = np.zeros_like(model.gradient), model.gradient
    direction, square = -rest, rest @ rest
    enough = square * min(0.01, float(square) ** 0.5)
    for _ in range(most):
        if square <= enough:
            break
        bent = model.bent(direction)
        curvature = direction @ bent
        length = square / curvature
        further = step + length * direction
        if not (curvature > 0 and further @ further < radius * radius):
            unit = direction / np.linalg.norm(direction)
            along = step @ unit
            return np.asarray(step + (np.sqrt(along * along + radius * radius - step @ step) - along) * unit)
        step, rest = further, rest + length * bent
        square, before = rest @ rest, square
        direction = square / before * direction - rest
    return step
