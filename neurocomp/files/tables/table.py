"""A table: named columns of equal length."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from neurocomp.errors import DataError, suggestion
from neurocomp.files.tables.cells import tidy
from neurocomp.files.tables.column import Cells, Column


def numbered(place: int) -> str:
    """The header of a column that has none."""
    return f"column {place + 1}"


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()
    """What was decided while reading, for the user to see."""
    above: tuple[tuple[str, ...], ...] = ()
    """The lines of text above the header that have a cell for each column."""

    def __post_init__(self) -> None:
        if not self.columns or not self.rows:
            raise DataError(f"'{self.name}' has no rows of data.")
        for place, column in enumerate(self.columns):
            if self._by_header[column.header] is not column:
                raise DataError(f"'{self.name}' has two columns named '{column.header}'. Rename column {place + 1}.")
            if len(column) != self.rows:
                raise DataError(f"'{column.header}' has {len(column)} rows, but '{self.headers[0]}' has {self.rows}.")

    @staticmethod
    def of(named: Any, name: str = "the table") -> Table:
        """From a mapping of headers to columns, or a DataFrame."""

        def place(row: int) -> str:
            return f"In {name}, row {row + 1}"

        if not hasattr(named, "items"):
            raise DataError(f"A table is a path, a DataFrame or a mapping of columns, not {type(named).__name__}.")
        return Table(name, tuple(Column(tidy(str(h)), _cells(str(h), cells), place) for h, cells in named.items()))

    @property
    def rows(self) -> int:
        return len(self.columns[0])

    @property
    def headers(self) -> tuple[str, ...]:
        return tuple(column.header for column in self.columns)

    @property
    def summary(self) -> str:
        return " ".join([f"{self.name}: {self.rows:,} row{'s' * (self.rows != 1)}.", *self.notes])

    def find(self, header: str) -> Column | None:
        """By its header, in any letter case if that is unambiguous."""
        if column := self._by_header.get(tidy(header)):
            return column
        alike = [column for column in self.columns if column.header.casefold() == tidy(header).casefold()]
        return alike[0] if len(alike) == 1 else None

    def column(self, header: str | int) -> Column:
        """By its header or, failing that, by its number, counting from 1."""
        header = str(header)
        if column := self.find(header):
            return column
        if header.isdecimal() and len(header) < 9:
            if column := self.find(numbered(int(header) - 1)):
                return column
            if 1 <= int(header) <= len(self.columns):
                return self.columns[int(header) - 1]
        raise DataError(f"'{self.name}' has no column '{header}'.{suggestion(header, self.headers)}")

    def pick(self, headers: str | int | Iterable[str | int] | None) -> list[Column]:
        """Columns by name. A name that is no header may be a list of them, with commas."""
        if headers is None:
            return []
        names = map(str, headers) if isinstance(headers, Iterable) and not isinstance(headers, str) else [str(headers)]
        picked = (self.column(part) for name in names for part in ([name] if self.find(name) else name.split(",")))
        return list(dict.fromkeys(picked))

    def without(self, columns: Iterable[Column]) -> Table:
        dropped = set(columns)
        return replace(self, columns=tuple(column for column in self.columns if column not in dropped))

    def renamed(self, headers: Iterable[str]) -> Table:
        pairs = zip(self.columns, headers, strict=True)
        return replace(self, columns=tuple(replace(column, header=header) for column, header in pairs))

    @cached_property
    def _by_header(self) -> dict[str, Column]:
        return {column.header: column for column in self.columns}


def _cells(header: str, given: Any) -> Cells:
    try:
        array = np.asanyarray(given)
    except ValueError:
        raise DataError(f"The column '{header}' must hold one value for each row, not lists.") from None
    if array.ndim != 1:
        raise DataError(f"The column '{header}' must hold one value for each row, not {list(array.shape)}.")
    if array.dtype.kind in "iuf" and not np.any(getattr(array, "mask", False)):
        return np.array(array, np.float64)
    # As a list, times in nanoseconds would be whole numbers. A masked cell is None.
    cells = array.astype(str).tolist() if array.dtype.kind in "Mm" else array.tolist()
    return ["" if cell is None else str(cell) for cell in cells]
