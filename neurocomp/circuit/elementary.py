"""The exponential and its relatives, in steps that vectorise and that lose no accuracy in the tails."""

from neurocomp.circuit.operations import Number, Operations

ROUNDER = 1.5 * 2.0**52
"""Adding and then subtracting this rounds a float to the nearest whole number, ties to even."""

_LOG2_E = 1.4426950408889634
# ln 2 in two parts; the first is short, so that its product with a whole exponent is exact.
_LN2_HIGH, _LN2_LOW = 0.6931471805592082, 7.371002565167799e-13
# The Chebyshev interpolant of (exp(r) - 1 - r) / r² on |r| <= ln(2) / 2, lowest power first.
_SERIES = (
    0.5000000000000001,
    0.16666666666666669,
    0.04166666666662413,
    0.008333333333330062,
    0.0013888888917213717,
    0.00019841269863053618,
    2.4801521295954376e-05,
    2.7557268459997064e-06,
    2.7620088445409746e-07,
    2.510038549551032e-08,
)


def _reduce(x: Number) -> tuple[Number, Number]:
    """Whole k and small q such that exp(x) = 2**k · (1 + q)."""
    k = (x * _LOG2_E + ROUNDER) - ROUNDER
    r = (x - k * _LN2_HIGH) - k * _LN2_LOW
    square = r * r
    # Even and odd powers are two chains that a processor works on side by side.
    even, odd = _SERIES[-2], _SERIES[-1]
    for power in range(len(_SERIES) - 4, -1, -2):
        even, odd = even * square + _SERIES[power], odd * square + _SERIES[power + 1]
    return k, r + square * (even + r * odd)


def exp(ops: Operations, x: Number) -> Number:
    x = ops.where(x < -746.0, -746.0, ops.where(x > 710.0, 710.0, x))
    k, q = _reduce(x)
    # Near either end of the range, 2**k itself is not a normal float.
    spare = ops.where(x > 0.0, 64.0, -64.0)
    return (1.0 + q) * ops.power_of_two(k - spare) * ops.power_of_two(spare)


def _decay(ops: Operations, x: Number) -> tuple[Number, Number]:
    """exp(-|x|), and that minus one."""
    falling = -abs(x)
    k, q = _reduce(ops.where(falling < -746.0, -746.0, falling))
    scale = ops.power_of_two(k + 64.0) * 2.0**-64
    return scale * q + scale, scale * q + (scale - 1.0)


def sigmoid(ops: Operations, x: Number) -> Number:
    decay, _ = _decay(ops, x)
    upper = ops.divide(1.0, 1.0 + decay)
    return ops.where(x < 0.0, decay * upper, upper)


def bell(ops: Operations, x: Number) -> Number:
    """The sigmoid's slope."""
    decay, _ = _decay(ops, x)
    upper = ops.divide(1.0, 1.0 + decay)
    return decay * upper * upper


def tilt(ops: Operations, x: Number) -> Number:
    """2 sigmoid(x) - 1, which is tanh(x / 2)."""
    decay, less_one = _decay(ops, x)
    return ops.copysign(ops.divide(less_one, 1.0 + decay), x)


def softplus(ops: Operations, x: Number) -> Number:
    decay, _ = _decay(ops, x)
    return ops.where(x > 0.0, x, 0.0) + ops.library("log1p", decay)
