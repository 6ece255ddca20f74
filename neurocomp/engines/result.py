"""What a run gives back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from neurocomp import display
from neurocomp.arrays import Floats
from neurocomp.engines.job import Page, Pass, Task
from neurocomp.hardware.arithmetic import Mishap


class Ticks(NamedTuple):
    """Each cycle's ticks for one row alone (None if it did not run), and the total for the whole run."""

    forward: int
    backward: int | None
    back_back: int | None
    update: int | None
    total: int


class Incident(NamedTuple):
    """Where and when something went wrong. The tick counts from the start of the run."""

    automaton: str
    cycle: str
    row: int
    tick: int
    line: int


class Stage(NamedTuple):
    """One pass within a run. A page's back-back takes two, and the update cycle is one more."""

    task: Task
    page: Page
    outcome: Pass


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Ticks and incidents are worked out when first read, so a loop that wants only numbers does not pay for them."""

    outputs: Mapping[str, Floats]
    loss: float | None
    derivatives: Sequence[Mapping[str, Floats]]
    """What each dual cycle gave."""
    updated: Mapping[str, Floats]
    """The parameters after the update cycle, if it ran."""
    wires: Mapping[str, Floats]
    """The values that the emulator was asked to watch."""
    rows: int | None
    """None for one row that was given without an axis of rows."""
    engine: str
    stages: Sequence[Stage]

    def __repr__(self) -> str:
        held = [
            f"{name} {list(getattr(self, name))}"
            for name in ("outputs", "gradient", "back_back")
            if getattr(self, name)
        ]
        return f"<Result of {self.rows or 1:,} row{'s' * ((self.rows or 1) > 1)}: loss {self.loss}, {', '.join(held)}>"

    @property
    def gradient(self) -> Mapping[str, Floats]:
        return self.derivatives[0] if self.derivatives else {}

    @property
    def back_back(self) -> Mapping[str, Floats]:
        return self.derivatives[1] if len(self.derivatives) > 1 else {}

    @property
    def automata(self) -> dict[str, dict[str, int]]:
        """cycle -> kind -> count"""
        return {
            stage.task.cycle_name(cycle): dict(counts)
            for stage in self.stages
            for cycle, counts in enumerate(stage.task.circuit.counts.values())
        }

    @cached_property
    def ticks(self) -> Ticks:
        fullest = {stage.task.is_update: stage for stage in self.stages}.values()
        cycles = {
            s.task.cycle_name(cycle): ticks for s in fullest for cycle, ticks in enumerate(s.outcome.cycle_ticks())
        }
        total = sum(stage.outcome.total_ticks() for stage in self.stages)
        return Ticks(cycles["forward"], cycles.get("backward"), cycles.get("back_back"), cycles.get("update"), total)

    @property
    def overflows(self) -> int:
        return sum(stage.outcome.overflows for stage in self.stages)

    @property
    def finite(self) -> bool:
        """Whether every value in the machine, and every sum over the page, was finite."""
        sums = [np.asarray(self.loss or 0.0), *(total for each in self.derivatives for total in each.values())]
        return all(stage.outcome.finite for stage in self.stages) and all(np.isfinite(total).all() for total in sums)

    @cached_property
    def first_not_finite(self) -> Incident | None:
        return next(self._incidents(Mishap.NOT_FINITE), None)

    def overflow_incidents(self) -> Iterator[Incident]:
        """Every overflow: pass by pass, row by row, and in the order of the ticks within a row."""
        return self._incidents(Mishap.OVERFLOW)

    def _repr_html_(self) -> str:
        return display.html(self)

    def _incidents(self, mishap: Mishap) -> Iterator[Incident]:
        for index, stage in enumerate(self.stages):
            graph = stage.task.circuit.graph
            for row, automata, mishaps in stage.outcome.flagged(mishap):
                if len(automata := automata[mishaps & mishap != 0]):
                    start = sum(earlier.outcome.total_ticks() for earlier in self.stages[:index])
                    ticks = stage.outcome.firing_ticks(row)[automata] + start
                    for tick, automaton in sorted(zip(ticks.tolist(), automata.tolist(), strict=True)):
                        bank = graph.bank_of(automaton)
                        yield Incident(
                            graph.name_of(automaton), stage.task.cycle_name(bank.cycle), row, tick, bank.line
                        )
