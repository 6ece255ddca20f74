"""Where in a file the table is: its separator, its header and its first row."""

from __future__ import annotations

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from neurocomp.errors import DataError
from neurocomp.files.tables.cells import is_missing, is_number, is_value

SEPARATORS = ("\t", ";", ",", " ")
LINES_EXAMINED = 600
_ROWS_EXAMINED = 50
_FADING = 0.8


class Record(NamedTuple):
    line: int
    """The line on which it starts, from 1."""
    cells: list[str]

    @property
    def filled(self) -> int:
        """The number of cells up to the last that is not empty."""
        return next((place for place in range(len(self.cells), 0, -1) if self.cells[place - 1]), 0)

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#") and not is_missing(self.cells[0])


class Outline(NamedTuple):
    separator: str
    width: int
    least: int
    """The cells that a row must have. The others are empty wherever they were seen."""
    numeric: list[int]
    """The columns that seem to hold numbers."""
    first_line: int
    header: Record | None
    above: list[Record]


def split(lines: Sequence[str], separator: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the index of the line after its last."""
    if separator != " ":
        reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=strict)
        yield from ((reader.line_num, cells) for cells in reader)
        return
    # Prose is full of unpaired quotes, so here a quote ends with its line.
    for index, line in enumerate(lines, 1):
        words = [line.replace("\t", " ").strip()]
        yield index, next(csv.reader(words, delimiter=" ", skipinitialspace=True, strict=strict))


def outline(lines: Sequence[str], name: str) -> Outline:
    candidates = {separator: _records(lines[:LINES_EXAMINED], separator) for separator in SEPARATORS}
    if not candidates[" "]:
        raise DataError(f"'{name}' is empty.")
    separator, width = _separator(candidates)
    records = candidates[separator]
    regular = [record for record in records if len(record.cells) == width]
    rows = regular[len(regular) // 2 :][-_ROWS_EXAMINED:]
    least = max(row.filled for row in rows)
    columns = list(zip(*(row.cells for row in rows), strict=True))
    first = _first_row(records, columns, least)
    numeric = [place for place, column in enumerate(columns) if all(map(is_number, column))]
    first_line = records[first].line if first < len(records) else len(lines) + 1
    header, above = _header(records[:first], first_line, separator, width, least, name)
    return Outline(separator, width, least, numeric, first_line, header, above)


def _records(lines: Sequence[str], separator: str) -> list[Record]:
    records, start = [], 0
    # A wrong separator can make one endless cell.
    with suppress(csv.Error):
        for end, cells in split(lines, separator, strict=False):
            if any(stripped := [cell.strip() for cell in cells]) and lines[start].strip(" \t;,"):
                records.append(Record(start + 1, stripped))
            start = end
    return records


def _separator(candidates: dict[str, list[Record]]) -> tuple[str, int]:
    """The separator that cuts lines into equally many cells. Late lines count most, since early ones may be prose."""
    support: dict[tuple[str, int], float] = defaultdict(float)
    last: dict[tuple[str, int], list[str]] = {}
    for separator, records in candidates.items():
        for age, record in enumerate(reversed(records[-_ROWS_EXAMINED:])):
            if len(record.cells) > 1 or separator == " ":
                support[separator, len(record.cells)] += _FADING**age
                last.setdefault((separator, len(record.cells)), record.cells)

    def merit(cut: tuple[str, int]) -> tuple[bool, bool, int, int]:
        numbers = sum(map(is_number, last[cut]))
        return numbers + last[cut].count("") == cut[1], cut[0] != " ", numbers, -SEPARATORS.index(cut[0])

    best_cuts = {cut[0]: cut for cut in sorted(support, key=support.__getitem__)}.values()
    return max((cut for cut in best_cuts if support[cut] >= 0.4 * max(support.values())), key=merit)


def _first_row(records: list[Record], columns: list[tuple[str, ...]], least: int) -> int:
    """The index of the first record that holds data, sound or not."""
    present = {place: [cell for cell in column if cell] for place, column in enumerate(columns)}
    used = [place for place, cells in present.items() if 2 * len(cells) > len(columns[place])]
    valued = [place for place in used if 2 * sum(map(is_value, present[place])) >= len(present[place])]
    fitting = [
        index
        for index, record in enumerate(records)
        if len(record.cells) >= least and record.filled <= len(columns) and not record.is_comment
    ] or [len(records) - 1]
    if not valued:
        # In a table of words alone, a header's words do not come again in their columns.
        first = next((i for i in fitting if all(records[i].cells[place] for place in used[1:] or used)), fitting[0])
        later = [records[index].cells for index in fitting if index > first]
        again = sum(any(cells[place] == records[first].cells[place] for cells in later) for place in used)
        return first + (2 * again <= len(used))

    def is_sound(cells: list[str]) -> bool:
        return all(cells[place] for place in used) and all(is_value(cells[place]) for place in valued)

    def is_damaged_row(record: Record) -> bool:
        return not record.is_comment and any(is_value(record.cells[p]) for p in valued if p < len(record.cells))

    first = next((index for index in fitting if is_sound(records[index].cells)), fitting[-1])
    while first and is_damaged_row(records[first - 1]):
        first -= 1
    following = records[first + 1].cells if first + 1 < len(records) else []
    return first + (first == 0 and _numbers_the_columns(records[0].cells, following, valued))


def _numbers_the_columns(cells: list[str], following: list[str], valued: list[int]) -> bool:
    """Whether this is the header 0, 1, 2, ... that pandas gives to columns without names."""
    numbers = [cell for cell in cells if is_number(cell)]
    if len(numbers) < 2 or numbers != [str(count) for count in range(len(numbers))] or len(following) != len(cells):
        return False
    has_names = any(not is_value(cells[place]) for place in valued if place < len(cells))
    return has_names or (len(numbers) > 2 and all("." in following[cells.index(cell)] for cell in numbers))


def _header(
    before: list[Record], first_line: int, separator: str, width: int, least: int, name: str
) -> tuple[Record | None, list[Record]]:
    """The header, if the last record before the rows is one, and the text above it."""
    if not before:
        return None, []
    *above, found = before
    names = list(found.cells)
    # NumPy writes '# x y' and NIST writes 'Data: y x'.
    if separator == " " and len(names) == width + 1 and (names[0] == "#" or names[0].endswith(":")):
        del names[0]
    elif found.is_comment and names[0] != "#":
        names[0] = names[0].removeprefix("#").strip()
    header = Record(found.line, names)
    is_title = header.filled == 1 and least > 2
    if is_title or len(names) < least or header.filled > width:
        if found.is_comment or found.line + 1 < first_line or (is_title and len(names) == width):
            return None, before
        hint = " If its commas are decimal commas, write points." if separator == "," and width == 2 else ""
        raise DataError(
            f"'{name}', line {found.line} has {header.filled} cell{'s' * (header.filled != 1)}, but the rows below "
            f"have {least}. A header needs one name for each column; a title needs an empty line below it.{hint}"
        )
    if above and _is_second_header(above[-1], header, separator, least):
        raise DataError(
            f"'{name}': lines {above[-1].line} and {header.line} both look like the header. If line {header.line} "
            f"holds units, remove it; if it is a row, it has no numbers; if line {above[-1].line} is a title, put an "
            "empty line below it."
        )
    return header, above


def _is_second_header(upper: Record, lower: Record, separator: str, least: int) -> bool:
    names = upper.cells[: upper.filled]
    if upper.line + 1 < lower.line or upper.is_comment or len(names) != max(least, lower.filled) or not all(names[1:]):
        return False
    # A title may hold one comma, or any number of spaces, by chance.
    upper_is_names = separator != " " and (least > 2 or all(cell.isidentifier() for cell in names))
    return upper_is_names or any(is_missing(cell) or cell[0] in "([" for cell in lower.cells[bool(least > 1) : least])
