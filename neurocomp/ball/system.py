"""A system b(x) = 0: a circuit's outputs, or the gradient of its loss, as a function of the unknowns.

b and its Jacobian come from the circuit's duals. For outputs, the backward cycle is fed each unit vector in turn; for a
gradient, the back-back cycle is.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from neurocomp import limits
from neurocomp.arrays import Floats, Indices
from neurocomp.ball.decimals import shortened
from neurocomp.ball.evaluation import Evaluation
from neurocomp.ball.intervals import Intervals
from neurocomp.ball.tape import Stage, Tape, record
from neurocomp.ball.unknowns import Unknowns
from neurocomp.circuit.builder import Builder
from neurocomp.circuit.circuit import Circuit, joined
from neurocomp.circuit.dual import dual

_POISON = Intervals.exactly(np.nan)
_tapes: WeakKeyDictionary[Circuit, dict[object, Tape]] = WeakKeyDictionary()


class Enclosure(NamedTuple):
    """What is known on each of some boxes."""

    loss: Intervals
    """[box]; for a system of outputs it is 0."""
    value: Intervals
    """[box, equation]"""
    jacobian: Intervals
    """[box, direction, unknown], which is [box, equation, unknown] for the unit vectors."""


class System:
    def __init__(
        self,
        circuit: Circuit,
        unknowns: Unknowns,
        rows: Mapping[str, Floats] | None = None,
        *,
        is_gradient: bool,
        decay: float = 0.0,
    ) -> None:
        """`rows` holds the sources that have a value for each row. A loss is summed over them; outputs are not."""
        self.circuit, self.unknowns, self.rows, self.is_gradient = circuit, unknowns, dict(rows or {}), is_gradient
        self.size, self.decay = unknowns.size, decay
        self._shortened = shortened(circuit.text)
        key = (tuple(unknowns.shapes), tuple(self.rows), is_gradient)
        if key not in (known := _tapes.setdefault(circuit, {})):
            known[key] = _tape(circuit, *key)
        self._parts = [Evaluation(known[key], table_of(self.rows), summed=is_gradient)]
        if decay:
            self._parts.append(Evaluation(_decay_tape(self.size, decay)))
        self.cost = sum(part.cost for part in self._parts)

    @property
    def has_thresholds(self) -> bool:
        """Whether the loss may jump: its gradient then holds the slope of a threshold."""
        tape = self._parts[0].tape
        return "jump" in tape.primitives[: tape.stages[Stage.LATCH]]

    def values(self, boxes: Intervals) -> Enclosure:
        """Without the Jacobian."""
        return self.along(boxes, None)

    def linearised(self, boxes: Intervals, *, strict: bool = True) -> Enclosure:
        return self.along(boxes, np.eye(self._parts[0].tape.directions), strict=strict)

    def along(self, boxes: Intervals, directions: Floats | None, *, strict: bool = True) -> Enclosure:
        values, slopes = self._parts[0](boxes, directions, strict=strict)
        for part in self._parts[1:]:
            more_values, more_slopes = part(boxes, directions)
            values, slopes = values + more_values, slopes + more_slopes
        # A slope can look harmless where its function does not exist: that of log(x) is 1 / x.
        if (is_poisoned := values.is_poisoned()).any():
            slopes[is_poisoned] = _POISON
            if self.is_gradient:
                values[np.isnan(values.low[:, 0])] = _POISON
        return self._enclosure(values, slopes)

    def at(self, point: Floats, *, precisely: bool = False) -> tuple[Intervals, Intervals]:
        """The loss and b at one point; `precisely` works in 128 bits."""
        if not precisely:
            loss, value, _ = self.values(Intervals.exactly(point[None]))
            return loss[0], value[0]
        from neurocomp.ball import precise

        with precise.precision():
            rows = (
                row
                for part in self._parts
                for row in precise.rows_of_values(part.tape, point, part.table, self._shortened)
            )
            results = precise.summed(rows) if self.is_gradient else [value for row in rows for value in row]
            values = precise.as_intervals(results)[None]
        loss, value, _ = self._enclosure(values, values)
        return loss[0], value[0]

    def _enclosure(self, values: Intervals, slopes: Intervals) -> Enclosure:
        if self.is_gradient:
            return Enclosure(values[:, 0], values[:, 1:], slopes)
        return Enclosure(Intervals.exactly(np.zeros(len(values))), values, slopes)


def table_of(rows: Mapping[str, Floats]) -> Floats:
    columns = [values.reshape(len(values), -1) for values in rows.values()]
    return np.concatenate(columns, axis=1) if columns else np.empty((1, 0))


def automata_of(circuit: Circuit, names: tuple[str, ...]) -> Indices:
    return np.concatenate([circuit.sources[name].automata.ravel() for name in names])


def _tape(circuit: Circuit, unknowns: tuple[str, ...], varying: tuple[str, ...], is_gradient: bool) -> Tape:
    limits.require_within(len(circuit.graph), limits.PROVED_AUTOMATA, "automata in a proof")
    whole = dual(dual(circuit, unknowns) if is_gradient else circuit, unknowns, fed=True)
    if is_gradient:
        values = [whole.wires[str(circuit.objective)], *whole.duals[0].derivatives.values()]
    else:
        values = [whole.wires[name] for name in circuit.outputs]
    last = whole.duals[-1]
    variables, directions = automata_of(whole, unknowns + varying), automata_of(whole, tuple(last.feeds.values()))
    return record(whole, variables, directions, joined(values), joined(last.derivatives.values()))


@lru_cache(maxsize=8)
def _decay_tape(size: int, decay: float) -> Tape:
    """The decay counts once for a whole table, so it is a circuit of its own."""
    builder = Builder()
    builder.loss("penalty", builder.sum(builder.param("x", size) ** 2) * decay / 2)
    return _tape(builder.build(), ("x",), (), True)
