"""Parts of arrays, as options name them: ``x[0]``, ``w[1, 2]``, ``w[1][2]``, or the row ``w[1]``."""

import re
from typing import Any

from neurocomp.arrays import Shape
from neurocomp.errors import OptionError

_INDEXED = re.compile(r"([^\[]+)((?:\[ *-?\d{1,9} *(?:, *-?\d{1,9} *)*\])+)")


def split_index(name: str) -> tuple[str, tuple[int, ...]]:
    """The array's name and the index, which is empty if there is none."""
    found = _INDEXED.fullmatch(name)
    return (found[1], tuple(map(int, re.findall(r"-?\d+", found[2])))) if found else (name, ())


def picker(array: str, index: tuple[int, ...], shape: Shape) -> tuple[Any, ...]:
    """A NumPy index for this part, whether or not the array has a leading axis of rows."""
    if len(index) > len(shape) or not all(-size <= place < size for place, size in zip(index, shape, strict=False)):
        what = f"has the shape {list(shape)}" if shape else "is a single number"
        raise OptionError(f"'{array}' {what}, so there is no '{array}{list(index)}'. Indices count from 0.")
    return (..., *index, *[slice(None)] * (len(shape) - len(index)))
