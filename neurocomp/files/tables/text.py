"""A table's file as lines, and lines as records."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Iterable, Iterator
from itertools import islice

import chardet

from neurocomp import limits
from neurocomp.errors import DataError

_BYTES_AT_ONCE = 2**20


class Text:
    """Held as bytes, and decoded as it is read, so that a long file never exists as a list of lines."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = os.fspath(path)
        self._data = _contents(self.name)
        self._encoding = chardet.detect(
            self._data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=limits.TABLE_BYTES
        )["encoding"]
        if self._encoding is None:
            raise DataError(f"'{self.name}' is not a text file. If it is a spreadsheet, save it as CSV.")

    def lines(self, first: int = 1) -> Iterator[str]:
        """From the line with this number on. Lines count from 1."""
        return islice(io.TextIOWrapper(io.BytesIO(self._data), self._encoding, "backslashreplace"), first - 1, None)


def split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's cells, with the number of lines that have been read by its end."""
    if separator == " ":
        return split_each_line(lines, separator, strict=True)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    return ((reader.line_num, cells) for cells in reader)


def split_each_line(lines: Iterable[str], separator: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """As `split`, but no cell goes on in the next line."""
    for count, line in enumerate(lines, 1):
        words = line.replace("\t", " ").strip() if separator == " " else line
        yield count, next(csv.reader([words], delimiter=separator, skipinitialspace=True, strict=strict))


def _contents(name: str) -> bytes:
    what, contents = f"bytes for '{name}'", io.BytesIO()
    try:
        limits.require_within(os.stat(name).st_size, limits.TABLE_BYTES, what)
        with open(name, "rb") as file:
            # A pipe has no size to ask for.
            while contents.write(file.read(_BYTES_AT_ONCE)):
                limits.require_within(contents.tell(), limits.TABLE_BYTES, what)
    except OSError as error:
        raise DataError(f"Cannot read '{name}': {error.strerror}.") from None
    return contents.getvalue()
