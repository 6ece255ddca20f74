"""The cells below the header, column by column. Every line there is a row, is empty, or is an error."""

from __future__ import annotations

import csv
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from neurocomp.errors import DataError
from neurocomp.files.tables.column import Cells
from neurocomp.files.tables.outline import Outline
from neurocomp.files.tables.text import Text, split

_WHITE_SPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))


class Rows:
    def __init__(self, text: Text, outline: Outline) -> None:
        self._text, self._outline = text, outline
        self._number: Callable[[str], float] = _with_decimal_comma if outline.mark == "," else float

    def columns(self) -> list[Cells]:
        if next(self._records(), None) is None:
            raise DataError(f"'{self._text.name}' has no rows of data.")
        try:
            return self._quickly()
        except ValueError:
            return self._carefully()

    def place(self, row: int) -> str:
        """Only an error asks for this, so the file is read again to find the line."""
        line, _ = next(islice(self._records(), row, None))
        return self._place(row, line)

    def _quickly(self) -> list[Cells]:
        """NumPy's reader, for a table with one regular row to a line. Anything else is a ValueError."""
        outline, numeric = self._outline, set(self._outline.numeric)
        fields = np.dtype([(str(place), float if place in numeric else object) for place in range(outline.width)])
        converters: dict[int | str, Callable[[str], object]] = {
            p: sys.intern for p in range(outline.width) if p not in numeric
        }
        if self._number is not float:
            converters |= dict.fromkeys(numeric, self._number)
        separator = outline.separator.strip(" ") or None
        table = np.loadtxt(self._plain_lines(), fields, None, separator, converters, quotechar='"', ndmin=1)
        return [table[str(p)] if p in numeric else table[str(p)].tolist() for p in range(outline.width)]

    def _plain_lines(self) -> Iterator[str]:
        blank = _WHITE_SPACE + self._outline.separator
        for line in self._text.lines(self._outline.first_line):
            if '"' in line and (line.count('"') % 2 or ' "' in line or not line.strip(blank + '"')):
                raise ValueError("NumPy would take these quotes in another way")
            if line.lstrip(blank):
                yield line

    def _carefully(self) -> list[Cells]:
        flat = [cell for _, cells in self._records() for cell in cells]
        width = self._outline.width
        columns: list[Cells] = [flat[place::width] for place in range(width)]
        for place in self._outline.numeric:
            with suppress(ValueError):
                columns[place] = np.fromiter(map(self._number, flat[place::width]), np.float64)
        return columns

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's line, and a cell for each column."""
        outline, row, line = self._outline, 0, self._outline.first_line
        try:
            for lines_read, cells in split(self._text.lines(outline.first_line), outline.separator):
                if "".join(cells).strip():
                    yield line, cells if len(cells) == outline.width else self._padded(cells, row, line)
                    row += 1
                line = outline.first_line + lines_read
        except csv.Error:
            raise self._fault(row, line, "has a quotation mark that is not closed at the end of its cell") from None

    def _padded(self, cells: list[str], row: int, line: int) -> list[str]:
        """Empty cells at the end of a line may come and go."""
        width = self._outline.width
        if len(cells) < self._outline.least or "".join(cells[width:]).strip():
            raise self._fault(
                row, line, f"has {len(cells)} cell{'s' * (len(cells) != 1)}, but the table has {width} columns"
            )
        return (cells + [""] * width)[:width]

    def _fault(self, row: int, line: int, problem: str) -> DataError:
        return DataError(f"{self._place(row, line)} {problem}: {next(self._text.lines(line)).rstrip()[:80]}")

    def _place(self, row: int, line: int) -> str:
        return f"'{self._text.name}', row {row + 1} (line {line})"


def _with_decimal_comma(cell: str) -> float:
    if "." in cell:
        raise ValueError("a point may group thousands")
    return float(cell.replace(",", "."))
