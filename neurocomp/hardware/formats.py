"""Number formats. Every value of every format is carried in a float64, which holds it exactly."""

import math
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

from neurocomp.circuit.elementary import ROUNDER
from neurocomp.circuit.operations import Number, Operations
from neurocomp.errors import MachineError, suggestion


@dataclass(frozen=True)
class Format(ABC):
    """A result is first rounded to the format's grid, as if the range had no end, and then limited to the range.

    `noise` is a number in [0, 1) that only stochastic rounding reads.
    """

    name: str

    @property
    def is_fixed(self) -> bool:
        return isinstance(self, FixedFormat)

    @property
    def is_stochastic(self) -> bool:
        return isinstance(self, FixedFormat) and self.rounding == "stochastic"

    @property
    @abstractmethod
    def bits(self) -> int: ...

    @abstractmethod
    def rounded(self, ops: Operations, x: Number, noise: Number) -> Number: ...

    @abstractmethod
    def exceeds(self, rounded: Number) -> Number:
        """Whether a rounded value is outside the range."""

    @abstractmethod
    def limited(self, ops: Operations, rounded: Number) -> Number: ...

    def rounded_product(self, ops: Operations, a: Number, b: Number, noise: Number) -> Number:
        return self.rounded(ops, a * b, noise)


@dataclass(frozen=True)
class FloatFormat(Format):
    """Rounds to nearest, ties to even.

    A float64 holds the product of two narrower floats exactly, and their sum closely enough to round as if it did.
    """

    exponent_bits: int
    fraction_bits: int
    has_infinity: bool = True
    """If not, the top exponent holds numbers too, and an overflow gives NaN."""

    @property
    def bits(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @cached_property
    def largest(self) -> float:
        bias, last_place = 2 ** (self.exponent_bits - 1) - 1, 2.0**-self.fraction_bits
        return math.ldexp(2 - last_place, bias) if self.has_infinity else math.ldexp(2 - 2 * last_place, bias + 1)

    @cached_property
    def smallest_normal(self) -> float:
        return math.ldexp(1.0, 2 - 2 ** (self.exponent_bits - 1))

    def rounded(self, ops: Operations, x: Number, noise: Number) -> Number:
        if self.bits >= 32:
            return x if self.bits == 64 else ops.single(x)
        scale = ops.binade(ops.where(abs(x) < self.largest, x, self.largest))
        rounder = ops.where(scale > self.smallest_normal, scale, self.smallest_normal) * (
            ROUNDER * 2.0**-self.fraction_bits
        )
        return ops.copysign((x + rounder) - rounder, x)

    def exceeds(self, rounded: Number) -> Number:
        return abs(rounded) > self.largest

    def limited(self, ops: Operations, rounded: Number) -> Number:
        if self.bits >= 32:
            return rounded
        return ops.where(self.exceeds(rounded), rounded * math.inf if self.has_infinity else math.nan, rounded)


@dataclass(frozen=True)
class FixedFormat(Format):
    """Two's complement. It has no NaN, which becomes 0, and no infinity, which saturates even if `wraps`."""

    integer_bits: int
    """Counting the sign."""
    fraction_bits: int
    rounding: str = "even"
    wraps: bool = False

    @property
    def bits(self) -> int:
        return self.integer_bits + self.fraction_bits

    @cached_property
    def step(self) -> float:
        return 2.0**-self.fraction_bits

    @cached_property
    def lowest(self) -> float:
        return -(2.0 ** (self.integer_bits - 1))

    @cached_property
    def largest(self) -> float:
        return -self.lowest - self.step

    def rounded(self, ops: Operations, x: Number, noise: Number) -> Number:
        steps = x * 2.0**self.fraction_bits
        if self.rounding == "even":
            whole = ops.nearest(steps)
        elif self.rounding == "floor":
            whole = ops.floor(steps)
        else:
            whole = ops.floor(steps) + ops.where(steps - ops.floor(steps) > noise, 1.0, 0.0)
        # Adding 0 turns -0 into 0, the only zero that the format has.
        return whole * self.step + 0.0

    def rounded_product(self, ops: Operations, a: Number, b: Number, noise: Number) -> Number:
        if 2 * (self.bits - 1) <= 53:
            return self.rounded(ops, a * b, noise)
        # The product is too long for a float64, so it is formed in two halves, each of them exact.
        high = _floor_to(ops, a, self.step * 2**16)
        coarse = _floor_to(ops, high * b, 2 * self.step)
        fine = self.rounded(ops, (high * b - coarse) + (a - high) * b, noise)
        # Far outside the range only two things matter: that it is outside, and the low bits.
        far = 2.0 ** (self.integer_bits + 18)
        near = coarse - _floor_to(ops, coarse, far) + ops.copysign(2 * far, coarse)
        return ops.where(abs(coarse) > far, near, coarse) + fine

    def exceeds(self, rounded: Number) -> Number:
        return (rounded > self.largest) | (rounded < self.lowest)

    def limited(self, ops: Operations, rounded: Number) -> Number:
        if self.wraps:
            span = -2 * self.lowest
            wrapped = rounded - _floor_to(ops, rounded, span)
            wrapped = ops.where(wrapped > self.largest, wrapped - span, wrapped)
            rounded = ops.where(abs(rounded) < math.inf, wrapped, rounded)
        inside = ops.where(rounded > self.largest, self.largest, ops.where(rounded < self.lowest, self.lowest, rounded))
        return ops.where(inside == inside, inside, 0.0)


def _floor_to(ops: Operations, x: Number, power_of_two: float) -> Number:
    return ops.floor(x * (1 / power_of_two)) * power_of_two


FLOAT_FORMATS = {
    number_format.name: number_format
    for number_format in (
        FloatFormat("float64", 11, 52),
        FloatFormat("float32", 8, 23),
        FloatFormat("float16", 5, 10),
        FloatFormat("bfloat16", 8, 7),
        FloatFormat("float8_e4m3fn", 4, 3, has_infinity=False),
        FloatFormat("float8_e5m2", 5, 2),
    )
}
FLOAT64 = FLOAT_FORMATS["float64"]
WIDEST_FIXED = 32


def parse_format(name: str, rounding: str = "even", overflow: str = "saturate") -> Format:
    """The modes apply to fixed point only."""
    text = name.strip().lower()
    if text in FLOAT_FORMATS:
        return FLOAT_FORMATS[text]
    if not (match := re.fullmatch(r"q([0-9]{1,9})\.([0-9]{1,9})", text)):
        raise MachineError(f"There is no format '{name}'.{suggestion(text, [*FLOAT_FORMATS, 'q4.12'])}")
    integer_bits, fraction_bits = map(int, match.groups())
    if integer_bits < 1:
        raise MachineError(f"The format '{name}' has no bit for the sign: in qM.N, M counts it, so M is at least 1.")
    if integer_bits + fraction_bits > WIDEST_FIXED:
        raise MachineError(f"The format '{name}' has {integer_bits + fraction_bits} bits; the most is {WIDEST_FIXED}.")
    return FixedFormat(f"q{integer_bits}.{fraction_bits}", integer_bits, fraction_bits, rounding, overflow == "wrap")
