"""The bits by which a format stores its values."""

import numpy as np
from numpy.typing import NDArray

from neurocomp.arrays import Floats
from neurocomp.hardware.formats import FixedFormat, FloatFormat, Format

Codes = NDArray[np.uint64]


def codes(number_format: Format, values: Floats) -> Codes:
    """For values that the format holds. Every NaN becomes the positive quiet one."""
    if isinstance(number_format, FixedFormat):
        return np.asarray((values / number_format.step).astype(np.int64) % 2**number_format.bits, np.uint64)
    assert isinstance(number_format, FloatFormat)
    fraction_bits, is_finite = number_format.fraction_bits, np.isfinite(values)
    magnitudes = np.where(is_finite, np.abs(values), 0.0)
    # A normal number's leading 1 carries into the exponent's field, so subnormal numbers need no case of their own.
    exponents = np.frexp(np.maximum(magnitudes, number_format.smallest_normal))[1].astype(np.int64) - 1
    significands = np.ldexp(magnitudes, fraction_bits - exponents).astype(np.int64)
    finite = significands + ((exponents + 2 ** (number_format.exponent_bits - 1) - 2) << fraction_bits)
    infinity = (2**number_format.exponent_bits - 1) << fraction_bits
    nan = infinity + (2 ** (fraction_bits - 1) if number_format.has_infinity else 2**fraction_bits - 1)
    unsigned = np.where(is_finite, finite, np.where(np.isnan(values), nan, infinity)).astype(np.uint64)
    signs = (np.signbit(values) & ~np.isnan(values)).astype(np.uint64)
    return np.asarray(unsigned | signs << np.uint64(number_format.bits - 1))
