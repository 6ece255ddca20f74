"""A whole training: holding rows out, choosing among networks by validation, and cross-validation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Indices
from neurocomp.errors import OptionError
from neurocomp.learn.examples import Examples, Split, Stream, folds_of, hold_out, recommended_share
from neurocomp.learn.fit import Fit
from neurocomp.learn.loop import DIVERGED, Progress
from neurocomp.learn.method import FEWEST_IN_A_NETWORK
from neurocomp.learn.methods import method_named
from neurocomp.learn.network import Network
from neurocomp.learn.problem import Bench, Cost, Score
from neurocomp.learn.settings import LEAVE_ONE_OUT, RECOMMENDED, Layers, Settings

FEWEST_TO_DIVIDE = 30
"""A table with fewer rows is learnt whole, unless the user says otherwise."""
_TEST_SHARE = 0.2
_CHOOSING_SHARE = 0.2
_LEAST_SHARE = 0.1
_FEWEST_TO_VALIDATE = 40


class Trial(NamedTuple):
    """How one of the candidate networks did."""

    layers: Layers | None
    validation_loss: float | None
    validation_accuracy: float | None
    cost: Cost


class Bookmark(NamedTuple):
    """Where a study stands: the progress of the leading network, and the trials that have ended."""

    layers: Layers | None
    progress: Progress
    trials: tuple[Trial, ...] = ()

    @property
    def cost(self) -> Cost:
        total = self.progress.cost
        for trial in self.trials:
            total = total if trial.layers == self.layers else total.plus(trial.cost)
        return total


class Standing(NamedTuple):
    """The best model so far."""

    fit: Fit
    bookmark: Bookmark


class Moment(NamedTuple):
    """An epoch has ended."""

    fit: Fit
    progress: Progress
    fold: tuple[int, int] | None
    """Which of how many, counting from 1."""


Observer = Callable[[Moment], None]


@dataclass
class Study:
    networks: Sequence[Network]
    benches: Sequence[Bench]
    examples: Examples
    settings: Settings
    settles: bool
    """Whether training may end because the loss has stopped falling."""

    def __post_init__(self) -> None:
        rows, settings = np.arange(len(self.examples)), self.settings
        share = _TEST_SHARE * (len(rows) >= FEWEST_TO_DIVIDE and not settings.folds)
        share = share if settings.test is None else settings.test
        self.split = self._divided(*hold_out(self.examples, rows, share, settings.seed or 0, Stream.TEST))
        self._known = np.setdiff1d(rows, self.split.test)
        self._folds = len(self._known) if settings.folds == LEAVE_ONE_OUT else int(settings.folds or 0)
        if settings.folds and not 1 < self._folds <= len(self._known):
            raise OptionError(f"There are only {len(self._known)} rows to deal to {max(2, self._folds)} folds.")
        self.standing: Standing | None = None
        """Always whole, so that it can be saved whenever training is interrupted."""

    def train(self, observe: Observer, bookmark: Bookmark | None = None) -> Standing:
        """Trains each network in turn, going on from `bookmark`, and gives the best."""
        places = {network.layers: place for place, network in enumerate(self.networks)}
        first = bookmark.layers if bookmark else self.networks[0].layers
        trials = tuple(trial for trial in bookmark.trials if trial.layers != first) if bookmark else ()
        fit = self._fit(places[first])
        progress = bookmark.progress if bookmark else fit.loop.start()
        if progress.ended == DIVERGED:
            progress = fit.loop.after_divergence(progress)
        self.standing = Standing(fit, Bookmark(first, progress, trials))
        for progress in fit.loop.epochs(progress):  # noqa: B020
            self.standing = Standing(fit, Bookmark(first, progress, trials))
            observe(Moment(fit, progress, None))
        self.standing = Standing(fit, Bookmark(first, progress, (*trials, _trial(first, progress))))
        for layers, place in places.items():
            if all(layers != trial.layers for trial in self.standing.bookmark.trials):
                self.standing = self._challenge(self.standing, self._fit(place), observe)
        return self.standing

    def cross_validate(self, observe: Observer) -> list[Score]:
        """Each fold repeats the whole study, scaling and choice included, and is judged on rows it has not seen."""
        scores = []
        for number, rows in enumerate(folds_of(self.examples, self._known, self._folds, self.settings.seed or 0), 1):
            fold = copy(self)
            fold.split = self._divided(*rows)
            fit, bookmark = fold.train(partial(_observe_fold, observe, (number, self._folds)))
            scores.append(fit.score(fold.split.test, bookmark.progress.best_weights))
        return [score for score in scores if score]

    def _challenge(self, standing: Standing, fit: Fit, observe: Observer) -> Standing:
        progress = fit.loop.start()
        for progress in fit.loop.epochs(progress):  # noqa: B020
            observe(Moment(fit, progress, None))
        trials = (*standing.bookmark.trials, _trial(fit.network.layers, progress))
        if progress.best_loss < standing.bookmark.progress.best_loss:
            return Standing(fit, Bookmark(fit.network.layers, progress, trials))
        return Standing(standing.fit, standing.bookmark._replace(trials=trials))

    def _fit(self, place: int) -> Fit:
        network, bench = self.networks[place], self.benches[place]
        return Fit(network, bench, self.examples, self.split, self.settings, settles=self.settles)

    def _divided(self, known: Indices, test: Indices) -> Split:
        share = self._validation_share(len(known))
        if not share and len(self.networks) > 1:
            raise OptionError("Hidden sizes are chosen by validation, so --validation cannot be 0.")
        return Split(*hold_out(self.examples, known, share, self.settings.seed or 0, Stream.VALIDATION), test)

    def _validation_share(self, rows: int) -> float:
        given, weights = self.settings.validation, self.benches[0].size
        if given is not None:
            return recommended_share(weights) if given == RECOMMENDED else float(given)
        if len(self.networks) > 1:
            return _CHOOSING_SHARE
        is_network = self.networks[0].layers is not None or weights >= FEWEST_IN_A_NETWORK
        if rows < _FEWEST_TO_VALIDATE or not is_network or not method_named(self.settings.method).stops_early:
            return 0.0
        return max(recommended_share(weights), _LEAST_SHARE)


def _trial(layers: Layers | None, progress: Progress) -> Trial:
    best = progress.records[progress.best_epoch]
    return Trial(layers, best.validation_loss, best.validation_accuracy, progress.cost)


def _observe_fold(observe: Observer, fold: tuple[int, int], moment: Moment) -> None:
    observe(moment._replace(fold=fold))
