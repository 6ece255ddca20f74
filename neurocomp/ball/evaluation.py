"""Running a tape on boxes, in outward-rounded interval arithmetic."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.ball import kernel
from neurocomp.ball.intervals import Intervals
from neurocomp.ball.tape import Recorder, Stage, Tape
from neurocomp.circuit.formula import Formula
from neurocomp.errors import OptionError

NO_TABLE = np.empty((1, 0))
_LANES = 128
_WORKSPACE = 2**21
"""How many intervals to keep for all lanes together, if the tape is so long that it matters."""
_SPELL = 2**29
"""Operations in one call of the kernel, which Ctrl-C cannot interrupt."""
_CODES = {name: code for code, name in enumerate(kernel.OPERATIONS)}


class Evaluation:
    """A tape and a table with a column for each of its columns. Results are sums over the rows, or one for each."""

    def __init__(self, tape: Tape, table: Floats = NO_TABLE, *, summed: bool = True) -> None:
        _require_ordinary_rounding()
        self.tape, self.table, self.summed = tape, table, summed
        self.cost = int(tape.stages[Stage.LATCH]) * len(table)
        """Operations for the values on one box."""
        codes = np.array([_CODES[name] for name in tape.primitives], np.int64)
        self._code = np.column_stack([codes, tape.operands, np.arange(tape.size - len(codes), tape.size)])
        self._table, self._constants = _stacked(Intervals.written(table)), _stacked(Intervals.written(tape.constants))
        self._lanes = max(1, min(_LANES, _WORKSPACE // tape.size))
        self._no_directions = np.empty((0, tape.directions))

    def __call__(
        self, boxes: Intervals, directions: Floats | None = None, *, strict: bool = True
    ) -> tuple[Intervals, Intervals]:
        """The values [box, value] and the slopes [box, direction, slope]. Unsummed rows give more of each.

        Unless it is `strict`, a threshold has the slope 0, as in the machine, and the result proves nothing.
        """
        tape, count, rows = self.tape, len(boxes), len(self.table)
        most = 1 + _SPELL // (1 + count * rows * tape.size)
        if directions is not None and self.summed and len(directions) > most:
            parts = [self(boxes, directions[at : at + most], strict=strict) for at in range(0, len(directions), most)]
            lows, highs = [slopes.low for _, slopes in parts], [slopes.high for _, slopes in parts]
            return parts[0][0], Intervals(np.concatenate(lows, 1), np.concatenate(highs, 1))
        directions = self._no_directions if directions is None else np.ascontiguousarray(directions)
        group, values = rows if self.summed else 1, len(tape.values)
        low, high = np.empty((2, tape.size + 1, max(1, min(self._lanes, count * rows))))
        sums = np.zeros((2, count * rows // group, values + len(directions) * len(tape.slopes)))
        arrays = (tape.stages, tape.values, tape.slopes, _stacked(boxes), self._table, directions, self._constants)
        kernel.run(self._code, *arrays, group, strict, low, high, sums)
        return (
            Intervals(*sums[..., :values].reshape(2, count, rows // group * values)),
            Intervals(*sums[..., values:].reshape(2, count, rows // group * len(directions), len(tape.slopes))),
        )


def enclose_formula(formula: Formula, arguments: Sequence[Intervals]) -> Intervals:
    """A converter's formula, or one of its partial derivatives, on arrays of intervals."""
    recorder = Recorder(formula.arity, 0)
    tape = recorder.tape([recorder.formula(formula.undeclared(), range(formula.arity))])
    ends = np.array(np.broadcast_arrays(*(each.low for each in arguments), *(each.high for each in arguments)), float)
    low, high = ends.reshape(2, formula.arity, -1).swapaxes(1, 2)
    boxes = Intervals(low, high).where(np.isfinite(low) & np.isfinite(high), Intervals.exactly(np.nan))
    return Evaluation(tape)(boxes)[0].reshape(*ends.shape[1:])


def _stacked(intervals: Intervals) -> Floats:
    return np.array((intervals.low, intervals.high), order="C")


def _require_ordinary_rounding(one: float = 1.0, least: float = 5e-324) -> None:
    # The numbers are arguments, so that Python does not work the tests out in advance.
    if not (one + 2.0**-60 == one - 2.0**-60 and least * 2 > 0):
        raise OptionError(
            "A library in this process has changed how the processor rounds, so nothing can be proved here. "
            "Interval libraries and those built with -ffast-math do that; run the proof in a process without them."
        )
