"""A tape's values at one point, in Arb's 128-bit ball arithmetic. Slow, but with none of float64's rounding noise."""

import math
import operator
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from flint import arb, ctx

from neurocomp.arrays import Floats
from neurocomp.ball.decimals import is_short
from neurocomp.ball.intervals import Intervals
from neurocomp.ball.tape import Stage, Tape

BITS = 128
Arb = Any


def _sigmoid(x: Arb) -> Arb:
    return 1 / (1 + (-x).exp())


def _power(base: Arb, exponent: Arb) -> Arb:
    if exponent.is_exact() and exponent.is_integer() and abs(exponent) < 2**30:
        return base ** int(exponent.unique_fmpz())
    return base if base.is_zero() and exponent > 0 else base**exponent


_UNARY: dict[str, Callable[[Arb], Arb]] = {
    **{name: getattr(arb, name) for name in ("sqrt", "exp", "log", "sin", "cos", "atan", "tanh", "erf")},
    "negate": operator.neg,
    "abs": abs,
    "square": lambda x: x * x,
    "log_of_base": lambda x: x if x.is_zero() else x.log(),
    "softplus": lambda x: x.exp().log1p(),
    "sigmoid": _sigmoid,
    "bell": lambda x: _sigmoid(x) * _sigmoid(-x),
    "tilt": lambda x: (x / 2).tanh(),
}
OPERATIONS: dict[str, Callable[[Arb, Arb], Arb]] = {
    **{name: lambda x, _, function=function: function(x) for name, function in _UNARY.items()},
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": _power,
    "max": arb.max,
    "min": arb.min,
    "shift": lambda a, b: a.max(b).mid(),
    "above": lambda a, b: arb(1) if a > b else arb(0) if a <= b else arb(0.5, 0.5) + 0 * (a + b),
    "jump": lambda a, b: arb(0) if a > b or a < b else arb.nan(),
}


@contextmanager
def precision() -> Iterator[None]:
    before, ctx.prec = ctx.prec, BITS
    try:
        yield
    finally:
        ctx.prec = before


def written(number: float, shortened: Container[float] = ()) -> Arb:
    """What a float stands for. See `neurocomp.ball.decimals`."""
    if is_short(number) and abs(number) not in shortened:
        return arb(repr(number))
    return arb(number, max(math.ulp(number) / 2, math.ulp(0)))


def rows_of_values(tape: Tape, point: Floats, table: Floats, shortened: Container[float]) -> Iterator[list[Arb]]:
    """Call it with `precision`."""
    first_result = tape.size - len(tape.primitives)
    count = int(tape.stages[Stage.LATCH])
    operations = [
        (first_result + index, OPERATIONS[primitive], a, b)
        for index, (primitive, (a, b)) in enumerate(zip(tape.primitives[:count], tape.operands.tolist(), strict=False))
    ]
    slots: list[Arb] = [None] * tape.size
    slots[: len(point)] = map(arb, point.tolist())
    slots[first_result - len(tape.constants) : first_result] = (
        written(each, shortened) for each in tape.constants.tolist()
    )
    for row in table.tolist():
        slots[len(point) : len(point) + len(row)] = map(written, row)
        for slot, function, a, b in operations:
            slots[slot] = function(slots[a], slots[b])
        yield [slots[slot] for slot in tape.values.tolist()]


def summed(rows: Iterator[list[Arb]]) -> list[Arb]:
    totals = next(rows)
    for row in rows:
        totals = list(map(operator.add, totals, row))
    return totals


def as_intervals(values: Iterable[Arb]) -> Intervals:
    ends = np.array([(_below(value), -_below(-value)) for value in values])
    ends[~np.isfinite(ends).all(1)] = np.nan
    return Intervals(ends[:, 0], ends[:, 1])


def _below(value: Arb) -> float:
    end = float(value.lower()) if value.is_finite() else math.nan
    while math.isfinite(end) and not arb(end) <= value:
        end = math.nextafter(end, -math.inf)
    return end
