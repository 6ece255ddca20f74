"""Results as CSV."""

from __future__ import annotations

import csv
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurocomp.files.atomic import replacing
from neurocomp.files.tables.cells import number

_ROWS_AT_ONCE = 10_000
_FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: str | os.PathLike[str], columns: Mapping[str, Any]) -> None:
    """Columns of equal length. Numbers keep every bit, and None is an empty cell."""
    with replacing(path) as draft, open(draft, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_inert(list(columns)))
        for start in range(0, max(map(len, columns.values()), default=0), _ROWS_AT_ONCE):
            parts = (_inert(column[start : start + _ROWS_AT_ONCE]) for column in columns.values())
            writer.writerows(zip(*parts, strict=True))


def flat_columns(name: str, values: ArrayLike) -> dict[str, NDArray[Any]]:
    """One column for each element of an array whose first axis is the rows."""
    array = np.asarray(values)
    return {name + "".join(f"[{i}]" for i in index): array[:, *index] for index in np.ndindex(array.shape[1:])}


def _inert(cells: Any) -> Iterable[object]:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf":
        return list(cells.tolist())
    return [f"'{cell}" if _is_formula(cell) else cell for cell in cells]


def _is_formula(cell: object) -> bool:
    return isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_MARKS) and number(cell, ".") is None
