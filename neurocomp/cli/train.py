"""``neurocomp train``"""

from __future__ import annotations

import shlex
from argparse import ArgumentParser, Namespace
from dataclasses import fields, replace
from typing import Any

from neurocomp.api.train import train
from neurocomp.cli import DONE, FAILED, options
from neurocomp.cli.inputs import Inputs
from neurocomp.cli.output import emit
from neurocomp.errors import OptionError
from neurocomp.files.model.folder import is_model_folder
from neurocomp.learn.methods import METHODS
from neurocomp.learn.settings import CHOICES, LEAVE_ONE_OUT, RECOMMENDED, Settings, flag
from neurocomp.views.progress import progress_bar
from neurocomp.views.terminal import safe, sections, warn


def _share(text: str) -> float | str:
    if text == RECOMMENDED:
        return text
    return options.finite(text[:-1]) / 100 if text.endswith("%") else options.finite(text)


def _folds(text: str) -> int | str:
    return text if text == LEAVE_ONE_OUT else options.natural(text)


def _either(name: str) -> str:
    return ", ".join(CHOICES[name][:-1]) + " or " + CHOICES[name][-1]


_OPTIONS: dict[str, dict[str, tuple[str, Any, str]]] = {
    "network": {
        "hidden": ("N", str, "with no CIRCUIT: 8, layers 16x8, sizes to choose from 4,8,16, or auto (default: 16)"),
        "activation": ("NAME", str, f"{_either('activation')} (default: tanh)"),
        "encoding": ("NAME", str, f"of the classes: {_either('encoding')}"),
        "task": ("KIND", str, f"whether the target holds {_either('task')} (default: by its cells)"),
    },
    "method": {
        "method": ("NAME", str, f"{', '.join(METHODS)} (default: lbfgs; backprop in a narrow format or with --rate)"),
        "rate": ("R", options.finite, "the learning rate"),
        "page": ("N", options.positive, "how many rows go into one update"),
        "momentum": ("M", options.finite, "the share of the last update that is added to the next"),
        "rate_decay": ("D", options.finite, "the rate in epoch e is R / (1 + D e)"),
        "kicks": ("N", options.natural, "how often to kick the weights out of a minimum"),
        "temperature": ("T", options.finite, "the first temperature of a stochastic method"),
        "punishment": ("KIND", str, f"how hebb finds the depth of a punishment: {_either('punishment')}"),
        "decay": ("L", options.finite, "add L/2 times the sum of squared parameters to the table's loss"),
    },
    "stopping": {
        "epochs": ("N", options.natural, "the most passes over the rows"),
        "patience": ("N", options.positive, "stop after this many epochs without a better model"),
        "budget": ("N", options.positive, "the most evaluations; one is one row through one cycle"),
        "goal": ("LOSS", options.finite, "stop at this loss per row"),
    },
    "validation": {
        "test": ("SHARE", _share, "of the rows, kept for the final score (default: 0.2; 0 for a small table)"),
        "validation": ("SHARE", _share, f"of the other rows, kept for early stopping; or {RECOMMENDED}"),
        "folds": ("K", _folds, f"cross-validate in K folds, or with {LEAVE_ONE_OUT} leave one row out in turn"),
    },
}


def add_training_options(parser: ArgumentParser, *leave_out: str) -> None:
    for title, members in _OPTIONS.items():
        group = parser.add_argument_group(title)
        for name, (metavar, kind, help_text) in members.items():
            if name not in leave_out:
                group.add_argument(flag(name), metavar=metavar, type=kind, help=help_text)


def training_settings(args: Namespace) -> dict[str, Any]:
    """The keywords for `nc.train` that were given."""
    values = {field.name: getattr(args, field.name, None) for field in fields(Settings)}
    return {name: value for name, value in values.items() if value is not None}


def configure(parser: ArgumentParser) -> None:
    shared = (*options.CIRCUIT, *options.TABLE, *options.MACHINE, *options.ENGINE, "json")
    options.add(
        parser, *shared, circuit={"nargs": "?"}, output={"metavar": "FOLDER", "help": "where to save the model"}
    )
    parser.add_argument("--resume", action="store_true", help="go on with the training in the folder")
    parser.add_argument("--overwrite", action="store_true", help="replace the model in the folder")
    add_training_options(parser)


def execute(args: Namespace) -> int:
    given = Inputs(args)
    folder = args.output or (args.circuit if args.resume else None)
    try:
        with progress_bar() as bar:
            training = train(
                _circuit(args, given),
                given.table,
                output=folder,
                **given.table_options,
                values=_values(args, given),
                machine=args.machine,
                format=args.format,
                engine=args.engine,
                threads=args.threads,
                resume=args.resume,
                overwrite=args.overwrite,
                on_layout=lambda layout: warn(layout.describe(), label=""),
                on_epoch=lambda epoch: bar(*epoch),
                **training_settings(args),
            )
    except KeyboardInterrupt:
        if folder and is_model_folder(folder):
            warn(f"The best model so far is saved. To go on: neurocomp train {shlex.quote(folder)} --resume", label="")
        raise
    saved = f"Saved the model in {safe(folder)}." if folder else "The model was not saved; -o FOLDER saves it."
    emit(args, lambda: training.to_json() | {"path": folder}, lambda: sections(str(training), saved))
    return FAILED if training.diverged else DONE


def _values(args: Namespace, given: Inputs) -> dict[str, Any]:
    return {name: value for name, value in given.settings.items() if args.circuit and name in given.circuit.sources}


def _circuit(args: Namespace, given: Inputs) -> Any:
    if args.circuit is None:
        for option in ("set", "weights", "loss"):
            if getattr(args, option):
                raise OptionError(f"--{option} changes a circuit, but none is named.")
        return None
    return replace(given.model, circuit=given.circuit) if given.model else given.circuit
