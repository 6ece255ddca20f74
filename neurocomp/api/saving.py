"""The result of a training, and keeping it in a folder: on request, or now and then while the training runs."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path

from neurocomp import display
from neurocomp.circuit.circuit import Circuit
from neurocomp.errors import DataError
from neurocomp.files.model.checkpoint import Checkpoint, write_checkpoint
from neurocomp.files.model.circuits import Recipe, recipe_for
from neurocomp.files.model.folder import FolderPath, is_model_folder, write_model
from neurocomp.files.model.journal import holds_anything, replacing_files
from neurocomp.files.model.model import Model
from neurocomp.files.tables.writing import write_csv
from neurocomp.learn.loop import Record
from neurocomp.learn.outcome import Outcome
from neurocomp.learn.settings import Layers
from neurocomp.views.learning_curves import learning_curves
from neurocomp.views.training_report import training_report

HISTORY, CURVES = "history.csv", "curves.svg"
_FIRST_PAUSE = 0.5
"""Seconds."""
_WORK_FOR_A_SAVE = 20
"""Training goes on for this many times as long as the last save took."""


@dataclass(frozen=True, repr=False, kw_only=True)
class Training(Outcome):
    """What `train` gives: the model, and how it did."""

    model: Model
    checkpoint: Checkpoint

    @property
    def circuit(self) -> Circuit:
        return self.model.circuit

    def save(self, folder: FolderPath, *, overwrite: bool = False) -> None:
        """Writes the folder that ``output=folder`` would have."""
        Keeper(Path(folder), may_replace=overwrite).save(self)

    def __repr__(self) -> str:
        return training_report(self)

    def _repr_html_(self) -> str:
        return display.html(self)


class Keeper:
    def __init__(self, folder: Path, *, may_replace: bool) -> None:
        self.folder, self._due = folder, time.monotonic() + _FIRST_PAUSE
        self._recipes: dict[Layers | None, Recipe] = {}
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

    def save(self, training: Training) -> None:
        start, model, layers = time.monotonic(), training.model, training.hidden
        if layers not in self._recipes:
            self._recipes[layers] = recipe_for(model.circuit, model.seed, is_as_written=layers is not None)
        columns = dict(zip(Record._fields, zip(*training.history, strict=True), strict=True))
        with replacing_files(self.folder) as drafts:
            write_model(model, self._recipes[layers], drafts, training=training.to_json())
            write_checkpoint(training.checkpoint, drafts)
            write_csv(drafts / HISTORY, {name: cells for name, cells in columns.items() if cells[0] is not None})
            (drafts / CURVES).write_text(learning_curves(training), encoding="utf-8")
        end = time.monotonic()
        self._due = end + max(_FIRST_PAUSE, _WORK_FOR_A_SAVE * (end - start))
