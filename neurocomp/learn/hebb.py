"""Reward and punishment on monotone networks. The teacher says only whether an answer was good."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from neurocomp.arrays import Floats, Indices
from neurocomp.errors import CircuitError
from neurocomp.learn.habits import Significance
from neurocomp.learn.method import Method, State, setting
from neurocomp.learn.monotone import Trends
from neurocomp.learn.problem import BAD, GOOD, Problem
from neurocomp.learn.settings import Settings

_ROUNDS, _REBUILDS = 10, 3
_SHARED = 0.5
"""A parameter that is this significant for a spoiled answer is spared when the punishment is rebuilt."""
_BLIND_DEPTH = 0.5
"""For a habit that no depth erases."""
_REWARDS = (1.0, 0.5, 0.25)
"""The shares of the rate that are tried in turn."""
_SHIFTS, _SHIFTED_SHARE, _SHIFT_WIDTH = 2, 0.05, 0.5
_COLLAPSED, _LIFT = 0.7, 0.25
"""Punishment outweighs reward, so weights that have sunk to this share of their first mean are all lifted."""


class Attempt(NamedTuple):
    """Weights, and how they do on a page."""

    weights: Floats
    outputs: Floats
    verdicts: Indices

    @property
    def merit(self) -> int:
        return int(self.verdicts.sum())

    def spoiled(self, before: Attempt) -> Indices:
        return np.flatnonzero(self.verdicts < before.verdicts)


class Hebb(Method):
    defaults: ClassVar[Mapping[str, Any]] = {
        "epochs": 200,
        "patience": 50,
        "goal": 0.0,
        "rate": 0.1,
        "page": 48,
        "punishment": "fixed",
    }
    stops_early = False
    by_verdicts = True

    def __init__(self, problem: Problem, settings: Settings) -> None:
        super().__init__(problem, settings)
        first = problem.flat(problem.circuit.parameters)
        self._top = max(1.0, float(first.max()))
        """All parameters stay between 0 and this."""
        _require_monotone(problem, self._top)
        self._rate = min(1.0, setting(settings.rate))
        self._significance = Significance(problem)
        self._first_layer = self._significance.places == 1
        self._least_mean = _COLLAPSED * first[self._first_layer].mean()

    def epoch(self, state: State, rng: Generator) -> str | None:
        whole = self.problem.verdicts(state.weights)
        page = self._page(whole, rng)
        now = _graded(page, state.weights)
        for _ in range(_ROUNDS):
            now = self._lifted(page, now)
            for row in rng.permutation(np.flatnonzero(now.verdicts == BAD)):
                if now.verdicts[row] == BAD:
                    now = self._punished(page, now, row, rng)
            now = self._rewarded(page, now)
            if np.all(now.verdicts != BAD):
                break
            for _ in range(_SHIFTS):
                now = self._shifted(page, now, rng)
        state.weights = now.weights
        return None

    def _page(self, verdicts: Indices, rng: Generator) -> Problem:
        """A third of it is rows that are still bad. The rest carries over rows that are solved, lest they be lost."""
        size = int(setting(self.settings.page))
        if self.problem.rows <= size:
            return self.problem
        bad = rng.permutation(np.flatnonzero(verdicts == BAD))[: -(-size // 3)]
        solved = rng.permutation(np.flatnonzero(verdicts != BAD))[: 2 * size // 3]
        return self.problem.on(np.concatenate([bad, solved]))

    def _lifted(self, page: Problem, now: Attempt) -> Attempt:
        if now.outputs.shape[1] == 1 or now.weights[self._first_layer].mean() >= self._least_mean:
            return now
        return _graded(page, now.weights + _LIFT * (self._top - now.weights))

    def _punished(self, page: Problem, now: Attempt, row: int, rng: Generator) -> Attempt:
        """Weakens what gave the row its answer, sparing what other rows turn out to need."""
        direction = -self._towards(-self._significance_of(page, now, row), now.weights)
        tries = []
        for _ in range(1 + _REBUILDS):
            depth = self._depth(page, now, row, direction) if direction.any() else None
            if depth is None:
                break
            tries.append(_graded(page, now.weights - depth * direction))
            if not len(spoiled := tries[-1].spoiled(now)):
                return tries[-1]
            if len(tries) <= _REBUILDS:
                needed = self._significance_of(page, now, rng.choice(spoiled)) * np.sign(direction)
                if not np.any(needed >= _SHARED):
                    break
                direction = np.where(needed >= _SHARED, 0.0, direction)
        if tries:
            return max(tries, key=lambda attempt: attempt.merit)
        return _graded(page, now.weights - _BLIND_DEPTH * direction) if direction.any() else now

    def _depth(self, page: Problem, now: Attempt, row: int, direction: Floats) -> float | None:
        if self.settings.punishment == "fixed":
            return self._rate
        from neurocomp.learn.ball_punishment import ball_depth

        return ball_depth(self._significance.habit(page, row, now.outputs, now.weights), direction)

    def _rewarded(self, page: Problem, now: Attempt) -> Attempt:
        """Strengthens what gave the good answers, as far as spoils no other."""
        good = np.flatnonzero(now.verdicts == GOOD)
        if not len(good):
            return now
        directions = self._towards(self._significance.of(page, good, now.outputs, now.weights), now.weights)
        # Each answer counts alike, however many rows it has.
        assert page.classes
        answers = page.classes.decide({page.classes.output: now.outputs[good]})
        direction = np.sum([directions[answers == answer].mean(axis=0) for answer in np.unique(answers)], axis=0)
        for share in _REWARDS if direction.any() else ():
            attempt = _graded(page, np.clip(now.weights + share * self._rate * direction, 0, self._top))
            if not len(attempt.spoiled(now)):
                return attempt
        return now

    def _shifted(self, page: Problem, now: Attempt, rng: Generator) -> Attempt:
        size = len(now.weights)
        chosen = rng.random(size) < max(_SHIFTED_SHARE, 1 / size)
        shift = chosen * rng.normal(0, _SHIFT_WIDTH * self._top, size)
        attempt = _graded(page, np.clip(now.weights + shift, 0, self._top))
        return attempt if attempt.merit >= now.merit else now

    def _significance_of(self, page: Problem, now: Attempt, row: int) -> Floats:
        return np.asarray(self._significance.of(page, np.array([row]), now.outputs, now.weights)[0])

    def _towards(self, wanted: Floats, weights: Floats) -> Floats:
        """A change of this sign, in proportion to the room that each parameter has on that side."""
        return self._significance.places * wanted * np.where(wanted > 0, self._top - weights, weights)


def _graded(page: Problem, weights: Floats) -> Attempt:
    assert page.classes
    outputs = page.result(weights).outputs[page.classes.output].reshape(page.rows, -1)
    return Attempt(weights, outputs, page.verdicts(weights))


def _require_monotone(problem: Problem, top: float) -> None:
    """Each array of parameters must only excite, or only inhibit, each output."""
    assert problem.classes
    circuit = problem.circuit
    for name, values in circuit.parameters.items():
        if values.min() < 0:
            raise CircuitError(
                f"Reward and punishment need parameters of 0 or more, but '{name}' starts at {values.min():g}. "
                "For links that inhibit, subtract a second sum: excite @ x - inhibit @ x."
            )
    ranges = {name: (rows.min(axis=0), rows.max(axis=0)) for name, rows in problem.values.items()}
    for name in circuit.parameters:
        trends = Trends(circuit, [name], ranges | dict.fromkeys(circuit.parameters, (0.0, top)))
        if not (monotony := trends.monotony([problem.classes.output], may_inhibit=True)):
            raise CircuitError(
                f"Reward and punishment need a monotone network, but in '{name}' this one is {monotony}. "
                "Inputs must be 0 or more, and converters must rise."
            )
