"""A model as a folder: model.json, the circuit, and weights.npz."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from neurocomp.circuit.circuit import Circuit, Role, fitted
from neurocomp.errors import DataError
from neurocomp.files import strict_json
from neurocomp.files.model.circuits import Recipe, rebuilt
from neurocomp.files.model.journal import current
from neurocomp.files.model.model import Model
from neurocomp.files.tables.layout import Layout
from neurocomp.files.weights import read_weights, with_weights, write_weights
from neurocomp.hardware.machine import Machine
from neurocomp.learn.coding import Classes, Coding, Label, Scaling

VERSION = 1
DESCRIPTION, WEIGHTS = "model.json", "weights.npz"
FolderPath = str | os.PathLike[str]


def is_model_folder(path: object) -> bool:
    return isinstance(path, str | os.PathLike) and os.path.isfile(current(Path(path), DESCRIPTION))


def read_model(path: FolderPath) -> Model:
    """The model in a folder that `train` has written."""
    folder, stored = Path(path), read_description(path)
    with complaining_of(folder, DESCRIPTION):
        circuit = _with_weights(rebuilt(stored["circuit"], folder, stored["seed"]), current(folder, WEIGHTS))
        layout = None if stored["columns"] is None else _layout(stored["columns"])
        return Model(circuit, _coding(stored, circuit), layout, Machine.from_dict(stored["machine"]), stored["seed"])


def read_description(path: FolderPath) -> dict[str, Any]:
    folder = Path(path)
    if not is_model_folder(folder):
        problem = f"has no {DESCRIPTION}" if folder.is_dir() else "is not a folder"
        raise DataError(f"'{folder}' {problem}, so it is not a model that train has written.")
    with complaining_of(folder, DESCRIPTION):
        stored: dict[str, Any] = json.loads(current(folder, DESCRIPTION).read_bytes())
        if stored["version"] > VERSION:
            raise DataError(
                f"The model '{folder}' is of version {stored['version']}; this release reads {VERSION}. "
                "Upgrade neurocomp."
            )
    return stored


def write_model(model: Model, recipe: Recipe, drafts: Path, **more: object) -> None:
    """`more` goes into the description."""
    coding = model.coding
    description = {
        "version": VERSION,
        "circuit": recipe.write(drafts),
        "seed": model.seed,
        "machine": model.machine.to_dict(),
        "columns": model.layout and model.layout.to_json(),
        "scaling": {"sources": coding.scalings, "outputs": coding.output_scalings},
        "classes": coding.classes,
        "estimates": coding.estimates,
        **more,
    }
    (drafts / DESCRIPTION).write_text(strict_json.dumps(description, indent=1) + "\n", encoding="utf-8")
    write_weights(drafts / WEIGHTS, model.circuit.parameters)


@contextmanager
def complaining_of(folder: Path, name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"Cannot read '{error.filename or folder / name}': {error.strerror}.") from None
    except KeyError as error:
        raise DataError(f"'{folder / name}' is damaged: it lacks {error}.") from None
    except (ValueError, TypeError, AttributeError, IndexError, EOFError, RecursionError, BadZipFile) as error:
        raise DataError(f"'{folder / name}' is damaged: {error}.") from None


def _with_weights(circuit: Circuit, path: Path) -> Circuit:
    weights = read_weights(path)
    for name in set(circuit.names(Role.PARAM)) - weights.keys():
        raise DataError(f"'{path}' lacks '{name}', which is a parameter of the model's circuit.")
    return with_weights(circuit, weights, f"'{path}'")


def _layout(stored: Mapping[str, Any]) -> Layout:
    layout = Layout.from_json(stored)
    words = [*layout.headers, *(word for field in layout.fields for word in (field.header, *field.labels))]
    if not all(isinstance(word, str) for word in words) or not all(isinstance(f.one_hot, bool) for f in layout.fields):
        raise ValueError("its headers and labels must be text, and one_hot true or false")
    for source in {*layout.shapes, *(field.source for field in layout.fields)}:
        fields = [field for field in layout.fields if field.source == source]
        fed = sorted(place for field in fields for place in range(field.start, field.start + field.width))
        if len(fed) != prod(layout.shapes[source]) or fed != list(range(len(fed))):
            raise ValueError(f"its columns do not fill '{source}'")
    return layout


def _classes(stored: Mapping[str, Any], circuit: Circuit) -> Classes:
    labels, boundary = tuple(stored["labels"]), float(stored["boundary"])
    classes = Classes(
        labels,
        stored["output"],
        None if stored["target"] is None else str(stored["target"]),
        stored["encoding"],
        boundary,
    )
    if classes.width != circuit.wire(classes.output).automata.size:
        raise ValueError(f"its {len(labels)} classes do not fit the output '{classes.output}'")
    if not all(isinstance(label, Label) for label in labels):
        raise ValueError("its classes must be text or whole numbers")
    return classes


def _coding(stored: Mapping[str, Any], circuit: Circuit) -> Coding:
    def scalings(named: Mapping[str, Mapping[str, Any]]) -> dict[str, Scaling]:
        return {
            name: Scaling(
                *(
                    fitted(each[p], circuit.wire(name).shape, f"The {p} of '{name}' in {DESCRIPTION}")
                    for p in Scaling._fields
                )
            )
            for name, each in named.items()
        }

    classes = None if stored["classes"] is None else _classes(stored["classes"], circuit)
    scaling = stored["scaling"]
    return Coding(scalings(scaling["sources"]), scalings(scaling["outputs"]), classes, dict(stored["estimates"]))
