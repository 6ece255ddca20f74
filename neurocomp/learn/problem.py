"""What a method minimises. Every evaluation goes through the emulator, and is counted."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf, isfinite
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices, starts_of
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.engines.emulator import Emulator
from neurocomp.engines.result import Result
from neurocomp.errors import OptionError
from neurocomp.hardware.machine import Machine
from neurocomp.learn.coding import Classes, Label
from neurocomp.learn.examples import Examples

if TYPE_CHECKING:
    from neurocomp.engines.learner import Learner

BAD, NEUTRAL, GOOD = range(3)
_VERDICTS = {"bad": BAD, "neutral": NEUTRAL, "good": GOOD, False: BAD, True: GOOD}


class Tally(NamedTuple):
    """How the rows of one class were answered."""

    label: Label
    right: int
    rows: int


class Score(NamedTuple):
    loss: float
    """Per row, without the decay. For learning by verdicts, the share of rows that are bad."""
    accuracy: float | None
    rows: int
    rms_error: float | None = None
    """In the user's units, for a circuit that estimates numbers."""
    baseline: float | None = None
    """The accuracy of always answering the commonest class, or the rms error of the estimation rows' mean."""
    by_class: tuple[Tally, ...] = ()


class Cost(NamedTuple):
    ticks: int = 0
    evaluations: int = 0
    """One is one row through one cycle."""
    overflows: int = 0

    def plus(self, other: Cost) -> Cost:
        return Cost(*(int(a + b) for a, b in zip(self, other, strict=True)))


@dataclass
class Bench:
    """A circuit on a machine: its emulators, built once for all sets and folds, and the cost of their runs."""

    circuit: Circuit
    machine: Machine
    engine: str | None = None
    threads: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        self.cost = Cost()
        self.shapes = {name: self.circuit.sources[name].shape for name in self.circuit.names(Role.PARAM)}
        sizes = [self.circuit.sources[name].automata.size for name in self.shapes]
        self._starts = starts_of(np.array(sizes, np.int64)).tolist()
        self.size: int = self._starts[-1]
        self._ticks: dict[tuple[Emulator, int | None], int] = {}

    def emulator(self, cycles: str | None, circuit: Circuit | None = None) -> Emulator:
        return Emulator(
            circuit or self.circuit,
            self.machine,
            cycles=cycles,
            engine=self.engine,
            threads=self.threads,
            seed=self.seed,
        )

    @cached_property
    def forward(self) -> Emulator:
        return self.emulator("forward")

    @cached_property
    def backward(self) -> Emulator:
        return self.emulator("backward")

    @cached_property
    def back_back(self) -> Emulator:
        return self.emulator("back-back")

    @cached_property
    def learner(self) -> Learner:
        from neurocomp.engines.learner import Learner

        return Learner(self.circuit, self.machine, engine=self.engine, threads=self.threads, seed=self.seed)

    def named(self, weights: Floats) -> dict[str, Floats]:
        """The parameters in a flat vector, or in each row of a matrix."""
        return {
            name: weights[..., start:end].reshape((*weights.shape[:-1], *shape))
            for (name, shape), start, end in zip(self.shapes.items(), self._starts, self._starts[1:], strict=False)
        }

    def flat(self, named: Mapping[str, Floats], *rows: int) -> Floats:
        return np.concatenate([np.reshape(named[name], (*rows, -1)) for name in self.shapes], axis=-1)

    def run(
        self,
        emulator: Emulator,
        values: Mapping[str, Floats],
        weights: Floats,
        along: Floats | None = None,
        first_row: int = 0,
    ) -> Result:
        direction = None if along is None else self.named(along)
        result = emulator.run({**values, **self.named(weights)}, along=direction, first_row=first_row)
        # Timing never depends on values, so it is worked out once for each size of page.
        if (emulator, result.rows) not in self._ticks:
            self._ticks[emulator, result.rows] = result.ticks.total
        evaluations = (result.rows or 1) * (1 + len(result.derivatives))
        self.charge(Cost(self._ticks[emulator, result.rows], evaluations, result.overflows))
        return result

    def charge(self, cost: Cost) -> None:
        self.cost = self.cost.plus(cost)


