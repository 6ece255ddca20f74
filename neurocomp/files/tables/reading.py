"""From a file to a table."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from neurocomp.files.tables.cells import tidy
from neurocomp.files.tables.column import Cells, Column
from neurocomp.files.tables.outline import outline_of
from neurocomp.files.tables.rows import Rows
from neurocomp.files.tables.table import Table, numbered
from neurocomp.files.tables.text import Text


def as_table(data: Any) -> Table:
    """From a path, a mapping of columns, a DataFrame or a Table."""
    if isinstance(data, Table):
        return data
    return read_table(data) if isinstance(data, str | os.PathLike) else Table.of(data)


def read_table(path: str | os.PathLike[str]) -> Table:
    text = Text(path)
    outline = outline_of(text)
    rows = Rows(text, outline)
    cells = rows.columns()
    names = [tidy(cell) for cell in outline.header.cells] if outline.header else []
    names += [""] * (outline.width - len(names))
    kept = [place for place, column in enumerate(cells) if names[place] or not _is_empty(column)]

    notes = []
    if outline.above:
        notes.append(f"The table starts on line {outline.header.line if outline.header else outline.first_line}.")
    if outline.header is None:
        notes.append("There is no header, so the first line is a row.")
    elif len(kept) > 1 and [place for place in kept if not names[place]] == [0]:
        notes.append("The first column has no header, so it is taken for the rows' names and left out.")
        del kept[0]
    if outline.mark == ",":
        notes.append("Numbers are read with a decimal comma.")

    columns = tuple(Column(names[place] or numbered(place), cells[place], rows.place, outline.mark) for place in kept)
    above = tuple(tuple(record.cells) for record in outline.above if len(record.cells) == outline.width)
    return Table(text.name, columns, tuple(notes), above)


def _is_empty(cells: Cells) -> bool:
    return not isinstance(cells, np.ndarray) and not any(map(str.strip, cells))
