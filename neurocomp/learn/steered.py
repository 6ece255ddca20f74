"""Methods that the host steers with SciPy, one step an epoch, from the machine's gradient and back-back."""

import warnings
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from scipy import optimize

from neurocomp.arrays import Floats
from neurocomp.learn.method import CONVERGED, Method, State

_REMEMBERED_STEPS = 20
_HALVINGS = 60


class Steered(Method):
    def evaluate(self, state: State, weights: Floats) -> tuple[float, Floats]:
        """The loss and the gradient. Those at which the last epoch ended are not worked out again."""
        if "gradient" in state.memory and np.array_equal(weights, state.weights):
            return state.loss, state.memory["gradient"]
        loss, gradient = self.problem.gradient(weights)
        # A point with no gradient is as useless as one with no loss, and SciPy steps back only from the latter.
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
        return (
            "the gradient is not finite" if not np.isfinite(gradient).all() else None if gradient.any() else CONVERGED
        )


class Lbfgs(Steered):
    """SciPy's `minimize` keeps its memory to itself, so this joins its two parts and can be resumed exactly."""

    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 1000, "patience": 50}

    def epoch(self, state: State, rng: Generator) -> str | None:
        gradient, memory = self.start(state), state.memory
        if reason := self.reason_not_to_step(gradient):
            return reason
        nothing = np.empty((0, len(gradient)))
        steps, changes = memory.get("steps", nothing), memory.get("changes", nothing)
        weights = self._search(state, self._direction(gradient, steps, changes)) if len(steps) else None
        if weights is None:
            steps = changes = nothing
            steepest = gradient / np.abs(gradient).max()
            weights = self._search(state, -steepest / np.linalg.norm(steepest))
        if weights is None:
            return CONVERGED
        step = weights - state.weights
        self.move(state, weights)
        change = memory["gradient"] - gradient
        if step @ change > 1e-12 * np.linalg.norm(step) * np.linalg.norm(change):
            steps, changes = np.vstack([steps, step]), np.vstack([changes, change])
        memory.update(steps=steps[-_REMEMBERED_STEPS:], changes=changes[-_REMEMBERED_STEPS:])
        return None

    def _direction(self, gradient: Floats, steps: Floats, changes: Floats) -> Floats:
        # SciPy starts from the identity; scaling the changes makes that the latest curvature instead.
        scale = (steps[-1] @ changes[-1]) / (changes[-1] @ changes[-1])
        return np.asarray(-scale * optimize.LbfgsInvHessProduct(steps, scale * changes).matvec(gradient))

    def _search(self, state: State, direction: Floats) -> Floats | None:
        """A point along the direction with a lower loss: one that meets Wolfe's conditions, if it can be found."""
        with warnings.catch_warnings(action="ignore"):
            length, _, _, loss, *_ = optimize.line_search(
                lambda weights: self.evaluate(state, weights)[0],
                lambda weights: self.evaluate(state, weights)[1],
                state.weights,
                direction,
                gfk=state.memory["gradient"],
                old_fval=state.loss,
            )
        if length is not None and loss < state.loss:
            return np.asarray(state.weights + length * direction)
        for halvings in range(_HALVINGS):
            weights = state.weights + direction * 0.5**halvings
            if np.array_equal(weights, state.weights):
                break
            if self.problem.loss(weights) < state.loss and self.evaluate(state, weights)[0] < state.loss:
                return weights
        return None


class Newton(Steered):
    """Conjugate gradients within a trust ball. Each of their products with the Hessian is one back-back cycle."""

    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 200, "patience": 20}

    def epoch(self, state: State, rng: Generator) -> str | None:
        if reason := self.reason_not_to_step(self.start(state)):
            return reason

        def stop_once_moved(weights: Floats) -> None:
            if not np.array_equal(weights, state.weights):
                raise StopIteration

        radius = float(state.memory.get("radius", 1.0))
        with warnings.catch_warnings(action="ignore"):
            found = optimize.minimize(
                lambda weights: self.evaluate(state, weights),
                state.weights,
                method="trust-ncg",
                jac=True,
                hessp=self._hessian_times,
                callback=stop_once_moved,
                options={"initial_trust_radius": radius, "max_trust_radius": np.inf, "gtol": 0.0, "maxiter": 30},
            )
        if not found.fun < state.loss:
            return CONVERGED
        # A short step that needed no second try is no reason to shrink the ball.
        state.memory["radius"] = max(2 * np.linalg.norm(found.x - state.weights), radius if found.nit == 1 else 0.0)
        self.move(state, found.x)
        return None

    def _hessian_times(self, weights: Floats, vector: Floats) -> Floats:
        # With no curvature to go by, the step runs to the edge of the ball.
        product = self.problem.hessian_times(weights, vector)
        return product if np.isfinite(product).all() else np.zeros_like(product)
