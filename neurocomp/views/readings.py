"""Some rows of a run, with what each automaton held in them, for the diagram and the viewer to show."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.circuit.graph import Wires
from neurocomp.circuit.operations import ARRAYS
from neurocomp.engines.inspection import snapshots
from neurocomp.engines.job import Flagged, flag_row
from neurocomp.engines.result import Result
from neurocomp.errors import OptionError
from neurocomp.hardware.arithmetic import Arithmetic


class Readings(NamedTuple):
    """One row's."""

    values: Floats
    """By automaton."""
    flagged: Flagged
    arithmetic: Arithmetic

    def read(self, wires: Wires) -> Floats:
        """Negated where a sign says so, as the machine negates."""
        values = self.values[wires.automata]
        if not (wires.signs < 0).any():
            return values
        with np.errstate(all="ignore"):
            return np.where(wires.signs < 0, self.arithmetic.negate(values).value, values)


class Excerpt:
    """Up to `count` rows of a run's last pass, which goes through every cycle. A page's back-back has one before it."""

    def __init__(self, result: Result, first: int, count: int, *, by_gradient: bool) -> None:
        """`by_gradient` says that the run was given no direction."""
        self.result, self.stage = result, result.stages[-1]
        self.circuit, self.machine = self.stage.task.circuit, self.stage.task.machine
        total = self.stage.page.rows
        if not (isinstance(first, int | np.integer) and 0 <= first < total):
            raise OptionError(f"There is no row {first!r}: the rows count from 0 to {total - 1:,}.")
        self.rows = range(first, min(first + count, total))
        # A lone row's circuit shows for itself what it is fed.
        self.by_gradient = by_gradient if len(result.stages) > 1 or not by_gradient else None

    @property
    def notes(self) -> list[str]:
        notes = [f"values in {self.machine.format}"]
        if self.stage.page.rows > 1:
            first, last = self.rows[0], self.rows[-1]
            rows = f"row {first:,}" if first == last else f"rows {first:,} to {last:,}"
            notes.append(f"{rows} of {self.stage.page.rows:,}, counting from 0")
            if first_overflow := next(self.result.overflow_incidents(), None):
                notes.append(f"the page's first overflow is in row {first_overflow.row:,}")
        return notes

    @cached_property
    def readings(self) -> list[Readings]:
        """Only these rows are run again."""
        (task, page, _), rows = self.stage, self.rows
        values = {**page.values, **{name: page.values[name][rows.start : rows.stop] for name in task.varying}}
        page = page._replace(rows=len(rows), values=values, first_row=page.first_row + rows.start)
        arithmetic = Arithmetic(self.machine.number_format, ARRAYS)
        found: list[Readings] = []
        for snapshot in snapshots(self.stage._replace(page=page)):
            for held, mishaps in zip(snapshot.values.T, snapshot.mishaps.T, strict=True):
                automata = np.flatnonzero(mishaps)
                flagged = flag_row(self.circuit.graph, rows[len(found)], automata, mishaps[automata], held)
                found.append(Readings(held.copy(), flagged, arithmetic))
        return found
