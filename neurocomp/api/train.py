"""Training a circuit, or a network built to fit a table."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from neurocomp.api.course import Course, Epoch
from neurocomp.api.loading import Loadable, load
from neurocomp.api.material import Columns, Material, Preparation
from neurocomp.api.resuming import Resumption
from neurocomp.api.saving import Keeper, Training
from neurocomp.circuit.circuit import Circuit
from neurocomp.engines.plans import FIRINGS_BEFORE_COMPILING
from neurocomp.errors import OptionError
from neurocomp.files.model.arrays import table_for_training
from neurocomp.files.model.folder import FolderPath, is_model_folder, read_model
from neurocomp.files.model.model import Model
from neurocomp.files.tables.layout import Layout
from neurocomp.files.tables.matching import Names
from neurocomp.hardware.machine_files import MachineLike, as_machine
from neurocomp.learn.coding import Label
from neurocomp.learn.examples import Teacher
from neurocomp.learn.methods import completed, with_method
from neurocomp.learn.problem import Bench
from neurocomp.learn.settings import USUAL_HIDDEN, Settings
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
    """Trains `circuit` or, with none, a perceptron (``hidden=8``). The keywords are the command line's options.

    `data` is a table's file, a DataFrame, a mapping of columns or of sources, or a pair (X, y). With none, the circuit
    learns its own example. `values` are for sources that stay the same in every row, and for the first weights.
    The model is saved if `output` names a folder, also when training is interrupted.
    `teacher(inputs, answer)` grades answers, which are chosen from `classes`, for the method "hebb".
    """
    given = Settings.of(**settings)
    folder = _folder(circuit, output, resume, overwrite)
    resumption = None
    start: Circuit | Model | None
    if folder and resume:
        is_a_copy = is_model_folder(circuit) and not is_model_folder(folder)
        resumption = Resumption(Path(str(circuit)) if is_a_copy else folder, _circuit_of(_loaded(circuit, given)))
        start, data = resumption.model, resumption.checkpoint.data if data is None else data
    else:
        if circuit is None and data is not None:
            given = given.filled(hidden=((USUAL_HIDDEN,),))
        start = _start(circuit, given, values or {})
    keeper = Keeper(folder, may_replace=overwrite or (resume and is_model_folder(folder))) if folder else None
    if isinstance(start, Model):
        # The same seed divides the same table as before, so that the test rows stay unseen.
        given, machine = given.filled(seed=start.seed), start.machine if machine is None else machine
    machine = as_machine(machine, format)
    chosen = resumption.settings(given, machine) if resumption else with_method(given, machine, bool(teacher))

    table, targets = (
        (None, []) if data is None else table_for_training(data, None if chosen.hidden else _circuit_of(start))
    )
    choices = Columns(target or targets, ignore, columns, tuple(values or ()))
    preparation = Preparation(table, choices, chosen, teacher, tuple(classes))
    material = resumption.material(preparation) if resumption else _material(preparation, start)
    if on_layout and material.layout and table:
        on_layout(material.layout)

    chosen = completed(chosen, material.networks[0], machine)
    engine = engine or _engine(material, chosen)
    benches = [Bench(network.circuit, machine, engine, threads, chosen.seed or 0) for network in material.networks]
    settles = resumption.checkpoint.settles if resumption else given.epochs is None
    study = Study(material.networks, benches, material.examples, chosen, settles or bool(given.patience or given.kicks))
    source = os.path.abspath(table.name) if table and os.path.isfile(table.name) else None
    return Course(study, material, source, keeper, on_epoch).run(resumption.checkpoint.bookmark if resumption else None)


def _folder(circuit: object, output: FolderPath | None, resume: bool, overwrite: bool) -> Path | None:
    if resume and overwrite:
        raise OptionError("--resume goes on with the model in the folder, and --overwrite replaces it. Give one.")
    if output is not None:
        return Path(output)
    if resume and not isinstance(circuit, str | os.PathLike):
        raise OptionError("--resume needs the model's folder: train FOLDER --resume.")
    return Path(str(circuit)) if resume else None


def _engine(material: Material, settings: Settings) -> str | None:
    """An emulator sees one run at a time, and would not know that many are to follow."""
    firings = len(material.networks[0].circuit.graph) * len(material.examples) * min(settings.epochs or 1, 100)
    return "compiled" if firings > FIRINGS_BEFORE_COMPILING else None


def _start(
    circuit: Loadable | Model | None, settings: Settings, values: Mapping[str, ArrayLike]
) -> Circuit | Model | None:
    start = _loaded(circuit, settings)
    if start is None:
        if settings.hidden is None or values:
            raise OptionError("Give a circuit to train, or a table with --data to build a perceptron for.")
        return None
    if settings.hidden:
        raise OptionError("Give a circuit or --hidden, but not both. To change a circuit's const, use --set.")
    if isinstance(start, Model):
        return replace(start, circuit=start.circuit.with_values(start.encode(values)))
    return start.with_values(values)


def _loaded(circuit: Loadable | Model | None, settings: Settings) -> Circuit | Model | None:
    if circuit is None or isinstance(circuit, Model):
        return circuit
    if isinstance(circuit, Mapping | tuple | list) or hasattr(circuit, "shape"):
        raise OptionError("The first argument is a circuit. To build a network for a table: nc.train(data=(X, y)).")
    return read_model(str(circuit)) if is_model_folder(circuit) else load(circuit, seed=settings.seed or 0).forward


def _circuit_of(start: Circuit | Model | None) -> Circuit | None:
    return start.circuit if isinstance(start, Model) else start


def _material(preparation: Preparation, start: Circuit | Model | None) -> Material:
    if isinstance(start, Model):
        # A model that has seen no table has nothing to say about one.
        return preparation.written(start.circuit, start.layout, start.coding if start.layout else None)
    return preparation.built() if start is None else preparation.written(start)
