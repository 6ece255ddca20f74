"""What a check finds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from importlib import import_module
from typing import Any, NamedTuple

from neurocomp import display
from neurocomp.arrays import Floats


class Verdict(StrEnum):
    RIGHT = "right"
    ROUNDING = "rounding"
    KINK = "kink"
    OVERFLOW = "overflow"
    NOT_FINITE = "not finite"
    WRONG = "wrong"

    @property
    def passes(self) -> bool:
        return self in (Verdict.RIGHT, Verdict.ROUNDING, Verdict.KINK)


class Comparison(NamedTuple):
    quantity: str
    order: int
    formula: str | None
    """The analytic formula, if it is short."""
    exact: float
    machine: float
    error: float
    """Relative to the exact value or, along a direction, to the typical size of such a sum."""
    verdict: Verdict


class Fault(NamedTuple):
    kind: str
    """rule, wire, automaton, overflow or not finite."""
    culprit: str
    """The converter's name for a rule; otherwise the wire's or the automaton's."""
    line: int
    """In the circuit file, or 0."""
    message: str


class Kink(NamedTuple):
    """The first of `occurrences` in one bank."""

    automaton: str
    converter: str
    line: int
    row: int
    occurrences: int
    by_rounding: bool
    """The exact operands are not at the kink, but the machine's rounded ones have reached or passed it."""


class Grade(StrEnum):
    RIGHT = "right"
    FOLLOWS = "follows"
    WRONG = "wrong"


class Mark(NamedTuple):
    line: int
    quantity: str
    written: str
    exact: Floats
    grade: Grade
    remark: str


class Marking(NamedTuple):
    file: str
    marks: Sequence[Mark]
    skipped: Sequence[int] = ()
    """The lines of plain text, which state nothing."""
    error: str | None = None
    """Why the file could not be marked, if it is one of several."""

    @property
    def passed(self) -> bool:
        return self.error is None and not self.graded(Grade.WRONG)

    def graded(self, grade: Grade) -> list[Mark]:
        return [mark for mark in self.marks if mark.grade == grade]


@dataclass(frozen=True, repr=False)
class Check:
    circuit: str
    format: str
    method: str | None = None
    """symbolic or directional; None if only people's working was marked."""
    comparisons: Sequence[Comparison] = ()
    faults: Sequence[Fault] = ()
    kinks: Sequence[Kink] = ()
    rounding: Mapping[str, float] = field(default_factory=dict)
    """For the gradient and back-back: the largest rounding error, as a share of the largest entry."""
    steps: Sequence[tuple[str, str]] = ()
    """The intermediate derivatives that the formulas use: name and formula."""
    rows: int | None = None
    notes: Sequence[str] = ()
    markings: Sequence[Marking] = ()

    @property
    def derivatives_pass(self) -> bool:
        return not self.faults and all(each.verdict.passes for each in self.comparisons)

    @property
    def passed(self) -> bool:
        return self.derivatives_pass and all(marking.passed for marking in self.markings)

    def to_json(self) -> dict[str, Any]:
        markings = [
            {**marking._asdict(), "passed": marking.passed, **{g.value: len(marking.graded(g)) for g in Grade}}
            for marking in self.markings
        ]
        return {"passed": self.passed, **vars(self), "steps": dict(self.steps), "markings": markings}

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return str(import_module("neurocomp.views.check_report").check_report(self))

    def _repr_html_(self) -> str:
        return display.html(self)
