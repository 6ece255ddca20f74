"""The one training loop: epochs, the best weights so far, and the reasons to stop."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import isfinite
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.errors import DataError
from neurocomp.learn.examples import Stream
from neurocomp.learn.method import Method, State
from neurocomp.learn.problem import Cost, Problem

DIVERGED, GOAL, EPOCHS, BUDGET, EARLY, SETTLED = "diverged", "goal", "epochs", "budget", "early", "settled"
_WORTHWHILE, _WORTHWHILE_IN_VALIDATION = 1e-4, 2e-3


class Record(NamedTuple):
    """How things stood after an epoch. Epoch 0 is the start."""

    epoch: int
    ticks: int
    evaluations: int
    loss: float
    accuracy: float | None
    validation_loss: float | None
    validation_accuracy: float | None


@dataclass(frozen=True)
class Progress:
    """Everything that is needed to go on from the end of an epoch."""

    state: State
    best_weights: Floats
    best_epoch: int
    best_loss: float
    """On the validation rows or, with none, on the estimation rows with the decay."""
    waiting_since: int
    """The epoch from which patience is counted."""
    waiting_for: float
    """The loss to beat."""
    cost: Cost
    records: list[Record]
    """Shared with later progress, which appends to it."""
    ended: str | None = None
    """Why the method itself cannot go on."""

    @property
    def history(self) -> list[Record]:
        return self.records[: self.state.epoch + 1]


class Loop:
    def __init__(self, method: Method, validation: Problem | None, *, settles: bool = True) -> None:
        """Unless it `settles`, patience applies only to the validation loss."""
        self.method, self._validation = method, validation
        self._problem, self._settings, self._bench = method.problem, method.settings, method.problem.bench
        self._patience = self._settings.patience if validation or settles else None

    def start(self) -> Progress:
        self._bench.cost = Cost()
        state = State(self._bench.flat(self._bench.circuit.parameters))
        record, watched = self._measure(state)
        for problem in filter(None, (self._problem, self._validation)):
            if not isfinite(watched + state.loss) and (incident := problem.result(state.weights).first_not_finite):
                line = f" (line {incident.line})" if incident.line else ""
                raise DataError(
                    f"The loss is not finite before any training: '{incident.automaton}'{line} is the first value "
                    "that is not. Change the parameters' starting values, or use a wider format."
                )
        return Progress(state, state.weights, 0, watched, 0, watched, self._bench.cost, [record])

    def after_divergence(self, progress: Progress) -> Progress:
        """Back at the best weights, with all that the method has learnt on its way from them forgotten."""
        state = State(progress.best_weights, progress.state.epoch)
        record, watched = self._measure(state)
        self._bench.cost = progress.cost
        return replace(
            progress,
            state=state,
            waiting_since=state.epoch,
            waiting_for=watched,
            records=[
                *progress.history[:-1],
                record._replace(ticks=progress.cost.ticks, evaluations=progress.cost.evaluations),
            ],
            ended=None,
        )

    def epochs(self, progress: Progress) -> Iterator[Progress]:
        progress = replace(progress, records=progress.history)
        while not self.reason_to_stop(progress):
            with np.errstate(all="ignore"):
                progress = self._epoch(progress)
            yield progress

    def reason_to_stop(self, progress: Progress) -> str | None:
        settings, epoch = self._settings, progress.state.epoch
        if progress.ended:
            return progress.ended
        if settings.goal is not None and progress.records[epoch].loss <= settings.goal:
            return GOAL
        if self._patience and epoch - progress.waiting_since >= self._patience:
            return EARLY if self._validation else SETTLED
        if settings.budget and progress.cost.evaluations >= settings.budget:
            return BUDGET
        return EPOCHS if settings.epochs is not None and epoch >= settings.epochs else None

    def _epoch(self, before: Progress) -> Progress:
        # Nothing but `before` may bear on an epoch, or a resumed training would differ.
        for problem in filter(None, (self._problem, self._validation)):
            problem.rest_at(before.state.weights)
        self._bench.cost = before.cost
        state = replace(before.state, memory=dict(before.state.memory))
        rng = np.random.default_rng([self._settings.seed or 0, Stream.EPOCH, state.epoch])
        ended = self.method.epoch(state, rng)
        if ended and np.array_equal(state.weights, before.state.weights):
            return replace(before, cost=self._bench.cost, ended=ended)
        state.epoch += 1
        record, watched = self._measure(state)
        before.records.append(record)
        after = replace(before, state=state, cost=self._bench.cost, ended=ended)
        if not (isfinite(state.loss) and np.isfinite(state.weights).all()):
            return replace(after, ended=DIVERGED)
        if watched < before.best_loss:
            after = replace(after, best_weights=state.weights, best_epoch=state.epoch, best_loss=watched)
        if watched < before.waiting_for - self._worthwhile(before) and not self.method.is_climbing(state):
            return replace(after, waiting_since=state.epoch, waiting_for=watched)
        is_impatient = self._patience and state.epoch - before.waiting_since >= self._patience
        if self.method.is_climbing(state) or (is_impatient and self.method.rescue(state)):
            # The new descent has to beat only itself to be given time.
            return replace(after, waiting_since=state.epoch, waiting_for=float(np.finfo(float).max))
        return after

    def _worthwhile(self, before: Progress) -> float:
        """The least gain that renews the patience."""
        size = abs(before.waiting_for)
        if self._validation:
            return _WORTHWHILE_IN_VALIDATION * size
        if self._problem.classes:
            # Classes that can be separated let the loss fall for ever, to no purpose.
            size = max(size, abs(before.records[0].loss))
        return _WORTHWHILE * size

    def _measure(self, state: State) -> tuple[Record, float]:
        """Sets the state's loss. Also gives the loss by which the best weights are chosen."""
        problem, weights = self._problem, state.weights
        score = problem.score(weights)
        state.loss = score.loss * problem.rows if problem.by_verdicts else problem.loss(weights)
        held_out = self._validation.score(weights) if self._validation else None
        ticks, evaluations, _ = self._bench.cost
        record = Record(state.epoch, ticks, evaluations, *score[:2], *(held_out[:2] if held_out else (None, None)))
        return record, held_out.loss if held_out else state.loss
