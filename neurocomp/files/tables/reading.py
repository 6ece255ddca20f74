"""From a file to a table. Every line below the header is a row, is empty, or is an error."""

from __future__ import annotations

import csv
import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
import numpy as np

from neurocomp.arrays import Floats
from neurocomp.errors import DataError
from neurocomp.files.tables.cells import telling_mark
from neurocomp.files.tables.column import Column
from neurocomp.files.tables.outline import LINES_EXAMINED, Outline, outline, split
from neurocomp.files.tables.table import Table, numbered, tidy
from neurocomp.limits import require_within

MOST_BYTES = 2**30
Cells = Floats | Sequence[str]


def as_table(data: Any) -> Table:
    """From a path, a mapping of columns, a DataFrame or a Table."""
    if isinstance(data, Table):
        return data
    return read_table(data) if isinstance(data, str | os.PathLike) else Table.of(data)


def read_table(path: str | os.PathLike[str]) -> Table:
    name = os.fspath(path)
    lines = _text(name).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    shape = outline(lines, name)
    body = lines[shape.first_line - 1 :]
    mark = _table_mark(body, shape)
    cells, offsets = _quickly(body, shape, mark) or _carefully(body, shape, name)

    def place(row: int) -> str:
        return f"'{name}', row {row + 1} (line {shape.first_line + offsets[row]})"

    names = [tidy(cell) for cell in shape.header.cells] if shape.header else []
    names += [""] * (shape.width - len(names))
    kept = [
        p for p, column in enumerate(cells) if names[p] or isinstance(column, np.ndarray) or "".join(column).strip()
    ]
    notes = []
    if shape.above:
        notes.append(f"The table starts on line {shape.header.line if shape.header else shape.first_line}.")
    if shape.header is None:
        notes.append("There is no header, so the first line is a row.")
    elif len(kept) > 1 and [p for p in kept if not names[p]] == [0]:
        notes.append("The first column has no header, so it is taken for the rows' names and left out.")
        del kept[0]
    if mark == "," and any("," in line for line in body[:LINES_EXAMINED]):
        notes.append("Numbers are read with a decimal comma.")
    columns = tuple(Column(names[p] or numbered(p), cells[p], place, mark) for p in kept)
    above = tuple(tuple(record.cells) for record in shape.above if len(record.cells) == shape.width)
    return Table(name, columns, tuple(notes), above)


def _text(name: str) -> str:
    try:
        require_within(Path(name).stat().st_size, MOST_BYTES, f"bytes for '{name}'")
        with open(name, "rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise DataError(f"Cannot read '{name}': {error.strerror}.") from None
    require_within(len(data), MOST_BYTES, f"bytes for '{name}'")
    encoding = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=MOST_BYTES)["encoding"]
    if encoding is None:
        raise DataError(f"'{name}' is not a text file. If it is a spreadsheet, save it as CSV.")
    return data.decode(encoding, "backslashreplace")


def _table_mark(body: list[str], shape: Outline) -> str | None:
    records = islice(split(body, shape.separator, strict=False), LINES_EXAMINED)
    sample: list[str] = []
    with suppress(csv.Error):
        sample.extend(cells[p].strip() for _, cells in records for p in shape.numeric[:50] if p < len(cells))
    # Semicolons are what spreadsheets write where the comma is taken by numbers.
    has_commas = shape.separator == ";" and any("," in cell for cell in sample)
    return telling_mark(sample) or ("," if has_commas else None)


def _quickly(body: list[str], shape: Outline, mark: str | None) -> tuple[list[Cells], Sequence[int]] | None:
    """NumPy's reader, for a table with one regular row to a line. Anything else is left to the careful one."""
    blank = " \t" + shape.separator
    offsets = [offset for offset, line in enumerate(body) if line.strip(blank)]
    rows = [body[offset] for offset in offsets]
    numeric = set(shape.numeric)
    if not rows or (len(numeric) < shape.width and any(' "' in row or row.count('"') % 2 for row in rows)):
        return None
    if mark == ",":
        if shape.separator == "," or len(numeric) < shape.least or any("." in row for row in rows):
            return None
        rows = [row.replace(",", ".") for row in rows]
    fields = np.dtype([(str(place), float if place in numeric else object) for place in range(shape.width)])
    try:
        table = np.loadtxt(rows, fields, None, shape.separator.strip(" ") or None, quotechar='"', ndmin=1)
    except ValueError:
        return None
    columns = [table[str(p)] if p in numeric else table[str(p)].tolist() for p in range(shape.width)]
    return (columns, offsets) if len(table) == len(rows) else None


def _carefully(body: list[str], shape: Outline, name: str) -> tuple[list[Cells], Sequence[int]]:
    flat: list[str] = []
    offsets: list[int] = []
    width, start = shape.width, 0

    def fault(problem: str) -> DataError:
        return DataError(
            f"'{name}', row {len(offsets) + 1} (line {shape.first_line + start}) {problem}: {body[start][:80]}"
        )

    try:
        for end, cells in split(body, shape.separator, strict=True):
            if "".join(cells).strip():
                if len(cells) != width:
                    if len(cells) < shape.least or "".join(cells[width:]).strip():
                        raise fault(
                            f"has {len(cells)} cell{'s' * (len(cells) != 1)}, but the table has {width} columns"
                        )
                    cells = (cells + [""] * width)[:width]
                flat += cells
                offsets.append(start)
            start = end
    except csv.Error:
        raise fault("has a quotation mark that is not closed at the end of its cell") from None
    return [flat[place::width] for place in range(width)], offsets
