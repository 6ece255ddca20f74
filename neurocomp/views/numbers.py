"""Numbers and arrays as short text."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

DIGITS = 6
_MOST_IN_A_LINE = 10
_MOST_LINES = 10


def number(value: float, digits: int = DIGITS) -> str:
    # Adding 0 turns -0 into 0.
    return f"{float(value) + 0.0:.{digits}g}"


def array_lines(values: ArrayLike, digits: int = DIGITS, *, in_full: bool = False) -> list[str]:
    """A small array in full, a matrix one row to a line; a large one as its shape, range and norm."""
    array = np.asarray(values, np.float64)
    if array.ndim == 0:
        return [number(array.item(), digits)]
    if array.size == 0 or array.ndim > 2 or array.shape[-1] > _MOST_IN_A_LINE or len(array) > _MOST_LINES:
        if not in_full:
            return [summary(array, digits)]
        formatter: Any = {"float_kind": lambda value: number(value, digits)}
        return np.array2string(array, 100, separator=", ", formatter=formatter, threshold=5000).splitlines()
    cells = [[number(value, digits) for value in row] for row in np.atleast_2d(array)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [f"[{', '.join(map(str.rjust, row, widths))}]" for row in cells]
    if array.ndim == 1:
        return lines
    return [f"{' ' if row else '['}{line}{',' if row < len(lines) - 1 else ']'}" for row, line in enumerate(lines)]


def summary(values: ArrayLike, digits: int = DIGITS) -> str:
    array = np.asarray(values, np.float64)
    finite = array[np.isfinite(array)]
    parts = [f"{' × '.join(f'{length:,}' for length in array.shape)} values"]
    if finite.size:
        largest = float(np.abs(finite).max())
        # Scaled, so that the squares neither overflow nor vanish.
        norm = largest and largest * float(np.linalg.norm(finite / largest))
        parts[0] += f" from {number(finite.min(), digits)} to {number(finite.max(), digits)}"
        parts.append(f"norm {number(norm, digits)}")
    if finite.size < array.size:
        parts.append(f"{array.size - finite.size:,} not finite")
    return ", ".join(parts)
