"""Reaching a minimum or a zero from a start, by Newton's method within a trust ball.

The trust ball only limits each step. It encloses nothing, and nothing here is a proof.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.ball.intervals import EPSILON, Intervals
from neurocomp.ball.operators import rough_inverse
from neurocomp.ball.system import System

_NEAR, _FAR = 1e-30, 1e50
"""Steps this short have arrived, and a trust ball this large is running away."""


class Model(NamedTuple):
    """A quadratic that stands in for the function near a point."""

    height: float
    noise: float
    """How much of the height may be rounding error."""
    gradient: Floats
    curvature: Floats
    """The Hessian or, if there are `residuals`, their Jacobian."""
    residuals: Floats | None = None

    def bent(self, vector: Floats) -> Floats:
        image = self.curvature @ vector
        return image if self.residuals is None else image @ self.curvature

    def scaled(self, scale: Floats) -> Model:
        rows = scale[:, None] if self.residuals is None else 1.0
        return self._replace(gradient=self.gradient * scale, curvature=self.curvature * scale * rows)

    def is_finite(self) -> bool:
        return bool(np.isfinite(self.height + self.gradient.sum() + self.curvature.sum()))


class Reached(NamedTuple):
    point: Floats
    height: float
    has_settled: bool
    """False if the steps ran out, or ran away, first."""


def loss_model(system: System, point: Floats) -> Model:
    loss, gradient, hessian = system.linearised(Intervals.exactly(point[None]), strict=False)
    return Model(float(loss.mid[0]), float(loss.width[0]), gradient.mid[0], hessian.mid[0])


def residual_model(system: System, point: Floats) -> Model:
    """Of |b|² / 2, after Gauss and Newton."""
    _, value, jacobian = system.linearised(Intervals.exactly(point[None]), strict=False)
    residuals, slopes = value.mid[0], jacobian.mid[0]
    height = float(residuals @ residuals) / 2
    noise = float(value.magnitude[0] @ value.width[0]) + EPSILON * height
    return Model(height, noise, residuals @ slopes, slopes, residuals)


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
        gain, length = -float(step @ (model.gradient + model.bent(step) / 2)), float(np.linalg.norm(step))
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
    if model.residuals is not None and len(model.residuals) == len(model.gradient):
        # Conjugate gradients would square the condition number.
        newton = -rough_inverse(model.curvature) @ model.residuals
        is_solution = np.linalg.norm(model.curvature @ newton + model.residuals) <= np.sqrt(model.height) / 10
        if is_solution and np.linalg.norm(newton) <= radius:
            return newton
    return _conjugate_gradients(model, radius)


def _conjugate_gradients(model: Model, radius: float) -> Floats:
    """Steihaug's method: it stops at the surface of the ball, on negative curvature, or when nearly done."""
    step, rest = np.zeros_like(model.gradient), model.gradient
    direction, square = -rest, rest @ rest
    enough = square * min(0.01, square**0.5)
    for _ in range(10 * len(step) + 10):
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
