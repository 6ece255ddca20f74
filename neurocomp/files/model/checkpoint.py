"""All that a training needs to go on, bit for bit, from the end of an epoch."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.files.model.folder import complaining_of
from neurocomp.files.model.journal import current
from neurocomp.files.weights import write_weights
from neurocomp.learn.loop import Progress, Record
from neurocomp.learn.method import State
from neurocomp.learn.problem import Cost
from neurocomp.learn.settings import Layers, Settings
from neurocomp.learn.study import Bookmark, Trial

CHECKPOINT = "checkpoint.npz"
_MEMORY = "memory "
_PLAIN_FIELDS = ("best_epoch", "best_loss", "waiting_since", "waiting_for", "ended")


class Checkpoint(NamedTuple):
    bookmark: Bookmark
    first_weights: Floats
    settings: Settings
    settles: bool
    data: str | None
    """The table's file."""
    digest: str
    """Of the rows, to know them again."""


def write_checkpoint(checkpoint: Checkpoint, drafts: Path) -> None:
    layers, progress, trials = checkpoint.bookmark
    state = progress.state
    facts = {
        "settings": checkpoint.settings.given,
        **{name: getattr(checkpoint, name) for name in ("settles", "data", "digest")},
        **{name: getattr(progress, name) for name in (*_PLAIN_FIELDS, "cost", "history")},
        "layers": layers,
        "trials": trials,
        "epoch": state.epoch,
        "loss": state.loss,
    }
    arrays: dict[str, Any] = {
        "facts": np.frombuffer(json.dumps(facts).encode(), np.uint8),
        "first_weights": checkpoint.first_weights,
        "best_weights": progress.best_weights,
        "weights": state.weights,
    }
    write_weights(drafts / CHECKPOINT, arrays | {_MEMORY + name: value for name, value in state.memory.items()})


def read_checkpoint(folder: Path) -> Checkpoint:
    with complaining_of(folder, CHECKPOINT), open(current(folder, CHECKPOINT), "rb") as file:
        arrays = dict(np.load(file, allow_pickle=False))
        facts = json.loads(arrays["facts"].tobytes())
        memory = {
            name.removeprefix(_MEMORY): array if array.ndim else array.item()
            for name, array in arrays.items()
            if name.startswith(_MEMORY)
        }
        progress = Progress(
            state=State(arrays["weights"], facts["epoch"], facts["loss"], memory),
            best_weights=arrays["best_weights"],
            cost=Cost(*facts["cost"]),
            records=[Record(*record) for record in facts["history"]],
            **{name: facts[name] for name in _PLAIN_FIELDS},
        )
        trials = tuple(Trial(_layers(t[0]), t[1], t[2], Cost(*t[3])) for t in facts["trials"])
        bookmark = Bookmark(_layers(facts["layers"]), progress, trials)
        settings = Settings.of(**facts["settings"])
        return Checkpoint(bookmark, arrays["first_weights"], settings, facts["settles"], facts["data"], facts["digest"])


def _layers(stored: Any) -> Layers | None:
    return None if stored is None else tuple(stored)
