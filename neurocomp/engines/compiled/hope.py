"""Fixed-point rounding in one operation, in the hope that the result is in range. That is checked afterwards."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from neurocomp.circuit.elementary import ROUNDER
from neurocomp.circuit.operations import Number
from neurocomp.engines.compiled.lanes import LONG, LaneOperations, Value
from neurocomp.engines.compiled.native import Code, Variable, register_lanes
from neurocomp.hardware.arithmetic import Arithmetic, Outcome
from neurocomp.hardware.formats import FixedFormat, Format


class Hopes(IntEnum):
    """What is taken to be in range. If something is not, the tally says so, and the work is redone with less hope."""

    NOTHING = 0
    PRODUCTS = 1
    """Those that go straight into a sum."""
    EVERYTHING = 2

    @staticmethod
    def highest(number_format: Format) -> "Hopes":
        fits = number_format.is_fixed and 2 <= number_format.bits <= 26 and not number_format.is_stochastic
        return Hopes.EVERYTHING if fits else Hopes.NOTHING


class Hope:
    """Adding a large bias to a value rounds it, and leaves its code in the float's low bits if it is in range."""

    def __init__(self, code: Code, fixed: FixedFormat, width: int, *, small_factors: bool) -> None:
        self._checks_products = not small_factors
        self.format, self._ops = fixed, LaneOperations(code.builder, min(width, register_lanes()))
        self.bias = ROUNDER * fixed.step - fixed.lowest
        self.bias_code = int(np.float64(self.bias).view(np.int64))
        self._bias_bits = self._ops.lift(self.bias_code, LONG)
        # Two, so that the processor need not wait for one.
        self._near_bits = [Variable(self._bias_bits) for _ in range(2)]
        self._strays = Variable(self._ops.lift(0, LONG))

    def biased(self, factors: Sequence[Value]) -> Value:
        """A product is exact in float64, so it does not matter whether the processor fuses it with the addition."""
        if len(factors) == 1:
            return factors[0] + self.bias
        (a, b), step = factors, self.format.step
        if self.format.rounding == "even":
            biased = a.intrinsic("fmuladd", b, a.like(self.bias))
        else:
            biased = a.intrinsic("fmuladd", b, a.like((step - 1) * step / 2)) + self.bias
        if self._checks_products:
            self.expect_near(biased.cast("bitcast", LONG))
        return biased

    def expect_near(self, bits: Value) -> None:
        """Given the bits of a biased product or sum. That is so near the bias that a stray always sets a high bit."""
        for part in bits.parts(self._ops.width):
            self._near_bits[0].value |= part
        self._near_bits.reverse()

    def expect_in_range(self, bits: Value) -> None:
        """Given the bits of any biased value."""
        for part in bits.parts(self._ops.width):
            self._strays.value |= part ^ self._bias_bits

    def is_dashed(self) -> Value:
        near = self._near_bits[0].value | self._near_bits[1].value
        dashed: Value = (near ^ self._bias_bits | self._strays.value) >> self.format.bits != 0
        return dashed.any()


class HopefulArithmetic(Arithmetic):
    def __init__(self, hope: Hope, ops: LaneOperations) -> None:
        super().__init__(hope.format, ops)
        self._hope, self._lift = hope, ops.lift

    def hold(self, exact: Number, noise: Number = 0.0) -> Outcome:
        is_even = self._hope.format.rounding == "even"
        return self._nearest(exact if is_even else self.format.rounded(self.ops, exact, noise))

    def multiply(self, a: Number, b: Number, noise: Number = 0.0) -> Outcome:
        product = self._hope.biased([a, b]) - self._hope.bias
        return Outcome(product, product, False)

    def close_sum(self, total: Outcome) -> Outcome:
        return self._nearest(total.value)._replace(value=total.value)

    def _nearest(self, value: Number) -> Outcome:
        biased = self._lift(value) + self._hope.bias
        self._hope.expect_in_range(biased.cast("bitcast", LONG))
        return Outcome(biased - self._hope.bias, value, False)
