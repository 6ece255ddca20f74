"""What each automaton held in a pass, for the diagram and the viewer to show."""

from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.graph import Wires
from neurocomp.circuit.operations import ARRAYS
from neurocomp.engines.inspection import snapshots
from neurocomp.engines.result import Stage
from neurocomp.hardware.arithmetic import Arithmetic


class Readings(NamedTuple):
    """One row's, by automaton."""

    values: Floats
    mishaps: Indices
    arithmetic: Arithmetic

    def read(self, wires: Wires) -> Floats:
        """Negated where a sign says so, as the machine negates."""
        values = self.values[wires.automata]
        if not (wires.signs < 0).any():
            return values
        with np.errstate(all="ignore"):
            return np.where(wires.signs < 0, self.arithmetic.negate(values).value, values)


def readings(stage: Stage, rows: range) -> list[Readings]:
    arithmetic = Arithmetic(stage.task.machine.number_format, ARRAYS)
    found = []
    for first, values, mishaps in snapshots(stage._replace(page=stage.page._replace(rows=rows.stop))):
        for column in range(max(rows.start - first, 0), values.shape[1]):
            found.append(Readings(values[:, column].copy(), mishaps[:, column].copy(), arithmetic))
    return found
