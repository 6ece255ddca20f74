"""Fixed-point products in one operation, in the hope that they are in range. That is checked afterwards."""

from collections.abc import Sequence

from neurocomp.circuit.elementary import ROUNDER
from neurocomp.engines.compiled.lanes import LONG, LaneOperations, Value
from neurocomp.engines.compiled.native import Code, Variable, register_lanes
from neurocomp.hardware.formats import FixedFormat, Format


def can_hope(number_format: Format) -> bool:
    return isinstance(number_format, FixedFormat) and 2 <= number_format.bits <= 26 and not number_format.is_stochastic


class Hope:
    """Adding a large bias to a value rounds it, and leaves its code in the float's low bits if it is in range."""

    def __init__(self, code: Code, fixed: FixedFormat, width: int) -> None:
        self._format, self._ops = fixed, LaneOperations(code.builder, min(width, register_lanes()))
        self.bias = ROUNDER * fixed.step - fixed.lowest
        # Several, so that the processor need not wait for one.
        self._seen_bits = [Variable(self._ops.lift(0, LONG)) for _ in range(2)]

    def biased(self, factors: Sequence[Value]) -> Value:
        """A product is exact in float64, so it does not matter whether the processor fuses it with the addition."""
        if len(factors) == 1:
            return factors[0] + self.bias
        (a, b), step = factors, self._format.step
        if self._format.rounding == "even":
            biased = a.intrinsic("fmuladd", b, a.like(self.bias))
        else:
            biased = a.intrinsic("fmuladd", b, a.like((step - 1) * step / 2)) + self.bias
        for part in biased.cast("bitcast", LONG).parts(self._ops.width):
            self._seen_bits[0].value |= part
        self._seen_bits.reverse()
        return biased

    def is_dashed(self) -> Value:
        high_bits = self._ops.lift(self.bias).cast("bitcast", LONG)
        seen = self._seen_bits[0].value | self._seen_bits[1].value | high_bits
        strays: Value = seen >> self._format.bits != high_bits >> self._format.bits
        return strays.any()
