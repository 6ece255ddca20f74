"""Going on with a saved training. Whatever would make it a different training is refused."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from neurocomp.api.material import Material, Preparation
from neurocomp.circuit.circuit import Circuit
from neurocomp.errors import DataError, OptionError
from neurocomp.files.model.checkpoint import read_checkpoint
from neurocomp.files.model.circuits import have_same_automata
from neurocomp.files.model.folder import read_model
from neurocomp.hardware.machine import Machine
from neurocomp.learn.loop import DIVERGED
from neurocomp.learn.methods import require_own_options
from neurocomp.learn.problem import Bench
from neurocomp.learn.settings import LIMITS, METHOD_OPTIONS, Settings, flag

_AFRESH = "To start a new training from its weights: train FOLDER --data TABLE -o NEW."


class Resumption:
    def __init__(self, folder: Path, circuit: Circuit | None) -> None:
        """`circuit` is the one that the user has named again, if any."""
        self.model, self.checkpoint = read_model(folder), read_checkpoint(folder)
        if circuit and not have_same_automata(circuit, self.model.circuit):
            raise OptionError(f"The model in '{folder}' has another circuit. To resume it, name no circuit.")

    def settings(self, given: Settings, machine: Machine) -> Settings:
        """Those that it began with, but the user may change when it stops and how it steps."""
        stored = self.checkpoint.settings
        if machine != self.model.machine:
            raise OptionError(f"This model was trained on {self.model.machine!r}, and resumes only on that. {_AFRESH}")
        for name, value in given.given.items():
            if name not in (*LIMITS, *METHOD_OPTIONS) and value != getattr(stored, name):
                raise OptionError(f"{flag(name)} cannot change when a model is resumed. {_AFRESH}")
        require_own_options(given, stored.method)
        if stored.rate and self.checkpoint.bookmark.progress.ended == DIVERGED:
            given = given.filled(rate=stored.rate / 10)
        return given.filled(**stored.given)

    def material(self, preparation: Preparation) -> Material:
        circuit, layout, classes = self.model.circuit, self.model.layout, self.model.coding.classes
        if layout and preparation.table is None:
            raise OptionError("To resume this model, give the table that it was learning with --data.")
        if classes and layout and classes.target not in layout.shapes and preparation.teacher is None:
            raise OptionError("This model was learning from a teacher. Resume it from Python, with the same teacher.")
        if self.checkpoint.settings.hidden:
            material = replace(preparation, labels=classes.labels if classes else ()).built(layout)
        else:
            first = Bench(circuit, self.model.machine).named(self.checkpoint.first_weights)
            material = preparation.written(circuit.with_values(first), layout, self.model.coding)
        if material.digest != self.checkpoint.digest:
            raise DataError(f"These are not the rows that the model was learning, so it cannot be resumed. {_AFRESH}")
        return material
