"""A trained model: a circuit, and how it reads a table and words its answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.engines.emulator import Emulator
from neurocomp.errors import DataError
from neurocomp.files.model.arrays import table_for_model
from neurocomp.files.tables.layout import Field, Layout
from neurocomp.files.tables.table import Table
from neurocomp.files.tables.writing import flat_columns, write_csv
from neurocomp.hardware.machine import Machine
from neurocomp.learn.coding import Classes, Coding, Label, classes_in


class Prediction(NamedTuple):
    outputs: Mapping[str, Floats]
    """In the user's units."""
    classes: list[Label] | None
    confidences: list[str] | None
    accuracy: float | None
    """Like the error, it is known only if the table has the targets."""
    rms_error: float | None
    columns: dict[str, Any]
    """All of it as a table, with the user's names."""

    def to_csv(self, path: str) -> None:
        write_csv(path, self.columns)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    circuit: Circuit
    """With the trained weights. It sees scaled numbers, since the user's units could overflow a narrow format."""
    coding: Coding
    layout: Layout | None
    """None if it was trained with no table."""
    machine: Machine
    seed: int

    def __repr__(self) -> str:
        classes = f", {len(self.coding.classes.labels)} classes" if self.coding.classes else ""
        return f"<Model of {self.circuit.name!r}: {self.machine.format}{classes}>"

    def predict(self, data: Any) -> Prediction:
        """For a table, whose columns are found by name, or for an array with the input columns in order."""
        table = table_for_model(data, self.input_headers)
        return self.interpret(self._emulator.run(self.values(table)).outputs, table)

    def values(self, table: Table) -> dict[str, Floats]:
        """What the circuit is fed. The table may lack the targets."""
        return self.coding.feed(self.circuit, self.read(table))

    def read(self, table: Table) -> dict[str, Floats]:
        """Each source's rows, in the user's units."""
        return self._layout.values(table, optional=self._targets)

    def encode(self, values: Mapping[str, ArrayLike]) -> dict[str, Floats]:
        return self.coding.encode(values)

    def interpret(self, outputs: Mapping[str, Floats], table: Table | None = None) -> Prediction:
        """The circuit's outputs in the user's terms; with the table that they came from, also how right they are."""
        outputs, classes = self.coding.decode(outputs), self.coding.classes
        given = self.read(table) if table is not None and self.layout else {}
        columns = self._output_columns(outputs)
        if classes is None or classes.output not in outputs:
            return Prediction(outputs, None, None, None, self.coding.rms_error(outputs, given), columns)
        chosen = classes.decide(outputs)
        labels = np.array(classes.labels, object)[chosen].tolist()
        accuracy = float(np.mean(chosen == classes_in(given[classes.target]))) if classes.target in given else None
        fields = self._fields(classes.target)
        answers = {f"predicted {fields[0].header if len(fields) == 1 else 'class'}": labels}
        confidences = classes.confidences(outputs) if classes.encoding == "confidence" else None
        if confidences:
            answers["confidence"] = confidences
        return Prediction(outputs, labels, confidences, accuracy, None, answers | columns)

    @property
    def input_headers(self) -> list[str]:
        return [field.header for field in self._layout.fields if field.source not in self._targets]

    @property
    def _layout(self) -> Layout:
        if self.layout is None:
            raise DataError("This model was trained with no table. Run its circuit: nc.Emulator(model.circuit).run().")
        return self.layout

    @property
    def _targets(self) -> set[str]:
        classes = self.coding.classes
        return {*self.circuit.names(Role.TARGET), *([classes.target] if classes and classes.target else [])}

    @cached_property
    def _emulator(self) -> Emulator:
        return Emulator(self.circuit, self.machine, cycles="forward", seed=self.seed)

    def _fields(self, source: str | None) -> list[Field]:
        return [field for field in self.layout.fields if field.source == source] if self.layout else []

    def _output_columns(self, outputs: Mapping[str, Floats]) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        for name, values in outputs.items():
            shape = self.circuit.wires[name].shape
            flat = flat_columns(name, np.reshape(values, (-1, *shape)))
            headers = self._headers_of(name)
            columns |= dict(zip(headers, flat.values(), strict=True)) if len(headers) == prod(shape) else flat
        return columns

    def _headers_of(self, output: str) -> list[str]:
        classes = self.coding.classes
        if classes and classes.output == output:
            return [f"{output}({label})" for label in _labels_by_element(classes)]
        targets = [target for target, estimate in self.coding.estimates.items() if estimate == output]
        return [f"predicted {field.header}" for target in targets for field in self._fields(target)]


def _labels_by_element(classes: Classes) -> tuple[Label, ...]:
    if classes.encoding == "one-hot":
        return classes.labels
    return classes.labels[1:] if classes.width == 1 else ()
