"""One column of a table. Its cells are judged only when it is used, so a column that is left out may hold anything."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.errors import DataError, suggestion
from neurocomp.files.tables import cells as spelling

Cells = Floats | Sequence[str]


@dataclass(frozen=True, eq=False)
class Column:
    header: str
    cells: Cells
    place: Callable[[int], str]
    """Says where a row is, for messages."""
    mark: str | None = None
    """The decimal mark of the table as a whole, if anything tells it."""

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it is meant to hold numbers, or yes and no, even if some cells do not."""
        if isinstance(self.cells, np.ndarray) or self.is_yes_no:
            return True
        words, uses = self._distinct
        numbers, texts, units = 0, 0, set()
        for word, count in zip(words, np.bincount(uses).tolist(), strict=True):
            if spelling.is_number(word) or spelling.is_infinite(word):
                numbers += count
            elif not spelling.is_missing(word):
                texts += count
                units.add(spelling.unit_of(word))
        return numbers >= texts or (len(units) == 1 and None not in units)

    @cached_property
    def is_yes_no(self) -> bool:
        if isinstance(self.cells, np.ndarray):
            return False
        words = self._distinct[0]
        others = (word for word in words if word.lower() not in spelling.TRUTHS)
        return all(map(spelling.is_missing, others)) and not all(map(spelling.is_missing, words))

    def numbers(self) -> Floats:
        """Yes and no are 1 and 0."""
        return self._numbers

    def labels(self) -> tuple[str, ...]:
        """The distinct cells, sorted."""
        if self.is_yes_no:
            spelled = {spelling.TRUTHS.get(word.lower()): word for word in reversed(self._distinct[0])}
            return spelled.get(0, "no"), spelled.get(1, "yes")
        if self.is_numeric:
            return tuple(map(spelling.label_of, np.unique(self.numbers()).tolist()))
        seen: dict[str, str] = {}
        for word in self._words():
            key = unicodedata.normalize("NFKC", word).casefold().rstrip(".")
            if len(key) > 2 and seen.setdefault(key, word) != word:
                raise self._fault_at(word, f"'{word}' is spelled '{seen[key]}' in an earlier row. Use one spelling.")
        return tuple(sorted(set(self._words())))

    def codes(self, labels: Sequence[str]) -> Indices:
        """For each row: the index of its cell among the labels."""
        if self.is_numeric and [spelling.TRUTHS.get(label.lower()) for label in labels] == [0, 1]:
            labels = ("0", "1")
        index = {label: code for code, label in enumerate(labels)}
        if isinstance(self.cells, np.ndarray) or (self.is_numeric and all(map(spelling.is_number, labels))):
            values, uses = np.unique(self.numbers(), return_inverse=True)
            words = list(map(spelling.label_of, values.tolist()))
            written = {code: spelling.number(label, ".") for label, code in index.items()}
            index |= {spelling.label_of(value): code for code, value in written.items() if value is not None}
        else:
            words, uses = self._words(), self._distinct[1]
        codes: Indices = np.array([index.get(word, -1) for word in words])[uses]
        if (codes < 0).any():
            word = words[uses[row := int(np.argmax(codes < 0))]]
            known = suggestion("" if self.is_numeric else word, labels)
            raise self.fault(row, f"'{word}' is not one of the {len(labels)} labels that are known here.{known}")
        return codes

    def fault(self, row: int, problem: str) -> DataError:
        return DataError(f"{self.place(row)}, column '{self.header}': {problem}")

    @cached_property
    def _distinct(self) -> tuple[list[str], Indices]:
        """The distinct cells, tidied, in the order of their first rows; and for each row, which it holds."""
        index = {cell: place for place, cell in enumerate(dict.fromkeys(self.cells))}
        return list(map(spelling.tidy, index)), np.fromiter(map(index.__getitem__, self.cells), np.intp, len(self))

    @cached_property
    def _numbers(self) -> Floats:
        if isinstance(self.cells, np.ndarray):
            values = self.cells
        else:
            words, uses = self._distinct
            mark = spelling.telling_mark(words) or self.mark
            values = np.array([self._number(word, mark) for word in words])[uses]
        if not np.isfinite(values).all():
            row = int(np.argmin(np.isfinite(values)))
            raise self.fault(row, f"{values[row]} is not a finite number.")
        return values

    def _number(self, word: str, mark: str | None) -> float:
        value = spelling.TRUTHS.get(word.lower()) if self.is_yes_no else spelling.number(word, mark or ".")
        if value is not None and (mark or "," not in word):
            return float(value)
        if value is not None:
            problem = f"'{word}' may be {word.replace(',', '.')} or {word.replace(',', '')}. Write the one you mean."
        elif spelling.is_missing(word):
            problem = _missing(word)
        elif spelling.is_infinite(word):
            problem = f"{word} is not a finite number."
        elif spelling.is_number(word):
            problem = f"'{word}' has another decimal mark than the numbers before it, which use '{mark}'."
        elif spelling.unit_of(word):
            problem = f"'{word}' is not a plain number. Write it as in -12.5, with no unit or other sign."
        else:
            problem = f"'{word[:60]}' is not a number."
        raise self._fault_at(word, problem)

    def _words(self) -> list[str]:
        for word in self._distinct[0]:
            if spelling.is_missing(word, among_labels=True):
                raise self._fault_at(word, _missing(word))
        return self._distinct[0]

    def _fault_at(self, word: str, problem: str) -> DataError:
        words, uses = self._distinct
        return self.fault(int(np.argmax(uses == words.index(word))), problem)


def _missing(word: str) -> str:
    what = f"'{word}' marks a missing value" if word else "the cell is empty"
    return f"{what}. Fill it in, remove the row, or leave the column out with --ignore."
