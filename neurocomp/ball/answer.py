"""What `solve` and `minimize` give back."""

from __future__ import annotations

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal, NamedTuple

from neurocomp import display
from neurocomp.arrays import Floats
from neurocomp.ball.balls import Ball
from neurocomp.ball.intervals import Intervals
from neurocomp.ball.unknowns import Unknowns

PROVED, UNDECIDED, UNCERTIFIED = "proved", "undecided", "uncertified"
Scope = Literal["local", "box", "ball"]
Named = dict[str, Floats]


class Solution(NamedTuple):
    centre: Named
    radius: Named | None
    """A bound on each coordinate's error; None if there is no proof."""
    kind: str | None = None
    """For a stationary point: minimum, maximum, saddle or unknown."""
    on_boundary: bool = False
    """It reaches the boundary of the box that was searched."""


class Step(NamedTuple):
    """One ball of the pure method."""

    ball: Ball
    ratio: float | None = None
    """The λ of the operator that was applied to its centre."""
    newton: Ball | None = None


class Fit(NamedTuple):
    """The usual statistics of a least-squares fit. They are estimates, and no part of the proof."""

    deviation: Named
    residual_deviation: float
    degrees_of_freedom: int


@dataclass(frozen=True, repr=False)
class Answer:
    task: Literal["zero", "stationary point", "minimum"]
    scope: Scope
    unknowns: Unknowns
    status: str
    """proved, undecided or uncertified. An empty list of solutions can be proved too."""
    solutions: list[Solution] = field(default_factory=list)
    minimum: tuple[float, float] | None = None
    reason: str | None = None
    """Why the proof is not complete."""
    stopped_at: Named | None = None
    """Where the steps from a start ended, if that is no solution."""
    box: Intervals | None = None
    undecided: Intervals | None = None
    """Boxes around the parts of the box about which nothing is known."""
    cells: int | None = None
    steps: list[Step] = field(default_factory=list)
    bits: int = 53
    fit: Fit | None = None

    @property
    def proved(self) -> bool:
        return self.status == PROVED

    def to_json(self) -> dict[str, Any]:
        named = self.unknowns.named
        document: dict[str, Any] = {
            "status": self.status,
            "solutions": [_present(each._asdict(), "radius") for each in self.solutions],
            "minimum": self.minimum,
            "scope": self.scope,
            "reason": self.reason,
            "stopped_at": self.stopped_at,
            "cells": self.cells,
            "bits": self.bits,
            "fit": self.fit and self.fit._asdict(),
        }
        if self.undecided is not None:
            ends = zip(self.undecided.low, self.undecided.high, strict=True)
            document["undecided"] = [{"low": named(low), "high": named(high)} for low, high in ends]
        if self.steps:
            document["balls"] = [
                {"centre": named(ball.mid), "radius": ball.rad, "lambda": ratio} for ball, ratio, _ in self.steps
            ]
        return _present(document, *["minimum"] * (self.task == "minimum"))

    def _repr_html_(self) -> str:
        return display.html(self)

    def __repr__(self) -> str:
        # The views lie above this package, so they are looked up only when wanted.
        return str(import_module("neurocomp.views.proof_report").proof_report(self))


def _present(document: dict[str, Any], *always: str) -> dict[str, Any]:
    return {key: _plain(value) for key, value in document.items() if value is not None or key in always}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value
