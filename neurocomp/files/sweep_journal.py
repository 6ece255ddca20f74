"""The finished points of sweeps, one to a line, so that none has to be done twice."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from neurocomp.errors import DataError
from neurocomp.files.atomic import replacing
from neurocomp.files.strict_json import dumps

_FIRST_LINE = b'{"neurocomp_sweep": 1}'


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.points: dict[str, dict[str, Any]] = {}
        if not path.exists():
            with replacing(path) as draft:
                draft.write_bytes(_FIRST_LINE)
        first, *lines = path.read_bytes().splitlines() or [b""]
        if first != _FIRST_LINE:
            raise DataError(f"'{path}' is not the journal of a sweep that this release can read. Choose another -o.")
        for line in lines:
            # A line that a kill or a full disk cut short is a point still to do.
            with suppress(ValueError, KeyError, TypeError, AttributeError):
                entry = json.loads(line)
                self.points[entry["key"]] = {name: _figure(value) for name, value in entry["figures"].items()}

    def add(self, key: str, choices: dict[str, Any], figures: dict[str, Any]) -> None:
        """Each entry begins its own line, so it is whole even if the one before is not."""
        try:
            with self._path.open("a", encoding="ascii") as file:
                file.write("\n" + dumps({"key": key, "choices": choices, "figures": figures}))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise DataError(f"Cannot write '{self._path}': {error.strerror}.") from None


def _figure(stored: Any) -> Any:
    return float(stored) if stored in ("nan", "inf", "-inf") else stored
