"""The exponential and its relatives, in steps that vectorise and that lose no accuracy in the tails."""

from neurocomp.circuit.operations import Number, Operations

ROUNDER = 1.5 * 2.0**52
"""Adding and then subtracting this rounds a float to the nearest whole number, ties to even."""

_LOG2_E = 1.4426950408889634
# ln 2 in two parts; the first is short, so that its product with a whole exponent is exact.
_LN2_HIGH, _LN2_LOW = 0.6931471805592082, 7.371002565167799e-13
# tanh(r / 2) = odd(r) / (1 + even(r)) on |r| <= ln(2) / 2, with a relative error of 1.5e-17. Lowest power first.
_ODD = (0.5, 0.013887277819300915, 3.3041953840732606e-05)
_EVEN = (0.11110788897193234, 0.0009917413221828466)


def _reduce(x: Number) -> tuple[Number, Number, Number]:
    """Whole k, even and odd such that exp(x) = 2**k · (1 + even + odd) / (1 + even - odd).

    A quotient takes half the steps of a polynomial, and the sigmoid has to divide anyway.
    """
    k = (x * _LOG2_E + ROUNDER) - ROUNDER
    r = (x - k * _LN2_HIGH) - k * _LN2_LOW
    square = r * r
    even = (_EVEN[1] * square + _EVEN[0]) * square
    return k, even, ((_ODD[2] * square + _ODD[1]) * square + _ODD[0]) * r


def exp(ops: Operations, x: Number) -> Number:
    x = ops.where(x < -746.0, -746.0, ops.where(x > 710.0, 710.0, x))
    k, even, odd = _reduce(x)
    # Near either end of the range, 2**k itself is not a normal float.
    spare = ops.where(x > 0.0, 64.0, -64.0)
    return (1.0 + ops.divide(odd + odd, 1.0 + (even - odd))) * ops.power_of_two(k - spare) * ops.power_of_two(spare)


def _decay(ops: Operations, x: Number) -> tuple[Number, Number, Number]:
    """scale, even and odd such that exp(-|x|) = scale · (1 + even + odd) / (1 + even - odd)."""
    falling = -abs(x)
    k, even, odd = _reduce(ops.where(falling < -746.0, -746.0, falling))
    return ops.power_of_two(k + 64.0) * 2.0**-64, even, odd


def _tail(ops: Operations, x: Number) -> Number:
    """sigmoid(-|x|)"""
    scale, even, odd = _decay(ops, x)
    top = scale * (1.0 + (even + odd))
    return ops.divide(top, 1.0 + ((even - odd) + top))


def sigmoid(ops: Operations, x: Number) -> Number:
    tail = _tail(ops, x)
    return ops.where(x < 0.0, tail, 1.0 - tail)


def bell(ops: Operations, x: Number) -> Number:
    """The sigmoid's slope."""
    tail = _tail(ops, x)
    return tail * (1.0 - tail)


def tilt(ops: Operations, x: Number) -> Number:
    """2 sigmoid(x) - 1, which is tanh(x / 2)."""
    scale, even, odd = _decay(ops, x)
    less, more = 1.0 - scale, 1.0 + scale
    return ops.copysign(ops.divide(less + (even * less - odd * more), more + (even * more - odd * less)), x)


def softplus(ops: Operations, x: Number) -> Number:
    return ops.where(x > 0.0, x, 0.0) + ops.library("log1p", exp(ops, -abs(x)))
