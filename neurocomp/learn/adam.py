"""Adam (Kingma and Ba, 2015). The machine gives each page's gradient; the host keeps the weights, in float64."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from neurocomp.learn.method import Method, State, setting

_SQUARES_MEMORY, _FLOOR = 0.999, 1e-8


class Adam(Method):
    defaults: ClassVar[Mapping[str, Any]] = {
        "epochs": 1000,
        "patience": 30,
        "rate": 0.02,
        "page": 32,
        "momentum": 0.9,
        "rate_decay": 0.0,
    }
    perceptron_defaults: ClassVar[Mapping[str, Any]] = {"rate_decay": 0.02}

    def epoch(self, state: State, rng: Generator) -> str | None:
        problem, settings, bench = self.problem, self.settings, self.problem.bench
        rate = setting(settings.rate) / (1 + setting(settings.rate_decay) * state.epoch)
        page, momentum = int(setting(settings.page)), setting(settings.momentum)
        mean, square, steps = (state.memory.get(name, 0) for name in ("mean", "square", "steps"))
        weights, order = state.weights, rng.permutation(problem.rows)
        for start in range(0, problem.rows, page):
            rows = order[start : start + page]
            first_row = state.epoch * problem.rows + start
            result = bench.run(bench.backward, problem.examples.at(rows).values, weights, first_row=first_row)
            gradient = problem.flat(result.gradient) / len(rows) + problem.decay / problem.rows * weights
            steps += 1
            mean = momentum * mean + (1 - momentum) * gradient
            square = _SQUARES_MEMORY * square + (1 - _SQUARES_MEMORY) * gradient**2
            spread = np.sqrt(square / (1 - _SQUARES_MEMORY**steps)) + _FLOOR
            weights = weights - rate * mean / (1 - momentum**steps) / spread
        state.weights = weights
        state.memory.update(mean=mean, square=square, steps=steps)
        return None
