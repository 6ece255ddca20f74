"""A sweep under way: which points are finished, and the files that keep them."""

from __future__ import annotations

import os
from pathlib import Path

from neurocomp.api.sweeping.grid import Point
from neurocomp.api.sweeping.job import FAILED, Figures
from neurocomp.errors import DataError
from neurocomp.files.sweep_journal import Journal


class Progress:
    """`output` is a folder, or the name of the table. With none, nothing is kept."""

    def __init__(self, keyed: list[tuple[str, Point]], output: str | os.PathLike[str] | None) -> None:
        self._keyed, self._points = keyed, dict(keyed)
        self.table = None if output is None else table_path(output)
        self._journal = self.table and _journal_beside(self.table)
        self._figures = dict(self._journal.points) if self._journal else {}
        self.reused = len(self.finished)

    @property
    def pending(self) -> dict[str, Point]:
        return {key: point for key, point in self._keyed if key not in self._figures}

    @property
    def finished(self) -> list[tuple[Point, Figures]]:
        return [(point, self._figures[key]) for key, point in self._keyed if key in self._figures]

    def add(self, key: str, figures: Figures) -> None:
        """A point that failed is not kept, so the next sweep tries it again."""
        self._figures[key] = figures
        if self._journal and figures["status"] != FAILED:
            point = self._points[key]
            self._journal.add(key, point.choices | {"seed": point.seed}, figures)


def table_path(output: str | os.PathLike[str]) -> Path:
    return Path(output) if Path(output).suffix.lower() == ".csv" else Path(output) / "sweep.csv"


def _journal_beside(table: Path) -> Journal:
    journal = table.with_suffix(".jsonl")
    for path in (table, table.with_suffix(".svg")):
        if path.exists() and not journal.exists():
            raise DataError(f"'{path}' exists, and no sweep wrote it. Move it, or choose another -o.")
    try:
        table.parent.mkdir(parents=True, exist_ok=True)
        return Journal(journal)
    except OSError as error:
        raise DataError(f"Cannot keep the sweep in '{table.parent}': {error.strerror}.") from None
