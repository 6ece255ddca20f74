"""The primitives as SymPy expressions, and such expressions as numbers and as text."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import sympy
from flint import arb
from sympy.printing.str import StrPrinter

from neurocomp.verify.precise import PIECEWISE, SMOOTH, Reals, midpoints

Expr = Any


def _function(name: str, slopes: Callable[..., tuple[Expr, ...]]) -> Any:
    """A function that SymPy lacks, or that it would leave without a slope at its kink."""
    return type(name, (sympy.Function,), {"fdiff": lambda self, port=1: sympy.S(slopes(*self.args)[port - 1])})


sigmoid: Any = _function("sigmoid", lambda x: (sigmoid(x) * (1 - sigmoid(x)),))
step = _function("step", lambda x: (0,))
relu = _function("relu", lambda x: (step(x),))
_abs = _function("abs", lambda x: (step(x) - step(-x),))
_max = _function("max", lambda a, b: (1 - step(b - a), step(b - a)))
_min = _function("min", lambda a, b: (1 - step(a - b), step(a - b)))

EXPRESSIONS: dict[str, Callable[..., Expr]] = {
    **{name: SMOOTH[name] for name in ("add", "subtract", "multiply", "divide", "negate", "square", "declared")},
    **{name: getattr(sympy, name) for name in ("sqrt", "exp", "log", "sin", "cos", "atan", "tanh", "erf")},
    "mask": sympy.Mul,
    "power": sympy.Pow,
    "log_of_base": sympy.log,
    "sigmoid": sigmoid,
    "softplus": lambda x: sympy.log(1 + sympy.exp(x)),
    "bell": lambda x: sigmoid(x) * (1 - sigmoid(x)),
    "tilt": lambda x: sympy.tanh(x / 2),
    "jump": lambda a, b: sympy.S.Zero,
    "abs": _abs,
    "max": lambda a, b: relu(b) if a == 0 else _max(a, b),
    "min": _min,
    "above": lambda a, b: step(a - b),
}
_ATOMS = {sympy.pi: arb.pi, sympy.E: arb.const_e}


def value_of(expression: Expr, known: dict[Expr, Reals]) -> Reals:
    """`known` holds the symbols' values, and collects those of the parts. What has no real value is NaN."""
    pending = [expression]
    while pending:
        part = pending[-1]
        if part in known:
            pending.pop()
        elif missing := [argument for argument in part.args if argument not in known]:
            pending += missing
        else:
            known[part] = midpoints(_applied(part, [known[argument] for argument in part.args]))
    return known[expression]


def _applied(part: Expr, operands: list[Reals]) -> Reals:
    if not operands:
        number = arb(part.p) / part.q if part.is_Rational else _ATOMS[part]() if part in _ATOMS else arb.nan()
        return np.full((1, 1, 1), number)
    if part.is_Add or part.is_Mul:
        return reduce(np.add if part.is_Add else np.multiply, operands)
    name = "power" if part.is_Pow else type(part).__name__
    if name in ("relu", "step"):
        name, operands = {"relu": "max", "step": "above"}[name], [operands[0], 0 * operands[0]]
    if name in PIECEWISE:
        gap = midpoints(operands[0] - sum(operands[1:]))
        return PIECEWISE[name]((gap > 0).astype(int) - (gap < 0), *operands)
    return SMOOTH[name](*operands) if name in SMOOTH else np.full((1, 1, 1), arb.nan())


class _Printer(StrPrinter):  # type: ignore[misc]
    def _as_ordered_terms(self, expr: Expr, order: str | None = None) -> list[Expr]:
        """``y - t``, for ``-t + y``."""
        return sorted(super()._as_ordered_terms(expr, order), key=lambda term: term.could_extract_minus_sign())


def text_of(expression: Expr, names: Mapping[Expr, str]) -> str | None:
    """None if it has a symbol without a name."""
    if not expression.free_symbols <= names.keys():
        return None
    symbols = {each: sympy.Symbol(names[each]) for each in expression.free_symbols}
    return str(_Printer().doprint(expression.xreplace(symbols)))
