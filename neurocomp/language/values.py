"""The values of expressions, and what may stand where."""

from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.builder import Builder
from neurocomp.circuit.signal import Signal
from neurocomp.circuit.terms import Term
from neurocomp.errors import CircuitError

Value = Any
"""A float, a signal, a term (inside a converter), a list or tuple of those, a keyword, or a part of an index."""


class Keyword(NamedTuple):
    name: str
    value: Value


class Values:
    """Turns values into what an operation needs."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder

    def signal(self, value: Value) -> Signal:
        parts = value if isinstance(value, list | tuple) else [value]
        if any(isinstance(part, Term) for part in parts):
            raise CircuitError("A converter works on single numbers, so its argument cannot be used as an array.")
        if any(part is None for part in parts):
            raise CircuitError("None can stand only in an index, where it adds an axis.")
        return self._builder.signal(value)

    def constant(self, value: Value, subject: str) -> Floats:
        if isinstance(value, float):
            return np.asarray(value)
        numbers = None if isinstance(value, Term) else self.signal(value).constant
        if numbers is None:
            raise CircuitError(f"{subject} must be a constant, but this depends on an input, a target or a param.")
        return numbers

    def term(self, value: Value) -> Term | float:
        if isinstance(value, Term):
            return value
        number = self.constant(value, "In a converter, a value other than its arguments")
        if number.ndim:
            raise CircuitError(f"A converter works on single numbers, but this has the shape {list(number.shape)}.")
        return value if isinstance(value, float) else value.assembly.known.term(int(value.cells))

    def wholes(self, value: Value, subject: str) -> Indices:
        numbers = self.constant(value, subject)
        if (wrong := numbers[numbers != np.rint(numbers)]).size:
            raise CircuitError(f"{subject} must be a whole number, not {wrong[0]}. To round a quotient down, use //.")
        if (wrong := numbers[abs(numbers) > 2**53]).size:
            raise CircuitError(f"{subject} cannot be as large as {wrong[0]:g}.")
        return numbers.astype(np.int64)

    def whole(self, value: Value, subject: str) -> int:
        if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
            return int(value)
        numbers = self.wholes(value, subject)
        if numbers.ndim:
            raise CircuitError(f"{subject} must be a single number, but this has the shape {list(numbers.shape)}.")
        return int(numbers)

    def shape(self, sizes: list[Value]) -> tuple[int, ...]:
        """From ``2, 3``, ``(2, 3)`` or ``[2, 3]``."""
        if len(sizes) == 1 and not isinstance(sizes[0], float):
            return tuple(self.wholes(sizes[0], "A size").ravel().tolist())
        return tuple(self.whole(size, "A size") for size in sizes)

    def index(self, parts: list[Value]) -> tuple[Any, ...]:
        def converted(part: Value) -> Any:
            if part is None or part is Ellipsis or isinstance(part, slice):
                return part
            return (self.whole if isinstance(part, float) else self.wholes)(part, "An index")

        return tuple(map(converted, parts))


def finite(number: float) -> float:
    if not isfinite(number):
        raise CircuitError("This number is too large for float64, whose largest is about 1.8e308.")
    return number
