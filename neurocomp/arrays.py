"""Array types, and index tricks for ragged data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]
Shape = tuple[int, ...]


def starts_of(lengths: Indices) -> Indices:
    """Where each of consecutive runs begins, and then where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def ranges(starts: Indices, lengths: Indices) -> Indices:
    """``range(start, start + length)`` for each pair, joined."""
    joined = starts_of(lengths)
    return np.repeat(starts - joined[:-1], lengths) + np.arange(joined[-1])


def runs_of(keys: Indices) -> tuple[Indices, Indices]:
    """The start and length of each run of equal neighbours."""
    changes = np.ones(len(keys), bool)
    changes[1:] = keys[1:] != keys[:-1]
    starts = np.flatnonzero(changes)
    return starts, np.diff(starts, append=len(keys))


def subscript(position: int, shape: Shape) -> str:
    """``[1, 2]`` for a flat position in an array of this shape; nothing for a scalar."""
    return f"[{', '.join(map(str, np.unravel_index(position, shape)))}]" if shape else ""
