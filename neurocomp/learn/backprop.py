"""Backpropagation as the machine itself does it: the update is a cycle of automata."""

from collections.abc import Mapping
from math import isclose
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from neurocomp.arrays import Floats
from neurocomp.hardware.formats import FixedFormat, FloatFormat, Format, parse_format
from neurocomp.hardware.machine import Machine
from neurocomp.learn.method import Conclusion, Method, State, setting
from neurocomp.learn.problem import Cost

_READY, _FIRST_KICK, _STRONGEST_KICK = 1.0, 4.0, 4096.0
"""Factors on the rate. A kick doubles with each epoch until it has thrown the weights out of their hollow."""
_COARSE_BITS, _COARSE_RATE = 6, 1 / 16


def weight_format(machine: Machine) -> Format:
    return parse_format(machine.weight_format or machine.format, machine.rounding, machine.overflow)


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

    @staticmethod
    def defaults_on(machine: Machine) -> Mapping[str, Any]:
        """Coarse weights would round the usual steps to nothing, and the rate itself as it decays."""
        number_format = weight_format(machine)
        if not isinstance(number_format, FixedFormat | FloatFormat) or number_format.fraction_bits > _COARSE_BITS:
            return {}
        least = number_format.step if isinstance(number_format, FixedFormat) else 0.0
        return {"rate": max(_COARSE_RATE, least), "rate_decay": 0.0}

    def epoch(self, state: State, rng: Generator) -> str | None:
        problem, settings, memory = self.problem, self.settings, state.memory
        self._floors = memory.get("floors", self._floors)
        if memory.get("kick"):
            self._steer_kick(state, rng)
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
        if not self.settings.kicks:
            return False
        memory = state.memory
        self._floors = memory["floors"] = np.append(memory.get("floors", [])[: self.settings.kicks], state.loss)
        if state.loss <= self._floors.min():
            memory["deepest"] = state.weights
        if len(self._floors) > self.settings.kicks:
            return False
        memory["kick"] = _READY
        return True

    def is_climbing(self, state: State) -> bool:
        return bool(state.memory.get("kick"))

    def conclude(self, weights: Floats) -> Conclusion | None:
        if len(self._floors) < 2:
            return None
        returns = sum(isclose(floor, self._floors.min(), rel_tol=0.01) for floor in self._floors)
        text = f"The weights settled {len(self._floors)} times, {returns} of them at the lowest loss."
        if returns > 2:
            text += " That suggests a global minimum, without proving it."
        return Conclusion(text, {"settled_losses": (self._floors / self.problem.rows).tolist()})

    def _steer_kick(self, state: State, rng: Generator) -> None:
        """Each kick starts from the deepest hollow so far, and with a strength of its own, to land somewhere new."""
        memory = state.memory
        floor = memory["floors"].min()
        if memory["kick"] == _READY:
            state.weights, memory["kick"] = memory["deepest"], _FIRST_KICK * 2 ** rng.random()
        elif abs(state.loss - floor) > abs(floor) / 2 or memory["kick"] >= _STRONGEST_KICK:
            memory.update(kick=0.0, descending_since=state.epoch)
        else:
            memory["kick"] = 2 * memory["kick"]
        memory.pop("velocities", None)
