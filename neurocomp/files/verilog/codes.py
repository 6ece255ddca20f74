"""A token in the chip is a code: the whole number of the format's steps, in two's complement."""

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.operations import ARRAYS
from neurocomp.hardware.arithmetic import Arithmetic
from neurocomp.hardware.formats import FixedFormat


def held(values: ArrayLike, number_format: FixedFormat) -> Floats:
    """The values as the emulator's sources would hold them."""
    with np.errstate(all="ignore"):
        return np.asarray(Arithmetic(number_format, ARRAYS).hold(np.asarray(values, np.float64)).value)


def steps(exact: ArrayLike, number_format: FixedFormat) -> Indices:
    """For values on the format's grid. A sum over a page may lie outside its range."""
    return np.asarray(np.asarray(exact) / number_format.step, np.int64)


def encode(values: ArrayLike, number_format: FixedFormat) -> Indices:
    return steps(held(values, number_format), number_format)


def literal(code: int, bits: int) -> str:
    return f"{'-' if code < 0 else ''}{bits}'sd{abs(code)}"


def hex_lines(codes: Indices, bits: int) -> str:
    """What ``$readmemh`` reads."""
    digits = (bits + 3) // 4
    return "".join(f"{word:0{digits}x}\n" for word in (codes & (2**bits - 1)).tolist())
