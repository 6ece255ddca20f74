"""Converters: automata that compute a simple function of one or two tokens."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from inspect import signature
from typing import Any

import numpy as np

from neurocomp.circuit.formula import Formula
from neurocomp.circuit.operations import ARRAYS
from neurocomp.circuit.terms import Term
from neurocomp.errors import CircuitError


@dataclass(frozen=True, eq=False)
class Converter:
    """A named formula. Call it on signals, on terms (inside another converter) or on plain numbers."""

    name: str
    formula: Formula
    parent: tuple[Converter, int] | None = None
    """For a partial derivative: of which converter, and for which port."""
    opaque: bool = False
    """The dual sends no signal through it."""

    @property
    def arity(self) -> int:
        return self.formula.arity

    @cached_property
    def partials(self) -> tuple[Converter, ...]:
        marks = ["'"] if self.arity == 1 else ["'₁", "'₂"]
        return tuple(
            Converter(self.name + mark, self.formula.partial(port), (self, port)) for port, mark in enumerate(marks)
        )

    @cached_property
    def undeclared(self) -> Converter:
        """This converter as it would be if no derivative had been declared by hand."""
        if self.parent:
            parent, port = self.parent
            return parent.undeclared.partials[port]
        formula = self.formula.undeclared()
        return self if formula == self.formula else Converter(self.name, formula)

    def __call__(self, *operands: Any) -> Any:
        if len(operands) != self.arity:
            raise CircuitError(
                f"'{self.name}' takes {self.arity} argument{'s' * (self.arity > 1)}, not {len(operands)}."
            )
        for operand in operands:
            if hasattr(operand, "convert"):
                return operand.convert(self, *operands)
        arrays = np.broadcast_arrays(*(np.asarray(operand, np.float64) for operand in operands))
        with np.errstate(all="ignore"):
            return np.full(arrays[0].shape, self.formula.evaluate(ARRAYS, arrays))[()]


def define(
    name: str, function: Callable[..., Any], derivative: Callable[..., Any] | None = None, *, arity: int | None = None
) -> Converter:
    """A converter from a function of terms. `derivative` gives its slope, or a pair of slopes for two arguments."""
    if arity is None:
        # NumPy's functions have `nin`.
        known = getattr(function, "nin", None) or getattr(function, "arity", None)
        arity = known or len(signature(function).parameters)
    if arity not in (1, 2):
        raise CircuitError(f"Converter '{name}' has {arity} arguments; a converter takes one or two.")

    def value(*arguments: Term) -> Any:
        if derivative is None:
            return function(*arguments)
        declared = derivative(*arguments)
        slopes = declared if isinstance(declared, tuple | list) else [declared]
        if len(slopes) != arity:
            raise CircuitError(f"The derivative of '{name}' must give one slope for each of its {arity} argument(s).")
        return Term("declared", function(*arguments), *arguments, *slopes)

    return Converter(name, Formula.trace(value, arity))


def _primitive(name: str, arity: int = 1) -> Converter:
    return define(name, lambda *arguments: Term(name, *arguments), arity=arity)


@lru_cache(maxsize=1024)
def constant_power(exponent: float, worked_out: Formula | None = None) -> Converter:
    """If the exponent was `worked_out`, as 1/3 is, the converter keeps those steps."""
    if worked_out and worked_out.steps[-1].primitive != "constant":
        return define(f"^{exponent:g}", lambda x: x ** worked_out.substitute([]))
    return define(f"^{exponent:g}", lambda x: x**exponent)


BUILT_IN: dict[str, Converter] = {
    converter.name: converter
    for converter in (
        *map(_primitive, ("sigmoid", "tanh", "softplus", "exp", "log", "sqrt", "sin", "cos", "atan", "abs")),
        define("relu", lambda x: Term("max", 0, x)),
        define("step", lambda x: Term("above", x, 0)),
        _primitive("max", 2),
        _primitive("min", 2),
    )
}
MULTIPLY = _primitive("multiply", 2)
DIVIDE = _primitive("divide", 2)
POWER = _primitive("power", 2)
# The maximum by which softmax and logsumexp shift. They do not depend on the shift, so it needs no derivative.
SHIFT = Converter("shift", BUILT_IN["max"].formula, opaque=True)
