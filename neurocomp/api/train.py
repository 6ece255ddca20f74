"""Training a circuit, or a network built to fit a table."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from neurocomp.api.course import Course, Epoch, Training
from neurocomp.api.loading import Loadable, load
from neurocomp.api.material import Columns, Material, Preparation
from neurocomp.api.saving import Keeper
from neurocomp.circuit.circuit import Circuit
from neurocomp.engines.plans import FIRINGS_BEFORE_COMPILING
from neurocomp.errors import DataError, OptionError
from neurocomp.files.model.arrays import table_for_training
from neurocomp.files.model.checkpoint import Checkpoint, read_checkpoint
from neurocomp.files.model.circuits import have_same_automata
from neurocomp.files.model.folder import FolderPath, is_model_folder, read_model
from neurocomp.files.model.model import Model
from neurocomp.files.tables.layout import Layout
from neurocomp.files.tables.matching import Names
from neurocomp.hardware.machine import Machine
from neurocomp.hardware.machine_files import MachineLike, as_machine
from neurocomp.learn.coding import Label
from neurocomp.learn.examples import Teacher
from neurocomp.learn.loop import DIVERGED
from neurocomp.learn.methods import completed, resumed, with_method
from neurocomp.learn.problem import Bench
from neurocomp.learn.settings import Settings
from neurocomp.learn.study import Study


def train(
    circuit: Loadable | Model | None = None,
    data: Any = None,
    *,
    output: FolderPath | None = None,
    target: Names = (),
    ignore: Names = (),
    columns: Mapping[str, str] | None = None,
    values: Mapping[str, ArrayLike] | None = None,
    machine: MachineLike = None,
    format: str | None = None,
    engine: str | None = None,
    threads: int | None = None,
    teacher: Teacher | None = None,
    classes: Iterable[Label] = (),
    resume: bool = False,
    overwrite: bool = False,
    on_layout: Callable[[Layout], object] | None = None,
    on_epoch: Callable[[Epoch], object] | None = None,
    **settings: Any,
) -> Training:
    """Trains `circuit` or, with ``hidden=8``, a perceptron. The keywords are the command line's options.

    `data` is a table's file, a DataFrame, a mapping of columns or of sources, or a pair (X, y). With none, the circuit
    learns its own example. `values` are for sources that stay the same in every row, and for the first weights.
    The model is saved if `output` names a folder, also when training is interrupted.
    `teacher(inputs, answer)` grades answers, which are chosen from `classes`, for the method "hebb".
    """
    given = Settings.of(**settings)
    if resume and overwrite:
        raise OptionError("--resume goes on with the model in the folder, and --overwrite replaces it. Give one.")
    if resume and output is None and is_model_folder(circuit):
        circuit, output = None, Path(str(circuit))
    keeper = None if output is None else Keeper(Path(output))
    checkpoint = None
    start: Circuit | Model | None
    if resume:
        start, checkpoint = _interrupted(keeper, circuit)
        data = checkpoint.data if data is None else data
    else:
        start = _with_values(_start(circuit, given), values or {})
        if isinstance(start, Model):
            # The same table is then divided as before, so that the test rows stay unseen.
            given = given.filled(seed=start.seed)
        if keeper:
            keeper.require_free(overwrite)

    chosen_machine = as_machine(start.machine if isinstance(start, Model) and machine is None else machine, format)
    if checkpoint and isinstance(start, Model):
        _require_same_machine(start.machine, chosen_machine)
        full = resumed(checkpoint.settings, given, has_diverged=checkpoint.bookmark.progress.ended == DIVERGED)
    else:
        full = with_method(given, chosen_machine, has_teacher=teacher is not None)

    written = start.circuit if isinstance(start, Model) else start
    table, targets = (None, []) if data is None else table_for_training(data, None if full.hidden else written)
    preparation = Preparation(
        table, Columns(target or targets, ignore, columns, tuple(values or ())), full, teacher, tuple(classes)
    )
    material = _material(preparation, start, checkpoint)
    full = completed(full, material.networks[0])
    if on_layout and material.layout and table:
        on_layout(material.layout)

    engine = engine or _engine(material, full)
    benches = [Bench(network.circuit, chosen_machine, engine, threads, full.seed or 0) for network in material.networks]
    settles = (checkpoint.settles if checkpoint else given.epochs is None) or bool(given.patience or given.kicks)
    study = Study(material.networks, benches, material.examples, full, settles)
    source = table.name if table and os.path.isfile(table.name) else None
    return Course(study, material, table, source, keeper, on_epoch).run(checkpoint and checkpoint.bookmark)


def _engine(material: Material, settings: Settings) -> str | None:
    """An emulator sees one run at a time, and would not know that many are to follow."""
    firings = len(material.networks[0].circuit.graph) * len(material.examples) * min(settings.epochs or 1, 100)
    return "compiled" if firings > FIRINGS_BEFORE_COMPILING else None


def _start(circuit: Loadable | Model | None, settings: Settings) -> Circuit | Model | None:
    if (circuit is None) == (settings.hidden is None):
        raise OptionError(
            "Give a circuit to train, or --hidden 8 to build a perceptron for the table"
            + ("." if circuit is None else ", but not both. To change a circuit's const, use --set.")
        )
    if circuit is None or isinstance(circuit, Model):
        return circuit
    return read_model(str(circuit)) if is_model_folder(circuit) else load(circuit, seed=settings.seed or 0).forward


def _with_values(start: Circuit | Model | None, values: Mapping[str, ArrayLike]) -> Circuit | Model | None:
    if isinstance(start, Model):
        return replace(start, circuit=start.circuit.with_values(start.encode(values)))
    if start is None and values:
        raise OptionError("Values can be given to a circuit's sources, but no circuit is named.")
    return start and start.with_values(values)


def _interrupted(keeper: Keeper | None, circuit: Loadable | Model | None) -> tuple[Model, Checkpoint]:
    if keeper is None:
        raise OptionError("--resume needs the model's folder: train FOLDER --resume.")
    model, checkpoint = read_model(keeper.folder), read_checkpoint(keeper.folder)
    named = circuit and _start(circuit, Settings(seed=model.seed))
    if named and not have_same_automata(named.circuit if isinstance(named, Model) else named, model.circuit):
        raise OptionError(f"The model in '{keeper.folder}' has another circuit. To resume it, name no circuit.")
    return model, checkpoint


def _require_same_machine(stored: Machine, chosen: Machine) -> None:
    if stored != chosen:
        raise OptionError(
            f"This model was trained on {stored!r}, and resumes only on that. To go on from its weights on another "
            "machine: train FOLDER -o NEW."
        )


def _material(preparation: Preparation, start: Circuit | Model | None, checkpoint: Checkpoint | None) -> Material:
    if not isinstance(start, Model):
        return preparation.built() if start is None else preparation.written(start)
    if start.coding.classes:
        preparation = replace(preparation, labels=start.coding.classes.labels)
    if checkpoint is None:
        # A model that has seen no table has nothing to say about one.
        return preparation.written(start.circuit, start.layout, start.coding if start.layout else None)
    if start.layout and preparation.table is None:
        raise OptionError("To resume this model, give the table that it was learning with --data.")
    had_teacher = start.coding.classes and start.layout and start.coding.classes.target not in start.layout.shapes
    if had_teacher and preparation.teacher is None:
        raise OptionError("This model was learning from a teacher. Resume it from Python, with the same teacher.")
    if checkpoint.settings.hidden:
        material = preparation.built(start.layout)
    else:
        first = Bench(start.circuit, start.machine).named(checkpoint.first_weights)
        material = preparation.written(start.circuit.with_values(first), start.layout, start.coding)
    if material.digest != checkpoint.digest:
        raise DataError(
            "These are not the rows that the model was learning, so it cannot be resumed with them. "
            "To go on from its weights with new rows: train FOLDER --data TABLE -o NEW."
        )
    return material
