"""Keeping the best model so far in its folder while a training runs."""

from __future__ import annotations

import time
from pathlib import Path

from neurocomp.errors import DataError
from neurocomp.files.model.checkpoint import Checkpoint, write_checkpoint
from neurocomp.files.model.circuits import Recipe
from neurocomp.files.model.folder import is_model_folder, write_model
from neurocomp.files.model.journal import holds_anything, replacing_files
from neurocomp.files.model.model import Model
from neurocomp.files.tables.writing import write_csv
from neurocomp.learn.loop import Record
from neurocomp.learn.outcome import Outcome
from neurocomp.views.learning_curves import learning_curves

HISTORY, CURVES = "history.csv", "curves.svg"
_FIRST_PAUSE = 0.5
"""Seconds."""
_WORK_FOR_A_SAVE = 20
"""Training goes on for this many times as long as the last save took."""


class Keeper:
    def __init__(self, folder: Path, *, may_replace: bool) -> None:
        self.folder, self._due = folder, time.monotonic() + _FIRST_PAUSE
        if self.folder.exists() and not self.folder.is_dir():
            raise DataError(f"'{self.folder}' is a file, but a model is a folder. Choose another name for -o.")
        if self.folder.exists() and holds_anything(self.folder) and not may_replace:
            resume = " --resume to go on training it, or" if is_model_folder(self.folder) else ""
            raise DataError(
                f"The folder '{self.folder}' is not empty. Choose another, or give{resume} --overwrite to replace the "
                "model in it."
            )

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, model: Model, recipe: Recipe, checkpoint: Checkpoint, outcome: Outcome) -> None:
        start = time.monotonic()
        columns = dict(zip(Record._fields, zip(*outcome.history, strict=True), strict=True))
        with replacing_files(self.folder) as drafts:
            write_model(model, recipe, drafts, training=outcome.to_json())
            write_checkpoint(checkpoint, drafts)
            write_csv(drafts / HISTORY, {name: cells for name, cells in columns.items() if cells[0] is not None})
            (drafts / CURVES).write_text(learning_curves(outcome), encoding="utf-8")
        end = time.monotonic()
        self._due = end + max(_FIRST_PAUSE, _WORK_FOR_A_SAVE * (end - start))
