"""The rows to learn from, and their division into estimation, validation and test sets."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.errors import OptionError
from neurocomp.learn.coding import Label

Teacher = Callable[[Any, Label], Any]
"""(a row's inputs, the class that the network answered) -> "good", "bad" or "neutral"; True and False will do."""


class Stream(IntEnum):
    """Each use of chance draws from its own stream of the seed."""

    TEST = 1
    VALIDATION = 2
    FOLDS = 3
    EPOCH = 4


@dataclass(frozen=True)
class Examples:
    values: Mapping[str, Floats]
    """By source, with a leading axis of rows. Empty for a circuit that learns its own example."""
    answers: Indices | None = None
    """Each row's class."""
    teacher: Teacher | None = None
    questions: Mapping[str, Floats] | None = None
    """What the teacher is shown: the inputs in the user's units."""

    def __len__(self) -> int:
        return len(next(iter(self.values.values()), [None]))

    def at(self, rows: Indices) -> Examples:
        return replace(
            self,
            values={name: column[rows] for name, column in self.values.items()},
            answers=None if self.answers is None else self.answers[rows],
            questions=self.questions and {name: column[rows] for name, column in self.questions.items()},
        )


class Split(NamedTuple):
    """Numbers of rows."""

    estimation: Indices
    validation: Indices
    test: Indices


def recommended_share(weights: int) -> float:
    """The validation share that is best for early stopping in the limit of many rows (Amari and others, 1997)."""
    return (sqrt(2 * weights - 1) - 1) / (2 * (weights - 1)) if weights > 1 else 0.5


def hold_out(examples: Examples, rows: Indices, share: float, seed: int, stream: Stream) -> tuple[Indices, Indices]:
    """The rows that are kept and those that are held out. Classes keep their proportions, and at least one row."""
    if not share:
        return rows, rows[:0]
    rng, groups = np.random.default_rng([seed, stream]), _groups(examples, rows)
    # Each row's place in a random order of its class, as a share of the class: the lowest places are held out.
    places = np.empty(len(rows))
    for group in np.unique(groups):
        members = rng.permutation(np.flatnonzero(groups == group))
        places[members] = (np.arange(len(members)) + rng.random()) / len(members)
        places[members[-1]] = np.inf
    count = min(max(1, round(share * len(rows))), int(np.isfinite(places).sum()))
    if not count:
        raise OptionError(
            f"There are too few rows to hold any out for the {stream.name.lower()} set. Give --{stream.name.lower()} 0."
        )
    order = np.argsort(places, kind="stable")
    return np.sort(rows[order[count:]]), np.sort(rows[order[:count]])


def folds_of(examples: Examples, rows: Indices, count: int, seed: int) -> Iterator[tuple[Indices, Indices]]:
    """The rows that each fold keeps and holds out. They are dealt to the folds in turn, class by class."""
    shuffled = np.random.default_rng([seed, Stream.FOLDS]).permutation(rows)
    dealt = shuffled[np.argsort(_groups(examples, shuffled), kind="stable")]
    for fold in range(count):
        yield np.setdiff1d(rows, dealt[fold::count]), np.sort(dealt[fold::count])


def _groups(examples: Examples, rows: Indices) -> Indices:
    return np.zeros(len(rows), np.int64) if examples.answers is None else examples.answers[rows]
