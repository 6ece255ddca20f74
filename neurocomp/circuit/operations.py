"""The few exact operations from which every converter and every rounding is written.

Arithmetic is written once against `Operations`, and then runs on Python floats, on NumPy arrays or in the compiled
engine's vector lanes. Each operation gives the same bits in all three, so the engines cannot disagree.
"""

import math
from typing import Any, Protocol

import numpy as np

Number = Any
"""A float, an array or a vector of lanes. It has ``+ - *``, ``abs`` and comparisons, whose results have ``& |``."""


class Operations(Protocol):
    def divide(self, a: Number, b: Number) -> Number: ...

    def sqrt(self, x: Number) -> Number: ...

    def floor(self, x: Number) -> Number: ...

    def nearest(self, x: Number) -> Number:
        """The nearest whole number, ties to even."""

    def copysign(self, magnitude: Number, sign: Number) -> Number: ...

    def where(self, condition: Number, then: Number, otherwise: Number) -> Number: ...

    def power_of_two(self, exponent: Number) -> Number:
        """2 ** exponent, for a whole exponent from -1022 to 1023."""

    def binade(self, x: Number) -> Number:
        """The largest power of two that is not above abs(x), for a normal x."""

    def single(self, x: Number) -> Number:
        """x rounded to float32."""

    def real(self, whole: Number) -> Number:
        """An integer below 2 ** 32 as a float."""

    def library(self, name: str, *operands: Number) -> Number:
        """A function of the C library. NumPy's own versions differ from these in the last bit."""


class ScalarOperations:
    """Python floats, giving infinities and NaN where Python would raise."""

    def divide(self, a: float, b: float) -> float:
        return a / b if b else a * math.copysign(math.inf, b)

    def sqrt(self, x: float) -> float:
        return math.sqrt(x) if x >= 0 else math.nan

    def floor(self, x: float) -> float:
        return x // 1.0 if math.isfinite(x) else x

    def nearest(self, x: float) -> float:
        return round(x, 0)

    def copysign(self, magnitude: float, sign: float) -> float:
        return math.copysign(magnitude, sign)

    def where(self, condition: bool, then: float, otherwise: float) -> float:
        return then if condition else otherwise

    def power_of_two(self, exponent: float) -> float:
        return math.pow(2.0, exponent)

    def binade(self, x: float) -> float:
        return math.ldexp(0.5, math.frexp(x)[1]) if x else 0.0

    def single(self, x: float) -> float:
        with np.errstate(over="ignore"):
            return float(np.float32(x))

    def real(self, whole: int) -> float:
        return float(whole)

    def library(self, name: str, *operands: float) -> float:
        try:
            return float(getattr(math, name)(*operands))
        except (ValueError, OverflowError):
            with np.errstate(all="ignore"):
                return float(getattr(np, name)(*operands))


class ArrayOperations:
    """NumPy arrays. Use them under ``np.errstate(all="ignore")``."""

    def divide(self, a: Number, b: Number) -> Number:
        return np.divide(a, b)

    def sqrt(self, x: Number) -> Number:
        return np.sqrt(x)

    def floor(self, x: Number) -> Number:
        return np.floor(x)

    def nearest(self, x: Number) -> Number:
        return np.rint(x)

    def copysign(self, magnitude: Number, sign: Number) -> Number:
        return np.copysign(magnitude, sign)

    def where(self, condition: Number, then: Number, otherwise: Number) -> Number:
        return np.where(condition, then, otherwise)

    def power_of_two(self, exponent: Number) -> Number:
        return np.ldexp(1.0, np.asarray(exponent).astype(np.int32))

    def binade(self, x: Number) -> Number:
        return np.where(x == 0, 0.0, np.ldexp(0.5, np.frexp(x)[1]))

    def single(self, x: Number) -> Number:
        return np.asarray(x, np.float32).astype(np.float64)

    def real(self, whole: Number) -> Number:
        return np.asarray(whole, np.float64)

    def library(self, name: str, *operands: Number) -> Number:
        return np.vectorize(lambda *scalars: SCALARS.library(name, *scalars), otypes=[float])(*operands)


SCALARS = ScalarOperations()
ARRAYS = ArrayOperations()
