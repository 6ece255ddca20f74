"""The values that each bank takes in a run, and how often they do not fit the format."""

from typing import NamedTuple

import numpy as np

from neurocomp.engines.inspection import snapshots
from neurocomp.engines.mishaps import own_mishaps
from neurocomp.engines.result import Result, Stage
from neurocomp.hardware.arithmetic import Mishap

BankKey = tuple[str, str, str]
"""(cycle, name, kind)"""


class Span(NamedTuple):
    low: float
    high: float
    smallest: float
    """The least magnitude that is not zero; infinite if there is none."""
    overflows: int
    underflows: int

    def joined(self, other: "Span") -> "Span":
        ends = min(self.low, other.low), max(self.high, other.high), min(self.smallest, other.smallest)
        return Span(*ends, self.overflows + other.overflows, self.underflows + other.underflows)


def spans(result: Result) -> dict[BankKey, Span]:
    """Over all rows of all passes."""
    found: dict[BankKey, Span] = {}
    for stage in result.stages:
        banks = zip(stage.task.circuit.graph.banks, _spans_of_a_pass(stage), strict=True)
        # A latch is made with the dual that reads it, but belongs to its converter's cycle.
        for bank, span in sorted(banks, key=lambda pair: pair[0].cycle):
            key = (stage.task.cycle_name(bank.cycle), bank.name, bank.kind.word)
            found[key] = found[key].joined(span) if key in found else span
    return found


def integer_bits(low: float, high: float) -> int:
    """The least M for which -2 ** (M - 1) <= low and high < 2 ** (M - 1)."""
    exponents = np.frexp([max(high, 0.5), max(np.nextafter(-low, 0), 0.5)])[1]
    return 1 + int(exponents.max())


def _spans_of_a_pass(stage: Stage) -> list[Span]:
    graph = stage.task.circuit.graph
    low, high, smallest = (np.full(len(graph), start) for start in (np.inf, -np.inf, np.inf))
    overflows, underflows = np.zeros((2, len(graph)), np.int64)
    for snapshot in snapshots(stage):
        values = snapshot.values
        np.fmin(low, np.fmin.reduce(values, axis=1), out=low)
        np.fmax(high, np.fmax.reduce(values, axis=1), out=high)
        np.fmin(smallest, np.where(values == 0, np.inf, np.abs(values)).min(axis=1), out=smallest)
        if snapshot.mishaps.any():
            overflows += own_mishaps(graph, snapshot, Mishap.OVERFLOW).sum(axis=1)
            underflows += own_mishaps(graph, snapshot, Mishap.UNDERFLOW).sum(axis=1)
    folds = ((np.minimum, low), (np.maximum, high), (np.minimum, smallest), (np.add, overflows), (np.add, underflows))
    return list(map(Span, *(fold.reduceat(column, graph.bank_starts[:-1]).tolist() for fold, column in folds)))
