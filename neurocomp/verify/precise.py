"""Converters in high precision, from what each primitive means and not from how the machine computes it.

Arrays are indexed [element, variant, row]. Variant 0 is the point itself, and the others are slight changes to it.
Every variant takes the side of a kink that variant 0 takes, so a difference never straddles one, and exactly at a kink
it gives the machine's documented convention.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx
from numpy.typing import ArrayLike, NDArray

from neurocomp.arrays import Floats, Mask
from neurocomp.circuit.formula import Formula

Reals = NDArray[Any]
"""Of `arb` numbers, used as long floats: their radii are dropped."""

ZERO: Any = arb(0)
ONE: Any = arb(1)
FULL_RANGE = 1400
"""Enough bits to see the smallest float64 beside 1, with room for a difference quotient."""
_NOISE = 2.0**-44
precision = ctx.workprec


def _each(function: Callable[..., Any]) -> Callable[..., Reals]:
    vectorised: Callable[..., Reals] = np.frompyfunc(function, 1, 1)
    return vectorised


midpoints = _each(arb.mid)


def reals(values: ArrayLike) -> Reals:
    with np.errstate(all="ignore"):
        return np.asarray(_each(arb)(np.asarray(values, np.float64)))


def floats(values: Reals) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(values).astype(np.float64)


def _sigmoid(x: arb) -> arb:
    return 1 / (1 + (-x).exp()) if x > 0 else x.exp() / (1 + x.exp())


def _softplus(x: arb) -> arb:
    return x + (-x).exp().log1p() if x > 0 else x.exp().log1p()


def _power(base: Reals, exponent: Reals) -> Reals:
    # At the edge of the domain, a variant that has stepped outside is mirrored back in.
    result, edge = base**exponent, midpoints(base[:, :1]) == 0
    return np.where(edge & np.isnan(floats(result)), abs(base) ** exponent, result) if edge.any() else result


SMOOTH: dict[str, Callable[..., Reals]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "mask": lambda a, b: np.where(a == 0, ZERO, a * b),
    "divide": operator.truediv,
    "negate": operator.neg,
    "square": lambda x: x * x,
    "power": _power,
    **{name: _each(getattr(arb, name)) for name in ("sqrt", "exp", "log", "sin", "cos", "atan", "tanh", "erf")},
    "log_of_base": _each(lambda x: ZERO if x.is_zero() else x.log()),
    "sigmoid": _each(_sigmoid),
    "softplus": _each(_softplus),
    "bell": _each(lambda x: _sigmoid(x) * _sigmoid(-x)),
    "tilt": _each(lambda x: (x / 2).tanh()),
    "jump": lambda a, b: np.full((1, 1, 1), ZERO),
    "declared": lambda value, *_: value,
}
PIECEWISE: dict[str, Callable[..., Reals]] = {
    # `side` is the sign of the first operand minus the second, if there is one.
    "abs": lambda side, x: np.where(side > 0, x, np.where(side < 0, -x, ZERO * x)),
    "max": lambda side, a, b: np.asarray(np.where(side < 0, b, a)),
    "min": lambda side, a, b: np.asarray(np.where(side > 0, b, a)),
    "above": lambda side, a, b: np.where(side > 0, ONE, ZERO),
}


class Converted(NamedTuple):
    values: Reals
    sides: list[NDArray[np.int8]]
    """For each piecewise step: which side variant 0 took (0 exactly at the kink), indexed [element, row]."""
    kinks: Mask
    """[element, row]: variant 0 is exactly at a kink, and some other variant is not."""


def convert(formula: Formula, operands: Sequence[Reals], noise: np.random.Generator | None = None) -> Converted:
    """With `noise`, every step of the later variants is a little off, as if rounded to a few bits less than float64."""
    shape = np.broadcast_shapes(*(operand.shape for operand in operands))
    sides, kinks = [], np.zeros((shape[0], shape[2]), bool)

    def disturbed(values: Reals) -> Reals:
        if noise is None:
            return values
        factors = 1 + _NOISE * noise.uniform(0.5, 1, shape) * noise.choice([-1, 1], shape)
        factors[:, 0] = 1
        return np.asarray(values * reals(factors))

    def constant(number: float) -> Reals:
        value = np.full((1, 1, 1), arb(number))
        return value if (number * 1024).is_integer() else disturbed(value)

    def apply(name: str, arguments: list[Reals]) -> Reals:
        if name in SMOOTH:
            return disturbed(SMOOTH[name](*arguments))
        gap = np.broadcast_to(midpoints(arguments[0] - arguments[1] if len(arguments) > 1 else arguments[0]), shape)
        side = (gap[:, :1] > 0).astype(np.int8) - (gap[:, :1] < 0)
        sides.append(side[:, 0])
        if not side.all():
            kinks[:] |= (side[:, 0] == 0) & (gap != 0).any(axis=1) & (gap[:, 0] == 0)
        return PIECEWISE[name](side, *arguments)

    with np.errstate(all="ignore"):
        values = formula.fold([midpoints(operand) for operand in operands], constant, apply)
    return Converted(np.broadcast_to(values, shape), sides, kinks)


class Slope(NamedTuple):
    values: Reals
    doubt: Reals
    """How much a far longer step changes the quotient."""
    kinks: Mask


def slope(formula: Formula, operands: Sequence[Reals], port: int) -> Slope:
    """The partial derivative as a difference quotient. The operands all have one shape."""
    with precision(FULL_RANGE), np.errstate(all="ignore"):
        start = midpoints(operands[port])
        scale = np.where((start[:, :1] == 0) | (abs(start[:, :1]) > 1), ONE, abs(start[:, :1]))
        short, long = scale * arb(2.0**-300), scale * arb(2.0**-150)
        moved = [np.concatenate([operand] * 3, axis=1) for operand in operands]
        moved[port] = np.concatenate([start, start + short, start + long], axis=1)
        values, _, kinks = convert(formula, moved)
        here, near, far = np.split(values, 3, axis=1)
        quotients = midpoints((near - here) / short)
        return Slope(quotients, abs((far - here) / long - quotients), kinks)


def rounded_spread(formula: Formula, operands: Sequence[Reals]) -> tuple[Floats, Floats]:
    """The formula's value, and a generous measure of what float64 steps and constants can do to it."""
    with precision(FULL_RANGE):
        repeated = [np.repeat(operand, 4, axis=1) for operand in operands]
        values = convert(formula, repeated, np.random.default_rng(0)).values
        return floats(values[:, :1]), np.fmax.reduce(abs(floats(values - values[:, :1])), axis=1, keepdims=True)


def has_declared_slopes(formula: Formula) -> bool:
    return any(step.primitive == "declared" for step in formula.steps)


def is_piecewise(formula: Formula) -> bool:
    return any(step.primitive in PIECEWISE for step in formula.steps)
