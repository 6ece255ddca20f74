"""Terms: the expressions that converters are written in."""

from __future__ import annotations

import operator
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from neurocomp.circuit.habits import Symbolic
from neurocomp.errors import CircuitError

if TYPE_CHECKING:
    from neurocomp.circuit.converters import Converter

_RATIONAL = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul, "divide": operator.truediv}


class Term(Symbolic):
    """A primitive applied to terms, an ``argument`` (`number` is its port) or a ``constant``."""

    __slots__ = ("number", "operands", "primitive")

    def __init__(self, primitive: str, *operands: Term | float, number: float = 0.0) -> None:
        self.primitive = primitive
        self.operands: tuple[Term, ...] = tuple(map(as_term, operands))
        self.number = number

    def like(self, value: Term | float) -> Term:
        return as_term(value)

    def equals(self, number: float) -> bool:
        return self.primitive == "constant" and self.number == number

    def convert(self, converter: Converter, *operands: Term | float) -> Term:
        terms = [as_term(operand) for operand in operands]
        result = converter.formula.substitute(terms)
        used = {step.number for step in converter.formula.undeclared().steps if step.primitive == "argument"}
        for port, term in enumerate(terms):
            # An operand that is ignored must still have a value, or a proof would hold outside its domain.
            if port not in used and term.operands:
                result = result * term**0
        return result

    def __add__(self, other: Term | float) -> Term:
        return Term("add", self, other)

    def __radd__(self, other: float) -> Term:
        return Term("add", other, self)

    def __sub__(self, other: Term | float) -> Term:
        return Term("subtract", self, other)

    def __rsub__(self, other: float) -> Term:
        return Term("subtract", other, self)

    def __mul__(self, other: Term | float) -> Term:
        return Term("multiply", self, other)

    def __rmul__(self, other: float) -> Term:
        return Term("multiply", other, self)

    def __truediv__(self, other: Term | float) -> Term:
        return Term("divide", self, other)

    def __rtruediv__(self, other: float) -> Term:
        return Term("divide", other, self)

    def __pow__(self, other: Term | float) -> Term:
        exponent = as_term(other)
        # The power rule would give these 0 · infinity at x = 0. A base that may have no value stays, for proofs.
        if exponent.equals(0) and not self.operands:
            return as_term(1)
        if exponent.equals(1):
            return self
        return Term("square", self) if exponent.equals(2) else Term("power", self, exponent)

    def __rpow__(self, other: float) -> Term:
        return as_term(other) ** self

    def __neg__(self) -> Term:
        return Term("negate", self)

    def __pos__(self) -> Term:
        return self

    def __abs__(self) -> Term:
        return Term("abs", self)


def exactly(primitive: str, *numbers: float) -> float | None:
    """The primitive's value, if it is surely free of rounding. Proofs rely on no other step being done in advance."""
    if primitive == "negate":
        return -numbers[0]
    if primitive not in _RATIONAL or not all(map(is_plain, numbers)) or (primitive == "divide" and not numbers[1]):
        return None
    result: float = _RATIONAL[primitive](*numbers)
    if primitive != "divide" and not (numbers[0] % 1 or numbers[1] % 1):
        return result if is_plain(result) else None
    return result if is_plain(result) and result == _RATIONAL[primitive](*map(Fraction, numbers)) else None


def is_plain(number: Any) -> Any:
    """Whether a float, or each of an array, is the very decimal that it prints as, with 15 digits at most."""
    return ((abs(number) < 1e15) & (number % 1 == 0)) | ((abs(number) < 1e7) & (number % 2**-8 == 0))


def as_term(value: Term | float) -> Term:
    if isinstance(value, Term):
        return value
    try:
        return Term("constant", number=float(value))
    except (TypeError, ValueError, CircuitError):
        raise CircuitError("A converter may use only its own arguments and single numbers.") from None
