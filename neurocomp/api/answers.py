"""A run's outputs as the user knows them: a trained model answers in the units and labels of its table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit, Role

if TYPE_CHECKING:
    from neurocomp.api.data import Intake
    from neurocomp.files.model.model import Model


class Answers:
    def __init__(
        self, outputs: Mapping[str, Floats], fed: Mapping[str, Floats], reader: Circuit | Model, intake: Intake | None
    ) -> None:
        self.outputs = outputs
        self.facts: dict[str, Any] = {}
        """Those that are known of classes, confidences, accuracy and rms_error."""
        self._reader, self._columns = reader, {}
        if not isinstance(reader, Circuit):
            prediction = reader.interpret(outputs, intake.table if intake else None)._asdict()
            self.outputs, self._columns = prediction.pop("outputs"), prediction.pop("columns")
            self.facts = {name: fact for name, fact in prediction.items() if fact is not None}
        elif reader.labels and reader.outputs[0] in outputs:
            self._classify(reader, fed)

    def columns(self) -> dict[str, Any]:
        """As a table, with one row for each row of the run."""
        from neurocomp.files.tables.writing import flat_columns

        if not isinstance(self._reader, Circuit):
            return self._columns
        columns = {"predicted class": self.facts["classes"]} if self.facts else {}
        for name, values in self.outputs.items():
            columns |= flat_columns(name, np.reshape(values, (-1, *self._reader.wires[name].shape)))
        return columns

    def _classify(self, circuit: Circuit, fed: Mapping[str, Floats]) -> None:
        """For an imported classifier, which names the elements of its first output."""
        count = len(circuit.labels)
        chosen = self.outputs[circuit.outputs[0]].reshape(-1, count).argmax(axis=1)
        self.facts["classes"] = [circuit.labels[index] for index in chosen]
        for name in circuit.names(Role.TARGET):
            if name in fed and fed[name].size == len(chosen) * count:
                self.facts["accuracy"] = float(np.mean(fed[name].reshape(-1, count).argmax(axis=1) == chosen))
