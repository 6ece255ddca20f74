"""Limited-memory BFGS.

SciPy's keeps its memory to itself, so it could not be resumed bit for bit, and importing it takes longer than most
trainings do. Long sums go through einsum, whose order, unlike that of BLAS, does not depend on the number of threads.
"""

from collections.abc import Mapping
from math import inf, sqrt
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from neurocomp.arrays import Floats
from neurocomp.learn.method import CONVERGED, State
from neurocomp.learn.steered import Steered

_REMEMBERED_STEPS = 10
_TRIES = 60
_DESCENT, _FLATTENING = 1e-4, 0.9
"""Wolfe's conditions: a step wins this share of what its slope promises, and ends on a slope this much flatter."""


class Lbfgs(Steered):
    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 1000, "patience": 50}
    classifier_defaults: ClassVar[Mapping[str, Any]] = {"patience": 20}

    def epoch(self, state: State, rng: Generator) -> str | None:
        units, memory = self.units, state.memory
        gradient = self.start(state) * units
        if reason := self.reason_not_to_step(gradient):
            return reason
        nothing = np.empty((0, len(gradient)))
        steps, changes = memory.get("steps", nothing), memory.get("changes", nothing)
        weights = self._search(state, units * _direction(gradient, steps, changes)) if len(steps) else None
        if weights is None:
            steps = changes = nothing
            steepest = gradient / np.abs(gradient).max()
            weights = self._search(state, -units * steepest / sqrt(_dot(steepest, steepest)))
        if weights is None:
            return CONVERGED
        step = (weights - state.weights) / units
        self.move(state, weights)
        change = memory["gradient"] * units - gradient
        if _dot(step, change) > 1e-12 * sqrt(_dot(step, step) * _dot(change, change)) > 0:
            steps, changes = np.concatenate([steps, [step]]), np.concatenate([changes, [change]])
        memory.update(steps=steps[-_REMEMBERED_STEPS:], changes=changes[-_REMEMBERED_STEPS:])
        return None

    def _search(self, state: State, direction: Floats) -> Floats | None:
        """A point along the direction with a lower loss: one that meets Wolfe's conditions, if it can be found."""
        slope = _dot(state.memory["gradient"], direction)
        too_short, length, too_long, found = 0.0, 1.0, inf, None
        for _ in range(_TRIES if slope < 0 else 0):
            if state.loss + length * slope == state.loss and too_long < inf:
                break
            weights = state.weights + length * direction
            loss, gradient = self.evaluate(state, weights)
            if not loss < state.loss + _DESCENT * length * slope:
                too_long = length
            elif _dot(gradient, direction) < _FLATTENING * slope and not (too_short and too_long < inf):
                too_short, found = length, weights
            else:
                return weights
            length = 4 * length if too_long == inf else (3 * too_short + too_long) / 4
        return found


def _direction(gradient: Floats, steps: Floats, changes: Floats) -> Floats:
    """Minus the estimated inverse Hessian times the gradient, in the compact form of Byrd, Nocedal and Schnabel."""
    crossed, squares = np.einsum("ik,jk->ij", steps, changes), np.einsum("ik,jk->ij", changes, changes)
    scale = crossed[-1, -1] / squares[-1, -1]
    inverse = np.linalg.inv(np.triu(crossed))
    first = inverse @ np.einsum("ik,k->i", steps, gradient)
    rest = np.diag(crossed) * first + scale * (squares @ first - np.einsum("ik,k->i", changes, gradient))
    along_changes, along_steps = np.einsum("i,ik->k", first, changes), np.einsum("i,ik->k", rest @ inverse, steps)
    return np.asarray(scale * (along_changes - gradient) - along_steps)


def _dot(one: Floats, other: Floats) -> float:
    return float(np.einsum("k,k", one, other))
