"""One network learning from one division of the rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.learn.examples import Examples, Split
from neurocomp.learn.loop import Loop
from neurocomp.learn.methods import method_named
from neurocomp.learn.network import Network
from neurocomp.learn.problem import GOOD, Bench, Problem, Score, Tally
from neurocomp.learn.settings import Settings

_NEIGHBOURS, _MOST_CONSULTED = 7, 2000


class Fit:
    def __init__(
        self, network: Network, bench: Bench, examples: Examples, split: Split, settings: Settings, *, settles: bool
    ) -> None:
        """`examples` are in the user's units. The scaling is learnt from the estimation rows alone."""
        self.network, self.bench, self.split, self.settings = network, bench, split, settings
        self._examples, self._method_type = examples, method_named(settings.method)
        self._estimation = examples.at(split.estimation)
        self.coding = network.coding_for(self._estimation.values)
        self.problem = self._problem(self._estimation, settings.decay or 0.0)
        self.validation = self._problem(examples.at(split.validation)) if len(split.validation) else None
        self.method = self._method_type(self.problem, settings)
        self.loop = Loop(self.method, self.validation, settles=settles)

    def score(self, rows: Indices, weights: Floats) -> Score | None:
        if not len(rows):
            return None
        examples = self._estimation if rows is self.split.estimation else self._examples.at(rows)
        problem = self.problem if rows is self.split.estimation else self._problem(examples)
        score, coding, known = problem.score(weights), self.coding, self._estimation
        if coding.classes and examples.answers is not None:
            labels = coding.classes.labels
            counts = np.bincount(examples.answers, minlength=len(labels)).tolist()
            right = np.bincount(examples.answers[problem.verdicts(weights) == GOOD], minlength=len(labels)).tolist()
            return score._replace(baseline=max(counts) / len(rows), by_class=tuple(map(Tally, labels, right, counts)))
        means = {
            output: np.broadcast_to(known.values[target].mean(axis=0), examples.values[target].shape)
            for target, output in coding.estimates.items()
            if target in known.values
        }
        error = coding.rms_error(coding.decode(problem.result(weights).outputs), examples.values)
        return score._replace(rms_error=error, baseline=coding.rms_error(means, examples.values))

    def _problem(self, examples: Examples, decay: float = 0.0) -> Problem:
        classes = self.coding.classes
        confidences = self._confidences(examples) if classes and classes.encoding == "confidence" else 0
        fed = replace(examples, values=self.coding.feed(self.network.circuit, examples.values, confidences))
        return Problem(self.bench, fed, classes, decay, self._method_type.by_verdicts)

    def _confidences(self, examples: Examples) -> Indices:
        """A row is the surer of its class, the more of its neighbours among the estimation rows share it."""
        from scipy.spatial import KDTree

        known = self._estimation.at(np.arange(0, len(self._estimation), 1 + len(self._estimation) // _MOST_CONSULTED))
        assert known.answers is not None
        assert examples.answers is not None
        tree = KDTree(self.coding.encode(known.values)["x"])
        ranks = list(range(1, min(_NEIGHBOURS, len(known)) + 1))
        _, nearest = tree.query(self.coding.encode(examples.values)["x"], ranks)
        agreement = np.mean(known.answers[nearest] == examples.answers[:, None], axis=1)
        return np.asarray(np.select([agreement > 0.8, agreement > 0.5], [0, 1], 2))
