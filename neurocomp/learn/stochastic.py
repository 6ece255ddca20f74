"""Searches that nudge one weight at a time, and need only the forward cycle."""

from abc import abstractmethod
from collections.abc import Mapping
from math import exp, log
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from neurocomp.learn.method import Method, State, setting

NUDGES = 50
"""In one epoch, at one temperature."""
_TOLERANCE = 0.002
"""Boltzmann's k, as a share of the first loss: at temperature 1, a rise of this much is kept once in e times."""
_REACH = 10.0
"""No weight is taken further from 0 than this, or twice the largest at the start: long jumps would paralyse it."""


class Search(Method):
    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 200, "patience": 50, "temperature": 1.0}

    @abstractmethod
    def cooling(self, state: State) -> float:
        """The temperature, as a share of the first."""

    def nudge(self, rng: Generator) -> float:
        """At temperature 1."""
        return rng.normal()

    def tolerates(self, rise: float, rng: Generator) -> bool:
        """Whether to keep a rise of the loss, given in units of kT."""
        return rng.random() < exp(-rise)

    def observe(self, state: State, mean_loss: float) -> None:
        """Sees how an epoch went."""

    def epoch(self, state: State, rng: Generator) -> str | None:
        k = state.memory.setdefault("k", _TOLERANCE * (abs(state.loss) or 1.0))
        reach = state.memory.setdefault("reach", max(_REACH, 2 * np.abs(state.weights).max()))
        temperature = setting(self.settings.temperature) * self.cooling(state)
        loss, total = state.loss, 0.0
        for index in rng.integers(len(state.weights), size=NUDGES):
            trial = state.weights.copy()
            trial[index] = np.clip(trial[index] + temperature * self.nudge(rng), -reach, reach)
            trial_loss = self.problem.loss(trial)
            if trial_loss < loss or self.tolerates((trial_loss - loss) / np.float64(k * temperature), rng):
                state.weights, loss = trial, trial_loss
            total += loss
        self.observe(state, total / NUDGES)
        return None


class RandomSearch(Search):
    """Keeps only improvements, and shrinks its nudges."""

    def cooling(self, state: State) -> float:
        return 1 / (1 + state.epoch / 20)

    def tolerates(self, rise: float, rng: Generator) -> bool:
        return False


class Boltzmann(Search):
    def cooling(self, state: State) -> float:
        return log(2) / log(2 + state.epoch)


class Cauchy(Search):
    """Its occasional long jumps allow faster cooling."""

    def cooling(self, state: State) -> float:
        return 1 / (1 + state.epoch)

    def nudge(self, rng: Generator) -> float:
        return 4 * rng.standard_cauchy()


class SpecificHeat(Search):
    """Cools slowly where the mean loss changes abruptly with the temperature, and quickly elsewhere."""

    defaults: ClassVar[Mapping[str, Any]] = {**Search.defaults, "temperature": 2.0}

    def cooling(self, state: State) -> float:
        return float(state.memory.get("cooling", 1.0))

    def observe(self, state: State, mean_loss: float) -> None:
        memory, cooling, is_abrupt = state.memory, self.cooling(state), False
        if "mean_loss" in memory:
            heat = abs(mean_loss - memory["mean_loss"]) / np.float64(memory["earlier_cooling"] - cooling)
            memory["heats"] = np.append(memory.get("heats", []), heat)[-100:]
            is_abrupt = heat > 2 * np.median(memory["heats"])
        memory.update(mean_loss=mean_loss, earlier_cooling=cooling, cooling=cooling * (0.99 if is_abrupt else 0.9))
