"""The range of a value, and the ways in which it can move when some sources rise."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Mask
from neurocomp.circuit.formula import Formula
from neurocomp.circuit.operations import ARRAYS
from neurocomp.circuit.primitives import PRIMITIVES

_RISING = ("sigmoid", "tanh", "tilt", "softplus", "exp", "log", "sqrt", "atan", "erf", "max", "min", "add")


class Trend(NamedTuple):
    """Of an array of values. NaN for an end means that nothing is known of it."""

    low: Floats
    high: Floats
    rises: Mask
    falls: Mask

    @staticmethod
    def constant(value: float) -> Trend:
        return Trend(np.array(value), np.array(value), np.array(False), np.array(False))

    def negated(self, where: Mask | bool = True) -> Trend:
        opposite = (-self.high, -self.low, self.falls, self.rises)
        return Trend(*(np.where(where, new, old) for new, old in zip(opposite, self, strict=True)))

    def times(self, other: Trend) -> Trend:
        corners = np.broadcast_arrays(*(a * b for a in self[:2] for b in other[:2]))
        one, two = self._scaled_by(other), other._scaled_by(self)
        return Trend(np.min(corners, axis=0), np.max(corners, axis=0), one[0] | two[0], one[1] | two[1])

    def _scaled_by(self, factor: Trend) -> tuple[Mask, Mask]:
        positive, negative = ~(factor.high <= 0), ~(factor.low >= 0)
        return self.rises & positive | self.falls & negative, self.falls & positive | self.rises & negative


def through(formula: Formula, arguments: Sequence[Trend]) -> Trend:
    """Use it under ``np.errstate(all="ignore")``."""
    return formula.fold(arguments, Trend.constant, _apply)


def _apply(primitive: str, operands: list[Trend]) -> Trend:
    if primitive in _RISING:
        return _rising(lambda *ends: PRIMITIVES[primitive].value(ARRAYS, *ends), operands)
    if primitive in _RULES:
        return _RULES[primitive](*operands)
    # Constants need no rule.
    value = PRIMITIVES[primitive].value(ARRAYS, *(operand.low for operand in operands))
    return _only_where(_all(*(each.low == each.high for each in operands)), _rising(lambda *_: value, operands))


def _rising(function: Callable[..., Floats], operands: Sequence[Trend]) -> Trend:
    lows, highs, rises, falls = zip(*operands, strict=True)
    return Trend(function(*lows), function(*highs), ~_all(*map(np.invert, rises)), ~_all(*map(np.invert, falls)))


def _all(*conditions: Mask) -> Mask:
    return np.asarray(np.all(np.broadcast_arrays(*conditions), axis=0))


def _only_where(holds: Mask, trend: Trend) -> Trend:
    """Elsewhere the value may be anything, and may move either way if it moves at all."""
    wayward = ~holds & (trend.rises | trend.falls)
    low, high = (np.where(holds, end, np.nan) for end in trend[:2])
    return Trend(low, high, trend.rises | wayward, trend.falls | wayward)


def _above(a: Trend, b: Trend) -> Trend:
    difference = _apply("subtract", [a, b])
    return difference._replace(
        low=np.where(difference.low > 0, 1.0, 0.0), high=np.where(difference.high <= 0, 0.0, 1.0)
    )


def _reciprocal(x: Trend) -> Trend:
    return _only_where((x.low > 0) | (x.high < 0), Trend(1 / x.high, 1 / x.low, x.falls, x.rises))


def _magnitude(x: Trend) -> Trend:
    upright = x.negated(x.high <= 0)
    low, high = np.maximum(upright.low, 0), np.maximum(upright.high, -upright.low)
    return _only_where(upright.low >= 0, upright)._replace(low=low, high=high)


def _power(base: Trend, exponent: Trend) -> Trend:
    rising = _rising(lambda end: np.power(end, exponent.low), [base])
    is_fixed = (exponent.low == exponent.high) & (exponent.low > 0)
    moving = rising._replace(rises=rising.rises | exponent.rises, falls=rising.falls | exponent.falls)
    return _only_where(is_fixed & ((base.low >= 0) | (exponent.low % 2 == 1)), moving)


_RULES: dict[str, Callable[..., Trend]] = {
    "negate": Trend.negated,
    "subtract": lambda a, b: _apply("add", [a, b.negated()]),
    "multiply": Trend.times,
    "mask": Trend.times,
    "divide": lambda a, b: a.times(_reciprocal(b)),
    "abs": _magnitude,
    "square": lambda x: _magnitude(x).times(_magnitude(x)),
    "power": _power,
    "above": _above,
    "declared": lambda value, *_: value,
}
