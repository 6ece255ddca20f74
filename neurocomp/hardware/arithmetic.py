"""What each kind of automaton computes in a format. Both engines run this one definition."""

import math
from collections.abc import Sequence
from enum import IntFlag
from typing import NamedTuple

from neurocomp.circuit.formula import Formula
from neurocomp.circuit.operations import Number, Operations
from neurocomp.hardware.formats import Format


class Mishap(IntFlag):
    OVERFLOW = 1
    NOT_FINITE = 2
    UNDERFLOW = 4
    """A result that is not zero was rounded to zero."""


class Outcome(NamedTuple):
    value: Number
    exact: Number
    """The value before its last rounding, in float64."""
    exceeded: Number
    """Whether the range was passed. In floats that is an overflow only if the operands were finite."""


class Arithmetic:
    def __init__(self, number_format: Format, ops: Operations) -> None:
        self.format = number_format
        self.ops = ops
        self.is_fixed = number_format.is_fixed
        self.is_stochastic = number_format.is_stochastic

    def hold(self, exact: Number, noise: Number = 0.0) -> Outcome:
        """A float64 value as a token."""
        return self._limit(self.format.rounded(self.ops, exact, noise), exact)

    def multiply(self, a: Number, b: Number, noise: Number = 0.0) -> Outcome:
        return self._limit(self.format.rounded_product(self.ops, a, b, noise), a * b)

    def convert(self, formula: Formula, operands: Sequence[Number], noise: Number = 0.0) -> Outcome:
        return self.hold(formula.evaluate(self.ops, operands), noise)

    def negate(self, x: Number) -> Outcome:
        return self.hold(-x)

    def open_sum(self) -> Outcome:
        """-0 is the one float that changes no value to which it is added."""
        return Outcome(-0.0, -0.0, False)

    def add(self, total: Outcome, term: Number, sign: int) -> Outcome:
        """One step of a summator: rounded in floats, exact in fixed point."""
        exact = total.value + term if sign > 0 else total.value - term
        if self.is_fixed:
            return Outcome(exact, exact, False)
        value, _, exceeded = self.hold(exact)
        return Outcome(value, exact, exceeded | total.exceeded)

    def close_sum(self, total: Outcome) -> Outcome:
        return self._limit(total.value + 0.0, total.value) if self.is_fixed else total

    def accumulate(self, total: Number, term: Number) -> Number:
        """One step of a sum over a page: in float32 for narrower floats, else in float64."""
        return self.ops.single(total + term) if not self.is_fixed and self.format.bits < 32 else total + term

    def mishaps(self, outcome: Outcome) -> Number:
        """The outcome's `Mishap` flags, as a float."""
        value, exact, exceeded = outcome
        not_finite = (exact != exact) | (value != value) | (abs(value) == math.inf)
        underflow = (value == 0.0) & (abs(exact) > 0.0)
        others = self.ops.where(not_finite, float(Mishap.NOT_FINITE), 0.0)
        return others + self.ops.where(
            exceeded, float(Mishap.OVERFLOW), self.ops.where(underflow, float(Mishap.UNDERFLOW), 0.0)
        )

    def noise(self, seed: Number, row: Number, automaton: Number) -> Number:
        """The number in [0, 1) by which stochastic rounding decides, hashed from three integers."""
        return self.ops.real(_mix(_mix(_mix(seed + 0x9E3779B9) ^ row) + automaton)) * 2.0**-32

    def _limit(self, rounded: Number, exact: Number) -> Outcome:
        return Outcome(self.format.limited(self.ops, rounded), exact, self.format.exceeds(rounded))


def _mix(word: Number) -> Number:
    """Scrambles the low 32 bits. The multipliers are below 2 ** 31, so a signed 64-bit integer never overflows."""
    word = word & 0xFFFFFFFF
    for shift, multiplier in ((16, 0x21F0AAAD), (15, 0x735A2D97)):
        word = ((word ^ (word >> shift)) * multiplier) & 0xFFFFFFFF
    return word ^ (word >> 15)