class _Latest(NamedTuple):
    weights: bytes
    result: Result
    offers_gradient: bool


class Problem:
    """A bench and a set of rows. Weights are one flat vector; losses are sums over the rows, with the decay."""

    def __init__(
        self, bench: Bench, examples: Examples, classes: Classes | None, decay: float = 0.0, by_verdicts: bool = False
    ) -> None:
        self.bench, self.examples, self.classes = bench, examples, classes
        self.decay, self.by_verdicts = decay, by_verdicts
        self.circuit, self.machine = bench.circuit, bench.machine
        self.values, self.rows = examples.values, len(examples)
        self.named, self.flat = bench.named, bench.flat
        self._latest: _Latest | None = None

    def loss(self, weights: Floats) -> float:
        """Infinite where the machine's is not a number."""
        return self._with_decay(self.result(weights), weights)

    def gradient(self, weights: Floats) -> tuple[float, Floats]:
        result = self.result(weights, backward=True)
        return self._with_decay(result, weights), self.flat(result.gradient) + self.decay * weights

    def hessian_times(self, weights: Floats, vector: Floats) -> Floats:
        # The product is linear in the vector, so the machine is fed one of a size that every format holds well.
        size = float(np.abs(vector).max()) or 1.0
        result = self.bench.run(self.bench.back_back, self.values, weights, vector / size)
        return self.flat(result.back_back) * size + self.decay * vector

    def penalty(self, weights: Floats) -> float:
        return self.decay / 2 * float(np.sum(weights * weights)) if self.decay else 0.0

    def result(self, weights: Floats, *, backward: bool = False) -> Result:
        """A run of all the rows. The latest is kept, so that it is not paid for twice."""
        key, latest = weights.tobytes(), self._latest
        if latest is None or latest.weights != key or (backward and not latest.offers_gradient):
            emulator = self.bench.backward if backward else self.bench.forward
            self._latest = latest = _Latest(key, self.bench.run(emulator, self.values, weights), backward)
        return latest.result

    def rest_at(self, weights: Floats) -> None:
        """Keeps just the forward cycle at these weights, so that what an epoch costs does not depend on the last."""
        cost = self.bench.cost
        self._latest = _Latest(weights.tobytes(), self.result(weights), False)
        self.bench.cost = cost

    def score(self, weights: Floats) -> Score:
        result = self.result(weights)
        if self.classes is None:
            return Score(self._loss_of(result) / self.rows, None, self.rows)
        verdicts = self.verdicts(weights)
        loss = float(np.mean(verdicts == BAD)) if self.by_verdicts else self._loss_of(result) / self.rows
        return Score(loss, float(np.mean(verdicts == GOOD)), self.rows)

    def verdicts(self, weights: Floats) -> Indices:
        """The teacher's grade for each row's answer. With no teacher, the row's own class is the one good answer."""
        assert self.classes
        answers = self.classes.decide(self.result(weights).outputs)
        teacher, questions = self.examples.teacher, self.examples.questions
        if teacher is None or questions is None:
            return np.where(answers == self.examples.answers, GOOD, BAD)
        verdicts = np.empty(self.rows, np.int64)
        for row, answer in enumerate(answers):
            inputs = {name: column[row] for name, column in questions.items()}
            verdict = teacher(inputs if len(inputs) > 1 else next(iter(inputs.values())), self.classes.labels[answer])
            if not (isinstance(verdict, str | bool | np.bool_) and verdict in _VERDICTS):
                raise OptionError(f"The teacher must answer 'good', 'bad', 'neutral', True or False, not {verdict!r}.")
            verdicts[row] = _VERDICTS[verdict]
        return verdicts

    def on(self, rows: Indices) -> Problem:
        """The same for some of the rows."""
        return Problem(self.bench, self.examples.at(rows), self.classes, self.decay, self.by_verdicts)

    def _loss_of(self, result: Result) -> float:
        assert result.loss is not None
        return result.loss

    def _with_decay(self, result: Result, weights: Floats) -> float:
        loss = self._loss_of(result) + self.penalty(weights)
        return loss if isfinite(loss) else inf
