"""Backpropagation as the machine itself does it: the update is a cycle of automata."""

from collections.abc import Mapping
from math import isclose
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from neurocomp.arrays import Floats
from neurocomp.learn.method import Conclusion, Method, State, setting
from neurocomp.learn.problem import Cost

_FIRST_KICK, _STRONGEST_KICK = 4.0, 4096.0
"""Factors on the rate. A kick doubles with each epoch until it has thrown the weights out of their hollow."""


class Backprop(Method):
    defaults: ClassVar[Mapping[str, Any]] = {
        "epochs": 1000,
        "patience": 30,
        "rate": 0.1,
        "page": 1,
        "momentum": 0.0,
        "rate_decay": 0.0,
        "kicks": 0,
    }
    perceptron_defaults: ClassVar[Mapping[str, Any]] = {"rate": 0.05, "rate_decay": 0.02}
    classifier_defaults: ClassVar[Mapping[str, Any]] = {"rate": 0.02, "patience": 20}
    _floors: Floats = np.empty(0)

    def epoch(self, state: State, rng: Generator) -> str | None:
        problem, settings, memory = self.problem, self.settings, state.memory
        self._floors = memory.get("floors", self._floors)
        if memory.get("kick"):
            self._strengthen_or_end_kick(state)
        slowing = 1 + setting(settings.rate_decay) * (state.epoch - memory.get("descending_since", 0))
        lesson = problem.bench.learner.learn(
            problem.examples.at(rng.permutation(problem.rows)).values,
            problem.named(state.weights),
            rate=float(setting(settings.rate) * (memory.get("kick") or 1 / slowing)),
            page=min(int(setting(settings.page)), problem.rows),
            momentum=setting(settings.momentum),
            velocities=problem.named(memory["velocities"]) if "velocities" in memory else None,
            decay=problem.decay / problem.rows,
            first_row=state.epoch * problem.rows,
        )
        problem.bench.charge(Cost(lesson.ticks, 2 * problem.rows, lesson.overflows))
        weights = problem.flat(lesson.weights)
        if memory.get("kick") and not np.isfinite(problem.loss(weights)):
            memory.update(kick=0.0, descending_since=state.epoch)
            return None
        state.weights = weights
        if settings.momentum:
            memory["velocities"] = problem.flat(lesson.velocities)
        return None

    def rescue(self, state: State) -> bool:
        floors = state.memory.get("floors", np.empty(0))
        if not self.settings.kicks:
            return False
        self._floors = np.append(floors[: self.settings.kicks], state.loss)
        state.memory["floors"] = self._floors
        if len(self._floors) > self.settings.kicks:
            return False
        state.memory["kick"] = _FIRST_KICK / 2
        return True

    def conclude(self, weights: Floats) -> Conclusion | None:
        if len(self._floors) < 2:
            return None
        returns = sum(isclose(floor, self._floors.min(), rel_tol=0.01) for floor in self._floors)
        text = f"The weights settled {len(self._floors)} times, {returns} of them at the lowest loss."
        if returns > 2:
            text += " That suggests a global minimum, without proving it."
        return Conclusion(text, {"settled_losses": (self._floors / self.problem.rows).tolist()})

    def _strengthen_or_end_kick(self, state: State) -> None:
        memory = state.memory
        floor = memory["floors"][-1]
        has_left = memory["kick"] >= _FIRST_KICK and abs(state.loss - floor) > abs(floor) / 2
        if has_left or memory["kick"] >= _STRONGEST_KICK:
            memory.update(kick=0.0, descending_since=state.epoch)
            memory.pop("velocities", None)
        else:
            memory["kick"] = 2 * memory["kick"]
