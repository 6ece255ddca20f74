"""What the top of a file tells about its table: the separator, the header and the first row."""

from __future__ import annotations

import csv
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from neurocomp.errors import DataError
from neurocomp.files.tables.cells import is_missing, is_number, is_value, telling_mark
from neurocomp.files.tables.text import Text, split, split_each_line

SEPARATORS = ("\t", ";", ",", " ")
_LINES_EXAMINED = 600
_ROWS_EXAMINED = 50
_LONG_LINE = 1000


class Record(NamedTuple):
    line: int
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
    mark: str | None
    """The decimal mark, if anything tells it."""
    first_line: int
    header: Record | None
    above: list[Record]


def outline_of(text: Text) -> Outline:
    lines = _top(text)
    if not any(line.strip(" \t\n;,") for line in lines):
        raise DataError(f"'{text.name}' is empty.")
    separator, width = _separator(lines, text.name)
    records = _records(lines, separator)
    # The later half of the regular records are surely rows, so they tell what a row looks like.
    regular = [record for record in records if len(record.cells) == width and not record.is_comment]
    typical = regular[len(regular) // 2 :][-_ROWS_EXAMINED:]
    least = max(row.filled for row in typical)
    columns = list(zip(*(row.cells for row in typical), strict=True))

    first = _first_row(records, columns, least)
    first_line = records[first].line if first < len(records) else len(lines) + 1
    numeric = [place for place, column in enumerate(columns) if all(map(is_number, column))]
    mark = _decimal_mark(records[first:], numeric, separator)
    outline = Outline(separator, width, least, numeric, mark, first_line, None, records[:first])
    return _with_header(outline, text.name) if first else outline


def _top(text: Text) -> list[str]:
    """Lines as long as those of a wide table are no prose, so a few of them will do."""
    lines, long_lines = [], 0
    for line in islice(text.lines(), _LINES_EXAMINED):
        lines.append(line)
        long_lines += len(line) > _LONG_LINE
        if long_lines == _ROWS_EXAMINED:
            break
    return lines


def _records(lines: Sequence[str], separator: str) -> list[Record]:
    """Those that are not empty. Where quotes do not pair up, as in prose or a damaged row, each ends with its line."""
    cuts: list[tuple[int, list[str]]] = []
    try:
        cuts = list(split(lines, separator))
    except csv.Error:
        # A wrong separator can make a cell that is too long.
        with suppress(csv.Error):
            cuts.extend(split_each_line(lines, separator, strict=False))
    records, start = [], 0
    for end, cells in cuts:
        stripped = [cell.strip() for cell in cells]
        if any(stripped) and lines[start].strip(" \t\n;,"):
            records.append(Record(start + 1, stripped))
        start = end
    return records


def _separator(lines: Sequence[str], name: str) -> tuple[str, int]:
    """The separator that cuts lines into equally many cells, and how many. Late lines are the surest guide."""
    support: dict[tuple[str, int], float] = defaultdict(float)
    sample: dict[tuple[str, int], list[str]] = {}
    for separator in SEPARATORS:
        for age, record in enumerate(reversed(_records(lines, separator)[-_ROWS_EXAMINED:])):
            if (len(record.cells) > 1 or separator == " ") and not record.is_comment:
                support[separator, len(record.cells)] += 0.8**age
                sample.setdefault((separator, len(record.cells)), record.cells)
    if not support:
        raise DataError(f"'{name}' has no rows of data.")

    def merit(cut: tuple[str, int]) -> tuple[bool, bool, int, int]:
        separator, width = cut
        numbers = sum(map(is_number, sample[cut]))
        return numbers + sample[cut].count("") == width, separator != " ", numbers, -SEPARATORS.index(separator)

    best_widths = dict(sorted(support, key=support.__getitem__))
    return max((cut for cut in best_widths.items() if support[cut] >= 0.4 * max(support.values())), key=merit)


def _first_row(records: list[Record], columns: list[tuple[str, ...]], least: int) -> int:
    """The index of the first record that holds data, sound or not."""
    used = [place for place, column in enumerate(columns) if 2 * column.count("") < len(column)]
    valued = [p for p in used if 2 * sum(map(is_value, columns[p])) >= len(columns[p]) - columns[p].count("")]
    fitting = [
        index
        for index, record in enumerate(records)
        if len(record.cells) >= least and record.filled <= len(columns) and not record.is_comment
    ]
    if not valued:
        return _first_row_of_words(records, fitting, used)

    def is_sound(cells: list[str]) -> bool:
        return all(cells[place] for place in used) and all(is_value(cells[place]) for place in valued)

    def may_be_a_row(record: Record) -> bool:
        if record.is_comment:
            return len(record.cells) == len(columns) and is_sound(record.cells)
        return any(is_value(record.cells[p]) for p in valued if p < len(record.cells))

    first = next((index for index in fitting if is_sound(records[index].cells)), fitting[-1])
    while first and may_be_a_row(records[first - 1]):
        first -= 1
    if first == 0 and len(records) > 1 and _numbers_the_columns(records[0].cells, records[1].cells, valued):
        return 1
    return first


def _first_row_of_words(records: list[Record], fitting: list[int], used: list[int]) -> int:
    """In a table of words alone, a header's words do not come again in their columns."""
    first = next((i for i in fitting if all(records[i].cells[place] for place in used[1:] or used)), fitting[0])
    later = [records[index].cells for index in fitting if index > first]
    again = sum(any(cells[place] == records[first].cells[place] for cells in later) for place in used)
    return first if 2 * again > len(used) else first + 1


def _numbers_the_columns(cells: list[str], following: list[str], valued: list[int]) -> bool:
    """Whether this is the header 0, 1, 2, ... that pandas gives to columns without names."""
    numbers = [cell for cell in cells if is_number(cell)]
    if len(numbers) < 2 or numbers != [str(count) for count in range(len(numbers))] or len(following) != len(cells):
        return False
    has_names = any(not is_value(cells[place]) for place in valued if place < len(cells))
    return has_names or (len(numbers) > 2 and all("." in following[cells.index(cell)] for cell in numbers))


def _decimal_mark(rows: list[Record], numeric: list[int], separator: str) -> str | None:
    cells = [row.cells[place] for row in rows for place in numeric[:50] if place < len(row.cells)]
    # Semicolons are what spreadsheets write where the comma is taken by numbers.
    has_commas = separator == ";" and any("," in cell for cell in cells)
    return telling_mark(cells) or ("," if has_commas else None)


def _with_header(outline: Outline, name: str) -> Outline:
    """Takes the last record above the rows for the header, if it is one."""
    *above, last = outline.above
    names = list(last.cells)
    # NumPy writes '# x y' and NIST writes 'Data: y x'.
    if outline.separator == " " and len(names) == outline.width + 1 and (names[0] == "#" or names[0].endswith(":")):
        del names[0]
    elif last.is_comment and names[0] != "#":
        names[0] = names[0].removeprefix("#").strip()
    header = Record(last.line, names)

    is_title = header.filled == 1 and outline.least > 2
    if is_title or len(names) < outline.least or header.filled > outline.width:
        if last.is_comment or last.line + 1 < outline.first_line or (is_title and len(names) == outline.width):
            return outline
        may_be_decimal = outline.separator == "," and outline.width == 2
        raise DataError(
            f"'{name}', line {last.line} has {header.filled} cell{'s' * (header.filled != 1)}, but the rows below have "
            f"{outline.least}. A header needs one name for each column; a title needs an empty line below it."
            + (" If its commas are decimal commas, write points." if may_be_decimal else "")
        )
    if above and _is_second_header(above[-1], header, outline):
        raise DataError(
            f"'{name}': lines {above[-1].line} and {header.line} both look like the header. If line {header.line} "
            f"holds units, remove it; if it is a row, it has no numbers; if line {above[-1].line} is a title, put an "
            "empty line below it."
        )
    return outline._replace(header=header, above=above)


def _is_second_header(upper: Record, lower: Record, outline: Outline) -> bool:
    names, least = upper.cells[: upper.filled], outline.least
    if upper.line + 1 < lower.line or upper.is_comment or len(names) != max(least, lower.filled) or not all(names[1:]):
        return False
    # A title may hold one comma, or any number of spaces, by chance.
    upper_is_names = outline.separator != " " and (least > 2 or all(cell.isidentifier() for cell in names))
    # The first column's name may be missing, as pandas leaves it.
    lower_is_units = any(is_missing(cell) or cell[0] in "([" for cell in lower.cells[min(1, least - 1) : least])
    return upper_is_names or lower_is_units
