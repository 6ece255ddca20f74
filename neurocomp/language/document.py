"""A file's text, and errors that point into it."""

from __future__ import annotations

import os
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from neurocomp import limits
from neurocomp.errors import CircuitError, DataError, LimitError, NeurocompError

_SHOWN_WIDTH = 100


class Document:
    """Places in it are positions: counts of characters from its start."""

    def __init__(self, text: str, name: str = "<text>") -> None:
        if len(text) > limits.CIRCUIT_CHARACTERS:
            raise LimitError(f"'{name}' is too long; the limit is {limits.CIRCUIT_CHARACTERS:,} characters.")
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.name = name

    @staticmethod
    def read(path: str | os.PathLike[str]) -> Document:
        try:
            # A stray byte does no harm in a comment, and anywhere else the parser points at it.
            with open(path, encoding="utf-8", errors="replace") as file:
                text = file.read(limits.CIRCUIT_CHARACTERS + 1)
        except OSError as error:
            raise DataError(f"Cannot read '{path}': {error.strerror}.") from None
        if "\0" in text:
            raise DataError(f"'{path}' is not UTF-8 text. Save the file as plain text in UTF-8.")
        return Document(text, os.fspath(path))

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.text.split("\n")), initial=0))

    def line_of(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    def error(self, message: str, position: int, kind: type[NeurocompError] = CircuitError) -> NeurocompError:
        """An error that gives the file, the line and the column, and shows the line with a mark under the place."""
        number = self.line_of(position)
        start, end = self._line_starts[number - 1], self._line_starts[number] - 1
        left = max(start, min(position - _SHOWN_WIDTH // 2, end - _SHOWN_WIDTH))
        right = min(end, left + _SHOWN_WIDTH)
        before = "..." * (left > start) + self.text[left:position]
        line = before + self.text[position:right] + "..." * (right < end)
        shown = "".join(letter if letter.isprintable() else " " if letter.isspace() else "?" for letter in line)
        return kind(f"{self.name}:{number}:{position - start + 1}: {message}\n    {shown}\n    {' ' * len(before)}^")

    def locate(self, error: NeurocompError, position: int) -> NeurocompError:
        """The same complaint, made about a place in this file."""
        return self.error(str(error), position, LimitError if isinstance(error, LimitError) else CircuitError)
