"""What a training has come to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.learn.examples import Split
from neurocomp.learn.loop import DIVERGED, Record
from neurocomp.learn.method import Conclusion
from neurocomp.learn.problem import Score, Tally
from neurocomp.learn.settings import Layers, Settings
from neurocomp.learn.study import Standing, Trial

UNFINISHED = "unfinished"
_MOST_SHOWN = 50


class Advice(NamedTuple):
    topic: str
    text: str


@dataclass(frozen=True, repr=False, kw_only=True)
class Outcome:
    train: Score
    """On the estimation rows. Like the other scores, it is that of the best weights."""
    validation: Score | None
    test: Score | None
    split: Split
    """The numbers of the rows in each set, counting from 0."""
    settings: Settings
    """With the defaults filled in."""
    hidden: Layers | None
    trials: Sequence[Trial]
    """One for each hidden size, if there were several."""
    parameter_count: int
    history: Sequence[Record]
    best_epoch: int
    stopped: str
    ticks: int
    evaluations: int
    overflows: int
    outputs: Mapping[str, Floats] | None
    """Of a circuit that has learnt its own example."""
    parameters: Mapping[str, Floats] | None
    """Of a user's own circuit, if they are few enough to be read."""
    folds: Sequence[Score] = ()
    conclusion: Conclusion | None = None
    advice: Sequence[Advice] = ()

    @property
    def cross_validation(self) -> Score | None:
        return pooled(self.folds) if self.folds else None

    @property
    def held_out(self) -> Score:
        """The best evidence that there is of how the model does on new rows."""
        return self.test or self.cross_validation or self.validation or self.train

    @property
    def scores(self) -> dict[str, Score | None]:
        return {name: getattr(self, name) for name in ("train", "validation", "test", "cross_validation")}

    @property
    def epochs(self) -> int:
        return len(self.history) - 1

    @property
    def diverged(self) -> bool:
        return self.stopped == DIVERGED

    def to_json(self) -> dict[str, Any]:
        extras = {
            "hidden": self.hidden,
            "candidates": [_trial_json(trial) for trial in self.trials] or None,
            "folds": [_score_json(score) for score in self.folds] or None,
            "outputs": _lists(self.outputs),
            "parameters": _lists(self.parameters),
            "conclusion": self.conclusion and {"text": self.conclusion.text, **self.conclusion.facts},
        }
        counts = ("epochs", "best_epoch", "stopped", "parameter_count", "ticks", "evaluations", "overflows")
        return {
            **{name: score and _score_json(score) for name, score in self.scores.items()},
            "method": self.settings.method,
            **{name: getattr(self, name) for name in counts},
            **{name: value for name, value in extras.items() if value is not None},
            "settings": self.settings.given,
            "advice": [advice._asdict() for advice in self.advice],
        }


def outcome_of(standing: Standing, weights: Floats, *, finished: bool) -> Outcome:
    fit, bookmark = standing
    train, validation, test = (fit.score(rows, weights) for rows in fit.split)
    assert train
    ticks, evaluations, overflows = bookmark.cost
    return Outcome(
        train=train,
        validation=validation,
        test=test,
        split=fit.split,
        settings=fit.settings,
        hidden=bookmark.layers,
        trials=bookmark.trials if len(bookmark.trials) > 1 else (),
        parameter_count=fit.bench.size,
        history=bookmark.progress.history,
        best_epoch=bookmark.progress.best_epoch,
        stopped=(finished and fit.loop.reason_to_stop(bookmark.progress)) or UNFINISHED,
        ticks=ticks,
        evaluations=evaluations,
        overflows=overflows,
        outputs=None if fit.problem.values else fit.coding.decode(fit.problem.result(weights).outputs),
        parameters=fit.bench.named(weights) if bookmark.layers is None and len(weights) <= _MOST_SHOWN else None,
    )


def pooled(scores: Sequence[Score]) -> Score:
    """The score of all the folds' rows together."""
    losses, accuracies, rows, errors, baselines, tallies = zip(*scores, strict=True)

    def mean(figures: Sequence[float | None], power: int = 1) -> float | None:
        return None if None in figures else float(np.average(np.array(figures) ** power, weights=rows) ** (1 / power))

    by_class = tuple(
        Tally(folds[0].label, sum(fold.right for fold in folds), sum(fold.rows for fold in folds))
        for folds in zip(*tallies, strict=True)
    )
    baseline = max(tally.rows for tally in by_class) / sum(rows) if by_class else mean(baselines, 2)
    return Score(mean(losses) or 0.0, mean(accuracies), sum(rows), mean(errors, 2), baseline, by_class)


def _lists(named: Mapping[str, Floats] | None) -> dict[str, Any] | None:
    return None if named is None else {name: np.asarray(values).tolist() for name, values in named.items()}


def _score_json(score: Score) -> dict[str, Any]:
    figures = score._asdict() | {"by_class": [tally._asdict() for tally in score.by_class] or None}
    return {name: figure for name, figure in figures.items() if figure is not None}


def _trial_json(trial: Trial) -> dict[str, Any]:
    return {"hidden": trial.layers, "loss": trial.validation_loss, "accuracy": trial.validation_accuracy}
