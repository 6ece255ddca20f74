"""The primitives of converters: each one's value and its partial derivatives, in one table."""

from collections.abc import Callable
from math import nan
from typing import NamedTuple

from neurocomp.circuit import elementary
from neurocomp.circuit.operations import Number, Operations
from neurocomp.circuit.terms import Term, exactly


class Primitive(NamedTuple):
    value: Callable[..., Number]
    """(operations, *operands) -> the result."""
    partials: Callable[..., tuple[Term | float, ...]]
    """(*operand terms) -> one term for each operand."""


def _library(name: str) -> Callable[..., Number]:
    return lambda ops, *operands: ops.library(name, *operands)


def _above(ops: Operations, a: Number, b: Number) -> Number:
    return ops.where(a > b, 1.0, ops.where(a <= b, 0.0, nan))


def _power_partials(base: Term, exponent: Term) -> tuple[Term, Term]:
    exact = exactly("subtract", exponent.number, 1.0) if exponent.primitive == "constant" else None
    lowered = exponent - 1 if exact is None else exact
    return exponent * base**lowered, base**exponent * Term("log_of_base", base)


def _choice_partials(second_wins: Term) -> tuple[Term, Term]:
    return 1 - second_wins, second_wins


def _jump_partials(a: Term, b: Term) -> tuple[Term, Term]:
    return Term("jump", a, b), Term("jump", a, b)


PRIMITIVES: dict[str, Primitive] = {
    "add": Primitive(lambda ops, a, b: a + b, lambda a, b: (1, 1)),
    "subtract": Primitive(lambda ops, a, b: a - b, lambda a, b: (1, -1)),
    "multiply": Primitive(lambda ops, a, b: a * b, lambda a, b: (b, a)),
    # A product in which a first factor of 0 prevails over a second that is not finite.
    "mask": Primitive(lambda ops, a, b: ops.where(a == 0.0, 0.0, a * b), lambda a, b: (b, a)),
    "divide": Primitive(lambda ops, a, b: ops.divide(a, b), lambda a, b: (1 / b, -(a / b) / b)),
    "negate": Primitive(lambda ops, x: -x, lambda x: (-1,)),
    "square": Primitive(lambda ops, x: x * x, lambda x: (2 * x,)),
    "power": Primitive(_library("pow"), _power_partials),
    "sqrt": Primitive(lambda ops, x: ops.sqrt(x), lambda x: (0.5 / Term("sqrt", x),)),
    "exp": Primitive(elementary.exp, lambda x: (Term("exp", x),)),
    "log": Primitive(_library("log"), lambda x: (1 / x,)),
    # log, but 0 at 0, where a power does not change with its exponent.
    "log_of_base": Primitive(
        lambda ops, x: ops.library("log", ops.where(x == 0.0, 1.0, x)),
        lambda x: (1 / (x + (1 - Term("above", abs(x), 0))),),
    ),
    "sin": Primitive(_library("sin"), lambda x: (Term("cos", x),)),
    "cos": Primitive(_library("cos"), lambda x: (-Term("sin", x),)),
    "atan": Primitive(_library("atan"), lambda x: (1 / (1 + x**2),)),
    # 2 / sqrt(π) is spelt out, because a proof must not meet a rounded constant.
    "erf": Primitive(_library("erf"), lambda x: (Term("exp", -(x**2)) / Term("sqrt", Term("atan", 1)),)),
    # These rules are products, where the familiar f(1 - f) and 1 - f² would cancel in the tails.
    "softplus": Primitive(elementary.softplus, lambda x: (Term("sigmoid", x),)),
    "sigmoid": Primitive(elementary.sigmoid, lambda x: (Term("bell", x),)),
    "bell": Primitive(elementary.bell, lambda x: (-Term("bell", x) * Term("tilt", x),)),
    "tilt": Primitive(elementary.tilt, lambda x: (2 * Term("bell", x),)),
    "tanh": Primitive(lambda ops, x: elementary.tilt(ops, 2.0 * x), lambda x: (4 * Term("bell", 2 * x),)),
    "abs": Primitive(lambda ops, x: abs(x), lambda x: (Term("above", x, 0) - Term("above", 0, x),)),
    "max": Primitive(
        lambda ops, a, b: ops.where((b > a) | (b != b), b, a), lambda a, b: _choice_partials(Term("above", b, a))
    ),
    "min": Primitive(
        lambda ops, a, b: ops.where((b < a) | (b != b), b, a), lambda a, b: _choice_partials(Term("above", a, b))
    ),
    # 1 where a > b, else 0.
    "above": Primitive(_above, _jump_partials),
    # The slope of a threshold. The machine takes it as 0; a proof must know that it does not exist where a = b.
    "jump": Primitive(lambda ops, a, b: 0.0, _jump_partials),
    # A value whose slopes its author has declared. Operands: the value, the arguments, then a slope for each argument.
    "declared": Primitive(
        lambda ops, value, *_: value,
        lambda value, *rest: (0, *rest[len(rest) // 2 :], *[0] * (len(rest) // 2)),
    ),
}
