"""Methods that the host steers, one step an epoch, from the machine's gradient and back-back."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from neurocomp.arrays import Floats
from neurocomp.learn.method import CONVERGED, FEWEST_IN_A_NETWORK, Method, State

_ORDINARY = 8
"""A first value within this factor of 1 says nothing about a parameter's unit."""


class Steered(Method):
    @cached_property
    def units(self) -> Floats | float:
        """A curve's parameters may differ by many powers of ten, so each is stepped in units of its first value."""
        problem = self.problem
        if self.settings.hidden or problem.bench.size >= FEWEST_IN_A_NETWORK:
            return 1.0
        sizes = np.abs(problem.flat(problem.circuit.parameters))
        is_ordinary = (sizes == 0) | ((sizes * _ORDINARY >= 1) & (sizes <= _ORDINARY))
        # Powers of two scale exactly.
        return np.where(is_ordinary, 1.0, np.ldexp(1.0, np.frexp(sizes)[1]))

    def evaluate(self, state: State, weights: Floats) -> tuple[float, Floats]:
        """The loss and the gradient. Those at which the last epoch ended are not worked out again."""
        if "gradient" in state.memory and np.array_equal(weights, state.weights):
            return state.loss, state.memory["gradient"]
        loss, gradient = self.problem.gradient(weights)
        # A point with no gradient is as useless as one with no loss, and a search steps back only from the latter.
        return (loss, gradient) if np.isfinite(gradient).all() else (np.inf, np.zeros_like(gradient))

    def start(self, state: State) -> Floats:
        if "gradient" not in state.memory:
            state.memory["gradient"] = self.problem.gradient(state.weights)[1]
        gradient: Floats = state.memory["gradient"]
        return gradient

    def move(self, state: State, weights: Floats) -> None:
        state.memory["gradient"] = self.evaluate(state, weights)[1]
        state.weights = weights

    def reason_not_to_step(self, gradient: Floats) -> str | None:
        if not np.isfinite(gradient).all():
            return "the gradient was not finite"
        return None if gradient.any() else CONVERGED


class Newton(Steered):
    """Conjugate gradients within a trust ball. Each of their products with the Hessian is one back-back cycle."""

    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 200, "patience": 20}

    def epoch(self, state: State, rng: Generator) -> str | None:
        if reason := self.reason_not_to_step(self.start(state)):
            return reason

        from scipy import optimize

        units = self.units
        start, radius = state.weights / units, float(state.memory.get("radius", 1.0))

        def evaluate(point: Floats) -> tuple[float, Floats]:
            loss, gradient = self.evaluate(state, point * units)
            return loss, gradient * units

        def stop_once_moved(point: Floats) -> None:
            if not np.array_equal(point, start):
                raise StopIteration

        with warnings.catch_warnings(action="ignore"):
            found = optimize.minimize(
                evaluate,
                start,
                method="trust-ncg",
                jac=True,
                hessp=lambda point, vector: self._hessian_times(point * units, vector * units) * units,
                callback=stop_once_moved,
                options={"initial_trust_radius": radius, "max_trust_radius": np.inf, "gtol": 0.0, "maxiter": 30},
            )
        if not found.fun < state.loss:
            return CONVERGED
        # A short step that needed no second try is no reason to shrink the ball.
        state.memory["radius"] = max(2 * np.linalg.norm(found.x - start), radius if found.nit == 1 else 0.0)
        self.move(state, found.x * units)
        return None

    def _hessian_times(self, weights: Floats, vector: Floats) -> Floats:
        # With no curvature to go by, the step runs to the edge of the ball.
        product = self.problem.hessian_times(weights, vector)
        return product if np.isfinite(product).all() else np.zeros_like(product)
